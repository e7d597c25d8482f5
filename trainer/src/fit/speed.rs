//! Holds a fit to a cap on its instructions, by taking bytes away from it.

use anyhow::{Result, bail};

use super::{Finished, Fits, Options};
use crate::model::cost::{self, Call};
use crate::model::wire;

/// What the exported model may take for each row or sample.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub most: usize,
    pub call: Call,
    /// What windows take of that, and the samples from one verdict to the next.
    pub before: f64,
    pub hop: usize,
}

/// New rows may take this much more than the training rows do.
const ROOM: f64 = 1.03;
const TRIES: usize = 12;
/// The search ends when a size that is quick enough is this near to one that is not.
const NEAR: f64 = 0.9;

impl Pace {
    fn of(self, finished: &Finished) -> f64 {
        self.before
            + ROOM * cost::of_verdict(&finished.model, &finished.shares, self.call)
                / self.hop as f64
    }

    /// The models that keep the cap, with the best as the primary.
    pub(super) fn hold(
        self,
        options: &Options,
        mut fit: impl FnMut(&Options) -> Result<Fits>,
    ) -> Result<Fits> {
        let loss =
            |fits: &Fits| fits.models[0].training.validation_log_loss.unwrap_or(f64::INFINITY);
        let (mut best, mut least) = (None::<Fits>, f64::INFINITY);
        let mut options = options.clone();
        let mut sizes = Sizes::default();
        for _ in 0..TRIES {
            let mut fits = match fit(&options) {
                Ok(fits) => fits,
                Err(error) if sizes.slow.is_none() => return Err(error),
                // No model is this small.
                Err(_) if sizes.go_up(&mut options) => continue,
                Err(_) => break,
            };
            let (primary, taken) = (&fits.models[0].model, self.of(&fits.models[0]));
            let has_ramps = primary.scorer().is_some() && primary.network.is_some();
            let bytes = wire::emit(primary)?.len();
            least = fits.models.iter().map(|model| self.of(model)).fold(least, f64::min);
            fits.models.retain(|model| self.of(model) <= self.most as f64);
            if !fits.models.is_empty() && best.as_ref().is_none_or(|best| loss(&fits) < loss(best))
            {
                best = Some(fits);
            }
            let share = (self.most as f64 - self.before) / (taken - self.before);
            let goes_on = if taken <= self.most as f64 {
                sizes.go_up(&mut options)
            } else if has_ramps {
                // Rules are far quicker for their bytes, since most are never tried.
                options.stages.ramps = false;
                true
            } else {
                sizes.go_down(&mut options, bytes, share)
            };
            if !goes_on {
                break;
            }
        }
        match best {
            Some(best) => Ok(best),
            None => bail!(
                "--max-instructions {} is too small: the quickest model that was found takes \
                 about {least:.0}",
                self.most
            ),
        }
    }
}

/// The bytes of the classifier between which the cap lies. Each step sets the next size to try,
/// and says whether that is worth a fit.
#[derive(Default)]
struct Sizes {
    quick: Option<usize>,
    slow: Option<usize>,
}

impl Sizes {
    fn go_up(&mut self, options: &mut Options) -> bool {
        self.quick = options.max_bytes.map(|bytes| bytes.saturating_sub(options.reserved_bytes));
        self.halve(options)
    }

    /// After a model of `bytes`, of whose instructions the cap is this `share`.
    fn go_down(&mut self, options: &mut Options, bytes: usize, share: f64) -> bool {
        self.slow = Some(bytes);
        let guess = (bytes as f64 * share.clamp(0.3, NEAR)) as usize;
        options.max_bytes = Some(options.reserved_bytes + guess);
        self.quick.is_none() || self.halve(options)
    }

    fn halve(&self, options: &mut Options) -> bool {
        let (Some(quick), Some(slow)) = (self.quick, self.slow) else { return false };
        options.max_bytes = Some(options.reserved_bytes + quick.midpoint(slow));
        (quick as f64) < NEAR * slow as f64
    }
}
