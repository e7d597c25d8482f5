//! A field update, two ways: into RAM, and into one of two flash slots. Either way the baked
//! model is the fallback. The "radio" here delivers `update.bin` from the current folder.
#![no_std]

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;
use infer_core::Model;
use infer_core::slots::{Slots, UpdateError};
use semihosting::{fs::File, io::Read, println};

#[path = "../../src/pump.rs"]
mod pump;

/// Fit updates with a `--max-bytes` of at most this.
const MODEL_BYTES: usize = 992;

fn receive<E>(mut on_chunk: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
    let (mut radio, mut packet) = (File::open(c"update.bin").expect("update.bin"), [0; 20]);
    while let Ok(length @ 1..) = radio.read(&mut packet) {
        on_chunk(&packet[..length])?;
    }
    Ok(())
}

fn classify(updated: Option<Model>) {
    let inputs =
        pump::Inputs { mode: pump::Mode::Run, adc: 8_388_660.0, temp: None, vib: 1.2, cur: 2040.0 };
    let (source, verdict) = match updated {
        Some(model) => ("updated", model.predict(&inputs.readings())),
        None => ("baked", pump::predict(&inputs)),
    };
    println!("{source} model: {:?}", verdict.map(|verdict| verdict.probability()));
}

pub fn into_ram() {
    let mut inbox = heapless::Vec::<u8, MODEL_BYTES>::new();
    // A model too large for the inbox arrives cut short, and is refused for that.
    _ = receive(|chunk| inbox.extend_from_slice(chunk));
    let accepted = Model::accept(&inbox, pump::FINGERPRINT);
    classify(accepted.inspect_err(|why| println!("refused: {why}")).ok());
}

/// `range` is in the driver's own addresses, and holds no firmware.
pub fn into_flash<F: NorFlash>(flash: F, range: Range<u32>) -> Result<(), UpdateError<F::Error>> {
    let mut slots =
        Slots::new(flash, range, |bytes| Model::accept(bytes, pump::FINGERPRINT).map(drop))?;
    let (mut running, mut spare) = ([0; MODEL_BYTES], [0; MODEL_BYTES]);
    let installed = slots.newest(&mut running).and_then(|bytes| Model::load(bytes).ok());
    classify(installed);

    let mut update = slots.begin(&mut spare)?;
    receive(|chunk| update.write(chunk))?;
    // The installed model goes on working until the new one is committed.
    classify(installed);
    update.commit()?;
    classify(slots.newest(&mut running).and_then(|bytes| Model::load(bytes).ok()));
    Ok(())
}
