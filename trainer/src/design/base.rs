//! The features that each fit starts from.

use infer_core::Test;
use rayon::prelude::*;

use super::{Feature, cuts, slope};
use crate::schema::{InputKind, Schema};
use crate::table::Frame;

/// The most thermometer bits for one number.
const THERMOMETER: usize = 15;

fn features(
    schema: &Schema,
    of_number: impl Fn(usize) -> Vec<Feature> + Sync,
    first_level: usize,
) -> Vec<Feature> {
    let of_input = |(at, input): (usize, &crate::schema::Input)| {
        let many = match &input.kind {
            InputKind::Number => of_number(at),
            InputKind::Bit => Vec::new(),
            InputKind::Category(levels) => (first_level..levels.len())
                .map(|code| Feature::when(at, Test::Is, code as f32))
                .collect(),
        };
        let bit = (input.kind == InputKind::Bit).then_some(Feature::Bit(at));
        many.into_iter()
            .chain(bit)
            .chain(input.optional.then(|| Feature::when(at, Test::Missing, 0.0)))
    };
    schema.inputs.par_iter().enumerate().flat_map_iter(of_input).collect()
}

/// A standardised slope per number, and a bit per binary input, level and kind of blank.
pub fn probit_features(schema: &Schema, frame: &Frame) -> Vec<Feature> {
    features(schema, |input| vec![slope::robust(frame, input)], 0)
}

/// The same as a textbook has them: no reading is capped, and a category's first level has no bit.
pub fn textbook_features(schema: &Schema, frame: &Frame) -> Vec<Feature> {
    features(schema, |input| vec![slope::plain(frame, input)], 1)
}

/// As for probit, but a number becomes bits that say whether it is above each of its quantiles.
pub fn winnow_features(schema: &Schema, frame: &Frame) -> Vec<Feature> {
    let thermometer = |input| {
        let cuts = cuts::at_quantiles(&cuts::sorted(frame, input, |_| true), THERMOMETER);
        cuts.into_iter().map(|cut| Feature::when(input, Test::Above, cut)).collect()
    };
    features(schema, thermometer, 0)
}
