//! The centre and scale of a number, and readings that lie far from all the others.

use super::Term;
use crate::table::{Frame, Values};

/// A reading is wild this many times the others' range beyond them.
const WILD: f32 = 10.0;
/// About as far, in standard deviations, for the rows that a sample did not show.
const REACH: f64 = 50.0;

fn scale_of(squares: f64, count: usize) -> f64 {
    if squares > 0.0 { (count as f64 / squares).sqrt() } else { 1.0 }
}

fn standardised(input: usize, readings: &[f32]) -> Term {
    let present = || readings.iter().filter(|x| !x.is_nan()).map(|&x| f64::from(x));
    let count = present().count();
    let mean = present().sum::<f64>() / count.max(1) as f64;
    let scale = scale_of(present().map(|x| (x - mean).powi(2)).sum(), count);
    Term::Slope { input, centre: mean as f32, scale, reach: f32::INFINITY }
}

pub fn plain(frame: &Frame, input: usize) -> Term {
    match frame.values(input) {
        // Centring would fill in the zeros. Scaling by the entries alone keeps rare inputs modest.
        Values::Sparse(rows, values) if rows.len() * 2 < frame.rows => {
            let squares = values.iter().map(|&x| f64::from(x).powi(2)).sum();
            Term::Slope {
                input,
                centre: 0.0,
                scale: scale_of(squares, values.len()),
                reach: f32::INFINITY,
            }
        }
        _ => standardised(input, &frame.numbers(input)),
    }
}

/// As [`plain`], but wild readings have no say in the centre and scale, and are capped.
pub fn robust(frame: &Frame, input: usize) -> Term {
    let mut slope = plain(frame, input);
    let Values::Numbers(readings) = frame.values(input) else { return slope };
    let mut most = (REACH / slope.scale()) as f32;
    if let Some([low, high]) = fences(frame, &slope, WILD) {
        let tame: Vec<f32> =
            readings.iter().copied().filter(|x| (low..=high).contains(x)).collect();
        slope = standardised(input, &tame);
        most = tame.iter().map(|x| (x - slope.centre()).abs()).fold(0.0, f32::max);
    }
    if let Term::Slope { reach, .. } = &mut slope {
        *reach = most;
    }
    slope
}

/// The bounds that lie `widths` times the range of all but the outermost half percents beyond
/// it, if some reading is outside them. `slope` must be the [`plain`] one.
pub fn fences(frame: &Frame, slope: &Term, widths: f32) -> Option<[f32; 2]> {
    let (Term::Slope { .. }, Values::Numbers(readings)) = (slope, frame.values(slope.input()))
    else {
        return None;
    };
    // A wild reading inflates the deviation, but still stands out by it.
    let far = ((readings.len() as f64 / 8.0).sqrt().min(5.0) / slope.scale()) as f32;
    if !readings.iter().fold(false, |any, x| any | ((x - slope.centre()).abs() > far)) {
        return None;
    }
    let mut present: Vec<f32> = readings.iter().copied().filter(|x| !x.is_nan()).collect();
    let (outer, last) =
        (present.len().div_ceil(200), present.len().checked_sub(1).filter(|&last| last >= 20)?);
    let [low, high] =
        [outer, last - outer].map(|rank| *present.select_nth_unstable_by(rank, f32::total_cmp).1);
    let [from, to] = [low - widths * (high - low), high + widths * (high - low)];
    (low < high && present.iter().any(|x| !(from..=to).contains(x))).then_some([from, to])
}
