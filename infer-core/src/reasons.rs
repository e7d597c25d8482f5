//! The largest contributions to a score.

use heapless::Vec;

use crate::{Classifier, InputError, Row};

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

impl Reason {
    #[inline(always)]
    pub(crate) const fn new(term: usize, input: usize, contribution: f32) -> Self {
        Self { term: term as u32, input: input as u16, contribution }
    }
}

/// Up to `K` terms that move any classifier's score most, either way, largest first.
///
/// # Errors
/// The row is refused.
#[inline(always)]
pub fn largest<const K: usize>(
    model: &impl Classifier,
    row: &(impl Row + ?Sized),
) -> Result<Vec<Reason, K>, InputError> {
    let mut top = Vec::new();
    model.explain(row, &mut |reason| offer(&mut top, reason))?;
    Ok(top)
}

/// Keeps `top` sorted; the earlier term wins a tie.
#[inline(never)]
fn offer<const K: usize>(top: &mut Vec<Reason, K>, mut carried: Reason) {
    let size = |reason: &Reason| reason.contribution.to_bits() << 1;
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
