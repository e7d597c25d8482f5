//! Grows a probit term by term, on every fold at once, and lets validation say where to stop.

mod bins;
mod growth;

use anyhow::Result;
pub use bins::Bins;
use growth::Growth;
pub use growth::rounds_within;
use rayon::prelude::*;

use super::folds::{self, Fold, Losses};
use super::ridge::{self, Fit, Strengths};
use crate::design::{Design, Term};
use crate::model::Footprint;
use crate::table::Frame;

/// About 190 terms.
const MOST_ROUNDS: usize = 21;
/// Rounds without a gain before giving up: an interaction may need several terms before it pays.
const PATIENCE: usize = 7;

pub struct Search<'a> {
    /// Of no terms.
    pub footprint: Footprint<'a>,
    pub frame: &'a Frame,
    /// `None` when no rule may be made up.
    pub bins: Option<&'a Bins>,
    /// The columns' own terms, where the search starts without them.
    pub spare: Option<(&'a [Term], Design<'a>)>,
    pub strengths: Strengths,
    pub most_bytes: usize,
    /// A term's gain is divided by its bytes to this power.
    pub byte_exponent: f64,
}

/// Where a search stopped.
pub struct Grown<'a> {
    pub fits: Vec<Fit<'a>>,
    pub losses: Losses,
    pub rounds: usize,
}

impl<'a> Search<'a> {
    /// Grows each fold's fit for as long as the held rows gain by it.
    pub fn validate(&'a self, fits: Vec<Fit<'a>>, folds: &[Fold]) -> Result<Grown<'a>> {
        let mut growths: Vec<Growth> =
            fits.into_par_iter().map(|fit| Growth::new(self, fit)).collect();
        let snapshot = |growths: &[Growth]| {
            let weights: Vec<Vec<f64>> =
                growths.iter().map(|growth| growth.fit.weights.clone()).collect();
            (ridge::validate(growths.iter().map(|growth| &growth.fit), folds), weights)
        };
        let mut path = vec![snapshot(&growths)];
        let mut best = 0;
        while path.len() <= MOST_ROUNDS.min(best + PATIENCE) {
            let grew = growths
                .par_iter_mut()
                .with_max_len(1)
                .map(Growth::grow)
                .collect::<Result<Vec<_>>>()?;
            if !grew.contains(&true) {
                break;
            }
            path.push(snapshot(&growths));
            best = folds::lowest(path.iter().map(|step| &step.0));
        }
        // On noise some round always wins a little, so it must win by more than chance.
        let rounds = if path[best].0.clearly_beats(&path[0].0) { best } else { 0 };
        let (losses, weights) = path.swap_remove(rounds);
        let rewind = |(growth, weights): (Growth<'a>, Vec<f64>)| {
            let mut fit = growth.fit;
            fit.retain(|at| at + 1 < weights.len());
            Fit { weights, ..fit }
        };
        Ok(Grown { fits: growths.into_iter().zip(weights).map(rewind).collect(), losses, rounds })
    }

    pub fn grow(&'a self, fit: Fit<'a>, rounds: usize) -> Result<Fit<'a>> {
        let mut growth = Growth::new(self, fit);
        for _ in 0..rounds {
            growth.grow()?;
        }
        Ok(growth.fit)
    }
}
