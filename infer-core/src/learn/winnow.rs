//! Balanced Winnow's update. Each bit has a rung on a ladder of weights, and a step moves set
//! bits one rung towards the label.
//!
//! ```text
//! state: pace | ladder, 129 i16 | a rung per bit, u8 | the bias's rung, u8
//! ```

use super::pace::{Pace, Turn};
use super::{Learner, Lesson, Parts};
use crate::format::{Kind, Record};
use crate::score::winnow::each_one;
use crate::{Arithmetic, Row};

/// The weights on the ladder.
pub const RUNGS: usize = 129;
const LANES: u32 = 0x0101_0101;

/// Moves the rungs in the byte lanes that hold a 1 in `chosen`, and stops at 0 and 128.
#[inline(always)]
fn step(rungs: u32, chosen: u32, up: bool) -> u32 {
    if up {
        rungs.wrapping_add(chosen & !(rungs >> 7))
    } else {
        rungs.wrapping_sub(chosen & (rungs.wrapping_add(0x7f * LANES) >> 7))
    }
}

type Ladder = [[u8; 2]];

/// The pace, the ladder and the rungs.
fn split(state: &mut [u8]) -> Option<(&mut [u8; Pace::BYTES], &Ladder, &mut [u8])> {
    let (pace, rest) = state.split_first_chunk_mut()?;
    let (ladder, rungs) = rest.split_at_mut_checked(2 * RUNGS)?;
    Some((pace, ladder.as_chunks().0, rungs))
}

pub(super) fn is_sound(state: &[u8], bits: usize, is_light: impl Fn(i32) -> bool) -> bool {
    let rungs = state.get(Pace::BYTES + 2 * RUNGS..).unwrap_or(&[]);
    let ladder = state.get(Pace::BYTES..Pace::BYTES + 2 * RUNGS).unwrap_or(&[]).as_chunks().0;
    rungs.len() == bits + 1
        && rungs.iter().all(|&rung| usize::from(rung) < RUNGS)
        && ladder.iter().all(|&weight| is_light(i16::from_le_bytes(weight).into()))
}

pub(super) fn learn<R: Row + ?Sized>(parts: Parts<'_>, row: &R, sum: i32, label: bool) -> Lesson {
    let Some((stored, ladder, rungs)) = split(parts.state) else { return Lesson::Known };
    let mut pace = Pace::decode(stored);
    let steps = pace.judge(sum, label);
    *stored = pace.encode();
    if !steps {
        return Lesson::Known;
    }
    let turn = Turn::new(pace.mask(), parts.rows_learned);
    let climb = |rung: &mut u8| {
        *rung = step((*rung).into(), 1, label) as u8;
        ladder.get(usize::from(*rung)).copied().unwrap_or([0; 2])
    };
    let weights = parts.weights.as_chunks_mut().0;
    parts.features.each_active(row, |bit| {
        if turn.moves(bit)
            && let (Some(rung), Some(weight)) = (rungs.get_mut(bit), weights.get_mut(bit))
        {
            *weight = climb(rung);
        }
    });
    if turn.moves(0)
        && let Some(rung) = rungs.last_mut()
    {
        *parts.bias = i32::from(i16::from_le_bytes(climb(rung))) as u32;
    }
    Lesson::Learned
}

/// The same update on fixed-size arrays, four bits at a time: the fast way to teach a Winnow
/// model whose only terms are `32 * WORDS` binary inputs or fewer.
///
/// Take one from [`Learner::online`], and hand it back to [`Learner::absorb`] to predict with
/// probabilities or to save.
#[derive(Debug, Clone)]
#[repr(C, align(4))]
pub struct OnlineWinnow<const WORDS: usize> {
    pace: Pace,
    mask: u32,
    bias: u32,
    learned: u32,
    /// A word with a bit set at each stride.
    comb: u32,
    rungs: [[[u8; 4]; 8]; WORDS],
    /// Clears the spare bits of each word.
    used: [u32; WORDS],
    /// Padded, so that any byte is a valid index.
    ladder: [i16; 256],
}

impl<const WORDS: usize> OnlineWinnow<WORDS> {
    /// The bias plus the weights of the set bits, in the model's integer units.
    #[inline(always)]
    pub fn sum(&self, words: &[u32; WORDS]) -> i32 {
        let weight = |rung: u8| i32::from(self.ladder.get(usize::from(rung)).copied().unwrap_or(0));
        let mut sum = weight(self.bias as u8);
        for ((word, used), rungs) in words.iter().zip(&self.used).zip(&self.rungs) {
            each_one(
                word & used,
                #[inline(always)]
                |bit| {
                    sum = sum
                        .wrapping_add(weight(rungs.as_flattened().get(bit).copied().unwrap_or(0)));
                },
            );
        }
        sum
    }

    /// One step, exactly as [`Learner::learn`] takes it.
    pub fn learn(&mut self, words: &[u32; WORDS], label: bool) -> Lesson {
        if !self.pace.judge(self.sum(words), label) {
            return Lesson::Known;
        }
        let turn = Turn::new(self.mask, self.learned);
        if label {
            self.climb::<true>(words, turn)
        } else {
            self.climb::<false>(words, turn)
        }
        self.learned = self.learned.saturating_add(1);
        Lesson::Learned
    }

    #[inline(always)]
    fn climb<const UP: bool>(&mut self, words: &[u32; WORDS], turn: Turn) {
        self.bias = step(self.bias, turn.moves(0).into(), UP);
        let mut start = turn.start;
        for ((word, used), rungs) in words.iter().zip(&self.used).zip(&mut self.rungs) {
            let moving = word & used & self.comb.unbounded_shl(start);
            start = start.wrapping_sub(32) & self.mask;
            for (nibble, four) in rungs.iter_mut().enumerate() {
                // The product puts each of the nibble's bits at the foot of its own lane.
                let chosen = ((moving >> (4 * nibble) & 15) * 0x0020_4081) & LANES;
                *four = step(u32::from_le_bytes(*four), chosen, UP).to_le_bytes();
            }
        }
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>, A: Arithmetic> Learner<B, A> {
    /// The bit count of a Winnow model that has one weight per input and takes `words` words.
    fn plain_bits(&self, words: usize) -> Option<usize> {
        let features = self.model()?.features;
        let plain =
            features.binary && features.bits == features.inputs && features.rules.is_empty();
        (plain && self.head.kind == Kind::Winnow && features.bits.div_ceil(32) == words)
            .then_some(features.bits)
    }

    /// The state as an [`OnlineWinnow`], or `None` unless this is a Winnow model without rules
    /// on `WORDS` words of binary inputs.
    pub fn online<const WORDS: usize>(&mut self) -> Option<OnlineWinnow<WORDS>> {
        let bits = self.plain_bits(WORDS)?;
        let (count, state) = self.section()?;
        let (pace, ladder, rungs) = split(state)?;
        let pace = Pace::decode(pace);
        let mut online = OnlineWinnow {
            pace,
            mask: pace.mask(),
            bias: (*rungs.last()?).into(),
            learned: u32::from_le_bytes(*count),
            comb: (0..32).filter(|bit| bit & pace.mask() == 0).fold(0, |comb, bit| comb | 1 << bit),
            rungs: [[[0; 4]; 8]; WORDS],
            used: core::array::from_fn(|word| u32::MAX >> (32 * word + 32).saturating_sub(bits)),
            ladder: core::array::from_fn(|rung| {
                ladder.get(rung).map_or(0, |&w| i16::from_le_bytes(w))
            }),
        };
        let slots = online.rungs.as_flattened_mut().as_flattened_mut();
        slots.iter_mut().zip(rungs).for_each(|(slot, rung)| *slot = *rung);
        Some(online)
    }

    /// Takes back what [`Learner::online`] gave out. Returns `None`, and changes nothing, where
    /// that would have.
    pub fn absorb<const WORDS: usize>(&mut self, online: &OnlineWinnow<WORDS>) -> Option<()> {
        let bits = self.plain_bits(WORDS)?;
        *self.section()?.0 = online.learned.to_le_bytes();
        let parts = self.parts(bits)?;
        let (pace, ladder, rungs) = split(parts.state)?;
        *pace = online.pace.encode();
        let weight_on = |rung: u8| ladder.get(usize::from(rung)).copied().unwrap_or([0; 2]);
        let learned = online.rungs.as_flattened().as_flattened();
        for ((rung, weight), &new) in
            rungs.iter_mut().zip(parts.weights.as_chunks_mut().0).zip(learned)
        {
            (*rung, *weight) = (new, weight_on(new));
        }
        *rungs.last_mut()? = online.bias as u8;
        *parts.bias = i32::from(i16::from_le_bytes(weight_on(online.bias as u8))) as u32;
        Some(())
    }
}
