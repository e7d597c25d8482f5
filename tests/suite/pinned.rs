//! Outputs that move only on purpose: fingerprints, exported sources and learned bytes.

use infer_core::format::checksum;

use crate::support::{Folder, number};

/// A frozen model, and the CRC-32 of its Rust export and of its C header.
const EXPORTS: [(&str, u32, u32); 14] = [
    ("probit-rules", 0xdb5d_54d7, 0xde88_6c02),
    ("probit-fixed", 0xb730_7536, 0x711e_31dd),
    ("probit-textbook", 0x29a7_ca43, 0x44bd_8edb),
    ("probit-classic", 0x093e_fcb2, 0xfc35_0847),
    ("probit-learnable", 0xf94c_f12e, 0x37aa_dc17),
    ("winnow-rules", 0xcbcb_68a0, 0x0d47_dfa2),
    ("winnow-fixed", 0xd042_24a2, 0x6bd8_8438),
    ("winnow-learnable", 0x72f0_5ea5, 0x21ef_eb6b),
    ("both-threshold", 0x73e1_3ab9, 0xf053_b1b5),
    ("bits-probit", 0xa3ab_0045, 0x9f29_b960),
    ("bits-winnow", 0x3b36_37f5, 0x0dd7_8bb3),
    ("bits-classic", 0x34ce_48a7, 0xda3e_6bbe),
    ("bits-learned", 0x3ff2_1268, 0x6609_cff9),
    ("bits-bare", 0xa7be_4df2, 0xba72_aafb),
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
