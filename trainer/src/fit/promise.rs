//! Thresholds that keep a promise with 95% confidence, as order statistics of calibration rows.

use anyhow::Result;

use crate::dataset::{Dataset, Level, Role};
use crate::model::{Device, Promise};
use crate::table::{Bits, Frame};
use crate::text;

/// The chance that a promise may be broken.
pub const RISK: f64 = 0.05;
/// The share of scores, at the end that errs, whose clumping shows how alike the rows are.
const MARKED: f64 = 0.05;
/// The marks are cut into this many batches, and into fewer where they clump over a whole batch.
const BATCHES: [usize; 2] = [32, 8];
/// Less clumping than this is chance.
const LEAST_CLUMPING: f64 = 1.75;
/// The shares of the training rows that may be set aside.
const SHARES: [f64; 2] = [1.0 / 3.0, 0.5];

/// A promise on the share of one class's rows that are classed wrongly.
#[derive(Debug, Clone, Copy)]
pub struct Bound {
    promise: Promise,
    class: u8,
    errors: f64,
}

/// Too few independent rows to keep a promise.
#[derive(Debug, Clone, Copy)]
pub struct Shortfall {
    bound: Bound,
    /// The class's rows that are not kept for the test.
    rows: usize,
    /// How many rows are worth one independent row.
    clumping: f64,
    rate: Option<f64>,
}

impl Bound {
    pub fn of(promise: Promise) -> Option<Self> {
        match promise {
            Promise::FalseAlarm(errors) => Some(Self { promise, class: 0, errors }),
            Promise::Recall(recall) => Some(Self { promise, class: 1, errors: 1.0 - recall }),
            Promise::AlarmsAnHour(_) => None,
        }
    }

    /// The fewest independent rows in which no error at all shows the rate to be low enough.
    fn needed(self) -> f64 {
        (libm::log(RISK) / libm::log1p(-self.errors)).ceil()
    }

    /// The share of the training rows to calibrate on, where `clumping` rows are worth one.
    pub fn share(self, data: &Dataset, clumping: f64) -> Result<f64, Shortfall> {
        let shortfall = self.shortfall(data, clumping);
        let least = self.needed() * clumping / shortfall.rows as f64;
        match least {
            _ if least > SHARES[1] => Err(shortfall),
            // The clumping will be measured again, so leave it room.
            _ if clumping > 1.0 => Ok(SHARES[1]),
            _ => Ok(least.max(SHARES[0])),
        }
    }

    fn shortfall(self, data: &Dataset, clumping: f64) -> Shortfall {
        let rows =
            [Role::Train, Role::Calibration].map(|role| data.counts(role)[usize::from(self.class)]);
        Shortfall { bound: self, rows: rows[0] + rows[1], clumping, rate: data.rows_a_second() }
    }

    /// The threshold for a model, from its own scores on the calibration rows.
    pub fn threshold(self, data: &Dataset, device: &Device) -> Result<Result<f32, Shortfall>> {
        let (mut scores, rows) = calibration_scores(data, device, self.class)?;
        // From here on, an error is a high score.
        scores.iter_mut().filter(|_| self.class == 1).for_each(|score| *score = -*score);
        let units = data.structure.units(&data.structure.classes_in(&data.roles, Role::Train));
        let ids: Vec<u32> = rows.iter().filter_map(|&row| units.ids.get(row).copied()).collect();
        let ids = if units.level == Level::Runs { &[][..] } else { &ids };
        let clumping = clumping(&scores, ids, MARKED.max(self.errors));
        let independent = (scores.len() as f64 / clumping) as usize;
        if (independent as f64) < self.needed() {
            return Ok(Err(self.shortfall(data, clumping)));
        }
        let errors = (allowed_errors(independent, self.errors) as f64 * clumping) as usize;
        let edge = *scores.select_nth_unstable_by(errors, |a, b| b.total_cmp(a)).1;
        Ok(Ok(if self.class == 1 { (-edge).next_down() } else { edge }))
    }
}

/// The scores of one class's calibration rows, in order, and those rows.
fn calibration_scores(
    data: &Dataset,
    device: &Device,
    class: u8,
) -> Result<(Vec<f32>, Vec<usize>)> {
    /// A refused row raises no alarm.
    const REFUSED: f32 = -1e30;
    let of_frame = |frame: &Frame, index: usize| {
        let of_class = Bits::matching(data.classes(index), |has| has == class);
        let (start, mut found) = (data.frames.span(index).start, Vec::new());
        device.each_answer(
            frame,
            &data.rows(index, Role::Calibration).and(&of_class),
            |row, answer| {
                found.push((answer.map_or(REFUSED, |answer| answer.score), start + row));
            },
        );
        found
    };
    let mut all: (Vec<f32>, Vec<usize>) = Default::default();
    data.frames.fold(of_frame, |found| all.extend(found))?;
    Ok(all)
}

/// How many rows are worth one independent row, by how the highest `share` of scores clump in
/// time and within the recordings, groups or copies that `ids` gives.
fn clumping(scores: &[f32], ids: &[u32], share: f64) -> f64 {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    let Some(&edge) = sorted.get((scores.len() as f64 * share) as usize) else { return 1.0 };
    // Where many scores are equal, mark whichever side of them is not empty.
    let marks: Vec<bool> = scores.iter().map(|&score| score > edge || score == sorted[0]).collect();
    let in_batches = |count: usize| variance_ratio(&marks, |row| row * count / marks.len());
    let mut clumping = in_batches(BATCHES[0]);
    if 3.0 * clumping > (marks.len() / BATCHES[0]) as f64 && clumping >= LEAST_CLUMPING {
        clumping = clumping.max(in_batches(BATCHES[1]));
    }
    clumping = clumping.max(by_crossings(scores, sorted[scores.len() / 2]));
    if !ids.is_empty() {
        clumping = clumping.max(variance_ratio(&marks, |row| ids[row] as usize));
    }
    if clumping < LEAST_CLUMPING { 1.0 } else { clumping }
}

/// A floor under the clumping, from how seldom the scores cross their `median`. It is steadier
/// than the batches, which a short log of slow readings can pass by luck.
fn by_crossings(scores: &[f32], median: f32) -> f64 {
    /// High scores clump about this much less than their mean does.
    const TAIL_SHARE: f64 = 0.35;
    let share = |count: usize| count as f64 / scores.len() as f64;
    let above = share(scores.iter().filter(|&&score| score > median).count());
    let crossings = scores.windows(2).filter(|two| (two[0] > median) != (two[1] > median)).count();
    let correlation = libm::cos(std::f64::consts::PI * share(crossings.max(1)));
    if above < 0.4 { 1.0 } else { TAIL_SHARE * (1.0 + correlation) / (1.0 - correlation) }
}

/// The variance of the batches' counts of marks, over what independent rows would give.
fn variance_ratio(marks: &[bool], batch_of: impl Fn(usize) -> usize) -> f64 {
    let share = marks.iter().filter(|&&mark| mark).count() as f64 / marks.len() as f64;
    let mut excess = std::collections::BTreeMap::<usize, f64>::new();
    for (row, &mark) in marks.iter().enumerate() {
        *excess.entry(batch_of(row)).or_default() += f64::from(u8::from(mark)) - share;
    }
    let batches = excess.len() as f64;
    let variance =
        excess.values().map(|excess| excess * excess).sum::<f64>() * batches / (batches - 1.0);
    Some(variance / (marks.len() as f64 * share * (1.0 - share)))
        .filter(|ratio| ratio.is_finite())
        .unwrap_or(1.0)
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

impl Shortfall {
    pub fn clumping(&self) -> f64 {
        self.clumping
    }
}

impl std::error::Error for Shortfall {}

impl std::fmt::Display for Shortfall {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { bound, rows, clumping, rate } = *self;
        let class = ["negative", "positive"][usize::from(bound.class)];
        write!(f, "too few rows to promise {} with 95% confidence: ", bound.promise)?;
        if clumping > 1.0 {
            write!(
                f,
                "neighbouring rows are so alike that about {clumping:.0} count as one, and "
            )?;
        }
        let needed = text::count(bound.needed() as usize);
        let have = text::count(rows);
        write!(
            f,
            "that needs {needed} independent {class} rows for calibration and as many to fit \
             on; training has {have} in all. "
        )?;
        // Calibration may take a little under half, and find a little more clumping.
        let independent =
            rows as f64 * SHARES[1] / clumping / if clumping > 1.0 { 1.3 } else { 1.0 };
        let supported = text::rounded_up(1.0 - RISK.powf(1.0 / independent.floor()));
        match bound.class {
            _ if supported >= 1.0 => {}
            0 => write!(f, "This log can support --false-alarm {supported}. ")?,
            _ => write!(
                f,
                "This log can support --min-recall {}. ",
                text::number(1.0 - supported, 6)
            )?,
        }
        let more = text::rounded_up((bound.needed() / independent - 1.0).max(0.1) * rows as f64);
        let time = rate.map_or(String::new(), |rate| format!(" ({})", text::duration(more / rate)));
        write!(
            f,
            "Record at least {} more {class} rows{time}, promise less, or use --threshold, \
             which promises nothing",
            text::count(more as usize)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allowed_errors_follow_the_binomial_tail() {
        assert_eq!([299, 472, 473, 1000].map(|rows| allowed_errors(rows, 0.01)), [0, 0, 1, 4]);
    }
}
