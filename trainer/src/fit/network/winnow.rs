//! Winnow for named classes: promote the true class, and demote its best rival.

use rand::seq::SliceRandom;
use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::{Trained, kernels};

/// Exponents stay within this over ln alpha.
const REACH: f64 = 8.0;
/// The weights are averaged this often in each epoch of the second half.
const SNAPSHOTS: usize = 8;

impl Trained<'_> {
    /// Learns the weights that are `kept`.
    fn winnow_once(
        &mut self,
        rows: &[usize],
        kept: &[f32],
        ln_alpha: f64,
        gap: f64,
        epochs: usize,
    ) {
        let (layout, classes) = (self.layout, &self.task.sample.classes);
        let bound = (REACH / ln_alpha) as i32;
        let weight_at = |exponent: f64| (2.0 * libm::sinh(exponent * ln_alpha)) as f32;
        let ladder: Vec<f32> =
            (-bound..=bound).map(|exponent| weight_at(exponent.into())).collect();
        let (rules, starts) = (layout.spans()[2].start, layout.starts().start);
        let moving = |bit: &u32| kept[layout.of_rule(*bit as usize)].iter().sum::<f32>() as f64;
        let set_bits = self.holding.indices.iter().map(moving).sum::<f64>()
            / (self.holding.lines() * layout.outputs) as f64;
        let margin = (gap * ln_alpha * (1.0 + set_bits)) as f32;

        let (mut exponents, mut totals) = (vec![0; layout.len()], vec![0i64; layout.len()]);
        let (mut order, mut sums, mut snapshots) = (rows.to_vec(), vec![0.0; layout.narrow()], 0);
        let mut random = ChaCha8Rng::seed_from_u64(self.task.seed);
        self.weights.fill(0.0);
        for epoch in 0..epochs {
            order.shuffle(&mut random);
            for stretch in order.chunks(order.len().div_ceil(SNAPSHOTS)) {
                for &row in stretch {
                    let (set, class) = (self.holding.line(row).0, usize::from(classes[row]));
                    sums.copy_from_slice(&self.weights[starts..][..layout.narrow()]);
                    kernels::gather(&mut sums, &self.weights[rules..starts], set, 1.0);
                    let rivals = (0..layout.outputs).filter(|&other| other != class);
                    let rival =
                        rivals.max_by(|&a, &b| sums[a].total_cmp(&sums[b])).unwrap_or(class);
                    if sums[class] - sums[rival] > margin {
                        continue;
                    }
                    for line in set
                        .iter()
                        .map(|&bit| rules + bit as usize * layout.narrow())
                        .chain([starts])
                    {
                        for (at, step) in [(line + class, 1), (line + rival, -1)] {
                            exponents[at] =
                                (exponents[at] + step * kept[at] as i32).clamp(-bound, bound);
                            self.weights[at] = ladder[(exponents[at] + bound) as usize];
                        }
                    }
                }
                if 2 * (epoch + 1) > epochs {
                    totals
                        .iter_mut()
                        .zip(&exponents)
                        .for_each(|(total, &exponent)| *total += i64::from(exponent));
                    snapshots += 1;
                }
            }
        }
        self.weights =
            totals.iter().map(|&total| weight_at(total as f64 / f64::from(snapshots))).collect();
    }

    /// Learns and prunes in turn, until the model fits.
    pub(super) fn winnow(
        &mut self,
        rows: &[usize],
        ln_alpha: f64,
        gap: f64,
        epochs: usize,
        most_bytes: usize,
    ) {
        const SHRINKING: usize = 4;
        let mut kept = self.all_weights();
        loop {
            self.winnow_once(rows, &kept, ln_alpha, gap, epochs);
            let bytes = self.bytes_of(&kept);
            if bytes <= most_bytes {
                return;
            }
            let mut counts = vec![0.0; self.layout.rules];
            self.holding.indices.iter().for_each(|&bit| counts[bit as usize] += 1.0);
            let mut worths: Vec<f32> = self.weights.iter().map(|weight| weight * weight).collect();
            for (rule, count) in counts.into_iter().enumerate() {
                let spread = (count * (self.holding.lines() as f32 - count)).sqrt();
                worths[self.layout.of_rule(rule)].iter_mut().for_each(|worth| *worth *= spread);
            }
            let fewer = self.prune(&worths, &kept, most_bytes.max(bytes / SHRINKING));
            if std::mem::replace(&mut kept, fewer) == kept {
                return;
            }
            self.forget_unused_rules(&kept);
        }
    }

    fn forget_unused_rules(&mut self, kept: &[f32]) {
        let is_used: Vec<bool> = (0..self.layout.rules)
            .map(|rule| kept[self.layout.of_rule(rule)].contains(&1.0))
            .collect();
        let all = std::mem::take(&mut self.holding);
        for row in 0..all.lines() {
            self.holding
                .indices
                .extend(all.line(row).0.iter().filter(|&&bit| is_used[bit as usize]));
            self.holding.end_line();
        }
    }
}
