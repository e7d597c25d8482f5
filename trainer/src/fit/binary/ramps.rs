//! A probit with ramps, where validation shows that they pay.

use anyhow::Result;
use infer_core::format::Kind;

use super::Fitted;
use super::probit::Choice;
use crate::design::{self, Term};
use crate::fit::folds::Fold;
use crate::fit::network::{Descent, Method, Recipe, Task, Trial, Tuner};
use crate::fit::{Context, Training, newton};
use crate::model::{Draft, Precision};
use crate::text;

/// With more inputs than this, or fewer rows, there is too little to learn a slant from.
const MOST_INPUTS: usize = 1024;
const LEAST_ROWS: usize = 100;
/// With no cap, they may take this much.
const MOST_BYTES: usize = 6000;
/// Under this there is no room for two.
const LEAST_BYTES: usize = 64;
/// Tuning seldom lowers a loss by more than this share.
const TUNING_GAIN: f64 = 0.1;

/// `None` unless ramps clearly beat the `choice` of slopes and rules.
pub(super) fn fit(context: &Context, folds: &[Fold], choice: &Choice) -> Result<Option<Fitted>> {
    let Context { data, options, sample, barred } = context;
    let (inputs, rows) = (sample.frame.inputs, sample.frame.rows);
    let room = context.bytes_for_terms(Kind::Probit)?;
    if !(2..=MOST_INPUTS).contains(&inputs)
        || rows < LEAST_ROWS.max(2 * inputs)
        || folds.is_empty()
        || room < LEAST_BYTES
    {
        return Ok(None);
    }
    let task = Task::new(context, 0..inputs, 1);
    let mut base = design::probit_terms(&data.schema, &sample.frame, barred);
    base.retain(|term| matches!(term, Term::Rule(_)));
    let tuner = Tuner::new(&task, folds, base, &choice.rules);
    let most_bytes = if options.max_bytes.is_some() { room } else { MOST_BYTES };
    let descent = task.descent(true, most_bytes);
    let recipe = |rules, steps| Recipe {
        rules,
        most_bytes,
        method: Method::Descent(Descent { steps, ..descent }),
    };
    let has_rules = choice.rules.iter().any(|rules| !rules.is_empty());
    // Where rules found no bend, a short run must show one.
    let is_hopeless = || {
        !has_rules
            && !tuner.trial(recipe(false, descent.steps / 8)).losses.beats(&choice.losses, 0.0)
    };
    if descent.ramps == 0 || is_hopeless() {
        return Ok(None);
    }
    let recipes = [recipe(false, descent.steps), recipe(true, descent.steps)];
    let mut best = Trial::best(tuner.trials(&recipes[..=usize::from(has_rules)]));
    if best.losses.mean() * (1.0 - TUNING_GAIN) > choice.losses.mean() {
        return Ok(None);
    }
    best = tuner.tune_ridge(tuner.tune_noise(best));
    if !best.losses.clearly_beats(&choice.losses) || choice.losses.is_as_good_as(&best.losses, 0.0)
    {
        return Ok(None);
    }
    if options.max_bytes.is_none() {
        best = tuner.shrink(best);
    }
    finish(context, &tuner, best).map(Some)
}

fn finish(Context { sample, .. }: &Context, tuner: &Tuner, trial: Trial) -> Result<Fitted> {
    let trained = tuner.on_all_rows(trial.recipe);
    let mut ramps = trained.draft();
    let (terms, weights): (Vec<Term>, Vec<f64>) =
        trained.rules().map(|(rule, weights)| (rule.clone(), weights[0])).unzip();
    let bias = std::mem::take(&mut ramps.starts[0]);
    let method = format!("Adam, {}", text::counted(ramps.peaks.len(), "ramp"));
    let mut draft = Draft {
        ramps: Some(ramps),
        ..Draft::probit(terms, &[vec![bias], weights].concat(), Precision::Compact)
    };
    draft.scale(trial.factor);
    if !sample.is_whole() {
        // A large file's sample has more than its share of the rare class.
        let scores = trained
            .scores(0..sample.signs.len())
            .into_iter()
            .map(|score| trial.factor * f64::from(score));
        draft.bias += newton::intercept_for(&scores.collect::<Vec<_>>(), &sample.weighted_signs());
    }
    let training =
        Training { method, validation_log_loss: Some(trial.losses.mean()), ..Training::default() };
    Ok(Fitted { draft, training, losses: trial.losses })
}
