//! Alarms in time. An event is a run of positive rows; it is caught if an alarm starts within it,
//! and any alarm that starts in a negative row is false.

use std::collections::VecDeque;

use infer_core::Alarm;
use serde::Serialize;

/// Verdicts in their order.
#[derive(Debug, Clone, Default)]
pub struct Track {
    pub levels: Vec<i32>,
    pub classes: Vec<u8>,
    /// Where each unbroken run of them starts.
    starts: Vec<usize>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Events {
    pub events: usize,
    pub events_caught: usize,
    pub false_alarms: usize,
    /// Of negative rows.
    pub hours: f64,
    /// In seconds, from an event's first sample.
    pub median_delay: Option<f64>,
    /// The same counts at other thresholds.
    #[serde(skip)]
    pub trade_off: Vec<Setting>,
}

/// What a threshold would give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Setting {
    pub threshold: i32,
    pub false_alarms: usize,
    pub caught: usize,
}

/// Counts the events that fall wholly between two verdicts, which no alarm can catch.
#[derive(Debug, Clone, Copy, Default)]
pub struct Unheard {
    is_waiting: bool,
    is_positive: bool,
    count: u16,
}

impl Unheard {
    pub fn sample(&mut self, class: u8) {
        let was_positive = std::mem::replace(&mut self.is_positive, class == 1);
        let has_passed = self.is_waiting && !self.is_positive;
        self.count = self.count.saturating_add(has_passed.into());
        self.is_waiting = self.is_positive && (self.is_waiting || !was_positive);
    }

    /// How many there have been since the last verdict.
    pub fn verdict(&mut self) -> u16 {
        self.is_waiting = false;
        std::mem::take(&mut self.count)
    }
}

impl Track {
    pub fn push(&mut self, is_first: bool, class: u8, level: i32) {
        self.starts.extend((is_first || self.levels.is_empty()).then_some(self.levels.len()));
        self.levels.push(level);
        self.classes.push(class);
    }

    /// Each unbroken run's levels and classes.
    pub fn runs(&self) -> impl Iterator<Item = (&[i32], &[u8])> {
        let ends = self.starts.iter().skip(1).copied().chain([self.levels.len()]);
        self.starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| (&self.levels[start..end], &self.classes[start..end]))
    }

    /// The length of each run of `class`.
    pub fn lengths(&self, class: u8) -> Vec<usize> {
        let runs = self.runs().flat_map(|run| run.1.chunk_by(|a, b| a == b));
        runs.filter(|run| run[0] == class).map(<[u8]>::len).collect()
    }

    pub fn levels_of(&self, class: u8) -> Vec<i32> {
        let verdicts = self.levels.iter().zip(&self.classes);
        verdicts.filter(|verdict| *verdict.1 == class).map(|verdict| *verdict.0).collect()
    }

    /// The running level of each negative row, and the highest one in each event.
    pub fn running(&self, alarm: Alarm) -> (Vec<i32>, Vec<i32>) {
        let (mut negatives, mut peaks) = (Vec::new(), Vec::new());
        for (levels, classes) in self.runs() {
            let mut running = 0;
            let mut followed = levels.iter().map(|&level| {
                running = alarm.follow(running, level);
                running
            });
            for run in classes.chunk_by(|a, b| a == b) {
                let levels = followed.by_ref().take(run.len());
                match run[0] {
                    0 => negatives.extend(levels),
                    1 => peaks.extend(levels.max()),
                    _ => levels.for_each(drop),
                }
            }
        }
        (negatives, peaks)
    }

    /// What `alarm` does, at `rate` verdicts a second.
    pub fn events(&self, alarm: Alarm, rate: f64) -> Events {
        let (mut delays, mut false_alarms) = (Vec::new(), 0);
        for (levels, classes) in self.runs() {
            let (mut words, mut levels) = ([0; Alarm::WORDS], levels.iter());
            for run in classes.chunk_by(|a, b| a == b) {
                let fired =
                    levels.by_ref().take(run.len()).map(|&level| alarm.step(&mut words, level));
                let starts: Vec<usize> =
                    fired.enumerate().filter(|step| step.1).map(|step| step.0).collect();
                match run[0] {
                    0 => false_alarms += starts.len(),
                    1 => delays.extend(starts.first().copied()),
                    _ => {}
                }
            }
        }
        delays.sort_unstable();
        Events {
            events: self.lengths(1).len(),
            events_caught: delays.len(),
            false_alarms,
            hours: self.lengths(0).iter().sum::<usize>() as f64 / rate / 3600.0,
            median_delay: delays.get(delays.len() / 2).map(|&delay| delay as f64 / rate),
            trade_off: Vec::new(),
        }
    }

    /// What `alarm` would do with each falling threshold at which that changes, but for its `hold`,
    /// which can only take alarms away.
    ///
    /// A verdict starts an alarm at the thresholds that are under its running level, and not under
    /// any of the `quiet` before it.
    pub fn settings(&self, alarm: Alarm) -> Vec<Setting> {
        // A threshold, the event that it concerns if any, and whether a start is gained below it.
        let (mut changes, mut events) = (Vec::<(i32, Option<usize>, bool)>::new(), 0);
        for (levels, classes) in self.runs() {
            let (mut running, mut highest) = (0, VecDeque::<(usize, i32)>::new());
            for (at, (&level, &class)) in levels.iter().zip(classes).enumerate() {
                running = alarm.follow(running, level);
                events += usize::from(class == 1 && (at == 0 || classes[at - 1] != 1));
                highest.pop_front_if(|oldest| oldest.0 + (alarm.quiet as usize) < at);
                let before = highest.front().map_or(i32::MIN, |highest| highest.1);
                if running > before && class <= 1 {
                    let event = (class == 1).then(|| events - 1);
                    changes.extend([(running, event, true), (before, event, false)]);
                }
                while highest.pop_back_if(|newest| newest.1 <= running).is_some() {}
                highest.push_back((at, running));
            }
        }
        changes.sort_unstable_by_key(|change| std::cmp::Reverse((change.0, change.2)));
        let (mut starts, mut now) =
            (vec![0; events], Setting { threshold: 0, false_alarms: 0, caught: 0 });
        let mut settings = Vec::new();
        for same in changes.chunk_by(|a, b| a.0 == b.0) {
            settings.push(Setting { threshold: same[0].0, ..now });
            for &(_, event, is_gained) in same {
                let count = event.map_or(&mut now.false_alarms, |event| &mut starts[event]);
                *count = if is_gained { *count + 1 } else { *count - 1 };
                match (event, is_gained, *count) {
                    (Some(_), true, 1) => now.caught += 1,
                    (Some(_), false, 0) => now.caught -= 1,
                    _ => {}
                }
            }
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn every_setting_is_what_the_device_would_do() {
        let (mut random, mut track) = (ChaCha8Rng::seed_from_u64(1), Track::default());
        for at in 0..600 {
            let class = u8::from(at % 50 > 40);
            track.push(at % 170 == 0, class, random.random_range(0..40) + 15 * i32::from(class));
        }
        for (leak, quiet) in [(0, 1), (1, 7), (3, 30)] {
            let alarm = Alarm { rest: 20, cap: 25, threshold: 0, hold: i32::MAX, quiet, leak };
            let settings = track.settings(alarm);
            assert!(settings.len() > 5);
            for Setting { threshold, false_alarms, caught } in settings {
                let events = track.events(Alarm { threshold, ..alarm }, 1.0);
                assert_eq!((events.false_alarms, events.events_caught), (false_alarms, caught));
            }
        }
    }
}
