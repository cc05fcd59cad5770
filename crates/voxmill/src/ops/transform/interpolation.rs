//! Parameters and arithmetic that the operations which resample share.

use super::splines::MAX_ORDER;
use crate::ops::array::PadMode;
use crate::registry::choices;
use crate::{DType, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::transform::resample::{
    Order, ResampleMode, Sampling, prefilter_radius,
};

choices!(ResampleMode {
    "reflect" => Reflect,
    "grid-mirror" => Reflect,
    "constant" => Constant,
    "grid-constant" => GridConstant,
    "nearest" => Nearest,
    "mirror" => Mirror,
    "grid-wrap" => GridWrap,
    "wrap" => Wrap,
} periodic: Wrap | GridWrap);

/// How values are made between and beyond the pixels.
#[derive(Clone, Copy)]
pub(super) struct Interpolation {
    pub order: usize,
    pub mode: ResampleMode,
    pub constant: Scalar,
    pub prefilter: bool,
    /// Whether order 3 is cubic convolution, and no spline.
    pub is_convolution: bool,
    /// The least and the greatest value that an order above 0 may give.
    pub limits: Option<[f64; 2]>,
}

impl Interpolation {
    pub fn new(order: i64, mode: ResampleMode, constant: Scalar, prefilter: bool) -> Result<Self> {
        if !(0..=MAX_ORDER as i64).contains(&order) {
            bail!(Value, "order is {order}, and must be from 0 to {MAX_ORDER}");
        }
        Ok(Self {
            order: order as usize,
            mode,
            constant,
            prefilter,
            is_convolution: false,
            limits: None,
        })
    }

    /// From scikit-image's parameters.
    pub fn padding(order: i64, mode: PadMode, constant: Scalar) -> Result<Self> {
        let mode = match mode {
            PadMode::Constant => ResampleMode::GridConstant,
            PadMode::Edge => ResampleMode::Nearest,
            PadMode::Reflect => ResampleMode::Mirror,
            PadMode::Symmetric => ResampleMode::Reflect,
            PadMode::Wrap => ResampleMode::GridWrap,
        };
        Self::new(order, mode, constant, true)
    }

    /// The order of the spline whose coefficients must be found, or 0.
    pub fn prefiltered_order(&self) -> usize {
        if self.order > 1 && self.prefilter && !self.is_convolution { self.order } else { 0 }
    }

    /// Whether a position on a pixel gives that pixel's value.
    pub fn keeps_pixels(&self) -> bool {
        self.order < 2 || self.prefilter
    }

    /// How far from a position the pixels that make its value may lie.
    pub fn reach(&self, dtype: DType) -> usize {
        match self.of_primitive() {
            Some(sampling) => sampling.reach(dtype),
            None => self.order / 2 + 1 + prefilter_radius(self.prefiltered_order(), dtype),
        }
    }

    /// The type of the result for an image's, and the constant rounded and saturated to fit it.
    pub fn result_and_constant(&self, dtype: DType) -> (DType, Scalar) {
        let dtype = if self.order == 0 { dtype } else { dtype.float_result() };
        let real = self.constant.to_f64();
        let whole = self.constant.to_i128().filter(|_| !matches!(self.constant, Scalar::Float(_)));
        let whole = whole.unwrap_or(real.round() as i128);
        let constant = match dtype.integer_range() {
            _ if dtype == DType::Bool => (whole != 0).into(),
            Some((0, high)) => (whole.clamp(0, high) as u64).into(),
            Some((low, high)) => (whole.clamp(low, high) as i64).into(),
            None => real.into(),
        };
        (dtype, constant)
    }

    /// The same for the `resample` primitive, if it can do it.
    pub fn of_primitive(&self) -> Option<Sampling> {
        let order = match self.order {
            0 => Order::Nearest,
            1 => Order::Linear,
            3 if !self.is_convolution => Order::Cubic,
            _ => return None,
        };
        let Self { mode, constant, prefilter, limits, .. } = *self;
        Some(Sampling { order, mode, constant, prefilter, limits })
    }
}

/// The sine and cosine of an angle in degrees, which are exact at multiples of 90.
pub(super) fn sine_and_cosine(degrees: f64) -> (f64, f64) {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sine, cosine) = (degrees - 90.0 * quarters).to_radians().sin_cos();
    match quarters as i64 & 3 {
        0 => (sine, cosine),
        1 => (cosine, -sine),
        2 => (-sine, -cosine),
        _ => (-cosine, sine),
    }
}

/// Declares an operation with SciPy's `out`, `order`, `mode`, `cval` and `prefilter` between its
/// own parameters. Its body, and the closure of a `Window` reach, get them as an `Interpolation`.
macro_rules! interpolating {
    (
        $(#[$about:meta])+
        fn $name:ident($input:ident; $($before:tt)*) ($($after:tt)*)
        reach = $reach:ident $(($window:expr))?, voxel_size = $size:ident $(($rule:expr))?,
        |$sampling:ident| $body:block
    ) => {
        $(#[$about])+
        #[operation(
            reach = $reach $((Interpolation::new(order, mode, cval, prefilter).and_then($window)))?,
            voxel_size = $size $(($rule))?,
            // A spline's coefficients are found on a padded copy.
            temporaries = 7,
        )]
        pub fn $name(
            /// The image.
            $input: &Array,
            $($before)*
            out: Out,
            /// 0 takes the nearest pixel, 1 interpolates linearly, and 2 to 5 with a spline of that degree.
            #[param(default = 3)]
            order: i64,
            /// How the image continues past its edges. `constant` gives `cval` everywhere beyond the
            /// outermost pixels' centres, and `grid-constant` blends into it. `grid-wrap` repeats the
            /// image, and `wrap` lays each copy's first pixel on the last one's last.
            #[param(default = "constant")]
            mode: ResampleMode,
            /// The value past the edges in the two constant modes.
            #[param(default = 0.0)]
            cval: Scalar,
            /// Whether a spline passes through the pixels. Otherwise they are its
            /// coefficients, which blurs.
            #[param(default = true)]
            prefilter: bool,
            $($after)*
        ) -> Result<Array> {
            let $sampling = Interpolation::new(order, mode, cval, prefilter)?;
            $body
        }
    };
}
pub(super) use interpolating;
