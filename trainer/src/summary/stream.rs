//! Statements about a model's windows, alarm and smoothing.

use infer_core::After;

use super::ModelSummary;
use crate::evaluate::Events;
use crate::text::{self, counted};

/// What follows a model's name in a sentence.
pub(super) fn events(events: &Events) -> String {
    let an_hour = text::number(events.false_alarms as f64 / events.hours.max(1e-9), 2);
    let (alarms, time) =
        (counted(events.false_alarms, "false alarm"), text::duration(3600.0 * events.hours));
    let false_alarms = format!("{alarms} in {time} ({an_hour} an hour)");
    if events.events == 0 {
        return format!("raises {false_alarms}");
    }
    let delay = events
        .median_delay
        .map_or(String::new(), |delay| format!(", a median {} late", text::duration(delay)));
    format!(
        "catches {} of {}{delay}, with {false_alarms}",
        events.events_caught,
        counted(events.events, "event")
    )
}

impl ModelSummary<'_> {
    /// Some samples, and their time if the rate is known.
    fn length(&self, samples: usize) -> String {
        let time = self
            .rate
            .map_or(String::new(), |rate| format!(" ({})", text::duration(samples as f64 / rate)));
        counted(samples, "sample") + &time
    }

    /// Each with a heading.
    pub fn stream_notes(&self) -> Vec<(&'static str, String)> {
        let (mut notes, hop) = (Vec::new(), self.hop.unwrap_or(1));
        if let Some(window) = self.window {
            let features = counted(self.features.len(), "feature");
            notes.push((
                "Window",
                format!(
                    "{features} of the last {}, every {}",
                    self.length(window),
                    self.length(hop)
                ),
            ));
        }
        match self.after {
            After::Nothing => {}
            After::Alarm(alarm) => {
                let [mean, quiet] = [1 << alarm.leak.min(31), alarm.quiet as usize]
                    .map(|verdicts| self.length(verdicts * hop));
                notes.push((
                    "Alarm",
                    format!(
                        "on the score's mean over about {mean}, and again after {quiet} of quiet{}",
                        self.threshold_note()
                    ),
                ));
            }
            After::Smoothing(smoothing, _) => {
                let mean = self.length(256 * hop / usize::from(smoothing.gain.max(1)));
                notes.push((
                    "Smoothing",
                    format!("the class changes when another leads over about {mean}"),
                ));
            }
        }
        notes.extend(
            (self.ram_bytes > 0)
                .then(|| ("RAM", format!("{} of state", counted(self.ram_bytes, "byte")))),
        );
        notes
    }
}
