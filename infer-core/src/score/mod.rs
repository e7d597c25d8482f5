//! A whole model: a dense block, a bit block and a rule block, summed under one head.

pub(crate) mod features;
pub(crate) mod fixed;
pub(crate) mod float;
mod load;
pub(crate) mod probit;
pub(crate) mod rule;
pub(crate) mod winnow;

use features::input_of;
use heapless::Vec;

use crate::format::{Head, Record};
use crate::sealed::Sealed;
use crate::storage::{Native, Storage, Weight};
use crate::{
    Classifier, Features, Fixed, Float, InputError, Link, Outcome, Packed, Reason, Row, reasons,
    soft,
};

/// A model as constants, which `trainer export --rust` writes. See [`Native`] for `UNROLL`.
pub type Baked<A, const UNROLL: usize> = Scorer<'static, A, Native<UNROLL>>;

/// A model in arithmetic `A`, with its tables held as `S` says.
///
/// The fields are public so that exported source can fill them in and tools can read them.
pub struct Scorer<'a, A: Arithmetic, S: Storage> {
    /// The bias, the threshold and the way to a probability.
    pub head: A::Head,
    /// Covers what firmware relies on: the inputs, the label and its classes.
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
    /// A part of a verdict, beside its class and score, that is the same with any libm.
    #[doc(hidden)]
    fn steady_part(verdict: Self::Verdict) -> f32;
    /// A probit's verdict with `z`, in 2^−20ths, added to its score.
    #[doc(hidden)]
    fn nudged(verdict: Self::Verdict, head: Self::Head, z: i32) -> Self::Verdict;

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
    /// As [`Limited::predict`](crate::Limited::predict).
    ///
    /// # Errors
    /// The same.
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

    /// Up to `K` terms that move the score most, either way, largest first.
    ///
    /// # Errors
    /// As [`Scorer::predict`].
    #[inline(always)]
    pub fn reasons<const K: usize>(&self, readings: &[f32]) -> Result<Vec<Reason, K>, InputError> {
        self.reasons_row(readings)
    }

    /// [`Scorer::reasons`] for any form of [`Row`].
    ///
    /// # Errors
    /// As [`Scorer::predict`].
    #[inline(always)]
    pub fn reasons_row<const K: usize>(
        &self,
        row: &(impl Row + ?Sized),
    ) -> Result<Vec<Reason, K>, InputError> {
        reasons::largest(self, row)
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

impl<A: Arithmetic, S: Storage> Sealed for Scorer<'_, A, S> {}

impl<A: Arithmetic, S: Storage> Classifier for Scorer<'_, A, S> {
    type Verdict = A::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<A::Verdict, InputError> {
        self.predict_row(row)
    }

    #[inline(always)]
    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.predict_row(row)?;
        for (index, term) in self.terms.iter().enumerate() {
            let input = self.term_input(index);
            offer(Reason::new(index, input, A::contribution(S::read(term), row.reading(input))));
        }
        self.features.each_active(row, |bit| {
            let weight = soft::to_f32(self.weights.get(bit), self.shift.into());
            offer(Reason::new(self.terms.len() + bit, self.features.input(bit), weight));
        });
        Ok(())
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
