//! The default Winnow: balanced, with a margin, averaged, tuned and pruned by cross-validation.

use anyhow::Result;
use infer_core::format::Kind;
use rand::seq::SliceRandom;
use rand::{SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;

use super::folds::{self, Losses};
use super::{Context, Fitted, Training, newton};
use crate::design::{self, Design, Term};
use crate::model::{Draft, Footprint, Precision, WinnowStats};
use crate::table::Sparse;

/// Exponents stay within this over ln alpha.
const REACH: f64 = 8.0;
/// Half of the bits are not worth less log-loss than this, however surely they gain it.
const SLACK: f64 = 3e-4;

/// The weights are the mean of up to this many runs, so that the shuffle has little say, or of as
/// many as visit `RUN_BUDGET` bits in all.
const MOST_RUNS: usize = 16;
const RUN_BUDGET: usize = 1 << 26;

#[derive(Debug, Clone, Copy)]
struct Settings {
    ln_alpha: f64,
    /// The margin, in units of what one update does to a typical row's sum.
    gap: f64,
}

/// Bits, and which of them each row sets. The bias is one more bit, after the last.
struct Bag<'a> {
    terms: Vec<Term>,
    rows: Sparse,
    signs: &'a [f32],
}

impl<'a> Bag<'a> {
    fn new(context: &Context, terms: Vec<Term>, signs: &'a [f32]) -> Self {
        Self { rows: Design::active_rows(&context.sample.frame, &terms).into_owned(), terms, signs }
    }

    fn sum(&self, weights: &[f32], row: usize) -> f32 {
        let (fours, rest) = self.rows.line(row).0.as_chunks::<4>();
        let sums = fours.iter().fold([0.0; 4], |sums, bits| {
            std::array::from_fn(|lane| sums[lane] + weights[bits[lane] as usize])
        });
        rest.iter().map(|&bit| weights[bit as usize]).chain(sums).sum::<f32>()
            + weights[self.terms.len()]
    }

    /// Returns the weights, and calls `after_epoch` with the running ones.
    fn train(
        &self,
        Settings { ln_alpha, gap }: Settings,
        epochs: usize,
        seed: u64,
        mut after_epoch: impl FnMut(&[f32]),
    ) -> Vec<f32> {
        let bound = (REACH / ln_alpha) as i32;
        let weight_at = |exponent: f64| (2.0 * libm::sinh(exponent * ln_alpha)) as f32;
        let ladder: Vec<f32> =
            (-bound..=bound).map(|exponent| weight_at(exponent.into())).collect();
        let margin =
            (gap * ln_alpha * (1.0 + self.rows.indices.len() as f64 / self.rows.lines() as f64))
                as f32;
        let count = self.terms.len() + 1;
        let (mut exponents, mut weights, mut totals) =
            (vec![0; count], vec![0.0; count], vec![0i64; count]);
        let mut order: Vec<usize> =
            (0..self.signs.len()).filter(|&row| self.signs[row] != 0.0).collect();
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Exponents are averaged over the second half of training, sampled every so many rows.
        let (stride, mut samples) = ((count / 4).clamp(16, order.len().max(16)), 0);
        for epoch in 0..epochs {
            order.shuffle(&mut random);
            for (index, rows) in order.chunks(stride).enumerate() {
                for &row in rows {
                    if self.signs[row] * self.sum(&weights, row) <= margin {
                        let step = self.signs[row] as i32;
                        let mut climb = |bit: usize| {
                            exponents[bit] = (exponents[bit] + step).max(-bound).min(bound);
                            weights[bit] = ladder[(exponents[bit] + bound) as usize];
                        };
                        self.rows.line(row).0.iter().for_each(|&bit| climb(bit as usize));
                        climb(count - 1);
                    }
                }
                if 2 * (epoch * order.len() + (index + 1) * stride) > epochs * order.len() {
                    totals
                        .iter_mut()
                        .zip(&exponents)
                        .for_each(|(total, &exponent)| *total += i64::from(exponent));
                    samples += 1;
                }
            }
            after_epoch(&weights);
        }
        totals.iter().map(|&total| weight_at(total as f64 / f64::from(samples))).collect()
    }

    /// The same rows with only the bits that move the sum most: `most` of them, or as many as
    /// fit in `most_bytes`.
    fn pruned(&self, context: &Context, weights: &[f32], most: usize, most_bytes: usize) -> Self {
        let mut counts = vec![0.0; self.terms.len()];
        self.rows.indices.iter().for_each(|&bit| counts[bit as usize] += 1.0);
        let pull = |&bit: &usize| {
            weights[bit].powi(2) * counts[bit] * (self.rows.lines() as f32 - counts[bit])
        };
        let mut ranked: Vec<usize> = (0..self.terms.len()).filter(|bit| pull(bit) > 0.0).collect();
        ranked.sort_by(|a, b| pull(b).total_cmp(&pull(a)));
        ranked.truncate(most);
        let mut footprint = Footprint::of(&[], context.data.schema());
        ranked.retain(|&bit| {
            let fits = footprint.bytes() + footprint.cost(&self.terms[bit]) <= most_bytes;
            fits.then(|| footprint.add(&self.terms[bit])).is_some()
        });
        ranked.sort_unstable();
        Self::new(context, ranked.iter().map(|&bit| self.terms[bit].clone()).collect(), self.signs)
    }
}

/// `rules` holds each fold's own rules, and last those from all rows.
pub fn fit(context: &Context, rules: &[Vec<Term>]) -> Result<Fitted> {
    let Context { sample, folds, options, .. } = context;
    let base = design::winnow_terms(context.data.schema(), &sample.frame);
    let bag = |at: usize, signs| {
        let new = rules.get(at).into_iter().flatten().filter(|rule| !base.contains(rule));
        Bag::new(context, base.iter().chain(new).cloned().collect(), signs)
    };
    let mut bags: Vec<Bag> =
        folds.par_iter().enumerate().map(|(at, fold)| bag(at, &fold.signs)).collect();
    let mut whole = bag(folds.len(), &sample.signs);
    let epochs = options.epochs.unwrap_or((100_000 / sample.signs.len()).clamp(4, 16));
    let validate = |bags: &[Bag], settings| {
        let weights: Vec<Vec<f32>> =
            bags.par_iter().map(|bag| bag.train(settings, epochs, options.seed, |_| ())).collect();
        let (mut sums, mut signs) = (Vec::new(), Vec::new());
        for ((bag, weights), fold) in bags.iter().zip(&weights).zip(folds) {
            sums.extend(fold.held.iter().map(|&(row, _)| f64::from(bag.sum(weights, row))));
            signs.extend(fold.held.iter().map(|&(_, sign)| sign));
        }
        let [intercept, slope] = newton::on_score(&sums, &signs)?;
        anyhow::Ok((
            Losses::new(folds, sums.iter().map(|sum| intercept + slope.max(0.0) * sum)),
            weights,
            slope,
        ))
    };

    let rates = options
        .alpha
        .map_or(vec![0.02, 0.003, 0.1], |alpha| vec![libm::log(alpha).clamp(1e-3, REACH)]);
    let grid: Vec<Settings> = rates
        .iter()
        .flat_map(|&ln_alpha| [4.0, 1.0, 16.0].map(|gap| Settings { ln_alpha, gap }))
        .collect();
    let mut tried =
        grid.par_iter().map(|&settings| validate(&bags, settings)).collect::<Result<Vec<_>>>()?;
    let best = folds::lowest(tried.iter().map(|trial| &trial.0));
    let (settings, (mut losses, mut fold_weights, mut held_slope)) =
        (grid[best], tried.swap_remove(best));

    // Halve the bits for as long as the held rows cannot tell, and then until the model fits.
    let most_bytes = context.bytes_for_terms(Kind::Winnow)?;
    let mut weights = whole.train(settings, epochs, options.seed, |_| ());
    let mut least = losses.clone();
    while !whole.terms.is_empty() {
        let bytes = Footprint::of(&whole.terms, context.data.schema()).bytes();
        if bytes <= most_bytes && (options.learnable || folds.is_empty()) {
            break;
        }
        let (most, cap) = match bytes {
            _ if bytes <= most_bytes => (whole.terms.len() / 2, most_bytes),
            _ if bytes / 2 > most_bytes => (whole.terms.len() / 2, usize::MAX),
            _ => (whole.terms.len() - 1, most_bytes),
        };
        let fewer: Vec<Bag> = bags
            .par_iter()
            .zip(&fold_weights)
            .map(|(bag, weights)| bag.pruned(context, weights, most, cap))
            .collect();
        let (new_losses, new_weights, new_slope) = validate(&fewer, settings)?;
        let is_missed = least.beats(&new_losses, 0.5) && new_losses.mean() > least.mean() + SLACK;
        if bytes <= most_bytes && is_missed {
            break;
        }
        if bytes > most_bytes || new_losses.mean() < least.mean() {
            least = new_losses.clone();
        }
        whole = whole.pruned(context, &weights, most, cap);
        weights = whole.train(settings, epochs, options.seed, |_| ());
        (bags, losses, fold_weights, held_slope) = (fewer, new_losses, new_weights, new_slope);
    }

    let rows = sample.signs.len();
    let run = |index: u64| {
        let mut accuracy = Vec::new();
        let weights = whole.train(settings, epochs, options.seed ^ index << 32, |weights| {
            let right = (0..rows)
                .filter(|&row| (whole.sum(weights, row) > 0.0) == (sample.signs[row] > 0.0));
            accuracy.extend((index == 0).then(|| right.count() as f64 / rows as f64));
        });
        (weights, accuracy)
    };
    let count = (RUN_BUDGET / (epochs * (rows + whole.rows.indices.len()))).clamp(1, MOST_RUNS);
    let mut runs: Vec<_> = (0..count as u64).into_par_iter().map(run).collect();
    for (bit, weight) in weights.iter_mut().enumerate() {
        *weight = runs.iter().map(|run| run.0[bit]).sum::<f32>() / count as f32;
    }
    let epoch_accuracy = runs.swap_remove(0).1;
    let sums: Vec<f64> = (0..rows).map(|row| whole.sum(&weights, row).into()).collect();
    let signs = sample.weighted_signs();
    let [mut intercept, mut slope] = newton::on_score(&sums, &signs)?;
    // The rows that a model learned from make it look surer than the held ones say it is.
    if !folds.is_empty() && held_slope < slope {
        slope = held_slope.max(0.0);
        intercept =
            newton::intercept_for(&sums.iter().map(|sum| slope * sum).collect::<Vec<_>>(), &signs);
    }
    // The sum is rescaled to be z itself, so that the class turns at a probability of a half.
    let mut weights: Vec<f64> = weights.iter().map(|&weight| slope * f64::from(weight)).collect();
    let bias = intercept + weights.pop().unwrap_or(0.0);
    let training = Training {
        method: format!(
            "balanced, alpha {}, {epochs} epochs",
            crate::text::number(settings.ln_alpha.exp(), 4)
        ),
        epoch_accuracy,
        validation_log_loss: (!folds.is_empty()).then(|| losses.mean()),
        ..Training::default()
    };
    let draft = Draft {
        kind: Kind::Winnow,
        terms: whole.terms,
        weights,
        bias,
        threshold: 0.0,
        link: [0.0, 1.0],
        stats: WinnowStats {
            set_bits: whole.rows.indices.len() as f64 / rows as f64,
            mistakes: losses.most_mistakes(folds, sample.weights),
        },
        precision: Precision::Compact,
    };
    Ok(Fitted { draft, training, losses })
}
