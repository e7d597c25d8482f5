//! Any bytes as a data file.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| fuzz::read(file.into()));
