//! Adds up verdicts in bounded memory.

use infer_core::InputError;

use super::{Confusion, Metrics, Point};
use crate::model::Device;
use crate::table::{Bits, Frame};

/// Up to this many scores are ranked exactly. Beyond it they share bins, 512 to each power of two.
const MOST_EXACT: usize = 1 << 17;
const BIN_SHIFT: u32 = 14;
/// An `f32` cannot come closer than about this to a probability of 1, so neither side may.
const LEAST_CHANCE: f32 = 1e-7;

/// Rows in one tenth of the range of probabilities.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tenth {
    pub rows: usize,
    pub positives: usize,
    pub expected: f64,
}

/// One frame's verdicts.
#[derive(Default)]
pub struct Scored {
    /// By label, then by verdict.
    counts: [[usize; 2]; 2],
    loss: f64,
    tenths: [Tenth; 10],
    /// Each score as an integer in the same order, and its label.
    ranks: Vec<(u32, bool)>,
    pub refused: Vec<(usize, InputError)>,
}

impl Scored {
    pub fn new(device: &Device, frame: &Frame, chosen: &Bits, positive: &Bits) -> Self {
        let mut scored = Self { ranks: Vec::with_capacity(chosen.count()), ..Self::default() };
        // Logarithms are dear, so one is taken of a running product.
        let mut likelihood = 1f64;
        device.each_row(frame, chosen, |row, readings| match device.predict(readings) {
            Err(error) => scored.refused.push((row, error)),
            Ok(answer) => {
                let (label, p) = (positive.get(row), answer.probability);
                scored.counts[usize::from(label)][usize::from(answer.positive)] += 1;
                likelihood *= f64::from([1.0 - p, p][usize::from(label)].max(LEAST_CHANCE));
                if likelihood < 1e-290 {
                    scored.loss -= std::mem::replace(&mut likelihood, 1.0).ln();
                }
                let tenth = &mut scored.tenths[((p * 10.0) as usize).min(9)];
                *tenth = Tenth {
                    rows: tenth.rows + 1,
                    positives: tenth.positives + usize::from(label),
                    expected: tenth.expected + f64::from(p),
                };
                let bits = (answer.score + 0.0).to_bits();
                scored.ranks.push((bits ^ ((bits as i32 >> 31) as u32 | 1 << 31), label));
            }
        });
        scored.loss -= likelihood.ln();
        scored
    }
}

fn score_of(rank: u32) -> f32 {
    f32::from_bits(if rank >> 31 == 1 { rank ^ 1 << 31 } else { !rank })
}

#[derive(Default)]
pub struct Tally {
    total: Scored,
    bins: Vec<[usize; 2]>,
}

impl Tally {
    pub(super) fn add(&mut self, part: Scored) {
        let total = &mut self.total;
        total
            .counts
            .as_flattened_mut()
            .iter_mut()
            .zip(part.counts.as_flattened())
            .for_each(|(sum, count)| *sum += count);
        total.loss += part.loss;
        for (sum, tenth) in total.tenths.iter_mut().zip(part.tenths) {
            *sum = Tenth {
                rows: sum.rows + tenth.rows,
                positives: sum.positives + tenth.positives,
                expected: sum.expected + tenth.expected,
            };
        }
        total.ranks.extend(part.ranks);
        if total.ranks.len() > MOST_EXACT || !self.bins.is_empty() {
            if self.bins.is_empty() {
                self.bins = vec![[0; 2]; 1 << (32 - BIN_SHIFT)];
            }
            total.ranks.drain(..).for_each(|(rank, label)| {
                self.bins[(rank >> BIN_SHIFT) as usize][usize::from(label)] += 1
            });
        }
    }

    pub fn metrics(self) -> Option<Metrics> {
        let Scored { counts: [[tn, fp], [r#fn, tp]], loss, tenths, mut ranks, .. } = self.total;
        ranks.sort_unstable_by_key(|rank| rank.0);
        let exact = ranks.chunk_by(|a, b| a.0 == b.0).map(|tied| {
            let positives = tied.iter().filter(|rank| rank.1).count();
            (tied[0].0, [tied.len() - positives, positives])
        });
        let binned = self
            .bins
            .iter()
            .zip(0u32..)
            .filter(|(counts, _)| **counts != [0; 2])
            .map(|(&counts, bin)| (bin << BIN_SHIFT, counts));
        let points: Vec<Point> = exact
            .chain(binned)
            .map(|(rank, counts)| Point { score: score_of(rank), counts })
            .collect();
        (!points.is_empty())
            .then(|| Metrics::new(Confusion { tn, fp, r#fn, tp }, loss, points, tenths))
    }
}
