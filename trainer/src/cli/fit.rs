//! `trainer fit`.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use infer_core::format::Kind;

use super::args::Cli;
use super::fit_args::{Columns, Fit, Fitting, Streams, Threshold};
use super::values::{Arithmetic, Switch};
use crate::fit::{Options, Penalty, Stages};
use crate::model::{Promise, Saved};
use crate::pipeline::{self, Request, Run, builtin};
use crate::recording::{Files, Intake};
use crate::schema::Choices;
use crate::windows::{Window, Wish};
use crate::{output, progress, text};

fn conflict(message: &str) -> anyhow::Error {
    Cli::command().error(clap::error::ErrorKind::ArgumentConflict, message).into()
}

fn options(args: &Fit, earlier: Option<&Saved>) -> Result<Options> {
    let Fitting { model, rules, ramps, penalty, classic, epochs, alpha } = args.fitting;
    let Threshold { false_alarm, min_recall, probability } = args.threshold;
    let fixed = match args.device.arithmetic {
        Some(chosen) => chosen == Arithmetic::Fixed,
        None => earlier.is_some_and(|saved| saved.model.fixed),
    };
    let was_learnable = earlier.is_some_and(|saved| saved.rows_learned().is_some());
    let learnable = args.device.learnable || was_learnable && !classic;
    let mut kind = model.map(Kind::from);
    if learnable && fixed {
        match kind.replace(Kind::Winnow) {
            Some(Kind::Probit) => {
                return Err(conflict(
                    "a fixed-point probit cannot learn; use --arithmetic float or --model winnow",
                ));
            }
            Some(Kind::Winnow) => {}
            None => {
                progress::note("note: a fixed-point probit cannot learn, so only Winnow is fitted")
            }
        }
    }
    let rules = rules == Switch::Auto && penalty != Penalty::None;
    Ok(Options {
        kind,
        classic,
        epochs: epochs.map(|epochs| epochs as usize),
        alpha,
        penalty,
        rules,
        stages: Stages { limits: true, ramps: rules && ramps == Switch::Auto && !learnable },
        missing_codes: args.reading.hints().missing_codes(),
        max_bytes: args.device.max_bytes,
        promise: false_alarm.or(min_recall.map(Promise::Recall)),
        threshold: probability,
        smooth: args.streams.smooth == Some(Switch::Auto),
        fixed,
        learnable,
        seed: args.testing.seed,
        ..Options::default()
    })
}

fn intake(args: &Fit) -> Intake {
    let Columns { target, classes_from, positive, anomaly, normal, features, ignore, categorical } =
        &args.columns;
    Intake {
        choices: Choices {
            target: target.clone(),
            positive: positive.clone(),
            unlabelled: args.reading.unlabelled.clone(),
            anomaly: *anomaly || normal.is_some(),
            normal: normal.clone(),
            features: features.clone(),
            ignore: ignore.clone(),
            categorical: categorical.clone(),
            group: args.testing.group.clone(),
        },
        like: None,
        classes_from: *classes_from,
        group_pattern: args.testing.group_pattern.clone(),
        rate: args.rate,
        holdout: args.testing.holdout,
        dates: args.dates,
        memory: args.memory.saturating_mul(1 << 20),
        seed: args.testing.seed,
    }
}

fn request(args: &Fit) -> Result<Request> {
    let like = args.device.like.as_ref();
    let earlier = like.map(|path| Saved::open(path, None)).transpose()?;
    let mut hints = args.reading.hints();
    hints.names.extend(args.columns.target.clone());
    let options = options(args, earlier.as_ref())?;
    let Streams { window, hop, .. } = args.streams;
    if window == Some(Window::Off) && hop.is_some() {
        return Err(conflict("--hop needs windows; leave it out, or leave out --window off"));
    }
    let request = Request {
        hints,
        intake: intake(args),
        options,
        wish: Wish { window: window.unwrap_or_default(), hop, is_needed: false },
        max_ram: args.device.max_ram,
        max_instructions: args.device.max_instructions,
        core: args.device.core,
        ..Request::default()
    };
    match like.zip(earlier) {
        Some((path, earlier)) => request.like(&earlier).with_context(|| path.display().to_string()),
        None => Ok(request),
    }
}

pub fn run(args: &Fit) -> Result<()> {
    let request = request(args)?;
    let find =
        |paths: &[_]| (!paths.is_empty()).then(|| Files::find(paths, &request.hints)).transpose();
    let (files, test) = (find(&args.data)?, find(&args.testing.test)?);
    let data = files.iter().chain(&test).flat_map(Files::paths);
    let inputs: Vec<&Path> = data.chain(args.device.like.as_deref()).collect();
    let outputs: Vec<&Path> =
        [&args.out].into_iter().chain(&args.shown.report).map(AsRef::as_ref).collect();
    output::check(&outputs, &inputs, args.shown.overwrite.force)?;

    let runs = match &files {
        None => builtin::runs(&request)?,
        Some(files) => {
            let run = Run::new(files, test, &request)?;
            run.warnings()
                .iter()
                .for_each(|warning| progress::note(format_args!("warning: {warning}")));
            vec![run]
        }
    };
    let form = if args.device.like.is_some() {
        "--bin update.bin"
    } else {
        "--rust model.rs --c-standalone model.h"
    };
    let next = format!("trainer export {} {form}", text::shell_word(&args.out.to_string_lossy()));
    pipeline::assemble(runs, |file, summary| {
        super::deliver(summary, &args.shown, &args.out, Some(file), Some(&next))
    })
}
