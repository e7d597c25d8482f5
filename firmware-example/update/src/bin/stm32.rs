//! The update on an STM32F411, in its last two sectors of 128 KiB.
#![no_std]
#![no_main]

use semihosting::{println, process};
use stm32f4xx_hal::{flash::LockedFlash, pac};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut flash = LockedFlash::new(pac::Peripherals::take().unwrap().FLASH);
    let unlocked = stm32f4xx_hal::flash::FlashExt::unlocked(&mut flash);
    println!("installed: {:?}", update_example::into_flash(unlocked, 0x4_0000..0x8_0000));
    process::exit(0)
}
