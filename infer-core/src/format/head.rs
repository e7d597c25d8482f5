//! The section that starts a model.

use super::{Record, record, varint};

/// Which algorithm a model comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Kind {
    /// Phi of a weighted sum.
    Probit,
    /// An integer sum over bits.
    Winnow,
}

/// The section that starts a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    /// The algorithm.
    pub kind: Kind,
    /// Whether the arithmetic is fixed-point.
    pub fixed: bool,
    /// Whether every input is a bit that is never missing.
    pub binary: bool,
    /// Weights count units of 2^−`shift`; 0 to [`Head::MAX_SHIFT`].
    pub shift: u8,
    /// The bits of an `f32` in a float probit, and of an `i32` otherwise.
    pub bias: u32,
    /// Encoded as the bias is.
    pub threshold: u32,
    /// Covers what firmware relies on.
    pub fingerprint: u32,
    /// What the self-test must arrive at.
    pub digest: u32,
    /// 1 to [`MAX_INPUTS`](super::MAX_INPUTS).
    pub inputs: u32,
}

record! {
    /// All but the count of inputs, which follows as a varint.
    struct Stored {
        kind: u8,
        fixed: u8,
        binary: u8,
        shift: u8,
        bias: u32,
        threshold: u32,
        fingerprint: u32,
        digest: u32,
    }
}

impl Head {
    /// The largest `shift`.
    pub const MAX_SHIFT: u8 = 30;

    /// `None` unless `payload` is exactly one head.
    #[inline(always)]
    pub(crate) fn parse(payload: &[u8]) -> Option<Self> {
        let (stored, rest) = payload.split_first_chunk()?;
        let Stored { kind, fixed, binary, shift, bias, threshold, fingerprint, digest } =
            Stored::decode(stored);
        let (inputs, []) = varint(rest)? else { return None };
        if kind | fixed | binary > 1 {
            return None;
        }
        let kind = if kind == 0 { Kind::Probit } else { Kind::Winnow };
        let (fixed, binary) = (fixed != 0, binary != 0);
        Some(Self { kind, fixed, binary, shift, bias, threshold, fingerprint, digest, inputs })
    }

    /// The payload, up to the count of inputs.
    pub fn start(&self) -> [u8; Stored::BYTES] {
        let Self { shift, bias, threshold, fingerprint, digest, .. } = *self;
        let (kind, fixed, binary) = (self.kind as u8, self.fixed.into(), self.binary.into());
        Stored { kind, fixed, binary, shift, bias, threshold, fingerprint, digest }.encode()
    }
}
