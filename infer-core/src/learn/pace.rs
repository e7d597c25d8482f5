//! When Winnow takes a step, and which bits move in it.

use crate::self_test::noise;

/// Doubt above this means that the model has gone stale. It stops growing at twice as much.
const STALE: u32 = 1 << 20;

/// A rung is too coarse to refine a fitted model, so Winnow holds still until its mistakes are
/// commoner than validation found. The test is Page's cumulative sum.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pace {
    doubt: u32,
    rise: u32,
    fall: u32,
    margin: i32,
    /// One less than the stride between the bits that move in a step.
    pub mask: u32,
}

/// Which bits move in one step. Moving all that a row sets could make the score lurch.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    /// The lowest one. The bias counts as bit 0.
    pub start: u32,
    mask: u32,
}

impl Pace {
    pub const BYTES: usize = 20;

    pub fn read(bytes: &[u8; Self::BYTES]) -> Self {
        let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let [doubt, rise, fall, margin, stride] =
            core::array::from_fn(|_| words.next().unwrap_or(0));
        Self { doubt, rise, fall, margin: margin as i32, mask: (1 << stride.min(16)) - 1 }
    }

    pub fn write(self, bytes: &mut [u8; Self::BYTES]) {
        bytes.iter_mut().zip(self.doubt.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    }

    /// Takes note of a row with this integer sum, and returns the step that it calls for, if any.
    #[inline(always)]
    pub fn judge(&mut self, sum: i32, label: bool, rows_learned: u32) -> Option<Turn> {
        self.doubt = if (sum > 0) == label {
            self.doubt.saturating_sub(self.fall)
        } else {
            self.doubt.saturating_add(self.rise).min(2 * STALE)
        };
        let lead = if label { sum } else { sum.wrapping_neg() };
        let start = noise(rows_learned) & self.mask;
        (self.doubt > STALE && lead <= self.margin).then_some(Turn { start, mask: self.mask })
    }
}

impl Turn {
    #[inline(always)]
    pub fn moves(self, bit: usize) -> bool {
        bit as u32 & self.mask == self.start
    }
}
