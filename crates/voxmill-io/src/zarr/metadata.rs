//! An array's metadata, in either version, as `zarrs` understands it.

use super::codecs::{Codecs, Compression};
use crate::decompress::guarded;
use crate::json::lengths;
use crate::samples::{Element, numpy_code};
use crate::source::damaged;
use serde_json::{Value, json};
use std::fmt::Display;
use std::sync::Arc;
use voxmill_base::boxes::Strided;
use voxmill_base::{DType, Error, Result, bail, error};
use zarrs::array::{Array, ArrayMetadata, CodecChain, data_type};

const SCALING: &str = "fixedscaleoffset";

pub(super) struct Metadata {
    /// It has no storage, because [`Store`](super::store::Store) fetches the files.
    array: Array<()>,
    pub shape: Vec<usize>,
    /// The layout of a decoded chunk, which lies within a shard if there are any.
    pub chunk: Strided,
    pub sharding: Option<Sharding>,
    /// As the codecs leave it, in the host's byte order.
    pub element: Element,
    pub codecs: Codecs,
}

/// How files hold several chunks each.
pub(super) struct Sharding {
    /// Chunks along each axis.
    pub counts: Vec<usize>,
    pub index_codecs: Codecs,
    pub index_is_first: bool,
}

pub(super) fn invalid(what: &str) -> Error {
    damaged(format!("its Zarr metadata has no valid {what}"))
}

pub(super) fn unsupported(cause: impl Display) -> Error {
    let cause = cause.to_string().replace(char::is_control, " ");
    error!(Format, "is a Zarr array that voxmill cannot read: {cause}")
}

impl Metadata {
    /// From the contents of `.zarray` or `zarr.json`. Call it on voxmill's threads: elsewhere
    /// `zarrs` starts rayon's global pool to count its threads.
    pub fn parse(mut json: Value) -> Result<Self> {
        let shape = lengths(&json["shape"]).ok_or_else(|| invalid("shape"))?;
        let chunks = |json: &Value| {
            let chunks = lengths(json).filter(|it| it.len() == shape.len() && !it.contains(&0));
            chunks.ok_or_else(|| invalid("chunk shape"))
        };
        let element = element_of(&json)?;
        // `zarrs` ignores the byte order of what this filter stores, and rounds otherwise than NumPy.
        if [&json["filters"], &json["codecs"]].iter().any(|it| it.to_string().contains(SCALING)) {
            return Err(unsupported(format!("codec {SCALING} is not supported")));
        }
        mend(&mut json, element);
        let mut sharding = None;
        let (chunk_shape, compression) = if json["zarr_format"] == 2 {
            let chunk_shape = chunks(&json["chunks"])?;
            let compressor = json.get_mut("compressor").ok_or_else(|| invalid("compressor"))?;
            (chunk_shape, Compression::take_named(compressor))
        } else {
            if json["chunk_grid"]["name"] != "regular" {
                return Err(unsupported("its chunks do not form a regular grid"));
            }
            let mut chunk_shape = chunks(&json["chunk_grid"]["configuration"]["chunk_shape"])?;
            if json["codecs"][0]["name"] == "sharding_indexed" && json["codecs"].get(1).is_none() {
                let options = json["codecs"][0]["configuration"].clone();
                let shard = std::mem::replace(&mut chunk_shape, chunks(&options["chunk_shape"])?);
                sharding = Some(Sharding::new(&options, &shard, &chunk_shape)?);
                json["codecs"] = options["codecs"].clone();
            }
            (chunk_shape, Compression::take_listed(&mut json["codecs"])?)
        };
        let order = take_order(&mut json, shape.len())?;
        let stored_shape = Vec::from_iter(order.iter().map(|&axis| chunk_shape[axis]));
        let array = describe(json)?;
        let elements = (array.data_type().clone(), array.fill_value().clone());
        let codecs = Codecs::new(compression, array.codecs(), &stored_shape, elements)?;
        let mut inverse = Vec::from_iter(0..order.len());
        inverse.sort_by_key(|&place| order[place]);
        let chunk = Strided::dense(&stored_shape, element.dtype.size()).permuted(&inverse);
        Ok(Self { array, shape, chunk, sharding, element, codecs })
    }

    /// The name of the file with a chunk or a shard.
    pub fn key_of(&self, place: &[usize]) -> String {
        let place = Vec::from_iter(place.iter().map(|&at| at as u64));
        self.array.chunk_key(&place).as_str().to_owned()
    }

    pub fn is_version_2(&self) -> bool {
        matches!(self.array.metadata(), ArrayMetadata::V2(_))
    }
}

fn describe(json: Value) -> Result<Array<()>> {
    let metadata = match json["zarr_format"] == 2 {
        true => serde_json::from_value(json).map(ArrayMetadata::V2),
        false => serde_json::from_value(json).map(ArrayMetadata::V3),
    };
    let metadata =
        metadata.map_err(|it| damaged(format!("its Zarr metadata is not valid ({it})")))?;
    guarded(|| Array::new_with_metadata(Arc::new(()), "/", metadata).map_err(unsupported))
}

/// Takes out the order in which a chunk's axes are stored. Undoing it while copying the chunk into
/// place is several times faster than the codec of `zarrs`.
fn take_order(json: &mut Value, count: usize) -> Result<Vec<usize>> {
    let mut order = Vec::from_iter(0..count);
    if json["zarr_format"] == 2 && json["order"] == "F" {
        json["order"] = "C".into();
        order.reverse();
    }
    while json["zarr_format"] != 2
        && json["codecs"][0]["name"] == "transpose"
        && let Some(codecs) = json["codecs"].as_array_mut()
    {
        let step = lengths(&codecs.remove(0)["configuration"]["order"]);
        let step = step.filter(|it| it.len() == count && (0..count).all(|axis| it.contains(&axis)));
        order = step.ok_or_else(|| invalid("order"))?.iter().map(|&axis| order[axis]).collect();
    }
    Ok(order)
}

fn element_of(json: &Value) -> Result<Element> {
    let is_big_endian = cfg!(target_endian = "big");
    let (dtype, is_half) = match &json["data_type"] {
        Value::Null => {
            let stored = Element::from_numpy(json["dtype"].as_str().unwrap_or("records"))?;
            (Some(stored.dtype), stored.is_half)
        }
        name => (name.as_str().and_then(DType::named), name == "float16"),
    };
    match dtype {
        _ if is_half => Ok(Element::half(is_big_endian)),
        Some(dtype) => Ok(Element::new(dtype, is_big_endian)),
        None => bail!(Format, "elements of the type {} are not supported", json["data_type"]),
    }
}

/// Other libraries write and accept these forms, and `zarrs` refuses them.
fn mend(json: &mut Value, Element { dtype, is_half, .. }: Element) {
    let is_whole = !is_half && !dtype.is_float();
    let fill = &mut json["fill_value"];
    if let Some(number) = fill.as_str().and_then(|text| text.parse().ok()) {
        *fill = Value::Number(number);
    }
    match fill.as_f64() {
        None if fill.is_null() && dtype.is_complex() => *fill = json!([0, 0]),
        Some(real) if is_whole && fill.is_f64() && real.fract() == 0.0 => {
            *fill = json!(real as i64)
        }
        _ => {}
    }
    if dtype.size() == 1 && json["dtype"].is_string() {
        json["dtype"] = numpy_code(dtype).into();
    }
    if let Some(entries) = json.as_object_mut() {
        entries.retain(|name, value| name != "dimension_separator" || !value.is_null());
    }
}

impl Sharding {
    fn new(options: &Value, shard: &[usize], chunk: &[usize]) -> Result<Self> {
        let count = |(all, one): (&usize, &usize)| all.is_multiple_of(*one).then(|| all / one);
        let counts: Option<Vec<_>> = shard.iter().zip(chunk).map(count).collect();
        let counts = counts.ok_or_else(|| invalid("shard shape"))?;
        let list = serde_json::from_value::<Vec<_>>(options["index_codecs"].clone());
        let chain = CodecChain::from_metadata(&list.map_err(|_| invalid("index_codecs"))?);
        let index_codecs = Codecs::new(
            Compression::default(),
            chain.map_err(unsupported)?.into(),
            &[&counts[..], &[2]].concat(),
            (data_type::uint64(), u64::MAX.into()),
        )?;
        Ok(Self { counts, index_codecs, index_is_first: options["index_location"] == "start" })
    }
}
