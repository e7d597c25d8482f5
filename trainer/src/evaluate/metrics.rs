//! The figures that describe a model on some rows.

use serde::Serialize;

use super::tally::Tenth;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Confusion {
    pub tn: usize,
    pub fp: usize,
    pub r#fn: usize,
    pub tp: usize,
}

/// The negative and the positive rows that have one score.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub score: f32,
    pub counts: [usize; 2],
}

/// A share, or `None` where there is nothing to take a share of.
pub type Rate = Option<f64>;

#[derive(Debug, Clone, Serialize)]
pub struct Metrics {
    pub rows: usize,
    pub confusion: Confusion,
    pub accuracy: f64,
    /// The accuracy of always answering with the commoner class.
    pub baseline: f64,
    pub balanced_accuracy: Rate,
    pub precision: Rate,
    pub recall: Rate,
    pub false_alarm_rate: Rate,
    pub auc: Rate,
    pub log_loss: f64,
    pub intervals: Intervals,
    /// By rising score.
    #[serde(skip)]
    pub points: Vec<Point>,
    #[serde(skip)]
    pub tenths: [Tenth; 10],
}

/// 95% intervals.
#[derive(Debug, Clone, Serialize)]
pub struct Intervals {
    pub accuracy: Option<[f64; 2]>,
    pub precision: Option<[f64; 2]>,
    pub recall: Option<[f64; 2]>,
    pub false_alarm_rate: Option<[f64; 2]>,
}

fn rate(part: usize, whole: usize) -> Rate {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Wilson's score interval, which stays honest near 0 and 1.
fn interval(part: usize, whole: usize) -> Option<[f64; 2]> {
    const Z: f64 = 1.959_964;
    let (share, n) = (rate(part, whole)?, whole as f64);
    let reach = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    Some(
        [-reach, reach]
            .map(|side| ((share + Z * Z / (2.0 * n) + side) / (1.0 + Z * Z / n)).clamp(0.0, 1.0)),
    )
}

impl Metrics {
    pub(super) fn new(
        confusion: Confusion,
        loss: f64,
        points: Vec<Point>,
        tenths: [Tenth; 10],
    ) -> Self {
        let Confusion { tn, fp, r#fn, tp } = confusion;
        let (negatives, positives) = (tn + fp, r#fn + tp);
        let rows = negatives + positives;
        // A positive wins against each negative below it, and draws with those level with it.
        let (_, wins) = points.iter().fold((0.0, 0.0), |(below, wins), point| {
            let [level, positives] = point.counts.map(|count| count as f64);
            (below + level, wins + positives * (below + level / 2.0))
        });
        Self {
            rows,
            confusion,
            accuracy: (tn + tp) as f64 / rows as f64,
            baseline: negatives.max(positives) as f64 / rows as f64,
            balanced_accuracy: rate(tp, positives)
                .zip(rate(tn, negatives))
                .map(|(a, b)| (a + b) / 2.0),
            precision: rate(tp, tp + fp),
            recall: rate(tp, positives),
            false_alarm_rate: rate(fp, negatives),
            auc: (negatives > 0 && positives > 0)
                .then(|| wins / negatives as f64 / positives as f64),
            log_loss: loss / rows as f64,
            intervals: Intervals {
                accuracy: interval(tn + tp, rows),
                precision: interval(tp, tp + fp),
                recall: interval(tp, positives),
                false_alarm_rate: interval(fp, negatives),
            },
            points,
            tenths,
        }
    }

    /// The negative and the positive rows.
    pub fn classes(&self) -> [usize; 2] {
        [self.confusion.tn + self.confusion.fp, self.confusion.r#fn + self.confusion.tp]
    }

    /// Whether positives are so few that accuracy says little.
    pub fn positives_are_rare(&self) -> bool {
        self.classes()[1] * 100 < self.rows * 15
    }

    /// As the threshold falls past each score: that score, and the false and true alarms.
    pub fn alarms(&self) -> impl Iterator<Item = (f32, [usize; 2])> + '_ {
        self.points.iter().rev().scan([0; 2], |alarms, point| {
            *alarms = [alarms[0] + point.counts[0], alarms[1] + point.counts[1]];
            Some((point.score, *alarms))
        })
    }

    /// The recall at the lowest threshold whose false-alarm rate is within `budget`.
    pub fn recall_at(&self, budget: f64) -> Rate {
        let [negatives, positives] = self.classes();
        let within =
            self.alarms().take_while(|(_, alarms)| alarms[0] as f64 <= budget * negatives as f64);
        rate(within.last().map_or(0, |(_, alarms)| alarms[1]), positives)
    }
}
