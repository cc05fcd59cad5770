//! Paths and names, where systems differ. Windows's rules are plain functions, so tests run anywhere.

use crate::{Result, bail};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A path without links or dots, even if its last parts do not exist yet, or its drive cannot say
/// where it is, as some of Windows's virtual ones cannot.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    path.canonicalize().map(usual_form).unwrap_or_else(|_| {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => real_path(parent).join(name),
            (Some(parent), None) => real_path(parent).parent().unwrap_or(&path).to_owned(),
            _ => usual_form(path.clone()),
        }
    })
}

/// As people write it, without the `\\?\` that Windows puts before a path that it has resolved. The
/// standard library adds that again where a path is long.
pub fn usual_form(path: PathBuf) -> PathBuf {
    path.to_str().filter(|_| cfg!(windows)).and_then(without_verbatim).map_or(path, Into::into)
}

/// `None` if there is no prefix, or if the path would mean another without it.
fn without_verbatim(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    if rest.split('\\').any(|part| part.ends_with(['.', ' '])) {
        return None;
    }
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => (rest.get(1..3) == Some(r":\")).then(|| rest.to_owned()),
    }
}

fn windows_forbids(letter: char) -> bool {
    letter < ' ' || r#"<>:"|?*"#.contains(letter)
}

/// Fails if this system can give no file the name at the end of this path.
pub fn check_name(path: &Path) -> Result<()> {
    match cfg!(windows) {
        true => check_windows_name(&std::path::absolute(path)?.to_string_lossy()),
        false => Ok(()),
    }
}

/// Windows would take what follows a colon for a hidden stream of another file.
fn check_windows_name(path: &str) -> Result<()> {
    let (folder, name) = path.rsplit_once('\\').unwrap_or(("", path));
    // Making a path absolute has turned NUL, CON and their like into `\\.\NUL`.
    if folder == r"\\." {
        bail!(Value, "Windows keeps the name {name} for a device: choose another");
    }
    match name.chars().find(|&it| windows_forbids(it)) {
        Some(letter) => bail!(Value, "Windows allows no {letter:?} in a name"),
        None => Ok(()),
    }
}

/// A name from elsewhere, such as an address, with `_` for what this system does not allow in one.
pub fn allowed_name(name: OsString) -> OsString {
    let text = name.to_str().filter(|_| cfg!(windows));
    text.map(|it| it.replace(windows_forbids, "_")).map_or(name, Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verbatim_prefix_goes_where_the_path_keeps_its_meaning() {
        for (path, usual) in [
            (r"\\?\C:\data\a.tif", Some(r"C:\data\a.tif")),
            (r"\\?\Z:\", Some(r"Z:\")),
            (r"\\?\UNC\server\share\µ.tif", Some(r"\\server\share\µ.tif")),
            (r"\\?\C:\ends.\a.tif", None),
            (r"\\?\Volume{7}\a.tif", None),
            (r"\\?\µµ", None),
            (r"C:\data", None),
        ] {
            assert_eq!(without_verbatim(path).as_deref(), usual);
        }
    }

    #[test]
    fn windows_refuses_streams_devices_and_wildcards() {
        for path in [r"C:\a b\µ [1].ome.tif", r"\\?\C:\a.tif", r"\\server\share\a", r"C:\"] {
            check_windows_name(path).unwrap();
        }
        for (path, cause) in [
            (r"C:\12:30.tif", "':'"),
            (r"C:\*.tif", "'*'"),
            (r#"C:\my results""#, "'\"'"),
            (r"\\.\con", "con for a device"),
        ] {
            assert!(check_windows_name(path).unwrap_err().to_string().contains(cause), "{path}");
        }
    }

    #[test]
    fn a_path_that_is_not_there_yet_lies_in_its_real_folder() {
        let here = real_path(Path::new("."));
        assert_eq!(real_path(Path::new("absent/../new/a.tif")), here.join("new").join("a.tif"));
    }
}
