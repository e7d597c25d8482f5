//! What the user has asked of a fit.

use anyhow::Result;
use infer_core::Limit;
use infer_core::format::Kind;

use crate::dataset::{Dataset, Sample};
use crate::model::{Encoding, Promise};

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Penalty {
    #[default]
    Auto,
    None,
    Fixed(f64),
}

/// The stages that a model may have. An update has none that its firmware may lack.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stages {
    pub limits: bool,
    pub ramps: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// `None` fits both.
    pub kind: Option<Kind>,
    pub classic: bool,
    pub epochs: Option<usize>,
    pub alpha: Option<f64>,
    pub penalty: Penalty,
    pub rules: bool,
    pub stages: Stages,
    /// Numbers that mean a missing reading in every input.
    pub missing_codes: Vec<f32>,
    /// Those that an earlier model knew in some inputs.
    pub known_codes: Vec<Limit>,
    pub max_bytes: Option<usize>,
    /// What other stages take of `max_bytes`.
    pub reserved_bytes: usize,
    pub promise: Option<Promise>,
    /// The probability at which the class turns, where it is not a half.
    pub threshold: Option<f64>,
    pub smooth: bool,
    pub pace: Option<super::Pace>,
    pub fixed: bool,
    pub learnable: bool,
    pub seed: u64,
}

impl Options {
    pub fn wants(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|only| only == kind)
    }

    /// Whether anything is chosen by cross-validation.
    pub fn tunes(&self) -> bool {
        !self.classic && (self.wants(Kind::Winnow) || self.penalty != Penalty::None)
    }

    /// A flag that was given, and that named classes cannot have.
    pub fn needs_two_classes(&self) -> Option<&'static str> {
        let flags = [
            (self.learnable, "--learnable"),
            (matches!(self.promise, Some(Promise::Recall(_))), "--min-recall"),
            (self.promise.is_some(), "--false-alarm"),
            (self.threshold.is_some(), "--threshold"),
            (self.penalty == Penalty::None, "--penalty none"),
            (self.classic, "--classic"),
        ];
        flags.into_iter().find(|flag| flag.0).map(|flag| flag.1)
    }

    /// The same for an anomaly model.
    pub fn needs_labels(&self) -> Option<&'static str> {
        let flags = [
            (matches!(self.promise, Some(Promise::Recall(_))), "--min-recall"),
            (self.kind.is_some(), "--model"),
        ];
        let others = Self { promise: None, ..self.clone() }.needs_two_classes();
        flags.into_iter().find(|flag| flag.0).map(|flag| flag.1).or(others)
    }

    /// Whether a stage after the model depends on the order of the rows.
    pub fn is_timed(&self) -> bool {
        self.smooth || matches!(self.promise, Some(Promise::AlarmsAnHour(_)))
    }

    pub(super) fn encoding(&self) -> Encoding {
        Encoding { fixed: self.fixed, learnable: self.learnable }
    }

    pub(super) fn sample(&self, data: &Dataset) -> Result<Sample> {
        let (rows, values) = match (self.tunes(), self.classic) {
            (true, _) => (1 << 15, 1 << 22),
            (_, true) => (1 << 13, 1 << 18),
            _ => (1 << 15, 1 << 21),
        };
        data.sample(rows, values, self.seed)
    }
}
