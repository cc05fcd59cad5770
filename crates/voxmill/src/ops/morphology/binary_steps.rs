//! Repeated steps of binary morphology, in whichever way is quickest.

use crate::internal::SameDevice;
use crate::ops::common::connectivity::{Steps, as_mask};
use crate::ops::common::neighbourhood::Neighbourhood;
use crate::{Array, DType, Expr, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce;
use voxmill_core::primitives::regions::binary::{Layout, Packing};
use voxmill_core::primitives::{Extreme, Footprint};

/// Steps between two looks at whether the mask still changes.
const BATCH: usize = 32;
/// A box with more rows than this is quicker axis by axis than on bits.
const MOST_BOX_ROWS: usize = 25;
/// Two more launches do not pay for one step of an element this small, on an image this small.
const FEW_PIXELS: [usize; 2] = [9, 1 << 21];

/// A step that the element takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Erode,
    Dilate,
}

impl Step {
    /// The pixels whose least or greatest it takes.
    fn window(self, element: &Neighbourhood) -> Result<(Footprint, Extreme)> {
        Ok(match self {
            Self::Erode => (element.footprint()?, Extreme::Least),
            Self::Dilate => (element.clone().mirrored().footprint()?, Extreme::Greatest),
        })
    }
}

/// Takes each step `iterations` times. `border` is the element's value past the edges.
pub(super) fn run(
    input: &Array,
    (element, border): (&Neighbourhood, bool),
    steps: &[Step],
    iterations: i64,
    mask: Option<&Array>,
) -> Result<Array> {
    if let Some(mask) = mask {
        if mask.shape() != input.shape() {
            let (own, wanted) = (Shape(mask.shape()), Shape(input.shape()));
            bail!(Value, "mask has shape {own}, and must have the input's {wanted}");
        }
        mask.ensure_on(input.device())?;
    }
    let (image, mask) = (as_mask(input)?, mask.map(as_mask).transpose()?);
    let morphology = Morphology { element, border, mask };
    // No path is longer than the image has pixels.
    let goes_to_the_end = !(1..=input.size() as i64).contains(&iterations);
    if goes_to_the_end && (1..=3).contains(&input.ndim()) && morphology.holds_centre()? {
        return steps.iter().try_fold(image, |image, &step| morphology.settled(image, step));
    }
    morphology.counted(image, steps, iterations)
}

struct Morphology<'a> {
    element: &'a Neighbourhood,
    border: bool,
    /// Where pixels may change.
    mask: Option<Array>,
}

impl Morphology<'_> {
    fn holds_centre(&self) -> Result<bool> {
        Ok(self.element.footprint()?.offsets().any(|offset| offset == [0; 3]))
    }

    /// An element that holds its centre only ever spreads one value, so labelling finds at once
    /// where that ends. The first step brings it in from past the edges and from outside the mask.
    fn settled(&self, image: Array, step: Step) -> Result<Array> {
        let mut first = self.counted(image, &[step], 1)?;
        if step == Step::Erode {
            first = (!&first).eval()?;
        }
        let offsets = step.window(self.element)?.0.offsets().collect::<Vec<_>>();
        let moves = offsets.into_iter().rev().filter(|&it| it != [0; 3]);
        let moves = Steps(moves.map(|offset| offset.map(|part| -part)).collect());
        let mask = match &self.mask {
            Some(mask) => mask,
            None => &Array::ones(first.device(), first.shape(), DType::Bool)?,
        };
        let spread = &first | &moves.reached(mask, &first)?;
        if step == Step::Erode { !spread } else { spread }.eval()
    }

    /// For packing the image, if that pays.
    fn layout(&self, image: &Array, is_one_step: bool) -> Result<Option<Layout>> {
        let Some(layout) = Layout::new(image.shape(), &self.element.reach(1)) else {
            return Ok(None);
        };
        let footprint = self.element.footprint()?;
        let (count, width) = (footprint.count(), footprint.spans[image.ndim() - 1].clone().count());
        let is_large_box =
            count == footprint.selected.len() && count / width * width.div_ceil(32) > MOST_BOX_ROWS;
        let is_slight = is_one_step
            && image.device().is_opencl()
            && count <= FEW_PIXELS[0]
            && image.size() <= FEW_PIXELS[1];
        Ok((!is_large_box && !is_slight).then_some(layout))
    }

    fn counted(&self, image: Array, steps: &[Step], iterations: i64) -> Result<Array> {
        let Self { element, border, mask } = self;
        let is_one_step = steps.len() == 1 && iterations == 1 && mask.is_none();
        let Some(layout) = self.layout(&image, is_one_step)? else {
            return steps.iter().try_fold(image, |image, &step| {
                repeated(image, iterations, |image, count| {
                    (0..count).try_fold(image.clone(), |image, _| self.on_bytes(&image, step))
                })
            });
        };
        let (packing, mut bits) = Packing::of(&image, mask.as_ref(), layout, *border)?;
        for step in steps {
            let (footprint, extreme) = step.window(element)?;
            let element = layout.element(&footprint, extreme);
            bits =
                repeated(bits, iterations, |bits, count| packing.stepped(bits, &element, count))?;
        }
        packing.unpacked(&bits)
    }

    fn on_bytes(&self, image: &Array, step: Step) -> Result<Array> {
        let changed = match step {
            Step::Erode => self.element.erode(image)?,
            Step::Dilate => self.element.dilate(image)?,
        };
        match &self.mask {
            Some(mask) => Expr::from(mask).select(changed, image).eval(),
            None => Ok(changed),
        }
    }
}

/// A mask has finitely many states, so the steps end in a cycle, usually of one. It is found by
/// comparing with a state that is renewed at doubling intervals (Brent 1980), and then skipped.
fn repeated(
    mut image: Array,
    iterations: i64,
    advanced: impl Fn(&Array, usize) -> Result<Array>,
) -> Result<Array> {
    let are_equal =
        |a: &Array, b: &Array| -> Result<_> { Ok(reduce::sum(&a.ne(b).eval()?)?.to_f64() == 0.0) };
    let mut left = (iterations > 0).then_some(iterations as u64);
    let (mut earlier, mut since, mut interval) = (image.clone(), 0, BATCH as u64);
    loop {
        let count = left.map_or(BATCH, |left| left.min(BATCH as u64) as usize);
        image = advanced(&image, count)?;
        (left, since) = (left.map(|left| left - count as u64), since + count as u64);
        if left.is_none_or(|left| left > BATCH as u64) && are_equal(&image, &earlier)? {
            if are_equal(&image, &advanced(&image, 1)?)? {
                return Ok(image);
            }
            let Some(left) = &mut left else {
                bail!(
                    Value,
                    "iterations is {iterations}, and with this structure the result never settles"
                );
            };
            *left %= since;
        }
        if left == Some(0) {
            return Ok(image);
        }
        if since == interval {
            (earlier, since, interval) = (image.clone(), 0, 2 * interval);
        }
    }
}
