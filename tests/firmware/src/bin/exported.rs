//! Replays the rows through the Rust export that `name.txt` names. The file that `EXPORTS` names
//! at build time lists them all, in one call of `exports!`.
#![no_std]
#![no_main]

use conformance::{Call, entry, read, replay};
use semihosting::{fs::File, process};

fn floats<const N: usize>(call: Call) -> Option<[f32; N]> {
    match call {
        Call::Floats(readings) => readings.try_into().ok(),
        Call::Shorts(readings) => Some(core::array::from_fn(|input| readings[input].into())),
        Call::Finish => None,
    }
}

fn packed<const N: usize>(readings: &[f32]) -> [u32; N] {
    let mut words = [0; N];
    for (input, &reading) in readings.iter().enumerate() {
        words[input / 32] |= u32::from(reading > 0.5) << (input % 32);
    }
    words
}

/// The verdict that `infer-core` gave, from an export's own.
macro_rules! inner {
    (plain $verdict:expr) => {
        $verdict
    };
    (named $verdict:expr) => {
        $verdict.map(|found| {
            found
                .inspect(|verdict| assert_eq!(verdict.class() as usize, verdict.index()))
                .map(|verdict| verdict.0)
        })
    };
}

macro_rules! run {
    (floats $kind:ident $model:ident $inputs:literal) => {
        replay($inputs, &mut |call| {
            inner!($kind floats(call).map(|x| $model::predict_readings(&x)).transpose())
        })
    };
    (whole $kind:ident $model:ident $inputs:literal) => {
        replay($inputs, &mut |call| inner!($kind match call {
            Call::Shorts(x) => $model::predict_i16(x.try_into().unwrap()).map(Some),
            other => floats(other).map(|x| $model::predict_readings(&x)).transpose(),
        }))
    };
    (words $kind:ident $model:ident $inputs:literal) => {
        replay($inputs, &mut |call| {
            inner!($kind floats::<$inputs>(call).map(|x| $model::predict(&packed(&x))).transpose())
        })
    };
    (stream $kind:ident $model:ident $inputs:literal) => {
        let mut stream = $model::Stream::new();
        replay($inputs, &mut |call| inner!($kind match call {
            Call::Floats(x) => stream.push_readings(x.try_into().unwrap()),
            Call::Shorts(x) => stream.push_i16(x.try_into().unwrap()),
            Call::Finish => stream.finish(),
        }))
    };
}

macro_rules! exports {
    ($($form:ident $kind:ident $model:ident $inputs:literal $source:literal)*) => {
        $(#[path = $source] mod $model;)*

        fn run(name: &[u8]) {
            $(if name == stringify!($model).as_bytes() {
                run!($form $kind $model $inputs);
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
