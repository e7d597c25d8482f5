//! Accepts `model.bin`, and replays the rows through it. If `learned.bin` is there too, it also
//! learns from the rows, and must arrive at those bytes.

#![no_std]
#![no_main]

use conformance::{answer, each_row, entry, read, replay};
use infer_core::format::Sections;
use infer_core::{Arithmetic, Fixed, Float, Learner, YesNoModel};
use semihosting::{fs::File, println, process};

const MODEL_BYTES: usize = 256 << 10;

fn yes_no<A: Arithmetic>(bytes: &mut [u8], fingerprint: u32) {
    let model = YesNoModel::<A>::accept(bytes, fingerprint).expect("accept");
    let inputs = model.features.inputs;
    replay(inputs, &mut |readings| answer(model.predict(readings)));

    let Ok(mut expected) = File::open(c"learned.bin") else { return };
    let mut learner = Learner::<_, A>::new(bytes).expect("learner");
    each_row(inputs, |readings, label, _| _ = learner.learn(readings, label));
    assert!(learner.save() == read(&mut expected, &mut [0; MODEL_BYTES]), "the state differs");
    println!("the learned state matches");
}

#[entry]
fn main() -> ! {
    let mut buffer = [0; MODEL_BYTES];
    // An odd address, since a model must load at any.
    let bytes = read(&mut File::open(c"model.bin").expect("model.bin"), &mut buffer[1..]);
    let head = Sections::find(bytes, None).expect("a model").head;
    if head.fixed {
        yes_no::<Fixed>(bytes, head.fingerprint);
    } else {
        yes_no::<Float>(bytes, head.fingerprint);
    }
    process::exit(0)
}
