//! `LEARNING`: the state from which a device goes on learning.

use infer_core::format::{Kind, Record, Sections, table, tag};
use infer_core::learn::{Belief, Pace, RUNGS};

use super::container::{Writer, decoded, encoded};
use crate::model::{Learning, LearningState};

pub fn emit(learning: Option<&Learning>, writer: &mut Writer) {
    let Some(Learning { rows, state }) = learning else { return };
    let mut payload = encoded([*rows]);
    match state {
        LearningState::Probit { drift, beliefs } => {
            payload.extend(drift.encode());
            payload.extend(encoded(beliefs.iter().copied()));
        }
        LearningState::Winnow { pace, ladder, rungs } => {
            payload.extend(pace.encode());
            payload.extend(encoded(ladder.iter().copied()));
            payload.extend(rungs);
        }
    }
    writer.section(tag::LEARNING, &payload);
}

/// A device checks this section only when it learns, so a faulty one counts as none.
pub fn parse(sections: &Sections) -> Option<Learning> {
    let (rows, state) = sections.payload(tag::LEARNING).split_first_chunk()?;
    let state = match sections.head.kind {
        Kind::Probit => {
            let (drift, beliefs) = state.split_first_chunk()?;
            let beliefs = decoded(table::<Belief>(beliefs)?);
            LearningState::Probit { drift: f32::decode(drift), beliefs }
        }
        Kind::Winnow => {
            let (pace, rest) = state.split_first_chunk()?;
            let (ladder, rungs) = rest.split_at_checked(RUNGS * i16::BYTES)?;
            let ladder = decoded(table::<i16>(ladder)?);
            LearningState::Winnow { pace: Pace::decode(pace), ladder, rungs: rungs.to_vec() }
        }
    };
    Some(Learning { rows: u32::decode(rows), state })
}
