//! What a threshold was chosen to guarantee.

use std::fmt;

use crate::text;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Promise {
    /// The most share of negative rows that raise an alarm.
    FalseAlarm(f64),
    /// The least share of positive rows that do.
    Recall(f64),
    /// The most false alarms in an hour of negative rows.
    AlarmsAnHour(f64),
}

impl fmt::Display for Promise {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::FalseAlarm(rate) => {
                write!(f, "at most {}% false alarms", text::number(100.0 * rate, 6))
            }
            Self::Recall(rate) => write!(f, "at least {}% recall", text::number(100.0 * rate, 6)),
            Self::AlarmsAnHour(rate) => {
                let (hours, time) = if rate < 1.0 { (24.0, "a day") } else { (1.0, "an hour") };
                let count = text::number(hours * rate, 6);
                write!(
                    f,
                    "at most {count} false alarm{} {time}",
                    if count == "1" { "" } else { "s" }
                )
            }
        }
    }
}

impl Promise {
    /// The reverse of `to_string`, which is how a model file holds a promise.
    pub fn parse(sentence: &str) -> Option<Self> {
        let (_, rest) = sentence.strip_prefix("at ")?.split_once(' ')?;
        let (number, what) = rest.split_once(' ')?;
        let number: f64 = number.trim_end_matches('%').parse().ok()?;
        match what {
            "false alarms" => Some(Self::FalseAlarm(number / 100.0)),
            "recall" => Some(Self::Recall(number / 100.0)),
            "false alarm a day" | "false alarms a day" => Some(Self::AlarmsAnHour(number / 24.0)),
            "false alarm an hour" | "false alarms an hour" => Some(Self::AlarmsAnHour(number)),
            _ => None,
        }
    }
}
