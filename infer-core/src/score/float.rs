//! Models that compute in `f32`.

use super::features::input_of;
use super::probit;
use crate::format::{Head, Kind};
use crate::storage::{Storage, keep_rolled, walk};
use crate::{
    Arithmetic, Fixed, InputError, IntegerHead, Level, Link, Outcome, Row, Scorer, Term, phi,
    phi_table, soft,
};

/// The arithmetic of `--arithmetic float`.
#[derive(Debug, Clone, Copy)]
pub struct Float;

/// How a float model turns its sums into a verdict.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FloatHead {
    /// The score is z itself.
    Probit {
        /// The score with every reading at its centre and no bit set. Finite.
        bias: f32,
        /// The class is positive above this score. Finite.
        threshold: f32,
    },
    /// The score is an integer sum.
    Winnow(IntegerHead),
}

/// A float model's answer for one row. It holds no NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Verdict {
    score: f32,
    z: f32,
    positive: bool,
}

impl Verdict {
    /// Whether the score is above the model's threshold.
    #[inline]
    pub const fn is_positive(self) -> bool {
        self.positive
    }

    /// 1 for the positive class, and 0 for the negative.
    #[inline]
    pub const fn index(self) -> usize {
        self.positive as usize
    }

    /// Probit's z, or Winnow's sum. Always finite.
    #[inline]
    pub const fn score(self) -> f32 {
        self.score
    }

    /// The probability of the positive class, 0 to 1, computed now by [`phi`].
    #[inline]
    pub fn probability(self) -> f32 {
        phi(self.z)
    }

    /// The same by [`phi_table`]: faster, and within 6e-7 of [`Verdict::probability`].
    #[inline]
    pub fn probability_fast(self) -> f32 {
        phi_table(self.z)
    }
}

impl Level for Verdict {
    #[inline(always)]
    fn level(self) -> i32 {
        const FAR: i32 = 1 << 29;
        soft::to_scaled(self.z, 19)
            .map_or(if soft::rank(self.z) < 0 { -FAR } else { FAR }, |z| z >> 1)
    }
}

impl Outcome for Verdict {
    #[inline]
    fn parts(self) -> (bool, f32, f32) {
        (self.positive, self.score, self.probability())
    }

    #[inline]
    fn score(self) -> f32 {
        self.score()
    }

    #[inline]
    fn index(self) -> usize {
        self.index()
    }
}

/// 2^−`shift`
#[inline(always)]
pub(crate) const fn unit(shift: u8) -> f32 {
    f32::from_bits((127 - (shift as u32 & 31)) << 23)
}

impl<S: Storage> Scorer<'_, Float, S> {
    /// Checks the readings, and adds the dense block to `bias`.
    #[inline(always)]
    fn dense_sum<R: Row + ?Sized>(&self, bias: f32, row: &R) -> Result<f32, InputError> {
        let (mut row, is_dense) = (row, self.is_dense());
        if !is_dense {
            self.features.check(row)?;
        } else if let Some(z) = row.with_floats(
            #[inline(always)]
            |readings| probit::dot::<S>(bias, self.terms, readings),
        ) {
            // Any bad reading spoils the sum, so one test checks them all.
            if z.is_finite() {
                return Ok(z);
            }
            core::hint::cold_path();
            // Otherwise this path is unrolled too, and holds on to the fast one's registers.
            row = core::hint::black_box(row);
            if self.features.optional.is_empty() {
                let first_bad = |readings: &[f32]| {
                    let mut all = readings.iter().enumerate().inspect(|_| keep_rolled());
                    all.find(|(_, reading)| !soft::is_finite(**reading))
                        .map(|(input, &x)| InputError::of(input, x))
                };
                return Err(row.with_floats(first_bad).flatten().unwrap_or(InputError::Overflow));
            }
        }
        let (mut z, Self { terms, term_inputs, .. }) = (bias, *self);
        walk::<S, InputError>(
            terms.len(),
            !is_dense,
            #[inline(always)]
            |index| {
                let input = input_of::<S>(term_inputs, index);
                match (S::get::<Term>(terms, index), row.reading(input)) {
                    (Some(term), reading) if soft::is_finite(reading) => z += term.apply(reading),
                    (_, reading) => self.features.allow_missing(input, reading)?,
                }
                Ok(0)
            },
        )?;
        if soft::is_finite(z) { Ok(z) } else { Err(InputError::Overflow) }
    }
}

impl Arithmetic for Float {
    type Head = FloatHead;
    type Term = Term;
    type Verdict = Verdict;
    const FIXED: bool = false;

    fn head(stored: &Head, link: Option<Link>) -> Option<FloatHead> {
        if stored.kind == Kind::Winnow {
            return Fixed::head(stored, link).map(FloatHead::Winnow);
        }
        let (bias, threshold) = (f32::from_bits(stored.bias), f32::from_bits(stored.threshold));
        (soft::is_finite(bias) && soft::is_finite(threshold) && link.is_none())
            .then_some(FloatHead::Probit { bias, threshold })
    }

    fn is_valid(term: Term) -> bool {
        soft::is_finite(term.centre) && soft::is_finite(term.weight)
    }

    fn contribution(term: Term, reading: f32) -> f32 {
        if soft::is_nan(reading) { 0.0 } else { term.apply(reading) }
    }

    fn steady_part(verdict: Verdict) -> f32 {
        verdict.z
    }

    #[inline(always)]
    fn nudged(verdict: Verdict, head: FloatHead, z: i32) -> Verdict {
        let FloatHead::Probit { threshold, .. } = head else { return verdict };
        let score = verdict.score + z as f32 * unit(Fixed::SHIFT);
        Verdict { score, z: score, positive: score > threshold }
    }

    fn probe(term: Term, noise: i16) -> f32 {
        let reading = term.centre + soft::to_f32(noise.into(), 15) / term.weight;
        if soft::is_finite(reading) { reading } else { term.centre }
    }

    #[inline(always)]
    fn verdict<S: Storage, R: Row + ?Sized>(
        model: &Scorer<'_, Self, S>,
        row: &R,
    ) -> Result<Verdict, InputError> {
        let (bias, start) = match model.head {
            FloatHead::Probit { bias, .. } => (bias, 0),
            FloatHead::Winnow(head) => (0.0, head.bias),
        };
        let (mut score, mut sum) = (model.dense_sum(bias, row)?, start);
        if model.has_weights() {
            sum = model.weight_sum(start, row);
        }
        let weighed = || sum as f32 * unit(model.shift);
        Ok(match model.head {
            FloatHead::Probit { threshold, .. } => {
                if model.has_weights() {
                    score += weighed();
                }
                Verdict { score, z: score, positive: score > threshold }
            }
            FloatHead::Winnow(head) => Verdict {
                score: weighed(),
                z: head.z(sum) as f32 * unit(20),
                positive: sum > head.threshold,
            },
        })
    }
}
