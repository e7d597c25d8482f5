//! Accepts `model.bin`, and replays the rows through it. If `learned.bin` is there too, it also
//! learns from the rows, and must arrive at those bytes.
#![no_std]
#![no_main]

use conformance::{Call, each_row, entry, read, replay};
use infer_core::format::{Sections, Stage, tag};
use infer_core::{
    AnomalyModel, Arithmetic, ClassModel, Classifier, Fixed, FixedModel, Float, Learner, Model,
    Stages, Stream, Streamed,
};
use semihosting::{fs::File, println, process};

const MODEL_BYTES: usize = 256 << 10;

/// Has the float unit flush subnormal numbers to zero, or stop doing so.
fn flush_to_zero(_is_on: bool) {
    #[cfg(target_abi = "eabihf")]
    unsafe {
        core::arch::asm!("vmsr fpscr, {}", in(reg) u32::from(_is_on) << 24);
    }
}

fn classify<'a, M: Stage<'a> + Classifier<Verdict: Streamed>>(
    bytes: &'a [u8],
    fingerprint: u32,
    inputs: usize,
) {
    flush_to_zero(true);
    let mut stream = Stream::<M>::accept(bytes, fingerprint).expect("accept");
    flush_to_zero(false);
    replay(inputs, &mut |call| match call {
        Call::Floats(readings) => stream.push_readings(readings),
        Call::Shorts(readings) => stream.push_i16(readings),
        Call::Finish => stream.finish(),
    });
}

fn learn<A: Arithmetic>(bytes: &mut [u8], inputs: usize) {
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
    let sections = Sections::find(bytes, None).expect("a model");
    let (head, (windows, _)) = (sections.head, Stages::read(&sections).expect("stages").parts());
    let inputs = windows.map_or(head.inputs, |windows| windows.frame().channels.into()) as usize;
    match head.fixed {
        _ if sections.has(tag::CLASSES) => classify::<ClassModel>(bytes, head.fingerprint, inputs),
        _ if sections.has(tag::CENTRES) => {
            classify::<AnomalyModel>(bytes, head.fingerprint, inputs)
        }
        true => classify::<FixedModel>(bytes, head.fingerprint, inputs),
        false => classify::<Model>(bytes, head.fingerprint, inputs),
    }
    if head.fixed {
        learn::<Fixed>(bytes, inputs)
    } else {
        learn::<Float>(bytes, inputs)
    }
    process::exit(0)
}
