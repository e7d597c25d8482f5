//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::fit_args::Fit;
use super::values::Algorithm;
use crate::read::{Decimal, Hints};

#[derive(Debug, Parser)]
#[command(
    name = "trainer",
    version,
    about = "Fits a classifier to your recordings, for a microcontroller to run"
)]
#[command(after_help = "Examples:
  trainer fit --out model.bin                           try it on the built-in data
  trainer fit gestures/ --out model.bin                 fit a folder of recordings
  trainer fit pump.csv --target fault --out model.bin   fit a log with a label column
  trainer predict model.bin new.csv                     score new rows as the device would
  trainer export model.bin --rust src/pump.rs           bake the model into firmware")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Fit Winnow and probit, print a summary, and write the model file
    #[command(after_help = "Examples:
  trainer fit pump.csv --target fault --out model.bin --report report.html
  trainer fit gestures/ --out model.bin --max-ram 384
  trainer fit healthy.csv --anomaly --out model.bin --false-alarm 1/day
  trainer fit pump.csv --target fault --out model.bin --false-alarm 0.01
  trainer fit pump.csv --target fault --out model.bin --arithmetic fixed --max-bytes 256
  trainer fit mroz.csv --target inlf --out model.bin --model probit --penalty none --holdout 0")]
    Fit(Box<Fit>),
    /// Print class, score and probability for each row, as CSV
    #[command(after_help = "Example:\n  trainer predict model.bin new.csv --explain")]
    Predict {
        #[command(flatten)]
        job: Job,
        /// Add the three largest contributions to each score
        #[arg(long)]
        explain: bool,
    },
    /// Print metrics and the confusion table on labelled rows
    #[command(after_help = "Example:\n  trainer eval model.bin field.csv --report report.html")]
    Eval {
        #[command(flatten)]
        job: Job,
        #[command(flatten)]
        shown: Shown,
    },
    /// Print a model's inputs, rules, weights, threshold and size
    #[command(after_help = "Example:\n  trainer inspect model.bin --model winnow")]
    Inspect {
        #[command(flatten)]
        model: ModelFile,
        /// Print one JSON object instead
        #[arg(long)]
        json: bool,
    },
    /// Write one model as Rust, as a C header, or as bytes for a device
    #[command(after_help = "Examples:
  trainer export model.bin --rust src/pump.rs
  trainer export model.bin --c-standalone pump.h
  trainer export model.bin --c pump.h --bin update.bin")]
    Export(Export),
    /// Replay the on-device update over labelled rows
    #[command(after_help = "Example:\n  trainer learn model.bin field.csv --out learned.bin")]
    Learn {
        #[command(flatten)]
        job: Job,
        /// Where to write the model that has learned
        #[arg(long, value_name = "F.bin")]
        out: PathBuf,
        #[command(flatten)]
        overwrite: Overwrite,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(trainer completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct ModelFile {
    /// A file that `fit`, `learn` or `export --bin` wrote
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Use this model instead of the file's primary one
    #[arg(long = "model", value_name = "KIND")]
    pub kind: Option<Algorithm>,
}

/// A model, and rows to run it on.
#[derive(Debug, Args)]
pub struct Job {
    #[command(flatten)]
    pub model: ModelFile,
    /// Files or folders, or - for standard input; CLASS=PATH names the class
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Reading {
    /// The decimal mark, where the file leaves doubt
    #[arg(long, value_name = "MARK", help_heading = "Reading")]
    pub decimal: Option<Decimal>,
    /// The sheet of an xlsx workbook
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    pub sheet: Option<String>,
    /// Pass over lines with too few or too many cells, such as console messages or a cut last line
    #[arg(long, help_heading = "Reading")]
    pub skip_ragged: bool,
    /// More spellings of a missing reading, such as -999,ovf
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading")]
    #[arg(allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// The class of rows whose label is blank
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true, help_heading = "Reading")]
    pub unlabelled: Option<String>,
}

impl Reading {
    pub fn hints(&self) -> Hints {
        Hints {
            decimal: self.decimal,
            sheet: self.sheet.clone(),
            skip_ragged: self.skip_ragged,
            missing: self.missing.clone(),
            ..Hints::default()
        }
    }
}

#[derive(Debug, Args)]
pub struct Shown {
    /// Also write a self-contained page with plots
    #[arg(long, value_name = "F.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Print one JSON object instead of the summary
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    #[command(flatten)]
    pub overwrite: Overwrite,
}

#[derive(Debug, Args)]
pub struct Overwrite {
    /// Replace an output file that trainer did not write
    #[arg(long, help_heading = "Output")]
    pub force: bool,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("output").required(true).multiple(true))]
#[command(group = clap::ArgGroup::new("source").multiple(true))]
pub struct Export {
    #[command(flatten)]
    pub model: ModelFile,
    /// Rust source with named inputs, to compile into firmware
    #[arg(long, value_name = "F.rs", groups = ["output", "source"])]
    pub rust: Option<PathBuf>,
    /// One C header that needs no library, for any C or C++ compiler
    #[arg(long, value_name = "F.h", groups = ["output", "source"])]
    pub c_standalone: Option<PathBuf>,
    /// A C header with the model's bytes, for the C library
    #[arg(long, value_name = "F.h", group = "output")]
    pub c: Option<PathBuf>,
    /// The model alone, without names, to send to a device
    #[arg(long, value_name = "F.bin", group = "output")]
    pub bin: Option<PathBuf>,
    /// For packed inputs: look up this many bits at a time, which trades flash for speed
    #[arg(long, value_name = "4..8", requires = "source")]
    #[arg(value_parser = clap::value_parser!(u8).range(4..=8))]
    pub table_bits: Option<u8>,
    /// Keep loops as loops: less flash and more instructions
    #[arg(long, requires = "rust")]
    pub compact: bool,
    #[command(flatten)]
    pub overwrite: Overwrite,
}
