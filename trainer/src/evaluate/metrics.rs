//! The figures that describe a model on some rows.

use serde::Serialize;

use super::ranking::Point;
use super::tally::Tenth;
use super::{Events, Flips, Played};
use crate::schema::Form;

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Confusion {
    /// A refused row counts as the wrong answer.
    YesNo { tn: usize, fp: usize, r#fn: usize, tp: usize },
    /// By class, and then by verdict.
    Named(Vec<Vec<usize>>),
}

/// A share, or `None` where there is nothing to take a share of.
pub type Share = Option<f64>;
pub type Interval = Option<[f64; 2]>;

#[derive(Debug, Clone, Serialize)]
pub struct Metrics {
    pub rows: usize,
    /// How many independent rows would tell as much.
    pub independent_rows: usize,
    pub refused: usize,
    pub confusion: Confusion,
    pub accuracy: f64,
    /// The accuracy of always answering with the commonest class.
    pub baseline: f64,
    pub balanced_accuracy: Share,
    /// Each class's share of right answers.
    pub recalls: Vec<Share>,
    pub precision: Share,
    pub recall: Share,
    pub false_alarm_rate: Share,
    pub auc: Share,
    pub log_loss: Option<f64>,
    pub intervals: Intervals,
    /// With a budget in time.
    #[serde(flatten)]
    pub events: Option<Events>,
    /// For named classes on a stream.
    #[serde(flatten)]
    pub flips: Option<Flips>,
    #[serde(skip)]
    pub played: Vec<Played>,
    /// Each class's rows.
    #[serde(skip)]
    pub classes: Vec<usize>,
    /// By rising score.
    #[serde(skip)]
    pub points: Vec<Point>,
    #[serde(skip)]
    pub tenths: [Tenth; 10],
}

/// 95% intervals.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Intervals {
    pub accuracy: Interval,
    pub precision: Interval,
    pub recall: Interval,
    pub false_alarm_rate: Interval,
}

fn share(part: usize, whole: usize) -> Share {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Wilson's score interval, which stays honest near 0 and 1. `effect` rows count as one.
fn interval(part: usize, whole: usize, effect: f64) -> Interval {
    const Z: f64 = 1.959_964;
    let (share, n) = (share(part, whole)?, (whole as f64 / effect).max(1.0));
    let centre = share + Z * Z / (2.0 * n);
    let reach = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    Some([-reach, reach].map(|side| ((centre + side) / (1.0 + Z * Z / n)).clamp(0.0, 1.0)))
}

/// A positive wins against each negative below it, and draws with those level with it.
fn wins(points: &[Point]) -> f64 {
    let (mut below, mut wins) = (0.0, 0.0);
    for [negatives, positives] in points.iter().map(|point| point.counts.map(|count| count as f64))
    {
        wins += positives * (below + negatives / 2.0);
        below += negatives;
    }
    wins
}

impl Metrics {
    /// `table` is by class and then by verdict, with refusals last. `effects` says how many rows
    /// of each class are worth one independent row.
    pub(super) fn new(
        form: Form,
        mut table: Vec<Vec<usize>>,
        loss: Option<f64>,
        effects: &[f64],
        points: Vec<Point>,
        tenths: [Tenth; 10],
    ) -> Self {
        let classes: Vec<usize> = table.iter().map(|verdicts| verdicts.iter().sum()).collect();
        let rights: Vec<usize> = (0..classes.len()).map(|class| table[class][class]).collect();
        let (rows, right) = (classes.iter().sum::<usize>(), rights.iter().sum());
        let effect =
            classes.iter().zip(effects).map(|(&rows, effect)| rows as f64 * effect).sum::<f64>()
                / rows as f64;
        let recalls: Vec<Share> =
            rights.iter().zip(&classes).map(|(&right, &rows)| share(right, rows)).collect();
        let present = recalls.iter().flatten().count();
        let mut metrics = Self {
            rows,
            independent_rows: (rows as f64 / effect).round() as usize,
            refused: table.iter_mut().filter_map(Vec::pop).sum(),
            confusion: Confusion::Named(table),
            accuracy: right as f64 / rows as f64,
            baseline: classes.iter().max().map_or(0.0, |&most| most as f64 / rows as f64),
            balanced_accuracy: (present > 1)
                .then(|| recalls.iter().flatten().sum::<f64>() / present as f64),
            recalls,
            events: None,
            flips: None,
            played: Vec::new(),
            precision: None,
            recall: None,
            false_alarm_rate: None,
            auc: None,
            log_loss: loss.map(|loss| loss / rows as f64),
            intervals: Intervals {
                accuracy: interval(right, rows, effect),
                ..Intervals::default()
            },
            classes,
            points,
            tenths,
        };
        if form != Form::Named {
            let ([negatives, positives], tn, tp) = (metrics.sides(), rights[0], rights[1]);
            let fp = negatives - tn;
            metrics.confusion = Confusion::YesNo { tn, fp, r#fn: positives - tp, tp };
            metrics.recall = share(tp, positives);
            metrics.precision = share(tp, tp + fp).filter(|_| metrics.recall.is_some());
            metrics.false_alarm_rate = share(fp, negatives);
            metrics.auc =
                (present > 1).then(|| wins(&metrics.points) / negatives as f64 / positives as f64);
            metrics.intervals.precision = metrics.precision.and(interval(tp, tp + fp, effects[1]));
            metrics.intervals.recall = interval(tp, positives, effects[1]);
            metrics.intervals.false_alarm_rate = interval(fp, negatives, effects[0]);
        }
        metrics
    }

    /// The negative and the positive rows.
    pub fn sides(&self) -> [usize; 2] {
        [self.classes[0], self.classes[1]]
    }

    /// By class, and then by verdict.
    pub fn table(&self) -> Vec<Vec<usize>> {
        match self.confusion {
            Confusion::YesNo { tn, fp, r#fn, tp } => vec![vec![tn, fp], vec![r#fn, tp]],
            Confusion::Named(ref table) => table.clone(),
        }
    }

    /// Whether positives are so few that accuracy says little.
    pub fn positives_are_rare(&self) -> bool {
        matches!(self.confusion, Confusion::YesNo { .. }) && self.classes[1] * 100 < self.rows * 15
    }

    /// As the threshold falls past each score: that score, and the false and true alarms.
    pub fn alarms(&self) -> impl Iterator<Item = (f32, [usize; 2])> + '_ {
        self.points.iter().rev().scan([0; 2], |alarms, point| {
            *alarms = [alarms[0] + point.counts[0], alarms[1] + point.counts[1]];
            Some((point.score, *alarms))
        })
    }

    /// The recall at the lowest threshold whose false-alarm rate is within `budget`.
    pub fn recall_at(&self, budget: f64) -> Share {
        let [negatives, positives] = self.sides();
        let within =
            self.alarms().take_while(|(_, alarms)| alarms[0] as f64 <= budget * negatives as f64);
        share(within.last().map_or(0, |(_, alarms)| alarms[1]), positives)
    }
}
