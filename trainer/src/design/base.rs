//! The terms that each fit starts from.

use infer_core::Test;
use rayon::prelude::*;

use super::{Term, cuts, slope};
use crate::schema::{InputKind, Schema};
use crate::table::Frame;

/// The most thermometer bits for one number.
const THERMOMETER: usize = 15;

fn terms(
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

/// A standardised slope per number, and a bit per binary input, level and kind of blank.
pub fn probit_terms(schema: &Schema, frame: &Frame) -> Vec<Term> {
    terms(schema, |input| vec![slope::robust(frame, input)], 0)
}

/// The same as a textbook has them: no reading is capped, and a category's first level has no bit.
pub fn textbook_terms(schema: &Schema, frame: &Frame) -> Vec<Term> {
    terms(schema, |input| vec![slope::plain(frame, input)], 1)
}

/// As for probit, but a number becomes bits that say whether it is above each of its quantiles.
pub fn winnow_terms(schema: &Schema, frame: &Frame) -> Vec<Term> {
    let thermometer = |input| {
        let cuts = cuts::at_quantiles(&cuts::sorted(frame, input, |_| true), THERMOMETER);
        cuts.into_iter().map(|cut| Term::when(input, Test::Above, cut)).collect()
    };
    terms(schema, thermometer, 0)
}
