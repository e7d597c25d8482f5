//! Balanced Winnow's update. Each bit has a rung on a ladder of weights, and a step moves set
//! bits one rung towards the label.
//!
//! ```text
//! state:   pace | ladder, 129 i16 | a rung per bit, u8 | the bias's rung, u8
//! balance: run | each bit's share among negative rows, u8 | among positive rows
//! ```

use super::balance::{Licence, Run};
use super::pace::{Pace, Turn};
use super::shares;
use super::{Lesson, Parts};
use crate::Row;
use crate::format::Record;

/// The weights on the ladder.
pub const RUNGS: usize = 129;

/// The next rung, which stops at either end of the ladder.
#[inline(always)]
pub(super) fn step(rung: u8, up: bool) -> u8 {
    let next = rung.wrapping_add(if up { 1 } else { u8::MAX });
    if usize::from(next) < RUNGS { next } else { rung }
}

type Ladder = [[u8; 2]];

/// The pace, the ladder and the rungs.
pub(super) fn split(state: &mut [u8]) -> Option<(&mut [u8; Pace::BYTES], &Ladder, &mut [u8])> {
    let (pace, rest) = state.split_first_chunk_mut()?;
    let (ladder, rungs) = rest.split_at_mut_checked(2 * RUNGS)?;
    Some((pace, ladder.as_chunks().0, rungs))
}

pub(super) fn is_sound(
    state: &[u8],
    balance: &[u8],
    bits: usize,
    is_light: impl Fn(i32) -> bool,
) -> bool {
    let rungs = state.get(Pace::BYTES + 2 * RUNGS..).unwrap_or(&[]);
    let ladder = state.get(Pace::BYTES..Pace::BYTES + 2 * RUNGS).unwrap_or(&[]).as_chunks().0;
    let shares = balance.get(Run::BYTES..).unwrap_or(&[]);
    rungs.len() == bits + 1
        && (balance.is_empty() || balance.len() == Run::BYTES + 2 * bits)
        && rungs.iter().chain(shares).all(|&byte| usize::from(byte) < RUNGS)
        && ladder.iter().all(|&weight| is_light(i16::from_le_bytes(weight).into()))
}

/// The run, and the shares of the negative and the positive class.
pub(super) fn split_balance(balance: &mut [u8]) -> Option<(&mut [u8; Run::BYTES], [&mut [u8]; 2])> {
    let (run, shares) = balance.split_first_chunk_mut()?;
    let (negative, positive) = shares.split_at_mut_checked(shares.len() / 2)?;
    Some((run, [negative, positive]))
}

/// Takes note of a row with this sum, and says how it may move the model. Its `trace` is the
/// exclusive or of its words of bits.
#[inline(always)]
pub(super) fn judge(
    pace: &mut Pace,
    run: Option<&mut Run>,
    sum: i32,
    label: bool,
    trace: impl Fn() -> u32,
) -> Licence {
    let Some(run) = run else {
        let steps = pace.judge(sum, label, [pace.rise, pace.fall]);
        return if steps { Licence::Free } else { Licence::None };
    };
    let (licence, evidence) = (run.admit(label), run.evidence(label));
    let mut is_echo = || {
        let trace = trace();
        core::mem::replace(&mut run.trace, trace) == trace
    };
    let counts = licence != Licence::None && !(pace.heeds(sum, label) && is_echo());
    if !(counts && pace.judge(sum, label, evidence)) {
        return Licence::None;
    }
    run.spend(Run::FULL_STEP);
    licence
}

pub(super) fn learn<R: Row + ?Sized>(parts: Parts<'_>, row: &R, sum: i32, label: bool) -> Lesson {
    let Some((stored_pace, ladder, rungs)) = split(parts.state) else { return Lesson::Known };
    let (stored_run, both) = split_balance(parts.balance).unzip();
    let (own, other) = shares::of_label(both.unwrap_or([&mut [], &mut []]), label);
    let (mut pace, mut run) = (Pace::decode(stored_pace), stored_run.as_deref().map(Run::decode));
    let trace = || {
        let mut trace = 0;
        parts.features.each_active(row, |bit| trace ^= 1 << (bit % 32));
        trace
    };
    let licence = judge(&mut pace, run.as_mut(), sum, label, trace);
    *stored_pace = pace.encode();
    if let Some((stored, run)) = stored_run.zip(run) {
        *stored = run.encode();
    }
    if let Some(dither) = run.and_then(|run| shares::sample(&pace, run)) {
        own.iter_mut().for_each(|share| *share = shares::faded((*share).into(), dither) as u8);
        parts.features.each_active(row, |bit| {
            own.get_mut(bit)
                .into_iter()
                .for_each(|share| *share = share.wrapping_add(shares::STEP as u8));
        });
    }
    if licence == Licence::None {
        return Lesson::Known;
    }

    let turn = Turn::new(pace.mask(), parts.rows_learned);
    let weights = parts.weights.as_chunks_mut().0;
    let (bias, weighted) =
        (weights.len(), other.iter().copied().zip(weights.iter().map(i16::decode)));
    let is_paired = licence == Licence::Anchored
        && shares::is_at_risk(&pace, *parts.bias as i32, weighted, !label);
    let mut climb = |bit: usize, up: bool| {
        let moves = turn.moves(if bit == bias { 0 } else { bit });
        let Some(rung) = rungs.get_mut(bit).filter(|_| moves) else { return };
        *rung = step(*rung, up);
        let weight = ladder.get(usize::from(*rung)).copied().unwrap_or([0; 2]);
        match weights.get_mut(bit) {
            Some(stored) => *stored = weight,
            None => *parts.bias = i32::from(i16::decode(&weight)) as u32,
        }
    };
    parts.features.each_active(row, |bit| climb(bit, label));
    climb(bias, label);
    if is_paired {
        let is_drawn = |(_, share): &(usize, &u8)| shares::is_drawn(**share, parts.rows_learned);
        other.iter().enumerate().filter(is_drawn).for_each(|(bit, _)| climb(bit, !label));
        climb(bias, !label);
    }
    Lesson::Learned
}
