//! The flags of `trainer fit`.

use std::path::PathBuf;

use clap::Args;
use regex_lite::Regex;

use super::args::{Reading, Shown};
use super::values::{self, Algorithm, Arithmetic, Switch};
use crate::fit::Penalty;
use crate::model::Promise;
use crate::model::cost::Core;
use crate::read::time::DateOrder;
use crate::recording::ClassesFrom;
use crate::windows::{Length, Window};

#[derive(Debug, Args)]
pub struct Fit {
    /// Files or folders of CSV, serial captures, JSON Lines, ARFF, svmlight or xlsx, gzipped or
    /// not; - for standard input; CLASS=PATH to name the class. With none, the built-in data
    pub data: Vec<PathBuf>,
    /// Where to write the model file
    #[arg(long, value_name = "F.bin", help_heading = "Output")]
    pub out: PathBuf,
    #[command(flatten)]
    pub shown: Shown,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub streams: Streams,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    pub fitting: Fitting,
    #[command(flatten)]
    pub threshold: Threshold,
    #[command(flatten)]
    pub device: Device,
    #[command(flatten)]
    pub reading: Reading,
    /// How to read 01/02/2024, where the file leaves doubt
    #[arg(long, value_name = "ORDER", help_heading = "Reading")]
    pub dates: Option<DateOrder>,
    /// Samples a second, where the files have no clock
    #[arg(long, value_name = "HZ", value_parser = values::hertz, help_heading = "Reading")]
    pub rate: Option<f64>,
    /// Beyond this many MiB, the parsed rows go to a temporary file
    #[arg(long, value_name = "MIB", default_value_t = 256, help_heading = "Reading")]
    pub memory: usize,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Classes and columns")]
#[group(requires = "data")]
pub struct Columns {
    /// The label column
    #[arg(long, value_name = "COL")]
    pub target: Option<String>,
    /// Take the classes from the files' folders, or from their names
    #[arg(long, value_name = "SOURCE", conflicts_with = "target")]
    pub classes_from: Option<ClassesFrom>,
    /// The labels that count as class 1; all others are class 0
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// Learn what is normal, with no fault recorded
    #[arg(long, conflicts_with = "positive")]
    pub anomaly: bool,
    /// The same, on the rows of this class; the others are tested against
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true, conflicts_with = "positive")]
    pub normal: Option<String>,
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

#[derive(Debug, Args)]
#[command(next_help_heading = "Streams")]
#[group(requires = "data")]
pub struct Streams {
    /// Classify windows of this many samples or seconds [default: auto where files or folders name
    /// the classes, and otherwise off]
    #[arg(long, value_name = "N|2.5s|auto|off", value_parser = values::window)]
    pub window: Option<Window>,
    /// From one verdict to the next [default: about half a window]
    #[arg(long, value_name = "N|0.5s", value_parser = values::length)]
    pub hop: Option<Length>,
    /// Whether to steady named classes over time [default: off]
    #[arg(long)]
    pub smooth: Option<Switch>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Testing")]
pub struct Testing {
    /// The share of rows kept out of every fitting decision, to test on
    #[arg(long, value_name = "FRACTION", default_value_t = 0.2, value_parser = values::holdout)]
    pub holdout: f64,
    /// Test on this file or folder instead, and fit on all of DATA; may be repeated
    #[arg(long, value_name = "PATH", requires = "data")]
    pub test: Vec<PathBuf>,
    /// Keep rows with the same value here, such as a machine or a subject, on one side of every
    /// split
    #[arg(long, value_name = "COL", requires = "data")]
    pub group: Option<String>,
    /// The same for files whose names give the same first match, such as '^[^-]+'
    #[arg(long, value_name = "REGEX", requires = "data", conflicts_with = "group")]
    pub group_pattern: Option<Regex>,
    /// The same data, flags and seed give the same bytes
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Fitting")]
pub struct Fitting {
    /// Fit only this model
    #[arg(long, value_name = "KIND")]
    pub model: Option<Algorithm>,
    /// Whether to learn conditions such as `torque > 61 and speed <= 1380`
    #[arg(long, default_value = "auto")]
    pub rules: Switch,
    /// Whether to learn ramps such as `max(0, 3 × torque - speed + 1200)`; --rules off turns them
    /// off too
    #[arg(long, default_value = "auto")]
    pub ramps: Switch,
    /// Probit's ridge; none is plain maximum likelihood, with standard errors and no rules
    #[arg(long, value_name = "auto|none|X", default_value = "auto", value_parser = values::penalty)]
    pub penalty: Penalty,
    /// Use the textbook algorithms: Littlestone's Winnow, and a simplex for probit
    #[arg(long, conflicts_with = "penalty")]
    pub classic: bool,
    /// Winnow's passes over the rows, and the classic simplex's rounds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub epochs: Option<u32>,
    /// The factor by which Winnow changes a weight
    #[arg(long, value_name = "X", value_parser = values::alpha)]
    pub alpha: Option<f64>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Threshold")]
#[group(multiple = false)]
pub struct Threshold {
    /// Keep false alarms under this share of rows, or this many in a time, with 95% confidence
    #[arg(long, value_name = "0.01|1/day", value_parser = values::budget)]
    pub false_alarm: Option<Promise>,
    /// Keep recall above this rate, with 95% confidence
    #[arg(long, value_name = "RATE", value_parser = values::share)]
    pub min_recall: Option<f64>,
    /// Turn the class at this probability, with no promise
    #[arg(long = "threshold", value_name = "P", value_parser = values::probability)]
    pub probability: Option<f64>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Device")]
pub struct Device {
    /// The most bytes that `export --bin` may write
    #[arg(long, value_name = "N")]
    pub max_bytes: Option<usize>,
    /// The most bytes of state that a stream may hold
    #[arg(long, value_name = "N")]
    pub max_ram: Option<usize>,
    /// The most instructions that the Rust export may take for the class, as a mean for each row or
    /// sample
    #[arg(long, value_name = "N")]
    pub max_instructions: Option<usize>,
    /// The core that they are counted on [default: m0 for fixed point, and otherwise m4f]
    #[arg(long)]
    pub core: Option<Core>,
    /// What the device computes in; choose fixed for a core with no float unit [default: float]
    #[arg(long)]
    pub arithmetic: Option<Arithmetic>,
    /// Keep what `learn` needs to follow drift
    #[arg(long, conflicts_with = "classic")]
    pub learnable: bool,
    /// Keep this earlier model's inputs, label, promise and arithmetic, so that its firmware
    /// accepts the new one
    #[arg(long, value_name = "MODEL", requires = "data")]
    #[arg(conflicts_with_all = ["features", "categorical"])]
    pub like: Option<PathBuf>,
}
