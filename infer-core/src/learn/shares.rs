//! What Winnow remembers of a class: how often each bit is set in its recent rows, in 128ths.
//!
//! When a run of like labels has used its free steps, a further one is paired with a step the
//! other way, on a row that is drawn from the other class's shares.

use super::{Pace, Run};

/// The foot of each byte of a word.
pub(super) const LANES: u32 = 0x0101_0101;
/// A share counts units of 2 to the minus this.
const SHARE_BITS: u32 = 7;
/// One row in this many is sampled, and then makes up 2^−`FADE_BITS` of its class's shares.
const EVERY: u8 = 2;
const FADE_BITS: u32 = 4;
/// What a sampled row adds to the share of a bit that it sets.
pub(super) const STEP: u32 = 1 << (SHARE_BITS - FADE_BITS);

/// A number of `bits` bits that is evenly spread over any few values of `count`.
#[inline(always)]
fn dither(count: u32, bits: u32) -> u32 {
    count.wrapping_mul(0x9e37_79b9) >> (u32::BITS - bits)
}

/// The shares of this label's class, and then the other's.
#[inline(always)]
pub(super) fn of_label<T>([negative, positive]: [T; 2], label: bool) -> (T, T) {
    if label { (positive, negative) } else { (negative, positive) }
}

/// How to round the fading, if the row that `run` has just admitted is sampled.
#[inline(always)]
pub(super) fn sample(pace: &Pace, run: Run) -> Option<u32> {
    let is_sampled = run.tick.is_multiple_of(EVERY) && pace.is_stale() && run.is_short();
    is_sampled.then(|| dither((run.tick / EVERY).into(), FADE_BITS))
}

/// Makes room for a sampled row in the share in each byte lane.
#[inline(always)]
pub(super) fn faded(shares: u32, dither: u32) -> u32 {
    let lost = shares.wrapping_add(dither * LANES) >> FADE_BITS;
    shares.wrapping_sub(lost & ((0xff >> FADE_BITS) * LANES))
}

/// Whether a bit with this share is set in the row that is drawn for this step.
#[inline(always)]
pub(super) fn is_drawn(share: u8, step: u32) -> bool {
    u32::from(share) + dither(step, SHARE_BITS) >= 1 << SHARE_BITS
}

/// Whether the mean row of the class `label` is right by under twice the margin, given each
/// bit's share and weight.
#[inline(always)]
pub(super) fn is_at_risk(
    pace: &Pace,
    bias: i32,
    bits: impl Iterator<Item = (u8, i16)>,
    label: bool,
) -> bool {
    let part = |(share, weight): (u8, i16)| (i32::from(share) * i32::from(weight)) >> SHARE_BITS;
    let sum = bits.map(part).fold(bias, i32::wrapping_add);
    let lead = if label { sum } else { sum.wrapping_neg() };
    lead / 2 <= pace.margin
}
