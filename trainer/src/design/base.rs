//! The terms that each fit starts from.

use infer_core::{Limit, Test};
use rayon::prelude::*;

use super::{Term, cuts, slope};
use crate::schema::{InputKind, Schema};
use crate::table::Frame;

/// The most thermometer bits for one number.
pub const THERMOMETER: usize = 15;

/// What `of_number` gives for each number, and a bit per binary input, level and kind of blank.
pub fn input_terms(
    schema: &Schema,
    of_number: impl Fn(usize) -> Vec<Term> + Sync,
    first_level: usize,
) -> Vec<Term> {
    let of_input = |(at, input): (usize, &crate::schema::Input)| {
        let many = match &input.kind {
            InputKind::Number => of_number(at),
            InputKind::Bit => Vec::new(),
            InputKind::Category(levels) => (first_level..levels.len())
                .map(|code| Term::when(at, Test::Is, code as f32))
                .collect(),
        };
        let bit = (input.kind == InputKind::Bit).then_some(Term::Bit(at));
        many.into_iter()
            .chain(bit)
            .chain(input.optional.then(|| Term::when(at, Test::Missing, 0.0)))
    };
    schema.inputs.par_iter().enumerate().flat_map_iter(of_input).collect()
}

/// A standardised slope per number. One that needs a `barred` limit gets steps instead, which a
/// wild reading cannot stretch.
pub fn probit_terms(schema: &Schema, frame: &Frame, barred: &[Limit]) -> Vec<Term> {
    let of_number = |input: usize| {
        let limits: Vec<&Limit> =
            barred.iter().filter(|limit| limit.inputs().contains(&input)).collect();
        if limits.is_empty() {
            return vec![slope(frame, input)];
        }
        let sorted = cuts::sorted(frame, input, |_| true);
        let middle = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
        let own_step = |limit: &&Limit| match limit.cut() {
            cut if cut < middle => Term::when(input, Test::AtMost, cut),
            cut => Term::when(input, Test::Above, cut.next_down()),
        };
        [thermometer(&sorted, input, THERMOMETER), limits.iter().map(own_step).collect()].concat()
    };
    input_terms(schema, of_number, 0)
}

/// The same as a textbook has them: a category's first level has no bit.
pub fn textbook_terms(schema: &Schema, frame: &Frame) -> Vec<Term> {
    input_terms(schema, |input| vec![slope(frame, input)], 1)
}

/// Bits that say whether a number is above each of the quantiles of its `sorted` readings.
pub fn thermometer(sorted: &[f32], input: usize, steps: usize) -> Vec<Term> {
    let cuts = cuts::at_quantiles(sorted, steps);
    cuts.into_iter().map(|cut| Term::when(input, Test::Above, cut)).collect()
}

/// As for probit, but each number becomes a thermometer.
pub fn winnow_terms(schema: &Schema, frame: &Frame) -> Vec<Term> {
    let steps = |input| thermometer(&cuts::sorted(frame, input, |_| true), input, THERMOMETER);
    input_terms(schema, steps, 0)
}
