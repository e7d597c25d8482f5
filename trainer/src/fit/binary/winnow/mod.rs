//! The default Winnow: tuned and pruned by cross-validation.

mod bag;
mod terms;

use anyhow::Result;
use bag::{Bag, REACH, Settings};
use infer_core::format::Kind;
use rayon::prelude::*;

use super::Fitted;
use crate::design::Term;
use crate::fit::folds::{self, Fold, Losses};
use crate::fit::{Context, Training, newton};
use crate::model::{Draft, Precision, Stats};
use crate::text;

/// The weights are the mean of up to this many runs, so that the shuffle has little say, or of as
/// many as visit `RUN_BUDGET` bits in all.
const MOST_RUNS: usize = 16;
const RUN_BUDGET: usize = 1 << 26;
/// Past this many set bits, only alpha is searched for: each trial is slow, and the gap says
/// little.
const LARGE_BAG: usize = 1 << 22;

struct Tuning<'a> {
    context: &'a Context<'a>,
    folds: &'a [Fold],
    epochs: usize,
}

/// How some settings did on each fold's bits.
struct Trial {
    losses: Losses,
    weights: Vec<Vec<f32>>,
    /// Each fold's sums for its held rows.
    sums: Vec<Vec<f64>>,
    /// Of z on those sums.
    slope: f64,
}

impl Tuning<'_> {
    fn train(&self, bag: &Bag, settings: Settings) -> Vec<f32> {
        bag.train(settings, self.epochs, self.context.options.seed, |_| ())
    }

    /// The intercept and slope of z on the held sums of the folds that are `used`.
    fn link(&self, sums: &[Vec<f64>], used: impl Fn(usize) -> bool) -> Result<[f64; 2]> {
        let folds = (0..self.folds.len()).filter(|&at| used(at));
        let signs = folds.clone().flat_map(|at| &self.folds[at].held).map(|&(_, sign)| sign);
        let sums: Vec<f64> = folds.flat_map(|at| &sums[at]).copied().collect();
        let signs: Vec<f32> = signs.collect();
        match newton::on_score(&sums, &signs)? {
            [_, slope] if slope < 0.0 => {
                Ok([newton::intercept_for(&vec![0.0; sums.len()], &signs), 0.0])
            }
            link => Ok(link),
        }
    }

    fn validate(&self, bags: &[Bag], settings: Settings) -> Result<Trial> {
        let weights: Vec<Vec<f32>> = bags.par_iter().map(|bag| self.train(bag, settings)).collect();
        let held = |at: usize| {
            self.folds[at]
                .held
                .iter()
                .map(|&(row, _)| bags[at].sum(&weights[at], row).into())
                .collect()
        };
        let sums: Vec<Vec<f64>> = (0..bags.len()).map(held).collect();
        let [intercept, slope] = self.link(&sums, |_| true)?;
        let losses =
            Losses::new(self.folds, sums.iter().flatten().map(|sum| intercept + slope * sum));
        Ok(Trial { losses, weights, sums, slope })
    }

    /// The losses where no fold has a say in its own link, as is fair beside probit's.
    fn unflattered(&self, trial: &Trial) -> Result<Losses> {
        let mut z = Vec::new();
        for (at, sums) in trial.sums.iter().enumerate() {
            let [intercept, slope] =
                self.link(&trial.sums, |other| other != at || self.folds.len() == 1)?;
            z.extend(sums.iter().map(|sum| intercept + slope * sum));
        }
        Ok(Losses::new(self.folds, z))
    }

    fn best_settings(&self, bags: &[Bag]) -> Result<(Settings, Trial)> {
        let given =
            self.context.options.alpha.map(|alpha| vec![libm::log(alpha).clamp(1e-3, REACH)]);
        let is_large = bags.first().is_some_and(|bag| bag.rows.indices.len() > LARGE_BAG);
        let gaps: &[f64] = if is_large { &[4.0] } else { &[4.0, 1.0, 16.0] };
        let with_gaps = |ln_alpha: f64| gaps.iter().map(move |&gap| Settings { ln_alpha, gap });
        let grid: Vec<Settings> =
            given.unwrap_or(vec![0.02, 0.003, 0.1]).into_iter().flat_map(with_gaps).collect();
        let trials = grid.par_iter().map(|&settings| self.validate(bags, settings));
        let mut trials = trials.collect::<Result<Vec<_>>>()?;
        let best = folds::lowest(trials.iter().map(|trial| &trial.losses));
        Ok((grid[best], trials.swap_remove(best)))
    }

    /// Halves the bits until the model fits, and then finds the fewest that the held rows cannot
    /// tell from the best.
    fn prune<'b>(
        &self,
        mut whole: Bag<'b>,
        mut bags: Vec<Bag<'b>>,
        settings: Settings,
        mut trial: Trial,
    ) -> Result<(Bag<'b>, Trial)> {
        let Self { context, folds, .. } = *self;
        let most_bytes = context.bytes_for_terms(Kind::Winnow)?;
        let bytes_of = |bag: &Bag| context.footprint(Kind::Winnow).and(&bag.terms).bytes();
        let (mut least, mut kept) = (trial.losses.clone(), None);
        loop {
            let (bytes, count) = (bytes_of(&whole), whole.terms.len());
            let fits = bytes <= most_bytes;
            if kept.is_none() || trial.losses.mean() < least.mean() {
                least = trial.losses.clone();
            }
            let is_kept = fits && trial.losses.is_as_good_as(&least, 0.5);
            let is_last = count == 0 || context.options.learnable || folds.is_empty();
            if fits && (is_last || !trial.losses.is_as_good_as(&least, 2.0)) {
                return Ok(kept.filter(|_| !is_kept).unwrap_or((whole, trial)));
            }
            let (most, cap) = match bytes {
                _ if fits => (count / 2, most_bytes),
                _ if bytes / 2 > most_bytes => (count / 2, usize::MAX),
                _ => (count - 1, most_bytes),
            };
            let pruned =
                |(bag, weights): (&Bag<'b>, &Vec<f32>)| bag.pruned(context, weights, most, cap);
            bags = bags.par_iter().zip(&trial.weights).map(pruned).collect();
            let (fewer, next) = rayon::join(
                || pruned((&whole, &self.train(&whole, settings))),
                || self.validate(&bags, settings),
            );
            if is_kept {
                kept = Some((whole, trial));
            }
            (whole, trial) = (fewer, next?);
        }
    }

    /// The mean weights of several runs, and the first run's accuracy after each epoch.
    fn average(&self, bag: &Bag, settings: Settings) -> (Vec<f32>, Vec<f64>) {
        let Context { sample, options, .. } = self.context;
        let rows = sample.signs.len();
        let run = |index: u64| {
            let mut accuracy = Vec::new();
            let weights = bag.train(settings, self.epochs, options.seed ^ index << 32, |weights| {
                let right = (0..rows)
                    .into_par_iter()
                    .filter(|&row| (bag.sum(weights, row) > 0.0) == (sample.signs[row] > 0.0));
                accuracy.extend((index == 0).then(|| right.count() as f64 / rows as f64));
            });
            (weights, accuracy)
        };
        let count =
            (RUN_BUDGET / (self.epochs * (rows + bag.rows.indices.len()))).clamp(1, MOST_RUNS);
        let mut runs: Vec<_> = (0..count as u64).into_par_iter().map(run).collect();
        let mean = |bit: usize| runs.iter().map(|run| run.0[bit]).sum::<f32>() / count as f32;
        ((0..=bag.terms.len()).map(mean).collect(), runs.swap_remove(0).1)
    }
}

/// `rules` holds each fold's own rules, and last those from all rows.
pub(super) fn fit(context: &Context, folds: &[Fold], rules: &[Vec<Term>]) -> Result<Fitted> {
    let Context { sample, options, .. } = context;
    let signs: Vec<&[f32]> =
        folds.iter().map(|fold| &fold.signs).chain([&sample.signs]).map(Vec::as_slice).collect();
    let bag = |(at, mut terms): (usize, Vec<Term>)| {
        let new: Vec<&Term> =
            rules.get(at).into_iter().flatten().filter(|rule| !terms.contains(rule)).collect();
        terms.extend(new.into_iter().cloned());
        Bag::new(context, terms, signs[at])
    };
    let mut bags: Vec<Bag> =
        terms::for_each(context, &signs).into_par_iter().enumerate().map(bag).collect();
    let whole = bags.remove(folds.len());
    let rows = sample.signs.len();
    let tuning =
        Tuning { context, folds, epochs: options.epochs.unwrap_or((100_000 / rows).clamp(4, 16)) };
    let (settings, trial) = tuning.best_settings(&bags)?;
    let (whole, trial) = tuning.prune(whole, bags, settings, trial)?;
    let (weights, epoch_accuracy) = tuning.average(&whole, settings);

    let sums: Vec<f64> =
        (0..rows).into_par_iter().map(|row| whole.sum(&weights, row).into()).collect();
    let signs = sample.weighted_signs();
    let [mut intercept, mut slope] = newton::on_score(&sums, &signs)?;
    // The rows that a model learned from make it look surer than the held ones say it is.
    if !folds.is_empty() && trial.slope < slope {
        slope = trial.slope;
        intercept =
            newton::intercept_for(&sums.iter().map(|sum| slope * sum).collect::<Vec<_>>(), &signs);
    }
    // The sum is rescaled to be z itself, so that the class turns at a probability of a half.
    let mut weights: Vec<f64> = weights.iter().map(|&weight| slope * f64::from(weight)).collect();
    weights.rotate_right(1);
    weights[0] += intercept;

    let losses = tuning.unflattered(&trial)?;
    let training = Training {
        method: format!(
            "balanced, alpha {}, {} epochs",
            text::number(settings.ln_alpha.exp(), 4),
            tuning.epochs
        ),
        epoch_accuracy,
        validation_log_loss: (!folds.is_empty()).then(|| losses.mean()),
        ..Training::default()
    };
    let stats = Stats {
        set_bits: whole.rows.indices.len() as f64 / rows as f64,
        mistakes: trial.losses.most_mistakes(folds, &sample.weights),
    };
    let draft = Draft {
        kind: Kind::Winnow,
        stats,
        ..Draft::probit(whole.terms, &weights, Precision::Compact)
    };
    Ok(Fitted { draft, training, losses })
}
