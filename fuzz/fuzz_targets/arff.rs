//! Any bytes after the first line of an ARFF file.

#![no_main]

libfuzzer_sys::fuzz_target!(|rest: &[u8]| fuzz::read([b"@relation r\n", rest].concat()));
