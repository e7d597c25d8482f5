//! One data set: read, fitted, and measured on the bytes that are written.

use std::mem::ManuallyDrop;

use anyhow::{Context, Result, bail};

use super::front::Front;
use super::{Request, units};
use crate::dataset::{Dataset, Facts, Holdout, Role};
use crate::evaluate::{self, Feed, Metrics, Needs};
use crate::fit::{self, Finished, Leak};
use crate::model::{Decoded, Device, Notes, Readings, Saved, wire};
use crate::progress;
use crate::recording::{self, Files, Intake, Log};
use crate::schema::{Form, label};
use crate::summary::{ModelSummary, Summary};
use crate::text::{self, quoted};
use crate::windows::Windowed;

/// With fewer test rows than this, a class's recall says next to nothing.
const LEAST_TESTED: usize = 3;

/// Rows to fit on, and what came of them.
pub struct Run {
    request: Request,
    data: Dataset,
    windowed: Option<Windowed>,
    test: Option<Files>,
    models: Vec<Finished>,
    leaks: Vec<Leak>,
    /// Readings for the summary to classify.
    pub example: Option<Vec<f32>>,
}

/// Joins the runs' models into one file, and hands it to `deliver` with their summaries.
pub fn assemble(runs: Vec<Run>, deliver: impl FnOnce(&[u8], &Summary) -> Result<()>) -> Result<()> {
    progress::stage("measuring");
    let files = runs.iter().flat_map(|run| run.models.iter().map(|model| run.file(model)));
    let file = wire::join(files.collect::<Result<Vec<_>>>()?.iter().map(Vec::as_slice));
    let saved = Saved::all(&file)?;
    let mut models = Vec::new();
    for run in runs {
        let own = &saved[models.len()..][..run.models.len()];
        units::check(&run.request.earlier_sizes, &own[0])?;
        models.extend(run.summarise(own)?);
    }
    // Freeing a wide model's terms one by one would only delay the exit.
    deliver(&file, &ManuallyDrop::new(Summary { models }))
}

impl Run {
    pub fn new(files: &Files, test: Option<Files>, request: &Request) -> Result<Self> {
        progress::stage("reading");
        let hints = &request.hints;
        let holdout = if test.is_some() { 0.0 } else { request.intake.holdout };
        let intake = Intake { holdout, ..request.intake.clone() };
        let log = Log::read(files, hints, &intake)?;
        if let Some(test) = &test {
            refuse_overlap(files, test)?;
            Feed::check(test, hints, log.schema())?;
        }
        let name = log.facts.file.clone();
        let Front { mut data, windowed, options } =
            Front::new(log, &intake, request).context(name.clone())?;
        let fit::Fits { models, leaks } = fit::fit(&mut data, &options).context(name)?;
        Ok(Self { request: request.clone(), data, windowed, test, models, leaks, example: None })
    }

    /// What the user should look into before trusting the figures.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for is_perfect in [true, false] {
            let names: Vec<String> = self
                .leaks
                .iter()
                .filter(|leak| leak.is_perfect == is_perfect)
                .map(|leak| quoted(&leak.input))
                .collect();
            let finding = if is_perfect {
                "alone predicts the label perfectly"
            } else {
                "is set only in positive rows"
            };
            let advice = "if the device cannot know it in advance, leave it out with --ignore";
            let each = if names.len() > 1 { "each of " } else { "" };
            warnings.extend(
                (!names.is_empty())
                    .then(|| format!("{each}{} {finding}; {advice}", text::listed(&names, 5))),
            );
        }
        for [rare, common] in label::near_misses(&self.data.schema.target, &self.data.facts.classes)
        {
            warnings.push(format!(
                "the class {} is spelt almost as {} is; if they are one class, correct it",
                quoted(&rare),
                quoted(&common)
            ));
        }
        let target = &self.data.schema.target;
        let tested = self.data.counts(Role::Test);
        let is_untested =
            |&class: &usize| self.data.facts.test_rows > 0 && tested[class] < LEAST_TESTED;
        let rare: Vec<String> = (0..tested.len())
            .filter(is_untested)
            .map(|class| quoted(&target.classes[class]))
            .collect();
        if target.form == Form::Named && !rare.is_empty() {
            warnings.push(format!(
                "some classes have too few rows to test: {}; record more of them",
                text::listed(rare, 8)
            ));
        }
        warnings
    }

    /// A file with one model and its names.
    fn file(&self, finished: &Finished) -> Result<Vec<u8>> {
        let schema = self.windowed.as_ref().map_or(&self.data.schema, |windowed| &windowed.schema);
        let (options, windows) = (
            &self.request.options,
            self.windowed.as_ref().map(|windowed| windowed.windowing.clone()),
        );
        let mut model = Decoded { windows, ..finished.model.clone() };
        let own_rate = self.data.facts.log.rate.as_ref().map(|rate| rate.hertz);
        let rate = self.request.earlier_rate.or(own_rate).filter(|_| model.is_stream());
        // A clock's jitter must not change the fingerprint.
        let timing =
            model.is_stream().then(|| rate.map_or("stream".into(), |rate| text::number(rate, 2)));
        model.fingerprint = self
            .request
            .fingerprint
            .unwrap_or_else(|| wire::fingerprint(schema, timing.as_slice()));
        let notes = Notes {
            schema: schema.clone(),
            shares: finished.shares.clone(),
            spreads: finished.spreads.clone(),
            promise: options.promise,
            threshold: options.threshold,
            rate,
        };
        wire::with_notes(&wire::emit(&model)?, &notes)
    }

    /// Each model's figures on the rows that it has not seen.
    fn test(&self, saved: &[Saved], facts: &mut Facts) -> Result<Vec<Option<Metrics>>> {
        let Some(files) = &self.test else {
            let on_held_rows = |saved: &Saved| {
                let played = self
                    .windowed
                    .as_ref()
                    .map_or(Vec::new(), |windowed| windowed.clips.played(saved));
                Ok(evaluate::on_rows(&self.data, saved, Role::Test)?
                    .map(|metrics| Metrics { played, ..metrics }))
            };
            return saved.iter().map(on_held_rows).collect();
        };
        let needs = Needs { labels: true, unlabelled: None };
        let feed = Feed::new(files, &self.request.hints, &saved[0], &needs)?;
        let pattern = self.request.intake.group_pattern.as_ref();
        let groups = pattern.and_then(|pattern| recording::group_files(pattern, files).ok());
        let (tests, totals) = evaluate::on_files(feed, saved, &groups.unwrap_or_default())?;
        facts.holdout = Holdout::File(files.name.clone());
        facts.test_rows = tests[0].as_ref().map_or(0, |test| test.rows);
        facts.unlabelled_rows += totals.unlabelled;
        facts.unscored_rows += totals.unscored;
        facts.log.passed_over.extend(files.strays.iter().cloned());
        Ok(tests)
    }

    fn summarise(self, saved: &[Saved]) -> Result<Vec<ModelSummary<'_>>> {
        let (data, mut facts) = (&self.data, self.data.facts.clone());
        let tests = self.test(saved, &mut facts)?;
        let mut summaries = Vec::new();
        for ((saved, finished), test) in saved.iter().zip(self.models).zip(tests) {
            let device = saved.device();
            let (train, base) = rayon::join(
                || evaluate::on_rows(data, saved, Role::Train),
                || ModelSummary::new(saved),
            );
            let against = |twin: &Decoded| {
                evaluate::rounding(data, &device, &Device::load(&wire::emit(twin)?)?)
            };
            let example = self.example.as_ref().map(|readings| classify(saved, readings));
            summaries.push(ModelSummary {
                training: Some(finished.training),
                data: Some(facts.clone()),
                train: train?,
                test,
                fixed_point: finished.float_twin.as_ref().map(against).transpose()?,
                example: example.transpose()?,
                ..base
            });
        }
        // Handing a large table back to the allocator would only delay the exit.
        std::mem::forget(self.data);
        Ok(summaries)
    }
}

/// A folder that holds the test files too would flatter the model unnoticed.
fn refuse_overlap(files: &Files, test: &Files) -> Result<()> {
    let fitted: foldhash::HashSet<_> = files.paths().collect();
    match test.paths().find(|path| fitted.contains(path)) {
        Some(path) if files.are_several() => {
            bail!("{} is both fitted on and tested on; take it out of one", path.display())
        }
        _ => Ok(()),
    }
}

/// An item and its verdict, in words.
fn classify(saved: &Saved, readings: &[f32]) -> Result<String> {
    let answer = saved.device().predict(Readings::Floats(readings))?;
    let schema = saved.schema();
    let spelt = schema.inputs.iter().zip(readings).map(|(input, &reading)| input.spell(reading));
    Ok(format!(
        "{} gives {} = {} (score {}, probability {:.3})",
        spelt.collect::<Vec<_>>().join(","),
        schema.target.column,
        schema.target.classes[usize::from(answer.class)],
        text::number(answer.score.into(), 4),
        answer.chance_of(1)
    ))
}
