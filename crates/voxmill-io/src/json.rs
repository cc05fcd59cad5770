//! JSON as Python writes it.

use serde_json::Value;

/// Python writes `NaN` and `Infinity`, which JSON lacks. They become text, as in Zarr's fill values.
pub(crate) fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| {
        let (mut mended, mut rest) = (String::new(), text);
        let (mut is_quoted, mut is_escaped) = (false, false);
        while let Some(next) = rest.chars().next() {
            let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|it| rest.starts_with(it));
            if let (Some(word), false) = (word, is_quoted) {
                mended += &format!("{word:?}");
                rest = &rest[word.len()..];
                continue;
            }
            is_quoted ^= next == '"' && !is_escaped;
            is_escaped = next == '\\' && !is_escaped;
            mended.push(next);
            rest = &rest[next.len_utf8()..];
        }
        serde_json::from_str(&mended)
    })
}

/// A list of whole numbers.
pub(crate) fn lengths(list: &Value) -> Option<Vec<usize>> {
    list.as_array()?.iter().map(|length| length.as_u64()?.try_into().ok()).collect()
}
