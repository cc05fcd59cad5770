//! An array's metadata, in either version.

use super::codecs::{Codecs, Compressor};
use crate::json::lengths;
use crate::samples::Element;
use crate::source::damaged;
use serde_json::Value;
use voxmill_base::{DType, Error, Result, bail, with_type};

pub(super) struct Metadata {
    pub shape: Vec<usize>,
    /// Of the pieces that are decoded at once, which lie within the shards if there are any.
    pub chunk_shape: Vec<usize>,
    pub sharding: Option<Sharding>,
    pub element: Element,
    /// The native bytes of an element that is not stored.
    pub fill: Vec<u8>,
    pub codecs: Codecs,
    /// What comes before and between the numbers in a chunk's name.
    pub prefix: Option<&'static str>,
    pub separator: &'static str,
    pub names: Vec<String>,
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

impl Metadata {
    pub(super) fn version_2(json: &Value, attributes: &Value) -> Result<Self> {
        let shape = lengths(&json["shape"]).ok_or_else(|| invalid("shape"))?;
        let element = Element::from_numpy(json["dtype"].as_str().unwrap_or("records"))?;
        if let Some(filter) = json["filters"].get(0) {
            bail!(Format, "the Zarr filter {} is not supported", filter["id"]);
        }
        let mut codecs = Codecs::plain(shape.len());
        match json["order"].as_str() {
            Some("C") => {}
            Some("F") => codecs.order.reverse(),
            _ => return Err(invalid("order")),
        }
        codecs.is_big_endian = json["dtype"].as_str().is_some_and(|code| code.starts_with('>'));
        codecs.compressor = match json.get("compressor").ok_or_else(|| invalid("compressor"))? {
            Value::Null => None,
            compressor => Some(Compressor::named(compressor["id"].as_str().unwrap_or_default())?),
        };
        Ok(Self {
            chunk_shape: chunk_shape(&json["chunks"], &shape)?,
            shape,
            sharding: None,
            fill: fill_value(&json["fill_value"], element)?,
            element,
            codecs,
            prefix: None,
            separator: separator(&json["dimension_separator"], ".")?,
            names: names(&attributes["_ARRAY_DIMENSIONS"]),
        })
    }

    pub(super) fn version_3(json: &Value) -> Result<Self> {
        let shape = lengths(&json["shape"]).ok_or_else(|| invalid("shape"))?;
        if json["chunk_grid"]["name"] != "regular" || json["storage_transformers"].get(0).is_some()
        {
            bail!(Format, "only Zarr arrays that are stored as a regular grid are supported");
        }
        let mut chunks = chunk_shape(&json["chunk_grid"]["configuration"]["chunk_shape"], &shape)?;
        let (mut codecs, mut sharding) = (&json["codecs"], None);
        if codecs[0]["name"] == "sharding_indexed" && codecs.get(1).is_none() {
            let options = &codecs[0]["configuration"];
            let shard =
                std::mem::replace(&mut chunks, chunk_shape(&options["chunk_shape"], &shape)?);
            let count = |(all, one): (&usize, &usize)| all.is_multiple_of(*one).then(|| all / one);
            let counts: Option<_> = shard.iter().zip(&chunks).map(count).collect();
            sharding = Some(Sharding {
                counts: counts.ok_or_else(|| invalid("shard shape"))?,
                index_codecs: Codecs::listed(&options["index_codecs"], 0)?,
                index_is_first: options["index_location"] == "start",
            });
            codecs = &options["codecs"];
        }
        let codecs = Codecs::listed(codecs, shape.len())?;
        let element = match (&json["data_type"], json["data_type"].as_str().and_then(DType::named))
        {
            (_, Some(dtype)) => Element::new(dtype, codecs.is_big_endian),
            (name, _) if name == "float16" => Element::half(codecs.is_big_endian),
            (name, _) => bail!(Format, "elements of the type {name} are not supported"),
        };
        let keys = &json["chunk_key_encoding"];
        let (prefix, usual) = match keys["name"].as_str() {
            Some("default") => (Some("c"), "/"),
            Some("v2") => (None, "."),
            _ => return Err(invalid("chunk_key_encoding")),
        };
        Ok(Self {
            shape,
            chunk_shape: chunks,
            sharding,
            fill: fill_value(&json["fill_value"], element)?,
            element,
            codecs,
            prefix,
            separator: separator(&keys["configuration"]["separator"], usual)?,
            names: names(&json["dimension_names"]),
        })
    }
}

fn chunk_shape(json: &Value, shape: &[usize]) -> Result<Vec<usize>> {
    let fitting = lengths(json).filter(|chunk| chunk.len() == shape.len() && !chunk.contains(&0));
    fitting.ok_or_else(|| invalid("chunk shape"))
}

fn separator(json: &Value, usual: &'static str) -> Result<&'static str> {
    match json {
        Value::Null => Ok(usual),
        _ => [".", "/"].into_iter().find(|known| json == known).ok_or_else(|| invalid("separator")),
    }
}

fn names(json: &Value) -> Vec<String> {
    let names = json.as_array().into_iter().flatten();
    names.map(|name| name.as_str().unwrap_or_default().to_owned()).collect()
}

fn fill_value(json: &Value, element: Element) -> Result<Vec<u8>> {
    let size = element.dtype.size();
    let bytes = match json {
        Value::Null => Some(vec![0; size]),
        Value::Array(parts) if element.dtype.is_complex() => parts
            .iter()
            .map(|it| float_bytes(it, size / 2))
            .collect::<Option<Vec<_>>>()
            .map(|it| it.concat()),
        _ if element.is_half || element.dtype.is_float() => float_bytes(json, size),
        _ if element.dtype.is_complex() => None,
        Value::Bool(truth) => Some(vec![u8::from(*truth)]),
        _ => json.as_number().and_then(|number| {
            let whole = number.as_i128().or(number.as_f64().map(|real| real as i128))?;
            Some(with_type!(element.dtype, T => (whole as T).to_ne_bytes().to_vec()))
        }),
    };
    bytes.filter(|bytes| bytes.len() == size).ok_or_else(|| invalid("fill_value"))
}

/// From a number, the name of one that is not finite, or its bits in hexadecimal.
fn float_bytes(json: &Value, size: usize) -> Option<Vec<u8>> {
    let bits = match json.as_str().and_then(|text| text.strip_prefix("0x")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => match (json.as_f64().or_else(|| json.as_str()?.parse().ok())?, size) {
            (real, 2) => half::f16::from_f64(real).to_bits().into(),
            (real, 4) => (real as f32).to_bits().into(),
            (real, _) => real.to_bits(),
        },
    };
    Some(match size {
        2 => (bits as u16).to_ne_bytes().to_vec(),
        4 => (bits as u32).to_ne_bytes().to_vec(),
        _ => bits.to_ne_bytes().to_vec(),
    })
}
