//! `LIMITS`: what is done to wild readings.

use infer_core::format::{Record, Sections, table, tag};
use infer_core::{Limit, LoadError};

use super::container::{Writer, decoded, section_bytes};

pub const fn bytes(limits: usize) -> usize {
    section_bytes(limits * Limit::BYTES)
}

pub fn emit(limits: &[Limit], writer: &mut Writer) {
    writer.records(tag::LIMITS, limits);
}

pub fn parse(sections: &Sections) -> Result<Vec<Limit>, LoadError> {
    table::<Limit>(sections.payload(tag::LIMITS)).map(decoded).ok_or(LoadError::Malformed)
}
