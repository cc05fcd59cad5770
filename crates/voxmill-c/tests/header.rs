//! The header is what cbindgen makes of the source. `VOXMILL_UPDATE_HEADER=1` rewrites it.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap())
        .with_src(folder.join("src/lib.rs"));
    let (mut generated, path) = (Vec::new(), folder.join("include/voxmill.h"));
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("VOXMILL_UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .eq(str::from_utf8(&generated).unwrap().lines()),
        "the header is out of date: run VOXMILL_UPDATE_HEADER=1 cargo test -p voxmill-c"
    );
}
