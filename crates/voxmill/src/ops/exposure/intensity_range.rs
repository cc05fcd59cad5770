//! The ranges that `rescale_intensity` takes.

use crate::ops::common::finite_stats::finite_range;
use crate::registry::{Convert, Kind, Value};
use crate::{Array, DType, Result, Scalar};

/// A range of values for [`rescale_intensity`](super::rescale_intensity()). A pair of numbers or a
/// [`DType`] converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum IntensityRange {
    /// From the image's least finite value to its greatest.
    Image,
    /// That of the image's type.
    ImageType,
    /// That of a type, which for floats is -1 to 1.
    Type(DType),
    /// That of 10, 12 or 14 bits in a uint16.
    Bits(u8),
    /// From one value to another.
    Between(Scalar, Scalar),
}

impl<T: Into<Scalar>> From<(T, T)> for IntensityRange {
    fn from((low, high): (T, T)) -> Self {
        Self::Between(low.into(), high.into())
    }
}

impl From<DType> for IntensityRange {
    fn from(dtype: DType) -> Self {
        Self::Type(dtype)
    }
}

impl IntensityRange {
    /// A type's range starts at 0 unless it `may_be_negative`.
    pub(super) fn bounds(self, image: &Array, may_be_negative: bool) -> Result<[Scalar; 2]> {
        let (least, most) = match self {
            Self::Image => return finite_range(image),
            Self::Between(low, high) => return Ok([low, high]),
            Self::Bits(bits) => (0, (1 << bits) - 1),
            Self::ImageType | Self::Type(_) => self.dtype(image).integer_range().unwrap_or((-1, 1)),
        };
        Ok([if may_be_negative { least } else { 0 }, most].map(Scalar::Int))
    }

    /// The type of a result that has this range.
    pub(super) fn dtype(self, image: &Array) -> DType {
        match self {
            Self::Image | Self::ImageType => image.dtype(),
            Self::Type(dtype) => dtype,
            Self::Bits(_) => DType::U16,
            Self::Between(..) => image.dtype().float_result(),
        }
    }
}

impl Convert for IntensityRange {
    const KIND: Kind = Kind::Either(
        &Kind::Choice(&[
            "image", "dtype", "bool", "uint8", "int8", "uint10", "uint12", "uint14", "uint16",
            "int16", "uint32", "int32", "uint64", "int64", "float32", "float64",
        ]),
        &<(Scalar, Scalar)>::KIND,
    );

    fn into_value(self) -> Value {
        match self {
            Self::Image => "image".into(),
            Self::ImageType => "dtype".into(),
            Self::Type(dtype) => dtype.into_value(),
            Self::Bits(bits) => Value::Text(format!("uint{bits}")),
            Self::Between(low, high) => (low, high).into_value(),
        }
    }

    fn from_value(value: Value) -> Option<Self> {
        let Value::Text(name) = value else {
            return <(Scalar, Scalar)>::from_value(value).map(Self::from);
        };
        let bits = || name.strip_prefix("uint")?.parse().ok().map(Self::Bits);
        match name.as_str() {
            "image" => Some(Self::Image),
            "dtype" => Some(Self::ImageType),
            other => DType::named(other).map(Self::Type).or_else(bits),
        }
    }
}
