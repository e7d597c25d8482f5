//! Learning on the device: tell the model that an alarm was false, and save what it learned.

#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use infer_core::Learner;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{println, process};

#[path = "../pump.rs"]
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
    let mut learner = Learner::<_>::new(pump::BYTES).expect("a learnable model");
    learner.learn(&inputs.readings(), false).expect("good readings");
    let verdict = learner.predict(&inputs.readings()).expect("good readings");
    let model_file: &[u8] = learner.save();
    println!("after learning: p = {}, {} bytes to save", verdict.probability(), model_file.len());
    process::exit(0)
}
