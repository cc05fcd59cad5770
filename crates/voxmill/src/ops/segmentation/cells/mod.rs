//! Growing each nucleus's cell on a stain of the cytoplasm or of the membranes.

mod levels;

use super::watershed;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::label_inputs::checked_labels;
use crate::ops::common::operands::ensure_shape;
use crate::ops::filters::{gaussian_filter, minimum_filter};
use crate::ops::measure::ObjectSize;
use crate::registry::{Out, choices};
use crate::{Array, DType, Expr, Mode, PerAxis, Result};
use levels::Levels;
use voxmill_base::{bail, warning};
use voxmill_core::primitives::regions::{distance::euclidean, propagate};
use voxmill_core::tiling::{Margins, is_dry_run, is_planned_ahead, kept, locally};
use voxmill_macros::operation;

/// How far a cell reaches beyond its nucleus by default, in nuclear diameters.
const REACH: f64 = 3.0;
/// The smoothing in nuclear diameters, unless that is under a pixel.
const SMOOTHING: f64 = 0.05;
/// The share of its surroundings that is stained where a pixel is too far inside to be blur.
const INNER: f64 = 0.88;
/// How much longer than the straight line a path from a nucleus may be, for tiles to agree.
const DETOUR: f64 = 1.5;

/// What a stain shows of a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CellStain {
    /// Whichever the image suggests.
    Auto,
    /// Its body.
    Cytoplasm,
    /// Its outline.
    Membrane,
}

choices!(CellStain { "auto" => Auto, "cytoplasm" => Cytoplasm, "membrane" => Membrane });

/// Grows each nucleus into its cell, on an image of the cytoplasm or of the membranes.
///
/// On a stain of the cytoplasm, a cell takes the pixels that stand out from the background, and
/// ends where its edge is half as bright. Cells that touch meet halfway between their nuclei. A
/// layer of cells with no background between them is shared out whole. On a stain of the membranes,
/// a cell ends at the crest of the brightest line around it.
///
/// A cell always holds its nucleus. If nothing stands out around the nuclei, it holds no more, and
/// Python and pipelines get a warning. Tiles give the same cells, apart from any whose shape winds
/// far out of a tile. The levels come from a sample of the pixels, which is read on the host.
///
/// Returns uint32 labels, in which each cell has its nucleus's id.
///
/// ```pycon
/// >>> y, x = np.mgrid[:64, :64]
/// >>> radius = np.hypot(y - 32, x - 32)
/// >>> cells = vm.segment_cells(7 * (radius < 6), 100 + 400 * (radius < 15.5))
/// >>> print(cells[32, [32, 47, 48]])
/// [7 7 0]
/// ```
///
/// See also `segment_nuclei`, `measure_cells` and `expand_labels`, which grows cells to a distance.
#[operation(reach = Passes)]
pub fn segment_cells(
    /// The nuclei's labels, of 1 to 3 axes.
    nuclei: &Array,
    /// The stain, of the same shape.
    image: &Array,
    /// What is stained. With `auto` it is the membranes if the image is brightest away from the nuclei.
    #[param(keyword, default = "auto")]
    stain: CellStain,
    /// The intensity above which there is cytoplasm. By default it is found from the image.
    #[param(Finite)]
    threshold: Option<f64>,
    /// How far from the nearest nucleus cells may reach. By default it is three times a nucleus's diameter.
    #[param(Positive, length)]
    distance: Option<f64>,
    /// The size of a pixel. With it, the distance is in its unit and anisotropy is respected.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    ensure_shape("nuclei", Some(nuclei), image)?;
    if is_planned_ahead(nuclei)? {
        bail!(
            Tiling,
            "cannot be run on chunks, since their overlap follows from the nuclei's size"
        );
    }
    let spacing = pixel_size(image, &spacing)?;
    let nuclei = checked_labels("nuclei", nuclei)?.astype(DType::U32).eval()?;
    let size = ObjectSize::of(&nuclei, &spacing)?;
    Ok(Growth { stain, threshold, distance, size }.cells(&nuclei, image, &spacing)?.0)
}

pub(crate) struct Growth {
    pub stain: CellStain,
    pub threshold: Option<f64>,
    pub distance: Option<f64>,
    pub size: ObjectSize,
}

/// The images that cells are grown on, and lengths in the unit of the spacing.
struct Field {
    smooth: Array,
    /// To the nearest nucleus, and twice the reach for all that lie beyond it.
    distances: Array,
    spacing: Vec<f64>,
    diameter: f64,
    sigma: f64,
    reach: f64,
}

impl Growth {
    /// The cells of uint32 nuclei, and what the stain was taken for if there are any.
    pub fn cells(
        &self,
        nuclei: &Array,
        image: &Array,
        spacing: &[f64],
    ) -> Result<(Array, Option<CellStain>)> {
        if self.size.pixels == 0 && !is_dry_run(nuclei)? {
            return Ok((nuclei.clone(), None));
        }
        let field = self.field(nuclei, image, spacing)?;
        let levels = Levels::of(&field, image, self.size.pixels)?;
        let is_membrane = self.threshold.is_none() && levels.shows_membranes;
        if self.stain == CellStain::Membrane || self.stain == CellStain::Auto && is_membrane {
            return Ok((field.within_membranes(nuclei)?, Some(CellStain::Membrane)));
        }
        let threshold = self.threshold.unwrap_or(levels.threshold);
        if threshold == f64::INFINITY {
            warning::warn(
                "no cytoplasm stands out from the background, so the cells are just their nuclei: \
                 choose another channel, or grow them to a distance"
                    .into(),
            );
        }
        let body = field.body(threshold, levels.brightest)?;
        let (mask, spacing) = ((body | nuclei.ne(0)).eval()?, spacing.to_vec());
        let grow = move |it: &[Array]| {
            // Only the nuclei's rims need to grow, which spares most of the seeds.
            let cores = minimum_filter(&it[0].ne(0).eval()?).size(3).mode(Mode::Nearest).run()?;
            let grown = propagate::grow(&it[0], &(&it[1] & !&cores).eval()?, &spacing)?;
            grown.maximum(&it[0]).eval()
        };
        let cells = locally(&[nuclei, &mask], field.margins(DETOUR * field.reach, 6), grow)?;
        Ok((kept(cells)?, Some(CellStain::Cytoplasm)))
    }

    fn field(&self, nuclei: &Array, image: &Array, spacing: &[f64]) -> Result<Field> {
        let ObjectSize { diameter, pixel, .. } = self.size;
        let sigma = pixel.max(SMOOTHING * diameter);
        let sigmas = Vec::from_iter(spacing.iter().map(|step| sigma / step));
        let single =
            if image.dtype() == DType::F64 { &image.astype(DType::F32).eval()? } else { image };
        let mut field = Field {
            smooth: gaussian_filter(single, sigmas).mode(Mode::Nearest).run()?,
            distances: nuclei.clone(),
            spacing: spacing.to_vec(),
            diameter,
            sigma,
            reach: self.distance.unwrap_or(REACH * diameter).min(1e30),
        };
        // The background is judged at the usual reach, however short the cells are kept.
        let (far, steps) = (field.far(), spacing.to_vec());
        field.distances = kept(locally(&[nuclei], field.margins(far, 4), move |it| {
            let distances = euclidean(&it[0].eq(0).eval()?, &steps, false)?.0;
            distances.le(far).select(&distances, 2.0 * far).eval()
        })?)?;
        Ok(field)
    }
}

impl Field {
    /// Beyond this lies only background.
    fn far(&self) -> f64 {
        self.reach.max(REACH * self.diameter)
    }

    /// Within this, the smoothed image shows the nucleus too.
    fn near(&self) -> f64 {
        2.0 * self.sigma
    }

    fn margins(&self, length: f64, temporaries: usize) -> Margins {
        let steps = self.spacing.iter().zip(self.smooth.shape());
        let pixels = steps.map(|(step, &all)| ((length / step).ceil() as usize).min(all));
        Margins::new(pixels.collect(), temporaries)
    }

    /// Where the cytoplasm is. A low threshold finds dim cells, but would widen bright ones by
    /// their blur. So near the background a pixel must also be as bright as its surroundings, which
    /// it is down to half of an edge's height.
    fn body(&self, threshold: f64, brightest: f64) -> Result<Expr> {
        let Self { smooth, distances, .. } = self;
        let sigmas = Vec::from_iter(self.spacing.iter().map(|step| self.near() / step));
        let around =
            |it: Expr| gaussian_filter(&it.eval()?, sigmas.clone()).mode(Mode::Nearest).run();
        let is_stained = smooth.gt(threshold);
        // A dark nucleus must not be cut off from its cytoplasm.
        let is_possible = is_stained.clone() | distances.le(self.near());
        let is_inner = around(is_possible.astype(DType::U8))?.gt(INNER).eval()?;
        // Neither a bright nucleus nor a speck says how high the cell's edge is.
        let is_high = smooth.ge(&around(smooth.minimum(brightest))?);
        Ok(is_possible & (is_stained & is_high | &is_inner) & distances.le(self.reach))
    }

    /// The background floods too, so that a cell with no neighbour ends at its own membrane.
    fn within_membranes(&self, nuclei: &Array) -> Result<Array> {
        let is_outside = self.distances.gt(self.reach);
        let markers = is_outside.select(u32::MAX, nuclei).astype(DType::U32).eval()?;
        let (margins, spacing) = (self.margins(DETOUR * self.reach, 12), self.spacing.clone());
        kept(locally(&[&self.smooth, &markers, nuclei], margins, move |it| {
            let basins = watershed(&it[0]).markers(&it[1]).spacing(spacing.clone()).run()?;
            (it[2].ne(0) | basins.eq(u32::MAX)).select(&it[2], &basins).eval()
        })?)
    }
}
