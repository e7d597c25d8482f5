//! Raw samples in, a gesture out. A recording stands in for the accelerometer.
#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{println, process};

#[path = "../gestures.rs"]
mod gestures;

/// Replace this with your sensor's driver, read 50 times a second.
fn accelerometer() -> impl Iterator<Item = [i16; 3]> {
    include_str!("../recording.csv").lines().skip(1).map(|line| {
        let mut cells = line.split(',').skip(1).flat_map(str::parse);
        [(); 3].map(|()| cells.next().unwrap_or(0))
    })
}

#[entry]
fn main() -> ! {
    let mut stream = gestures::Stream::new();
    for sample in accelerometer() {
        if let Ok(Some(verdict)) = stream.push_i16(&sample) {
            println!("{:?}, p = {}", verdict.class(), verdict.probability());
        }
    }
    process::exit(0)
}
