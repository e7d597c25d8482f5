//! Replays the rows through the Rust export that `name.txt` names. The file that `EXPORTS` names
//! at build time lists them all, in one call of `exports!`.

#![no_std]
#![no_main]

use conformance::{answer, entry, read, replay};
use infer_core::{InputError, Outcome};
use semihosting::{fs::File, process};

fn on_floats<V: Outcome, const N: usize>(predict: fn(&[f32; N]) -> Result<V, InputError>) {
    replay(N, &mut |readings| answer(predict(readings.try_into().unwrap())));
}

fn on_words<V: Outcome, const N: usize>(
    inputs: usize,
    predict: fn(&[u32; N]) -> Result<V, InputError>,
) {
    replay(inputs, &mut |readings| {
        let mut words = [0; N];
        for (input, &reading) in readings.iter().enumerate() {
            words[input / 32] |= u32::from(reading > 0.5) << (input % 32);
        }
        answer(predict(&words))
    });
}

macro_rules! run {
    (floats $model:ident $inputs:literal) => {
        on_floats($model::predict_readings)
    };
    (words $model:ident $inputs:literal) => {
        on_words($inputs, $model::predict)
    };
}

macro_rules! exports {
    ($($form:ident $model:ident $inputs:literal $source:literal)*) => {
        $(#[path = $source] mod $model;)*

        fn run(name: &[u8]) {
            $(if name == stringify!($model).as_bytes() {
                run!($form $model $inputs);
            })*
        }
    };
}

include!(env!("EXPORTS"));

#[entry]
fn main() -> ! {
    run(read(&mut File::open(c"name.txt").expect("name.txt"), &mut [0; 32]));
    process::exit(0)
}
