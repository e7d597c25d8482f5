//! Replays a model and rows from the host, and fails on any bit that differs from the host's.
//!
//! It reads `model.bin` and `rows.bin` in the current folder. Each row is little-endian words:
//! the readings, the label, and the host's class (2 for a refusal), score and probability.
//! If `learned.bin` is there too, it also learns from the rows, and must arrive at those bytes.

#![no_std]
#![no_main]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use infer_core::{Arithmetic, Fixed, Float, Learner, LoadError, Model, Outcome, Scorer};
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::{fs::File, io::Read, println, process};

/// The micro:bit has 16 KiB of RAM.
const MODEL_BYTES: usize = if cfg!(target_has_atomic = "32") { 256 << 10 } else { 10 << 10 };
const MOST_INPUTS: usize = 512;

fn read_all(file: &mut File, buffer: &mut [u8]) -> usize {
    let mut filled = 0;
    while let Ok(count @ 1..) = file.read(&mut buffer[filled..]) {
        filled += count;
    }
    filled
}

fn word(file: &mut File) -> Option<u32> {
    let mut bytes = [0; 4];
    file.read_exact(&mut bytes).ok().map(|()| u32::from_le_bytes(bytes))
}

/// Calls `visit` with each row's readings, label and expected answer.
fn each_row(inputs: usize, mut visit: impl FnMut(&[f32], bool, [u32; 3])) {
    let mut file = File::open(c"rows.bin").expect("rows.bin");
    let readings = &mut [0.0; MOST_INPUTS][..inputs];
    while readings
        .iter_mut()
        .all(|x| word(&mut file).map(|bits| *x = f32::from_bits(bits)).is_some())
    {
        let [label, expected @ ..] = [(); 4].map(|()| word(&mut file).expect("a whole row"));
        visit(readings, label != 0, expected);
    }
}

fn replay<A: Arithmetic>(bytes: &mut [u8]) {
    let fingerprint = Scorer::<A, _>::load(bytes).expect("load").fingerprint;
    let model = Scorer::<A, _>::accept(bytes, fingerprint).expect("self-test");
    let (inputs, mut rows) = (model.features.inputs, 0);
    each_row(inputs, |readings, _, expected| {
        let answer = model.predict(readings).map(Outcome::parts);
        let bits =
            answer.map_or([2, 0, 0], |(class, z, p)| [class.into(), z.to_bits(), p.to_bits()]);
        assert_eq!(bits, expected, "row {rows}");
        rows += 1;
    });
    println!("{rows} rows match");

    let Ok(mut expected) = File::open(c"learned.bin") else { return };
    let mut learner = Learner::<_, A>::new(bytes).expect("learner");
    each_row(inputs, |readings, label, _| _ = learner.learn(readings, label));
    for &byte in learner.save() {
        let mut host = [0];
        assert!(
            expected.read_exact(&mut host).is_ok() && host == [byte],
            "the learned state differs"
        );
    }
    println!("the learned state matches");
}

#[entry]
fn main() -> ! {
    let mut buffer = [0; MODEL_BYTES];
    // An odd address, since a model must load at any.
    let bytes = &mut buffer[1..];
    read_all(&mut File::open(c"model.bin").expect("model.bin"), bytes);
    match Model::load(bytes) {
        Err(LoadError::WrongArithmetic) => replay::<Fixed>(bytes),
        _ => replay::<Float>(bytes),
    }
    process::exit(0)
}
