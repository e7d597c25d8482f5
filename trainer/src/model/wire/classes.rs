//! `CLASSES`: their count, and the edges of their rules.

use infer_core::format::{Record, Sections, Stage, table, tag};
use infer_core::storage::Encoded;
use infer_core::{Classes, LoadError};

use super::container::{Writer, decoded, encoded, section_bytes};
use super::network::EDGE;
use super::scorer::bit_block;
use crate::model::{BitBlock, Body, Fan};
use crate::schema::MAX_CLASSES;

/// In more bytes than this, the rules could have more edges than an end can count.
pub const MOST_BYTES: usize = EDGE * u16::MAX as usize;

/// With this many conditions and edges. A yes/no model has a weight where this has an end.
pub fn bytes(rules: usize, edges: usize) -> usize {
    section_bytes(u8::BYTES + u16::BYTES * rules + EDGE * edges)
}

/// Where each rule's edges end.
pub fn ends(fans: &[Fan]) -> Vec<u16> {
    let end = |total: &mut usize, fan: &Fan| {
        *total += fan.len();
        Some(*total as u16)
    };
    fans.iter().scan(0, end).collect()
}

pub fn emit(classes: usize, fans: &[Fan], writer: &mut Writer) {
    writer.section(
        tag::CLASSES,
        &[vec![classes as u8], encoded(ends(fans)), encoded(fans.concat())].concat(),
    );
}

pub fn parse(sections: &Sections) -> Result<(BitBlock, Body), LoadError> {
    let bits = bit_block(&Classes::<Encoded, MAX_CLASSES>::read(sections)?.features);
    let unpack = || {
        let (ends, edges) = sections.payload(tag::CLASSES)[u8::BYTES..]
            .split_at_checked(u16::BYTES * bits.rules.len())?;
        let (edges, mut start): (Vec<i16>, _) = (decoded(table::<i16>(edges)?), 0);
        let fan = |end: u16| {
            Some(edges.get(std::mem::replace(&mut start, end.into())..end.into())?.to_vec())
        };
        decoded(table::<u16>(ends)?).into_iter().map(fan).collect::<Option<_>>()
    };
    let fans = unpack().ok_or(LoadError::Malformed)?;
    Ok((bits, Body::Classes(fans)))
}
