//! The largest contributions to a score.

use heapless::Vec;

use crate::storage::Storage;
use crate::{Arithmetic, InputError, Row, Scorer, soft};

/// One term's part in a score.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Reason {
    /// The term's number, as `trainer inspect` shows it.
    pub term: u32,
    /// The input that the term reads; for a rule, that of its last condition.
    pub input: u16,
    /// What it adds to the score: above 0 speaks for the positive class. Never 0 or NaN.
    pub contribution: f32,
}

impl<A: Arithmetic, S: Storage> Scorer<'_, A, S> {
    /// Up to `K` terms that move the score most, either way, largest first.
    ///
    /// # Errors
    /// As [`Scorer::predict`].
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
        self.predict_row(row)?;
        let mut top = Vec::new();
        for (index, term) in self.terms.iter().enumerate() {
            let input = self.term_input(index);
            offer(&mut top, index, input, A::contribution(S::read(term), row.reading(input)));
        }
        self.features.each_active(row, |bit| {
            let weight = soft::to_f32(self.weights.get(bit), self.shift.into());
            offer(&mut top, self.terms.len() + bit, self.features.input(bit), weight);
        });
        Ok(top)
    }
}

/// Keeps `top` sorted; the earlier term wins a tie.
#[inline(never)]
fn offer<const K: usize>(top: &mut Vec<Reason, K>, term: usize, input: usize, contribution: f32) {
    let size = |reason: &Reason| reason.contribution.to_bits() << 1;
    let mut carried = Reason { term: term as u32, input: input as u16, contribution };
    let offered = size(&carried);
    if offered == 0 {
        return;
    }
    for kept in top.iter_mut().skip_while(|kept| size(kept) >= offered) {
        core::mem::swap(kept, &mut carried);
    }
    // When the list is full, the smallest falls off the end.
    let _ = top.push(carried);
}
