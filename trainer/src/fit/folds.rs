//! Cross-validation within the training rows.

use super::link::TABLE;

/// One wild row must not decide a comparison.
const WORST_LOSS: f64 = 8.0;
/// Enough that a file sorted by some column still puts all kinds of row in every fold.
const STRETCHES: usize = 16;

pub struct Fold {
    /// The sample's signs, with 0 for the rows held back.
    pub signs: Vec<f32>,
    /// Those rows, and their signs.
    pub held: Vec<(usize, f32)>,
}

/// Each fold holds back stretches of each class, in the file's order: neighbouring rows of a log
/// are alike, and random folds would reward a model for remembering them.
/// There are no folds when a class has a single row.
pub fn folds(signs: &[f32]) -> Vec<Fold> {
    let class = |sign: f32| usize::from(sign > 0.0);
    let counts = [0, 1].map(|wanted| signs.iter().filter(|&&sign| class(sign) == wanted).count());
    let rarer = counts[0].min(counts[1]);
    let count = if signs.len() < 2000 { 8 } else { 4 }.min(rarer);
    let fold = |index: usize| {
        let (mut fold, mut seen) = (Fold { signs: signs.to_vec(), held: Vec::new() }, [0; 2]);
        for (row, &sign) in signs.iter().enumerate() {
            let pieces = (count * STRETCHES).min(counts[class(sign)]);
            if seen[class(sign)] * pieces / counts[class(sign)] % count == index {
                fold.signs[row] = 0.0;
                fold.held.push((row, sign));
            }
            seen[class(sign)] += 1;
        }
        fold
    };
    // With plenty of both classes, half of the folds say enough.
    let stride = if rarer >= 5000 { 2 } else { 1 };
    (0..count).filter(|_| count > 1).skip(stride - 1).step_by(stride).map(fold).collect()
}

impl Fold {
    /// The held rows' entries of `scores`.
    pub fn held_scores(&self, scores: &[f64]) -> Vec<f64> {
        self.held.iter().map(|&(row, _)| scores[row]).collect()
    }
}

/// The log-loss of every held row, fold after fold.
#[derive(Debug, Clone, Default)]
pub struct Losses(Vec<f64>);

impl Losses {
    /// From each fold's z for its held rows.
    pub fn new(folds: &[Fold], z: impl IntoIterator<Item = f64>) -> Self {
        let signs = folds.iter().flat_map(|fold| &fold.held).map(|&(_, sign)| f64::from(sign));
        Self(
            z.into_iter()
                .zip(signs)
                .map(|(z, sign)| WORST_LOSS.min(-TABLE.at(z * sign).0))
                .collect(),
        )
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len().max(1) as f64
    }

    /// The share of wrong classes, plus two standard errors. A row counts as its class's weight.
    pub fn most_mistakes(&self, folds: &[Fold], weights: [f32; 2]) -> f64 {
        let weights = folds
            .iter()
            .flat_map(|fold| &fold.held)
            .map(|&(_, sign)| f64::from(weights[usize::from(sign > 0.0)]));
        let wrong =
            weights.clone().zip(&self.0).filter(|(_, loss)| **loss > std::f64::consts::LN_2);
        let share = wrong.map(|(weight, _)| weight).sum::<f64>() / weights.sum::<f64>().max(1.0);
        share + 2.0 * (share * (1.0 - share) / self.0.len().max(1) as f64).sqrt()
    }

    /// The standard error of the difference between the two means.
    pub fn doubt(&self, other: &Self) -> f64 {
        let (gap, count) = (self.mean() - other.mean(), self.0.len().max(1) as f64);
        self.0.iter().zip(&other.0).map(|(a, b)| (a - b - gap).powi(2)).sum::<f64>().sqrt() / count
    }

    /// Whether this is lower than `other` by more than `errors` standard errors.
    pub fn beats(&self, other: &Self, errors: f64) -> bool {
        other.mean() - self.mean() > errors * self.doubt(other) + 1e-5
    }
}

/// The index of the lowest mean; the first, if there is a tie or nothing.
pub fn lowest<'a>(losses: impl IntoIterator<Item = &'a Losses>) -> usize {
    losses
        .into_iter()
        .map(Losses::mean)
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |best| best.0)
}
