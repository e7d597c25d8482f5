//! The firmware to copy: one baked model, one set of readings, one verdict.

#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{println, process};

mod pump;

#[entry]
fn main() -> ! {
    let inputs = pump::Inputs {
        mode: pump::Mode::Boost,
        adc: 8_388_660.0,
        temp: Some(71.5),
        vib: 1.2,
        cur: 2040.0,
    };
    match pump::predict(&inputs) {
        Ok(verdict) => println!("fault: {}, p = {}", verdict.is_positive(), verdict.probability()),
        Err(error) => println!("no verdict: {error}"),
    }
    process::exit(0)
}
