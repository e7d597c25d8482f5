//! The update on a BBC micro:bit, with embassy's flash driver. It runs under QEMU.
#![no_std]
#![no_main]

use embassy_nrf::nvmc::Nvmc;
use embassy_nrf::peripherals::NVMC;
use semihosting::{println, process};

#[cortex_m_rt::entry]
fn main() -> ! {
    update_example::into_ram();
    // On a board, take this from `embassy_nrf::init`, which waits for clocks that QEMU lacks.
    let flash = Nvmc::new(unsafe { NVMC::steal() });
    // The driver takes the nRF51's 1 KiB pages for 4 KiB ones, so it erases only the first KiB
    // of each slot. That is why the models here stay under it.
    println!("installed: {:?}", update_example::into_flash(flash, 0x1_e000..0x2_0000));
    process::exit(0)
}
