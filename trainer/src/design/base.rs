//! The features that each fit starts from.

use infer_core::Test;
use rayon::prelude::*;

use super::{Feature, cuts};
use crate::schema::{InputKind, Schema};
use crate::table::{Frame, Values};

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
/// With `reference`, each category's first level has none, as in a textbook table.
pub fn probit_features(schema: &Schema, frame: &Frame, reference: bool) -> Vec<Feature> {
    features(schema, |input| vec![slope(frame, input)], reference.into())
}

/// As for probit, but a number becomes bits that say whether it is above each of its quantiles.
pub fn winnow_features(schema: &Schema, frame: &Frame) -> Vec<Feature> {
    let thermometer = |input| {
        let cuts = cuts::at_quantiles(&cuts::sorted(frame, input, |_| true), THERMOMETER);
        cuts.into_iter().map(|cut| Feature::when(input, Test::Above, cut)).collect()
    };
    features(schema, thermometer, 0)
}

pub fn slope(frame: &Frame, input: usize) -> Feature {
    let scale_of = |squares: f64, count: usize| {
        if squares > 0.0 { (count as f64 / squares).sqrt() } else { 1.0 }
    };
    if let Values::Sparse(rows, values) = frame.values(input)
        && rows.len() * 2 < frame.rows
    {
        // Centring would fill in the zeros. Scaling by the entries alone keeps rare inputs modest.
        let squares = values.iter().map(|&x| f64::from(x).powi(2)).sum();
        return Feature::Slope { input, centre: 0.0, scale: scale_of(squares, values.len()) };
    }
    let numbers = frame.numbers(input);
    let present = || numbers.iter().filter(|x| !x.is_nan()).map(|&x| f64::from(x));
    let count = present().count();
    let mean = present().sum::<f64>() / count.max(1) as f64;
    Feature::Slope {
        input,
        centre: mean as f32,
        scale: scale_of(present().map(|x| (x - mean).powi(2)).sum(), count),
    }
}
