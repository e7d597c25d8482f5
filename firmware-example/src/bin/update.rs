//! A field update, two ways: into RAM, and into one of two flash slots. Either way the baked
//! model is the fallback. The "radio" here delivers `update.bin` from the current folder.

#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use infer_core::{Model, slots::Slots};
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{fs::File, io::Read, println, process};

#[path = "../pump.rs"]
mod pump;

fn receive(mut on_chunk: impl FnMut(&[u8])) {
    let (mut radio, mut packet) = (File::open(c"update.bin").expect("update.bin"), [0; 20]);
    while let Ok(length @ 1..) = radio.read(&mut packet) {
        on_chunk(&packet[..length]);
    }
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

#[entry]
fn main() -> ! {
    let mut inbox = heapless::Vec::<u8, 2048>::new();
    // A model too large for the inbox arrives cut short, and is refused for that.
    receive(|chunk| _ = inbox.extend_from_slice(chunk));
    classify(
        Model::accept(&inbox, pump::FINGERPRINT).inspect_err(|why| println!("refused: {why}")).ok(),
    );

    let mut slots: Slots<_> = Slots::new(Flash([0xff; 4096]), pump::FINGERPRINT);
    classify(slots.newest());
    let installed = slots.begin().and_then(|mut update| {
        let mut written = Ok(());
        receive(|chunk| written = written.and_then(|()| update.write(chunk)));
        written.and_then(|()| update.commit())
    });
    println!("installed: {installed:?}");
    classify(slots.newest());
    process::exit(0)
}

/// RAM that stands in for your HAL's flash driver.
struct Flash([u8; 4096]);

impl AsRef<[u8]> for Flash {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}
