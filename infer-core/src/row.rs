//! The forms in which a caller can hold one row of readings.

use crate::storage::{Storage, each};
use crate::{InputError, soft, winnow};

/// One row of readings: a slice of `f32`, `i16` or `i32`, [`Packed`] words or [`SetBits`].
/// Rows that hold the same values get the same verdict, bit for bit.
pub trait Row {
    /// Whether a reading can be NaN or infinite.
    const NEEDS_CHECK: bool = false;

    /// Checks the row's shape against a model's input count, and whether all those are bits.
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError>;

    /// The reading of `input`; 0 past the end.
    fn reading(&self, input: usize) -> f32;

    /// The whole row, where it is held as floats.
    #[inline(always)]
    fn floats(&self) -> Option<&[f32]> {
        None
    }

    /// The reading of `input`, where it is held as an `i16`.
    #[inline(always)]
    fn short(&self, _input: usize) -> Option<i16> {
        None
    }

    /// Whether `input`, taken as a bit, is set: its reading is above 0.5. NaN is not set.
    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        (0.5f32.to_bits() + 1..f32::INFINITY.to_bits()).contains(&self.reading(input).to_bits())
    }

    /// Calls `visit` on each set bit among the first `count`.
    #[inline(always)]
    fn each_set<S: Storage>(&self, count: usize, mut visit: impl FnMut(usize)) {
        (0..count).filter(|&input| self.is_set(input)).for_each(&mut visit);
    }

    /// The summed weights of the set bits, where the row has a faster way than visiting them.
    #[inline(always)]
    fn bit_sum(&self) -> Option<i32> {
        None
    }
}

#[inline(always)]
fn has_length(length: usize, expected: usize) -> Result<(), InputError> {
    if length == expected {
        return Ok(());
    }
    Err(InputError::Length { expected: expected as u32 })
}

#[inline(always)]
pub(crate) const fn bit_reading(set: bool) -> f32 {
    f32::from_bits(if set { 1f32.to_bits() } else { 0 })
}

/// The reading for a category's level, made without floating-point code.
#[inline]
pub const fn level(index: u16) -> f32 {
    soft::to_f32(index as i32, 0)
}

impl Row for [f32] {
    const NEEDS_CHECK: bool = true;

    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(self.len(), inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        self.get(input).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn floats(&self) -> Option<&[f32]> {
        Some(self)
    }
}

impl Row for [i16] {
    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(self.len(), inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        soft::to_f32(self.short(input).unwrap_or(0).into(), 0)
    }

    #[inline(always)]
    fn short(&self, input: usize) -> Option<i16> {
        self.get(input).copied()
    }
}

/// Readings beyond ±2^24 are rounded to the nearest `f32`, as the trainer rounds them.
impl Row for [i32] {
    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(self.len(), inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        soft::to_f32(self.get(input).copied().unwrap_or(0), 0)
    }
}

/// Binary inputs, 32 to a word: input `i` is bit `i % 32` of word `i / 32`.
/// Spare bits in the last word are ignored.
#[derive(Debug, Clone, Copy)]
pub struct Packed<'a>(pub &'a [u32]);

impl Row for Packed<'_> {
    #[inline(always)]
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError> {
        if !binary {
            return Err(InputError::NotBinary);
        }
        has_length(self.0.len(), inputs.div_ceil(32))
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        bit_reading(self.is_set(input))
    }

    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        self.0.get(input / 32).is_some_and(|word| word >> (input % 32) & 1 != 0)
    }

    #[inline(always)]
    fn each_set<S: Storage>(&self, count: usize, mut visit: impl FnMut(usize)) {
        each::<S>(
            self.0.len(),
            #[inline(always)]
            |index| {
                winnow::each_one(
                    self.0.get(index).copied().unwrap_or(0),
                    #[inline(always)]
                    |bit| {
                        if index * 32 + bit < count {
                            visit(index * 32 + bit);
                        }
                    },
                );
            },
        );
    }
}

/// Binary inputs as the indices of those that are set, in rising order.
/// The cost then follows the bits that are set, however wide the model is.
#[derive(Debug, Clone, Copy)]
pub struct SetBits<'a>(pub &'a [u16]);

impl Row for SetBits<'_> {
    #[inline]
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError> {
        match self.0.last() {
            _ if !binary => Err(InputError::NotBinary),
            Some(&input) if usize::from(input) >= inputs => Err(InputError::OutOfRange { input }),
            _ if !self.0.is_sorted_by(|a, b| a < b) => Err(InputError::Unsorted),
            _ => Ok(()),
        }
    }

    #[inline]
    fn reading(&self, input: usize) -> f32 {
        bit_reading(self.0.binary_search(&(input as u16)).is_ok())
    }

    #[inline(always)]
    fn each_set<S: Storage>(&self, count: usize, visit: impl FnMut(usize)) {
        let set = self.0.iter().map(|&input| usize::from(input));
        set.filter(|&input| input < count).for_each(visit);
    }
}
