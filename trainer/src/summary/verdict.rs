//! What a model's figures come to, in sentences.

use super::ModelSummary;
use crate::evaluate::{Interval, Metrics};
use crate::model::Promise;
use crate::schema::Form;
use crate::text::{self, percent};

/// With fewer independent rows than this, a test says little.
const FEW: usize = 10;

/// Whether a figure is no more than what guessing gives, or may be no more.
fn doubt(figure: f64, interval: Interval, guessing: f64) -> Option<&'static str> {
    match interval {
        _ if figure <= guessing => Some("is"),
        Some([low, _]) if low <= guessing => Some("may be"),
        _ => None,
    }
}

impl ModelSummary<'_> {
    /// What each verdict is on.
    pub fn unit(&self) -> &'static str {
        if self.window.is_some() { "window" } else { "row" }
    }

    fn title(&self) -> &'static str {
        if self.label.form == Form::Anomaly { "anomaly model" } else { self.kind }
    }

    /// The headline.
    pub fn verdict(&self) -> String {
        let Some((metrics, unseen)) = self.judged() else {
            return format!("No row could be scored by the {} model.", self.kind);
        };
        let rows = text::counted(
            metrics.rows,
            &format!("{} {}", if unseen { "test" } else { "training" }, self.unit()),
        );
        let subject =
            format!("On {rows}, the {}-byte {}", text::count(self.device_bytes), self.title());
        if let Some(events) = &metrics.events {
            return format!("{subject} {}.", super::stream::events(events));
        } else if let (Form::Anomaly, Some(share), None) =
            (self.label.form, metrics.false_alarm_rate, metrics.recall)
        {
            return format!(
                "{subject} flags {} of normal {}s. No anomaly was there to test it on.",
                percent(share),
                self.unit()
            );
        }
        let has_moved = self.promise.is_some()
            || self.turning_point.is_some()
            || self.label.form == Form::Anomaly;
        let rates = metrics.recall.zip(metrics.false_alarm_rate);
        if let Some((recall, false_alarms)) =
            rates.filter(|_| has_moved || metrics.positives_are_rare())
        {
            let doubt = doubt(recall, metrics.intervals.recall, false_alarms);
            let doubt = doubt.map_or(String::new(), |verb| {
                format!(", which {verb} no better than the majority class")
            });
            return format!(
                "{subject} catches {} of positives, with {} false alarms{doubt}.",
                percent(recall),
                percent(false_alarms)
            );
        }
        let (accuracy, baseline) = (percent(metrics.accuracy), percent(metrics.baseline));
        let has_choice = metrics.balanced_accuracy.is_some();
        match doubt(metrics.accuracy, metrics.intervals.accuracy, metrics.baseline)
            .filter(|_| has_choice)
        {
            Some(verb) => format!(
                "{subject} is {accuracy} right, which {verb} no better than the majority \
                 class at {baseline}."
            ),
            None => format!("{subject} is {accuracy} right; the majority class is {baseline}."),
        }
    }

    /// What qualifies the headline.
    pub fn caveat(&self) -> Option<String> {
        let (metrics, unseen) = self.judged()?;
        let mut sentences = Vec::new();
        if let Some(promise) = self.promise.filter(|_| matches!(self.rows_learned, None | Some(0)))
        {
            sentences.extend(
                self.breach()
                    .map(|breach| format!("The threshold was set for {promise}, but {breach}.")),
            );
        }
        if metrics.refused > 0 {
            sentences.push(format!(
                "It refused {}, which count as wrong.",
                text::counted(metrics.refused, "row")
            ));
        }
        if unseen && 2 * metrics.independent_rows <= metrics.rows {
            let worth = text::counted(metrics.independent_rows.max(1), "independent one");
            sentences.push(format!(
                "These {}s are so alike that they tell as much as {worth}.",
                self.unit()
            ));
            if metrics.independent_rows < FEW {
                sentences.push("More recordings would tell more than longer ones.".into());
            }
        }
        if metrics.events.is_some() {
            sentences.push(format!("The tables count single {}s, without the alarm.", self.unit()));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// How the test figures contradict the promise, if they do.
    fn breach(&self) -> Option<String> {
        let Metrics { false_alarm_rate, recall, intervals, events, .. } = self.test.as_ref()?;
        let (found, could_be_chance) = match self.promise? {
            Promise::FalseAlarm(most) => {
                let found = false_alarm_rate.filter(|&rate| rate > most)?;
                (percent(found), intervals.false_alarm_rate?[0] <= most)
            }
            Promise::Recall(least) => {
                let found = recall.filter(|&rate| rate < least)?;
                (percent(found), intervals.recall?[1] >= least)
            }
            Promise::AlarmsAnHour(most) => {
                let events = events.as_ref()?;
                let (count, expected) = (events.false_alarms as f64, most * events.hours);
                if count <= expected {
                    return None;
                }
                let time = text::duration(3600.0 * events.hours);
                // The root of a Poisson count has a standard deviation of a half.
                let is_near = count.sqrt() <= expected.sqrt() + 1.0;
                (format!("{} in {time}", text::count(events.false_alarms)), is_near)
            }
        };
        Some(if could_be_chance {
            format!("the test rows contradict that with {found}, though chance could explain it")
        } else {
            format!("the test rows contradict that with {found}, so do not rely on it")
        })
    }

    /// What is said of the threshold beside its value.
    pub fn threshold_note(&self) -> String {
        match (self.promise, self.rows_learned, self.turning_point) {
            (Some(promise), None | Some(0), _) => {
                let breach = self.breach().map_or(String::new(), |breach| format!("; {breach}"));
                format!(" ({promise}, with 95% confidence{breach})")
            }
            (Some(promise), ..) => {
                format!(" (it meant {promise} before learning, and no longer does)")
            }
            (None, _, Some(probability)) => {
                format!(" (a probability of {probability}, with no promise)")
            }
            (None, _, None) => String::new(),
        }
    }
}
