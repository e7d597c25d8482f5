//! Gives the linker the board's memory map. Doing it here, not in `rustflags`, keeps a
//! `RUSTFLAGS` setting from dropping the linker script.

use std::{env, fs, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    fs::copy(format!("memory/{}.x", env::var("TARGET").unwrap()), out.join("memory.x")).unwrap();
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
}
