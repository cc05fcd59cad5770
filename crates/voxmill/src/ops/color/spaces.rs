//! The colour spaces, each defined by formulas to and from one other, and in the end sRGB.

use super::matrix::{Color, Matrix};
use crate::Expr;
use crate::registry::choices;
use std::array::from_fn;
use std::f64::consts::TAU;

/// A colour space for [`convert_colorspace`](super::convert_colorspace()).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// The red, green and blue of sRGB, from 0 to 1.
    Rgb,
    /// Hue, saturation and value, each from 0 to 1.
    Hsv,
    /// The primaries of CIE 1931.
    RgbCie,
    /// CIE XYZ, in which white has a Y of 1.
    Xyz,
    /// CIE L\*a\*b\*, whose lightness runs from 0 to 100.
    Lab,
    /// The same as lightness, chroma, and hue in radians.
    Lch,
    /// CIE L\*u\*v\*.
    Luv,
    /// Luma and chroma as in PAL television.
    Yuv,
    /// Luma and chroma as in NTSC television.
    Yiq,
    /// Luma and chroma as in analogue component video.
    YPbPr,
    /// Luma from 16 to 235, and chroma around 128, as in digital video.
    YCbCr,
    /// Luma and chroma as in SECAM television.
    YDbDr,
}

choices!(ColorSpace {
    "rgb" => Rgb, "hsv" => Hsv, "rgb cie" => RgbCie, "xyz" => Xyz, "lab" => Lab, "lch" => Lch,
    "luv" => Luv, "yuv" => Yuv, "yiq" => Yiq, "ypbpr" => YPbPr, "ycbcr" => YCbCr, "ydbdr" => YDbDr,
    "RGB" => Rgb, "HSV" => Hsv, "RGB CIE" => RgbCie, "XYZ" => Xyz, "Lab" => Lab, "LCh" => Lch,
    "Luv" => Luv, "YUV" => Yuv, "YIQ" => Yiq, "YPbPr" => YPbPr, "YCbCr" => YCbCr, "YDbDr" => YDbDr,
});

/// The XYZ of a white.
pub(super) type White = [f64; 3];

pub(super) const D65: White = [0.95047, 1.0, 1.08883];

/// From linear light (ITU-R BT.709).
pub(super) const XYZ_FROM_RGB: Matrix = Matrix([
    [0.412453, 0.357580, 0.180423],
    [0.212671, 0.715160, 0.072169],
    [0.019334, 0.119193, 0.950227],
]);
const XYZ_FROM_CIE: Matrix =
    Matrix([[0.49, 0.31, 0.2], [0.17697, 0.8124, 0.01063], [0.0, 0.01, 0.99]]);
/// ITU-R BT.601.
const LUMA: [f64; 3] = [0.299, 0.587, 0.114];
const YUV: Matrix =
    Matrix([LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]]);
const YIQ: Matrix =
    Matrix([LUMA, [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]]);
const YPBPR: Matrix = Matrix([LUMA, [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]);
const YDBDR: Matrix = Matrix([LUMA, [-0.45, -0.883, 1.333], [-1.333, 1.116, 0.217]]);
const YCBCR: Matrix =
    Matrix([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]]);
pub(super) const YCBCR_OF_BLACK: [f64; 3] = [16.0, 128.0, 128.0];

/// The share of white below which lightness is linear in luminance.
const DARK: f64 = 0.008856;
/// Keeps the quotients of black finite.
const TINY: f64 = f64::EPSILON;

impl ColorSpace {
    /// The space that this one is defined from.
    fn parent(self) -> Option<Self> {
        match self {
            Self::Rgb => None,
            Self::Lab | Self::Luv => Some(Self::Xyz),
            Self::Lch => Some(Self::Lab),
            _ => Some(Self::Rgb),
        }
    }

    /// Whether this is `other`, or is defined through it.
    pub(super) fn comes_from(self, other: Self) -> bool {
        self == other || self.parent().is_some_and(|parent| parent.comes_from(other))
    }

    /// A colour of this space in another, by the shortest way.
    pub(super) fn convert(self, color: Color, to: Self, white: White) -> Color {
        match (self.parent(), to.parent()) {
            (Some(parent), _) if !to.comes_from(self) => {
                parent.convert(self.decoded(&color, white), to, white)
            }
            (_, Some(parent)) if self != to => {
                to.encoded(&self.convert(color, parent, white), white)
            }
            _ => color,
        }
    }

    /// From the parent's channels.
    fn encoded(self, color: &Color, white: White) -> Color {
        let [first, second, third] = color;
        match self {
            Self::Hsv => hsv_from_rgb(color),
            Self::Xyz => XYZ_FROM_RGB.apply(&color.each_ref().map(linear_light)),
            Self::Lab => lab_from_xyz(color, white),
            Self::Luv => luv_from_xyz(color, white),
            Self::Lch => [first.clone(), second.hypot(third), hue_angle(second, third)],
            Self::YCbCr => {
                let mixed = YCBCR.apply(color);
                from_fn(|i| &mixed[i] + YCBCR_OF_BLACK[i])
            }
            linear => linear.matrix().apply(color),
        }
    }

    /// To the parent's channels.
    fn decoded(self, color: &Color, white: White) -> Color {
        let [first, second, third] = color;
        match self {
            Self::Hsv => rgb_from_hsv(color),
            Self::Xyz => XYZ_FROM_RGB.inverse().apply(color).each_ref().map(gamma_encoded),
            Self::Lab => xyz_from_lab(color, white),
            Self::Luv => xyz_from_luv(color, white),
            Self::Lch => [first.clone(), second * third.cos(), second * third.sin()],
            Self::YCbCr => YCBCR.inverse().apply(&from_fn(|i| &color[i] - YCBCR_OF_BLACK[i])),
            linear => linear.matrix().inverse().apply(color),
        }
    }

    /// From RGB, for the spaces that only mix its channels.
    pub(super) fn matrix(self) -> Matrix {
        match self {
            Self::RgbCie => XYZ_FROM_CIE.inverse().scaled(XYZ_FROM_CIE.0[1][0]).after(XYZ_FROM_RGB),
            Self::Yuv => YUV,
            Self::Yiq => YIQ,
            Self::YPbPr => YPBPR,
            Self::YCbCr => YCBCR,
            Self::YDbDr => YDBDR,
            _ => Matrix([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]),
        }
    }
}

/// Of a positive base. It is faster than `pow`, and as precise as colours need.
fn power(base: Expr, exponent: f64) -> Expr {
    (base.log() * exponent).exp()
}

/// Undoes the gamma of sRGB (IEC 61966-2-1).
pub(super) fn linear_light(value: &Expr) -> Expr {
    let curved = power((value.maximum(0.04) + 0.055) * (1.0 / 1.055), 2.4);
    value.gt(0.04045).select(curved, value * (1.0 / 12.92))
}

fn gamma_encoded(light: &Expr) -> Expr {
    let curved = power(light.maximum(0.003), 1.0 / 2.4) * 1.055 - 0.055;
    light.gt(0.0031308).select(curved, light * 12.92).maximum(0.0).minimum(1.0)
}

/// From 0 to 2π.
pub(super) fn hue_angle(a: &Expr, b: &Expr) -> Expr {
    let angle = b.arctan2(a);
    angle.lt(0.0).select(&angle + TAU, &angle)
}

fn hsv_from_rgb([red, green, blue]: &Color) -> Color {
    let value = red.maximum(green).maximum(blue);
    let chroma = &value - red.minimum(green).minimum(blue);
    let by_greatest = |of_red: Expr, of_green: Expr, of_blue: Expr| {
        blue.eq(&value).select(of_blue, green.eq(&value).select(of_green, of_red))
    };
    let rise = by_greatest(green - blue, blue - red, red - green);
    let sector = by_greatest(&chroma * 0.0, &chroma * 2.0, &chroma * 4.0);
    let hue = (rise + sector) / (&chroma * 6.0);
    let has_hue = chroma.gt(0.0);
    [
        has_hue.select(&hue - hue.floor(), 0.0),
        has_hue.select(&chroma / &value, 0.0),
        value.isnan().select(0.0, &value),
    ]
}

fn rgb_from_hsv([hue, saturation, value]: &Color) -> Color {
    let (sixths, chroma) = ((hue - hue.floor()) * 6.0, value * saturation);
    let lack = |distance: Expr| value - &chroma * distance.maximum(0.0).minimum(1.0);
    [
        lack(2.0 - (&sixths - 3.0).abs()),
        lack((&sixths - 2.0).abs() - 1.0),
        lack((&sixths - 4.0).abs() - 1.0),
    ]
}

fn lab_from_xyz(color: &Color, white: White) -> Color {
    let [x, y, z] = from_fn(|i| {
        let share = &color[i] * (1.0 / white[i]);
        share.gt(DARK).select(share.cbrt(), &share * 7.787 + 16.0 / 116.0)
    });
    [&y * 116.0 - 16.0, (x - &y) * 500.0, (y - z) * 200.0]
}

/// The cube roots of X, Y and Z as shares of white.
pub(super) fn lab_roots([lightness, a, b]: &Color) -> Color {
    let y = (lightness + 16.0) * (1.0 / 116.0);
    [a * 0.002 + &y, y.clone(), y - b * 0.005]
}

fn xyz_from_lab(color: &Color, white: White) -> Color {
    let [x, y, z] = lab_roots(color);
    let roots = [x, y, z.maximum(0.0)];
    from_fn(|i| {
        let root = &roots[i];
        let dark = (root - 16.0 / 116.0) * (1.0 / 7.787);
        root.gt(0.2068966).select(root * root * root, dark) * white[i]
    })
}

/// The chromaticity u′, v′.
fn white_point([x, y, z]: White) -> [f64; 2] {
    [4.0 * x, 9.0 * y].map(|it| it / (x + 15.0 * y + 3.0 * z))
}

fn luv_from_xyz([x, y, z]: &Color, white: White) -> Color {
    let ([u, v], share) = (white_point(white), y * (1.0 / white[1]));
    let lightness = share.gt(DARK).select(share.cbrt() * 116.0 - 16.0, &share * 903.3);
    let (scale, inverse) = (&lightness * 13.0, 1.0 / (x + y * 15.0 + z * 3.0 + TINY));
    [lightness, &scale * (x * 4.0 * &inverse - u), scale * (y * 9.0 * inverse - v)]
}

fn xyz_from_luv([lightness, u, v]: &Color, white: White) -> Color {
    let root = (lightness + 16.0) * (1.0 / 116.0);
    let y = lightness.gt(7.999625).select(&root * &root * &root, lightness * (1.0 / 903.3));
    let ([white_u, white_v], y) = (white_point(white), y * white[1]);
    let inverse = 1.0 / (lightness * 13.0 + TINY);
    let (u, v) = (u * &inverse + white_u, v * inverse + white_v);
    let scale = &y / (&v * 4.0);
    [&scale * &u * 9.0, y, scale * (12.0 - u * 3.0 - v * 20.0)]
}
