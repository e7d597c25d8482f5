//! Terms that separate the classes.

use crate::dataset::Sample;
use crate::design::{Design, Term};

/// How far the lower class's highest value lies above the other's lowest. Under 0, they are apart.
pub fn overlap(values: impl Iterator<Item = f64>, signs: &[f32]) -> f64 {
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
