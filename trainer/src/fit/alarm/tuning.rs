//! The alarm that catches most within a count of false alarms.

use std::cmp::Reverse;

use infer_core::Alarm;
use rayon::prelude::*;

use crate::evaluate::{Setting, Track};

/// Where events are unknown: the leak, and the verdicts of quiet before the next alarm.
const USUAL_LEAK: u8 = 2;
const USUAL_QUIET: usize = 64;
const MOST_LEAK: u8 = 12;
/// An event lasts while its running level is above this share of the negative rows'.
const HOLD_QUANTILE: f64 = 0.99;
/// Alarms that would catch within this share of the events of each other are judged on delay.
const AS_GOOD: f64 = 0.005;

fn quantile<T: Ord + Copy>(mut values: Vec<T>, share: f64) -> Option<T> {
    let at = (values.len() as f64 * share) as usize;
    (!values.is_empty()).then(|| *values.select_nth_unstable(at).1)
}

fn median<T: Ord + Copy>(values: Vec<T>) -> Option<T> {
    quantile(values, 0.5)
}

/// The alarms to try, still without thresholds.
fn forms(track: &Track, longest_quiet: usize) -> Vec<Alarm> {
    let rest = median(track.levels_of(0)).unwrap_or(0);
    let rise = median(track.levels_of(1)).map(|level| level - rest).filter(|&rise| rise > 0);
    let event = median(track.lengths(1));
    let gap = median(track.lengths(0)).unwrap_or(usize::MAX);
    // A longer quiet would let one false alarm hide the next event, or all that follow.
    let quiet = event.unwrap_or(USUAL_QUIET).min(gap / 4).min(longest_quiet);
    let leaks = match event {
        Some(event) => 0..=(event.ilog2() as u8).min(MOST_LEAK),
        None => USUAL_LEAK..=USUAL_LEAK,
    };
    let form = |leak: u8, cap| {
        let quiet = quiet.max(2 << leak) as u32;
        Alarm { rest, cap, threshold: i32::MAX, hold: i32::MAX, quiet, leak }
    };
    let caps = || [i32::MAX].into_iter().chain(rise);
    leaks.flat_map(|leak| caps().map(move |cap| form(leak, cap))).collect()
}

/// The lowest and the highest of the thresholds that catch most with `allowed` false alarms.
fn best_thresholds(track: &Track, form: Alarm, allowed: usize) -> Option<[Setting; 2]> {
    let mut kept = track.settings(form);
    // Far down, an alarm that never ends counts as one, so the search comes from above.
    let is_too_low = |setting: &Setting| setting.false_alarms > allowed || setting.threshold <= 0;
    kept.truncate(kept.iter().position(is_too_low).unwrap_or(kept.len()));
    let most = kept.iter().map(|setting| setting.caught).max()?;
    kept.retain(|setting| setting.caught == most);
    Some([*kept.last()?, *kept.first()?])
}

/// The share of new events that would pass `threshold`. A log has few events, so each counts by
/// how far its peak is from the threshold, against the noise of the running level.
fn likely_share(peaks: &[i32], threshold: i32, noise: f64) -> f64 {
    let chance = |&peak: &i32| 0.5 * libm::erfc((f64::from(threshold) - f64::from(peak)) / noise);
    peaks.iter().map(chance).sum::<f64>() / peaks.len().max(1) as f64
}

struct Trial {
    alarm: Alarm,
    likely_share: f64,
    caught: usize,
    delay: f64,
}

fn trial(track: &Track, form: Alarm, allowed: usize) -> Trial {
    let (negatives, peaks) = track.running(form);
    let (lowest, threshold) = match best_thresholds(track, form, allowed) {
        None => (1, 1),
        // Where every event is caught, the middle leaves room on both sides.
        Some([low, high]) if low.caught == peaks.len() && low.caught > 0 => {
            (low.threshold, low.threshold.midpoint(high.threshold))
        }
        Some([low, _]) => (low.threshold, low.threshold),
    };
    let squares: f64 = negatives.iter().map(|&level| f64::from(level).powi(2)).sum();
    let noise = (squares / negatives.len().max(1) as f64).sqrt().max(1.0);
    let hold = quantile(negatives, HOLD_QUANTILE).unwrap_or(threshold).min(threshold);
    let alarm = Alarm { threshold, hold, ..form };
    let events = track.events(alarm, 1.0);
    Trial {
        alarm,
        likely_share: likely_share(&peaks, lowest, noise),
        caught: events.events_caught,
        delay: events.median_delay.unwrap_or(0.0),
    }
}

/// `longest_quiet` is in verdicts.
pub fn best(track: &Track, allowed: usize, longest_quiet: usize) -> Option<Alarm> {
    let forms = forms(track, longest_quiet);
    let mut trials: Vec<Trial> =
        forms.into_par_iter().map(|form| trial(track, form, allowed)).collect();
    let most = trials.iter().map(|trial| trial.likely_share).fold(0.0, f64::max);
    trials.retain(|trial| trial.likely_share >= most - AS_GOOD);
    let best = trials.iter().min_by_key(|trial| (Reverse(trial.caught), trial.delay as usize));
    best.map(|trial| trial.alarm)
}
