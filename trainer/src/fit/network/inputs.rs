//! A sample's numbers and bits, scaled as the device will scale them.

use infer_core::Scale;
use rayon::prelude::*;

use super::kernels::BLOCK;
use crate::model::UNIT;
use crate::table::Frame;

/// A reading this many spreads from its centre should still be in range.
const REACH: f64 = 12.0;
/// Neighbours share a scale where a spread of each makes at least this much of a [`UNIT`].
const COARSEST: f64 = 0.125;

pub struct Inputs {
    /// Each on one input, in rising order.
    pub scales: Vec<Scale>,
    /// Each one's mean and spread, in [`UNIT`]s.
    pub standards: Vec<[f64; 2]>,
    /// Row after row, standardised.
    values: Vec<f32>,
    /// The count of inputs, padded.
    pub width: usize,
}

/// The mean of some readings, and their spread: the standard deviation, or more where most of
/// them are equal.
fn standard(readings: &[f32]) -> [f64; 2] {
    const JUDGED: usize = 2048;
    let present = || readings.iter().filter(|x| !x.is_nan()).map(|&x| f64::from(x));
    let count = present().count().max(1);
    let mean = present().sum::<f64>() / count as f64;
    let deviation = (present().map(|x| (x - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
    let mut distances: Vec<f64> =
        present().step_by(count.div_ceil(JUDGED)).map(|x| (x - mean).abs()).collect();
    let outer = distances.len() / 1000;
    let far = if distances.is_empty() {
        0.0
    } else {
        *distances.select_nth_unstable_by(outer, |a, b| b.total_cmp(a)).1
    };
    [mean, deviation.max(far / 4.0)]
}

fn own_scale(input: usize, [mean, spread]: [f64; 2]) -> Scale {
    let bits = |value: f64| libm::frexp(value).1;
    let roomy = 30 - bits(mean.abs() + 4.0 * REACH * spread);
    let power = (bits(UNIT) - 1 - bits(spread)).min(roomy).clamp(-96, 124);
    Scale::new(input as u16, 0, libm::scalbn(mean, power).round() as i32, power as i8)
}

fn suits(scale: Scale, [mean, spread]: [f64; 2]) -> bool {
    let [mean, spread] = [mean, spread].map(|value| libm::scalbn(value, scale.power.into()));
    let offset = (mean - f64::from(scale.centre)).abs();
    spread >= COARSEST * UNIT
        && offset <= 4.0 * spread
        && offset + REACH * spread <= i16::MAX.into()
}

impl Inputs {
    /// Those of the `wanted` inputs that vary.
    pub fn new(frame: &Frame, wanted: &[usize]) -> Self {
        // The transpose is made once, and not by every thread.
        frame.values(0);
        let found: Vec<_> =
            wanted.par_iter().map(|&input| (input, standard(&frame.numbers(input)))).collect();
        let (mut scales, mut standards) = (Vec::<Scale>::new(), Vec::new());
        for (input, standard) in found.into_iter().filter(|(_, [_, spread])| *spread > 0.0) {
            let shared = scales.last().filter(|&&last| suits(last, standard));
            let scale = shared
                .map_or(own_scale(input, standard), |&last| Scale { input: input as u16, ..last });
            let [mean, spread] = standard.map(|value| libm::scalbn(value, scale.power.into()));
            standards.push([(mean - f64::from(scale.centre)) / UNIT, spread / UNIT]);
            scales.push(scale);
        }
        let column = |(scale, &[mean, spread]): (&Scale, &[f64; 2])| {
            let (readings, [shift, gain]) = (
                frame.numbers(scale.input.into()),
                [mean * UNIT, (spread * UNIT).recip()].map(|x| x as f32),
            );
            (0..frame.rows)
                .map(|row| (scale.apply(&*readings, row) as f32 - shift) * gain)
                .collect()
        };
        let columns: Vec<Vec<f32>> = scales.par_iter().zip(&standards).map(column).collect();
        let width = scales.len().next_multiple_of(BLOCK).max(BLOCK);
        let mut values = vec![0.0; frame.rows * width];
        values.par_chunks_mut(width).enumerate().with_min_len(256).for_each(|(row, line)| {
            line.iter_mut().zip(&columns).for_each(|(value, column)| *value = column[row]);
        });
        Self { scales, standards, values, width }
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }
}
