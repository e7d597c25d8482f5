//! The one factor that makes held rows' scores into honest probabilities.

use super::{Task, kernels};
use crate::fit::folds::{Fold, Losses};
use crate::fit::link::TABLE;

/// Each held row's loss, with its scores times `factor`.
fn row_losses(task: &Task, folds: &[Fold], scores: &[f32], factor: f64) -> Losses {
    let rows = folds.iter().flat_map(|fold| &fold.held).map(|&(row, _)| row);
    let mut scores: Vec<f32> = scores.iter().map(|score| score * factor as f32).collect();
    if task.outputs == 1 {
        let leads = scores.iter().zip(rows).map(|(z, row)| f64::from(z * task.sample.signs[row]));
        return Losses::of_rows(folds, leads.map(|lead| -TABLE.at(lead).0));
    }
    kernels::softmax(&mut scores, task.outputs, task.outputs);
    let chances = scores
        .chunks(task.outputs)
        .zip(rows)
        .map(|(chances, row)| chances[usize::from(task.sample.classes[row])]);
    Losses::of_rows(folds, chances.map(|chance| (-libm::logf(chance)).into()))
}

/// The factor for the `scores` of the folds' held rows, and their losses with it.
pub fn calibrate(
    task: &Task,
    folds: &[Fold],
    scores: &[f32],
    [least, most]: [f64; 2],
) -> (f64, Losses) {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    const STEPS: usize = 12;
    // A light pull keeps the factor modest where no held row is wrong.
    let rows = (scores.len() / task.outputs) as f64;
    let total =
        |log: f64| rows * row_losses(task, folds, scores, libm::exp(log)).mean() + 0.5 * log;
    let (mut near, mut far) = (libm::log(least), libm::log(most));
    let mut best = near + GOLDEN * (far - near);
    let mut lowest = total(best);
    for _ in 0..STEPS {
        let trial = near + GOLDEN * (best - near);
        match total(trial) {
            loss if loss < lowest => (far, best, lowest) = (best, trial, loss),
            _ => (near, far) = (far, trial),
        }
    }
    let factor = if folds.is_empty() { 1f64.clamp(least, most) } else { libm::exp(best) };
    (factor, row_losses(task, folds, scores, factor))
}
