//! Windows from a model file, and their self-test.

use super::{Feature, Frame, MAX_BLOCK, MAX_FEATURES, Op, Windows};
use crate::format::{Record, record, table};
use crate::self_test::{Digest, noise};
use crate::storage::{Encoded, keep_rolled};
use crate::{Limit, Scale};

record! {
    /// The lengths of the tables that follow the [`Frame`]. The features take the rest.
    pub struct Counts {
        /// Of the channels that may be missing.
        pub optional: u16,
        /// Of the codes for a missing sample.
        pub limits: u16,
        /// Of the scales.
        pub scales: u8,
        /// Of the ops.
        pub ops: u8,
    }
}

#[inline(always)]
fn next<'a, T: Record>(rest: &mut &'a [u8], count: usize) -> Option<&'a [T::Bytes]> {
    Some(T::split(rest.split_off(..count.checked_mul(T::BYTES)?)?).0)
}

impl<'a> Windows<'a, Encoded> {
    /// The windows in a section's payload. Any that parse are safe to run.
    pub fn parse(payload: &'a [u8]) -> Option<Self> {
        let (frame, rest) = payload.split_first_chunk()?;
        let (counts, mut rest) = rest.split_first_chunk()?;
        let (frame, counts) = (Frame::decode(frame), Counts::decode(counts));
        let windows = Self {
            frame,
            optional: next::<u16>(&mut rest, counts.optional.into())?,
            limits: next::<Limit>(&mut rest, counts.limits.into())?,
            scales: next::<Scale>(&mut rest, counts.scales.into())?,
            ops: next::<Op>(&mut rest, counts.ops.into())?,
            features: table::<Feature>(rest)?,
        };
        let cycle = u32::from(frame.open) * u32::from(frame.hop);
        let is_sound = (1..=MAX_BLOCK).contains(&frame.block.into())
            && (1..=cycle).contains(&frame.blocks.into())
            && (1..=MAX_FEATURES).contains(&windows.features.len());
        is_sound.then_some(windows)
    }

    /// Its frame.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Adds the features of a window of probe samples, cut short to keep it quick.
    pub(crate) fn probe(&self, words: &mut [i32], digest: &mut Digest) {
        const LONGEST_BLOCK: u16 = 64;
        let block = self.frame.block.min(LONGEST_BLOCK);
        let short = Self { frame: Frame { block, ..self.frame }, ..*self };
        let mut row = [0; MAX_FEATURES];
        for sample in 0..u32::from(block) * u32::from(self.frame.blocks) {
            let source = |scale: Scale, _| {
                let reading = scale.probe(noise(sample << 8 | u32::from(scale.input)) as i16);
                Some(scale.apply([reading].as_slice(), 0))
            };
            if short.run_shared(words, &source) {
                short.end_block_shared(words, &mut row);
            }
        }
        for reading in row.iter().take(self.features.len()) {
            keep_rolled();
            digest.add(*reading as u32);
        }
    }

    /// One copy for the callers that need not be fast.
    #[inline(never)]
    pub(crate) fn run_shared(
        &self,
        words: &mut [i32],
        source: &dyn Fn(Scale, bool) -> Option<i32>,
    ) -> bool {
        self.run(words, source)
    }

    #[inline(never)]
    pub(crate) fn end_block_shared(&self, words: &mut [i32], row: &mut [i16]) -> bool {
        self.end_block(words, row)
    }
}
