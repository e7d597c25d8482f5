//! Gives the linker the memory map, which leaves the end of the flash to the slots.

use std::{env, fs, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let flash = match env::var_os("CARGO_FEATURE_STM32") {
        Some(_) => "ORIGIN = 0x08000000, LENGTH = 256K",
        None => "ORIGIN = 0x00000000, LENGTH = 120K",
    };
    let memory = format!(
        "MEMORY {{\n  FLASH : {flash}\n  RAM : ORIGIN = 0x20000000, \
         LENGTH = 16K\n}}\n"
    );
    fs::write(out.join("memory.x"), memory).unwrap();
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
}
