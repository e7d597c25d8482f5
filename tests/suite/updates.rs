//! Field updates: what is accepted, and what a power cut leaves.

use std::task::{Context, Poll, Waker};

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use infer_core::slots::{AsyncSlots, Slots, UpdateError};
use infer_core::{LoadError, Model, format};

use crate::support::{Folder, Random, csv, text};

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
fn like_refuses_readings_in_other_units() {
    let rows = Random::new(1).probit(&[1.0, -1.0, 0.5], 3000);
    let times = |factor: f32| {
        csv(&rows.iter().map(|(x, y)| (x.iter().map(|x| factor * x).collect(), *y)).collect())
    };
    for flags in ["--model probit", "--window 4", "--normal 0"] {
        let folder = Folder::with(times(1.0));
        folder.fit(&format!("d.csv {flags}"));
        folder.write("d.csv", times(1000.0));
        folder.refuses("fit d.csv --like m.bin --out new.bin", &["other units"]);
        folder.write("d.csv", times(3.0));
        folder.ok("fit d.csv --like m.bin --out new.bin");
    }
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

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;
    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        embedded_storage::nor_flash::check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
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
        assert!(
            self.bytes[offset as usize..][..bytes.len()].iter().all(|&byte| byte == 0xff),
            "written twice"
        );
        (offset as usize..).zip(bytes).try_for_each(|(at, byte)| self.change(at, |old| old & byte))
    }
}

/// The same flash behind the async traits, which waits once in each call.
struct Slow(Flash);

async fn pause() {
    let mut has_waited = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

impl ErrorType for Slow {
    type Error = NorFlashErrorKind;
}

impl embedded_storage_async::nor_flash::ReadNorFlash for Slow {
    const READ_SIZE: usize = Flash::READ_SIZE;

    async fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        pause().await;
        self.0.read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl embedded_storage_async::nor_flash::NorFlash for Slow {
    const WRITE_SIZE: usize = Flash::WRITE_SIZE;
    const ERASE_SIZE: usize = Flash::ERASE_SIZE;

    async fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        pause().await;
        self.0.erase(from, to)
    }

    async fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        pause().await;
        self.0.write(offset, bytes)
    }
}

/// The slots, with firmware on both sides of them.
const RANGE: std::ops::Range<u32> = 128..640;
const BUFFER: usize = 300;

fn erased(power: usize) -> Flash {
    Flash { bytes: [vec![7; 128], vec![0xff; 512], vec![7; 128]].concat(), power }
}

fn check(bytes: &[u8]) -> Result<(), LoadError> {
    Model::accept(bytes, Model::load(bytes)?.fingerprint).map(drop)
}

fn install(slots: &mut Slots<Flash>, model: &[u8]) -> Result<(), UpdateError<NorFlashErrorKind>> {
    let mut buffer = [0; BUFFER];
    let mut update = slots.begin(&mut buffer)?;
    // A caller that ignores a failure must do no harm.
    let results: Vec<_> = model.chunks(19).map(|chunk| update.write(chunk)).collect();
    assert!(
        results
            .iter()
            .skip_while(|result| result.is_ok())
            .skip(1)
            .all(|result| *result == Err(UpdateError::Ended))
    );
    results.into_iter().chain([update.commit()]).collect()
}

fn booted(slots: &mut Slots<Flash>) -> Option<u32> {
    Some(Model::load(slots.newest(&mut [0; BUFFER])?).unwrap().digest())
}

#[test]
fn a_power_cut_at_any_byte_leaves_the_old_model_or_the_new() {
    let models = [0, 3000, 6000, 9000].map(|skip| fitted(&pump(skip), ""));
    let (mut flash, mut old) = (erased(0), None);
    for model in &models {
        let new = Some(Model::load(model).unwrap().digest());
        for power in 0.. {
            let mut slots = Slots::new(Flash { power, ..flash.clone() }, RANGE, check).unwrap();
            let (result, booted) = (install(&mut slots, model), booted(&mut slots));
            assert!(booted == new || booted == old && result.is_err(), "cut at {power}");
            if result.is_ok() {
                (flash, old) = (slots.release(), new);
                break;
            }
        }
    }
    let mut slots = Slots::new(Flash { power: usize::MAX, ..flash }, RANGE, check).unwrap();
    assert_eq!(install(&mut slots, &[0; 260]), Err(UpdateError::TooLarge));
    assert_eq!(
        install(&mut slots, &models[0][..50]),
        Err(UpdateError::Refused(LoadError::Checksum))
    );
    assert_eq!(booted(&mut slots), old);
    let bytes = slots.release().bytes;
    assert_eq!([&bytes[..128], &bytes[640..]], [[7; 128]; 2]);
    for range in [0..384, 64..576, 512..1024, 128..128] {
        assert_eq!(Slots::new(erased(0), range, check).err(), Some(UpdateError::Range));
    }
}

#[test]
fn the_async_slots_write_what_the_blocking_ones_do() {
    let model = fitted(&pump(0), "");
    let mut blocking = Slots::new(erased(usize::MAX), RANGE, check).unwrap();
    install(&mut blocking, &model).unwrap();
    let work = async {
        let (mut slots, mut buffer) =
            (AsyncSlots::new(Slow(erased(usize::MAX)), RANGE, check).unwrap(), [0; BUFFER]);
        let mut update = slots.begin(&mut buffer).await.unwrap();
        update.write(&model).await.unwrap();
        update.commit().await.unwrap();
        assert!(slots.newest(&mut buffer).await.unwrap().starts_with(&model));
        assert_eq!(slots.release().0.bytes, blocking.release().bytes);
    };
    let mut work = std::pin::pin!(work);
    while work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
}
