//! An alarm that keeps a budget in time, with 95% confidence, tuned on rows that the fit has not
//! seen.

use anyhow::{Context, Result, bail};
use infer_core::{After, Alarm};
use rayon::prelude::*;

use super::promise::RISK;
use crate::dataset::{Dataset, Role};
use crate::evaluate::{Track, each_in_order};
use crate::model::{Device, Player, Promise};
use crate::text;

/// The least and the most of the training rows that are set aside to tune on.
const SHARES: [f64; 2] = [0.5, 0.7];
/// Where events are unknown: the leak, and the verdicts of quiet before the next alarm.
const USUAL_LEAK: u8 = 2;
const USUAL_QUIET: usize = 64;

/// An event lasts while its running level is above this share of the negative rows'.
const HOLD_QUANTILE: f64 = 0.99;

pub struct Budget {
    an_hour: f64,
    /// Verdicts a second.
    rate: f64,
}

/// The most events that a Poisson count with this `mean` stays within with a chance of at most
/// `RISK`; `None` if even none is likelier.
fn allowed(mean: f64) -> Option<usize> {
    let (mut log_chance, mut total) = (-mean, 0.0);
    let is_likely = |&count: &usize| {
        total += libm::exp(log_chance);
        log_chance += libm::log(mean / (count + 1) as f64);
        total > RISK
    };
    (0..).find(is_likely)?.checked_sub(1)
}

fn quantile<T: Ord + Copy>(mut values: Vec<T>, share: f64) -> Option<T> {
    let at = (values.len() as f64 * share) as usize;
    (!values.is_empty()).then(|| *values.select_nth_unstable(at).1)
}

fn median<T: Ord + Copy>(values: Vec<T>) -> Option<T> {
    quantile(values, 0.5)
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
        let whole = self.hours(data.counts(Role::Train)[0]);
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
        let [needed, have] = [self.needed(), whole].map(|hours| text::duration(3600.0 * hours));
        let more = text::rounded_up(
            (self.needed() / hours.max(1e-9)).mul_add(whole, -whole).min(2.0 * self.needed()),
        );
        bail!(
            "too short a log to promise {} with 95% confidence: that needs {needed} of \
             negative rows that the fit has not seen, and training has {have} in all. \
             This log can support --false-alarm {budget}. Record about {more} more hours, \
             or promise less",
            Promise::AlarmsAnHour(self.an_hour)
        )
    }

    pub fn tune(&self, data: &Dataset, device: Device) -> Result<After> {
        let mut track = Track::default();
        each_in_order(
            data,
            &Player::of_rows(device, After::Nothing),
            Role::Calibration,
            |row, readings, is_first| {
                if let Ok(answer) = device.predict(readings) {
                    track.push(is_first, data.structure.classes[row], answer.level);
                }
            },
        )?;
        let of_class = |class: u8| {
            track
                .levels
                .iter()
                .zip(&track.classes)
                .filter(move |entry| *entry.1 == class)
                .map(|entry| *entry.0)
        };
        let rest = median(of_class(0).collect()).unwrap_or(0);
        let allowed = allowed(self.an_hour * self.hours(of_class(0).count())).unwrap_or(0);
        let (event, gap) =
            (median(track.lengths(1)), median(track.lengths(0)).unwrap_or(usize::MAX));
        // A longer quiet would let one false alarm hide the next event, or all that follow.
        let quiet = event
            .unwrap_or(USUAL_QUIET)
            .min(gap / 4)
            .min((900.0 * self.rate / self.an_hour) as usize);
        let leaks =
            event.map_or(USUAL_LEAK..=USUAL_LEAK, |event| 0..=(event.ilog2() as u8).min(12));
        let caps = [
            Some(i32::MAX),
            median(of_class(1).collect()).map(|level| level - rest).filter(|&cap| cap > 0),
        ];
        let forms: Vec<(u8, i32)> =
            leaks.flat_map(|leak| caps.into_iter().flatten().map(move |cap| (leak, cap))).collect();
        let tuned = |&(leak, cap): &(u8, i32)| {
            let alarm = Alarm {
                rest,
                cap,
                threshold: i32::MAX,
                hold: i32::MAX,
                quiet: quiet.max(2 << leak) as u32,
                leak,
            };
            // Far down, an alarm that never ends counts as one, so the search comes from above.
            let kept = track
                .settings(alarm)
                .into_iter()
                .take_while(|setting| setting.false_alarms <= allowed && setting.threshold > 0);
            let kept: Vec<_> = kept.collect();
            let most = kept.iter().map(|setting| setting.caught).max().unwrap_or(0);
            // Of the thresholds that catch most, the middle one leaves room on both sides.
            let best: Vec<i32> = kept
                .iter()
                .filter(|setting| setting.caught == most)
                .map(|setting| setting.threshold)
                .collect();
            let (lowest, highest) =
                (best.last().copied().unwrap_or(1), best.first().copied().unwrap_or(1));
            let threshold = if most == track.lengths(1).len() && most > 0 {
                lowest.midpoint(highest)
            } else {
                lowest
            };
            let hold =
                quantile(track.running(alarm), HOLD_QUANTILE).unwrap_or(threshold).min(threshold);
            let alarm = Alarm { threshold, hold, ..alarm };
            let events = track.events(alarm, self.rate);
            (
                (
                    std::cmp::Reverse(events.events_caught),
                    (1e3 * events.median_delay.unwrap_or(0.0)) as u64,
                ),
                alarm,
            )
        };
        let all: Vec<_> = forms.par_iter().map(tuned).collect();
        Ok(all
            .into_iter()
            .min_by_key(|found| found.0)
            .map_or(After::Nothing, |found| After::Alarm(found.1)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_allowed_count_is_the_poisson_bound() {
        assert_eq!([2.9, 3.0, 4.8, 17.0].map(super::allowed), [None, Some(0), Some(1), Some(10)]);
    }
}
