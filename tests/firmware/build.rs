//! Both Arm cores get the large board's memory map, which `run.py` has QEMU provide.

use std::{env, fs, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let target = env::var("TARGET").unwrap().replace("v6m-none-eabi", "v7em-none-eabihf");
    fs::copy(format!("../../firmware-example/memory/{target}.x"), out.join("memory.x")).unwrap();
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
