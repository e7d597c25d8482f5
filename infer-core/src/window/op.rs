//! What is done with each sample: a list of steps, which pass one value along.

use crate::format::record;
use crate::network::saturated;
use crate::{Row, Scale, soft};

/// One step. Each has some words of state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// The value becomes a channel's, or stays what it was last time if the sample is missing.
    Channel {
        /// The index of its scale.
        scale: u8,
    },
    /// The same for the sum of the magnitudes of three neighbouring channels.
    Magnitude {
        /// The index of their scale.
        scale: u8,
    },
    /// The value becomes the mean of its last 2^`by`, once in 2^`level` samples.
    Decimate {
        /// 1 to `level`.
        by: u8,
        /// 1 to 13.
        level: u8,
        /// How many steps are passed over at the other samples.
        skip: u8,
    },
    /// Sums the magnitude of a band-pass filter at `gain` / 2^`shift` radians a value.
    Resonate {
        /// 16 or 23.
        gain: u8,
        /// 4 to 12.
        shift: u8,
    },
    /// Sums the value.
    Sum,
    /// Keeps the lowest value.
    Min,
    /// Keeps the highest value.
    Max,
}

record! {
    /// A stored [`Step`], and the first of its words.
    #[derive(Eq)]
    pub struct Op {
        code: u8,
        word: u8,
        first: u8,
        second: u8,
    }
}

/// The low bits of a code, which name the step.
const STEP_BITS: u8 = 3;

impl Step {
    /// How many words of state it has. The first is the one that features read.
    pub const fn words(self) -> usize {
        if matches!(self, Self::Resonate { .. }) { 3 } else { 1 }
    }
}

impl Op {
    /// `step`, with its state from `word` on.
    pub const fn new(word: u8, step: Step) -> Self {
        let (code, first, second) = match step {
            Step::Resonate { gain, shift } => (0, gain, shift),
            Step::Decimate { by, level, skip } => (1 | level << STEP_BITS, by, skip),
            Step::Channel { scale } => (2, scale, 0),
            Step::Magnitude { scale } => (3, scale, 0),
            Step::Sum => (4, 0, 0),
            Step::Min => (5, 0, 0),
            Step::Max => (6, 0, 0),
        };
        Self { code, word, first, second }
    }

    /// The first of its words.
    #[inline(always)]
    pub const fn word(self) -> usize {
        self.word as usize
    }

    /// What it does.
    #[inline(always)]
    pub const fn step(self) -> Step {
        let Self { code, first, second, .. } = self;
        match code {
            0 => Step::Resonate { gain: first, shift: second },
            2 => Step::Channel { scale: first },
            3 => Step::Magnitude { scale: first },
            4 => Step::Sum,
            5 => Step::Min,
            6 => Step::Max,
            _ => Step::Decimate { by: first, level: code >> STEP_BITS, skip: second },
        }
    }
}

/// One step of a resonator whose state is its sum, its low-pass and its band-pass. Its gain is
/// at most 6.6, so the sum is safe over a block.
#[inline(always)]
pub fn resonate([sum, low, band]: &mut [i32; 3], value: i32, gain: u8, shift: u8) {
    let scaled = |x: i32| x.wrapping_mul(gain.into()).wrapping_shr(shift.into());
    *low = low.wrapping_add(scaled(*band));
    *band = band.wrapping_add(scaled(value.wrapping_sub(*low).wrapping_sub(*band >> 1)));
    *sum = sum.wrapping_add(band.wrapping_abs());
}

/// The sum of the scaled magnitudes of three channels, less the centre, held to an `i16`.
#[inline(always)]
pub fn magnitude(scale: Scale, row: &(impl Row + ?Sized)) -> i32 {
    /// More than any scaled reading.
    const FAR: u32 = 1 << 30;
    let input = usize::from(scale.input);
    let total = part(scale, row, input).unwrap_or(FAR)
        + part(scale, row, input + 1).unwrap_or(FAR)
        + part(scale, row, input + 2).unwrap_or(FAR);
    saturated((total.min(FAR) as i32).wrapping_sub(scale.centre))
}

#[inline(always)]
fn part(scale: Scale, row: &(impl Row + ?Sized), input: usize) -> Option<u32> {
    row.scaled(input, scale.power).map(i32::unsigned_abs)
}

#[inline(always)]
pub(super) fn is_missing(scale: Scale, row: &(impl Row + ?Sized)) -> bool {
    scale.inputs().any(|input| soft::is_nan(row.reading(input)))
}
