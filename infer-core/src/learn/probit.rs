//! Assumed-density filtering: each weight has a variance, which a row shrinks and time widens.
//!
//! ```text
//! state:   drift f32 | a belief for each dense term, each bit, then the bias
//! balance: run | pace | an anchor for each of the same
//! ```

use super::balance::{Licence, Run};
use super::{Lesson, Pace, Parts, share_of_range};
use crate::format::{Record, record};
use crate::score::features::input_of;
use crate::score::float::unit;
use crate::storage::Encoded;
use crate::{Row, Term, phi, soft};

/// Readings more spreads than this from their centre teach nothing.
const WILD: f32 = 10.0;
/// Surprise beyond this many standard deviations counts no more, which bounds a wrong label's pull.
const MOST_SURPRISE: f32 = 3.0;
/// A row that is right by this many teaches nothing in an `f32`.
const MOST_LEAD: f32 = 8.0;
const MOST_VARIANCE: f32 = 1.0;
/// How far a row of full pull moves its class's anchor towards itself.
const ANCHOR_RATE: f32 = 1.0 / 32.0;
/// A row whose score is this near to the last one's, in a run of like labels, is taken for its
/// echo.
const ECHO: f32 = 0.25;
const DENSITY_AT_0: f32 = 0.398_942_3;

record! {
    /// How sure probit is of one weight.
    pub struct Belief {
        /// The variance of `weight / scale`.
        pub variance: f32,
        /// One over the input's spread.
        pub scale: f32,
    }
}

record! {
    /// A term's mean value, times its scale, among each class's rows by how hard they pull.
    pub struct Anchor {
        /// Among negative rows.
        pub negative: f32,
        /// Among positive rows.
        pub positive: f32,
    }
}

impl Anchor {
    fn of(&mut self, label: bool) -> &mut f32 {
        if label { &mut self.positive } else { &mut self.negative }
    }
}

/// How hard a row pulls that lies `lead` standard deviations on the right side.
pub fn pull(lead: f32) -> f32 {
    let lead = lead.clamp(-MOST_SURPRISE, MOST_LEAD);
    DENSITY_AT_0 * libm::expf(-0.5 * lead * lead) / phi(lead)
}

pub(super) fn is_sound(state: &[u8], balance: &[u8], weights: usize) -> bool {
    let floats = |bytes: &[u8], sound: fn(f32) -> bool| {
        bytes.as_chunks().0.iter().all(|&bytes| sound(f32::from_le_bytes(bytes)))
    };
    let anchors = balance.get(Run::BYTES + Pace::BYTES..).unwrap_or(&[]);
    state.len() == f32::BYTES + Belief::BYTES * (weights + 1)
        && floats(state, |x| soft::is_finite(x) && x.is_sign_positive())
        && (balance.is_empty() || anchors.len() == Anchor::BYTES * (weights + 1))
        && floats(anchors, soft::is_finite)
}

/// A model's weights in one list: the dense terms, the bits, and then the bias.
struct Weights<'a, 'p, R: ?Sized> {
    parts: &'a mut Parts<'p>,
    row: &'a R,
}

impl<R: Row + ?Sized> Weights<'_, '_, R> {
    /// Calls `visit` with each weight that the row touches, and the row's value there.
    fn each_touched(&mut self, mut visit: impl FnMut(&mut Self, usize, f32)) {
        let (terms, features, row) = (self.parts.terms.len(), self.parts.features, self.row);
        visit(self, terms + features.bits + features.rules.len(), 1.0);
        for index in 0..terms {
            let reading = row.reading(input_of::<Encoded>(self.parts.term_inputs, index));
            let centre = self.parts.terms.get(index).map_or(0.0, |term| Term::decode(term).centre);
            visit(self, index, if soft::is_nan(reading) { 0.0 } else { reading - centre });
        }
        features.each_active(row, |bit| visit(self, terms + bit, 1.0));
    }

    fn stored_belief(&mut self, index: usize) -> Option<&mut <Belief as Record>::Bytes> {
        self.parts.state.get_mut(f32::BYTES..)?.as_chunks_mut().0.get_mut(index)
    }

    fn belief(&mut self, index: usize) -> Belief {
        Belief::decode(self.stored_belief(index).map_or(&[0; Belief::BYTES], |stored| stored))
    }

    fn add(&mut self, index: usize, by: f32) {
        let moved = |weight: f32| if soft::is_finite(weight + by) { weight + by } else { weight };
        let Parts { terms, weights, bias, shift, .. } = self.parts;
        let bits = weights.as_chunks_mut().0;
        let most = share_of_range(bits.len());
        if let Some(stored) = terms.get_mut(index) {
            let term = Term::decode(stored);
            *stored = Term { weight: moved(term.weight), ..term }.encode();
        } else if let Some(stored) = bits.get_mut(index - terms.len()) {
            let units = (by / unit(*shift)) as i32;
            *stored = i32::decode(stored).saturating_add(units).min(most).max(-most).encode();
        } else {
            **bias = moved(f32::from_bits(**bias)).to_bits();
        }
    }
}

pub(super) fn learn<R: Row + ?Sized>(
    mut parts: Parts<'_>,
    row: &R,
    score: f32,
    label: bool,
) -> Lesson {
    let balance = core::mem::take(&mut parts.balance);
    let drift = parts.state.first_chunk().map_or(0.0, f32::decode);
    let mut weights = Weights { parts: &mut parts, row };
    let (mut total, mut is_wild) = (1.0, false);
    weights.each_touched(|weights, index, x| {
        let Belief { variance, scale } = weights.belief(index);
        is_wild |= (x * scale).abs() > WILD;
        total += variance * (x * scale) * (x * scale);
    });
    if is_wild || !soft::is_finite(total) {
        return Lesson::Wild;
    }
    let (sign, spread) = (if label { 1.0 } else { -1.0 }, libm::sqrtf(total));
    let lead = (sign * score / spread).clamp(-MOST_SURPRISE, MOST_LEAD);
    let pull = pull(lead);
    let (step, shrink) = (sign * pull / spread, pull * (pull + lead) / total);

    if let Some((stored_run, rest)) = balance.split_first_chunk_mut()
        && let Some((stored_pace, anchors)) = rest.split_first_chunk_mut()
    {
        let (mut run, mut pace) = (Run::decode(stored_run), Pace::decode(stored_pace));
        let licence = run.admit(label);
        let sum = (score > 0.0).into();
        let is_news = |run: &mut Run| {
            let is_echo = (score - f32::from_bits(run.trace)).abs() < ECHO;
            run.trace = if is_echo { run.trace } else { score.to_bits() };
            !is_echo
        };
        let counts = licence != Licence::None && (!pace.heeds(sum, label) || is_news(&mut run));
        let steps = counts && pace.judge(sum, label, run.evidence(label));
        run.spend(if steps { (pull * f32::from(Run::FULL_STEP)) as u8 } else { 0 });
        (*stored_run, *stored_pace) = (run.encode(), pace.encode());
        if !steps {
            return Lesson::Known;
        }
        let anchors = anchors.as_chunks_mut().0;
        if licence == Licence::Anchored {
            hold_anchor(&mut weights, anchors, !label, step);
        }
        follow(&mut weights, anchors, label, pull * ANCHOR_RATE);
    }
    weights.each_touched(|weights, index, x| {
        let Belief { variance, scale } = weights.belief(index);
        weights.add(index, variance * (x * scale) * step * scale);
        let narrowed = variance * (1.0 - variance * (x * scale) * (x * scale) * shrink) + drift;
        if let Some(stored) = weights.stored_belief(index) {
            *stored = Belief { variance: narrowed.clamp(0.0, MOST_VARIANCE), scale }.encode();
        }
    });
    Lesson::Learned
}

type Anchors = [<Anchor as Record>::Bytes];

/// Takes back, in advance, the part of a step that would drag the `other` class's anchor along.
fn hold_anchor<R: Row + ?Sized>(
    weights: &mut Weights<R>,
    anchors: &Anchors,
    other: bool,
    step: f32,
) {
    let mean =
        |index: usize| anchors.get(index).map_or(0.0, |stored| *Anchor::decode(stored).of(other));
    let (mut overlap, mut length) = (0.0, 0.0);
    weights.each_touched(|weights, index, x| {
        let Belief { variance, scale } = weights.belief(index);
        overlap += variance * (x * scale) * mean(index);
    });
    for index in 0..anchors.len() {
        length += weights.belief(index).variance * mean(index) * mean(index);
    }
    for index in (0..anchors.len()).filter(|_| overlap > 0.0) {
        let Belief { variance, scale } = weights.belief(index);
        weights.add(index, -variance * mean(index) * (overlap / length) * step * scale);
    }
}

/// Moves the anchor of the row's class a `share` of the way to the row.
fn follow<R: Row + ?Sized>(
    weights: &mut Weights<R>,
    anchors: &mut Anchors,
    label: bool,
    share: f32,
) {
    let change = |stored: &mut <Anchor as Record>::Bytes, times: f32, plus: f32| {
        let mut anchor = Anchor::decode(stored);
        *anchor.of(label) = *anchor.of(label) * times + plus;
        *stored = anchor.encode();
    };
    anchors.iter_mut().for_each(|stored| change(stored, 1.0 - share, 0.0));
    weights.each_touched(|weights, index, x| {
        if let Some(stored) = anchors.get_mut(index) {
            change(stored, 1.0, share * x * weights.belief(index).scale);
        }
    });
}
