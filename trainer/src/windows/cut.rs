//! A window and a hop, as whole numbers of blocks.

use anyhow::{Context, Result, ensure};
use infer_core::window::{Frame, MAX_BLOCK};

use crate::text;

pub const MAX_WINDOW: usize = 1 << 16;
/// The hop is raised to keep the open windows to this many.
const MOST_OPEN: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Length {
    Samples(usize),
    Seconds(f64),
}

impl Length {
    pub fn samples(self, rate: Option<f64>, flag: &str) -> Result<usize> {
        let samples = match self {
            Self::Samples(samples) => samples,
            Self::Seconds(seconds) => {
                let rate = rate.with_context(|| {
                    format!(
                        "{flag} is a time, \
                         but the files have no clock; give --rate, or a count of samples"
                    )
                })?;
                (seconds * rate).round() as usize
            }
        };
        ensure!(
            (1..=MAX_WINDOW).contains(&samples),
            "{flag} comes to {}, and must be from 1 to {}",
            text::counted(samples, "sample"),
            text::count(MAX_WINDOW)
        );
        Ok(samples)
    }
}

/// The frame that is nearest to a `window` and a `hop`, with no channels or slots yet.
pub fn frame(window: usize, hop: Option<usize>) -> Frame {
    let wanted_hop = hop.unwrap_or(window.div_ceil(2)).max(window.div_ceil(MOST_OPEN));
    let with_block = |block: usize| {
        let nearest = |samples: usize| ((samples + block / 2) / block).max(1);
        let (blocks, hop_blocks) = (nearest(window), nearest(wanted_hop).min(u16::MAX.into()));
        let [window_miss, hop_miss] = [(blocks, window), (hop_blocks, wanted_hop)]
            .map(|(blocks, wanted)| (blocks * block).abs_diff(wanted));
        if blocks > u8::MAX.into() || window_miss * 10 > window {
            return None;
        }
        // A hop that was given stays, if it can. Quarters need four blocks, and each block costs
        // time.
        let keeps_hop = hop == Some(wanted_hop) && hop_miss == 0;
        let is_handy = (4.min(window)..=MOST_OPEN).contains(&blocks);
        let halvings = block.trailing_zeros().min(3);
        let misses = if hop.is_some() { window_miss + hop_miss } else { 0 };
        let rank = (
            !keeps_hop,
            blocks > 4 * MOST_OPEN,
            misses,
            !is_handy,
            blocks % 4 != 0,
            3 - halvings,
            blocks,
            window_miss,
        );
        let open = blocks.div_ceil(hop_blocks) as u8;
        Some((
            rank,
            Frame {
                channels: 0,
                block: block as u16,
                hop: hop_blocks as u16,
                blocks: blocks as u8,
                open,
                slots: 0,
            },
        ))
    };
    let frames = (1..=MAX_BLOCK.min(window)).filter_map(with_block);
    // With no hop given, the window is kept wherever a handy number of blocks make it.
    let exact = frames
        .clone()
        .filter(|(rank, _)| hop.is_none() && rank.7 == 0 && !rank.3)
        .min_by_key(|found| found.0);
    exact
        .or_else(|| frames.min_by_key(|found| found.0))
        .expect("some block is near a tenth of the window")
        .1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_moves_by_at_most_a_tenth_and_an_ordinary_hop_not_at_all() {
        for window in (1..400).chain([997, 8000, 65_521, MAX_WINDOW]) {
            for hop in
                [None, Some(1), Some(7), Some(window.div_ceil(3)), Some(window), Some(MAX_WINDOW)]
            {
                let Frame { block, hop: hop_blocks, blocks, open, .. } = frame(window, hop);
                let [found, found_hop] = [blocks.into(), hop_blocks]
                    .map(|blocks: u16| usize::from(block) * usize::from(blocks));
                assert!(found.abs_diff(window) * 10 <= window, "{window} {hop:?}");
                assert!(usize::from(open) * found_hop >= found && open <= 12, "{window} {hop:?}");
                if let Some(hop) =
                    hop.filter(|&hop| hop * 10 >= window && hop < 256 && window < 256)
                {
                    assert_eq!(found_hop, hop, "{window}");
                }
            }
        }
    }
}
