//! The default probit: a ridge, rules and a size, all chosen by cross-validation.

use anyhow::Result;
use infer_core::format::Kind;

use super::Fitted;
use crate::design::{self, Design, Term};
use crate::fit::folds::{Fold, Losses};
use crate::fit::newton::{Curvature, Problem, Rows};
use crate::fit::ridge::{self, Fit, Strengths};
use crate::fit::rules::{Bins, Grown, Search};
use crate::fit::{Context, Penalty, Training, telling};
use crate::model::{Draft, Precision};

/// Rules are sought among this many inputs, the most telling ones.
const MOST_SEARCHED: usize = 256;
/// Rules are grown under a firm ridge, so that many share the work; it is tuned afterwards.
const RULE_RIDGE: f64 = 8.0;
const LEAST_RULE_RIDGE: f64 = 0.01;

/// The small difference of two like sensors shows only under a ridge far weaker than those at
/// which the search would have given up.
const FAINT_RIDGES: [f64; 3] = [1e-3, 1e-5, 1e-7];
/// The log-loss that such a ridge must save, since on separated classes it always saves a little.
const FAINT_GAIN: f64 = 0.05;

/// The terms and penalties that validated best.
pub struct Choice {
    terms: Vec<Term>,
    penalties: Vec<f64>,
    weights: Vec<f64>,
    ridge: f64,
    pub losses: Losses,
    mistakes: crate::model::Mistakes,
    /// The rules that each fold found without its held rows, and last those from all rows.
    pub rules: Vec<Vec<Term>>,
}

pub(super) fn choose(context: &Context, folds: &[Fold]) -> Result<Choice> {
    let Context { sample, options, .. } = context;
    let (schema, frame) = (&context.data.schema, &sample.frame);
    let base = design::probit_terms(schema, frame, context.barred);
    let on_folds = |terms: &[Term]| {
        folds.iter().map(|fold| Fit::new(frame, terms, &fold.signs)).collect::<Vec<_>>()
    };
    let mut bases = match options.penalty {
        Penalty::Fixed(strength) => vec![strength],
        _ => ridge::falling(729.0, 0.03).collect(),
    };
    let with_base = |base| Strengths { base, rules: RULE_RIDGE };
    let mut fits = on_folds(&base);
    let untuned =
        with_base(if let Penalty::Fixed(strength) = options.penalty { strength } else { 1.0 });
    let (mut strengths, mut losses) =
        ridge::tune(&mut fits, folds, bases.iter().copied().map(with_base))?
            .unwrap_or((untuned, Losses::default()));
    let is_narrow = base.len() <= 64 && base.len() * 10 <= frame.rows;
    if options.penalty == Penalty::Auto && is_narrow {
        let mut loose = fits.clone();
        if let Some(tuned) = ridge::tune(&mut loose, folds, FAINT_RIDGES.map(with_base))?
            && tuned.1.beats(&losses, 2.0)
            && tuned.1.mean() < losses.mean() - FAINT_GAIN
        {
            (fits, bases, (strengths, losses)) = (loose, vec![tuned.0.base], tuned);
        }
    }

    let most_bytes = context.bytes_for_terms(Kind::Probit)?;
    let bins = (options.rules && !folds.is_empty())
        .then(|| Bins::new(schema, frame, &sample.signs, &searched_inputs(context, &base)));
    let search = |spare, byte_exponent| Search {
        footprint: context.footprint(Kind::Probit),
        frame,
        bins: bins.as_ref(),
        spare,
        strengths,
        most_bytes,
        byte_exponent,
    };
    let (from_base, from_nothing);
    let mut ways: Vec<(&Search, &[Term], Grown)> = Vec::new();
    let base_fits = context.footprint(Kind::Probit).and(&base).bytes() <= most_bytes;
    if base_fits {
        from_base = search(None, 0.3);
        let grown = if bins.is_some() {
            from_base.validate(fits, folds)?
        } else {
            Grown { fits, losses, rounds: 0 }
        };
        ways.push((&from_base, &base, grown));
    }
    // With few rows to each term, a handful of terms may do better than all of them.
    let is_wide = base.len() * 5 > frame.rows;
    if !base_fits || (options.max_bytes.is_some() || is_wide) && bins.is_some() {
        from_nothing = Search {
            strengths: Strengths { base: strengths.base.min(3.0), ..strengths },
            ..search(Some((&base, Design::new(frame, &base))), 1.0)
        };
        let mut fits = on_folds(&[]);
        fits.iter_mut().try_for_each(|fit| fit.refit(strengths, None))?;
        let grown = if folds.is_empty() {
            Grown { fits, losses: Losses::default(), rounds: 4 }
        } else {
            from_nothing.validate(fits, folds)?
        };
        ways.push((&from_nothing, &[], grown));
    }
    let (search, start, mut grown) = ways.swap_remove(usize::from(
        matches!(&ways[..], [all, few] if few.2.losses.clearly_beats(&all.2.losses)),
    ));

    let (mut fit, mut strengths) = (Fit::new(frame, start, &sample.signs), search.strengths);
    fit.refit(strengths, None)?;
    if grown.rounds > 0 {
        let retune = |grown: &mut Grown| {
            let on_rules = ridge::falling(3.0 * RULE_RIDGE, LEAST_RULE_RIDGE)
                .map(|rules| Strengths { rules, ..strengths });
            let tuned =
                ridge::tune(&mut grown.fits, folds, on_rules)?.map_or(strengths, |tuned| tuned.0);
            ridge::tune(
                &mut grown.fits,
                folds,
                bases.iter().map(|&base| Strengths { base, ..tuned }),
            )
        };
        let rounds = grown.rounds;
        let (tuned, whole) = rayon::join(|| retune(&mut grown), || search.grow(fit, rounds));
        (strengths, grown.losses) = tuned?.unwrap_or((strengths, grown.losses));
        fit = whole?;
        fit.refit(strengths, None)?;
        if !options.learnable {
            prune(&mut fit, &mut grown, &mut strengths, folds)?;
        }
    }
    Ok(Choice {
        rules: grown.fits.iter().chain([&fit]).map(Fit::rules).collect(),
        penalties: strengths.each(fit.flagged()),
        terms: fit.terms,
        weights: fit.weights,
        ridge: strengths.base,
        mistakes: grown.losses.most_mistakes(folds, &sample.weights),
        losses: grown.losses,
    })
}

/// Halves the terms for as long as the held rows cannot tell. Fewer terms need a lighter ridge.
fn prune<'a>(
    whole: &mut Fit<'a>,
    grown: &mut Grown<'a>,
    strengths: &mut Strengths,
    folds: &[Fold],
) -> Result<()> {
    let mut best = grown.losses.clone();
    while let count @ 1.. = whole.terms.len() / 2 {
        let mut fits: Vec<Fit> = grown.fits.iter().map(|fit| fit.pruned(count)).collect();
        let lighter = ridge::falling(strengths.rules, LEAST_RULE_RIDGE.min(strengths.rules));
        let tuned =
            ridge::tune(&mut fits, folds, lighter.map(|rules| Strengths { rules, ..*strengths }))?;
        let Some(tuned) = tuned.filter(|tuned| tuned.1.is_as_good_as(&best, 0.0)) else { break };
        (*strengths, grown.losses) = tuned;
        grown.fits = fits;
        *whole = whole.pruned(count);
        whole.refit(*strengths, None)?;
        if grown.losses.mean() < best.mean() {
            best = grown.losses.clone();
        }
    }
    Ok(())
}

fn searched_inputs(Context { sample, .. }: &Context, base: &[Term]) -> Vec<usize> {
    match sample.frame.inputs {
        inputs @ ..=MOST_SEARCHED => (0..inputs).collect(),
        _ => telling::inputs(&Design::new(&sample.frame, base), base, &sample.signs, MOST_SEARCHED),
    }
}

/// Fits the chosen terms on all training rows.
pub(super) fn finish(context: &Context, choice: &Choice) -> Result<Fitted> {
    let (sample, Choice { terms, penalties, .. }) = (&context.sample, choice);
    let (design, signs) = (Design::new(&sample.frame, terms), sample.weighted_signs());
    let curvature = Curvature::suited_to(&design);
    let mut problem = Problem {
        rows: Rows::Held(&design, &signs),
        penalties,
        curvature,
        tolerance: 1e-9,
        exact: false,
    };
    if !sample.is_whole() || curvature == Curvature::Diagonal {
        problem.tolerance = 1e-4 * design.width() as f64;
    }
    let mut solution = problem.minimise(choice.weights.clone(), None)?;
    if !sample.is_whole() {
        problem.rows = Rows::Streamed(context.data, terms);
        solution = problem.minimise(solution.weights, Some(solution.metric))?;
    }
    // Under a ridge, a search that stalls has stopped close to the minimum.
    let mut draft = Draft::probit(terms.clone(), &solution.weights, Precision::Compact);
    draft.stats.mistakes = choice.mistakes;
    let training = Training {
        method: format!("Newton's method, ridge {}", crate::text::number(choice.ridge, 2)),
        log_likelihood: Some(solution.log_likelihood),
        coefficients: super::textbook::coefficients(
            &context.data.schema,
            terms,
            &solution.weights,
            None,
        ),
        validation_log_loss: (!choice.losses.is_empty()).then(|| choice.losses.mean()),
        ..Training::default()
    };
    Ok(Fitted { draft, training, losses: choice.losses.clone() })
}
