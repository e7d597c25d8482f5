//! Features of a window of samples, in integers, with no sample kept.
//!
//! Each sample runs through a list of [`Op`]s, which total it over a block. At the end of a
//! block, each [`Feature`] folds a total into the windows that are open.
//!
//! ```text
//! words: samples left in the block | blocks into the cycle | the ops' | each open window's
//! ```
//!
//! State that is all zeros has seen no sample. No counter grows, so none can wrap.

mod feature;
mod load;
mod op;

use core::convert::Infallible;

pub use feature::{Feature, Measure, logarithm};
pub use load::Counts;
pub use op::{Op, Step, magnitude, resonate};

use crate::format::record;
use crate::storage::{Storage, each, keep_rolled, walk};
use crate::{Features, InputError, Limit, Limits, Row, Scale};

/// The words before the first op's.
pub const HEADER_WORDS: usize = 2;
/// The most features of a window.
pub const MAX_FEATURES: usize = 64;
/// The most samples in a block.
pub const MAX_BLOCK: usize = 8192;
/// Beside the count of blocks, once a window has closed.
const IS_FULL: i32 = i32::MIN;

record! {
    /// How samples are cut into windows.
    #[derive(Eq)]
    pub struct Frame {
        /// The readings in a sample.
        pub channels: u16,
        /// The samples in a block.
        pub block: u16,
        /// The blocks from one window to the next.
        pub hop: u16,
        /// The blocks in a window.
        pub blocks: u8,
        /// How many windows are open at once: `blocks / hop`, rounded up.
        pub open: u8,
        /// The first word after the ops'.
        pub slots: u16,
    }
}

/// The stage that turns samples into features. See [the module](self).
pub struct Windows<'a, S: Storage> {
    pub(crate) frame: Frame,
    optional: &'a [S::Of<u16>],
    limits: &'a [S::Of<Limit>],
    scales: &'a [S::Of<Scale>],
    ops: &'a [S::Of<Op>],
    pub(crate) features: &'a [S::Of<Feature>],
}

impl<'a, S: Storage> Windows<'a, S> {
    /// The `optional` channels may be missing, and `limits` give the codes that mean so.
    pub const fn new(
        frame: Frame,
        optional: &'a [S::Of<u16>],
        limits: &'a [S::Of<Limit>],
        scales: &'a [S::Of<Scale>],
        ops: &'a [S::Of<Op>],
        features: &'a [S::Of<Feature>],
    ) -> Self {
        Self { frame, optional, limits, scales, ops, features }
    }

    /// The words of one open window, which hold two features each.
    const fn stride(&self) -> usize {
        self.features.len().div_ceil(2)
    }

    /// The words of state that it needs.
    pub const fn words(&self) -> usize {
        Self::words_for(self.frame, self.features.len())
    }

    /// The same for any frame and count of features.
    pub const fn words_for(frame: Frame, features: usize) -> usize {
        let slots = frame.open as usize * features.div_ceil(2);
        // An op is handed three words, however few it uses.
        (frame.slots as usize).saturating_add(if slots < 2 { 2 } else { slots })
    }

    /// Takes one sample, and says whether it ends a block. Then call [`Windows::end_block`].
    ///
    /// # Errors
    /// The wrong number of readings, an infinite one, or NaN in a channel that was never missing
    /// in training. The state is then as it was.
    #[inline(always)]
    pub fn take<R: Row + ?Sized>(&self, words: &mut [i32], sample: &R) -> Result<bool, InputError> {
        let inputs = self.frame.channels.into();
        sample.fits(inputs, false)?;
        let (optional, sample) = (self.optional, &Limits::<S>::new(self.limits).on(sample));
        Features::<S> { inputs, binary: false, optional, bits: 0, bit_inputs: &[], rules: &[] }
            .check(sample)?;
        let may_lack = sample.needs_check() && !optional.is_empty();
        Ok(self.run(
            words,
            #[inline(always)]
            |scale, is_magnitude| match is_magnitude {
                _ if may_lack && op::is_missing(scale, sample) => None,
                true => Some(magnitude(scale, sample)),
                false => Some(scale.apply(sample, scale.input.into())),
            },
        ))
    }

    /// Takes the last sample again, and says whether it ends a block.
    #[inline(always)]
    pub fn repeat(&self, words: &mut [i32]) -> bool {
        self.run(words, |_, _| None)
    }

    /// Whether it has taken some samples, but too few for a window.
    pub fn is_short(&self, words: &[i32]) -> bool {
        matches!(words, &[left, tick, ..] if left != 0 && tick & IS_FULL == 0)
    }

    #[inline(always)]
    fn run(&self, words: &mut [i32], source: impl Fn(Scale, bool) -> Option<i32>) -> bool {
        let Self { ops, scales, .. } = *self;
        // Before the first sample this is −1, which is as odd as the true count.
        let mut left = words.first().map_or(0, |left| left.wrapping_sub(1));
        let mut value = 0;
        let Ok(()) = walk::<S, Infallible>(
            ops.len(),
            true,
            #[inline(always)]
            |index| {
                let Some(op) = S::get::<Op>(ops, index) else { return Ok(0) };
                let Some(state) = state_of(op, words) else { return Ok(0) };
                let [word, ..] = state;
                match op.step() {
                    Step::Resonate { gain, shift } => resonate(state, value, gain, shift),
                    step @ (Step::Channel { scale } | Step::Magnitude { scale }) => {
                        let Some(scale) = S::get::<Scale>(scales, scale.into()) else {
                            return Ok(0);
                        };
                        value =
                            source(scale, matches!(step, Step::Magnitude { .. })).unwrap_or(*word);
                        *word = value;
                    }
                    Step::Decimate { by, level, skip } => {
                        *word = word.wrapping_add(value);
                        if left & !(-1i32).wrapping_shl(level.into()) != 0 {
                            return Ok(skip.into());
                        }
                        value = core::mem::take(word).wrapping_shr(by.into());
                    }
                    Step::Sum => *word = word.wrapping_add(value),
                    Step::Min => *word = value.min(*word),
                    Step::Max => *word = value.max(*word),
                }
                Ok(0)
            },
        );
        if left < 0 {
            core::hint::cold_path();
            settle::<S>(ops, words);
            left = i32::from(self.frame.block) - 1;
        }
        if let Some(word) = words.first_mut() {
            *word = left;
        }
        left == 0
    }

    /// Folds a finished block into the open windows. If that closes one, it writes that window's
    /// features to `row` and says so.
    #[inline(always)]
    pub fn end_block(&self, words: &mut [i32], row: &mut [i16]) -> bool {
        let Frame { block, hop, blocks, open, slots, .. } = self.frame;
        let Some((own, mut windows)) = words.split_at_mut_checked(slots.into()) else {
            return false;
        };
        let [left, clock, ..] = own else { return false };
        let (hop, blocks, tick) = (u32::from(hop), u32::from(blocks), (*clock & !IS_FULL) as u32);
        let (cycle, is_full) = (hop * u32::from(open), *clock < 0 || tick + 1 == blocks);
        *left = block.into();
        *clock =
            if tick + 1 < cycle { tick as i32 + 1 } else { 0 } | if is_full { IS_FULL } else { 0 };

        let (mut position, mut has_closed) = (tick, false);
        for _ in 0..open {
            keep_rolled();
            let Some(window) = windows.split_off_mut(..self.stride()) else { break };
            self.fold(own, window, position);
            if is_full && position + 1 == blocks {
                self.close(window, row);
                has_closed = true;
            }
            position = position.checked_sub(hop).unwrap_or(position.wrapping_add(cycle - hop));
        }
        self.clear(own);
        has_closed
    }

    /// Writes again the features of the window that the latest block closed, if it closed one.
    pub fn latest(&self, words: &[i32], row: &mut [i16]) -> bool {
        let Frame { hop, blocks, open, slots, .. } = self.frame;
        let (Some(&clock @ ..0), cycle) = (words.get(1), u32::from(hop) * u32::from(open)) else {
            return false;
        };
        let has_ended = |window: &u8| {
            let end = u32::from(*window) * u32::from(hop) + u32::from(blocks);
            end.checked_sub(cycle).unwrap_or(end) == (clock & !IS_FULL) as u32
        };
        let window = (0..open).find(has_ended).and_then(|window| {
            words.get(usize::from(slots) + usize::from(window) * self.stride()..)
        });
        window.map(|window| self.close(window, row)).is_some()
    }

    #[inline(always)]
    fn each_feature(&self, mut visit: impl FnMut(usize, Feature)) {
        let features = self.features;
        each::<S>(
            features.len(),
            #[inline(always)]
            |index| {
                if let Some(feature) = S::get::<Feature>(features, index) {
                    visit(index, feature);
                }
            },
        );
    }

    #[inline(always)]
    fn fold(&self, own: &[i32], window: &mut [i32], position: u32) {
        self.each_feature(
            #[inline(always)]
            |index, feature| {
                let is_covered = (feature.from.into()..feature.to.into()).contains(&position);
                if is_covered
                    && let (Some(&word), Some(pair)) =
                        (own.get(feature.word()), window.get_mut(index / 2))
                {
                    set_half(pair, index, feature.fold(half(*pair, index), word, position));
                }
            },
        );
    }

    #[inline(always)]
    fn close(&self, window: &[i32], row: &mut [i16]) {
        self.each_feature(
            #[inline(always)]
            |index, feature| {
                if let (Some(&pair), Some(reading)) = (window.get(index / 2), row.get_mut(index)) {
                    *reading = feature.finish(half(pair, index));
                }
            },
        );
    }

    #[inline(always)]
    fn clear(&self, own: &mut [i32]) {
        self.each_feature(
            #[inline(always)]
            |_, feature| {
                if let Some(word) = own.get_mut(feature.word()) {
                    *word = feature.cleared(*word);
                }
            },
        );
    }
}

#[inline(always)]
fn state_of(op: Op, words: &mut [i32]) -> Option<&mut [i32; 3]> {
    words.get_mut(op.word()..op.word() + 3)?.first_chunk_mut()
}

/// After the first sample, puts the filters where they would be had it always been there.
#[inline(never)]
fn settle<S: Storage>(ops: &[S::Of<Op>], words: &mut [i32]) {
    let mut value = 0;
    for op in ops.iter().map(S::read::<Op>) {
        keep_rolled();
        match (op.step(), state_of(op, words)) {
            (Step::Channel { .. } | Step::Magnitude { .. }, Some([word, ..])) => value = *word,
            (Step::Resonate { .. }, Some(state)) => *state = [0, value, 0],
            (Step::Min | Step::Max, Some([word, ..])) => *word = value,
            _ => {}
        }
    }
}

#[inline(always)]
fn half(pair: i32, index: usize) -> i32 {
    if index.is_multiple_of(2) { (pair as i16).into() } else { pair >> 16 }
}

#[inline(always)]
fn set_half(pair: &mut i32, index: usize, value: i32) {
    let [low, high] = if index.is_multiple_of(2) { [value, *pair >> 16] } else { [*pair, value] };
    *pair = high << 16 | low & 0xffff;
}

impl<S: Storage> Clone for Windows<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage> Copy for Windows<'_, S> {}
