//! Cross-validation within the training rows.

use std::sync::Arc;

use super::link::TABLE;
use crate::dataset::{Dealt, Sample};
use crate::model::Mistakes;

/// One wild row must not decide a comparison.
const WORST_LOSS: f64 = 8.0;
/// Half of the terms are not worth less log-loss than this, however surely they gain it.
const SLACK: f64 = 3e-4;
/// With plenty of each class, half of the folds say enough.
const PLENTY: usize = 5000;

pub struct Fold {
    /// The sample's signs, with 0 for the rows held back.
    pub signs: Vec<f32>,
    /// Those rows and their signs, cluster by cluster.
    pub held: Vec<(usize, f32)>,
    /// How many of them each cluster has. Clusters are independent, where their rows may not be.
    pub clusters: Vec<u32>,
}

impl Fold {
    pub fn new(dealt: &Dealt, index: usize, signs: &[f32]) -> Self {
        let mut held: Vec<usize> =
            (0..signs.len()).filter(|&row| usize::from(dealt.folds[row]) == index).collect();
        held.sort_by_key(|&row| dealt.clusters[row]);
        let clusters = held.chunk_by(|&a, &b| dealt.clusters[a] == dealt.clusters[b]);
        let mut fold = Self {
            signs: signs.to_vec(),
            clusters: clusters.map(|rows| rows.len() as u32).collect(),
            held: held.iter().map(|&row| (row, signs[row])).collect(),
        };
        held.iter().for_each(|&row| fold.signs[row] = 0.0);
        fold
    }

    /// The held rows' entries of `scores`.
    pub fn held_scores(&self, scores: &[f64]) -> Vec<f64> {
        self.held.iter().map(|&(row, _)| scores[row]).collect()
    }
}

/// The folds of a yes/no fit. There are none when a class has too little to share.
pub fn folds(sample: &Sample, signs: &[f32]) -> Vec<Fold> {
    let dealt = sample.deal(if signs.len() < 2000 { 8 } else { 4 });
    let positives = signs.iter().filter(|&&sign| sign > 0.0).count();
    let rarer = positives.min(signs.len() - positives);
    let stride = if rarer >= PLENTY && dealt.count >= 4 && sample.units.level == Default::default()
    {
        2
    } else {
        1
    };
    let all =
        (stride - 1..dealt.count).step_by(stride).map(|index| Fold::new(&dealt, index, signs));
    let has_both = |fold: &Fold| fold.signs.contains(&1.0) && fold.signs.contains(&-1.0);
    all.filter(|fold| rarer > 1 && !fold.held.is_empty() && has_both(fold)).collect()
}

/// The log-loss of every held row, fold after fold.
#[derive(Debug, Clone, Default)]
pub struct Losses {
    rows: Vec<f64>,
    clusters: Arc<[u32]>,
}

impl Losses {
    pub fn of_rows(folds: &[Fold], losses: impl IntoIterator<Item = f64>) -> Self {
        Self {
            rows: losses.into_iter().map(|loss| WORST_LOSS.min(loss)).collect(),
            clusters: folds.iter().flat_map(|fold| fold.clusters.iter().copied()).collect(),
        }
    }

    /// From each fold's z for its held rows.
    pub fn new(folds: &[Fold], z: impl IntoIterator<Item = f64>) -> Self {
        let signs = folds.iter().flat_map(|fold| &fold.held).map(|&(_, sign)| f64::from(sign));
        Self::of_rows(folds, z.into_iter().zip(signs).map(|(z, sign)| -TABLE.at(z * sign).0))
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn mean(&self) -> f64 {
        self.rows.iter().sum::<f64>() / self.rows.len().max(1) as f64
    }

    /// The shares of wrong classes, plus two standard errors. A row counts as its class's weight.
    pub fn most_mistakes(&self, folds: &[Fold], class_weights: &[f32]) -> Mistakes {
        let (mut rows, mut wrong) = ([0.0; 2], [0.0; 2]);
        for (&(_, sign), &loss) in folds.iter().flat_map(|fold| &fold.held).zip(&self.rows) {
            rows[usize::from(sign > 0.0)] += 1.0;
            wrong[usize::from(sign > 0.0)] += f64::from(loss > std::f64::consts::LN_2);
        }
        let weighted = |[negative, positive]: [f64; 2]| {
            negative * f64::from(class_weights[0]) + positive * f64::from(class_weights[1])
        };
        let high = |wrong: f64, of: f64, rows: f64| {
            let share = wrong / of.max(1.0);
            share + 2.0 * (share * (1.0 - share) / rows.max(1.0)).sqrt()
        };
        Mistakes {
            in_all: high(weighted(wrong), weighted(rows), rows[0] + rows[1]),
            by_class: [0, 1].map(|class| high(wrong[class], rows[class], rows[class])),
        }
    }

    /// The standard error of the difference between the two means.
    pub fn doubt(&self, other: &Self) -> f64 {
        let gap = self.mean() - other.mean();
        let mut excesses = self.rows.iter().zip(&other.rows).map(|(a, b)| a - b - gap);
        let of_cluster = |&rows: &u32| excesses.by_ref().take(rows as usize).sum::<f64>().powi(2);
        self.clusters.iter().map(of_cluster).sum::<f64>().sqrt() / self.rows.len().max(1) as f64
    }

    /// Whether the rows come in a few clusters, whose standard errors are themselves in doubt.
    pub fn is_clustered(&self) -> bool {
        4 * self.clusters.len() < self.rows.len()
    }

    /// Whether this has earned its place against a `simpler` model.
    pub fn clearly_beats(&self, simpler: &Self) -> bool {
        self.beats(simpler, if self.is_clustered() { 2.0 } else { 1.0 })
    }

    /// Whether a model with half of the terms and these losses does as well as the `best`.
    pub fn is_as_good_as(&self, best: &Self, errors: f64) -> bool {
        self.mean() <= best.mean() + SLACK || !best.beats(self, errors)
    }

    /// Whether this is lower than `other` by more than `errors` standard errors.
    pub fn beats(&self, other: &Self, errors: f64) -> bool {
        other.mean() - self.mean() > errors * self.doubt(other) + 1e-5
    }
}

/// The index of the lowest mean; the first, if there is a tie or nothing.
pub fn lowest<'a>(losses: impl IntoIterator<Item = &'a Losses>) -> usize {
    let means = losses.into_iter().map(Losses::mean).enumerate();
    means.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0)
}
