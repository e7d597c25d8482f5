//! From a data set to finished models.

mod alarm;
mod anomaly;
pub mod binary;
mod cholesky;
mod classes;
mod folds;
pub mod link;
mod network;
mod newton;
mod options;
mod promise;
mod ridge;
mod rules;
mod smoothing;
mod speed;
mod telling;

use anyhow::{Result, bail};
pub use binary::{Coefficient, Leak};
use infer_core::format::Kind;
use infer_core::{After, Limit};
pub use options::{Options, Penalty, Stages};
use promise::{Bound, Shortfall};
use serde::Serialize;
pub use speed::Pace;

use crate::dataset::{Dataset, Sample, wild};
use crate::model::{self, Decoded, Device, Footprint, Promise, wire};
use crate::schema::{Form, Target};
use crate::text;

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

/// One model, ready to be written.
pub struct Finished {
    pub model: Decoded,
    /// As in [`model::Notes`].
    pub shares: Vec<u16>,
    pub spreads: Vec<f32>,
    pub training: Training,
    /// For a fixed-point model, the float one that it approximates.
    pub float_twin: Option<Decoded>,
}

pub struct Fits {
    /// The primary model first.
    pub models: Vec<Finished>,
    pub leaks: Vec<Leak>,
}

/// What every fit works from.
struct Context<'a> {
    data: &'a Dataset,
    options: &'a Options,
    sample: Sample,
    /// Limits that the model may not have, so that their inputs must go without a slope.
    barred: &'a [Limit],
}

impl Context<'_> {
    /// What `--max-bytes` leaves for terms, as [`Footprint`] counts them.
    fn bytes_for_terms(&self, kind: Kind) -> Result<usize> {
        let Some(most) = self.options.max_bytes else { return Ok(usize::MAX) };
        let empty = self.options.reserved_bytes
            + model::smallest(kind, &self.data.schema, self.options.encoding())?;
        let one_term = self.footprint(kind).one_term();
        match most.checked_sub(empty) {
            Some(left) if left >= one_term => Ok(left),
            _ => bail!(
                "--max-bytes {most} is too small: the smallest possible model, \
                 with one term, takes {} bytes",
                empty + one_term
            ),
        }
    }

    /// Of no terms yet.
    fn footprint(&self, kind: Kind) -> Footprint<'_> {
        Footprint::new(&self.data.schema, self.options.learnable.then_some(kind))
    }
}

pub fn fit(data: &mut Dataset, options: &Options) -> Result<Fits> {
    check_flags(&data.schema.target, options)?;
    let (barred, mut sample) = tame(data, options)?;
    let mut fit = |options: &Options| fit_in_time(data, options, &barred, sample.take());
    match options.pace {
        Some(pace) => pace.hold(options, fit),
        None => fit(options),
    }
}

fn check_flags(target: &Target, options: &Options) -> Result<()> {
    let classes = text::listed(target.classes.iter().map(|class| text::quoted(class)), 8);
    match (target.form, options.needs_two_classes(), options.needs_labels()) {
        (Form::Named, Some(flag), _) => bail!(
            "{flag} needs a yes/no label, and this one has the named classes {classes}; \
             set one against the rest with --positive"
        ),
        (Form::Anomaly, _, Some(flag)) => {
            bail!("{flag} needs rows of both classes, so it cannot go with --anomaly")
        }
        (Form::YesNo | Form::Anomaly, ..) if options.smooth => bail!(
            "--smooth is for named classes; to steady a yes or a no, \
             give a budget such as --false-alarm 1/day"
        ),

        _ => Ok(()),
    }
}

/// Adds any stage that follows the verdicts.
fn fit_in_time(
    data: &mut Dataset,
    options: &Options,
    barred: &[Limit],
    sample: Option<Sample>,
) -> Result<Fits> {
    let tuned = |fits: &Fits, tune: &dyn Fn(Device) -> Result<After>| -> Result<Vec<After>> {
        fits.models
            .iter()
            .map(|finished| tune(Device::load(&wire::emit(&finished.model)?)?))
            .collect()
    };
    if let Some(Promise::AlarmsAnHour(an_hour)) = options.promise {
        let budget = alarm::Budget::new(an_hour, data)?;
        budget.set_aside(data, options.seed)?;
        let mut fits = fit_once(data, options, barred, None)?;
        let alarms = tuned(&fits, &|device| budget.tune(data, device))?;
        fits.models
            .iter_mut()
            .zip(alarms)
            .for_each(|(finished, alarm)| finished.model.after = alarm);
        return Ok(fits);
    } else if !options.smooth {
        return fit_on_rows(data, options, barred, sample);
    }
    // Smoothing promises nothing, so the rows that tuned it can then be fitted on.
    let roles = data.roles.clone();
    data.calibrate_on(smoothing::SHARE, options.seed);
    let trial = fit_once(data, options, barred, None)?;
    let stages = tuned(&trial, &|device| smoothing::tune(data, device))?;
    data.set_roles(roles);
    let mut fits = fit_once(data, options, barred, sample)?;
    for finished in &mut fits.models {
        let twin = trial.models.iter().position(|other| other.model.kind == finished.model.kind);
        finished.model.after = stages[twin.unwrap_or(0)];
    }
    Ok(fits)
}

/// Keeps any promise on a share of the rows.
fn fit_on_rows(
    data: &mut Dataset,
    options: &Options,
    barred: &[Limit],
    sample: Option<Sample>,
) -> Result<Fits> {
    let Some(bound) = options.promise.and_then(Bound::of) else {
        return fit_once(data, options, barred, sample);
    };
    let mut attempt = |clumping: f64| -> Result<Result<Fits, Shortfall>> {
        data.calibrate_on(bound.share(data, clumping)?, options.seed);
        keep_promise(fit_once(data, options, barred, None)?, bound, data)
    };
    // How alike the rows are shows only in a model's scores, so a second try may take more rows.
    match attempt(1.0)? {
        Ok(fits) => Ok(fits),
        Err(shortfall) => Ok(attempt(shortfall.clumping().max(1.01))??),
    }
}

/// Sets the data's limits, and returns those that the model may not have. The sample comes back
/// too, if it still holds.
fn tame(data: &mut Dataset, options: &Options) -> Result<(Vec<Limit>, Option<Sample>)> {
    // Windows have tamed their samples already.
    if data.facts.hop.is_some() {
        return Ok((Vec::new(), None));
    }
    let mut declared = wild::declared(&data.schema, &options.missing_codes);
    let is_new = |limit: &&Limit| !options.missing_codes.contains(&limit.cut());
    declared.extend(options.known_codes.iter().filter(is_new));
    let mut barred = Vec::new();
    if options.stages.limits {
        data.add_limits(declared)?;
    } else {
        barred = declared;
    }
    if !options.tunes() || options.penalty == Penalty::None {
        return Ok((barred, None));
    }
    let sample = options.sample(data)?;
    let mut found = data.wild_limits(&sample)?;
    if data.schema.target.form == Form::Anomaly {
        // A reading far outside training is what this model is for.
        found.retain(|limit| limit.test() == infer_core::Test::Is);
    }
    if found.is_empty() || !options.stages.limits {
        return Ok(([barred, found].concat(), Some(sample)));
    }
    data.add_limits(found)?;
    Ok((barred, None))
}

fn fit_once(
    data: &Dataset,
    options: &Options,
    barred: &[Limit],
    sample: Option<Sample>,
) -> Result<Fits> {
    let sample = sample.map_or_else(|| options.sample(data), Ok)?;
    let context = Context { data, options, sample, barred };
    match data.schema.target.form {
        Form::Named => classes::fit(&context),
        Form::YesNo => binary::fit(&context),
        Form::Anomaly => anomaly::fit(&context),
    }
}

/// Sets each model's threshold. One that cannot keep the promise is dropped, unless it is the
/// primary.
fn keep_promise(fits: Fits, bound: Bound, data: &Dataset) -> Result<Result<Fits, Shortfall>> {
    let mut models = Vec::new();
    for mut finished in fits.models {
        match bound.threshold(data, &Device::load(&wire::emit(&finished.model)?)?)? {
            Ok(threshold) => {
                finished.model.set_threshold(threshold);
                finished.float_twin.iter_mut().for_each(|twin| twin.set_threshold(threshold));
                models.push(finished);
            }
            Err(shortfall) if models.is_empty() => return Ok(Err(shortfall)),
            Err(_) => {}
        }
    }
    Ok(Ok(Fits { models, ..fits }))
}
