//! How a filter continues an image past its edges.

/// How a filter continues the row `a b c d` past its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// `d c b a | a b c d | d c b a`
    Reflect,
    /// `k k k k | a b c d | k k k k`, where `k` is the filter's `cval`.
    Constant,
    /// `a a a a | a b c d | d d d d`
    Nearest,
    /// `d c b | a b c d | c b a`
    Mirror,
    /// `a b c d | a b c d | a b c d`
    Wrap,
}

/// A stretch of a continued axis, by the pixel that it starts with.
#[derive(Clone, Copy)]
pub(in crate::primitives) enum Run {
    Constant,
    Repeat(usize),
    Forward(usize),
    Backward(usize),
}

impl Mode {
    /// What a continued axis holds from any `index` on, and for how many pixels.
    pub(in crate::primitives) fn run_at(self, index: i64, length: usize) -> (Run, usize) {
        let end = length as i64;
        if (0..end).contains(&index) {
            return (Run::Forward(index as usize), (end - index) as usize);
        }
        let Some(period) = self.period(length) else {
            let (edge, count) =
                if index < 0 { (0, -index as usize) } else { (length - 1, usize::MAX) };
            return (if self == Self::Constant { Run::Constant } else { Run::Repeat(edge) }, count);
        };
        match index.rem_euclid(period) {
            at if at < end => (Run::Forward(at as usize), (end - at) as usize),
            at => {
                let left = (period - at) as usize;
                (Run::Backward(left - usize::from(self == Self::Reflect)), left)
            }
        }
    }

    /// The pixel that stands for any `index`, or `None` for the constant.
    pub(in crate::primitives) fn inside(self, index: i64, length: usize) -> Option<usize> {
        match self.run_at(index, length).0 {
            Run::Constant => None,
            Run::Repeat(at) | Run::Forward(at) | Run::Backward(at) => Some(at),
        }
    }

    /// Whether no offset has a shorter one that reads the same.
    pub(in crate::primitives) fn is_shortest(
        self,
        offsets: &std::ops::RangeInclusive<i64>,
        length: usize,
    ) -> bool {
        [*offsets.start(), *offsets.end()].iter().all(|&it| self.shortest_offset(it, length) == it)
    }

    /// After how many pixels the continued axis repeats, if it does.
    pub(in crate::primitives) fn period(self, length: usize) -> Option<i64> {
        let period = match self {
            Self::Constant | Self::Nearest => return None,
            Self::Reflect => 2 * length as i64,
            Self::Mirror => 2 * length as i64 - 2,
            Self::Wrap => length as i64,
        };
        Some(period.max(1))
    }

    /// An offset of at most one `length` that reads the same pixel as `offset` from everywhere on
    /// the axis. A window larger than the image thus costs no more than one of twice its size.
    pub(in crate::primitives) fn shortest_offset(self, offset: i64, length: usize) -> i64 {
        match self.period(length) {
            None => offset.clamp(-(length as i64), length as i64),
            Some(period) => (offset + period / 2).rem_euclid(period) - period / 2,
        }
    }
}

/// An axis and its mode, for kernels. Past either end, each mode maps an index back along a straight line.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Border {
    length: i64,
    below: i64,
    above: i64,
    slope: i32,
    is_constant: i32,
}

impl Border {
    /// Its fields in 32 bits, for an axis of at most 2^30 pixels.
    pub fn narrowed(self) -> [i32; 5] {
        [self.length as i32, self.below as i32, self.above as i32, self.slope, self.is_constant]
    }

    pub fn new(mode: Mode, length: usize) -> Self {
        let length = length as i64;
        let (below, above, slope) = match mode {
            Mode::Constant | Mode::Nearest => (0, length - 1, 0),
            Mode::Mirror if length == 1 => (0, 0, 0),
            Mode::Reflect => (-1, 2 * length - 1, -1),
            Mode::Mirror => (0, 2 * length - 2, -1),
            Mode::Wrap => (length, -length, 1),
        };
        Self { length, below, above, slope, is_constant: (mode == Mode::Constant).into() }
    }
}
