//! `trainer fit`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use infer_core::format::Kind;

use super::args::{Arithmetic, Cli, Fit, Rules};
use super::builtin;
use crate::dataset::{Dataset, Holdout, Intake};
use crate::evaluate::{self, Stream};
use crate::fit::{self, Finished, Options, Penalty, Promise};
use crate::model::{self, Device, Saved};
use crate::read::{Reader, words};
use crate::summary::{ModelSummary, Summary};
use crate::{output, progress, text};

/// Rows to fit on, and what came of them.
pub struct Run {
    data: Dataset,
    test: Option<Stream>,
    models: Vec<Finished>,
    giveaways: Vec<String>,
    /// Readings for the summary to classify.
    pub example: Option<Vec<f32>>,
}

impl Run {
    pub fn new(
        reader: Reader,
        test: Option<Reader>,
        intake: &Intake,
        options: &Options,
    ) -> Result<Self> {
        progress::stage("reading");
        let holdout = if test.is_some() { 0.0 } else { intake.holdout };
        let mut data = Dataset::read(reader, &Intake { holdout, ..intake.clone() })?;
        let test = test.map(|reader| Stream::new(reader, data.schema(), true, true)).transpose()?;
        let fits = fit::fit(&mut data, options).with_context(|| data.facts.file.clone())?;
        Ok(Self { data, test, models: fits.models, giveaways: fits.giveaways, example: None })
    }

    /// Measures the models as they were read back from the file's bytes.
    fn summarise<'a>(self, saved: &'a [Saved]) -> Result<Vec<ModelSummary<'a>>> {
        let (data, devices) = (&self.data, saved.iter().map(Saved::device).collect::<Vec<_>>());
        let mut facts = data.described()?;
        let tests = match self.test {
            None => devices
                .iter()
                .map(|device| evaluate::on_rows(data, device, |part| &part.test))
                .collect::<Result<_>>()?,
            Some(stream) => {
                facts.holdout = Holdout::File(stream.name().into());
                let (tests, totals) = evaluate::on_file(stream, &devices)?;
                facts.test_rows = totals.rows - totals.unlabelled - totals.unscored;
                facts.unlabelled_rows += totals.unlabelled;
                facts.unscored_rows += totals.unscored;
                tests
            }
        };
        let summarise = |((saved, finished), test): ((&'a Saved, Finished), _)| {
            let device = saved.device();
            let (train, base) = rayon::join(
                || evaluate::on_rows(data, &device, |part| &part.train),
                || ModelSummary::new(saved),
            );
            let twin =
                finished.float_twin.as_ref().map(|file| Device::load(file, None)).transpose()?;
            Ok(ModelSummary {
                training: Some(finished.training),
                data: Some(facts.clone()),
                train: train?,
                test,
                fixed_point: twin
                    .map(|float| evaluate::rounding(data, &device, &float))
                    .transpose()?,
                example: self
                    .example
                    .as_ref()
                    .map(|readings| builtin::classify(saved, readings))
                    .transpose()?,
                ..base
            })
        };
        let summaries = saved.iter().zip(self.models).zip(tests).map(summarise).collect();
        // Handing a large table back to the allocator would only delay the exit.
        std::mem::forget(self.data);
        summaries
    }
}

fn options(args: &Fit, earlier: Option<&Saved>) -> Result<Options> {
    let mut kind = args.model.map(Kind::from);
    let fixed = args.arithmetic.map_or(earlier.is_some_and(|model| model.head.fixed), |chosen| {
        chosen == Arithmetic::Fixed
    });
    let learnable = args.learnable
        || !args.classic && earlier.is_some_and(|model| model.rows_learned.is_some());
    if learnable && fixed {
        if kind == Some(Kind::Probit) {
            let message =
                "a fixed-point probit cannot learn; use --arithmetic float or --model winnow";
            return Err(Cli::command()
                .error(clap::error::ErrorKind::ArgumentConflict, message)
                .into());
        }
        if kind.replace(Kind::Winnow).is_none() {
            progress::note("note: a fixed-point probit cannot learn, so only Winnow is fitted");
        }
    }
    Ok(Options {
        kind,
        classic: args.classic,
        epochs: args.epochs.map(|epochs| epochs as usize),
        alpha: args.alpha,
        penalty: args.penalty,
        rules: args.rules == Rules::Auto && args.penalty != Penalty::None,
        max_bytes: args.max_bytes,
        promise: args.false_alarm.map(Promise::FalseAlarm).or(args.min_recall.map(Promise::Recall)),
        fixed,
        learnable,
        seed: args.seed,
    })
}

pub fn run(args: &Fit) -> Result<()> {
    let earlier = args.like.as_ref().map(|path| Saved::open(path, None)).transpose()?;
    let options = options(args, earlier.as_ref())?;
    let inputs: Vec<&Path> =
        [&args.data, &args.test].into_iter().filter_map(Option::as_deref).collect();
    output::check(
        &[Some(&*args.out), args.shown.report.as_deref()].into_iter().flatten().collect::<Vec<_>>(),
        &inputs,
    )?;
    let mut intake = Intake {
        choices: args.choices.clone(),
        inputs: None,
        holdout: args.holdout,
        dates: args.dates,
        memory: args.memory.saturating_mul(1 << 20),
        seed: args.seed,
    };
    if let Some((path, earlier)) = args.like.as_ref().zip(earlier) {
        ensure!(
            earlier.named,
            "{} has no names; give --like the file that `fit` wrote",
            path.display()
        );
        let label = &earlier.schema().label;
        intake.choices.target.get_or_insert(label.column.clone());
        intake.choices.positive.get_or_insert(label.classes[1].clone());
        intake.inputs = Some(earlier.schema().inputs.clone());
    }
    let runs = match &args.data {
        None => builtin::runs(&intake, &options)?,
        Some(path) => {
            let hints = args.reading.hints(intake.choices.target.clone());
            let test = args.test.as_ref().map(|path| Reader::open(path, &hints)).transpose()?;
            let run = Run::new(Reader::open(path, &hints)?, test, &intake, &options)?;
            if !run.giveaways.is_empty() {
                progress::note(format_args!(
                    "warning: {} alone predicts the label perfectly; if the device cannot know it in advance, leave it out with --ignore",
                    words::listed(run.giveaways.iter().map(|name| words::quoted(name)), 5)
                ));
            }
            vec![run]
        }
    };

    progress::stage("measuring");
    let file = model::join(runs.iter().flat_map(|run| &run.models).map(|model| &model.file[..]));
    let (saved, mut models) = (Saved::all(&file)?, Vec::new());
    for run in runs {
        let own = &saved[models.len()..][..run.models.len()];
        models.extend(run.summarise(own)?);
    }
    output::write(&args.out, &file)?;
    let form = if args.like.is_some() { "--bin update.bin" } else { "--rust model.rs" };
    let next = format!("trainer export {} {form}", text::shell_word(&args.out.to_string_lossy()));
    super::show(&Summary { models }, &args.shown, &args.out, Some(&next))
}
