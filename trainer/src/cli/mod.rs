//! The commands. Each reads its inputs, calls the library, and prints.

mod args;
mod fit;
mod learn;
mod predict;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
pub use args::Cli;
use args::{Command, Export, Job, ModelFile, Shown};
use clap::CommandFactory;

use crate::dataset::Facts;
use crate::evaluate::{self, Stream};
use crate::model::Saved;
use crate::read::Reader;
use crate::summary::{ModelSummary, Summary, terminal};
use crate::{export, output, progress, report, text};

/// Runs a command, and reports any error on standard error.
pub fn run(cli: Cli) -> ExitCode {
    progress::start();
    let result = match cli.command {
        Command::Fit(args) => fit::run(&args),
        Command::Predict { job, explain } => predict::run(&job, explain),
        Command::Eval { job, shown } => eval(&job, &shown),
        Command::Inspect { model, json } => inspect(&model, json),
        Command::Export(args) => export(&args),
        Command::Learn { job, out } => learn::run(&job, &out),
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

/// Writes any report, and prints the summary.
fn show(summary: &Summary, shown: &Shown, model: &Path, next: Option<&str>) -> Result<()> {
    if let Some(path) = &shown.report {
        let words =
            std::env::args_os().skip(1).map(|word| text::shell_word(&word.to_string_lossy()));
        let command = ["trainer".into()].into_iter().chain(words).collect::<Vec<_>>().join(" ");
        output::write(path, report::page(summary, &command, &model.to_string_lossy()).as_bytes())?;
    }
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
    fn stream(&self, saved: &Saved, labelled: bool) -> Result<Stream> {
        progress::stage("scoring");
        let reader = Reader::open(&self.data, &self.reading.hints(saved.schema().names()))?;
        // Nothing says which level has which index, so a log's own codes would be misread.
        let holds_indices = reader
            .layout
            .names
            .iter()
            .zip(1..)
            .all(|(name, at)| *name == format!("c{at}") || name == "label");
        ensure!(
            saved.named || holds_indices || !saved.model.bits.tests_levels(),
            "{} has no names for its categories' levels; use the file that `fit` wrote, or give each level's index in a file with no header",
            self.model.path.display()
        );
        Stream::new(reader, saved.schema(), saved.named, labelled)
    }
}

fn check_all_scored(unscored: usize) -> Result<()> {
    ensure!(unscored == 0, "{} could not be scored", text::counted(unscored, "row"));
    Ok(())
}

fn eval(job: &Job, shown: &Shown) -> Result<()> {
    output::check(shown.report.as_deref().as_slice(), &[&job.model.path, &job.data])?;
    let mut models = job.model.open_all()?;
    // Only the report has room for a second model, and only one that takes the same inputs.
    let compares =
        shown.report.is_some() && models.iter().all(|model| model.schema() == models[0].schema());
    models.truncate(if compares { 2 } else { 1 });
    let stream = job.stream(&models[0], true)?;
    let file = stream.name().to_owned();
    let (metrics, totals) =
        evaluate::on_file(stream, &models.iter().map(Saved::device).collect::<Vec<_>>())?;
    let Some(classes) = metrics[0].as_ref().map(evaluate::Metrics::classes) else {
        bail!("{file} has no labelled row that can be scored");
    };
    let facts = Facts {
        file,
        classes,
        rows: totals.rows,
        unlabelled_rows: totals.unlabelled,
        unscored_rows: totals.unscored,
        ..Facts::default()
    };
    let summarise = |(saved, test)| ModelSummary {
        data: Some(facts.clone()),
        test,
        ..ModelSummary::new(saved)
    };
    show(
        &Summary { models: models.iter().zip(metrics).map(summarise).collect() },
        shown,
        &job.model.path,
        None,
    )?;
    check_all_scored(totals.unscored)
}

fn inspect(model: &ModelFile, json: bool) -> Result<()> {
    let models = model.open_all()?;
    let summary = Summary { models: models.iter().map(ModelSummary::new).collect() };
    if json { print_json(&summary) } else { print(&terminal::inspection(&summary)) }
}

fn export(args: &Export) -> Result<()> {
    let paths: Vec<&Path> =
        [&args.rust, &args.c, &args.bin].into_iter().filter_map(Option::as_deref).collect();
    output::check(&paths, &[&args.model.path])?;
    let saved = args.model.open()?;
    let mut files = Vec::new();
    if let Some(path) = &args.rust {
        files.push((
            path,
            export::rust(
                &saved,
                export::Style { table_bits: args.table_bits, compact: args.compact },
            )?
            .into_bytes(),
        ));
    }
    if let Some(path) = &args.c {
        files.push((
            path,
            export::c(&saved, &path.file_stem().unwrap_or_default().to_string_lossy())?
                .into_bytes(),
        ));
    }
    files.extend(args.bin.iter().map(|path| (path, saved.bare.clone())));
    for (path, bytes) in files {
        output::write(path, &bytes)?;
        let (kind, size) =
            (crate::model::kind_name(saved.model.kind), text::counted(saved.bare.len(), "byte"));
        progress::note(format_args!("wrote {}: the {kind} model, {size}", path.display()));
    }
    Ok(())
}
