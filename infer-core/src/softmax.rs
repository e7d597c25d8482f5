//! The verdict among named classes, and its probabilities, in integers.

use crate::storage::keep_rolled;
use crate::{Outcome, soft};

/// The fraction bits of a probability.
const UNIT_BITS: u32 = 24;
/// The fraction bits of a power of two between a half and 1.
const MANTISSA_BITS: u32 = 15;
/// The total of the powers has this many more, so that the smallest still count.
const GUARD_BITS: u32 = 7;

/// The answer of a model of named classes, for one row. Its methods use only integer
/// instructions, and none returns NaN.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ClassVerdict<const SUMS: usize> {
    pub(crate) sums: [i32; SUMS],
    pub(crate) classes: u8,
    pub(crate) best: u8,
    /// The best, unless smoothing holds on to another.
    pub(crate) class: u8,
    pub(crate) shift: u8,
}

/// The first of the highest `scores`.
#[inline(always)]
pub(crate) fn highest(scores: impl IntoIterator<Item = i32>) -> u8 {
    let mut best = (i32::MIN, 0);
    for (index, score) in scores.into_iter().enumerate() {
        keep_rolled();
        if score > best.0 {
            best = (score, index);
        }
    }
    best.1 as u8
}

impl<const SUMS: usize> ClassVerdict<SUMS> {
    /// The class's place in the model's list of them. A tie goes to the first.
    #[inline]
    pub const fn index(&self) -> usize {
        self.class as usize
    }

    /// The class's score. One more doubles its odds against any other class.
    #[inline]
    pub fn score(&self) -> f32 {
        self.score_of(self.index())
    }

    /// Any class's score; 0 past the last.
    #[inline]
    pub fn score_of(&self, class: usize) -> f32 {
        soft::to_f32(self.sum(class), self.shift.into())
    }

    /// The probability of the class, 0 to 1, computed now.
    #[inline]
    pub fn probability(&self) -> f32 {
        self.probabilities().nth(self.index()).unwrap_or(0.0)
    }

    /// Each class's probability, in their order. They sum to exactly 1.
    #[inline]
    pub fn probabilities(&self) -> impl Iterator<Item = f32> {
        self.probabilities_q24().map(|units| soft::to_f32(units as i32, UNIT_BITS as i32))
    }

    /// The same in 2^−24ths.
    ///
    /// # Accuracy
    /// Each is within 0.005 of the exact softmax, and for up to 32 classes within 0.002.
    pub fn probabilities_q24(&self) -> impl Iterator<Item = u32> {
        let classes = || (0..usize::from(self.classes)).inspect(|_| keep_rolled());
        let total: u32 = classes().map(|class| self.odds(class, 1 << GUARD_BITS)).sum();
        let inverse = (1u32 << 31).checked_div(total.div_ceil(1 << GUARD_BITS)).unwrap_or(0);
        let share = move |class| self.odds(class, inverse) >> (31 - UNIT_BITS);
        // The best class takes what rounding has left over.
        let others: u32 =
            classes().filter(|&class| class != usize::from(self.best)).map(share).sum();
        let best = (1u32 << UNIT_BITS).saturating_sub(others);
        classes()
            .map(move |class| if class == usize::from(self.best) { best } else { share(class) })
    }

    #[inline(always)]
    fn sum(&self, class: usize) -> i32 {
        self.sums.get(class).copied().filter(|_| class < self.classes.into()).unwrap_or(0)
    }

    /// How far a class's score lies below the best, in 2^−`bits`ths; saturating at 32 whole.
    /// `bits` is at most 25.
    #[inline(always)]
    pub fn gap(&self, class: usize, bits: u32) -> u32 {
        let (gap, shift) =
            (self.sum(self.best.into()).abs_diff(self.sum(class)), u32::from(self.shift));
        gap.min(32u32.wrapping_shl(shift)).wrapping_shl(25u32.saturating_sub(shift)) >> (25 - bits)
    }

    /// A class's odds against the best, times 2^15 and `factor`.
    #[inline(never)]
    fn odds(&self, class: usize, factor: u32) -> u32 {
        const ONE: u32 = 1 << MANTISSA_BITS;
        /// Of the parabola that is nearest to 2^−x and meets it at 0 and 1.
        const BEND: u32 = 5620;
        let gap = self.gap(class, MANTISSA_BITS);
        let fraction = gap % ONE;
        let slope = ONE / 2 + ((BEND * (ONE - fraction)) >> MANTISSA_BITS);
        let mantissa = ONE - ((fraction * slope) >> MANTISSA_BITS);
        mantissa.wrapping_mul(factor).unbounded_shr(gap / ONE)
    }
}

impl<const SUMS: usize> Outcome for ClassVerdict<SUMS> {
    #[inline]
    fn parts(self) -> (bool, f32, f32) {
        (self.class != 0, Self::score(&self), self.probability())
    }

    #[inline]
    fn score(self) -> f32 {
        Self::score(&self)
    }

    #[inline]
    fn index(self) -> usize {
        Self::index(&self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::self_test::noise;

    #[test]
    fn probabilities_sum_to_one_and_follow_the_softmax() {
        for seed in 0..3000 {
            let (classes, shift) = (2 + seed % 254, (seed % 21) as u8);
            let sums: [i32; 255] = core::array::from_fn(|at| {
                (i64::from(noise(seed * 255 + at as u32)) << shift >> (10 + seed % 9)) as i32
            });
            let scores = &sums[..classes as usize];
            let best = highest(scores.iter().copied());
            let verdict = ClassVerdict { sums, classes: classes as u8, best, class: best, shift };
            let odds = |&sum: &i32| libm::exp2(f64::from(sum) / f64::from(1 << shift));
            let total: f64 = scores.iter().map(odds).sum();
            assert_eq!(verdict.probabilities_q24().sum::<u32>(), 1 << 24);
            for (found, sum) in verdict.probabilities().zip(scores) {
                let allowed = if classes <= 32 { 0.002 } else { 0.005 };
                assert!((f64::from(found) - odds(sum) / total).abs() < allowed, "seed {seed}");
                assert!(found <= verdict.probability());
            }
        }
    }

    #[test]
    fn a_tie_goes_to_the_first_class() {
        assert_eq!((highest([3, 7, 7, 1]), highest([i32::MIN; 3])), (1, 0));
    }
}
