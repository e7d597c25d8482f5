//! What a model file promises: damage is refused, and version 1 files open for good.

use infer_core::format::{self, tag};
use infer_core::{AnomalyModel, ClassModel, FixedModel, LoadError, Model, Stream};

use crate::support::{Folder, repository, text};

fn frozen(name: &str) -> Vec<u8> {
    std::fs::read(repository(&format!("tests/frozen/{name}.bin"))).unwrap()
}

fn with_section(file: &[u8], section: &[u8]) -> Vec<u8> {
    let mut file = [&file[..file.len() - 4], section, &[0; 4]].concat();
    let length = (file.len() as u32).to_le_bytes();
    file[5..9].copy_from_slice(&length);
    format::seal(&mut file);
    file
}

fn types_that_accept(bytes: &[u8], fingerprint: u32) -> usize {
    let is_stream = format::sections(bytes).flatten().any(|section| section.0 == tag::STREAM_TEST);
    let accepted = if is_stream {
        [
            Stream::<Model>::accept(bytes, fingerprint).is_ok(),
            Stream::<FixedModel>::accept(bytes, fingerprint).is_ok(),
            Stream::<ClassModel>::accept(bytes, fingerprint).is_ok(),
            Stream::<AnomalyModel>::accept(bytes, fingerprint).is_ok(),
        ]
    } else {
        [
            Model::accept(bytes, fingerprint).is_ok(),
            FixedModel::accept(bytes, fingerprint).is_ok(),
            <ClassModel>::accept(bytes, fingerprint).is_ok(),
            AnomalyModel::accept(bytes, fingerprint).is_ok(),
        ]
    };
    accepted.into_iter().filter(|&accepted| accepted).count()
}

#[test]
fn version_1_files_load_whole_and_give_their_recorded_answers() {
    let (folder, list) = (Folder::new(), text("tests/frozen/list.txt"));
    for line in list.lines().filter(|line| !line.starts_with('#')) {
        let [name, rows, fingerprint, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let path = format!("@tests/frozen/{name}.bin");
        // A window's line names its file, so the rows are read under their bare name.
        folder.write(rows, text(&format!("tests/frozen/{rows}")));
        assert_eq!(
            folder.ok(&format!("predict {path} {rows} --explain")),
            text(&format!("tests/frozen/{name}.expected")),
            "{name}"
        );
        let (summary, bytes) = (folder.json(&format!("inspect {path}")), frozen(name));
        let fingerprint = u32::from_str_radix(fingerprint, 16).unwrap();
        assert_eq!(types_that_accept(&bytes, fingerprint), 1, "{name}");
        if !summary["rows_learned"].is_null() {
            folder.ok(&format!("learn {path} @tests/frozen/{rows} --out learned.bin"));
        }
    }
}

#[test]
fn every_bit_flip_and_truncation_is_refused() {
    let mut bytes = frozen("probit-rules");
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Model::load(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    assert!(
        (0..bytes.len()).all(|length| matches!(
            Model::load(&bytes[..length]),
            Err(LoadError::Truncated { .. })
        ))
    );
    assert_eq!(Model::load(&[0xff; 256]).err(), Some(LoadError::NotAModel));
    assert_eq!(FixedModel::load(&bytes).err(), Some(LoadError::WrongArithmetic));
    bytes[4] = 2;
    assert_eq!(Model::load(&bytes).err(), Some(LoadError::Version { found: 2 }));
}

#[test]
fn a_valid_checksum_does_not_excuse_impossible_contents() {
    let good = frozen("probit-rules");
    let nan = f32::NAN.to_le_bytes();
    for (wanted, offset, bad) in [
        (tag::TERMS, 4, &nan[..]),
        (tag::HEAD, 4, &nan),
        (tag::RULES, 0, &[0xff, 0]),
        (tag::RULES, 2, &[0xf4, 0xff]),
        (tag::RULES, 4, &nan),
        (tag::TERM_INPUTS, 0, &[0xff, 0]),
        (tag::OPTIONAL, 0, &[0xff, 0]),
    ] {
        let (_, span) =
            format::sections(&good).flatten().find(|section| section.0 == wanted).unwrap();
        let mut bytes = good.clone();
        bytes[span.start + offset..][..bad.len()].copy_from_slice(bad);
        format::seal(&mut bytes);
        assert_eq!(Model::load(&bytes).err(), Some(LoadError::Malformed), "{wanted} {offset}");
    }
    assert_eq!(Model::load(&with_section(&good, &[200])).err(), Some(LoadError::Malformed));
}

#[test]
fn an_unknown_section_loads_only_if_it_is_skippable() {
    let (good, folder) = (frozen("probit-rules"), Folder::new());
    let skippable = with_section(&good, &[200, 2, 1, 2]);
    assert_eq!(Model::load(&skippable).unwrap().digest(), Model::load(&good).unwrap().digest());
    assert_eq!(
        Model::load(&with_section(&good, &[100, 2, 1, 2])).err(),
        Some(LoadError::UnknownSection { tag: 100 })
    );
    folder.write("m.bin", skippable);
    assert!(folder.ok("inspect m.bin").contains("vib"));
}

#[test]
fn a_model_loads_at_every_alignment_and_with_padding() {
    let good = frozen("probit-rules");
    for offset in 0..8 {
        let flash = [&vec![0; offset][..], &good, &[0xff; 30]].concat();
        assert_eq!(
            Model::load(&flash[offset..]).unwrap().digest(),
            Model::load(&good).unwrap().digest()
        );
    }
}
