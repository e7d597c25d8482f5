//! Replays `rows.bin` from the current folder, and fails on any bit that differs from the host's.
//!
//! A row is little-endian words: the readings, the label, and then the host's [`Answer`].

#![no_std]

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
use infer_core::{InputError, Outcome};
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
use semihosting::{fs::File, io::Read, println};

const MOST_INPUTS: usize = 512;
/// In place of the class, with zeros after it.
const REFUSED: u32 = 256;

/// The class, and the bits of the score and the probability.
pub type Answer = [u32; 3];

pub fn answer(result: Result<impl Outcome, InputError>) -> Answer {
    let Ok((class, score, probability)) = result.map(Outcome::parts) else {
        return [REFUSED, 0, 0];
    };
    [class.into(), score.to_bits(), probability.to_bits()]
}

/// Fills as much of `buffer` as the file has, and returns that part.
pub fn read<'a>(file: &mut File, buffer: &'a mut [u8]) -> &'a mut [u8] {
    let mut filled = 0;
    while let Ok(count @ 1..) = file.read(&mut buffer[filled..]) {
        filled += count;
    }
    &mut buffer[..filled]
}

/// Calls `visit` with each row's readings, label and expected answer.
pub fn each_row(inputs: usize, mut visit: impl FnMut(&[f32], bool, Answer)) {
    let mut file = File::open(c"rows.bin").expect("rows.bin");
    let row = &mut [[0; 4]; MOST_INPUTS + 4][..inputs + 4];
    let readings = &mut [0.0; MOST_INPUTS][..inputs];
    while file.read_exact(row.as_flattened_mut()).is_ok() {
        readings.iter_mut().zip(&*row).for_each(|(x, &bytes)| *x = f32::from_le_bytes(bytes));
        let [label, expected @ ..] = row.last_chunk::<4>().unwrap().map(u32::from_le_bytes);
        visit(readings, label != 0, expected);
    }
}

pub fn replay(inputs: usize, predict: &mut dyn FnMut(&[f32]) -> Answer) {
    let mut rows = 0;
    each_row(inputs, |readings, _, expected| {
        assert_eq!(predict(readings), expected, "row {rows}");
        rows += 1;
    });
    println!("{rows} rows match");
}
