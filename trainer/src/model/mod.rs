//! Model files: writing them, and reading them back through `infer-core`.

pub mod describe;
mod device;
mod encode;
mod file;
mod footprint;
mod learnable;
mod tree;

pub use device::{Answer, Device, Readings};
pub use encode::{Target, encode, smallest};
pub use file::{Notes, Saved, join, with_notes};
pub use footprint::Footprint;
use infer_core::format::Kind;
pub use learnable::Habits;

use crate::design::Feature;

/// A fitted model, before it is rounded to what a device computes in.
#[derive(Debug, Clone)]
pub struct Draft {
    pub kind: Kind,
    pub features: Vec<Feature>,
    pub weights: Vec<f64>,
    pub bias: f64,
    /// The class is positive above this score.
    pub threshold: f32,
    /// For Winnow, the intercept and slope of z on the score.
    pub link: [f64; 2],
    /// For a Winnow that may learn.
    pub habits: Habits,
    pub precision: Precision,
}

/// How finely the weights of bits are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 16 bits, far finer than a penalised fit can tell.
    Compact,
    /// 32 bits, so that the model is the textbook's.
    Full,
}

impl Draft {
    /// Each slope's standard deviation, in the order of the inputs.
    pub fn spreads(&self) -> Vec<f32> {
        let mut slopes: Vec<&Feature> = self
            .features
            .iter()
            .filter(|feature| matches!(feature, Feature::Slope { .. }))
            .collect();
        slopes.sort_by_key(|slope| slope.input());
        slopes.iter().map(|slope| slope.scale().recip() as f32).collect()
    }

    /// `weights` starts with the intercept.
    pub fn probit(features: Vec<Feature>, weights: &[f64], precision: Precision) -> Self {
        Self {
            kind: Kind::Probit,
            features,
            weights: weights[1..].to_vec(),
            bias: weights[0],
            threshold: 0.0,
            link: [0.0, 1.0],
            habits: Habits::default(),
            precision,
        }
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Probit => "probit",
        Kind::Winnow => "winnow",
    }
}
