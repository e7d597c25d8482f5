//! `NETWORK`: ramps, or the sums of named classes.

use infer_core::format::{Record, Sections, table, tag};
use infer_core::network::Shape;
use infer_core::{LoadError, Scale};

use super::container::{Writer, decoded, encoded, section_bytes};
use crate::model::Network;

pub const EDGE: usize = i16::BYTES;
/// What an input adds beside its edges, at most, and what a ramp does.
pub const INPUT: usize = Scale::BYTES + u8::BYTES;
pub const RAMP: usize = i16::BYTES + u8::BYTES;

pub fn bytes(scales: &[Scale], outputs: usize, ramps: usize, edges: usize) -> usize {
    let inputs: usize = scales.iter().map(|scale| Scale::BYTES + scale.inputs().len()).sum();
    section_bytes(Shape::BYTES + inputs + i16::BYTES * outputs + RAMP * ramps + EDGE * edges)
}

impl Network {
    /// How many edges each source has.
    pub fn counts(&self) -> Vec<u8> {
        self.fans.iter().map(|fan| fan.len() as u8).collect()
    }
}

pub fn emit(network: Option<&Network>, writer: &mut Writer) {
    let Some(network @ Network { outputs, shift, scales, starts, fans }) = network else { return };
    let shape = Shape {
        outputs: *outputs as u8,
        sums: starts.len() as u8,
        shift: *shift,
        scales: scales.len() as u16,
        sources: fans.len() as u32,
    };
    let parts = [
        encoded([shape]),
        encoded(scales.clone()),
        encoded(starts.clone()),
        network.counts(),
        encoded(fans.concat()),
    ];
    writer.section(tag::NETWORK, &parts.concat());
}

pub fn parse(sections: &Sections) -> Result<Option<Network>, LoadError> {
    let Some((shape, mut rest)) = sections.payload(tag::NETWORK).split_first_chunk() else {
        return Ok(None);
    };
    let Shape { outputs, sums, shift, scales, sources } = Shape::decode(shape);
    let mut unpack = || {
        let scales =
            decoded(table::<Scale>(rest.split_off(..usize::from(scales) * Scale::BYTES)?)?);
        let starts = decoded(table::<i16>(rest.split_off(..usize::from(sums) * i16::BYTES)?)?);
        let counts = rest.split_off(..sources as usize)?;
        let fan = |&count: &u8| {
            Some(decoded(table::<i16>(rest.split_off(..usize::from(count) * EDGE)?)?))
        };
        let fans = counts.iter().map(fan).collect::<Option<_>>()?;
        let network = Network { outputs: outputs.into(), shift, scales, starts, fans };
        let is_whole =
            network.fans.len() + network.outputs == network.inputs().count() + network.starts.len();
        (is_whole && network.inputs().all(|(input, _)| input < sections.head.inputs as usize))
            .then_some(network)
    };
    unpack().map(Some).ok_or(LoadError::Malformed)
}
