//! Conditions on raw readings, stored as a tree so that rules share their prefixes.

use crate::format::record;
use crate::soft;

/// How a reading is compared with a rule's cut.
///
/// A missing reading (NaN) fails every test but [`Test::Missing`]. The two zeros are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Test {
    /// `reading > cut`
    Above = ABOVE,
    /// `reading <= cut`
    AtMost = BELOW | EQUAL,
    /// `reading == cut`, where the cut is a level's index
    Is = EQUAL,
    /// `reading != cut`
    IsNot = BELOW | ABOVE,
    /// The reading is NaN.
    Missing = MISSING,
}

const BELOW: u8 = 1;
const EQUAL: u8 = 2;
const ABOVE: u8 = 4;
const MISSING: u8 = 8;

/// The low bits of a rule's `shape` that hold its test.
const TEST_BITS: u32 = 4;

record! {
    /// One condition in a tree laid out depth first. Its bit is set when it holds and so does
    /// every condition above it.
    #[derive(Eq)]
    pub struct Rule {
        input: u16,
        /// The test, and above it the count of nested rules.
        shape: u16,
        cut_rank: i32,
    }
}

impl Rule {
    /// The most rules that can be nested under one.
    pub const MAX_NESTED: usize = 4095;

    /// A condition on `input`. The next `nested` rules, at most [`Rule::MAX_NESTED`], are tried
    /// only when it holds. `cut` must be finite.
    pub const fn new(input: u16, test: Test, cut: f32, nested: u16) -> Self {
        Self { input, shape: nested << TEST_BITS | test as u16, cut_rank: soft::rank(cut) }
    }

    /// The index of the input that is tested.
    #[inline(always)]
    pub const fn input(self) -> usize {
        self.input as usize
    }

    /// How many of the following rules depend on this one.
    #[inline(always)]
    pub const fn nested(self) -> usize {
        (self.shape >> TEST_BITS) as usize
    }

    /// The comparison, or `None` for bits that the loader would refuse.
    pub fn test(self) -> Option<Test> {
        use Test::{Above, AtMost, Is, IsNot, Missing};
        let stored = self.shape % (1 << TEST_BITS);
        [Above, AtMost, Is, IsNot, Missing].into_iter().find(|&test| test as u16 == stored)
    }

    /// The value that readings are compared with.
    pub const fn cut(self) -> f32 {
        f32::from_bits(self.cut_rank as u32 & 1 << 31 | self.cut_rank.unsigned_abs())
    }

    /// The greatest whole number that is not above the cut, near enough for an `i16`, and whether
    /// it is the cut.
    #[inline(always)]
    pub const fn whole_cut(self) -> (i32, bool) {
        soft::floor(self.cut_rank)
    }

    /// [`Rule::holds`] for a whole number. For a rule that the compiler knows, it is one compare.
    #[inline(always)]
    pub(crate) const fn holds_short(self, reading: i16) -> bool {
        let ((cut, is_whole), reading) = (self.whole_cut(), reading as i32);
        let outcome = match reading > cut {
            true => ABOVE,
            false if reading == cut && is_whole => EQUAL,
            false => BELOW,
        };
        self.shape as u8 & outcome != 0
    }

    /// Whether `reading` passes this one condition; see [`Test`] for NaN.
    #[inline(always)]
    pub const fn holds(self, reading: f32) -> bool {
        // Against a positive cut, the bits as they are already fall on the right side.
        let rank = if self.cut_rank > 0 { reading.to_bits() as i32 } else { soft::rank(reading) };
        let outcome = if !soft::is_finite(reading) {
            MISSING
        } else if rank > self.cut_rank {
            ABOVE
        } else if rank < self.cut_rank {
            BELOW
        } else {
            EQUAL
        };
        self.shape as u8 & outcome != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_agree_with_float_comparisons_one_ulp_either_side() {
        for cut in [-61.5f32, -1e-40, 0.0, -0.0, 1.0, 8_388_619.0] {
            for x in [cut.next_down(), cut, cut.next_up(), -cut, f32::NAN, -f32::NAN] {
                let holds = |test| Rule::new(0, test, cut, 9).holds(x);
                assert_eq!(holds(Test::Above), x > cut);
                assert_eq!(holds(Test::AtMost), x <= cut);
                assert_eq!(holds(Test::Is), x == cut);
                assert_eq!(holds(Test::IsNot), x != cut && !x.is_nan());
                assert_eq!(holds(Test::Missing), x.is_nan());
            }
        }
    }

    #[test]
    fn a_whole_reading_passes_as_its_float_does() {
        for cut in [0.0, -0.0, 0.5, -0.5, 1e-30, -1e-30, 7.0, -7.0, -7.25, 32767.0, 4e4, -3e9, 3e38]
        {
            for test in [Test::Above, Test::AtMost, Test::Is, Test::IsNot, Test::Missing] {
                let rule = Rule::new(0, test, cut, 0);
                for reading in (-9..9).chain([i16::MIN, i16::MAX]) {
                    assert_eq!(rule.holds_short(reading), rule.holds(reading.into()), "{rule:?}");
                }
            }
        }
    }
}
