//! The state from which a device goes on learning.

use super::encode::{Rounded, Slope};
fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

/// Puts Winnow's weights on the ladder that the device climbs.
pub fn winnow(weights: &[f64], bias: f64) -> (Rounded, Vec<u8>) {
    let rate = knob("LA", 0.05);
    let margin = knob("LM", 1.0);
    let largest = weights
        .iter()
        .chain([&bias])
        .fold(knob("LT", 4.0), |largest, weight| largest.max(weight.abs()));
    let size = largest * knob("LH", 1.5) / libm::sinh(64.0 * rate);
    // Any set of bits, all on the top rung, must sum within an i32.
    let most = f64::from(i16::MAX).min(f64::from(i32::MAX) / (weights.len() + 2) as f64);
    let shift = (libm::frexp(most / (size * libm::sinh(64.0 * rate))).1 - 1).clamp(0, 30);
    let on = |rung: u8| {
        libm::scalbn(size * libm::sinh((f64::from(rung) - 64.0) * rate), shift).round() as i16
    };
    let rung = |weight: f64| (64.0 + libm::asinh(weight / size) / rate).round() as u8;

    let mut state = [0, libm::scalbn(margin, shift) as i32].map(i32::to_le_bytes).concat();
    state.extend((0..=128).flat_map(|rung| on(rung).to_le_bytes()));
    state.extend(weights.iter().chain([&bias]).map(|&weight| rung(weight)));
    let weights = weights.iter().map(|&weight| on(rung(weight)).into()).collect();
    (Rounded { weights, bias: on(rung(bias)).into(), shift: shift as u8, wide: false }, state)
}

/// Gives each of probit's weights a variance, and the drift that keeps it from closing up.
pub fn probit(slopes: &[Slope], bits: usize) -> Vec<u8> {
    let drift = knob("LQ", 2e-4) * (17.0 / (slopes.len() + bits + 1).max(17) as f64).powi(2);
    let variance = (drift / 0.25).sqrt();
    let scales = slopes.iter().map(|slope| slope.scale).chain(std::iter::repeat_n(1.0, bits + 1));
    let numbers = [0.0, drift].into_iter().chain(scales.flat_map(|scale| [variance, scale]));
    numbers.flat_map(|number| (number as f32).min(f32::MAX).to_le_bytes()).collect()
}
