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
        for _ in 0..TRIES {
            let mut fits = match fit(&options) {
                Err(_) if least.is_finite() => break,
                fits => fits?,
            };
            let primary = &fits.models[0];
            let (taken, has_ramps) = (
                self.of(primary),
                primary.model.scorer().is_some() && primary.model.network.is_some(),
            );
            let bytes = wire::emit(&primary.model)?.len() + options.reserved_bytes;
            least = fits.models.iter().map(|model| self.of(model)).fold(least, f64::min);
            fits.models.retain(|model| self.of(model) <= self.most as f64);
            if !fits.models.is_empty() && best.as_ref().is_none_or(|best| loss(&fits) < loss(best))
            {
                best = Some(fits);
            }
            if taken <= self.most as f64 {
                break;
            } else if has_ramps {
                // Rules are far quicker for their bytes, since most are never tried.
                options.stages.ramps = false;
                continue;
            }
            let share = ((self.most as f64 - self.before) / (taken - self.before)).clamp(0.3, 0.93);
            let fixed = options.reserved_bytes.min(bytes);
            options.max_bytes = Some(fixed + ((bytes - fixed) as f64 * share) as usize);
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
