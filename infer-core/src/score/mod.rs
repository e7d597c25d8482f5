//! A whole model: a dense block, a bit block and a rule block, summed under one head.

pub(crate) mod features;
pub(crate) mod fixed;
pub(crate) mod float;
mod load;
pub(crate) mod probit;
pub(crate) mod rule;
pub(crate) mod winnow;

use features::input_of;

use crate::format::{Head, Record};
use crate::sealed::Sealed;
use crate::storage::{Encoded, Native, Storage, Weight};
use crate::{Features, Fixed, Float, InputError, Link, Packed, Row};

/// A float model borrowed from a `model.bin`. Start with [`Model::load`].
pub type Model<'a> = Scorer<'a, Float, Encoded>;

/// A model fitted with `--arithmetic fixed`. It links no floating-point code.
pub type FixedModel<'a> = Scorer<'a, Fixed, Encoded>;

/// A model as constants, which `trainer export --rust` writes. See [`Native`] for `UNROLL`.
pub type Baked<A, const UNROLL: usize> = Scorer<'static, A, Native<UNROLL>>;

/// A model in arithmetic `A`, with its tables held as `S` says.
///
/// The fields are public so that exported source can fill them in and tools can read them.
pub struct Scorer<'a, A: Arithmetic, S: Storage> {
    /// The bias, the threshold and the way to a probability.
    pub head: A::Head,
    /// Covers the inputs' names, order, kinds and category codes.
    pub fingerprint: u32,
    /// The dense block.
    pub terms: &'a [S::Of<A::Term>],
    /// The input of each term; empty when there is one term per input, in order.
    pub term_inputs: &'a [S::Of<u16>],
    /// The bit and rule blocks.
    pub features: Features<'a, S>,
    /// One weight per bit of `features`. Their magnitudes sum to less than 2^31.
    pub weights: Weights<'a, S>,
    /// Weights count units of 2^−`shift`; 0 to 30.
    pub shift: u8,
}

/// Integer weights, in the width that the model needs.
pub enum Weights<'a, S: Storage> {
    /// Two bytes each.
    Narrow(&'a [S::Of<i16>]),
    /// Four bytes each.
    Wide(&'a [S::Of<i32>]),
}

impl<S: Storage> Weights<'_, S> {
    /// The weight of `bit`; 0 past the end.
    #[inline(always)]
    pub fn get(&self, bit: usize) -> i32 {
        match self {
            Self::Narrow(weights) => S::weight::<i16>(weights, bit),
            Self::Wide(weights) => S::weight::<i32>(weights, bit),
        }
    }
}

/// What a verdict says, in either arithmetic.
pub trait Outcome: Copy {
    /// The class, the score and the probability.
    fn parts(self) -> (bool, f32, f32);
    /// The score alone, which is cheaper.
    fn score(self) -> f32;
}

/// What a model computes in: [`Float`] or [`Fixed`].
pub trait Arithmetic: Sealed + Sized {
    /// The bias, the threshold and the way to a probability.
    type Head: Copy;
    /// One entry of the dense block.
    type Term: Record;
    /// The answer for one row.
    type Verdict: Outcome;

    #[doc(hidden)]
    const FIXED: bool;
    #[doc(hidden)]
    fn head(stored: &Head, link: Option<Link>) -> Option<Self::Head>;
    #[doc(hidden)]
    fn is_valid(term: Self::Term) -> bool;
    /// What a term adds to the score; 0 for a missing reading.
    #[doc(hidden)]
    fn contribution(term: Self::Term, reading: f32) -> f32;
    /// A reading that moves the score by about `noise / 2^15`.
    #[doc(hidden)]
    fn probe(term: Self::Term, noise: i16) -> f32;
    #[doc(hidden)]
    fn verdict<S: Storage, R: Row + ?Sized>(
        model: &Scorer<'_, Self, S>,
        row: &R,
    ) -> Result<Self::Verdict, InputError>;
}

impl Sealed for Float {}
impl Sealed for Fixed {}

impl<A: Arithmetic, S: Storage> Scorer<'_, A, S> {
    /// Classifies raw readings, in the order that `trainer inspect` shows. A category is its
    /// level's index, and any other number counts as none of the levels. A bit is 0 or 1, and
    /// a missing reading is NaN.
    ///
    /// # Errors
    /// The wrong number of readings, an infinite one, NaN for an input that was never missing
    /// in training, or a reading so large that the arithmetic would overflow.
    #[inline(always)]
    pub fn predict(&self, readings: &[f32]) -> Result<A::Verdict, InputError> {
        self.predict_row(readings)
    }

    /// Classifies binary inputs, laid out as [`Packed`] says.
    ///
    /// # Errors
    /// The wrong number of words, or a model with inputs that are not bits.
    #[inline(always)]
    pub fn predict_bits(&self, words: &[u32]) -> Result<A::Verdict, InputError> {
        self.predict_row(&Packed(words))
    }

    /// Classifies any form of [`Row`], such as a slice of `i16`.
    ///
    /// # Errors
    /// As [`Scorer::predict`].
    #[inline(always)]
    pub fn predict_row<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        row.fits(self.features.inputs, self.features.binary)?;
        A::verdict(self, row)
    }

    /// The input that dense term `index` reads.
    #[inline(always)]
    pub fn term_input(&self, index: usize) -> usize {
        input_of::<S>(self.term_inputs, index)
    }

    /// Whether the dense block has one term per input, so that it sees every bad reading itself.
    #[inline(always)]
    pub(crate) fn is_dense(&self) -> bool {
        self.terms.len() == self.features.inputs
    }

    #[inline(always)]
    pub(crate) fn has_weights(&self) -> bool {
        self.features.bits | self.features.rules.len() != 0
    }

    /// The exact sum of the weights of the bits that `row` sets, on top of `start`.
    #[inline(always)]
    pub(crate) fn weight_sum<R: Row + ?Sized>(&self, start: i32, row: &R) -> i32 {
        match self.weights {
            Weights::Narrow(weights) => self.sum_of::<i16, R>(weights, start, row),
            Weights::Wide(weights) => self.sum_of::<i32, R>(weights, start, row),
        }
    }

    #[inline(always)]
    fn sum_of<W: Weight, R: Row + ?Sized>(
        &self,
        weights: &[S::Of<W>],
        mut sum: i32,
        row: &R,
    ) -> i32 {
        if self.features.weighs_every_input() {
            sum = row.bit_sum::<S, W>(sum, weights.get(..self.features.bits).unwrap_or(&[]));
        }
        self.features.each_listed(
            row,
            #[inline(always)]
            |bit| sum = sum.wrapping_add(S::weight::<W>(weights, bit)),
        );
        sum
    }
}

impl<S: Storage> Clone for Weights<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage> Copy for Weights<'_, S> {}

impl<S: Storage> Clone for Features<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage> Copy for Features<'_, S> {}

impl<A: Arithmetic, S: Storage> Clone for Scorer<'_, A, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<A: Arithmetic, S: Storage> Copy for Scorer<'_, A, S> {}

impl<A: Arithmetic, S: Storage> core::fmt::Debug for Scorer<'_, A, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Scorer")
            .field("inputs", &self.features.inputs)
            .field("fingerprint", &self.fingerprint)
            .finish_non_exhaustive()
    }
}
