//! From a data set to finished models.

mod cholesky;
pub mod classic;
mod folds;
pub mod link;
mod newton;
mod probit;
mod ridge;
mod rules;
mod separation;
mod textbook;
mod threshold;
mod winnow;

use anyhow::{Result, bail};
use folds::{Fold, Losses};
use infer_core::format::Kind;
use serde::Serialize;
pub use textbook::Coefficient;
pub use threshold::Promise;

use crate::dataset::{Dataset, Sample};
use crate::model::{self, Device, Draft, Encoding, Notes};
use crate::progress;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Penalty {
    #[default]
    Auto,
    None,
    Fixed(f64),
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `None` fits both.
    pub kind: Option<Kind>,
    pub classic: bool,
    pub epochs: Option<usize>,
    pub alpha: Option<f64>,
    pub penalty: Penalty,
    pub rules: bool,
    pub max_bytes: Option<usize>,
    pub promise: Option<Promise>,
    pub fixed: bool,
    pub learnable: bool,
    pub seed: u64,
}

/// What a fit has to tell that the saved model does not.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Training {
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_likelihood: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub coefficients: Vec<Coefficient>,
    /// Terms left out of a maximum-likelihood fit because earlier ones explain them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redundant: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub epoch_accuracy: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_log_loss: Option<f64>,
}

struct Fitted {
    draft: Draft,
    training: Training,
    losses: Losses,
}

/// What every fit works from.
struct Context<'a> {
    data: &'a Dataset,
    options: &'a Options,
    sample: Sample,
    folds: Vec<Fold>,
}

impl Context<'_> {
    fn encoding(&self) -> Encoding {
        Encoding { fixed: self.options.fixed, learnable: self.options.learnable }
    }

    /// What `--max-bytes` leaves for terms, as [`model::Footprint`] counts them.
    fn bytes_for_terms(&self, kind: Kind) -> Result<usize> {
        let Some(most) = self.options.max_bytes else { return Ok(usize::MAX) };
        let empty = model::smallest(kind, self.data.schema(), self.encoding())?;
        match most.checked_sub(empty) {
            Some(left) if left >= model::Footprint::ONE_TERM => Ok(left),
            _ => bail!(
                "--max-bytes {most} is too small: the smallest possible model, with one term, takes {} bytes",
                empty + model::Footprint::ONE_TERM
            ),
        }
    }
}

/// One model, ready to be written.
pub struct Finished {
    /// A whole model file, with names.
    pub file: Vec<u8>,
    pub training: Training,
    /// For a fixed-point model, the float one that it approximates.
    pub float_twin: Option<Vec<u8>>,
}

pub struct Fits {
    /// The primary model first.
    pub models: Vec<Finished>,
    /// The inputs that alone predict the label.
    pub giveaways: Vec<String>,
}

pub fn fit(data: &mut Dataset, options: &Options) -> Result<Fits> {
    if let Some(promise) = options.promise {
        data.calibrate_on(promise.calibration_rows(data.counts(|part| &part.train))?, options.seed);
    }
    let wants = |kind| options.kind.is_none_or(|only| only == kind);
    let tunes = !options.classic && (wants(Kind::Winnow) || options.penalty != Penalty::None);
    let (rows, values) = if tunes {
        (1 << 15, 1 << 22)
    } else if options.classic {
        (1 << 13, 1 << 18)
    } else {
        (1 << 15, 1 << 21)
    };
    let sample = data.sample(rows, values, options.seed)?;
    let context = Context {
        folds: if tunes { folds::folds(&sample.signs) } else { Vec::new() },
        data,
        options,
        sample,
    };
    let names = |inputs: Vec<usize>| {
        inputs.iter().map(|&input| data.schema().inputs[input].name.clone()).collect()
    };
    let giveaways = names(separation::perfect(data.schema(), &context.sample));

    progress::stage("choosing terms");
    let searches =
        tunes && options.penalty != Penalty::None && (wants(Kind::Probit) || options.rules);
    let choice = searches.then(|| probit::choose(&context)).transpose()?;
    progress::stage("fitting");
    let fit_one = |kind| {
        let fitted = match (kind, &choice) {
            _ if !wants(kind) => return Ok(None),
            (Kind::Winnow, _) if options.classic => classic::winnow(&context),
            (Kind::Probit, _) if options.classic => classic::probit(&context),
            (Kind::Winnow, _) => {
                winnow::fit(&context, choice.as_ref().map_or(&[], |choice| &choice.rules))
            }
            (Kind::Probit, Some(choice)) => probit::finish(&context, choice),
            (Kind::Probit, None) => textbook::fit(&context),
        };
        fitted.and_then(|fitted| finish(&context, fitted)).map(Some)
    };
    // A cap that only probit can meet is no reason to give up on it.
    let winnow_has_room = options.kind.is_some() || context.bytes_for_terms(Kind::Winnow).is_ok();
    let (probit, winnow) = rayon::join(
        || fit_one(Kind::Probit),
        || if winnow_has_room { fit_one(Kind::Winnow) } else { Ok(None) },
    );
    let mut models: Vec<(Finished, Losses)> = [probit?, winnow?].into_iter().flatten().collect();
    if let [probit, winnow] = &models[..] {
        let winnow_leads = match &choice {
            // Winnow has had more tries at the held rows, so if it is also larger it must win clearly.
            Some(_) => winnow
                .1
                .beats(&probit.1, u8::from(winnow.0.file.len() > probit.0.file.len()).into()),
            // The articles' fits tune nothing, so the training rows can judge them.
            None => options.classic && errors(&context, &winnow.0)? < errors(&context, &probit.0)?,
        };
        if winnow_leads {
            models.reverse();
        }
    }
    Ok(Fits { models: models.into_iter().map(|model| model.0).collect(), giveaways })
}

fn errors(context: &Context, model: &Finished) -> Result<f64> {
    let (device, sample, mut errors) = (Device::load(&model.file)?, &context.sample, 0.0);
    let signs = sample.weighted_signs();
    device.each_row(&sample.frame, &crate::table::Bits::all(signs.len()), |row, readings| {
        if !device.predict(readings).is_ok_and(|answer| answer.positive == (signs[row] > 0.0)) {
            errors += f64::from(signs[row].abs());
        }
    });
    Ok(errors)
}

/// Encodes a fit, and sets its threshold from the encoded model's own scores.
fn finish(
    context: &Context,
    Fitted { mut draft, training, losses }: Fitted,
) -> Result<(Finished, Losses)> {
    let (data, schema, encoding) = (context.data, context.data.schema(), context.encoding());
    let mut bare = model::encode(&draft, schema, encoding)?;
    if let Some(most) = context.options.max_bytes.filter(|&most| bare.len() > most) {
        bail!(
            "--max-bytes {most} is too small: with these flags the smallest possible model takes {} bytes",
            bare.len()
        );
    }
    if let Some(promise) = context.options.promise {
        let (device, mut scores) = (Device::load(&bare)?, Vec::new());
        let of_frame = |frame: &_, index: usize| {
            let (part, mut scores) = (&data.parts[index], Vec::new());
            let rows = if promise.class() {
                part.calibration.and(&part.positive)
            } else {
                part.calibration.without(&part.positive)
            };
            // A refused row raises no alarm.
            device.each_row(frame, &rows, |_, readings| {
                scores.push(device.predict(readings).map_or(-1e30, |answer| answer.score))
            });
            scores
        };
        data.fold(of_frame, |part| scores.extend(part))?;
        draft.threshold = promise.threshold(scores);
        bare = model::encode(&draft, schema, encoding)?;
    }
    let shares =
        Device::load(&bare)?.shares(&context.sample.frame, &context.sample.weighted_signs());
    let notes = Notes {
        schema: schema.clone(),
        shares,
        spreads: draft.spreads(),
        promise: context.options.promise.map(Promise::describe),
    };
    let float_twin = encoding
        .fixed
        .then(|| model::encode(&draft, schema, Encoding { fixed: false, ..encoding }))
        .transpose()?;
    Ok((Finished { file: model::wire::with_notes(&bare, &notes)?, training, float_twin }, losses))
}
