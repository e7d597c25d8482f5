//! The container of a `model.bin`, which `docs/format.md` specifies.
//!
//! ```text
//! "YNCL" | version u8 | length u32 | section ... | CRC-32
//! section: tag u8 | payload length, as a varint | payload
//! ```
//!
//! A [`tag::HEAD`] section starts a model, and the first model is the primary one.

use core::ops::Range;

use serde::{Deserialize, Serialize};

use crate::LoadError;
use crate::storage::keep_rolled;

/// The first bytes of every model file.
pub const MAGIC: [u8; 4] = *b"YNCL";
/// The format version that this release writes and reads.
pub const VERSION: u8 = 1;
/// Bytes before the first section.
pub const HEADER_BYTES: usize = 9;
/// The most inputs that a model can have.
pub const MAX_INPUTS: usize = 1 << 16;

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
    /// A reader may pass over an unknown section whose tag is at least this.
    pub const SKIPPABLE: u8 = 128;
    /// The state that learning needs.
    pub const LEARNING: u8 = 128;
    /// Names and labels, which only the host reads.
    pub const NAMES: u8 = 129;
}

/// Which algorithm a model comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Kind {
    /// Phi of a weighted sum.
    Probit,
    /// An integer sum over bits.
    Winnow,
}

/// The section that starts a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The algorithm.
    pub kind: Kind,
    /// Whether the arithmetic is fixed-point.
    pub fixed: bool,
    /// Whether every input is a bit that is never missing.
    pub binary: bool,
    /// Weights count units of 2^−`shift`; 0 to 30.
    pub shift: u8,
    /// The bits of an `f32` in a float probit, and of an `i32` otherwise.
    #[serde(with = "postcard::fixint::le")]
    pub bias: u32,
    /// Encoded as the bias is.
    #[serde(with = "postcard::fixint::le")]
    pub threshold: u32,
    /// Covers the inputs' names, order, kinds and category codes.
    #[serde(with = "postcard::fixint::le")]
    pub fingerprint: u32,
    /// What the self-test must arrive at.
    #[serde(with = "postcard::fixint::le")]
    pub digest: u32,
    /// 1 to [`MAX_INPUTS`].
    pub inputs: u32,
}

// Loading is rare, so a device goes a byte at a time, with no table, to save flash.
#[cfg(target_os = "none")]
type CrcTable = crc::NoTable;
#[cfg(not(target_os = "none"))]
type CrcTable = crc::Table<16>;
const CRC_STEP: usize = if cfg!(target_os = "none") { 1 } else { usize::MAX };
static CRC: crc::Crc<u32, CrcTable> = crc::Crc::<u32, CrcTable>::new(&crc::CRC_32_ISO_HDLC);

/// The CRC-32 of zlib and Ethernet.
#[inline(never)]
pub fn checksum(bytes: &[u8]) -> u32 {
    let mut digest = CRC.digest();
    for step in bytes.chunks(CRC_STEP) {
        keep_rolled();
        digest.update(step);
    }
    digest.finalize()
}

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
    const SHORTEST: u32 = HEADER_BYTES as u32 + 4;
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
    let file = bytes.get(..needed as usize).ok_or(LoadError::Truncated { needed })?;
    match file.split_last_chunk() {
        Some((covered, &crc)) if checksum(covered) == u32::from_le_bytes(crc) => Ok(file),
        _ => Err(LoadError::Checksum),
    }
}

/// The sections of a checked [`file()`]: each one's tag, and where its payload lies.
/// A section that overruns the file gives an error, and ends the list.
pub fn sections(file: &[u8]) -> impl Iterator<Item = Result<(u8, Range<usize>), LoadError>> {
    let end = file.len().saturating_sub(4);
    let mut rest = file.get(HEADER_BYTES..end).unwrap_or(&[]);
    core::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let Ok(((tag, payload), later)) = postcard::take_from_bytes::<(u8, &[u8])>(rest) else {
            rest = &[];
            return Some(Err(LoadError::Malformed));
        };
        rest = later;
        let payload_end = end - rest.len();
        Some(Ok((tag, payload_end - payload.len()..payload_end)))
    })
}
