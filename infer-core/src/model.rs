//! A whole model on rows, and the calls that firmware makes on it.

use core::ops::Deref;

use heapless::Vec;

use crate::format::{Kind, Sections, Stage};
use crate::limit::Limits;
use crate::sealed::Sealed;
use crate::storage::{Encoded, Storage};
use crate::{
    Centres, Classes, Fixed, Float, InputError, Limit, LoadError, LoadedRamped, Packed, Reason,
    Row, Scorer, network, reasons,
};

/// A yes/no model in arithmetic `A`, borrowed from a `model.bin`.
pub type YesNoModel<'a, A> = Limited<'a, LoadedRamped<'a, A>, Encoded>;

/// A float yes/no model. Start with [`Model::load`].
pub type Model<'a> = YesNoModel<'a, Float>;

/// A yes/no model fitted with `--arithmetic fixed`. It links no floating-point code.
pub type FixedModel<'a> = YesNoModel<'a, Fixed>;

/// A yes/no model with no ramps, which takes less flash to load. Fit it with `--ramps off`.
pub type PlainModel<'a, A> = Limited<'a, Scorer<'a, A, Encoded>, Encoded>;
/// A model of named classes, in either arithmetic. It links no floating-point code. With over 64
/// classes, `SUMS` must be their count.
pub type ClassModel<'a, const SUMS: usize = { network::SUMS }> =
    Limited<'a, Classes<'a, Encoded, SUMS>, Encoded>;

/// An anomaly model, in either arithmetic. It links no floating-point code.
pub type AnomalyModel<'a> = Limited<'a, Centres<'a, Encoded>, Encoded>;

/// What any verdict says.
pub trait Outcome: Copy {
    /// Whether the class is other than the first, the score and the probability.
    fn parts(self) -> (bool, f32, f32);
    /// The score alone, which is cheaper.
    fn score(self) -> f32;
    /// The class's place in the model's list of them; 1 for positive.
    fn index(self) -> usize {
        self.parts().0.into()
    }

    /// Whether an alarm starts with it.
    fn starts_alarm(self) -> bool {
        false
    }
}

/// Something that gives a verdict on a row.
pub trait Classifier: Sealed {
    /// The answer for one row.
    type Verdict: Outcome;

    /// Checks a row, and classifies it.
    ///
    /// # Errors
    /// As [`Limited::predict`].
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<Self::Verdict, InputError>;

    /// Offers each term's part in the row's score.
    ///
    /// # Errors
    /// As [`Limited::predict`].
    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError>;
}

/// A whole model on rows: its [`Limits`], and then the classifier `M`, whose fields it lends.
pub struct Limited<'a, M, S: Storage> {
    pub(crate) limits: Limits<'a, S>,
    model: M,
}

impl<'a, M: Classifier, S: Storage> Limited<'a, M, S> {
    /// `model`, behind `limits`.
    pub const fn new(limits: &'a [S::Of<Limit>], model: M) -> Self {
        Self { limits: Limits(limits), model }
    }

    /// Classifies raw readings, in the order that `trainer inspect` shows. A category is its
    /// level's index, and any other number counts as none of the levels. A bit is 0 or 1, and
    /// a missing reading is NaN.
    ///
    /// # Errors
    /// The wrong number of readings, an infinite one, NaN for an input that was never missing
    /// in training, or a reading so large that the arithmetic would overflow.
    #[inline(always)]
    pub fn predict(&self, readings: &[f32]) -> Result<M::Verdict, InputError> {
        self.predict_row(readings)
    }

    /// Classifies binary inputs, laid out as [`Packed`] says.
    ///
    /// # Errors
    /// The wrong number of words, or a model with inputs that are not bits.
    #[inline(always)]
    pub fn predict_bits(&self, words: &[u32]) -> Result<M::Verdict, InputError> {
        self.model.classify(&Packed(words))
    }

    /// Classifies any form of [`Row`], such as a slice of `i16`.
    ///
    /// # Errors
    /// As [`Limited::predict`].
    #[inline(always)]
    pub fn predict_row<R: Row + ?Sized>(&self, row: &R) -> Result<M::Verdict, InputError> {
        self.classify(row)
    }

    /// Up to `K` terms that move the score most, either way, largest first.
    ///
    /// # Errors
    /// As [`Limited::predict`].
    #[inline(always)]
    pub fn reasons<const K: usize>(&self, readings: &[f32]) -> Result<Vec<Reason, K>, InputError> {
        self.reasons_row(readings)
    }

    /// [`Limited::reasons`] for any form of [`Row`].
    ///
    /// # Errors
    /// As [`Limited::predict`].
    #[inline(always)]
    pub fn reasons_row<const K: usize>(
        &self,
        row: &(impl Row + ?Sized),
    ) -> Result<Vec<Reason, K>, InputError> {
        reasons::largest(self, row)
    }
}

impl<'a, M: Stage<'a>> Limited<'a, M, Encoded> {
    /// Borrows the primary model of the file that starts `bytes`, at any alignment. Padding may
    /// follow it.
    ///
    /// # Errors
    /// The bytes are not a whole, undamaged model of this type.
    pub fn load(bytes: &'a [u8]) -> Result<Self, LoadError> {
        Self::load_kind(bytes, None)
    }

    /// As [`Limited::load`], but picks the model of the given kind where one is given.
    ///
    /// # Errors
    /// Also [`LoadError::NoSuchModel`].
    pub fn load_kind(bytes: &'a [u8], kind: Option<Kind>) -> Result<Self, LoadError> {
        Sections::find(bytes, kind)?.load()
    }

    /// Loads a model that arrived in the field. It must do this firmware's job on this firmware's
    /// inputs, and give the trainer's answers on this device.
    ///
    /// This finds accidents, not forgeries: check a signature first if the sender is not trusted.
    ///
    /// # Errors
    /// As [`Limited::load`], and [`LoadError::WrongInputs`] or [`LoadError::SelfTest`].
    pub fn accept(bytes: &'a [u8], fingerprint: u32) -> Result<Self, LoadError> {
        Sections::find(bytes, None)?.accept(fingerprint)
    }

    /// A checksum of this machine's answers on probe rows, which the self-test compares with the
    /// trainer's.
    pub fn digest(&self) -> u32 {
        self.limits.digest() ^ self.model.digest()
    }
}

impl<M, S: Storage> Sealed for Limited<'_, M, S> {}

impl<M: Classifier, S: Storage> Classifier for Limited<'_, M, S> {
    type Verdict = M::Verdict;

    #[inline(always)]
    fn classify<R: Row + ?Sized>(&self, row: &R) -> Result<M::Verdict, InputError> {
        self.model.classify(&self.limits.on(row))
    }

    #[inline(always)]
    fn explain<R: Row + ?Sized>(
        &self,
        row: &R,
        offer: &mut dyn FnMut(Reason),
    ) -> Result<(), InputError> {
        self.model.explain(&self.limits.on(row), offer)
    }
}

impl<'a, M: Stage<'a>> Stage<'a> for Limited<'a, M, Encoded> {
    const TAGS: u32 = Limits::TAGS | M::TAGS;

    #[inline(always)]
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        Ok(Self { limits: Limits::read(sections)?, model: M::read(sections)? })
    }

    fn digest(&self) -> u32 {
        self.digest()
    }

    fn passes_as_released(&self, sections: &Sections) -> bool {
        self.model.passes_as_released(sections)
    }
}

impl<M, S: Storage> Deref for Limited<'_, M, S> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

impl<M: Copy, S: Storage> Clone for Limited<'_, M, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<M: Copy, S: Storage> Copy for Limited<'_, M, S> {}

impl<M: core::fmt::Debug, S: Storage> core::fmt::Debug for Limited<'_, M, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.model.fmt(f)
    }
}
