//! The bits that Winnow starts from.

use foldhash::HashMap;
use infer_core::Test;
use rayon::prelude::*;

use crate::design::{self, Design, Term, cuts};
use crate::fit::{Context, telling};
use crate::schema::InputKind;

/// Of more numbers than this, only the most telling become bits.
const MOST_NUMBERS: usize = 256;
/// Time and memory follow the steps of all readings, so a large sample's thermometers are coarser.
const MOST_STEPS: usize = 1 << 23;
const LEAST_STEPS: usize = 3;
/// A cut of its own must explain this much more than the thermometer's best, as a chi-square.
const LEAST_GAIN: f64 = 16.0;

/// The bits for each of several sets of `signs`. Each set's labels have a say only in its own.
pub fn for_each(context: &Context, signs: &[&[f32]]) -> Vec<Vec<Term>> {
    let (schema, frame) = (&context.data.schema, &context.sample.frame);
    let is_number = |&input: &usize| schema.inputs[input].kind == InputKind::Number;
    let numbers: Vec<usize> = (0..schema.inputs.len()).filter(is_number).collect();
    let is_sparse = frame.size() * 8 < frame.rows * frame.inputs;
    let chosen: Vec<Vec<usize>> = if numbers.len() <= MOST_NUMBERS || is_sparse {
        vec![numbers.clone(); signs.len()]
    } else {
        let slopes: Vec<Term> =
            numbers.par_iter().map(|&input| design::slope(frame, input)).collect();
        let design = Design::new(frame, &slopes);
        signs
            .par_iter()
            .map(|signs| telling::surely(&design, &slopes, signs, MOST_NUMBERS))
            .collect()
    };
    let has = |set: usize, input: usize| chosen[set].binary_search(&input).is_ok();
    let readings = frame.size().min(frame.rows * chosen[0].len());
    let count = (MOST_STEPS / readings.max(1)).clamp(LEAST_STEPS, design::THERMOMETER);
    let bits_of = |input: usize| {
        let steps = design::thermometer(&cuts::sorted(frame, input, |_| true), input, count);
        let mut rows: Vec<(f32, usize)> = Vec::new();
        if !is_sparse {
            rows.extend(
                frame.numbers(input).iter().copied().zip(0..).filter(|row| !row.0.is_nan()),
            );
            radsort::sort_by_key(&mut rows, |row| row.0);
        }
        let with_own_cut = |signs: &&[f32]| {
            let own = best_cut(&rows, signs, &steps).map(|cut| Term::when(input, Test::Above, cut));
            steps.iter().cloned().chain(own).collect()
        };
        (input, signs.iter().map(with_own_cut).collect())
    };
    let used = numbers.into_par_iter().filter(|&input| (0..signs.len()).any(|set| has(set, input)));
    let bits: HashMap<usize, Vec<Vec<Term>>> = used.map(bits_of).collect();
    let of_set = |set: usize| {
        let of_number =
            |input| if has(set, input) { bits[&input][set].clone() } else { Vec::new() };
        design::input_terms(schema, of_number, 0)
    };
    (0..signs.len()).map(of_set).collect()
}

/// The cut that best parts the classes, where the `steps` at quantiles miss it, as they do a rare
/// fault. `rows` has each reading and its row, in rising order.
fn best_cut(rows: &[(f32, usize)], signs: &[f32], steps: &[Term]) -> Option<f32> {
    let rows: Vec<(f32, f32)> =
        rows.iter().map(|&(x, row)| (x, signs[row])).filter(|row| row.1 != 0.0).collect();
    let count = rows.len() as f64;
    let mean = rows.iter().map(|row| f64::from(row.1)).sum::<f64>() / count;
    let mut excess = 0.0;
    let gain_after = |(at, two): (usize, &[(f32, f32)])| {
        excess += f64::from(two[0].1) - mean;
        let below = (at + 1) as f64;
        let variance = (1.0 - mean * mean) * below * (count - below) / count;
        if two[0].0 < two[1].0 { excess * excess / variance } else { 0.0 }
    };
    let gains: Vec<f64> = rows.windows(2).enumerate().map(gain_after).collect();
    let of_step = |step: &Term| {
        let below = rows.partition_point(|row| row.0 <= step.conditions()[0].cut);
        gains.get(below.wrapping_sub(1)).copied().unwrap_or(0.0)
    };
    let to_beat = 1.05 * steps.iter().map(of_step).fold(0.0, f64::max) + LEAST_GAIN;
    let better = gains.iter().enumerate().filter(|(_, gain)| **gain > to_beat);
    let (best, _) = better.max_by(|a, b| a.1.total_cmp(b.1))?;
    Some(cuts::roundest(rows[best].0, rows[best + 1].0))
}
