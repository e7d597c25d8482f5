//! Any bytes, compressed and as the body of a gzip file.

#![no_main]

use std::io::Read;

use flate2::{Compression, read::GzEncoder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = Vec::new();
    GzEncoder::new(bytes, Compression::fast()).read_to_end(&mut file).unwrap();
    fuzz::read(file);
    fuzz::read([b"\x1f\x8b\x08\0\0\0\0\0\0\0", bytes].concat());
});
