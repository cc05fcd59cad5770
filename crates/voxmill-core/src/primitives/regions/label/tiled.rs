//! Regions of a deferred image.
//!
//! One pass labels each tile on its own and stores the runs. A second finds the pieces that touch
//! across seams. The joined regions are numbered by their first pixels, as in a whole image, or tested.

use super::run_lengths::{RunLengths, block_of, encode, paint};
use super::{Adjacency, Regions, Test, label_by, seams};
use crate::primitives::array::lookup::replace;
use crate::primitives::regions::measure::{Count, Quantity, Real, measure};
use crate::tiling::{Pass, Store, Tile, stored};
use crate::{Array, Device};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use std::sync::Arc;
use voxmill_base::boxes::{index_of, padded, position_in};
use voxmill_base::{DType, Result, bail};

/// A region's part in one tile.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Piece {
    tile: u64,
    /// Its first pixel's place in the image.
    first: u64,
    value: u64,
    /// How many of its pixels count for the test.
    weight: u64,
}

/// The stored tiles, where each one's pieces start among all, and a number for each piece.
struct Joined {
    store: Arc<Store>,
    starts: Vec<usize>,
    numbers: Vec<u32>,
}

impl Joined {
    /// `number` gets the pieces, and for each the one that has its region's first pixel.
    fn new(
        (image, background): (&Array, i128),
        adjacency: Adjacency,
        test: Option<Test<&Array>>,
        number: impl Fn(&[Piece], &[usize]) -> Result<Vec<u32>>,
    ) -> Result<Self> {
        let seeds = if let Some(Test::Seeded(seeds)) = test { seeds } else { image };
        let split = |tile: &Tile| {
            let arrays = tile.arrays()?;
            let pixels = arrays[0].gathered()?;
            let labels = label_by(&pixels, background, adjacency)?;
            let runs = encode(&labels)?;
            tile.keep(cast_slice(&runs))?;
            // Labels are in raster order, so one that is greater than all before it is new.
            let mut firsts = Vec::new();
            for &[start, label] in &runs {
                firsts.extend((label as usize > firsts.len()).then_some(i64::from(start)));
            }
            if firsts.is_empty() {
                return Ok(Vec::new());
            }
            let places = Array::from_slice(pixels.device(), &[firsts.len()], &firsts)?;
            let values =
                pixels.reshape(&[pixels.size()])?.get(&[(&places).into()])?.astype(DType::U64);
            let weights = match test {
                Some(test) => weights(&labels, &arrays[1], test, tile, image.shape())?,
                None => vec![0; firsts.len()],
            };
            let pieces = firsts.iter().zip(values.eval()?.to_vec()?).zip(weights).map(
                |((&at, value), weight)| {
                    let first =
                        index_of(&position_in(&tile.region, at as usize), image.shape()) as u64;
                    Piece { tile: tile.number as u64, first, value, weight }
                },
            );
            Ok(pieces.collect())
        };
        let pass = Pass::new("pieces", &[image, seeds]).with_temporaries(5);
        let (pieces, store) =
            pass.storing(split, |parts| Ok(parts.collect::<Result<Vec<_>>>()?.concat()))?;
        let pieces = pieces.unwrap_or_default();
        let start = |tile| pieces.partition_point(|piece: &Piece| (piece.tile as usize) < tile);
        let starts: Vec<_> = (0..store.grid.count()).map(start).collect();

        let link = |tile: &Tile| {
            let (own, mut links) = (RunLengths::load(&store, tile.number)?, Vec::new());
            let near = store.grid.touched_by(&padded(&tile.region, 1, image.shape()));
            for other in near.into_iter().filter(|&other| other > tile.number) {
                let pairs = seams::touching(&own, &RunLengths::load(&store, other)?, adjacency)?
                    .into_iter();
                let pairs = pairs.map(|[a, b]| {
                    [starts[tile.number] + a as usize - 1, starts[other] + b as usize - 1]
                });
                links.extend(
                    pairs
                        .filter(|&[a, b]| pieces[a].value == pieces[b].value)
                        .map(|it| it.map(|at| at as u64)),
                );
            }
            Ok(links)
        };
        let numbers = Pass::new("seams", &[image]).revisiting(&store).survey(link, |parts| {
            let mut parents: Vec<_> = (0..pieces.len()).collect();
            for links in parts {
                for link in links? {
                    let mut roots = link.map(|piece| root_of(&mut parents, piece as usize));
                    roots.sort_by_key(|&root| pieces[root].first);
                    parents[roots[1]] = roots[0];
                }
            }
            number(
                &pieces,
                &Vec::from_iter((0..pieces.len()).map(|piece| root_of(&mut parents, piece))),
            )
        })?;
        Ok(Self { store, starts, numbers: numbers.unwrap_or_default() })
    }

    /// The image with a value for each piece's number, and for the background's 0.
    fn painted<T: Pod + Send>(
        self,
        like: &Array,
        dtype: DType,
        value: impl Fn(u32) -> T + Send + Sync + 'static,
    ) -> Result<Array> {
        let Self { store, starts, numbers } = self;
        stored(like, dtype, store, move |store, region, bytes| {
            let number = |tile: usize, label: u32| {
                label.checked_sub(1).map_or(0, |it| numbers[starts[tile] + it as usize])
            };
            paint(store, region, cast_slice_mut(bytes), |tile, label| value(number(tile, label)))
        })
    }
}

fn root_of(parents: &mut [usize], mut piece: usize) -> usize {
    while parents[piece] != piece {
        parents[piece] = parents[parents[piece]];
        piece = parents[piece];
    }
    piece
}

fn weights(
    labels: &Array,
    seeds: &Array,
    test: Test<&Array>,
    tile: &Tile,
    shape: &[usize],
) -> Result<Vec<u64>> {
    let measured = |intensity, quantities: &[Quantity]| measure(labels, intensity, &[], quantities);
    Ok(match test {
        Test::LargerThan(_) => {
            measured(None, &[Quantity::Count(Count::Pixels)])?[0].values().to_vec()
        }
        Test::Seeded(_) => {
            let greatest = measured(Some(seeds), &[Quantity::Real(Real::Max)])?;
            greatest[0].values::<f64>().iter().map(|&it| it as u64).collect()
        }
        Test::AtEdge(axes) => {
            let ends =
                [0, 1, 2].map(|axis| [Count::Start(axis), Count::End(axis)].map(Quantity::Count));
            let (ends, block) = (measured(None, ends.as_flattened())?, block_of(&tile.region));
            let extent = crate::primitives::volume(shape)?;
            let meets = |row: usize, axis: usize| {
                let [start, end] = [0, 1].map(|it| {
                    block[axis].start + ends[2 * axis + it].values::<u64>()[row] as usize
                });
                axes[axis] && (start == 0 || end == extent[axis])
            };
            (0..ends[0].rows()).map(|row| (0..3).any(|axis| meets(row, axis)).into()).collect()
        }
    })
}

pub(super) fn label(image: &Array, background: i128, adjacency: Adjacency) -> Result<Array> {
    let joined = Joined::new((image, background), adjacency, None, |pieces, roots| {
        let mut regions: Vec<_> =
            (0..pieces.len()).filter(|&piece| roots[piece] == piece).collect();
        if u32::try_from(regions.len()).is_err() {
            bail!(Value, "the image has {} regions, which uint32 cannot number", regions.len());
        }
        regions.sort_by_key(|&root| pieces[root].first);
        let mut numbers = vec![0; pieces.len()];
        regions.into_iter().zip(1..).for_each(|(root, number)| numbers[root] = number);
        Ok(roots.iter().map(|&root| numbers[root]).collect())
    });
    joined?.painted(image, DType::U32, |number| number)
}

pub(super) fn keep(image: &Array, regions: Regions, test: Test<&Array>) -> Result<Array> {
    let (adjacency, are_gaps) = match regions {
        Regions::Objects(adjacency) => (adjacency, false),
        Regions::Gaps(adjacency) => (adjacency, true),
        Regions::Labels => return large_labels(image, test),
    };
    let joined = Joined::new((image, are_gaps.into()), adjacency, Some(test), |pieces, roots| {
        let mut weights = vec![0; pieces.len()];
        pieces.iter().zip(roots).for_each(|(piece, &root)| weights[root] += piece.weight);
        Ok(roots.iter().map(|&root| (weights[root] > test.limit() as u64).into()).collect())
    });
    joined?.painted(image, DType::Bool, move |passes| u8::from((passes == 1) != are_gaps))
}

fn large_labels(labels: &Array, test: Test<&Array>) -> Result<Array> {
    let Test::LargerThan(limit) = test else {
        bail!(Tiling, "cannot be run tile by tile on labels")
    };
    let table = measure(labels, None, &[], &[Count::Label, Count::Pixels].map(Quantity::Count))?;
    let are_large: Vec<_> =
        table[1].values::<u64>().iter().map(|&area| area > limit as u64).collect();
    let (host, rows) = (Device::cpu(), [are_large.len()]);
    replace(
        labels,
        &Array::from_slice::<i64>(&host, &rows, table[0].values())?,
        &Array::from_slice(&host, &rows, &are_large)?,
    )
}
