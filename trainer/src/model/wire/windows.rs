//! `WINDOWS`: how samples become features.

use infer_core::LoadError;
use infer_core::format::{Record, Sections, table, tag};
use infer_core::window::{Counts, Feature, Frame};

use super::container::{Writer, decoded, encoded, section_bytes};
use crate::model::Windowing;

fn payload(Windowing { frame, optional, limits, scales, ops, features }: &Windowing) -> Vec<u8> {
    let counts = Counts {
        optional: optional.len() as u16,
        limits: limits.len() as u16,
        scales: scales.len() as u8,
        ops: ops.len() as u8,
    };
    let lists = [encoded(optional.clone()), encoded(limits.clone()), encoded(scales.clone())];
    [
        encoded([*frame]),
        encoded([counts]),
        lists.concat(),
        encoded(ops.clone()),
        encoded(features.clone()),
    ]
    .concat()
}

pub fn bytes(windowing: &Windowing) -> usize {
    section_bytes(payload(windowing).len())
}

pub fn emit(windowing: Option<&Windowing>, writer: &mut Writer) {
    writer.section(tag::WINDOWS, &windowing.map_or(Vec::new(), payload));
}

fn next<T: Record>(rest: &mut &[u8], count: impl Into<usize>) -> Option<Vec<T>> {
    Some(decoded(table::<T>(rest.split_off(..count.into() * T::BYTES)?)?))
}

pub fn parse(sections: &Sections) -> Result<Option<Windowing>, LoadError> {
    let Some((frame, rest)) = sections.payload(tag::WINDOWS).split_first_chunk() else {
        return Ok(None);
    };
    let unpack = || {
        let (counts, mut rest) = rest.split_first_chunk()?;
        let (frame, counts) = (Frame::decode(frame), Counts::decode(counts));
        let windowing = Windowing {
            frame,
            optional: next(&mut rest, counts.optional)?,
            limits: next(&mut rest, counts.limits)?,
            scales: next(&mut rest, counts.scales)?,
            ops: next(&mut rest, counts.ops)?,
            features: decoded(table::<Feature>(rest)?),
        };
        let has_channels = windowing
            .origins()?
            .iter()
            .all(|origin| origin.source.inputs().end <= frame.channels.into());
        (has_channels && frame.channels > 0).then_some(windowing)
    };
    unpack().map(Some).ok_or(LoadError::Malformed)
}
