//! Tries recipes on the folds.

use rayon::prelude::*;

use super::calibration::calibrate;
use super::{Descent, Method, Recipe, Task, Trained};
use crate::design::Term;
use crate::fit::folds::{self, Fold, Losses};

pub struct Tuner<'a> {
    task: &'a Task<'a>,
    folds: &'a [Fold],
    /// The columns' own rules.
    base: Vec<Term>,
    /// Those and the ones that were searched for, for each fold and last for all rows.
    all: Vec<Vec<Term>>,
}

/// How a recipe did.
#[derive(Clone)]
pub struct Trial {
    pub recipe: Recipe,
    pub losses: Losses,
    /// What its scores must be multiplied by.
    pub factor: f64,
    /// The most that it took in any fold.
    pub bytes: usize,
}

impl Trial {
    /// The first of those with the lowest loss.
    pub fn best(mut trials: Vec<Self>) -> Self {
        trials.swap_remove(folds::lowest(trials.iter().map(|trial| &trial.losses)))
    }
}

impl<'a> Tuner<'a> {
    /// `searched` has each fold's rules and then those from all rows, or is empty.
    pub fn new(task: &'a Task, folds: &'a [Fold], base: Vec<Term>, searched: &[Vec<Term>]) -> Self {
        let with_base = |set: usize| {
            let new = searched.get(set).into_iter().flatten().filter(|rule| !base.contains(rule));
            base.iter().chain(new).cloned().collect()
        };
        Self { task, folds, all: (0..=folds.len()).map(with_base).collect(), base }
    }

    fn train(&self, set: usize, recipe: Recipe) -> Trained<'_> {
        let signs = self.folds.get(set).map_or(&self.task.sample.signs, |fold| &fold.signs);
        Trained::new(
            self.task,
            signs,
            if recipe.rules { &self.all[set] } else { &self.base },
            recipe,
        )
    }

    pub fn on_all_rows(&self, recipe: Recipe) -> Trained<'_> {
        self.train(self.folds.len(), recipe)
    }

    pub fn trial(&self, recipe: Recipe) -> Trial {
        let of_fold = |(set, fold): (usize, &Fold)| {
            let trained = self.train(set, recipe);
            (trained.scores(fold.held.iter().map(|&(row, _)| row)), trained.bytes())
        };
        let (scores, bytes): (Vec<Vec<f32>>, Vec<usize>) =
            self.folds.par_iter().enumerate().with_max_len(1).map(of_fold).unzip();
        let factors =
            if matches!(recipe.method, Method::Winnow { .. }) { [0.01, 100.0] } else { [0.1, 3.0] };
        let (factor, losses) = calibrate(self.task, self.folds, &scores.concat(), factors);
        Trial { recipe, losses, factor, bytes: bytes.into_iter().max().unwrap_or(0) }
    }

    pub fn trials(&self, recipes: &[Recipe]) -> Vec<Trial> {
        recipes.par_iter().with_max_len(1).map(|&recipe| self.trial(recipe)).collect()
    }

    /// Tries each of `changes` to the way that `best` descends.
    fn vary(&self, best: Trial, changes: &[fn(&mut Descent)]) -> Trial {
        let Method::Descent(descent) = best.recipe.method else { return best };
        let changed = |change: &fn(&mut Descent)| {
            let mut descent = descent;
            change(&mut descent);
            Recipe { method: Method::Descent(descent), ..best.recipe }
        };
        let others = self.trials(&changes.iter().map(changed).collect::<Vec<_>>());
        Trial::best([vec![best], others].concat())
    }

    pub fn tune_noise(&self, best: Trial) -> Trial {
        self.vary(best, &[|descent| descent.noise = 0.0, |descent| descent.noise = 0.3])
    }

    pub fn tune_ridge(&self, best: Trial) -> Trial {
        self.vary(best, &[|descent| descent.ridge /= 4.0, |descent| descent.ridge *= 3.0])
    }

    /// Halves the bytes for as long as the held rows cannot tell.
    pub fn shrink(&self, best: Trial) -> Trial {
        const LEAST_BYTES: usize = 64;
        let mut smallest = best.clone();
        while smallest.bytes / 2 >= LEAST_BYTES {
            let half = self.trial(Recipe { most_bytes: smallest.bytes / 2, ..best.recipe });
            if !half.losses.is_as_good_as(&best.losses, 0.0) || half.bytes >= smallest.bytes {
                break;
            }
            smallest = half;
        }
        smallest
    }
}
