//! The training rows on which choices are made: all of them, or a random part of a large file.

use anyhow::Result;

use super::units::Units;
use super::{Dataset, Role};
use crate::schema::UNLABELLED;
use crate::table::{Bits, Frame};

pub struct Sample {
    /// In the file's order.
    pub frame: Frame,
    pub classes: Vec<u8>,
    /// 1 for each row of class 1, and −1 for the rest.
    pub signs: Vec<f32>,
    /// How many training rows each sampled one of a class stands for.
    pub weights: Vec<f32>,
    pub units: Units,
}

impl Sample {
    pub fn is_whole(&self) -> bool {
        self.weights.iter().all(|&weight| weight == 1.0)
    }

    /// 1 for each row of `class`, and −1 for the rest.
    pub fn against_rest(&self, class: usize) -> Vec<f32> {
        self.classes.iter().map(|&has| if usize::from(has) == class { 1.0 } else { -1.0 }).collect()
    }

    /// The signs, scaled so that the sample stands for all training rows.
    pub fn weighted_signs(&self) -> Vec<f32> {
        let rows = self.signs.iter().zip(&self.classes);
        rows.map(|(sign, &class)| sign * self.weights[usize::from(class)]).collect()
    }
}

/// Shares out `wanted` rows. A rare class gets more than its share: of two, up to a third.
fn quotas(counts: &[usize], wanted: usize) -> Vec<usize> {
    let mut rarest_first: Vec<usize> = (0..counts.len()).collect();
    rarest_first.sort_by_key(|&class| counts[class]);
    let (mut rows, mut places) = (counts.iter().sum::<usize>(), wanted);
    let mut quotas = vec![0; counts.len()];
    for class in rarest_first {
        let floor = counts[class].min(wanted / (counts.len() + 1));
        quotas[class] = (counts[class] * places / rows.max(1)).max(floor).min(counts[class]);
        (rows, places) = (rows - counts[class], places.saturating_sub(quotas[class]));
    }
    quotas
}

impl Dataset {
    /// About `most_rows` rows, or fewer if they would hold over `most_values`.
    pub fn sample(&self, most_rows: usize, most_values: usize, seed: u64) -> Result<Sample> {
        let train = self.structure.classes_in(&self.roles, Role::Train);
        let counts = self.counts(Role::Train);
        // Rounded, so that where the first block happens to end has next to no say.
        let per_row =
            self.frames.get(0).map(|frame| frame.size() / frame.rows.max(1))?.next_power_of_two();
        let affordable = (most_values / per_row).max(most_rows / 8);
        let quotas = quotas(&counts, most_rows.min(affordable).min(counts.iter().sum()));

        // Each class is cut into `quota` equal stretches, and one row is drawn from each.
        let draw = |class: usize, stretch: usize| {
            let [from, to] =
                [stretch, stretch + 1].map(|at| at * counts[class] / quotas[class].max(1));
            let noise = (seed ^ (counts.len() * stretch + class) as u64)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (noise ^ noise >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32;
            from + mixed as usize % (to - from).max(1)
        };
        let (mut seen, mut drawn) = (vec![0; counts.len()], vec![0; counts.len()]);
        let mut next: Vec<usize> = (0..counts.len()).map(|class| draw(class, 0)).collect();
        let mut rows = Vec::new();
        for (row, class) in train.iter().enumerate().filter(|(_, class)| **class != UNLABELLED) {
            let class = usize::from(*class);
            if seen[class] == next[class] && drawn[class] < quotas[class] {
                rows.push(row);
                drawn[class] += 1;
                next[class] = draw(class, drawn[class]);
            }
            seen[class] += 1;
        }
        let pick = |frame: &Frame, index: usize| {
            let span = self.frames.span(index);
            let [from, to] =
                [span.start, span.end].map(|edge| rows.partition_point(|&row| row < edge));
            frame.select(&Bits::from_rows(
                frame.rows,
                rows[from..to].iter().map(|row| row - span.start),
            ))
        };
        let mut frames = Vec::new();
        self.frames.fold(pick, |frame| frames.push(frame))?;
        let classes: Vec<u8> = rows.iter().map(|&row| train[row]).collect();
        let Units { level, ids } = self.structure.units(&train);
        Ok(Sample {
            frame: Frame::concat(&frames),
            signs: classes.iter().map(|&class| if class == 1 { 1.0 } else { -1.0 }).collect(),
            classes,
            weights: counts
                .iter()
                .zip(quotas)
                .map(|(&count, quota)| count.max(1) as f32 / quota.max(1) as f32)
                .collect(),
            units: Units {
                level,
                ids: rows.iter().filter_map(|&row| ids.get(row).copied()).collect(),
            },
        })
    }
}
