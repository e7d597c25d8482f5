//! What is done with each block: its totals are folded into the windows that are open.

use crate::format::record;
use crate::network::saturated;

/// How a feature comes from the word that it reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Measure {
    /// The sum of the blocks, each shifted right.
    Mean,
    /// The logarithm of that, plus a floor.
    Energy,
    /// The lowest of the blocks.
    Min,
    /// The highest of the blocks.
    Max,
    /// The word as the last block leaves it.
    Last,
}

record! {
    /// One reading for the classifier. Features that read one word have one shift.
    #[derive(Eq)]
    pub struct Feature {
        word: u8,
        measure: u8,
        /// The first block of the window that it covers.
        pub from: u8,
        /// The block after the last.
        pub to: u8,
        /// The bits that are dropped from a sum.
        pub shift: u8,
        /// What is added to an energy before its logarithm is taken; at least 1.
        pub floor: u8,
    }
}

/// 1,024 times the base-2 logarithm of a positive `value`, straight between powers of two.
#[inline(always)]
pub fn logarithm(value: i32) -> i32 {
    let zeros = value.leading_zeros();
    // The leading one lands on the whole part, which is one short to allow for it.
    ((30 - zeros as i32) << 10) + ((value as u32).wrapping_shl(zeros) >> 21) as i32
}

impl Feature {
    /// A feature of `word`, over the blocks `from..to`.
    pub const fn new(
        word: u8,
        measure: Measure,
        [from, to]: [u8; 2],
        shift: u8,
        floor: u8,
    ) -> Self {
        Self { word, measure: measure as u8, from, to, shift, floor }
    }

    /// The word of state that it reads.
    #[inline(always)]
    pub const fn word(self) -> usize {
        self.word as usize
    }

    /// How it comes from that word.
    #[inline(always)]
    pub const fn measure(self) -> Measure {
        match self.measure {
            0 => Measure::Mean,
            1 => Measure::Energy,
            2 => Measure::Min,
            3 => Measure::Max,
            _ => Measure::Last,
        }
    }

    /// What it comes to with the block at `position`, given the earlier blocks' result.
    #[inline(always)]
    pub(super) fn fold(self, earlier: i32, word: i32, position: u32) -> i32 {
        let is_first = position == self.from.into();
        match self.measure() {
            Measure::Mean | Measure::Energy => {
                let part = word.wrapping_shr(self.shift.into());
                saturated(part.wrapping_add(if is_first { 0 } else { earlier }))
            }
            Measure::Min if !is_first => word.min(earlier),
            Measure::Max if !is_first => word.max(earlier),
            _ => word,
        }
    }

    #[inline(always)]
    pub(super) fn finish(self, folded: i32) -> i16 {
        match self.measure() {
            Measure::Energy => logarithm(folded + i32::from(self.floor)) as i16,
            _ => folded as i16,
        }
    }

    /// The word, ready for the next block. A sum keeps the bits that were dropped.
    #[inline(always)]
    pub(super) fn cleared(self, word: i32) -> i32 {
        match self.measure() {
            Measure::Mean | Measure::Energy => word & !(-1i32).wrapping_shl(self.shift.into()),
            Measure::Min => i16::MAX.into(),
            Measure::Max => i16::MIN.into(),
            Measure::Last => word,
        }
    }
}
