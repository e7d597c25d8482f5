//! Winnow's update on packed bits.

use super::balance::{Licence, Run};
use super::pace::{Pace, Turn};
use super::shares::LANES;
use super::winnow::{judge, split, split_balance, step};
use super::{Learner, Lesson, shares};
use crate::Arithmetic;
use crate::format::{Kind, Record};
use crate::score::winnow::{each_one, each_one_of_many};
use crate::storage::{Native, Storage};

/// Winnow's update on fixed-size arrays: the fast way to teach a Winnow model whose only
/// terms are `32 * WORDS` binary inputs or fewer.
///
/// Take one from [`Learner::online`], and hand it back to [`Learner::absorb`] to predict with
/// probabilities or to save.
#[derive(Debug, Clone)]
#[repr(C)]
pub struct OnlineWinnow<const WORDS: usize> {
    pace: Pace,
    run: Option<Run>,
    mask: u32,
    /// The bias's rung.
    bias: u8,
    learned: u32,
    /// A word with a bit set at each stride.
    comb: u32,
    /// Clears the spare bits of each word.
    used: [u32; WORDS],
    /// What the ladder has at each of the rungs.
    weights: [[i16; 32]; WORDS],
    rungs: [[u8; 32]; WORDS],
    /// Of the negative and the positive class.
    shares: [Shares<WORDS>; 2],
    /// Padded, so that any byte is a valid index.
    ladder: [i16; 256],
}

/// Aligned, so that four can be faded at once.
#[derive(Debug, Clone, Copy)]
#[repr(align(4))]
struct Shares<const WORDS: usize>([[u8; 32]; WORDS]);

/// Each of the four lowest bits at the foot of its own byte lane.
#[inline(always)]
fn lanes(bits: u32) -> u32 {
    ((bits & 15) * 0x0020_4081) & LANES
}

impl<const WORDS: usize> OnlineWinnow<WORDS> {
    /// The bias plus the weights of the set bits, in the model's integer units.
    #[inline(always)]
    pub fn sum(&self, words: &[u32; WORDS]) -> i32 {
        let mut sum = i32::from(self.weight(self.bias));
        for ((word, used), weights) in words.iter().zip(&self.used).zip(&self.weights) {
            let weights = opaque(weights);
            each_one_of_many(
                word & used,
                #[inline(always)]
                |bit| sum = sum.wrapping_add(Native::<0>::weight::<i16>(weights, bit)),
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
        let is_paired = licence == Licence::Anchored && self.is_at_risk(!label);
        self.climb(words, turn, label);
        if is_paired {
            self.climb(&self.recall(!label, turn), turn, !label);
        }
        self.learned = self.learned.saturating_add(1);
        Lesson::Learned
    }

    /// Adds a sampled row to its class's shares.
    #[inline(never)]
    fn remember(&mut self, words: &[u32; WORDS], label: bool, dither: u32) {
        let own = opaque(shares::of_label(self.shares.each_mut(), label).0);
        for ((word, used), own) in words.iter().zip(&self.used).zip(&mut own.0) {
            for (nibble, four) in own.as_chunks_mut().0.iter_mut().enumerate() {
                let added = shares::STEP * lanes((word & used) >> (4 * nibble));
                *four = shares::faded(u32::from_le_bytes(*four), dither)
                    .wrapping_add(added)
                    .to_le_bytes();
            }
        }
    }

    #[inline(always)]
    fn shares_of(&self, label: bool) -> &[[u8; 32]; WORDS] {
        &opaque(shares::of_label(self.shares.each_ref(), label).0).0
    }

    #[inline(never)]
    fn is_at_risk(&self, label: bool) -> bool {
        let weights = self.weights.as_flattened().iter().copied();
        let weighted = self.shares_of(label).as_flattened().iter().copied().zip(weights);
        shares::is_at_risk(&self.pace, self.weight(self.bias).into(), weighted, label)
    }

    /// The moving bits of a row that is drawn from the shares of a class.
    #[inline(always)]
    fn recall(&self, label: bool, turn: Turn) -> [u32; WORDS] {
        let mut words = [0; WORDS];
        for (at, (word, own)) in words.iter_mut().zip(self.shares_of(label)).enumerate() {
            each_one(self.moving(at, turn), |bit| {
                let share = own.get(bit).copied().unwrap_or(0);
                *word |= u32::from(shares::is_drawn(share, self.learned)) << bit;
            });
        }
        words
    }

    /// The bits of the word `at` that move in this turn.
    #[inline(always)]
    fn moving(&self, at: usize, turn: Turn) -> u32 {
        let start = turn.start.wrapping_sub(32 * at as u32) & self.mask;
        self.used.get(at).map_or(0, |used| used & self.comb.unbounded_shl(start))
    }

    #[inline(always)]
    fn weight(&self, rung: u8) -> i16 {
        self.ladder.get(usize::from(rung)).copied().unwrap_or(0)
    }

    /// The stride leaves only a few bits to move, however many are set.
    #[inline(always)]
    fn climb(&mut self, words: &[u32; WORDS], turn: Turn, up: bool) {
        if turn.moves(0) {
            self.bias = step(self.bias, up);
        }
        for (at, word) in words.iter().enumerate() {
            each_one(
                word & self.moving(at, turn),
                #[inline(always)]
                |bit| {
                    let rung = self.rungs.get_mut(at).and_then(|rungs| rungs.get_mut(bit));
                    let weight = self.weights.get_mut(at).and_then(|own| own.get_mut(bit));
                    if let (Some(rung), Some(weight)) = (rung, weight) {
                        *rung = step(*rung, up);
                        *weight = self.ladder.get(usize::from(*rung)).copied().unwrap_or(0);
                    }
                },
            );
        }
    }
}

/// Has the compiler work out an address once, which it would otherwise do at every use.
#[inline(always)]
fn opaque<T>(reference: T) -> T {
    core::hint::black_box(reference)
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
            bias: *rungs.last()?,
            learned: parts.rows_learned,
            run: run.as_deref().map(Run::decode),
            shares: [Shares([[0; 32]; WORDS]); 2],
            comb: (0..32).filter(|bit| bit & pace.mask() == 0).fold(0, |comb, bit| comb | 1 << bit),
            weights: [[0; 32]; WORDS],
            rungs: [[0; 32]; WORDS],
            used: core::array::from_fn(|word| u32::MAX >> (32 * word + 32).saturating_sub(bits)),
            ladder: core::array::from_fn(|rung| {
                ladder.get(rung).map_or(0, |&w| i16::from_le_bytes(w))
            }),
        };
        copy(rungs, online.rungs.as_flattened_mut());
        online.weights = online.rungs.map(|rungs| rungs.map(|rung| online.weight(rung)));
        for (slots, stored) in online.shares.iter_mut().zip(shares.into_iter().flatten()) {
            copy(stored, slots.0.as_flattened_mut());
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
                copy(learned.0.as_flattened(), stored);
            }
        }
        let weight_on = |rung: u8| ladder.get(usize::from(rung)).copied().unwrap_or([0; 2]);
        let learned = online.rungs.as_flattened();
        for ((rung, weight), &new) in
            rungs.iter_mut().zip(parts.weights.as_chunks_mut().0).zip(learned)
        {
            (*rung, *weight) = (new, weight_on(new));
        }
        *rungs.last_mut()? = online.bias;
        *parts.bias = i32::from(i16::from_le_bytes(weight_on(online.bias))) as u32;
        Some(())
    }
}

/// As many bytes as both have.
fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
