//! Addresses of images on servers, which are given wherever a path is.

use std::borrow::Cow;
use std::path::Path;

/// The scheme and what follows its slashes. Python's `pathlib` leaves only one of the two, and on
/// Windows it turns every slash into a backslash.
fn split(path: &Path) -> Option<(&'static str, String)> {
    let (scheme, rest) = path.to_str()?.split_once(':')?;
    let scheme = ["http", "https", "s3"].into_iter().find(|it| it.eq_ignore_ascii_case(scheme))?;
    let slash = rest.chars().next().filter(|it| matches!(it, '/' | '\\'))?;
    Some((scheme, rest.trim_start_matches(slash).replace(slash, "/")))
}

/// Whether this starts with `http://`, `https://` or `s3://`.
pub fn is_address(path: &Path) -> bool {
    split(path).is_some()
}

/// An address without its user, password and query, which may be secret. A path stays as it is.
pub fn redacted(path: &Path) -> Cow<'_, Path> {
    let Some((scheme, rest)) = split(path) else { return path.into() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let (authority, location) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    Cow::Owned(format!("{scheme}://{host}{location}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_loses_its_secrets() {
        for (given, shown) in [
            ("https://me:word@lab.example/a@2.zarr/?sig=x/y", "https://lab.example/a@2.zarr"),
            ("HTTP:/lab.example:80/a.zarr#b", "http://lab.example:80/a.zarr"),
            ("s3://bucket", "s3://bucket"),
            (r"s3:\bucket\a.zarr?b", "s3://bucket/a.zarr"),
            (r"C:\a?b", r"C:\a?b"),
            ("data/https://a?b", "data/https://a?b"),
            ("C:/what?.tif", "C:/what?.tif"),
        ] {
            assert_eq!(redacted(Path::new(given)).to_str(), Some(shown));
        }
    }
}
