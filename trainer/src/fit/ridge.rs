//! A penalised probit on one set of rows, and the choice of its penalties.

use anyhow::Result;
use rayon::prelude::*;

use super::folds::{Fold, Losses};
use super::newton::{Curvature, Metric, Problem, Rows};
use crate::design::{Design, Term};
use crate::table::Frame;

/// The ridge on the columns' own terms, and on learned rules.
#[derive(Debug, Clone, Copy)]
pub struct Strengths {
    pub base: f64,
    pub rules: f64,
}

impl Strengths {
    /// For the intercept, and then for each term and whether it is a learned rule.
    pub fn each<'a>(self, terms: impl Iterator<Item = (&'a Term, bool)>) -> Vec<f64> {
        let strength = |term| match term {
            (_, true) => self.rules,
            (&Term::Slope { .. }, _) => self.base,
            // A bit varies far less than a standardised number, so it needs a larger weight.
            _ => self.base / 8.0,
        };
        [1e-6].into_iter().chain(terms.map(strength)).collect()
    }
}

#[derive(Clone)]
pub struct Fit<'a> {
    pub terms: Vec<Term>,
    /// Which terms the rule search made up.
    pub learned: Vec<bool>,
    pub design: Design<'a>,
    pub signs: &'a [f32],
    /// The intercept first.
    pub weights: Vec<f64>,
}

impl<'a> Fit<'a> {
    pub fn new(frame: &'a Frame, terms: &[Term], signs: &'a [f32]) -> Self {
        let (design, count) = (Design::new(frame, terms), terms.len());
        Self {
            terms: terms.to_vec(),
            learned: vec![false; count],
            design,
            signs,
            weights: vec![0.0; count + 1],
        }
    }

    pub fn flagged(&self) -> impl Iterator<Item = (&Term, bool)> {
        self.terms.iter().zip(self.learned.iter().copied())
    }

    pub fn push(&mut self, term: Term, learned: bool) {
        self.design.push(&term);
        self.terms.push(term);
        self.learned.push(learned);
        self.weights.push(0.0);
    }

    /// Keeps the intercept, and the terms whose index passes.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept: Vec<usize> = (0..self.terms.len()).filter(|&at| keep(at)).collect();
        let columns = || [0].into_iter().chain(kept.iter().map(|at| at + 1));
        self.design = self.design.select(columns());
        self.weights = columns().map(|at| self.weights[at]).collect();
        self.terms = kept.iter().map(|&at| self.terms[at].clone()).collect();
        self.learned = kept.iter().map(|&at| self.learned[at]).collect();
    }

    /// The terms' indices, by how far they move the scores.
    pub fn strongest(&self) -> Vec<usize> {
        let ones = vec![1.0; self.design.by_row().len()];
        let (sums, squares) = (self.design.dots(&ones), self.design.squares(&ones));
        let spread = |at: usize| squares[at] - sums[at] * sums[at] / sums[0];
        let pull = |&at: &usize| self.weights[at + 1].powi(2) * spread(at + 1);
        let mut order: Vec<usize> = (0..self.terms.len()).collect();
        order.sort_by(|a, b| pull(b).total_cmp(&pull(a)));
        order
    }

    /// A copy with only its `count` strongest terms.
    pub fn pruned(&self, count: usize) -> Self {
        let mut kept = vec![false; self.terms.len()];
        self.strongest().into_iter().take(count).for_each(|at| kept[at] = true);
        let mut fit = self.clone();
        fit.retain(|at| kept[at]);
        fit
    }

    pub fn refit(&mut self, strengths: Strengths, metric: Option<Metric>) -> Result<()> {
        let problem = Problem {
            rows: Rows::Held(&self.design, self.signs),
            penalties: &strengths.each(self.flagged()),
            curvature: Curvature::suited_to(&self.design),
            tolerance: 0.01,
            exact: false,
        };
        self.weights = problem.minimise(self.weights.clone(), metric)?.weights;
        Ok(())
    }

    pub fn rules(&self) -> Vec<Term> {
        self.terms
            .iter()
            .zip(&self.learned)
            .filter(|(_, learned)| **learned)
            .map(|(rule, _)| rule.clone())
            .collect()
    }
}

/// How well each fold's fit predicts the rows that it did not see.
pub fn validate<'a: 'b, 'b>(fits: impl IntoIterator<Item = &'b Fit<'a>>, folds: &[Fold]) -> Losses {
    let held = |(fit, fold): (&Fit, &Fold)| fold.held_scores(&fit.design.times(&fit.weights));
    Losses::new(folds, fits.into_iter().zip(folds).flat_map(held))
}

/// Refits at each of `candidates` in turn until the loss turns up, and leaves `fits` at the best.
pub fn tune(
    fits: &mut [Fit],
    folds: &[Fold],
    candidates: impl IntoIterator<Item = Strengths>,
) -> Result<Option<(Strengths, Losses)>> {
    let mut best: Option<(Strengths, Losses, Vec<Vec<f64>>)> = None;
    for strengths in candidates.into_iter().filter(|_| !folds.is_empty()) {
        fits.par_iter_mut().try_for_each(|fit| fit.refit(strengths, None))?;
        let losses = validate(&*fits, folds);
        match &best {
            Some((_, least, _)) if losses.mean() > least.mean() - 1e-5 => break,
            _ => {
                best =
                    Some((strengths, losses, fits.iter().map(|fit| fit.weights.clone()).collect()))
            }
        }
    }
    Ok(best.map(|(strengths, losses, weights)| {
        fits.iter_mut().zip(weights).for_each(|(fit, weights)| fit.weights = weights);
        (strengths, losses)
    }))
}

/// `from`, and then each a third of the last, down to `to`.
pub fn falling(from: f64, to: f64) -> impl Iterator<Item = f64> {
    std::iter::successors(Some(from), |strength| Some(strength / 3.0))
        .take_while(move |&strength| strength >= to)
}
