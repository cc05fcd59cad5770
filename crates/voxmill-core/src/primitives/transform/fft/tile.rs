//! The tables that take lines of one size through their stages in local memory.

use super::digits::Digits;
use super::method::Method;
use super::sizes::{MAX_RADIX, chirp, root_of_unity};
use std::sync::Arc;
use voxmill_base::DType;
use voxmill_fft::{Complex, Plans, Recent};

/// So many butterflies' twiddles lie side by side, and their next ones after them. The kernel then
/// reads them at fixed distances.
pub(super) const TWIDDLE_RUN: usize = 16;
/// The pairs of opposite frequencies that a work-item sums for, in a stage of a large prime.
pub(super) const PRIME_RUN: usize = 4;

/// What a stage does beside its butterflies.
pub(super) enum Role {
    Plain,
    ThenTwiddled,
    TwiddledFirst,
    /// Butterflies, the filter, and butterflies again.
    Filtered,
    FilteredByRader,
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Stage {
    pub radix: u32,
    /// Butterflies in a line.
    pub count: u32,
    /// Between a butterfly's points.
    pub stride: u32,
    /// Where they start in the table of places.
    pub butterflies: u32,
    pub role: u32,
    /// Between the entries of a filter that a butterfly takes.
    pub span: u32,
    /// Where a large prime's roots start among the twiddles.
    roots: u32,
}

/// A tile's counts, and where the parts of its tables start.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Plan {
    pub size: u32,
    /// Points in local memory.
    pub span: u32,
    pub rounds: u32,
    stages: u32,
    /// The places of the results.
    pub outputs: u32,
    /// The roots that untangle a real transform of twice the size.
    roots: u32,
    /// For each round, the factors of the points and then of the results. 0 if there are none.
    pub chirps: u32,
    /// A prime's own filter, for each round.
    pub filter: u32,
}

/// Complex numbers, made in float64, as either type.
pub(super) struct Table(Vec<Complex<f32>>, Vec<Complex<f64>>);

impl Table {
    pub fn new(exact: Vec<Complex<f64>>) -> Self {
        Self(exact.iter().map(|it| Complex::new(it.re as f32, it.im as f32)).collect(), exact)
    }

    pub fn bytes(&self, real: DType) -> &[u8] {
        match real {
            DType::F64 => bytemuck::cast_slice(&self.1),
            _ => bytemuck::cast_slice(&self.0),
        }
    }
}

pub(super) struct Tile {
    pub plan: Plan,
    /// What a line takes.
    pub room: usize,
    pub stages: Vec<Stage>,
    /// Each point's place, then each result's, and then for each butterfly its first point's
    /// place, with its first twiddle or entry of the filter in the upper half.
    pub places: Vec<u32>,
    pub twiddles: Table,
}

/// A tile in the making.
#[derive(Default)]
struct Draft {
    plan: Plan,
    stages: Vec<Stage>,
    places: Vec<u32>,
    twiddles: Vec<Complex<f64>>,
}

impl Tile {
    /// The method's room must fit local memory.
    pub fn of(size: usize, method: Method) -> Arc<Self> {
        static RECENT: Recent<Arc<Tile>, (usize, Method)> = Recent::empty();
        RECENT.get_as((size, method), size, || Arc::new(Self::new(size, method)))
    }

    fn new(size: usize, method: Method) -> Self {
        let plan = Plan { size: size as u32, span: size as u32, rounds: 1, ..Plan::default() };
        let mut draft = Draft { plan, ..Draft::default() };
        match method {
            Method::Direct => {
                let digits = Digits::of(size, 1);
                draft.add_places(size, |at| digits.in_order(at), |at| digits.reversed(at));
                draft.add_stages(&digits.digits, size, &|at| digits.in_order(at), &[0]);
            }
            Method::Filter => draft.add_convolution(size),
            Method::Rader { prime } => draft.add_rader(size / prime, prime),
            Method::Bluestein { span, rounds } => draft.add_bluestein(size, span, rounds),
        }
        draft.plan.roots = draft.add_factors((0..=size).map(|at| root_of_unity(at, 2 * size)));
        draft.plan.stages = draft.stages.len() as u32;
        let Draft { plan, stages, places, twiddles } = draft;
        Self { plan, room: method.room(size), stages, places, twiddles: Table::new(twiddles) }
    }
}

impl Draft {
    /// Returns where they start. That is not 0, and is aligned for reading two at once.
    fn add_factors(&mut self, factors: impl IntoIterator<Item = Complex<f64>>) -> u32 {
        let first = (self.twiddles.len() + 1).next_multiple_of(TWIDDLE_RUN);
        self.twiddles.resize(first, Complex::ZERO);
        self.twiddles.extend(factors);
        first as u32
    }

    fn add_places(
        &mut self,
        count: usize,
        input: impl Fn(usize) -> usize,
        output: impl Fn(usize) -> usize,
    ) {
        self.plan.outputs = count as u32;
        let outputs = (0..self.plan.size as usize).map(output);
        self.places.extend((0..count).map(input).chain(outputs).map(|place| place as u32));
    }

    /// Each of `butterflies` has its place and its entry.
    fn add_stage(
        &mut self,
        [radix, stride, span]: [usize; 3],
        role: Role,
        butterflies: impl Iterator<Item = [usize; 2]>,
    ) {
        let first = self.places.len();
        self.places.extend(butterflies.map(|[place, entry]| (place | entry << 16) as u32));
        let pairs = if radix > MAX_RADIX { radix / 2 } else { 0 };
        let runs = (0..pairs).step_by(PRIME_RUN);
        let run =
            |run| (1..=pairs).flat_map(move |at| (1..=PRIME_RUN).map(move |k| at * (run + k)));
        let roots = self.add_factors(runs.flat_map(run).map(|power| root_of_unity(power, radix)));
        let fields =
            [radix, self.places.len() - first, stride, first, role as usize, span, roots as usize];
        self.stages.push(bytemuck::cast(fields.map(|field| field as u32)));
    }

    /// The first stages of transforms of `size` points, of which one starts at each of `origins`.
    fn add_stages(
        &mut self,
        digits: &[(usize, usize)],
        size: usize,
        place: &dyn Fn(usize) -> usize,
        origins: &[usize],
    ) {
        let mut block = size;
        for &(radix, stride) in digits {
            let span = block / radix;
            // Neighbouring work-items take neighbouring places.
            let mut order = Vec::from_iter(0..span);
            order.sort_by_cached_key(|&within| place(within));
            let order = &order;
            let powers = (0..span).step_by(TWIDDLE_RUN).flat_map(|run| {
                let run =
                    move |point| (run..run + TWIDDLE_RUN).map(move |at| order[at % span] * point);
                (1..radix).flat_map(run)
            });
            let first = self.add_factors(powers.map(|power| root_of_unity(power, block))) as usize;
            let butterfly = |origin: usize, at: usize| {
                let (start, within) = (at / span * block, at % span);
                let twiddle = first + within + within / TWIDDLE_RUN * TWIDDLE_RUN * (radix - 2);
                [origin + place(start + order[within]), twiddle]
            };
            let line = |&origin| (0..size / radix).map(move |at| butterfly(origin, at));
            let role = if span > 1 { Role::ThenTwiddled } else { Role::Plain };
            self.add_stage([radix, stride, span], role, origins.iter().flat_map(line));
            block = span;
        }
    }

    /// All stages up to a filter. The last has the `role`, and its butterflies go in the order of their frequencies.
    fn add_transform(&mut self, digits: &Digits, size: usize, origins: &[usize], role: Role) {
        let (&(radix, stride), before) = digits.digits.split_last().unwrap_or((&(1, 1), &[]));
        let span = size / radix;
        self.add_stages(before, size, &|at| digits.in_order(at), origins);
        let line = |&origin: &usize| (0..span).map(move |at| [origin + digits.reversed(at), at]);
        self.add_stage([radix, stride, span], role, origins.iter().flat_map(line));
    }

    /// Two forward transforms with a filter between them, which convolve and reverse the order.
    fn add_filter(&mut self, digits: &Digits, size: usize, origins: &[usize], role: Role) {
        let first = self.stages.len();
        self.add_transform(digits, size, origins, role);
        let back = |&stage: &Stage| Stage { role: Role::TwiddledFirst as u32, ..stage };
        let back = Vec::from_iter(self.stages[first..].iter().rev().skip(1).map(back));
        self.stages.extend(back);
    }

    /// A circular convolution of `span` points.
    fn add_convolution(&mut self, span: usize) {
        let (digits, count) = (Digits::of(span, 1), span.max(self.plan.size as usize));
        let result = |at| digits.in_order((span - at % span) % span);
        self.add_places(count, |at| digits.in_order(at % span), result);
        self.add_filter(&digits, span, &[0], Role::Filtered);
    }

    /// Stages that leave `blocks` transforms of a prime size. In the order of a generator's powers,
    /// all points of those but the first are a circular convolution.
    fn add_rader(&mut self, blocks: usize, prime: usize) {
        let cycle = |generator: usize| {
            let next = |power: &usize| Some(power * generator % prime).filter(|&it| it != 1);
            Vec::from_iter(std::iter::successors(Some(1), next))
        };
        let span = prime - 1;
        let powers = (2..prime).map(cycle).find(|it| it.len() == span).unwrap_or_default();
        let inner = Digits::of(span, 1);
        let outer = Digits::of(blocks, inner.room + 2);
        let mut within = vec![0; prime];
        (0..span).for_each(|at| within[powers[at]] = 1 + inner.in_order(at));
        let place = |at: usize| outer.in_order(at / prime) + within[at % prime];
        let result = |at: usize| outer.reversed(at % blocks) + within[at / blocks];
        self.add_places(blocks * prime, place, result);
        self.add_stages(&outer.digits, blocks * prime, &place, &[0]);
        let origins = Vec::from_iter((0..blocks).map(|block| outer.in_order(block) + 1));
        self.add_filter(&inner, span, &origins, Role::FilteredByRader);
        let root = |at: usize| root_of_unity(powers[(span - at) % span], prime) / span as f64;
        let mut filter = Vec::from_iter((0..span).map(root));
        f64::complex(span).process(&mut filter);
        self.plan.filter = self.add_factors(filter);
    }

    /// A convolution with a chirp, of `rounds` times `span` points. A round does one in `rounds` of
    /// its frequencies, and their results add up.
    fn add_bluestein(&mut self, size: usize, span: usize, rounds: usize) {
        (self.plan.span, self.plan.rounds) = (span as u32, rounds as u32);
        self.add_convolution(span);
        let (chirp, spectrum) = &chirp(size, span * rounds);
        let factors = |round: usize| {
            let root = move |at: usize| root_of_unity(round * at, span * rounds);
            let there = (0..size).map(move |at| chirp[at].conj() * root(at));
            there.chain((0..size).map(move |at| (chirp[at] * root(at)).conj()))
        };
        self.plan.chirps = self.add_factors((0..rounds).flat_map(factors));
        let filter = |round: usize| spectrum[round..].iter().step_by(rounds).copied();
        self.plan.filter = self.add_factors((0..rounds).flat_map(filter));
    }
}
