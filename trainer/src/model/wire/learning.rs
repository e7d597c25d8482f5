//! `LEARNING` and `BALANCE`: the state from which a device goes on learning.

use infer_core::format::{Kind, Record, Sections, table, tag};
use infer_core::learn::{Anchor, Belief, Pace, RUNGS, Run};

use super::container::{Writer, decoded, encoded};
use crate::model::{Learning, LearningState};

/// What learning adds to each term, with its wider weight.
pub const fn bytes_per_term(kind: Kind) -> usize {
    match kind {
        Kind::Probit => Belief::BYTES + Anchor::BYTES + i32::BYTES - i16::BYTES,
        // A rung, and a share for each class.
        Kind::Winnow => 3,
    }
}

pub fn emit(learning: Option<&Learning>, writer: &mut Writer) {
    let Some(Learning { rows, run, pace, state }) = learning else { return };
    let (mut payload, mut balance) = (encoded([*rows]), encoded(*run));
    match state {
        LearningState::Probit { drift, beliefs, anchors } => {
            payload.extend(drift.encode());
            payload.extend(encoded(beliefs.iter().copied()));
            balance.extend(encoded(*pace));
            balance.extend(encoded(anchors.iter().copied()));
        }
        LearningState::Winnow { ladder, rungs, shares } => {
            payload.extend(encoded(*pace));
            payload.extend(encoded(ladder.iter().copied()));
            payload.extend(rungs);
            balance.extend(shares.concat());
        }
    }
    writer.section(tag::LEARNING, &payload);
    writer.section(tag::BALANCE, &balance);
}

/// A device checks these sections only when it learns, so a faulty one counts as none.
pub fn parse(sections: &Sections) -> Option<Learning> {
    let (rows, state) = sections.payload(tag::LEARNING).split_first_chunk()?;
    let (run, balance) = sections.payload(tag::BALANCE).split_first_chunk().unzip();
    let balance = balance.unwrap_or_default();
    let (pace, state) = match sections.head.kind {
        Kind::Probit => {
            let (drift, beliefs) = state.split_first_chunk()?;
            let (pace, anchors) = balance.split_first_chunk().unzip();
            let beliefs = decoded(table::<Belief>(beliefs)?);
            let anchors = decoded(table::<Anchor>(anchors.unwrap_or_default())?);
            (pace, LearningState::Probit { drift: f32::decode(drift), beliefs, anchors })
        }
        Kind::Winnow => {
            let (pace, rest) = state.split_first_chunk()?;
            let (ladder, rungs) = rest.split_at_checked(RUNGS * i16::BYTES)?;
            let ladder = decoded(table::<i16>(ladder)?);
            let shares = <[&[u8]; 2]>::from(balance.split_at(balance.len() / 2)).map(Vec::from);
            (Some(pace), LearningState::Winnow { ladder, rungs: rungs.to_vec(), shares })
        }
    };
    Some(Learning {
        rows: u32::decode(rows),
        run: run.map(Run::decode),
        pace: pace.map(Pace::decode),
        state,
    })
}
