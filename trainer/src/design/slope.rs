//! The centre and scale of a number.

use super::Term;
use crate::table::{Frame, Values};

fn scale_of(squares: f64, count: usize) -> f64 {
    if squares > 0.0 { (count as f64 / squares).sqrt() } else { 1.0 }
}

/// The slope on an input, standardised.
pub fn slope(frame: &Frame, input: usize) -> Term {
    // Centring would fill in the zeros. Scaling by the entries alone keeps rare inputs modest.
    if let Values::Sparse(rows, values) = frame.values(input)
        && rows.len() * 2 < frame.rows
    {
        let squares = values.iter().map(|&x| f64::from(x).powi(2)).sum();
        return Term::Slope { input, centre: 0.0, scale: scale_of(squares, values.len()) };
    }
    let readings = frame.numbers(input);
    let present = || readings.iter().filter(|x| !x.is_nan()).map(|&x| f64::from(x));
    let count = present().count();
    let mean = present().sum::<f64>() / count.max(1) as f64;
    let scale = scale_of(present().map(|x| (x - mean).powi(2)).sum(), count);
    Term::Slope { input, centre: mean as f32, scale }
}
