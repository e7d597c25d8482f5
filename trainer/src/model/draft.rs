//! A fitted yes/no model, before it is rounded to what a device computes in.

use infer_core::format::Kind;

use super::NetworkDraft;
use crate::design::{Condition, Term};

#[derive(Debug, Clone)]
pub struct Draft {
    pub kind: Kind,
    pub terms: Vec<Term>,
    pub weights: Vec<f64>,
    pub bias: f64,
    /// The class is positive above this score.
    pub threshold: f32,
    /// For Winnow, the intercept and slope of z on the score.
    pub link: [f64; 2],
    pub stats: Stats,
    /// Each input's least and greatest training reading, where fixed point needs them.
    pub ranges: Vec<[f32; 2]>,
    pub precision: Precision,
    pub ramps: Option<NetworkDraft>,
}

/// A fitted model of named classes. A score that is higher by 1 doubles its class's odds.
#[derive(Debug, Clone)]
pub struct ClassDraft {
    pub kind: Kind,
    pub network: NetworkDraft,
    /// Each rule's conditions, and its weight for each class.
    pub rules: Vec<(Vec<Condition>, Vec<f64>)>,
}

impl ClassDraft {
    /// Multiplies every score by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.network.scale(factor);
        self.rules.iter_mut().flat_map(|rule| &mut rule.1).for_each(|weight| *weight *= factor);
    }
}

/// How finely the weights of bits are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// 16 bits, far finer than a penalised fit can tell.
    Compact,
    /// 32 bits, so that the model is the textbook's.
    Full,
}

/// What a fit has seen of a model, from which its pace of learning is set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stats {
    /// How many bits a row sets, on average.
    pub set_bits: f64,
    pub mistakes: Mistakes,
}

/// High estimates of a model's share of mistakes on new rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mistakes {
    pub in_all: f64,
    pub by_class: [f64; 2],
}

/// A dense term, with its weight per unit of the reading.
pub struct Slope {
    pub input: usize,
    pub centre: f32,
    pub weight: f64,
    /// One over the input's standard deviation.
    pub scale: f64,
    /// How far from the centre a training reading lies, at most; 0 if that is not known.
    pub reach: f64,
    /// Whether its readings look like whole numbers, or nothing is known of them.
    pub is_whole: bool,
}

impl Draft {
    /// `weights` starts with the intercept.
    pub fn probit(terms: Vec<Term>, weights: &[f64], precision: Precision) -> Self {
        Self {
            kind: Kind::Probit,
            terms,
            weights: weights[1..].to_vec(),
            bias: weights[0],
            threshold: 0.0,
            link: [0.0, 1.0],
            stats: Stats::default(),
            ranges: Vec::new(),
            precision,
            ramps: None,
        }
    }

    /// Multiplies every score by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.weights.iter_mut().chain([&mut self.bias]).for_each(|weight| *weight *= factor);
        self.ramps.iter_mut().for_each(|ramps| ramps.scale(factor));
    }

    /// In the order of the inputs.
    pub fn slopes(&self) -> Vec<Slope> {
        let slope = |(term, &weight): (&Term, &f64)| match *term {
            Term::Slope { input, centre, scale } => {
                let ends =
                    self.ranges.get(input).into_iter().flatten().filter(|end| end.is_finite());
                let is_whole = ends.clone().all(|end| end.fract() == 0.0);
                let reach =
                    ends.map(|&end| (f64::from(end) - f64::from(centre)).abs()).fold(0.0, f64::max);
                Some(Slope { input, centre, weight: weight * scale, scale, reach, is_whole })
            }
            _ => None,
        };
        let mut slopes: Vec<Slope> =
            self.terms.iter().zip(&self.weights).filter_map(slope).collect();
        slopes.sort_by_key(|slope| slope.input);
        slopes
    }

    /// The standard deviation of each slope, in the order of the inputs, and of the ramps' sources.
    pub fn spreads(&self) -> Vec<f32> {
        let of_ramps = self
            .ramps
            .iter()
            .filter_map(|ramps| ramps.round(&[]))
            .flat_map(|rounded| rounded.spreads);
        self.slopes().iter().map(|slope| slope.scale.recip() as f32).chain(of_ramps).collect()
    }
}
