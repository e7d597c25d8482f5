//! Balanced Winnow, with a margin and averaged, on one set of bits.

use infer_core::format::Kind;
use rand::seq::SliceRandom;
use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::design::{Design, Term};
use crate::fit::Context;
use crate::table::Sparse;

/// Exponents stay within this over ln alpha.
pub const REACH: f64 = 8.0;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub ln_alpha: f64,
    /// The margin, in units of what one update does to a typical row's sum.
    pub gap: f64,
}

/// Bits, and which of them each row sets. The bias is one more bit, after the last.
pub struct Bag<'a> {
    pub terms: Vec<Term>,
    pub rows: Sparse,
    signs: &'a [f32],
}

impl<'a> Bag<'a> {
    pub fn new(context: &Context, terms: Vec<Term>, signs: &'a [f32]) -> Self {
        Self { rows: Design::active_rows(&context.sample.frame, &terms).into_owned(), terms, signs }
    }

    pub fn sum(&self, weights: &[f32], row: usize) -> f32 {
        let (fours, rest) = self.rows.line(row).0.as_chunks::<4>();
        let sums = fours.iter().fold([0.0; 4], |sums, bits| {
            std::array::from_fn(|lane| sums[lane] + weights[bits[lane] as usize])
        });
        rest.iter().map(|&bit| weights[bit as usize]).chain(sums).sum::<f32>()
            + weights[self.terms.len()]
    }

    /// Returns the weights, and calls `after_epoch` with the running ones.
    pub fn train(
        &self,
        Settings { ln_alpha, gap }: Settings,
        epochs: usize,
        seed: u64,
        mut after_epoch: impl FnMut(&[f32]),
    ) -> Vec<f32> {
        let bound = (REACH / ln_alpha) as i32;
        let weight_at = |exponent: f64| (2.0 * libm::sinh(exponent * ln_alpha)) as f32;
        let ladder: Vec<f32> =
            (-bound..=bound).map(|exponent| weight_at(exponent.into())).collect();
        let margin =
            (gap * ln_alpha * (1.0 + self.rows.indices.len() as f64 / self.rows.lines() as f64))
                as f32;
        let count = self.terms.len() + 1;
        let (mut exponents, mut weights, mut totals) =
            (vec![0; count], vec![0.0; count], vec![0i64; count]);
        let mut order: Vec<usize> =
            (0..self.signs.len()).filter(|&row| self.signs[row] != 0.0).collect();
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Exponents are averaged over the second half of training, sampled every so many rows.
        let (stride, mut samples) = ((count / 4).clamp(16, order.len().max(16)), 0);
        for epoch in 0..epochs {
            order.shuffle(&mut random);
            for (index, rows) in order.chunks(stride).enumerate() {
                for &row in rows {
                    if self.signs[row] * self.sum(&weights, row) <= margin {
                        let step = self.signs[row] as i32;
                        let mut climb = |bit: usize| {
                            exponents[bit] = (exponents[bit] + step).max(-bound).min(bound);
                            weights[bit] = ladder[(exponents[bit] + bound) as usize];
                        };
                        self.rows.line(row).0.iter().for_each(|&bit| climb(bit as usize));
                        climb(count - 1);
                    }
                }
                if 2 * (epoch * order.len() + (index + 1) * stride) > epochs * order.len() {
                    totals
                        .iter_mut()
                        .zip(&exponents)
                        .for_each(|(total, &exponent)| *total += i64::from(exponent));
                    samples += 1;
                }
            }
            after_epoch(&weights);
        }
        totals.iter().map(|&total| weight_at(total as f64 / f64::from(samples))).collect()
    }

    /// The same rows with only the bits that move the sum most: `most` of them, or as many as
    /// fit in `most_bytes`.
    pub fn pruned(
        &self,
        context: &Context,
        weights: &[f32],
        most: usize,
        most_bytes: usize,
    ) -> Self {
        let mut counts = vec![0.0; self.terms.len()];
        self.rows.indices.iter().for_each(|&bit| counts[bit as usize] += 1.0);
        let pull = |&bit: &usize| {
            weights[bit].powi(2) * counts[bit] * (self.rows.lines() as f32 - counts[bit])
        };
        let mut ranked: Vec<usize> = (0..self.terms.len()).filter(|bit| pull(bit) > 0.0).collect();
        ranked.sort_by(|a, b| pull(b).total_cmp(&pull(a)));
        ranked.truncate(most);
        let mut footprint = context.footprint(Kind::Winnow);
        ranked.retain(|&bit| {
            let fits = footprint.bytes() + footprint.cost(&self.terms[bit]) <= most_bytes;
            fits.then(|| footprint.add(&self.terms[bit])).is_some()
        });
        ranked.sort_unstable();
        Self::new(context, ranked.iter().map(|&bit| self.terms[bit].clone()).collect(), self.signs)
    }
}
