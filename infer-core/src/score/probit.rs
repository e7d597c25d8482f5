//! The dense float kernel.

use crate::format::record;
use crate::storage::{Native, Storage, each, keep_rolled};
use crate::{Features, FloatHead, InputError, Scorer, Verdict, Weights};

record! {
    /// Adds `weight * (reading - centre)` to the score. Subtracting first keeps the precision of
    /// a reading with a large offset.
    pub struct Term {
        /// A typical reading, which also stands in for a missing one. Finite.
        pub centre: f32,
        /// Score per unit of the reading. Finite.
        pub weight: f32,
    }
}

impl Term {
    /// A term from two finite numbers.
    pub const fn new(centre: f32, weight: f32) -> Self {
        Self { centre, weight }
    }

    #[inline(always)]
    pub(crate) fn apply(self, reading: f32) -> f32 {
        self.weight * (reading - self.centre)
    }
}

/// `bias` plus every term, in order and never fused, so that all cores round alike. There
/// must be a reading for each term.
#[inline(always)]
pub(crate) fn dot<S: Storage>(bias: f32, terms: &[S::Of<Term>], readings: &[f32]) -> f32 {
    let mut z = bias;
    if terms.len() <= S::UNROLL {
        each::<S>(
            terms.len(),
            #[inline(always)]
            |i| {
                if let (Some(term), Some(&x)) = (S::get::<Term>(terms, i), readings.get(i)) {
                    z += term.apply(x);
                }
            },
        );
        return z;
    }
    let (eights, terms) = terms.as_chunks::<8>();
    let (reading_eights, readings) = readings.as_chunks::<8>();
    for (eight, xs) in eights.iter().zip(reading_eights) {
        keep_rolled();
        for (term, &x) in eight.iter().zip(xs) {
            z += S::read::<Term>(term).apply(x);
        }
    }
    for (term, &x) in terms.iter().zip(readings) {
        keep_rolled();
        z += S::read::<Term>(term).apply(x);
    }
    z
}

/// A probit model on `N` numbers, for weights that you bring yourself.
///
/// ```
/// use infer_core::{Probit, Term};
///
/// const MODEL: Probit<2> = Probit::new(-0.5, [Term::new(101_325.0, 0.2), Term::new(20.0, 0.1)]);
/// let verdict = MODEL.predict(&[101_330.0, 20.0])?;
/// assert!(verdict.is_positive() && verdict.score() == 0.5);
/// # Ok::<(), infer_core::InputError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Probit<const N: usize> {
    head: FloatHead,
    terms: [Term; N],
}

impl<const N: usize> Probit<N> {
    /// A model that is positive when its score is above 0. `bias` must be finite.
    pub const fn new(bias: f32, terms: [Term; N]) -> Self {
        Self::with_threshold(bias, terms, 0.0)
    }

    /// A model that is positive when its score is above `threshold`.
    pub const fn with_threshold(bias: f32, terms: [Term; N], threshold: f32) -> Self {
        let head = FloatHead::Probit { bias, threshold };
        Self { head, terms }
    }

    /// Classifies one row.
    ///
    /// # Errors
    /// A reading is NaN or infinite, or makes the score overflow.
    #[inline(always)]
    pub fn predict(&self, readings: &[f32; N]) -> Result<Verdict, InputError> {
        let model: Scorer<'_, crate::Float, Native<N>> = Scorer {
            head: self.head,
            fingerprint: 0,
            terms: &self.terms,
            term_inputs: &[],
            features: Features {
                inputs: N,
                binary: false,
                optional: &[],
                bits: 0,
                bit_inputs: &[],
                rules: &[],
            },
            weights: Weights::Narrow(&[]),
            shift: 0,
        };
        model.predict(readings)
    }
}
