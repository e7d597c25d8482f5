//! `CENTRES`: what an anomaly model takes for normal.

use infer_core::LoadError;
use infer_core::anomaly::Axis;
use infer_core::format::{Record, Sections, Stage, tag};
use infer_core::storage::Encoded;

use super::container::{Writer, decoded, encoded, section_bytes};
use super::scorer::bit_block;
use crate::model::{BitBlock, Body, Centres};

pub fn bytes(inputs: usize, centres: usize) -> usize {
    section_bytes(u8::BYTES + inputs * (Axis::BYTES + centres))
}

pub fn emit(Centres { count, axes, places, .. }: &Centres, writer: &mut Writer) {
    let places = places.iter().map(|&place| place as u8).collect();
    writer.section(tag::CENTRES, &[vec![*count as u8], encoded(axes.clone()), places].concat());
}

pub fn parse(sections: &Sections) -> Result<(BitBlock, Body), LoadError> {
    let bits = bit_block(&infer_core::Centres::<Encoded>::read(sections)?.features);
    let (count, rest) = sections.payload(tag::CENTRES).split_at(u8::BYTES);
    let (axes, places) = rest.split_at(bits.inputs * Axis::BYTES);
    let centres = Centres {
        threshold: sections.head.threshold as i32,
        count: count[0].into(),
        axes: decoded(Axis::split(axes).0),
        places: places.iter().map(|&place| place as i8).collect(),
    };
    Ok((bits, Body::Centres(centres)))
}
