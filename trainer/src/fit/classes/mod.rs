//! Named classes: fits probit's form and Winnow's, and picks the primary.

mod rules;

use anyhow::{Result, bail};
use infer_core::Test;
use infer_core::format::Kind;

use super::folds::Fold;
use super::network::{Descent, Method, Recipe, Task, Trial, Tuner};
use super::{Context, Finished, Fits, Penalty, Training, telling};
use crate::design::{self, Design, Term, cuts};
use crate::model::{self, ClassDraft, Device, wire};
use crate::{progress, text};

/// Of more inputs than this, only the most telling get slopes and ramps,
const MOST_INPUTS: usize = 1024;
/// and of more than this, rules.
const MOST_SEARCHED: usize = 128;
/// With no cap, a model may take this much for each class, and one more class's worth.
const BYTES_PER_CLASS: usize = 1500;
/// The bytes of the smallest useful part: an input with an edge, or a rule with one.
const ONE_TERM: usize = 16;

pub(super) fn fit(context: &Context) -> Result<Fits> {
    let Context { options, sample, .. } = context;
    let (folds, classes) = (folds(context), sample.weights.len());
    let most_bytes = match options.max_bytes {
        Some(most) => room(context, most)?,
        None => BYTES_PER_CLASS * (classes + 1),
    };
    let most_bytes = most_bytes.min(wire::classes::MOST_BYTES);
    progress::stage("choosing terms");
    let searched = most_telling(context, &folds, MOST_SEARCHED);
    let rules = if options.rules {
        rules::for_each(context, &folds, &searched, most_bytes / classes)?
    } else {
        Vec::new()
    };
    progress::stage("fitting");
    let (probit, winnow) = rayon::join(
        || {
            options
                .wants(Kind::Probit)
                .then(|| probit(context, &folds, &rules, most_bytes))
                .transpose()
        },
        || {
            options
                .wants(Kind::Winnow)
                .then(|| winnow(context, &folds, &rules, &searched, most_bytes))
                .transpose()
        },
    );
    let mut models: Vec<(Finished, Trial)> = [probit?, winnow?].into_iter().flatten().collect();
    if let [(_, probit), (_, winnow)] = &models[..]
        && winnow.losses.clearly_beats(&probit.losses)
    {
        models.reverse();
    }
    Ok(Fits { models: models.into_iter().map(|model| model.0).collect(), leaks: Vec::new() })
}

/// What `--max-bytes` leaves for the network and the rules.
fn room(Context { data, options, sample, .. }: &Context, most: usize) -> Result<usize> {
    let empty = options.reserved_bytes + model::smallest_of_classes(&data.schema)?;
    let least = empty
        + wire::network::bytes(&[], sample.weights.len(), 0, 0)
        + wire::classes::bytes(0, 0)
        + ONE_TERM;
    if most < least {
        bail!(
            "--max-bytes {most} is too small: the smallest possible model, with one term, \
             takes {least} bytes"
        );
    }
    Ok(most - empty)
}

/// As many of five folds as hold enough rows to judge by.
fn folds(Context { sample, .. }: &Context) -> Vec<Fold> {
    const ENOUGH_ROWS: usize = 2500;
    let dealt = sample.deal(5);
    let wanted = match sample.units.level {
        _ if sample.frame.inputs > MOST_INPUTS => 2,
        level if level == Default::default() => {
            (ENOUGH_ROWS * dealt.count).div_ceil(sample.signs.len()).max(2)
        }
        _ => dealt.count,
    };
    let all = (0..dealt.count.min(wanted)).map(|index| Fold::new(&dealt, index, &sample.signs));
    all.filter(|fold| (1..sample.signs.len()).contains(&fold.held.len())).collect()
}

/// Up to `most` inputs, in rising order: those that best tell some class from the rest.
fn most_telling(
    Context { data, sample, barred, .. }: &Context,
    folds: &[Fold],
    most: usize,
) -> Vec<usize> {
    if sample.frame.inputs <= most {
        return (0..sample.frame.inputs).collect();
    }
    // Among very many inputs, some would suit the held rows by chance.
    let is_held = |row: usize| {
        sample.frame.inputs > MOST_INPUTS && folds.iter().any(|fold| fold.signs[row] == 0.0)
    };
    let terms = design::probit_terms(&data.schema, &sample.frame, barred);
    let sets = (0..sample.weights.len()).map(|class| {
        let signs = sample.against_rest(class).into_iter().enumerate();
        signs.map(|(row, sign)| if folds.len() == 2 && is_held(row) { 0.0 } else { sign }).collect()
    });
    telling::for_any(&Design::new(&sample.frame, &terms), &terms, sets, most)
}

/// The bits that the columns themselves give: levels, blanks, and steps where a slope is barred.
fn own_rules(Context { data, sample, barred, .. }: &Context) -> Vec<Term> {
    let mut terms = design::probit_terms(&data.schema, &sample.frame, barred);
    terms.retain(|term| matches!(term, Term::Rule(_)));
    terms
}

fn probit(
    context: &Context,
    folds: &[Fold],
    rules: &[Vec<Term>],
    most_bytes: usize,
) -> Result<(Finished, Trial)> {
    let Context { options, sample, .. } = context;
    let task = Task::new(
        context,
        most_telling(context, folds, MOST_INPUTS).into_iter(),
        sample.weights.len(),
    );
    let tuner = Tuner::new(&task, folds, own_rules(context), rules);
    let recipe = |rules: bool, has_ramps: bool| {
        let descent = task.descent(has_ramps, most_bytes);
        let ridge =
            if let Penalty::Fixed(ridge) = options.penalty { ridge as f32 } else { descent.ridge };
        Recipe { rules, most_bytes, method: Method::Descent(Descent { ridge, ..descent }) }
    };
    let mut recipes = vec![recipe(false, false)];
    recipes.extend(options.rules.then(|| recipe(true, false)));
    recipes.extend(
        [recipe(false, true), recipe(true, true)].into_iter().filter(|_| options.stages.ramps),
    );
    let mut trials = tuner.trials(&recipes);
    // Slopes are easier to read than rules, and rules than ramps, so each must win clearly.
    let with_ramps = trials.split_off(trials.len().min(2));
    trials.extend((!with_ramps.is_empty()).then(|| Trial::best(with_ramps)));
    let better = |simpler: Trial, richer: Trial| {
        if richer.losses.clearly_beats(&simpler.losses) { richer } else { simpler }
    };
    let mut best = trials.into_iter().reduce(better).expect("there is a recipe");
    if !folds.is_empty() {
        best = tuner.tune_noise(best);
        best = if options.penalty == Penalty::Auto { tuner.tune_ridge(best) } else { best };
        best = if options.max_bytes.is_none() && options.rules { tuner.shrink(best) } else { best };
    }
    finish(context, Kind::Probit, &tuner, best)
}

fn winnow(
    context: &Context,
    folds: &[Fold],
    rules: &[Vec<Term>],
    inputs: &[usize],
    most_bytes: usize,
) -> Result<(Finished, Trial)> {
    /// About how many thermometer steps there are in all, and the most for one number.
    const STEPS: [usize; 2] = [384, 15];
    let Context { data, options, sample, .. } = context;
    let steps = |input: usize| {
        let wanted = if inputs.binary_search(&input).is_ok() {
            (STEPS[0] / inputs.len()).min(STEPS[1])
        } else {
            0
        };
        let cuts = (wanted > 0)
            .then(|| cuts::at_quantiles(&cuts::sorted(&sample.frame, input, |_| true), wanted));
        cuts.into_iter().flatten().map(|cut| Term::when(input, Test::Above, cut)).collect()
    };
    let as_rule = |term: Term| {
        if let Term::Bit(input) = term { Term::when(input, Test::Above, 0.5) } else { term }
    };
    let chosen = most_telling(context, folds, MOST_INPUTS);
    let base = design::input_terms(&data.schema, steps, 0)
        .into_iter()
        .filter(|term| chosen.binary_search(&term.input()).is_ok());
    let task = Task::new(context, std::iter::empty(), sample.weights.len());
    let tuner = Tuner::new(&task, folds, base.map(as_rule).collect(), rules);

    let epochs = options.epochs.unwrap_or((20_000 / sample.signs.len()).clamp(2, 12));
    let rates =
        options.alpha.map_or(vec![0.02, 0.1], |alpha| vec![libm::log(alpha).clamp(1e-3, 8.0)]);
    let recipe = |ln_alpha| Recipe {
        rules: true,
        most_bytes,
        method: Method::Winnow { ln_alpha, gap: 6.0, epochs },
    };
    let best = Trial::best(tuner.trials(&rates.into_iter().map(recipe).collect::<Vec<_>>()));
    finish(context, Kind::Winnow, &tuner, best)
}

fn finish(context: &Context, kind: Kind, tuner: &Tuner, trial: Trial) -> Result<(Finished, Trial)> {
    let Context { data, options, sample, .. } = context;
    let trained = tuner.on_all_rows(trial.recipe);
    let rules = trained.rules().map(|(rule, weights)| (rule.conditions().to_vec(), weights));
    let mut draft = ClassDraft { kind, network: trained.draft(), rules: rules.collect() };
    draft.scale(trial.factor);
    // A large file's sample has more than its share of the rare classes.
    let least = sample.weights.iter().copied().fold(f32::MAX, f32::min);
    for (start, &weight) in draft.network.starts.iter_mut().zip(&sample.weights) {
        *start += libm::log2((weight / least).into());
    }
    let method = match trial.recipe.method {
        Method::Winnow { ln_alpha, epochs, .. } => {
            format!("many classes, alpha {}, {epochs} epochs", text::number(ln_alpha.exp(), 4))
        }
        Method::Descent(Descent { ridge, .. }) => {
            format!(
                "multinomial, ridge {}, {}",
                text::number(ridge.into(), 2),
                text::counted(draft.network.peaks.len(), "ramp")
            )
        }
    };
    let validation_log_loss = (!trial.losses.is_empty()).then(|| trial.losses.mean());
    let (model, spreads) = model::round_classes(&draft, &data.schema, options.fixed)?;
    let shares =
        Device::load(&wire::emit(&model)?)?.shares(&sample.frame, &sample.weighted_signs());
    let training = Training { method, validation_log_loss, ..Training::default() };
    Ok((Finished { model, shares, spreads, training, float_twin: None }, trial))
}
