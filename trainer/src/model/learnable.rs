//! The state from which a device goes on learning.

use super::encode::{Rounded, Slope};
/// The log of the factor between rungs, far from zero.
const RATE: f64 = 0.035;
/// Winnow learns from a row until its z is this far on the right side.
const MARGIN: f64 = 1.0;
/// The log-odds at which Winnow takes its model to be stale; chance seldom gets there in a million rows.
const EVIDENCE: f64 = 8.0;
/// About the most that one of Winnow's steps may move a row's z.
const MOST_STEP: f64 = 1.0;
/// The variance that each of probit's standardised weights gains per row, with up to 16 terms.
/// More follows a change sooner, and wanders further without one.
const DRIFT: f64 = 3e-5;

/// What a fit has seen of a Winnow model, from which its pace of learning is set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Habits {
    /// How many bits a row sets, on average.
    pub set_bits: f64,
    /// A high estimate of its share of mistakes on new rows.
    pub mistakes: f64,
}

/// How the device's doubt rises with a mistake and falls with a right answer: the log-odds of a
/// clearly worse share of mistakes against the usual one, where 2^20 stands for `EVIDENCE`.
fn doubt_steps(mistakes: f64) -> [f64; 2] {
    let usual = mistakes.clamp(0.005, 0.5);
    let worse = usual + (usual / 4.0).max(0.02);
    [worse / usual, (1.0 - usual) / (1.0 - worse)]
        .map(|odds| libm::scalbn(libm::log(odds) / EVIDENCE, 20))
}

/// Puts Winnow's weights on the ladder that the device climbs.
pub fn winnow(weights: &[f64], bias: f64, habits: Habits) -> (Rounded, Vec<u8>) {
    // The top rung leaves room for any one bit to decide the class.
    let top =
        1.5 * weights.iter().chain([&bias]).fold(4.0, |top: f64, weight| top.max(weight.abs()));
    let size = top / libm::sinh(64.0 * RATE);
    // Any set of bits, all on the top rung, must sum within an i32.
    let most = f64::from(i16::MAX).min(f64::from(i32::MAX) / (weights.len() + 2) as f64);
    let shift = (libm::frexp(most / top).1 - 1).clamp(0, 30);
    let on = |rung: u8| {
        libm::scalbn(size * libm::sinh((f64::from(rung) - 64.0) * RATE), shift).round() as i16
    };
    let rung = |weight: f64| (64.0 + libm::asinh(weight / size) / RATE).round() as u8;

    let gap = |weight: &f64| RATE * libm::hypot(size, *weight);
    let step = habits.set_bits * weights.iter().map(gap).sum::<f64>() / weights.len().max(1) as f64
        + gap(&bias);
    let stride = libm::log2(step / MOST_STEP).ceil().clamp(0.0, 16.0);
    let [rise, fall] = doubt_steps(habits.mistakes);
    let mut state = [0.0, 0.0, rise, fall, libm::scalbn(MARGIN, shift), stride]
        .map(|number| (number as u32).to_le_bytes())
        .concat();
    state.extend((0..=128).flat_map(|rung| on(rung).to_le_bytes()));
    state.extend(weights.iter().chain([&bias]).map(|&weight| rung(weight)));
    let weights = weights.iter().map(|&weight| on(rung(weight)).into()).collect();
    (Rounded { weights, bias: on(rung(bias)).into(), shift: shift as u8, wide: false }, state)
}

/// Gives each of probit's weights a variance, and the drift that keeps it from closing up.
pub fn probit(slopes: &[Slope], bits: usize) -> Vec<u8> {
    let drift = DRIFT * (17.0 / (slopes.len() + bits + 1).max(17) as f64).powi(2);
    let variance = (drift / 0.25).sqrt();
    let scales = slopes.iter().map(|slope| slope.scale).chain(std::iter::repeat_n(1.0, bits + 1));
    let numbers = [0.0, drift].into_iter().chain(scales.flat_map(|scale| [variance, scale]));
    numbers.flat_map(|number| (number as f32).min(f32::MAX).to_le_bytes()).collect()
}
