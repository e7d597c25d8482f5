//! JSON Lines, and Edge Impulse's recordings.

#![no_main]

const LINES: &[u8] = b"{\"a\":1,\"b\":\"x\",\"label\":0}\n{\"a\":2,\"b\":\"y\",\"label\":1}\n";
const PAYLOAD: &[u8] =
    br#"{"payload":{"interval_ms":10,"sensors":[{"name":"a"},{"name":"b"}],"values":[[1,2],"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    fuzz::read([b"{", bytes].concat());
    fuzz::read([LINES, bytes].concat());
    fuzz::read_all([bytes, b"[3,4]"].map(|values| [PAYLOAD, values, b"]}}"].concat()).into());
});
