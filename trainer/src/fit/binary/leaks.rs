//! Single inputs that give the label away, as those do that are recorded after the fact.

use rayon::prelude::*;

use super::separation::overlap;
use crate::dataset::Sample;
use crate::schema::{InputKind, Schema};
use crate::table::Values;

/// Among many words or flags, some mark one class honestly.
const MOST_INPUTS: usize = 100;
/// Faults are at most this share of the rows.
const RARE: f64 = 0.15;
/// The chance below which a bit's agreement is no accident.
const CHANCE: f64 = 1e-9;

pub struct Leak {
    pub input: String,
    /// Whether it alone predicts every label. If not, it is a bit that only positive rows set.
    pub is_perfect: bool,
}

pub fn find(schema: &Schema, sample: &Sample) -> Vec<Leak> {
    let positives = sample.classes.iter().filter(|&&class| class == 1).count();
    let weighed = [sample.classes.len() - positives, positives].map(|rows| rows as f64);
    let share =
        1.0 / (1.0 + weighed[0] * f64::from(sample.weights[0] / sample.weights[1]) / weighed[1]);
    let means_positive = |input: usize| {
        let set = sample.frame.rows_where(input, |x| x > 0.5);
        let by_chance = (weighed[1] / sample.classes.len() as f64).powi(set.count() as i32);
        by_chance < CHANCE && set.rows().all(|row| sample.classes[row] == 1)
    };
    let may_be_a_flag = |input: usize| {
        schema.inputs[input].kind == InputKind::Bit
            && schema.inputs.len() <= MOST_INPUTS
            && share < RARE
    };
    let leak = |input: usize| {
        let is_perfect = is_perfect(schema, sample, input, positives);
        let leaks = is_perfect || may_be_a_flag(input) && means_positive(input);
        leaks.then(|| Leak { input: schema.inputs[input].name.clone(), is_perfect })
    };
    // The transpose is made once, and not by every thread.
    sample.frame.values(0);
    (0..schema.inputs.len()).into_par_iter().filter_map(leak).collect()
}

fn is_perfect(schema: &Schema, sample: &Sample, input: usize, positives: usize) -> bool {
    let rarer = positives.min(sample.signs.len() - positives);
    if matches!(sample.frame.values(input), Values::Sparse(rows, _) if rows.len() < rarer) {
        return false;
    }
    let values = sample.frame.numbers(input);
    let InputKind::Category(levels) = &schema.inputs[input].kind else {
        // Nearly every column is cleared by its first rows.
        return [256, usize::MAX].iter().all(|&rows| {
            let overlap = overlap(values.iter().take(rows).map(|&x| x.into()), &sample.signs);
            overlap < 0.0 || rows < values.len() && overlap.is_infinite()
        });
    };
    let mut classes = vec![None; levels.len() + 1];
    let mut rows = values.iter().zip(&sample.classes);
    rows.all(|(&code, &class)| {
        code.is_nan() || *classes[code as usize].get_or_insert(class) == class
    })
}
