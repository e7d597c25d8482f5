//! Yes/no models: fits probit and Winnow, and picks the primary.

pub mod classic;
mod finish;
mod leaks;
mod probit;
mod ramps;
mod separation;
mod textbook;
mod winnow;

use anyhow::Result;
use infer_core::format::Kind;
pub use leaks::Leak;
pub use textbook::Coefficient;

use super::folds::{self, Losses};
use super::{Context, Finished, Fits, Penalty, Training};
use crate::model::{Device, Draft, wire};
use crate::progress;
use crate::table::Bits;

struct Fitted {
    draft: Draft,
    training: Training,
    losses: Losses,
}

pub(super) fn fit(context: &Context) -> Result<Fits> {
    let Context { data, options, sample, .. } = context;
    let folds = if options.tunes() { folds::folds(sample, &sample.signs) } else { Vec::new() };
    progress::stage("choosing terms");
    let searches = options.tunes()
        && options.penalty != Penalty::None
        && (options.wants(Kind::Probit) || options.rules);
    let choice = searches.then(|| probit::choose(context, &folds)).transpose()?;
    progress::stage("fitting");
    let fit_one = |kind| {
        let fitted = match (kind, &choice) {
            _ if !options.wants(kind) => return Ok(None),
            (Kind::Winnow, _) if options.classic => classic::winnow(context),
            (Kind::Probit, _) if options.classic => classic::probit(context),
            (Kind::Winnow, _) => {
                winnow::fit(context, &folds, choice.as_ref().map_or(&[], |choice| &choice.rules))
            }
            (Kind::Probit, Some(choice)) => {
                let ramped = options.stages.ramps.then(|| ramps::fit(context, &folds, choice));
                ramped.transpose()?.flatten().map_or_else(|| probit::finish(context, choice), Ok)
            }
            (Kind::Probit, None) => textbook::fit(context),
        }?;
        anyhow::Ok(Some((finish::finish(context, fitted.draft, fitted.training)?, fitted.losses)))
    };
    // A cap that only probit can meet is no reason to give up on it.
    let winnow_has_room = options.kind.is_some() || context.bytes_for_terms(Kind::Winnow).is_ok();
    let (probit, winnow) = rayon::join(
        || fit_one(Kind::Probit),
        || if winnow_has_room { fit_one(Kind::Winnow) } else { Ok(None) },
    );
    let mut models: Vec<(Finished, Losses)> = [probit?, winnow?].into_iter().flatten().collect();
    if let [(probit, probit_losses), (winnow, winnow_losses)] = &models[..] {
        let (probit, winnow) = (wire::emit(&probit.model)?, wire::emit(&winnow.model)?);
        let winnow_leads = match &choice {
            // Winnow has had more tries at the held rows, so if it is also larger it must win
            // clearly.
            Some(_) if winnow.len() > probit.len() || winnow_losses.is_clustered() => {
                winnow_losses.clearly_beats(probit_losses)
            }
            Some(_) => winnow_losses.beats(probit_losses, 0.0),
            // The articles' fits tune nothing, so the training rows can judge them.
            None => options.classic && errors(context, &winnow)? < errors(context, &probit)?,
        };
        if winnow_leads {
            models.reverse();
        }
    }
    let leaks =
        if data.facts.hop.is_some() { Vec::new() } else { leaks::find(&data.schema, sample) };
    Ok(Fits { models: models.into_iter().map(|model| model.0).collect(), leaks })
}

fn errors(Context { sample, .. }: &Context, file: &[u8]) -> Result<f64> {
    let mut errors = 0.0;
    Device::load(file)?.each_answer(&sample.frame, &Bits::all(sample.frame.rows), |row, answer| {
        let class = sample.classes[row];
        if !answer.is_ok_and(|answer| answer.class == class) {
            errors += f64::from(sample.weights[usize::from(class)]);
        }
    });
    Ok(errors)
}
