//! The container of a `model.bin`, which `docs/format.md` specifies.
//!
//! ```text
//! "YNCL" | version u8 | length u32 | section ... | CRC-32
//! section: tag u8 | payload length, as a varint | payload
//! ```
//!
//! A [`tag::HEAD`] section starts a model, and the first model is the primary one.

mod head;
mod loader;
#[cfg(any(test, target_os = "none"))]
mod nibbles;
mod record;

use core::ops::Range;

pub use head::{Head, Kind};
pub use loader::{Sections, Stage};
pub use record::{Record, entries, table};
pub(crate) use record::{put, record, take};

use crate::LoadError;

/// The first bytes of every model file.
pub const MAGIC: [u8; 4] = *b"YNCL";
/// The format version that this release writes and reads.
pub const VERSION: u8 = 1;
/// Bytes before the first section.
pub const HEADER_BYTES: usize = 9;
/// Bytes after the last section.
pub const CRC_BYTES: usize = 4;
/// The most inputs that a model can have; one fewer where `usize` has 16 bits.
pub const MAX_INPUTS: usize = (u16::MAX as usize).saturating_add(1);

/// What a section holds.
pub mod tag {
    /// A [`Head`](super::Head).
    pub const HEAD: u8 = 0;
    /// Winnow's [`Link`](crate::Link).
    pub const LINK: u8 = 1;
    /// The inputs that may be missing.
    pub const OPTIONAL: u8 = 2;
    /// The dense block.
    pub const TERMS: u8 = 3;
    /// The input of each dense term.
    pub const TERM_INPUTS: u8 = 4;
    /// The binary inputs that have a weight.
    pub const BIT_INPUTS: u8 = 5;
    /// The tree of conditions.
    pub const RULES: u8 = 6;
    /// Weights as `i16`.
    pub const NARROW_WEIGHTS: u8 = 7;
    /// Weights as `i32`.
    pub const WIDE_WEIGHTS: u8 = 8;
    /// What is done to wild readings.
    pub const LIMITS: u8 = 9;
    /// A [`Network`](crate::Network): ramps, or the sums of named classes.
    pub const NETWORK: u8 = 10;
    /// The count of named classes, and their rules' edges.
    pub const CLASSES: u8 = 11;
    /// The [`Windows`](crate::window::Windows) whose features are the model's inputs.
    pub const WINDOWS: u8 = 12;
    /// An [`Alarm`](crate::Alarm).
    pub const ALARM: u8 = 13;
    /// A [`Smoothing`](crate::Smoothing).
    pub const SMOOTHING: u8 = 14;
    /// An anomaly model's [`Centres`](crate::Centres).
    pub const CENTRES: u8 = 15;
    /// The highest required tag that this release knows.
    pub const LAST_REQUIRED: u8 = CENTRES;
    /// A reader may pass over an unknown section whose tag is at least this.
    pub const SKIPPABLE: u8 = 128;
    /// The state that learning needs.
    pub const LEARNING: u8 = 128;
    /// Names and labels, which only the host reads.
    pub const NAMES: u8 = 129;
    /// A digest that owes nothing to libm, where the head's does.
    pub const SELF_TEST: u8 = 130;
    /// The state that keeps learning from forgetting a class.
    pub const BALANCE: u8 = 131;
    /// The digest of the windows, the alarm and the smoothing.
    pub const STREAM_TEST: u8 = 132;
}

/// The CRC-32 of zlib and Ethernet.
#[cfg(not(target_os = "none"))]
pub fn checksum(bytes: &[u8]) -> u32 {
    static CRC: crc::Crc<u32, crc::Table<16>> =
        crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(bytes)
}

#[cfg(target_os = "none")]
pub use nibbles::checksum;

/// Rewrites the checksum that ends `file`. A slice under four bytes is left alone.
pub fn seal(file: &mut [u8]) {
    if let Some((covered, crc)) = file.split_last_chunk_mut() {
        *crc = checksum(covered).to_le_bytes();
    }
}

/// The model file at the start of `bytes`, without any padding after it.
///
/// # Errors
/// The magic, version, length or checksum is wrong.
pub fn file(bytes: &[u8]) -> Result<&[u8], LoadError> {
    const SHORTEST: u32 = (HEADER_BYTES + CRC_BYTES) as u32;
    if bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
        return Err(LoadError::NotAModel);
    }
    let Some(&[_, _, _, _, found, length @ ..]) = bytes.first_chunk::<HEADER_BYTES>() else {
        return Err(LoadError::Truncated { needed: SHORTEST });
    };
    if found != VERSION {
        return Err(LoadError::Version { found });
    }
    let needed = u32::from_le_bytes(length).max(SHORTEST);
    let file = usize::try_from(needed)
        .ok()
        .and_then(|length| bytes.get(..length))
        .ok_or(LoadError::Truncated { needed })?;
    match file.split_last_chunk() {
        Some((covered, &crc)) if checksum(covered) == u32::from_le_bytes(crc) => Ok(file),
        _ => Err(LoadError::Checksum),
    }
}

/// The varint that starts `bytes`, and the rest.
#[inline(never)]
pub(crate) fn varint(bytes: &[u8]) -> Option<(u32, &[u8])> {
    postcard::take_from_bytes(bytes).ok()
}

/// The tag and payload of the section that starts `bytes`, and the rest.
#[inline(always)]
fn first_section(bytes: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    let (&tag, rest) = bytes.split_first()?;
    let (length, rest) = varint(rest)?;
    let (payload, later) = rest.split_at_checked(length.try_into().ok()?)?;
    Some((tag, payload, later))
}

/// All the sections of a checked file.
#[inline(always)]
fn body(file: &[u8]) -> &[u8] {
    file.get(HEADER_BYTES..file.len().saturating_sub(CRC_BYTES)).unwrap_or(&[])
}

/// Where `part`, a slice of `file`, lies in it.
#[inline(always)]
pub(crate) fn span_of(part: &[u8], file: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr().wrapping_sub(file.as_ptr().addr());
    if part.is_empty() { 0..0 } else { start..start + part.len() }
}

/// The sections of a checked [`file()`]: each one's tag, and where its payload lies.
/// A section that overruns the file gives an error, and ends the list.
pub fn sections(file: &[u8]) -> impl Iterator<Item = Result<(u8, Range<usize>), LoadError>> {
    let mut rest = body(file);
    core::iter::from_fn(move || {
        rest.first()?;
        let Some((tag, payload, later)) = first_section(core::mem::take(&mut rest)) else {
            return Some(Err(LoadError::Malformed));
        };
        rest = later;
        Some(Ok((tag, span_of(payload, file))))
    })
}
