//! `trainer fit`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::CommandFactory;
use infer_core::format::Kind;

use super::args::{Arithmetic, Cli, Fit, Rules};
use crate::dataset::Intake;
use crate::fit::{Options, Penalty, Promise};
use crate::model::Saved;
use crate::pipeline::{self, Run, builtin};
use crate::read::Reader;
use crate::{output, progress, text};

fn options(args: &Fit, earlier: Option<&Saved>) -> Result<Options> {
    let mut kind = args.model.map(Kind::from);
    let fixed = args.arithmetic.map_or(earlier.is_some_and(|saved| saved.model.fixed), |chosen| {
        chosen == Arithmetic::Fixed
    });
    let learnable = args.learnable
        || !args.classic && earlier.is_some_and(|model| model.rows_learned().is_some());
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
        choices: args.columns.clone().into(),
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
        let label = &earlier.schema().target;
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
                    text::listed(run.giveaways.iter().map(|name| text::quoted(name)), 5)
                ));
            }
            vec![run]
        }
    };

    let form = if args.like.is_some() { "--bin update.bin" } else { "--rust model.rs" };
    let next = format!("trainer export {} {form}", text::shell_word(&args.out.to_string_lossy()));
    pipeline::assemble(runs, |file, summary| {
        output::write(&args.out, file)?;
        super::show(summary, &args.shown, &args.out, Some(&next))
    })
}
