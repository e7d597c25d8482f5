//! An alarm that keeps a budget in time, with 95% confidence, tuned on rows that the fit has not
//! seen.

mod tuning;

use anyhow::{Context, Result, bail};
use infer_core::After;

use super::promise::RISK;
use crate::dataset::{Dataset, Role};
use crate::evaluate::{Track, each_in_order};
use crate::model::{Device, Player, Promise};
use crate::text;

/// The least and the most of the training rows that are set aside to tune on.
const SHARES: [f64; 2] = [0.5, 0.7];

/// For advice on how much more to record: a short log's share is too coarse to go by, and whole
/// runs make the next split a little different.
const LEAST_TUNED_SHARE: f64 = 0.25;
const SPARE: f64 = 1.15;

pub struct Budget {
    an_hour: f64,
    /// Verdicts a second.
    rate: f64,
}

/// The most events that a Poisson count with this `mean` stays within with a chance of at most
/// `risk`; `None` if even none is likelier.
fn allowed(mean: f64, risk: f64) -> Option<usize> {
    let (mut log_chance, mut total) = (-mean, 0.0);
    let is_likely = |&count: &usize| {
        total += libm::exp(log_chance);
        log_chance += libm::log(mean / (count + 1) as f64);
        total > risk
    };
    (0..).find(is_likely)?.checked_sub(1)
}

impl Budget {
    pub fn new(an_hour: f64, data: &Dataset) -> Result<Self> {
        let rate = data.rows_a_second().context(
            "a budget of false alarms in time needs the \
             rate, and the files have no clock; give --rate",
        )?;
        Ok(Self { an_hour, rate })
    }

    fn hours(&self, rows: usize) -> f64 {
        rows as f64 / self.rate / 3600.0
    }

    /// The hours in which no false alarm at all shows the rate to be low enough.
    fn needed(&self) -> f64 {
        -libm::log(RISK) / self.an_hour
    }

    /// Sets rows aside to tune on, or says what the log can support.
    pub fn set_aside(&self, data: &mut Dataset, seed: u64) -> Result<()> {
        let mut hours = 0.0;
        for share in SHARES {
            data.calibrate_on(share, seed);
            hours = self.hours(data.counts(Role::Calibration)[0]).max(hours);
            if hours > self.needed() {
                return Ok(());
            }
        }
        let supported = 1.01 * self.needed() * self.an_hour / hours.max(1e-9);
        let budget = match supported {
            ..1.0 => format!("{}/day", text::rounded_up(24.0 * supported)),
            _ => format!("{}/hour", text::rounded_up(supported)),
        };
        // More log is split as this one was, and has faults as often.
        let tuned_share = (hours / self.hours(data.roles.len())).max(LEAST_TUNED_SHARE);
        let more = SPARE * self.needed() / tuned_share - self.hours(data.roles.len());
        let [needed, have, more] = [self.needed(), hours, more.max(self.needed() - hours)]
            .map(|hours| text::duration(3600.0 * hours));
        bail!(
            "too short a log to promise {} with 95% confidence: that needs {needed} of \
             negative rows that are set aside from the fit, and this log can spare {have}. \
             It can support --false-alarm {budget}. Record about {more} more, or promise less",
            Promise::AlarmsAnHour(self.an_hour)
        )
    }

    pub fn tune(&self, data: &Dataset, device: Device) -> Result<After> {
        let mut track = Track::default();
        let player = Player::of_rows(device, After::Nothing);
        each_in_order(data, &player, Role::Calibration, |row, readings, is_first| {
            if let Ok(answer) = device.predict(readings) {
                track.push(is_first, data.structure.classes[row], answer.level);
            }
        })?;
        let hours = self.hours(track.lengths(0).iter().sum());
        // The choice among alarms favours one that was lucky here, so each gets half the risk.
        let allowed = allowed(self.an_hour * hours, RISK / 2.0).unwrap_or(0);
        let verdicts_between_alarms = 3600.0 * self.rate / self.an_hour;
        let best = tuning::best(&track, allowed, (verdicts_between_alarms / 4.0) as usize);
        Ok(best.map_or(After::Nothing, After::Alarm))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_allowed_count_is_the_poisson_bound() {
        let allowed = [2.9, 3.0, 4.8, 17.0].map(|mean| super::allowed(mean, 0.05));
        assert_eq!(allowed, [None, Some(0), Some(1), Some(10)]);
    }
}
