//! Single columns that give the label away.

use rayon::prelude::*;

use crate::dataset::Sample;
use crate::design::{Design, Term};
use crate::schema::{InputKind, Schema};
use crate::table::Values;

/// How far the lower class's highest value lies above the other's lowest. Under 0, they are apart.
fn overlap(values: impl Iterator<Item = f64>, signs: &[f32]) -> f64 {
    let mut ranges = [(f64::INFINITY, f64::NEG_INFINITY); 2];
    for (x, &sign) in values.zip(signs) {
        let (least, most) = &mut ranges[usize::from(sign > 0.0)];
        (*least, *most) = (least.min(x), most.max(x));
    }
    let [negative, positive] = ranges;
    let varies = negative.0.min(positive.0) < negative.1.max(positive.1);
    if varies { (negative.1 - positive.0).min(positive.1 - negative.0) } else { f64::INFINITY }
}

/// The terms that separate the classes, except perhaps for rows on the boundary.
pub fn partial<'a>(sample: &Sample, terms: &'a [Term]) -> Vec<&'a Term> {
    let values =
        |term: &Term| Design::new(&sample.frame, std::slice::from_ref(term)).times(&[0.0, 1.0]);
    terms.iter().filter(|term| overlap(values(term).into_iter(), &sample.signs) <= 0.0).collect()
}

/// The inputs that alone predict every sampled row's label.
pub fn perfect(schema: &Schema, sample: &Sample) -> Vec<usize> {
    let positives = sample.signs.iter().filter(|&&sign| sign > 0.0).count();
    let is_perfect = |&input: &usize| {
        if let Values::Sparse(rows, _) = sample.frame.values(input)
            && rows.len() < positives.min(sample.signs.len() - positives)
        {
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
        values.iter().zip(&sample.signs).all(|(&code, &sign)| {
            code.is_nan() || *classes[code as usize].get_or_insert(sign) == sign
        })
    };
    sample.frame.values(0);
    (0..schema.inputs.len()).into_par_iter().filter(is_perfect).collect()
}
