//! `ALARM` and `SMOOTHING`: what follows a model's verdicts.

use infer_core::After;
use infer_core::format::{Record, tag};

use super::container::{Writer, section_bytes};

/// The most that either takes.
pub const BYTES: usize = section_bytes(infer_core::Alarm::BYTES);
/// What the self-test of any stream's stages takes.
pub const TEST_BYTES: usize = section_bytes(u32::BYTES);

pub fn emit(after: After, writer: &mut Writer) {
    match after {
        After::Nothing => {}
        After::Alarm(alarm) => writer.records(tag::ALARM, &[alarm]),
        After::Smoothing(smoothing, _) => writer.records(tag::SMOOTHING, &[smoothing]),
    }
}
