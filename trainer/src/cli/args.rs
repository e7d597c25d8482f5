//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use infer_core::format::Kind;

use crate::dataset::DateOrder;
use crate::fit::Penalty;
use crate::read::{Decimal, Hints};
use crate::schema::Choices;

#[derive(Debug, Parser)]
#[command(
    name = "trainer",
    version,
    about = "Fits a yes/no classifier to a data file, for a microcontroller to run"
)]
#[command(after_help = "Examples:
  trainer fit --out model.bin                           try it on the built-in data
  trainer fit pump.csv --target fault --out model.bin   fit your own log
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
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(trainer completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Algorithm {
    Winnow,
    Probit,
}

impl From<Algorithm> for Kind {
    fn from(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Winnow => Self::Winnow,
            Algorithm::Probit => Self::Probit,
        }
    }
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
    /// The data file, or - for standard input
    pub data: PathBuf,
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
}

impl Reading {
    pub fn hints(&self, names: impl IntoIterator<Item = String>) -> Hints {
        Hints {
            decimal: self.decimal,
            sheet: self.sheet.clone(),
            skip_ragged: self.skip_ragged,
            names: names.into_iter().collect(),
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
}

#[derive(Debug, Args)]
pub struct Fit {
    /// CSV or other delimited text, ARFF, svmlight or xlsx, gzipped or not; - for standard input.
    /// Without it, the built-in data is used
    pub data: Option<PathBuf>,
    /// Where to write the model file
    #[arg(long, value_name = "F.bin", help_heading = "Output")]
    pub out: PathBuf,
    #[command(flatten)]
    pub shown: Shown,

    /// The share of rows kept out of every fitting decision, to test on
    #[arg(long, value_name = "FRACTION", default_value_t = 0.2, value_parser = holdout, help_heading = "Testing")]
    pub holdout: f64,
    /// Test on this file instead, and fit on all of DATA
    #[arg(long, value_name = "FILE", requires = "data", help_heading = "Testing")]
    pub test: Option<PathBuf>,
    /// The same data, flags and seed give the same bytes
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Testing")]
    pub seed: u64,

    /// Fit only this model
    #[arg(long, value_name = "KIND", help_heading = "Fitting")]
    pub model: Option<Algorithm>,
    /// Whether to learn conditions such as `torque > 61 and speed <= 1380`
    #[arg(long, default_value = "auto", help_heading = "Fitting")]
    pub rules: Rules,
    /// Probit's ridge; none is plain maximum likelihood, with standard errors and no rules
    #[arg(long, value_name = "auto|none|X", default_value = "auto", value_parser = penalty, help_heading = "Fitting")]
    pub penalty: Penalty,
    /// Use the textbook algorithms: Littlestone's Winnow, and a simplex for probit
    #[arg(long, conflicts_with = "penalty", help_heading = "Fitting")]
    pub classic: bool,
    /// Winnow's passes over the rows, and the classic simplex's rounds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000), help_heading = "Fitting")]
    pub epochs: Option<u32>,
    /// The factor by which Winnow changes a weight
    #[arg(long, value_name = "X", value_parser = alpha, help_heading = "Fitting")]
    pub alpha: Option<f64>,
    /// Set the threshold to keep false alarms under this rate, with 95% confidence
    #[arg(long, value_name = "RATE", value_parser = rate, help_heading = "Fitting")]
    pub false_alarm: Option<f64>,
    /// Set the threshold to keep recall above this rate, with 95% confidence
    #[arg(long, value_name = "RATE", value_parser = rate, conflicts_with = "false_alarm", help_heading = "Fitting")]
    pub min_recall: Option<f64>,

    /// The most bytes that `export --bin` may write
    #[arg(long, value_name = "N", help_heading = "Device")]
    pub max_bytes: Option<usize>,
    /// What the device computes in; choose fixed for a core with no float unit [default: float]
    #[arg(long, help_heading = "Device")]
    pub arithmetic: Option<Arithmetic>,
    /// Keep what `learn` needs to follow drift
    #[arg(long, conflicts_with = "classic", help_heading = "Device")]
    pub learnable: bool,
    /// Use this earlier model's inputs, category codes and arithmetic, so that its firmware accepts the new one
    #[arg(long, value_name = "MODEL", requires = "data", conflicts_with_all = ["features", "categorical"], help_heading = "Device")]
    pub like: Option<PathBuf>,

    #[command(flatten)]
    pub reading: Reading,
    /// How to read 01/02/2024, where the file leaves doubt
    #[arg(long, value_name = "ORDER", help_heading = "Reading")]
    pub dates: Option<DateOrder>,
    /// Beyond this many MiB, the parsed rows go to a temporary file
    #[arg(long, value_name = "MIB", default_value_t = 256, help_heading = "Reading")]
    pub memory: usize,
    #[command(flatten)]
    pub columns: Columns,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Columns")]
#[group(requires = "data")]
pub struct Columns {
    /// The label column
    #[arg(long, value_name = "COL")]
    pub target: Option<String>,
    /// The label value that counts as class 1; all others are class 0
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// Use only these columns, even ones that would be left out
    #[arg(long, value_name = "A,B")]
    pub features: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B")]
    pub ignore: Vec<String>,
    /// Columns whose numbers are really codes
    #[arg(long, value_name = "A,B")]
    pub categorical: Vec<String>,
}

impl From<Columns> for Choices {
    fn from(Columns { target, positive, features, ignore, categorical }: Columns) -> Self {
        Self { target, positive, features, ignore, categorical }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Rules {
    Auto,
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Arithmetic {
    Float,
    Fixed,
}

#[derive(Debug, Args)]
#[command(group = clap::ArgGroup::new("output").required(true).multiple(true))]
pub struct Export {
    #[command(flatten)]
    pub model: ModelFile,
    /// Rust source with named inputs, to compile into firmware
    #[arg(long, value_name = "F.rs", group = "output")]
    pub rust: Option<PathBuf>,
    /// A C header with the model's bytes and its input indices
    #[arg(long, value_name = "F.h", group = "output")]
    pub c: Option<PathBuf>,
    /// The model alone, without names, to send to a device
    #[arg(long, value_name = "F.bin", group = "output")]
    pub bin: Option<PathBuf>,
    /// For packed inputs: look up this many bits at a time, which trades flash for speed
    #[arg(long, value_name = "4..8", value_parser = clap::value_parser!(u8).range(4..=8), requires = "rust")]
    pub table_bits: Option<u8>,
    /// Keep loops as loops: less flash and more instructions
    #[arg(long, requires = "rust")]
    pub compact: bool,
}

fn number(text: &str, valid: impl Fn(f64) -> bool, expected: &str) -> Result<f64, String> {
    let value = text
        .strip_suffix('%')
        .map_or(text.parse(), |percent| percent.parse().map(|x: f64| x / 100.0));
    value.ok().filter(|&value| valid(value)).ok_or(format!("expected {expected}"))
}

fn holdout(text: &str) -> Result<f64, String> {
    number(
        text,
        |x| (0.0..1.0).contains(&x),
        "a fraction from 0 up to but not including 1, such as 0.2",
    )
}

fn rate(text: &str) -> Result<f64, String> {
    number(text, |x| x > 0.0 && x < 1.0, "a rate between 0 and 1, such as 0.01 or 1%")
}

fn alpha(text: &str) -> Result<f64, String> {
    number(text, |x| (1.001..=1000.0).contains(&x), "a factor above 1, from 1.001 to 1000")
}

fn penalty(text: &str) -> Result<Penalty, String> {
    match text {
        "auto" => Ok(Penalty::Auto),
        "none" => Ok(Penalty::None),
        _ => number(text, |x| (0.0..=1e12).contains(&x), "auto, none, or a number from 0 to 1e12")
            .map(|strength| if strength == 0.0 { Penalty::None } else { Penalty::Fixed(strength) }),
    }
}
