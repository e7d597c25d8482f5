//! The training rows on which choices are made: all of them, or a random part of a large file.

use anyhow::Result;

use super::Dataset;
use crate::table::{Bits, Frame};

pub struct Sample {
    /// In the file's order.
    pub frame: Frame,
    /// 1 or −1 for each row.
    pub signs: Vec<f32>,
    /// How many negative and positive training rows each sampled one stands for.
    pub weights: [f32; 2],
}

impl Sample {
    pub fn is_whole(&self) -> bool {
        self.weights == [1.0; 2]
    }

    /// The signs, scaled so that the sample stands for all training rows.
    pub fn weighted_signs(&self) -> Vec<f32> {
        self.signs.iter().map(|sign| sign * self.weights[usize::from(*sign > 0.0)]).collect()
    }
}

impl Dataset {
    /// About `most_rows` rows, or fewer if they would hold over `most_values`. A rare class gets
    /// up to a third of them.
    pub fn sample(&self, most_rows: usize, most_values: usize, seed: u64) -> Result<Sample> {
        let counts = self.counts(|part| &part.train);
        let total = counts[0] + counts[1];
        // Rounded, so that where the first block happens to end has next to no say.
        let per_row =
            self.frame(0).map(|frame| frame.size() / frame.rows.max(1))?.next_power_of_two();
        let wanted = most_rows.min((most_values / per_row).max(most_rows / 8)).min(total);
        let rare = usize::from(counts[1] < counts[0]);
        let mut quotas = [0; 2];
        quotas[rare] = (counts[rare] * wanted / total).max(counts[rare].min(wanted / 3));
        quotas[1 - rare] = wanted - quotas[rare];

        // Each class is cut into `quota` equal runs, and one row is drawn from each.
        let draw = |class: usize, run: usize| {
            let [from, to] = [run, run + 1].map(|run| run * counts[class] / quotas[class]);
            let noise = (seed ^ (2 * run + class) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            from + ((noise ^ noise >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
                % (to - from).max(1)
        };
        let (mut seen, mut runs) = ([0; 2], [0; 2]);
        let (mut chosen, mut signs) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let mut picked = Bits::none(64 * part.train.0.len());
            for (class, members) in
                [part.train.without(&part.positive), part.train.and(&part.positive)]
                    .iter()
                    .enumerate()
            {
                let (end, mut rows) = (seen[class] + members.count(), members.rows());
                while runs[class] < quotas[class] && draw(class, runs[class]) < end {
                    let next = draw(class, runs[class]);
                    picked.set(rows.nth(next - seen[class]).expect("the draw lies in this part"));
                    (seen[class], runs[class]) = (next + 1, runs[class] + 1);
                }
                seen[class] = end;
            }
            signs.extend(picked.rows().map(|row| if part.positive.get(row) { 1.0 } else { -1.0 }));
            chosen.push(picked);
        }
        let mut frames = Vec::new();
        self.fold(|frame, index| frame.select(&chosen[index]), |frame| frames.push(frame))?;
        let weights = [0, 1].map(|class| counts[class] as f32 / quotas[class] as f32);
        Ok(Sample { frame: Frame::concat(&frames), signs, weights })
    }
}
