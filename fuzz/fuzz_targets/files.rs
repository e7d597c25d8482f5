//! Several files, which a form feed parts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    fuzz::read_all(bytes.splitn(8, |&byte| byte == 0x0c).map(Vec::from).collect());
});
