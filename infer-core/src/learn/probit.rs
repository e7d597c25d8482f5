//! Assumed-density filtering: each weight has a variance, which a row shrinks and time widens.
//!
//! ```text
//! state: drift f32 | a belief for each dense term, each bit, then the bias
//! ```

use super::{Lesson, Parts, share_of_range};
use crate::format::{Record, record};
use crate::score::features::input_of;
use crate::score::float::unit;
use crate::storage::Encoded;
use crate::{Row, Term, phi, soft};

/// Readings more spreads than this from their centre teach nothing.
const WILD: f32 = 10.0;
/// Surprise beyond this many standard deviations counts no more, which bounds a wrong label's pull.
const MOST_SURPRISE: f32 = 3.0;
const MOST_VARIANCE: f32 = 1.0;

record! {
    /// How sure probit is of one weight.
    pub struct Belief {
        /// The variance of `weight / scale`.
        pub variance: f32,
        /// One over the input's spread.
        pub scale: f32,
    }
}

type Stored = <Belief as Record>::Bytes;

pub(super) fn is_sound(state: &[u8], weights: usize) -> bool {
    let (numbers, rest) = state.as_chunks();
    let sound = |x: f32| soft::is_finite(x) && x.is_sign_positive();
    rest.is_empty()
        && numbers.len() == 1 + 2 * (weights + 1)
        && numbers.iter().all(|&bytes| sound(f32::from_le_bytes(bytes)))
}

pub(super) fn learn<R: Row + ?Sized>(parts: Parts<'_>, row: &R, score: f32, label: bool) -> Lesson {
    let Some((drift, beliefs)) = parts.state.split_first_chunk_mut() else {
        return Lesson::Known;
    };
    let Some((of_terms, [of_bits @ .., of_bias])) =
        beliefs.as_chunks_mut().0.split_at_mut_checked(parts.terms.len())
    else {
        return Lesson::Known;
    };
    let offset = |index: usize, term: Term| {
        let reading = row.reading(input_of::<Encoded>(parts.term_inputs, index));
        if soft::is_nan(reading) { 0.0 } else { reading - term.centre }
    };
    let share = |belief: &Stored, x: f32| {
        let Belief { variance, scale } = Belief::decode(belief);
        variance * (x * scale) * (x * scale)
    };

    let mut total = 1.0 + share(of_bias, 1.0);
    for (index, (term, belief)) in parts.terms.iter().zip(&*of_terms).enumerate() {
        let x = offset(index, Term::decode(term));
        if (x * Belief::decode(belief).scale).abs() > WILD {
            return Lesson::Wild;
        }
        total += share(belief, x);
    }
    parts.features.each_active(row, |bit| total += of_bits.get(bit).map_or(0.0, |b| share(b, 1.0)));
    if !soft::is_finite(total) {
        return Lesson::Wild;
    }

    let (sign, spread) = (if label { 1.0 } else { -1.0 }, libm::sqrtf(total));
    let t = (sign * score / spread).clamp(-MOST_SURPRISE, 8.0);
    let ratio = 0.398_942_3 * libm::expf(-0.5 * t * t) / phi(t);
    let (pull, shrink) = (sign * ratio / spread, ratio * (ratio + t) / total);
    // Narrows one belief, and returns how far its weight moves.
    let update = |belief: &mut Stored, x: f32| {
        let Belief { variance, scale } = Belief::decode(belief);
        let narrowed = variance * (1.0 - share(belief, x) * shrink) + f32::from_le_bytes(*drift);
        *belief = Belief { variance: narrowed.clamp(0.0, MOST_VARIANCE), scale }.encode();
        variance * (x * scale) * pull * scale
    };
    let moved =
        |weight: f32, by: f32| if soft::is_finite(weight + by) { weight + by } else { weight };

    for (index, (stored, belief)) in parts.terms.iter_mut().zip(of_terms).enumerate() {
        let term = Term::decode(stored);
        let [_, _, _, _, weight @ ..] = stored;
        *weight = moved(term.weight, update(belief, offset(index, term))).to_le_bytes();
    }
    let weights = parts.weights.as_chunks_mut::<4>().0;
    let most = share_of_range(weights.len());
    parts.features.each_active(row, |bit| {
        if let (Some(weight), Some(belief)) = (weights.get_mut(bit), of_bits.get_mut(bit)) {
            let by = (update(belief, 1.0) / unit(parts.shift)) as i32;
            *weight = i32::decode(weight).saturating_add(by).min(most).max(-most).to_le_bytes();
        }
    });
    *parts.bias = moved(f32::from_bits(*parts.bias), update(of_bias, 1.0)).to_bits();
    Lesson::Learned
}
