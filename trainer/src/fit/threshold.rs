//! Thresholds that keep a promise with 95% confidence, as order statistics of calibration rows.

use anyhow::{Result, ensure};

/// The chance that a promise may be broken.
const RISK: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Promise {
    FalseAlarm(f64),
    Recall(f64),
}

impl Promise {
    /// The class whose rows the promise is about: true for the positive one.
    pub fn class(self) -> bool {
        matches!(self, Self::Recall(_))
    }

    fn error_rate(self) -> f64 {
        match self {
            Self::FalseAlarm(rate) => rate,
            Self::Recall(rate) => 1.0 - rate,
        }
    }

    pub fn describe(self) -> String {
        let percent = |rate: f64| crate::text::number(100.0 * rate, 6);
        match self {
            Self::FalseAlarm(rate) => format!("at most {}% false alarms", percent(rate)),
            Self::Recall(rate) => format!("at least {}% recall", percent(rate)),
        }
    }

    /// How many of the negative and positive training rows to calibrate on: a third, or up to a
    /// half where that is needed, and the same share of both so that probabilities stay true.
    pub fn calibration_rows(self, counts: [usize; 2]) -> Result<[usize; 2]> {
        let needed = (libm::log(RISK) / libm::log1p(-self.error_rate())).ceil() as usize;
        let (class, have) =
            (if self.class() { "positive" } else { "negative" }, counts[usize::from(self.class())]);
        ensure!(
            have / 2 >= needed,
            "too few rows to promise {} with 95% confidence: that needs {needed} {class} rows for calibration and as many to fit on, {} in all, and training has {have}; log more rows, or promise less",
            self.describe(),
            needed.saturating_mul(2)
        );
        Ok(counts.map(|count| count * needed.max(have / 3) / have))
    }

    /// The threshold, from the scores of the calibration rows in [`Promise::class`].
    pub fn threshold(self, mut scores: Vec<f32>) -> f32 {
        let errors = allowed_errors(scores.len(), self.error_rate());
        if self.class() {
            scores.select_nth_unstable_by(errors, f32::total_cmp).1.next_down()
        } else {
            *scores.select_nth_unstable_by(errors, |a, b| b.total_cmp(a)).1
        }
    }
}

/// The most errors in `rows` that a true rate of `rate` would give with a chance of at most `RISK`.
fn allowed_errors(rows: usize, rate: f64) -> usize {
    let (mut log_chance, mut total) = (rows as f64 * libm::log1p(-rate), 0.0);
    let too_likely = |&errors: &usize| {
        total += libm::exp(log_chance);
        log_chance += libm::log((rows - errors) as f64 / (errors + 1) as f64 * rate / (1.0 - rate));
        total > RISK
    };
    (0..rows).find(too_likely).unwrap_or(rows).saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allowed_errors_follow_the_binomial_tail() {
        assert_eq!([299, 472, 473, 1000].map(|rows| allowed_errors(rows, 0.01)), [0, 0, 1, 4]);
        assert_eq!(Promise::FalseAlarm(0.01).calibration_rows([598, 100]).unwrap(), [299, 50]);
        assert!(
            Promise::FalseAlarm(0.01)
                .calibration_rows([597, 100])
                .unwrap_err()
                .to_string()
                .contains("299")
        );
    }
}
