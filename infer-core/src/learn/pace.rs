//! When a model takes a step, and which of Winnow's bits move in it.

use crate::format::record;
use crate::self_test::noise;

record! {
    /// Steps on the device are too coarse to refine a fitted model, so it holds still until its
    /// mistakes are commoner than validation found. The test is Page's cumulative sum.
    pub struct Pace {
        /// The evidence that the model has gone stale, up to twice [`Pace::STALE`].
        pub doubt: u32,
        /// What a mistake adds to the doubt, unless a [`Run`](super::Run) has each class's own.
        pub rise: u32,
        /// What a right answer takes from it.
        pub fall: u32,
        /// A row that is right by more than this teaches nothing.
        pub margin: i32,
        /// log2 of the stride between the bits that move in a step; at most 16 counts.
        pub stride_bits: u32,
    }
}

/// Which bits move in one step. Moving all that a row sets could make the score lurch.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The lowest one. The bias counts as bit 0.
    pub start: u32,
    mask: u32,
}

impl Pace {
    /// Doubt above this means that the model has gone stale.
    pub const STALE: u32 = 1 << 20;

    /// One less than the stride.
    #[inline(always)]
    pub(super) fn mask(&self) -> u32 {
        (1 << self.stride_bits.min(16)) - 1
    }

    #[inline(always)]
    pub(super) fn is_stale(&self) -> bool {
        self.doubt > Self::STALE
    }

    /// Whether a row with this integer sum could raise the doubt or call for a step.
    #[inline(always)]
    pub(super) fn heeds(&self, sum: i32, label: bool) -> bool {
        (sum > 0) != label || self.calls_for_step(sum, label)
    }

    #[inline(always)]
    fn calls_for_step(&self, sum: i32, label: bool) -> bool {
        let lead = if label { sum } else { sum.wrapping_neg() };
        self.is_stale() && lead <= self.margin
    }

    /// Takes note of a row with this integer sum, and returns whether it calls for a step.
    #[inline(always)]
    pub(super) fn judge(&mut self, sum: i32, label: bool, [rise, fall]: [u32; 2]) -> bool {
        self.doubt = if (sum > 0) == label {
            self.doubt.saturating_sub(fall)
        } else {
            self.doubt.saturating_add(rise).min(2 * Self::STALE)
        };
        self.calls_for_step(sum, label)
    }
}

impl Turn {
    #[inline(always)]
    pub fn new(mask: u32, rows_learned: u32) -> Self {
        Self { start: noise(rows_learned) & mask, mask }
    }

    #[inline(always)]
    pub fn moves(self, bit: usize) -> bool {
        bit as u32 & self.mask == self.start
    }
}
