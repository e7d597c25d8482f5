//! Models that compute in integers alone. Probit's z counts 2^−20ths, so it spans ±2048.

use crate::format::{Head, Kind, record};
use crate::storage::{Storage, keep_rolled, walk};
use crate::{Arithmetic, InputError, Level, Outcome, Row, Scorer, phi_fixed, soft};

/// The arithmetic of `--arithmetic fixed`.
#[derive(Debug, Clone, Copy)]
pub struct Fixed;

impl Fixed {
    /// The fraction bits of z.
    pub const SHIFT: u8 = 20;
}

record! {
    /// Adds `((reading * 2^scale - centre) * 2^boost * weight) >> 16` to z. A reading is refused
    /// when `reading * 2^scale` reaches 2^30, or the boosted difference 2^31.
    #[derive(Eq)]
    pub struct FixedTerm {
        /// A typical reading, scaled; less than 2^30 in magnitude.
        pub centre: i32,
        /// The slope's leading bits.
        pub weight: i16,
        /// −96 to 124.
        pub scale: i8,
        /// Scaling that waits until the centre has been subtracted; 0 to 30.
        pub boost: u8,
    }
}

/// A scaled reading must be under 2 to this power.
const SCALED_BITS: u8 = 30;
/// The largest scale at which every `i16` is in range.
const SHORT_SCALE: u8 = SCALED_BITS - 16;

impl FixedTerm {
    /// The bits that are dropped from a product.
    pub const PRODUCT_SHIFT: u8 = 16;
    /// The largest boost at which the narrow parts of any unrolled terms add up to under 2^30.
    pub const NARROW_BOOST: u8 = 7;
    /// A narrow term's product fits while its reading is under this many steps from the centre.
    pub const NARROW_REACH: i32 = 1 << 16;

    /// A term from its fields, in their stated ranges.
    pub const fn new(centre: i32, weight: i16, scale: i8, boost: u8) -> Self {
        Self { centre, weight, scale, boost }
    }

    /// Whether an ordinary reading is so few steps from the centre that one multiply will do.
    #[inline(always)]
    pub const fn is_narrow(self) -> bool {
        self.boost != 0 && self.boost <= Self::NARROW_BOOST
    }

    #[inline(always)]
    fn apply(self, reading: f32) -> Option<i32> {
        self.apply_scaled(soft::to_scaled(reading, self.scale)?)
    }

    /// The same value for a narrow term, if the reading is in reach.
    #[inline(always)]
    fn apply_narrow(self, reading: f32) -> Option<i32> {
        let offset = soft::to_scaled_or_far(reading, self.scale).wrapping_sub(self.centre);
        let rising = if self.weight < 0 { offset.wrapping_neg() } else { offset };
        // Counted from the end of the reach, one number serves for the test and the product.
        let steps = rising.wrapping_add(Self::NARROW_REACH) as u32;
        let weight = u32::from(self.weight.unsigned_abs());
        let shift = Self::PRODUCT_SHIFT - self.boost;
        if steps >= 2 * Self::NARROW_REACH as u32 {
            return None;
        }
        let at_centre = (Self::NARROW_REACH as u32 * weight) >> shift;
        Some(((steps * weight) >> shift) as i32 - at_centre as i32)
    }

    #[inline(always)]
    fn apply_scaled(self, scaled: i32) -> Option<i32> {
        let mut offset = scaled.wrapping_sub(self.centre);
        if self.boost != 0 {
            offset = shifted_left(offset, self.boost)?;
        }
        // Two 32-bit products, because a Cortex-M0 has no long multiply.
        let weight = i32::from(self.weight);
        Some((offset >> 16) * weight + (((offset & 0xffff) * weight) >> 16))
    }

    /// The same value without going through an `f32`. For a term that the compiler knows, it is
    /// often one multiply.
    #[inline(always)]
    fn apply_short(self, reading: i16, is_constant: bool) -> Option<i32> {
        let (weight, wide) = (i32::from(self.weight), i32::from(reading));
        // A negative scale wraps to a large one, and so takes the general way.
        let scale = self.scale as u8;
        let fits = || scale <= SCALED_BITS && wide.unsigned_abs() < 1 << (SCALED_BITS - scale);
        if scale > SHORT_SCALE && !fits() {
            core::hint::cold_path();
            self.apply(soft::to_f32(wide, 0))
        } else if is_constant && self.boost == 0 && self.centre & 0xffff == 0 {
            let product = (wide * weight) << scale.saturating_sub(16) >> 16u8.saturating_sub(scale);
            Some(product - (self.centre >> 16) * weight)
        } else {
            self.apply_scaled(wide << scale)
        }
    }
}

/// `z` plus every term, unless a reading is missing or too large.
#[inline(always)]
fn dot<S: Storage, T: Copy>(
    mut z: i32,
    terms: &[S::Of<FixedTerm>],
    readings: &[T],
    apply: impl Fn(FixedTerm, T) -> Option<i32>,
) -> Option<i32> {
    for (term, &reading) in terms.iter().zip(readings) {
        keep_rolled();
        z = z.checked_add(apply(S::read(term), reading)?)?;
    }
    Some(z)
}

/// The same sum for constant narrow terms, with one multiply each, unless a reading is out of
/// reach.
#[inline(always)]
fn narrow_dot<S: Storage>(bias: i32, terms: &[S::Of<FixedTerm>], readings: &[f32]) -> Option<i32> {
    let mut z = bias;
    let walked = walk::<S, ()>(
        terms.len(),
        true,
        #[inline(always)]
        |index| {
            let term = S::get::<FixedTerm>(terms, index).ok_or(())?;
            let reading = *readings.get(index).ok_or(())?;
            z = z.wrapping_add(term.apply_narrow(reading).ok_or(())?);
            Ok(0)
        },
    );
    if walked.is_err() {
        // A use of each partial sum, or the compiler would put them all off and spill the terms.
        core::hint::black_box(z);
        return None;
    }
    Some(z)
}

#[inline(always)]
fn shifted_left(value: i32, by: u8) -> Option<i32> {
    let shifted = value.wrapping_shl(by.into());
    (shifted.wrapping_shr(by.into()) == value).then_some(shifted)
}

record! {
    /// The probit on Winnow's sum: z is `(sum * slope >> shift) + offset`, saturating.
    #[derive(Eq)]
    #[cfg_attr(feature = "defmt", derive(defmt::Format))]
    pub struct Link {
        /// The slope's leading bits.
        pub slope: i32,
        /// z at a sum of 0, in 2^−20ths.
        pub offset: i32,
        /// 0 to 62.
        pub shift: u8,
    }
}

/// How an integer sum becomes a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct IntegerHead {
    /// Where the sum starts.
    pub bias: i32,
    /// The class is positive above this sum.
    pub threshold: i32,
    /// Winnow's way from its sum to z. Probit has none: its sum is z.
    pub link: Option<Link>,
}

impl IntegerHead {
    #[inline(always)]
    pub(crate) fn z(self, sum: i32) -> i32 {
        let Some(link) = self.link else { return sum };
        let z = (i64::from(sum) * i64::from(link.slope)).wrapping_shr(link.shift.into());
        (z + i64::from(link.offset)).clamp(i32::MIN.into(), i32::MAX.into()) as i32
    }
}

/// A fixed-point model's answer for one row. Even the methods that return an `f32` use only
/// integer instructions, and none returns NaN.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedVerdict {
    sum: i32,
    z: i32,
    shift: u8,
    positive: bool,
}

impl FixedVerdict {
    /// Whether the integer sum is above the model's threshold.
    #[inline]
    pub const fn is_positive(self) -> bool {
        self.positive
    }

    /// 1 for the positive class, and 0 for the negative.
    #[inline]
    pub const fn index(self) -> usize {
        self.positive as usize
    }

    /// Probit's z or Winnow's sum, rounded to the nearest `f32`.
    #[inline]
    pub const fn score(self) -> f32 {
        soft::to_f32(self.sum, self.shift as i32)
    }

    /// The probability of the positive class, 0 to 1, computed now by [`phi_fixed`].
    #[inline]
    pub fn probability(self) -> f32 {
        soft::to_f32(self.probability_q24() as i32, 24)
    }

    /// The same probability in 2^−24ths.
    #[inline]
    pub fn probability_q24(self) -> u32 {
        phi_fixed(self.z)
    }
}

impl Level for FixedVerdict {
    #[inline(always)]
    fn level(self) -> i32 {
        self.z >> 2
    }
}

impl Outcome for FixedVerdict {
    #[inline]
    fn parts(self) -> (bool, f32, f32) {
        (self.positive, self.score(), self.probability())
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

impl<S: Storage> Scorer<'_, Fixed, S> {
    #[inline(always)]
    fn dense_sum<R: Row + ?Sized>(&self, row: &R) -> Result<i32, InputError> {
        let (mut z, is_constant) = (self.head.bias, self.terms.len() <= S::UNROLL);
        let mut row = row;
        let quick = match row.shorts() {
            _ if !self.is_dense() => self.features.check(row).map(|()| None)?,
            Some(_) if is_constant => None,
            Some(shorts) => {
                dot::<S, _>(z, self.terms, shorts, |term, x| term.apply_short(x, false))
            }
            None if is_constant
                && z.unsigned_abs() < 1 << SCALED_BITS
                && self.terms.iter().all(|term| S::read::<FixedTerm>(term).is_narrow()) =>
            {
                let quick = row
                    .with_floats(
                        #[inline(always)]
                        |floats| narrow_dot::<S>(z, self.terms, floats),
                    )
                    .flatten();
                if quick.is_none() {
                    core::hint::cold_path();
                    row = core::hint::black_box(row);
                }
                quick
            }
            None => row
                .with_floats(
                    #[inline(always)]
                    |floats| dot::<S, _>(z, self.terms, floats, FixedTerm::apply),
                )
                .flatten(),
        };
        if let Some(z) = quick {
            return Ok(z);
        }
        // On a dense block of floats this is the rare path, which is not worth the flash to unroll.
        let unroll = !self.is_dense() || row.shorts().is_some();
        walk::<S, InputError>(
            self.terms.len(),
            unroll,
            #[inline(always)]
            |index| {
                let input = if self.is_dense() { index } else { self.term_input(index) };
                let Some(term) = S::get::<FixedTerm>(self.terms, index) else { return Ok(0) };
                let part = match row.shorts().and_then(|shorts| shorts.get(input)) {
                    Some(&reading) => term.apply_short(reading, is_constant),
                    None => term.apply(row.reading(input)),
                };
                match part {
                    Some(part) => z = z.checked_add(part).ok_or(InputError::Overflow)?,
                    None => {
                        core::hint::cold_path();
                        self.features.allow_missing(input, row.reading(input))?;
                    }
                }
                Ok(0)
            },
        )?;
        Ok(z)
    }
}

impl Arithmetic for Fixed {
    type Head = IntegerHead;
    type Term = FixedTerm;
    type Verdict = FixedVerdict;
    const FIXED: bool = true;

    fn head(stored: &Head, link: Option<Link>) -> Option<IntegerHead> {
        let valid = match link {
            Some(link) => stored.kind == Kind::Winnow && link.shift <= 62,
            None => stored.kind == Kind::Probit && stored.shift <= Self::SHIFT,
        };
        let (bias, threshold) = (stored.bias as i32, stored.threshold as i32);
        valid.then_some(IntegerHead { bias, threshold, link })
    }

    fn is_valid(term: FixedTerm) -> bool {
        term.centre.unsigned_abs() < 1 << SCALED_BITS
            && (-96..=124).contains(&term.scale)
            && term.boost <= SCALED_BITS
    }

    fn contribution(term: FixedTerm, reading: f32) -> f32 {
        soft::to_f32(term.apply(reading).unwrap_or(0), Self::SHIFT.into())
    }

    fn steady_part(verdict: FixedVerdict) -> f32 {
        verdict.probability()
    }

    #[inline(always)]
    fn nudged(verdict: FixedVerdict, head: IntegerHead, z: i32) -> FixedVerdict {
        let sum = verdict.sum.saturating_add(z);
        FixedVerdict { sum, z: sum, positive: sum > head.threshold, ..verdict }
    }

    fn probe(term: FixedTerm, noise: i16) -> f32 {
        let offset = (i32::from(noise) << 6).wrapping_shr(term.boost.into());
        soft::to_f32(term.centre.wrapping_add(offset), term.scale.into())
    }

    #[inline(always)]
    fn verdict<S: Storage, R: Row + ?Sized>(
        model: &Scorer<'_, Self, S>,
        row: &R,
    ) -> Result<FixedVerdict, InputError> {
        let (mut sum, is_winnow) = (model.dense_sum(row)?, model.head.link.is_some());
        let shift = if is_winnow { model.shift } else { Self::SHIFT };
        if model.has_weights() {
            let weighed = model.weight_sum(if is_winnow { sum } else { 0 }, row);
            let add = || sum.checked_add(shifted_left(weighed, shift.saturating_sub(model.shift))?);
            sum = if is_winnow { weighed } else { add().ok_or(InputError::Overflow)? };
        }
        let positive = sum > model.head.threshold;
        Ok(FixedVerdict { sum, z: model.head.z(sum), shift, positive })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_term_equals_the_general_one_within_its_reach() {
        for (boost, weight) in (1..=7).flat_map(|b| [i16::MIN, -3, 32_767].map(|w| (b, w))) {
            let term = FixedTerm::new(-1234, weight, 3, boost);
            for offset in (-65_535..65_536).step_by(85) {
                let reading = (offset - 1234) as f32 / 8.0;
                assert_eq!(term.apply_narrow(reading), term.apply(reading));
            }
            for far in [9000.0, -9000.0, 3e38, f32::NAN, f32::NEG_INFINITY] {
                assert_eq!(term.apply_narrow(far), None);
            }
        }
    }

    #[test]
    fn the_short_term_equals_the_general_one() {
        for (scale, weight) in (-2..34).flat_map(|s| [i16::MIN, -20_001, 32_767].map(|w| (s, w))) {
            let term = FixedTerm::new(-77 << 16, weight, scale, 0);
            for reading in (i16::MIN..=i16::MAX).step_by(85).chain(-70..70) {
                let general = term.apply(reading.into());
                assert_eq!(
                    [true, false].map(|known| term.apply_short(reading, known)),
                    [general; 2]
                );
            }
        }
    }
}
