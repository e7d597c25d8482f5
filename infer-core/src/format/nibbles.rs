//! The checksum on a device: four bits at a time, from a table of 64 bytes. The `crc` crate has
//! only a table of 1 KiB, or none and four times the instructions.

use crate::storage::keep_rolled;

const POLYNOMIAL: u32 = 0xedb8_8320;

#[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
static TABLE: [u32; 16] = {
    let mut table = [0; 16];
    let mut step = 0;
    while step < 16 * 4 {
        let entry = if step % 4 == 0 { step as u32 / 4 } else { table[step / 4] };
        table[step / 4] = entry >> 1 ^ (POLYNOMIAL * (entry & 1));
        step += 1;
    }
    table
};

/// The CRC-32 of zlib and Ethernet.
#[inline(never)]
pub fn checksum(bytes: &[u8]) -> u32 {
    let step = |crc: u32| crc >> 4 ^ TABLE.get(crc as usize % 16).copied().unwrap_or(0);
    !bytes
        .iter()
        .inspect(|_| keep_rolled())
        .fold(!0, |crc, &byte| step(step(crc ^ u32::from(byte))))
}

#[test]
fn it_is_the_hosts_checksum() {
    let bytes: [u8; 600] = core::array::from_fn(|at| crate::self_test::noise(at as u32) as u8);
    for length in [0, 1, 9, 600] {
        assert_eq!(checksum(&bytes[..length]), super::checksum(&bytes[..length]));
    }
}
