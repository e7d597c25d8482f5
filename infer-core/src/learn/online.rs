//! Winnow's update on packed bits.

use super::balance::{Licence, Run};
use super::pace::{Pace, Turn};
use super::winnow::{LANES, judge, split, split_balance, step};
use super::{Learner, Lesson, shares};
use crate::Arithmetic;
use crate::format::{Kind, Record};
use crate::score::winnow::each_one;

/// Winnow's update on fixed-size arrays, four bits at a time: the fast way to teach a Winnow
/// model whose only terms are `32 * WORDS` binary inputs or fewer.
///
/// Take one from [`Learner::online`], and hand it back to [`Learner::absorb`] to predict with
/// probabilities or to save.
#[derive(Debug, Clone)]
#[repr(C, align(4))]
pub struct OnlineWinnow<const WORDS: usize> {
    pace: Pace,
    run: Option<Run>,
    mask: u32,
    bias: u32,
    learned: u32,
    /// A word with a bit set at each stride.
    comb: u32,
    rungs: [[[u8; 4]; 8]; WORDS],
    /// Clears the spare bits of each word.
    used: [u32; WORDS],
    /// Of the negative and the positive class.
    shares: [[[[u8; 4]; 8]; WORDS]; 2],
    /// Padded, so that any byte is a valid index.
    ladder: [i16; 256],
}

/// Each of the four lowest bits at the foot of its own byte lane.
#[inline(always)]
fn lanes(bits: u32) -> u32 {
    ((bits & 15) * 0x0020_4081) & LANES
}

impl<const WORDS: usize> OnlineWinnow<WORDS> {
    /// The bias plus the weights of the set bits, in the model's integer units.
    #[inline(always)]
    pub fn sum(&self, words: &[u32; WORDS]) -> i32 {
        let weight = |rung: u8| i32::from(self.weight(rung));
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
        let sum = self.sum(words);
        let trace =
            || words.iter().zip(&self.used).fold(0, |trace, (word, used)| trace ^ word & used);
        let licence = judge(&mut self.pace, self.run.as_mut(), sum, label, trace);
        if let Some(dither) = self.run.and_then(|run| shares::sample(&self.pace, run)) {
            self.remember(words, label, dither);
        }
        if licence == Licence::None {
            return Lesson::Known;
        }
        let turn = Turn::new(self.mask, self.learned);
        let paired = if licence == Licence::Anchored { self.recall(!label) } else { None };
        self.learned = self.learned.saturating_add(1);
        self.climb_either(words, turn, label);
        if let Some(words) = paired {
            self.climb_either(&words, turn, !label);
        }
        Lesson::Learned
    }

    /// Adds a sampled row to its class's shares.
    #[inline(never)]
    fn remember(&mut self, words: &[u32; WORDS], label: bool, dither: u32) {
        let (own, _) = shares::of_label(self.shares.each_mut(), label);
        for ((word, used), own) in words.iter().zip(&self.used).zip(own) {
            for (nibble, four) in own.iter_mut().enumerate() {
                let added = shares::STEP * lanes((word & used) >> (4 * nibble));
                *four = shares::faded(u32::from_le_bytes(*four), dither)
                    .wrapping_add(added)
                    .to_le_bytes();
            }
        }
    }

    /// A row drawn from the shares of a class that is at risk.
    #[inline(never)]
    fn recall(&self, label: bool) -> Option<[u32; WORDS]> {
        let (own, _) = shares::of_label(self.shares.each_ref(), label);
        let weights =
            self.rungs.as_flattened().as_flattened().iter().map(|&rung| self.weight(rung));
        let weighted = own.as_flattened().as_flattened().iter().copied().zip(weights);
        // The product gathers the foot of each lane into the top byte.
        let nibble = |four: &[u8; 4]| {
            shares::drawn(u32::from_le_bytes(*four), self.learned).wrapping_mul(0x0102_0408) >> 24
        };
        let word =
            |own: &[[u8; 4]; 8]| own.iter().rev().fold(0, |word, four| word << 4 | nibble(four));
        let bias = self.weight(self.bias as u8).into();
        shares::is_at_risk(&self.pace, bias, weighted, label).then(|| own.each_ref().map(word))
    }

    #[inline(always)]
    fn weight(&self, rung: u8) -> i16 {
        self.ladder.get(usize::from(rung)).copied().unwrap_or(0)
    }

    #[inline(never)]
    fn climb_either(&mut self, words: &[u32; WORDS], turn: Turn, up: bool) {
        if up { self.climb::<true>(words, turn) } else { self.climb::<false>(words, turn) }
    }

    #[inline(always)]
    fn climb<const UP: bool>(&mut self, words: &[u32; WORDS], turn: Turn) {
        self.bias = step(self.bias, turn.moves(0).into(), UP);
        let mut start = turn.start;
        for ((word, used), rungs) in words.iter().zip(&self.used).zip(&mut self.rungs) {
            let moving = word & used & self.comb.unbounded_shl(start);
            start = start.wrapping_sub(32) & self.mask;
            for (nibble, four) in rungs.iter_mut().enumerate() {
                let chosen = lanes(moving >> (4 * nibble));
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
        let (parts, _) = self.parts(bits)?;
        let (pace, ladder, rungs) = split(parts.state)?;
        let (run, shares) = split_balance(parts.balance).unzip();
        let pace = Pace::decode(pace);
        let mut online = OnlineWinnow {
            pace,
            mask: pace.mask(),
            bias: (*rungs.last()?).into(),
            learned: parts.rows_learned,
            run: run.as_deref().map(Run::decode),
            shares: [[[[0; 4]; 8]; WORDS]; 2],
            comb: (0..32).filter(|bit| bit & pace.mask() == 0).fold(0, |comb, bit| comb | 1 << bit),
            rungs: [[[0; 4]; 8]; WORDS],
            used: core::array::from_fn(|word| u32::MAX >> (32 * word + 32).saturating_sub(bits)),
            ladder: core::array::from_fn(|rung| {
                ladder.get(rung).map_or(0, |&w| i16::from_le_bytes(w))
            }),
        };
        copy(rungs, online.rungs.as_flattened_mut().as_flattened_mut());
        for (slots, stored) in online.shares.iter_mut().zip(shares.into_iter().flatten()) {
            copy(stored, slots.as_flattened_mut().as_flattened_mut());
        }
        Some(online)
    }

    /// Takes back what [`Learner::online`] gave out. Returns `None`, and changes nothing, where
    /// that would have.
    pub fn absorb<const WORDS: usize>(&mut self, online: &OnlineWinnow<WORDS>) -> Option<()> {
        let bits = self.plain_bits(WORDS)?;
        *self.section()?.0 = online.learned.to_le_bytes();
        let (parts, _) = self.parts(bits)?;
        let (pace, ladder, rungs) = split(parts.state)?;
        *pace = online.pace.encode();
        if let (Some((stored, shares)), Some(run)) = (split_balance(parts.balance), online.run) {
            *stored = run.encode();
            for (stored, learned) in shares.into_iter().zip(&online.shares) {
                copy(learned.as_flattened().as_flattened(), stored);
            }
        }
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

/// As many bytes as both have.
fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
