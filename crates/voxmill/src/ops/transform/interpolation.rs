//! Parameters and arithmetic that the operations which resample share.

use crate::registry::choices;
use crate::{Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::transform::resample::{Order, ResampleMode, Sampling};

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

pub(super) fn sampling(
    order: i64,
    mode: ResampleMode,
    constant: Scalar,
    prefilter: bool,
) -> Result<Sampling> {
    let order = match order {
        0 => Order::Nearest,
        1 => Order::Linear,
        3 => Order::Cubic,
        _ => bail!(Value, "order is {order}, and must be 0, 1 or 3"),
    };
    Ok(Sampling { order, mode, constant, prefilter })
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
/// own parameters. Its body, and the closure of a `Window` reach, get them as a `Sampling`.
macro_rules! interpolating {
    (
        $(#[$about:meta])+
        fn $name:ident($input:ident; $($before:tt)*) ($($after:tt)*)
        reach = $reach:ident $(($window:expr))?, voxel_size = $size:ident $(($rule:expr))?,
        |$sampling:ident| $body:block
    ) => {
        $(#[$about])+
        #[operation(
            reach = $reach $((sampling(order, mode, cval, prefilter).and_then($window)))?,
            voxel_size = $size $(($rule))?,
            // A cubic spline's coefficients are found on a padded copy.
            temporaries = 7,
        )]
        pub fn $name(
            /// The image.
            $input: &Array,
            $($before)*
            out: Out,
            /// 0 takes the nearest pixel, 1 interpolates linearly, and 3 with a cubic spline.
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
            /// Whether a cubic spline passes through the pixels. Otherwise they are its
            /// coefficients, which blurs.
            #[param(default = true)]
            prefilter: bool,
            $($after)*
        ) -> Result<Array> {
            let $sampling = sampling(order, mode, cval, prefilter)?;
            $body
        }
    };
}
pub(super) use interpolating;
