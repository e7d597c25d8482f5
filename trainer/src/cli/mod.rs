//! The commands. Each reads its inputs, calls the library, and prints.

mod args;
mod eval;
mod export;
mod fit;
mod fit_args;
mod learn;
mod predict;
mod values;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
pub use args::Cli;
use args::{Command, Job, ModelFile, Shown};
use clap::CommandFactory;

use crate::evaluate::{Feed, Needs};
use crate::model::Saved;
use crate::read::Hints;
use crate::recording::Files;
use crate::summary::{self, ModelSummary, Summary, terminal};
use crate::{output, progress, report, text};

/// Runs a command, and reports any error on standard error.
pub fn run(cli: Cli) -> ExitCode {
    progress::start();
    let result = match cli.command {
        Command::Fit(args) => fit::run(&args),
        Command::Predict { job, explain } => predict::run(&job, explain),
        Command::Eval { job, shown } => eval::run(&job, &shown),
        Command::Inspect { model, json } => inspect(&model, json),
        Command::Export(args) => export::run(&args),
        Command::Learn { job, out, overwrite } => learn::run(&job, &out, overwrite.force),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "trainer", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    };
    progress::finish();
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    progress::note(format_args!("error: {error:#}"));
    ExitCode::FAILURE
}

fn print(text: &str) -> Result<()> {
    progress::finish();
    Ok(anstream::stdout().lock().write_all(text.as_bytes())?)
}

fn print_json(summary: &Summary) -> Result<()> {
    print(&(serde_json::to_string_pretty(summary)? + "\n"))
}

/// Writes any report and any new `file` for the model at `path`, and prints the summary.
fn deliver(
    summary: &Summary,
    shown: &Shown,
    path: &Path,
    file: Option<&[u8]>,
    next: Option<&str>,
) -> Result<()> {
    let words = std::env::args_os().skip(1).map(|word| text::shell_word(&word.to_string_lossy()));
    let command = ["trainer".into()].into_iter().chain(words).collect::<Vec<_>>().join(" ");
    let page =
        shown.report.as_ref().map(|_| report::page(summary, &command, &path.to_string_lossy()));
    let report = shown.report.as_deref().zip(page.as_deref().map(str::as_bytes));
    output::write(&file.map(|file| (path, file)).into_iter().chain(report).collect::<Vec<_>>())?;
    if shown.json { print_json(summary) } else { print(&terminal::results(summary, next)) }
}

impl ModelFile {
    fn open(&self) -> Result<Saved> {
        Saved::open(&self.path, self.kind.map(Into::into))
    }

    /// The chosen model, or else all of them.
    fn open_all(&self) -> Result<Vec<Saved>> {
        if self.kind.is_some() { Ok(vec![self.open()?]) } else { Saved::open_all(&self.path) }
    }
}

impl Job {
    fn files(&self, saved: &Saved) -> Result<Files> {
        Files::find(
            &self.data,
            &Hints { names: saved.schema().names().collect(), ..self.reading.hints() },
        )
    }

    fn feed<'a>(&self, files: &'a Files, saved: &Saved, labels: bool) -> Result<Feed<'a>> {
        progress::stage("scoring");
        let hints = Hints { live: !labels, ..self.reading.hints() };
        let needs = Needs { labels, unlabelled: self.reading.unlabelled.clone() };
        Ok(Feed::new(files, &hints, saved, &needs)?.with_codes(hints.missing_codes()))
    }
}

fn check_all_scored(unscored: usize) -> Result<()> {
    ensure!(unscored == 0, "{} could not be scored", text::counted(unscored, "row"));
    Ok(())
}

fn inspect(model: &ModelFile, json: bool) -> Result<()> {
    let models = model.open_all()?;
    let summary = Summary { models: models.iter().map(ModelSummary::new).collect() };
    if json { print_json(&summary) } else { print(&summary::inspection(&summary)) }
}
