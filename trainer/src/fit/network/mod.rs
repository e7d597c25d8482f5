//! Fits slopes, ramps and the weights of given rules together, and prunes them to a size.

mod calibration;
mod descent;
mod inputs;
mod kernels;
mod net;
mod pruning;
mod trained;
mod tuning;
mod winnow;

pub use inputs::Inputs;
pub use trained::Trained;
pub use tuning::{Trial, Tuner};

use super::Context;
use crate::dataset::Sample;
use crate::model::Footprint;
use crate::schema::InputKind;

/// What is to be learned.
pub struct Task<'a> {
    pub sample: &'a Sample,
    pub inputs: Inputs,
    /// One for a probit, and otherwise one for each class.
    pub outputs: usize,
    /// Of no terms.
    pub footprint: Footprint<'a>,
    pub seed: u64,
}

/// How to learn it.
#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    /// Whether it has the rules that were searched for, beside the columns' own.
    pub rules: bool,
    pub most_bytes: usize,
    pub method: Method,
}

#[derive(Debug, Clone, Copy)]
pub enum Method {
    Descent(Descent),
    Winnow { ln_alpha: f64, gap: f64, epochs: usize },
}

#[derive(Debug, Clone, Copy)]
pub struct Descent {
    pub ramps: usize,
    pub steps: usize,
    /// For all the rows together.
    pub ridge: f32,
    /// The standard deviation of the noise that is added to each standardised reading.
    pub noise: f32,
}

impl<'a> Task<'a> {
    /// On those of `inputs` that have a size.
    pub fn new(context: &'a Context, inputs: impl Iterator<Item = usize>, outputs: usize) -> Self {
        let Context { data, sample, options, barred } = context;
        let is_barred = |input: &usize| barred.iter().any(|limit| limit.inputs().contains(input));
        let has_size =
            |input: &usize| !matches!(data.schema.inputs[*input].kind, InputKind::Category(_));
        let sized: Vec<usize> =
            inputs.filter(|input| has_size(input) && !is_barred(input)).collect();
        let footprint = Footprint::new(&data.schema, None);
        Self {
            sample,
            inputs: Inputs::new(&sample.frame, &sized),
            outputs,
            footprint,
            seed: options.seed,
        }
    }

    /// A first try, with or without ramps.
    pub fn descent(&self, has_ramps: bool, most_bytes: usize) -> Descent {
        /// A ramp that has fewer bytes than this to itself sees too little.
        const RAMP_BYTES: usize = 40;
        const MOST_RAMPS: usize = 30;
        let wanted = (most_bytes / RAMP_BYTES).clamp(4, MOST_RAMPS);
        let sums =
            (self.outputs + wanted).next_multiple_of(kernels::LANES).min(infer_core::network::SUMS);
        Descent {
            ramps: if has_ramps && !self.inputs.scales.is_empty() {
                sums.saturating_sub(self.outputs)
            } else {
                0
            },
            steps: self.sample.signs.len().clamp(1500, 6000),
            ridge: 2.0,
            noise: 0.1,
        }
    }
}
