//! Outputs that move only on purpose: fingerprints, exported sources and learned bytes.

use infer_core::format::checksum;

use crate::support::{Folder, number};

/// A frozen model, and the CRC-32 of its Rust export and of its C header.
const EXPORTS: [(&str, u32, u32); 14] = [
    ("probit-rules", 0xb636_18b4, 0xb64e_79f0),
    ("probit-fixed", 0xcfbf_01fd, 0xb066_965d),
    ("probit-textbook", 0xe0b9_2267, 0x40a9_d8c6),
    ("probit-classic", 0xdfd9_d370, 0x22e4_2f71),
    ("probit-learnable", 0x7e73_77cd, 0x7a2b_b8bb),
    ("winnow-rules", 0x682c_4910, 0x2761_2180),
    ("winnow-fixed", 0xb753_f81c, 0x6053_d3bd),
    ("winnow-learnable", 0x42b1_92ff, 0x5eed_7efc),
    ("both-threshold", 0xa81a_c389, 0x2d50_f10d),
    ("bits-probit", 0xb4a7_8b3d, 0xecdb_22e9),
    ("bits-winnow", 0xf493_3f4d, 0xb813_d029),
    ("bits-classic", 0xa336_0339, 0x0ac6_2eaf),
    ("bits-learned", 0xbc3f_024a, 0xc78e_34d0),
    ("bits-bare", 0xd5f8_436f, 0x43b3_e21f),
];

#[test]
fn exported_sources_are_the_pinned_ones() {
    let folder = Folder::new();
    let found = EXPORTS.map(|(name, ..)| {
        folder.ok(&format!("export @tests/frozen/{name}.bin --rust m.rs --c {name}.h"));
        (name, checksum(&folder.read("m.rs")), checksum(&folder.read(&format!("{name}.h"))))
    });
    assert_eq!(found, EXPORTS, "{found:#x?}");
}

#[test]
fn a_fit_gives_the_pinned_fingerprint() {
    for (rows, fingerprint) in [("mixed", 0xf3b0_90a5_u32), ("bits", 0xb4e3_d3d5)] {
        let model = Folder::new().fit(&format!("@tests/frozen/{rows}.csv --classic"));
        assert_eq!(number(&model["fingerprint"]), f64::from(fingerprint), "{rows}");
    }
}

#[test]
fn learning_gives_the_pinned_bytes() {
    let folder = Folder::new();
    for (name, rows, expected) in [
        ("probit-learnable", "mixed", 0x2b00_072c),
        ("winnow-learnable", "mixed", 0x10ab_e74b),
        ("bits-learned", "bits", 0x3fd1_37f6),
    ] {
        folder.ok(&format!("learn @tests/frozen/{name}.bin @tests/frozen/{rows}.csv --out l.bin"));
        folder.ok("export l.bin --bin bare.bin");
        let file = folder.read("bare.bin");
        assert_eq!(u32::from_le_bytes(*file.last_chunk().unwrap()), expected, "{name}");
    }
}
