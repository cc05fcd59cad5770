//! Names the shared library, so that a program finds it wherever it has been installed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let arguments: &[&str] = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => &["-install_name,@rpath/libvoxmill_c.dylib"],
        // The worker threads outlive a `dlclose`, so their code must too.
        Ok("linux") => &["-soname,libvoxmill_c.so", "-z,nodelete"],
        _ => &[],
    };
    arguments.iter().for_each(|argument| println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}"));
}
