//! Any bytes after enough svmlight lines to settle the format.

#![no_main]

libfuzzer_sys::fuzz_target!(|rest: &[u8]| {
    fuzz::read([&b"1 1:1\n-1 2:1\n".repeat(6), rest].concat())
});
