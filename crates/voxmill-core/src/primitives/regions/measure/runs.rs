//! The native device's extras, from each region's runs.

use super::cpu::{SLAB, Totals};
use super::extras::{Extra, times_power_of_two, weight_exponent};
use super::hull::Hull;
use super::outline::half_steps;
use super::{Job, Region, place_of};
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::array::sort::select;
use crate::primitives::common::runs::for_each_run;
use rayon::prelude::*;
use voxmill_base::{DType, Result, threads, try_reserve, with_type};

/// A region with more runs than this is summed by several threads.
const RUNS_A_JOB: usize = 256;
const JOBS: usize = 256;

#[derive(Clone, Copy, Default)]
struct Run {
    /// The z, y and x of its first pixel.
    at: [u32; 3],
    length: u32,
}

type Sums = [i128; 6];

/// Each region's runs, in raster order.
pub(super) struct Runs<'a> {
    job: &'a Job<'a>,
    labels: &'a [u32],
    regions: &'a [Totals],
    runs: Vec<Run>,
    starts: Vec<usize>,
}

/// What a thread reuses from region to region.
#[derive(Default)]
struct Scratch {
    hull: Hull,
    keys: Vec<u64>,
}

impl<'a> Runs<'a> {
    pub fn new(job: &'a Job<'a>, regions: &'a [Totals]) -> Result<Self> {
        let (labels, [_, height, width]) = (job.labels.host::<u32>()?, job.extent);
        let ids: Vec<_> = regions.iter().map(|region| region.label().into()).collect();
        let rows_a_slab = SLAB.div_ceil(width);
        let list_slab = |(slab, labels): (usize, &[u32])| {
            let mut runs = Vec::new();
            vectorised(
                #[inline(always)]
                || {
                    for (row, labels) in (slab * rows_a_slab..).zip(labels.chunks(width)) {
                        let [z, y] = [row / height, row % height].map(|it| it as u32);
                        for_each_run(labels, |span, id| {
                            let run =
                                Run { at: [z, y, span.start as u32], length: span.len() as u32 };
                            if id != 0 {
                                try_reserve::push(
                                    &mut runs,
                                    (place_of(id.into(), &ids) as u32, run),
                                );
                            }
                        });
                    }
                },
            );
            runs
        };
        let slabs: Vec<_> = threads::parallel(|| {
            labels.par_chunks(rows_a_slab * width).enumerate().map(list_slab).collect()
        })?;
        try_reserve::ensure::<Run>(slabs.iter().map(Vec::len).sum::<usize>() + regions.len())?;
        let mut starts = vec![0; regions.len() + 1];
        slabs.iter().flatten().for_each(|&(number, _)| starts[number as usize] += 1);
        (1..starts.len()).for_each(|number| starts[number] += starts[number - 1]);
        let mut runs = vec![Run::default(); starts[regions.len()]];
        for (number, run) in slabs.into_iter().flatten().rev() {
            starts[number as usize] -= 1;
            runs[starts[number as usize]] = run;
        }
        Ok(Self { job, labels, regions, runs, starts })
    }

    pub fn extra(&self, extra: Extra, width: usize) -> Result<HostBlock> {
        let values = self.job.values();
        match extra {
            Extra::Products => self.sums(width, &|_, runs| products(runs)),
            Extra::Exits => self.sums(width, &|region, runs| self.exits(region.label(), runs)),
            Extra::HalfSteps => {
                self.sums(width, &|region, runs| self.half_steps(region.label(), runs))
            }
            Extra::Weights => with_type!(values.dtype, T => {
                let values = values.host::<T>()?;
                self.sums(width, &|region, runs| self.weights(values, region, runs))
            }),
            Extra::Middles => with_type!(values.dtype, T => {
                let (values, coding) = (values.host::<T>()?, Coding::of(DType::F64));
                self.each_region(1, &|_, runs, scratch, results| {
                    scratch.keys.clear();
                    for run in runs {
                        let key = |value: &T| value.to_f64().to_bits().encoded(coding);
                        scratch.keys.extend(self.under(values, run).iter().map(key));
                    }
                    results[0] = middles(&mut scratch.keys).map(|key| key.decoded(coding));
                })
            }),
            Extra::Hull => self.each_region(1, &|region, runs, scratch, results| {
                let (top, bottom) = (region.start(1), region.end(1));
                let span = |&Run { at: [_, y, x], length }: &Run| {
                    [y - top, x, x + length].map(|it| it as usize)
                };
                results[0] =
                    scratch.hull.wrap(self.job, (bottom - top) as usize, runs.iter().map(span));
            }),
        }
    }

    fn each_region(
        &self,
        width: usize,
        find: &(impl Fn(&Totals, &[Run], &mut Scratch, &mut [[u64; 2]]) + Sync),
    ) -> Result<HostBlock> {
        self.each_job(width, &|first, results| {
            let mut scratch = Scratch::default();
            for (number, results) in (first..).zip(results.chunks_mut(width)) {
                let runs = &self.runs[self.starts[number]..self.starts[number + 1]];
                find(&self.regions[number], runs, &mut scratch, results);
            }
        })
    }

    fn each_job(
        &self,
        width: usize,
        fill: &(dyn Fn(usize, &mut [[u64; 2]]) + Sync),
    ) -> Result<HostBlock> {
        let count = self.regions.len().div_ceil(JOBS).max(1);
        native::produce(self.regions.len() * width, |results: &mut [[u64; 2]]| {
            let jobs = results.par_chunks_mut(count * width).enumerate();
            jobs.for_each(|(job, results)| fill(job * count, results));
        })
    }

    fn sums(
        &self,
        width: usize,
        sum: &(dyn Fn(&Totals, &[Run]) -> Sums + Sync),
    ) -> Result<HostBlock> {
        self.each_region(width, &|region, runs, _, results| {
            let add = |a: Sums, b: Sums| std::array::from_fn(|at| a[at].wrapping_add(b[at]));
            let sums = match runs.len() <= RUNS_A_JOB {
                true => sum(region, runs),
                false => runs
                    .par_chunks(RUNS_A_JOB)
                    .map(|runs| sum(region, runs))
                    .reduce(Sums::default, add),
            };
            results
                .iter_mut()
                .zip(sums)
                .for_each(|(to, sum)| *to = [sum as u64, (sum >> 64) as u64]);
        })
    }

    fn under<'v, T>(&self, image: &'v [T], run: &Run) -> &'v [T] {
        let ([z, y, x], [_, height, width]) = (run.at.map(|it| it as usize), self.job.extent);
        &image[(z * height + y) * width + x..][..run.length as usize]
    }

    /// The labels on a row, which are none outside the image.
    #[inline(always)]
    fn row(&self, z: i64, y: i64) -> &[u32] {
        let ([z, y], [depth, height, width]) = ([z as usize, y as usize], self.job.extent);
        if z < depth && y < height {
            &self.labels[(z * height + y) * width..][..width]
        } else {
            &[]
        }
    }

    fn weights<T: Number>(&self, values: &[T], region: &Totals, runs: &[Run]) -> Sums {
        let exponent = weight_exponent(self.job.values().dtype, region.min(), region.max());
        let mut sums = Sums::default();
        for run in runs {
            let (mut weight, mut running) = (0i128, 0i128);
            for value in self.under(values, run) {
                let in_fixed_point =
                    || (times_power_of_two(value.to_f64(), exponent) as i64).into();
                weight += value.to_scalar().to_i128().unwrap_or_else(in_fixed_point);
                running = running.wrapping_add(weight);
            }
            let [z, y, x] = run.at.map(i128::from);
            let along_x = weight.wrapping_mul(x + i128::from(run.length)).wrapping_sub(running);
            let amounts = [weight, along_x, weight.wrapping_mul(y), weight.wrapping_mul(z)];
            sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.wrapping_add(amount));
        }
        sums
    }

    fn exits(&self, id: u32, runs: &[Run]) -> Sums {
        let mut total = 0;
        for direction in &self.job.crofton.directions {
            let mut exits = 0;
            for run in runs {
                let [z, y, x] =
                    [0, 1, 2].map(|axis| i64::from(run.at[axis]) + direction.step[axis]);
                let row = self.row(z, y);
                let [start, end] =
                    [x, x + i64::from(run.length)].map(|x| x.clamp(0, row.len() as i64) as usize);
                let stays: u32 = row[start..end].iter().map(|&other| u32::from(other == id)).sum();
                exits += u64::from(run.length - stays);
            }
            total += i128::from(exits) * i128::from(direction.weight);
        }
        [total, 0, 0, 0, 0, 0]
    }

    fn half_steps(&self, id: u32, runs: &[Run]) -> Sums {
        // Pixels at a time. With two more at each end they are the bits of a word.
        const PIECE: usize = 60;
        let mut halves = [0; 2];
        for run in runs {
            let [z, y, start] = run.at.map(i64::from);
            let end = start + i64::from(run.length);
            for x in (start..end).step_by(PIECE) {
                let length = (end - x).min(PIECE as i64);
                let inside: [u64; 5] = std::array::from_fn(|at| {
                    let row = self.row(z, y + at as i64 - 2);
                    let [from, to] = [x - 2, x + length + 2].map(|x| x.clamp(0, row.len() as i64));
                    let pixels = row[from as usize..to as usize].iter().rev();
                    pixels.fold(0, |bits, &other| bits << 1 | u64::from(other == id))
                        << (2 - x).max(0)
                });
                let [above, own, below] = [1, 2, 3].map(|at| {
                    inside[at]
                        & !(inside[at - 1] & inside[at + 1] & inside[at] << 1 & inside[at] >> 1)
                });
                let mut todo = own & ((1 << length) - 1) << 2;
                while todo != 0 {
                    let near = |bits: u64, step: u32| {
                        (bits >> (todo.trailing_zeros() + step - 1) & 1) as usize
                    };
                    let edges = near(own, 0) + near(own, 2) + near(above, 1) + near(below, 1);
                    let corners = near(above, 0) + near(above, 2) + near(below, 0) + near(below, 2);
                    let [straight, diagonal] = half_steps(edges, corners);
                    halves = [halves[0] + straight, halves[1] + diagonal];
                    todo &= todo - 1;
                }
            }
        }
        [i128::from(halves[1]) << 64 | i128::from(halves[0]), 0, 0, 0, 0, 0]
    }
}

fn products(runs: &[Run]) -> Sums {
    let mut sums = Sums::default();
    for run in runs {
        let ([z, y, x], area) = (run.at.map(u64::from), u64::from(run.length));
        let times = |a: u64, b: u64| (u128::from(a) * u128::from(b)) as i128;
        let steps = area * (area - 1) / 2;
        // Either factor is a multiple of 3, so no wide division is needed.
        let squares = if steps % 3 == 0 {
            times(steps / 3, 2 * area - 1)
        } else {
            times(steps, (2 * area - 1) / 3)
        };
        let sum_x = area * x + steps;
        let xx = times(sum_x, x) + times(steps, x) + squares;
        let amounts = [
            xx,
            times(sum_x, y),
            times(area * y, y),
            times(sum_x, z),
            times(area * y, z),
            times(area * z, z),
        ];
        sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
    }
    sums
}

fn middles(keys: &mut [u64]) -> [u64; 2] {
    let (lower, upper) = ((keys.len() - 1) / 2, keys.len() / 2);
    select(keys, &[upper], 0);
    [keys[..=lower].iter().fold(0, |most, &key| key.max(most)), keys[upper]]
}
