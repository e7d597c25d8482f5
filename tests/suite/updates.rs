//! Field updates: what is accepted, and what a power cut leaves.

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use infer_core::slots::{Slots, UpdateError};
use infer_core::{LoadError, Model, format};

use crate::support::{Folder, text};

fn fitted(data: &str, flags: &str) -> Vec<u8> {
    let folder = Folder::with(data);
    folder.fit(&format!("d.csv --target fault --model probit --rules off {flags}"));
    folder.bare()
}

fn pump(skip: usize) -> String {
    let all = text("data/pump.csv");
    all.lines()
        .take(1)
        .chain(all.lines().skip(1 + skip).take(2000))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn only_a_model_with_the_same_inputs_and_a_passing_self_test_is_accepted() {
    let fingerprint = Model::load(&fitted(&pump(0), "")).unwrap().fingerprint;
    let mut retrained = fitted(&pump(5000), "");
    assert!(Model::accept(&retrained, fingerprint).is_ok());
    let added = fitted(&pump(0), "--features ts,mode,adc,temp,vib,cur");
    let others = [("vib,cur", "cur,vib"), ("vib", "shake"), ("boost", "turbo")]
        .map(|(old, new)| fitted(&pump(0).replace(old, new), ""));
    for other in others.iter().chain([&added]) {
        assert_eq!(Model::accept(other, fingerprint).err(), Some(LoadError::WrongInputs));
    }
    let (_, terms) = format::sections(&retrained)
        .flatten()
        .find(|section| section.0 == format::tag::TERMS)
        .unwrap();
    retrained[terms.start + 5] ^= 1;
    format::seal(&mut retrained);
    assert_eq!(Model::accept(&retrained, fingerprint).err(), Some(LoadError::SelfTest));
}

#[test]
fn like_keeps_the_inputs_when_new_rows_lack_a_level() {
    let folder = Folder::with(pump(0));
    folder.write("new.csv", pump(4000).replace("boost", "run"));
    let old = folder.fit("d.csv --target fault")["fingerprint"].clone();
    assert_ne!(folder.json("fit new.csv --target fault --out n.bin")["fingerprint"], old);
    assert_eq!(folder.json("fit new.csv --like m.bin --out n.bin")["fingerprint"], old);
}

#[test]
fn a_model_of_another_job_or_polarity_is_refused() {
    let accepts =
        |old: &[u8], new: &[u8]| Model::accept(new, Model::load(old).unwrap().fingerprint).err();
    let old = fitted(&pump(0), "");
    assert_eq!(accepts(&old, &fitted(&pump(0), "--positive 0")), Some(LoadError::WrongInputs));
    let folder = Folder::with(pump(0).replace("fault", "leak"));
    folder.fit("d.csv --target leak");
    assert_eq!(accepts(&old, &folder.bare()), Some(LoadError::WrongInputs));
    folder.write("new.csv", pump(0));
    folder.refuses("fit new.csv --like m.bin --target fault --out n.bin", &["--like", "\"leak\""]);
    folder.refuses("fit d.csv --like m.bin --positive 0 --out n.bin", &["--like", "classes"]);
}

#[test]
fn like_keeps_the_promise() {
    let folder = Folder::with(text("data/pump.csv"));
    let promise = folder.fit("d.csv --target fault --false-alarm 0.02")["promise"].take();
    assert!(promise.is_string());
    assert_eq!(folder.json("fit d.csv --like m.bin --out n.bin")["promise"], promise);
}

#[test]
fn an_update_for_released_firmware_has_its_fingerprint_and_no_new_stage() {
    let rows = text("tests/frozen/mixed.csv");
    let (header, body) = rows.split_once('\n').unwrap();
    let first_cell = body.split(',').next().unwrap();
    let folder = Folder::with(format!("{header}\n{}", body.replacen(first_cell, "-999", 1)));
    let old = folder.json("inspect @tests/frozen/probit-rules.bin")["fingerprint"].take();
    let new = folder.fit("d.csv --like @tests/frozen/probit-rules.bin --missing -999");
    assert_eq!(new["fingerprint"], old);
    let update = folder.bare();
    let sections = format::Sections::find(&update, None).unwrap();
    assert!(sections.is_plain());
    assert_eq!(sections.head.digest, Model::load(&update).unwrap().digest_with_phi());
}

/// NOR flash whose power fails after so many more bytes have changed.
#[derive(Clone)]
struct Flash {
    bytes: Vec<u8>,
    power: usize,
}

impl Flash {
    fn change(&mut self, at: usize, to: impl Fn(u8) -> u8) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        self.bytes[at] = to(self.bytes[at]);
        Ok(())
    }
}

impl AsRef<[u8]> for Flash {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;
    fn read(&mut self, _: u32, _: &mut [u8]) -> Result<(), Self::Error> {
        unreachable!("models are read in place")
    }
    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 128;
    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        embedded_storage::nor_flash::check_erase(self, from, to)?;
        (from..to).rev().try_for_each(|at| self.change(at as usize, |_| 0xff))
    }
    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        embedded_storage::nor_flash::check_write(self, offset, bytes.len())?;
        (offset as usize..).zip(bytes).try_for_each(|(at, byte)| self.change(at, |old| old & byte))
    }
}

fn install(slots: &mut Slots<Flash>, model: &[u8]) -> Result<(), UpdateError<NorFlashErrorKind>> {
    let mut update = slots.begin()?;
    model.chunks(19).try_for_each(|chunk| update.write(chunk))?;
    update.commit()
}

#[test]
fn a_power_cut_at_any_byte_leaves_the_old_model_or_the_new() {
    let models = [0, 3000, 6000, 9000].map(|skip| fitted(&pump(skip), ""));
    let fingerprint = Model::load(&models[0]).unwrap().fingerprint;
    let (mut flash, mut old) = (Flash { bytes: vec![0xff; 512], power: 0 }, None);
    for model in &models {
        let new = Some(Model::load(model).unwrap().digest());
        for power in 0.. {
            let mut slots = Slots::new(Flash { power, ..flash.clone() }, fingerprint);
            let (result, booted) =
                (install(&mut slots, model), slots.newest().map(|model| model.digest()));
            assert!(booted == new || booted == old && result.is_err(), "cut at {power}");
            if result.is_ok() {
                (flash, old) = (slots.release(), new);
                break;
            }
        }
    }
    let mut slots = Slots::new(Flash { power: usize::MAX, ..flash }, fingerprint);
    assert_eq!(install(&mut slots, &[0; 300]), Err(UpdateError::TooLarge));
    assert_eq!(
        install(&mut slots, &models[0][..50]),
        Err(UpdateError::Refused(LoadError::Checksum))
    );
    assert_eq!(slots.newest().map(|model| model.digest()), old);
}
