//! How an image continues past its edges when it is resampled.

use crate::primitives::Mode;

/// How resampling continues the row `a b c d` past its ends. These are SciPy's modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResampleMode {
    /// `d c b a | a b c d | d c b a`
    Reflect,
    /// `cval` everywhere beyond the centres of `a` and `d`, with no blending.
    Constant,
    /// `k k k k | a b c d | k k k k`, where `k` is `cval`, which is blended like any pixel.
    GridConstant,
    /// `a a a a | a b c d | d d d d`
    Nearest,
    /// `d c b | a b c d | c b a`
    Mirror,
    /// `a b c d | a b c d | a b c d`
    GridWrap,
    /// Repeats after one pixel less than the row's length, so that `a` and `d` share a place.
    Wrap,
}

impl ResampleMode {
    /// What stands for the taps past the edges, around a position that has been brought inside.
    pub(super) fn of_taps(self) -> Mode {
        match self {
            Self::Reflect => Mode::Reflect,
            Self::GridConstant => Mode::Constant,
            Self::Nearest => Mode::Nearest,
            Self::Constant | Self::Mirror | Self::Wrap => Mode::Mirror,
            Self::GridWrap => Mode::Wrap,
        }
    }

    /// After how many pixels positions repeat, if they do on an axis of this length.
    pub(super) fn period(self, length: usize) -> Option<i64> {
        match self {
            _ if length == 1 => None,
            Self::Constant => None,
            Self::Wrap => Some(length as i64 - 1),
            _ => self.of_taps().period(length),
        }
    }
}
