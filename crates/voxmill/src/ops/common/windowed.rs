//! Declares operations with the parameters that all filters of a window share.

/// Declares an operation with SciPy's parameters for a window. `own` are those between `input` and
/// `out`. `window` makes the [`Neighbourhood`] from their [`Placement`], and the body applies it `steps` times.
macro_rules! windowed {
    (
        $(#[doc = $doc:tt])+
        fn $name:ident($input:ident, $cval:ident; $($own:tt)*)
        steps = $steps:literal, window = |$placement:ident| $make:expr, |$window:ident| $body:expr
    ) => {
        $(#[doc = $doc])+
        #[voxmill_macros::operation(reach = Window({
            let $placement = Placement { input: $input, axes: &axes, origin: &origin, mode: &mode, cval: $cval };
            $make.map(|window| window.reach($steps))
        }))]
        pub fn $name(
            /// The image.
            $input: &Array,
            $($own)*
            out: Out,
            /// How the image continues past its edges.
            #[param(default = "reflect")]
            mode: PerAxis<Mode>,
            /// The value past the edges in the mode `constant`.
            #[param(default = 0.0)]
            $cval: Scalar,
            /// How far the window is moved toward lower indices.
            #[param(default = 0)]
            origin: PerAxis<i64>,
            /// The axes to filter, by default all. Lists of values follow this order.
            #[param(keyword)]
            axes: Option<PerAxis<i64>>,
        ) -> Result<Array> {
            let $placement = Placement { input: $input, axes: &axes, origin: &origin, mode: &mode, cval: $cval };
            let $window = $make?;
            $body
        }
    };
}

/// The same for a window that is a box or a footprint, after any parameters in `own`.
macro_rules! flat_windowed {
    ($($(#[doc = $doc:tt])+ fn $name:ident($input:ident, $cval:ident; $($own:tt)*) |$window:ident| $body:expr;)+) => {$(
        windowed! {
            $(#[doc = $doc])+
            fn $name($input, $cval;
                $($own)*
                /// The box's length in pixels. Give either this or `footprint`.
                #[param(Positive)]
                size: Option<PerAxis<usize>>,
                /// An array that is non-zero on the window's pixels.
                #[param(host)]
                footprint: Option<&Array>,
            )
            steps = 1, window = |placement| placement.box_or_footprint(&size, footprint), |$window| $body
        }
    )+};
}

pub(crate) use {flat_windowed, windowed};
