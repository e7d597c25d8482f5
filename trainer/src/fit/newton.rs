//! Minimises the penalised probit loss. Each step is Newton's while the Hessian is fresh, and is
//! corrected as in L-BFGS while it is reused. Wide data uses only the Hessian's diagonal.

use anyhow::Result;

use super::cholesky::{Cholesky, dot};
use super::link;
use crate::dataset::Dataset;
use crate::design::{Design, Term};

/// The rows that a loss is summed over.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// A design, and each row's class times its weight.
    Held(&'a Design<'a>, &'a [f32]),
    /// All training rows, a frame at a time.
    Streamed(&'a Dataset, &'a [Term]),
}

/// How much of the Hessian to compute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Curvature {
    None,
    Diagonal,
    Single,
    Double,
}

impl Curvature {
    /// The cheapest way to the minimum, for a design like this one.
    pub fn suited_to(design: &Design) -> Self {
        let is_dense = design.cost() * 2 > design.rows() * design.width();
        if design.width() <= if is_dense { 320 } else { 64 } {
            Self::Single
        } else {
            Self::Diagonal
        }
    }
}

#[derive(Debug, Clone)]
pub enum Metric {
    Diagonal(Vec<f64>),
    Factored(Cholesky),
}

#[derive(Default)]
pub struct Pass {
    pub loss: f64,
    pub gradient: Vec<f64>,
    pub curvature: Vec<f64>,
}

impl Pass {
    fn of(design: &Design, signs: &[f32], weights: &[f64], wanted: Curvature) -> Self {
        let mut first = design.times(weights);
        let mut second = if wanted == Curvature::None { Vec::new() } else { design.by_row() };
        let loss = link::loss(&mut first, signs, &mut second);
        let curvature = match wanted {
            Curvature::None => Vec::new(),
            Curvature::Diagonal => design.squares(&second),
            Curvature::Single => design.gram::<f32>(&second),
            Curvature::Double => design.gram::<f64>(&second),
        };
        Self { loss, gradient: design.dots(&first), curvature }
    }

    fn add(&mut self, other: Self) {
        self.loss += other.loss;
        for (sums, parts) in
            [(&mut self.gradient, other.gradient), (&mut self.curvature, other.curvature)]
        {
            sums.resize(parts.len(), 0.0);
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
        }
    }
}

pub struct Problem<'a> {
    pub rows: Rows<'a>,
    /// The loss gains half of this times each squared weight.
    pub penalties: &'a [f64],
    pub curvature: Curvature,
    /// Stop once the loss can fall by no more than about this.
    pub tolerance: f64,
    /// Whether the last Hessian must be at the minimum, as standard errors need, and the last
    /// step short, as it is not when the classes are separated.
    pub exact: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Converged,
    /// The loss is flat, yet the weights keep growing.
    Unbounded,
    Stalled,
}

#[derive(Debug, Clone)]
pub struct Solution {
    pub weights: Vec<f64>,
    /// Without the penalty.
    pub log_likelihood: f64,
    pub metric: Metric,
    pub ending: Ending,
    pub steps: usize,
}

const MOST_STEPS: usize = 500;
const MEMORY: usize = 12;

impl Problem<'_> {
    pub fn pass(&self, weights: &[f64], wanted: Curvature) -> Result<Pass> {
        let mut pass = Pass::default();
        match self.rows {
            Rows::Held(design, signs) => pass = Pass::of(design, signs, weights, wanted),
            Rows::Streamed(data, terms) => data.frames.fold(
                |frame, index| {
                    Pass::of(
                        &Design::new(frame, terms),
                        &data.parts[index].signs(frame.rows),
                        weights,
                        wanted,
                    )
                },
                |part| pass.add(part),
            )?,
        }
        let stride = if wanted == Curvature::Diagonal { 1 } else { weights.len() + 1 };
        pass.curvature
            .iter_mut()
            .step_by(stride)
            .zip(self.penalties)
            .for_each(|(entry, penalty)| *entry += penalty);
        pass.gradient
            .iter_mut()
            .zip(weights.iter().zip(self.penalties))
            .for_each(|(g, (w, penalty))| *g += penalty * w);
        pass.loss += self.penalty(weights);
        Ok(pass)
    }

    fn penalty(&self, weights: &[f64]) -> f64 {
        weights.iter().zip(self.penalties).map(|(w, penalty)| 0.5 * penalty * w * w).sum()
    }

    fn metric(&self, pass: &mut Pass) -> Metric {
        let curvature = std::mem::take(&mut pass.curvature);
        if self.curvature == Curvature::Diagonal {
            Metric::Diagonal(curvature)
        } else {
            Metric::Factored(Cholesky::new(curvature))
        }
    }

    /// Starts from `weights`, and from `metric` if an earlier Hessian is at hand.
    pub fn minimise(&self, mut weights: Vec<f64>, metric: Option<Metric>) -> Result<Solution> {
        let mut fresh = metric.is_none();
        let mut here = self.pass(&weights, if fresh { self.curvature } else { Curvature::None })?;
        let mut metric = metric.unwrap_or_else(|| self.metric(&mut here));
        let (mut history, mut last_gain, mut age) = (History::new(), f64::INFINITY, 0);
        let (mut ending, mut steps) = (Ending::Stalled, 0);
        while steps < MOST_STEPS {
            steps += 1;
            let step = direction(&here.gradient, &metric, &history);
            let gain = dot(&step, &here.gradient) / 2.0;
            let longest = step.iter().fold(0.0, |longest: f64, x| longest.max(x.abs()));
            let moved = |length: f64| {
                weights.iter().zip(&step).map(|(w, step)| w - length * step).collect::<Vec<_>>()
            };
            let is_singular = matches!(&metric, Metric::Factored(factor) if factor.is_singular());
            if self.exact && fresh && (is_singular || gain < 1e-11 && longest > 1e-2) {
                ending = Ending::Unbounded;
                break;
            }
            if gain < self.tolerance && (!self.exact || fresh && longest < 1e-2) {
                (weights, ending) = (moved(1.0), Ending::Converged);
                here.loss -= gain;
                break;
            }
            let progress = if last_gain.is_finite() { gain / last_gain } else { 0.0 };
            let refresh = match self.curvature {
                Curvature::Diagonal => steps.is_power_of_two() && steps > 1,
                Curvature::Double => true,
                _ => {
                    progress > 0.1 && age > weights.len() / 48
                        || self.exact && steps > 1 && gain * progress < self.tolerance
                }
            };
            let wanted = if refresh { self.curvature } else { Curvature::None };
            let mut accepted = None;
            for length in std::iter::successors(Some(1.0), |length| Some(length / 4.0)).take(20) {
                let trial = moved(length);
                let there = self.pass(&trial, wanted)?;
                // The allowance is for rounding, which outweighs the last, tiny steps.
                if there.loss <= here.loss - 1e-4 * length * gain + 1e-12 * here.loss {
                    accepted = Some((trial, there));
                    break;
                }
            }
            let Some((trial, mut there)) = accepted else { break };
            remember(
                &mut history,
                difference(&trial, &weights),
                difference(&there.gradient, &here.gradient),
            );
            if refresh {
                metric = self.metric(&mut there);
                history.retain(|_| self.curvature == Curvature::Diagonal);
            }
            (weights, here, fresh, last_gain, age) =
                (trial, there, refresh, gain, if refresh { 0 } else { age + 1 });
        }
        Ok(Solution {
            log_likelihood: self.penalty(&weights) - here.loss,
            weights,
            metric,
            ending,
            steps,
        })
    }
}

/// Recent steps, the changes of gradient over them, and the products of the two.
type History = std::collections::VecDeque<(Vec<f64>, Vec<f64>, f64)>;

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn remember(history: &mut History, step: Vec<f64>, change: Vec<f64>) {
    let product = dot(&step, &change);
    if product > 0.0 {
        history.truncate(MEMORY - 1);
        history.push_front((step, change, product));
    }
}

/// The two-loop recursion (Nocedal and Wright, Numerical Optimization, algorithm 7.4).
fn direction(gradient: &[f64], metric: &Metric, history: &History) -> Vec<f64> {
    let add = |to: &mut [f64], times: f64, from: &[f64]| {
        to.iter_mut().zip(from).for_each(|(to, from)| *to += times * from)
    };
    let mut vector = gradient.to_vec();
    let mut shares = Vec::new();
    for (step, change, product) in history {
        let share = dot(step, &vector) / product;
        add(&mut vector, -share, change);
        shares.push(share);
    }
    match metric {
        Metric::Factored(factor) => factor.solve(&mut vector),
        Metric::Diagonal(diagonal) => {
            let diagonal = || diagonal.iter().map(|entry| entry.max(1e-12));
            let size = |change: &[f64]| {
                change.iter().zip(diagonal()).map(|(y, entry)| y * y / entry).sum::<f64>()
            };
            let scale = history.front().map_or(1.0, |(_, change, product)| product / size(change));
            vector.iter_mut().zip(diagonal()).for_each(|(x, entry)| *x *= scale / entry);
        }
    }
    for ((step, change, product), share) in history.iter().zip(shares).rev() {
        let back = dot(change, &vector) / product;
        add(&mut vector, share - back, step);
    }
    vector
}

/// The intercept and slope of a probit on one score, kept finite by a light ridge.
pub fn on_score(scores: &[f64], signs: &[f32]) -> Result<[f64; 2]> {
    let frame = crate::table::Frame::dense(
        scores.len(),
        vec![crate::table::Column::Numbers(scores.iter().map(|&x| x as f32).collect())],
    );
    let slope = crate::design::slope(&frame, 0);
    let design = Design::new(&frame, std::slice::from_ref(&slope));
    let problem = Problem {
        rows: Rows::Held(&design, signs),
        penalties: &[1e-3, 0.25],
        curvature: Curvature::Double,
        tolerance: 1e-6,
        exact: false,
    };
    let weights = problem.minimise(vec![0.0; 2], None)?.weights;
    let per_unit = weights[1] * slope.scale();
    Ok([weights[0] - per_unit * f64::from(slope.centre()), per_unit])
}

/// The intercept that best completes these scores.
pub fn intercept_for(scores: &[f64], signs: &[f32]) -> f64 {
    let mut second = vec![0.0; scores.len()];
    (0..12).fold(0.0, |intercept, _| {
        let mut first: Vec<f64> = scores.iter().map(|score| score + intercept).collect();
        link::loss(&mut first, signs, &mut second);
        intercept
            - (first.iter().sum::<f64>() / (second.iter().sum::<f64>() + 1e-3)).clamp(-1.0, 1.0)
    })
}
