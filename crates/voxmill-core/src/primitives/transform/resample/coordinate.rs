//! Positions that are an affine function of the result's indices.

/// Where the result's pixels lie along one axis of the image: `offset`, to which each step times
/// (the result's index + `lead`) is added in turn.
#[derive(Clone, Copy)]
pub struct Coordinate {
    pub(super) offset: f64,
    pub(super) lead: f64,
    /// Along the result's z, y and x.
    pub(super) steps: [f64; 3],
    pub(super) is_sampled: bool,
}

impl Coordinate {
    /// For an axis that the image lacks.
    pub(super) const NONE: Self =
        Self { offset: 0.0, lead: 0.0, steps: [0.0; 3], is_sampled: false };

    /// With a step for each of the result's 1 to 3 axes.
    pub fn new(offset: f64, steps: &[f64]) -> Self {
        let mut new = Self { offset, is_sampled: true, ..Self::NONE };
        new.steps.iter_mut().rev().zip(steps.iter().rev()).for_each(|(own, step)| *own = *step);
        new
    }

    /// `offset + step * (index + lead)`, with the index along one of the result's `ndim` axes.
    pub fn along(axis: usize, ndim: usize, [offset, step, lead]: [f64; 3]) -> Self {
        let steps = std::array::from_fn(|it| if it + ndim == axis + 3 { step } else { 0.0 });
        Self { offset, lead, steps, is_sampled: true }
    }

    /// For an axis along which nothing is moved or blended, as for a stack's planes.
    pub fn kept(axis: usize, ndim: usize) -> Self {
        Self { is_sampled: false, ..Self::along(axis, ndim, [0.0, 1.0, 0.0]) }
    }

    #[inline(always)]
    pub(super) fn at(&self, [z, y, x]: [f64; 3]) -> f64 {
        let Self { offset, lead, steps, .. } = *self;
        offset + steps[0] * (z + lead) + steps[1] * (y + lead) + steps[2] * (x + lead)
    }

    /// A bound on the size of every number on the way to a position.
    pub(super) fn reach(&self, extent: [usize; 3]) -> f64 {
        let lead = self.lead.abs();
        let term = |axis: usize| self.steps[axis].abs() * (extent[axis] as f64 + lead);
        self.offset.abs() + lead + (0..3).map(term).sum::<f64>()
    }

    /// Whether positions, with a pixel's taps around them, fit 32 bits before the point.
    pub(super) fn is_near(&self, extent: [usize; 3]) -> bool {
        self.reach(extent) < f64::from(1 << 30)
    }

    /// Whether every position is computed without rounding, and has at most 22 bits after the point.
    fn is_exact(&self, extent: [usize; 3]) -> bool {
        let is_short = |number: f64| (number * f64::from(1 << 22)).fract() == 0.0;
        self.is_near(extent)
            && [self.offset, self.lead].into_iter().all(is_short)
            && self.steps.iter().all(|&step| is_short(step) && is_short(step * self.lead))
    }

    /// How far a position in fixed point can be from the one in float64, in units of 2^-32 pixels.
    /// Each truncation loses up to a unit, and each rounding in float64 2^-53 of the reach.
    pub(super) fn doubt(&self, extent: [usize; 3]) -> u32 {
        if self.is_exact(extent) { 0 } else { (32.0 + self.reach(extent) / 65536.0) as u32 }
    }

    /// The same with one tap, if every position is on a pixel.
    pub(super) fn sampled_if_needed(self, extent: [usize; 3]) -> Self {
        let is_whole = self.is_exact(extent)
            && self.steps.iter().chain([&self.at([0.0; 3])]).all(|it| it.fract() == 0.0);
        Self { is_sampled: self.is_sampled && !is_whole, ..self }
    }
}
