//! Replays `rows.bin` from the current folder, and fails on any bit that differs from the host's.
//!
//! A row is little-endian words: the readings, a mark, and then the host's [`Answer`]. The mark is
//! the label, or for a stream 1 at a recording's last sample.
#![no_std]

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
use infer_core::{InputError, Outcome};
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
use semihosting::{fs::File, io::Read, println};

const MOST_INPUTS: usize = 512;
/// In place of the class where there is no verdict, with zeros after it.
const NONE: u32 = 256;
/// Added to the class where an alarm starts.
const ALARM: u32 = 512;

/// The class, and the bits of the score and the probability.
pub type Answer = [u32; 3];

fn answer(verdict: Option<impl Outcome>) -> Answer {
    let Some(verdict) = verdict else { return [NONE, 0, 0] };
    let (_, score, probability) = verdict.parts();
    [
        verdict.index() as u32 + ALARM * u32::from(verdict.starts_alarm()),
        score.to_bits(),
        probability.to_bits(),
    ]
}

/// The readings as `i16`, for about half of the rows in which they all are such.
fn as_shorts<'a>(readings: &[f32], shorts: &'a mut [i16; MOST_INPUTS]) -> Option<&'a [i16]> {
    shorts.iter_mut().zip(readings).for_each(|(short, &reading)| *short = reading as i16);
    let are_short =
        shorts.iter().zip(readings).all(|(&short, &reading)| f32::from(short) == reading);
    (are_short && shorts[0] % 2 == 0).then_some(&shorts[..readings.len()])
}

/// What a stream is asked to do.
pub enum Call<'a> {
    Floats(&'a [f32]),
    Shorts(&'a [i16]),
    Finish,
}

/// Fills as much of `buffer` as the file has, and returns that part.
pub fn read<'a>(file: &mut File, buffer: &'a mut [u8]) -> &'a mut [u8] {
    let mut filled = 0;
    while let Ok(count @ 1..) = file.read(&mut buffer[filled..]) {
        filled += count;
    }
    &mut buffer[..filled]
}

/// Calls `visit` with each row's readings, mark and expected answer.
pub fn each_row(inputs: usize, mut visit: impl FnMut(&[f32], bool, Answer)) {
    let mut file = File::open(c"rows.bin").expect("rows.bin");
    let row = &mut [[0; 4]; MOST_INPUTS + 4][..inputs + 4];
    let readings = &mut [0.0; MOST_INPUTS][..inputs];
    while file.read_exact(row.as_flattened_mut()).is_ok() {
        readings.iter_mut().zip(&*row).for_each(|(x, &bytes)| *x = f32::from_le_bytes(bytes));
        let [mark, expected @ ..] = row.last_chunk::<4>().unwrap().map(u32::from_le_bytes);
        visit(readings, mark != 0, expected);
    }
}

/// A model with no state answers `Call::Finish` with nothing.
pub fn replay<V: Outcome>(
    inputs: usize,
    call: &mut dyn FnMut(Call) -> Result<Option<V>, InputError>,
) {
    let (mut rows, mut shorts) = (0, [0; MOST_INPUTS]);
    each_row(inputs, |readings, mark, expected| {
        let mut verdict =
            call(as_shorts(readings, &mut shorts).map_or(Call::Floats(readings), Call::Shorts))
                .unwrap_or(None);
        if mark {
            verdict = call(Call::Finish).unwrap_or(None).or(verdict);
        }
        assert_eq!(answer(verdict), expected, "row {rows}");
        rows += 1;
    });
    println!("{rows} rows match");
}
