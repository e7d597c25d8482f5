//! Narrows wide data to the inputs that say most of the label.

use crate::design::{Design, Term};

/// Each input and its chi-square, the highest first, by how its `terms` follow the rows' `signs`.
/// `design` has those terms, and a sign of 0 leaves a row out.
fn ranked(design: &Design, terms: &[Term], signs: &[f32]) -> Vec<(usize, f64)> {
    let used = signs.iter().filter(|&&sign| sign != 0.0).count();
    let mean = f64::from(signs.iter().sum::<f32>()) / used as f64;
    let (mut centred, mut counted) = (design.by_row(), design.by_row());
    for (row, &sign) in signs.iter().enumerate().filter(|(_, sign)| **sign != 0.0) {
        (centred[row], counted[row]) = (f64::from(sign) - mean, 1.0);
    }
    let rated = design.dots(&centred).into_iter().zip(design.squares(&counted)).skip(1);
    let mut gains = vec![0.0; terms.iter().map(|term| term.input() + 1).max().unwrap_or(0)];
    for ((dot, square), term) in rated.zip(terms) {
        gains[term.input()] += dot * dot / (square + 1.0);
    }
    let mut ranked: Vec<(usize, f64)> =
        gains.iter().map(|gain| gain / (1.0 - mean * mean)).enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

fn first(ranked: &[(usize, f64)], count: usize) -> Vec<usize> {
    let mut inputs: Vec<usize> = ranked.iter().take(count).map(|entry| entry.0).collect();
    inputs.sort_unstable();
    inputs
}

/// The `most` telling inputs, in rising order.
pub fn inputs(design: &Design, terms: &[Term], signs: &[f32], most: usize) -> Vec<usize> {
    first(&ranked(design, terms, signs), most)
}

/// The same, less those that chance would rank as high, as in Benjamini and Hochberg's test.
pub fn surely(design: &Design, terms: &[Term], signs: &[f32], most: usize) -> Vec<usize> {
    const LEAST: usize = 4;
    let ranked = ranked(design, terms, signs);
    let by_chance = |rank: usize| 2.0 * libm::log(ranked.len() as f64 / rank as f64) + 2.0;
    let count = (1..=most.min(ranked.len())).rfind(|&rank| ranked[rank - 1].1 > by_chance(rank));
    first(&ranked, count.unwrap_or(0).max(LEAST))
}

/// The `most` inputs that rank highest for any of several `sets` of signs.
pub fn for_any(
    design: &Design,
    terms: &[Term],
    sets: impl Iterator<Item = Vec<f32>>,
    most: usize,
) -> Vec<usize> {
    let rankings: Vec<_> = sets.map(|signs| ranked(design, terms, &signs)).collect();
    let in_turn =
        (0..rankings[0].len()).flat_map(|rank| rankings.iter().map(move |ranking| ranking[rank]));
    let mut seen = foldhash::HashSet::default();
    first(&in_turn.filter(|entry| seen.insert(entry.0)).take(most).collect::<Vec<_>>(), most)
}
