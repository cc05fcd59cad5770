//! The files that describe a group or an array.

use super::store::{Answer, Part, Store};
use crate::json;
use crate::source::damaged;
use serde_json::Value;
use voxmill_base::Result;

/// A plate's consolidated metadata can take many megabytes.
pub(super) const DOCUMENT: Part = Part::Whole { most: 256 << 20 };

/// The names to try, in order. On a server each costs a request, so the likeliest comes first.
pub(super) type Names = [&'static str; 3];
pub(super) const VERSION_3: Names = ["zarr.json", ".zarray", ".zgroup"];
const VERSION_2: Names = [".zarray", ".zgroup", "zarr.json"];

pub(super) struct Node {
    pub store: Store,
    /// The file that was found.
    name: &'static str,
    pub json: Value,
    /// What a server says to tell that file from an earlier one.
    pub version: String,
}

impl Node {
    /// `None` if there is no group or array.
    pub fn open(store: Store, names: Names) -> Result<Option<Self>> {
        let mut refusal = None;
        for name in names {
            match store.ask(name, DOCUMENT)? {
                Answer::Found { bytes, version } => {
                    return Ok(Some(Self { json: parse(name, &bytes)?, store, name, version }));
                }
                Answer::Missing => {}
                Answer::Refused(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    /// What lies at a relative path.
    pub fn child(&self, inner: impl AsRef<std::path::Path>) -> Result<Option<Self>> {
        let names = if self.name == "zarr.json" { VERSION_3 } else { VERSION_2 };
        Self::open(self.store.join(inner), names)
    }

    pub fn is_array(&self) -> bool {
        self.name == ".zarray" || self.name == "zarr.json" && self.json["node_type"] != "group"
    }

    pub fn attributes(&self) -> Result<Value> {
        if self.name == "zarr.json" {
            return Ok(self.json["attributes"].clone());
        }
        let bytes = self.store.get(".zattrs", DOCUMENT)?;
        bytes.map_or(Ok(Value::Null), |bytes| parse(".zattrs", &bytes))
    }
}

fn parse(name: &str, bytes: &[u8]) -> Result<Value> {
    let json = json::parse(&String::from_utf8_lossy(bytes));
    json.map_err(|cause| damaged(format!("its {name} is not JSON ({cause})")))
}
