//! Rules for named classes: those that tell each class from the rest, pooled.

use anyhow::Result;
use foldhash::HashSet;
use infer_core::format::Kind;
use rayon::prelude::*;

use crate::design::{self, Design, Term};
use crate::fit::Context;
use crate::fit::folds::Fold;
use crate::fit::ridge::{Fit, Strengths};
use crate::fit::rules::{self, Bins, Search};

/// Each pooled rule gets a weight in every class, so with no limit the time would grow as the
/// square of the classes.
const MOST_POOLED: usize = 3200;

/// The rules for each fold, and last those from all rows.
pub fn for_each(
    context: &Context,
    folds: &[Fold],
    inputs: &[usize],
    bytes_per_class: usize,
) -> Result<Vec<Vec<Term>>> {
    let (schema, sample) = (&context.data.schema, &context.sample);
    let frame = &sample.frame;
    let sets: Vec<&[f32]> =
        folds.iter().map(|fold| &fold.signs).chain([&sample.signs]).map(Vec::as_slice).collect();
    let wanted = if bytes_per_class < 1000 { 13 } else { 16 };
    let rounds = rules::rounds_within(MOST_POOLED / sample.weights.len()).min(wanted);
    let mut base = design::probit_terms(schema, frame, context.barred);
    base.retain(|term| inputs.binary_search(&term.input()).is_ok());
    let strengths = Strengths { base: 3.0, rules: 4.0 };
    let of_class = |class: usize| {
        let against_rest = sample.against_rest(class);
        let bins = Bins::new(schema, frame, &against_rest, inputs);
        let search = Search {
            footprint: context.footprint(Kind::Probit),
            frame,
            bins: Some(&bins),
            spare: Some((&base, Design::new(frame, &base))),
            strengths,
            most_bytes: usize::MAX,
            byte_exponent: 0.5,
        };
        let of_set = |used: &&[f32]| {
            let signs: Vec<f32> =
                against_rest.iter().zip(*used).map(|(sign, used)| sign * used.abs()).collect();
            let mut fit = Fit::new(frame, &[], &signs);
            fit.refit(strengths, None)?;
            Ok(search.grow(fit, rounds)?.rules())
        };
        sets.par_iter().map(of_set).collect::<Result<Vec<_>>>()
    };
    let found =
        (0..sample.weights.len()).into_par_iter().map(of_class).collect::<Result<Vec<_>>>()?;
    let pooled = |set: usize| {
        let mut seen = HashSet::default();
        let all = found.iter().flat_map(|of_class| &of_class[set]);
        all.filter(|rule| seen.insert(rule.conditions())).cloned().collect()
    };
    Ok((0..sets.len()).map(pooled).collect())
}
