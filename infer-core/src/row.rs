//! The forms in which a caller can hold one row of readings.

use crate::score::winnow;
use crate::storage::{Encoded, Storage, Weight, each};
use crate::{InputError, soft};

/// One row of readings: a slice of `f32`, `i16` or `i32`, [`Packed`] words or [`SetBits`].
/// Rows that hold the same values get the same verdict, bit for bit.
pub trait Row {
    /// Whether listing the set bits is cheap, and testing one is not.
    const IS_LIST: bool = false;

    /// Checks the row's shape against a model's input count, and whether all those are bits.
    fn fits(&self, inputs: usize, binary: bool) -> Result<(), InputError>;

    /// Whether a reading can be NaN or infinite.
    #[inline(always)]
    fn needs_check(&self) -> bool {
        false
    }

    /// The reading of `input`; 0 past the end.
    fn reading(&self, input: usize) -> f32;

    /// The reading times 2^`power`, rounded towards zero; `None` for NaN, or from 2^30 up.
    #[inline(always)]
    fn scaled(&self, input: usize, power: i8) -> Option<i32> {
        match short(self, input) {
            Some(short) => soft::short_scaled(short, power),
            None => soft::to_scaled(self.reading(input), power),
        }
    }

    /// What `work` makes of the whole row, where that is to be had as floats.
    #[inline(always)]
    fn with_floats<T>(&self, _work: impl FnOnce(&[f32]) -> T) -> Option<T> {
        None
    }

    /// The whole row, where it is held as `i16`.
    #[inline(always)]
    fn shorts(&self) -> Option<&[i16]> {
        None
    }

    /// Whether `input`, taken as a bit, is set: its reading is above 0.5. NaN is not set.
    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        (0.5f32.to_bits() + 1..f32::INFINITY.to_bits()).contains(&self.reading(input).to_bits())
    }

    /// Calls `visit` on each set bit among the first `count`.
    #[inline(always)]
    fn each_set(&self, count: usize, mut visit: impl FnMut(usize)) {
        each::<Encoded>(
            count,
            #[inline(always)]
            |input| {
                if self.is_set(input) {
                    visit(input);
                }
            },
        );
    }

    /// `sum` plus the weights of the set bits, given a weight for each input.
    #[inline(always)]
    fn bit_sum<S: Storage, W: Weight>(&self, mut sum: i32, weights: &[S::Of<W>]) -> i32 {
        self.each_set(
            weights.len(),
            #[inline(always)]
            |bit| sum = sum.wrapping_add(S::weight::<W>(weights, bit)),
        );
        sum
    }
}

/// One reading of a row of `i16`s. Past the end it is 0, so that no code for floats is linked.
#[inline(always)]
pub(crate) fn short(row: &(impl Row + ?Sized), input: usize) -> Option<i16> {
    row.shorts().map(|shorts| shorts.get(input).copied().unwrap_or(0))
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
    #[inline(always)]
    fn needs_check(&self) -> bool {
        true
    }

    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(self.len(), inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        self.get(input).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn with_floats<T>(&self, work: impl FnOnce(&[f32]) -> T) -> Option<T> {
        Some(work(self))
    }
}

/// Readings that are made anew wherever they are read, so that straight-line code need not put
/// them in memory first.
#[derive(Debug, Clone, Copy)]
pub struct Lazy<F>(pub F);

impl<F: Fn() -> [f32; N], const N: usize> Row for Lazy<F> {
    #[inline(always)]
    fn needs_check(&self) -> bool {
        true
    }

    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(N, inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        self.0().reading(input)
    }

    #[inline(always)]
    fn with_floats<T>(&self, work: impl FnOnce(&[f32]) -> T) -> Option<T> {
        Some(work(&self.0()))
    }
}

impl Row for [i16] {
    #[inline(always)]
    fn fits(&self, inputs: usize, _: bool) -> Result<(), InputError> {
        has_length(self.len(), inputs)
    }

    #[inline(always)]
    fn reading(&self, input: usize) -> f32 {
        soft::to_f32(self.get(input).copied().unwrap_or(0).into(), 0)
    }

    #[inline(always)]
    fn is_set(&self, input: usize) -> bool {
        self.get(input).is_some_and(|&reading| reading > 0)
    }

    #[inline(always)]
    fn shorts(&self) -> Option<&[i16]> {
        Some(self)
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
    fn each_set(&self, count: usize, mut visit: impl FnMut(usize)) {
        for (&word, first) in self.0.iter().zip((0..count).step_by(32)) {
            let used = u32::MAX >> (first + 32).saturating_sub(count);
            winnow::each_one(word & used, |bit| visit(first + bit));
        }
    }

    #[inline(always)]
    fn bit_sum<S: Storage, W: Weight>(&self, sum: i32, weights: &[S::Of<W>]) -> i32 {
        winnow::sum::<S, W>(sum, self.0, weights)
    }
}

/// Binary inputs as the indices of those that are set, in rising order.
/// The cost then follows the bits that are set, however wide the model is.
#[derive(Debug, Clone, Copy)]
pub struct SetBits<'a>(pub &'a [u16]);

impl Row for SetBits<'_> {
    const IS_LIST: bool = true;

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
    fn each_set(&self, count: usize, visit: impl FnMut(usize)) {
        let set = self.0.iter().map(|&input| usize::from(input));
        set.filter(|&input| input < count).for_each(visit);
    }
}
