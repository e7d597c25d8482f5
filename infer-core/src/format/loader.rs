//! Finds one model in a file. Each stage then reads and checks its own sections.

use core::ops::Range;

use super::{Head, Kind, body, file, first_section, span_of, tag};
use crate::LoadError;
use crate::sealed::Sealed;

/// A part of a model, or a whole one, that is read from a file.
pub trait Stage<'a>: Sealed + Sized {
    /// A bit for each required tag that it reads.
    const TAGS: u32;

    /// Reads and checks its own sections.
    ///
    /// # Errors
    /// They are absent, or impossible.
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError>;

    /// A checksum of its answers to probes. A model's is the exclusive or of its stages'.
    fn digest(&self) -> u32;

    /// Whether it passes the self-test of a float model that has only tags 0 to 8.
    #[doc(hidden)]
    fn passes_as_released(&self, _: &Sections) -> bool {
        false
    }
}

/// One model's sections, in a file whose checksum holds.
#[derive(Debug, Clone)]
pub struct Sections<'a> {
    /// The whole file, without any padding after it.
    pub file: &'a [u8],
    /// The section that starts the model.
    pub head: Head,
    /// The sections from that one to the end of the file.
    rest: &'a [u8],
    /// A bit for each of the model's required tags.
    required: u32,
}

impl<'a> Sections<'a> {
    /// Finds the first model of `kind`, or the first of all, in the file that starts `bytes`.
    ///
    /// # Errors
    /// The file is damaged, needs a newer release, or holds no such model.
    #[inline(always)]
    pub fn find(bytes: &'a [u8], kind: Option<Kind>) -> Result<Self, LoadError> {
        let file = file(bytes)?;
        let (mut rest, mut found) = (body(file), None);
        let (mut inside, mut required) = (false, 0);
        while !rest.is_empty() {
            let (tag, payload, later) = first_section(rest).ok_or(LoadError::Malformed)?;
            if tag == tag::HEAD {
                let is_wanted = kind.is_none_or(|kind| payload.first() == Some(&(kind as u8)));
                inside = found.is_none() && is_wanted;
                if inside {
                    found = Some((payload, rest));
                }
            }
            if tag <= tag::LAST_REQUIRED {
                let bit = u32::from(inside) << tag;
                if required & bit != 0 {
                    return Err(LoadError::Malformed);
                }
                required |= bit;
            } else if tag < tag::SKIPPABLE {
                return Err(LoadError::UnknownSection { tag });
            }
            rest = later;
        }
        let (head, rest) = found.ok_or(LoadError::NoSuchModel)?;
        let head = Head::parse(head).ok_or(LoadError::Malformed)?;
        Ok(Self { file, head, rest, required })
    }

    /// Reads the model as an `M`, which must leave no required section unread.
    ///
    /// # Errors
    /// [`LoadError::WrongType`], or as [`Stage::read`].
    #[inline(always)]
    pub fn load<M: Stage<'a>>(&self) -> Result<M, LoadError> {
        self.load_beside(0)
    }

    /// The same, where another stage reads the tags that have a bit in `others`.
    ///
    /// # Errors
    /// The same.
    #[inline(always)]
    pub fn load_beside<M: Stage<'a>>(&self, others: u32) -> Result<M, LoadError> {
        if self.required & !(M::TAGS | others) != 0 {
            return Err(LoadError::WrongType);
        }
        M::read(self)
    }

    /// As [`Sections::load`], with the checks that an update needs.
    ///
    /// # Errors
    /// Also [`LoadError::WrongInputs`] and [`LoadError::SelfTest`].
    #[inline(always)]
    pub fn accept<M: Stage<'a>>(&self, fingerprint: u32) -> Result<M, LoadError> {
        let model: M = self.load()?;
        self.check(&model, fingerprint)?;
        Ok(model)
    }

    #[inline(always)]
    pub(crate) fn check(&self, model: &impl Stage<'a>, fingerprint: u32) -> Result<(), LoadError> {
        if self.head.fingerprint != fingerprint {
            return Err(LoadError::WrongInputs);
        }
        let own = self.payload(tag::SELF_TEST).try_into().map(u32::from_le_bytes);
        let passes = model.digest() == own.unwrap_or(self.head.digest)
            || self.is_plain() && model.passes_as_released(self);
        if passes { Ok(()) } else { Err(LoadError::SelfTest) }
    }

    /// Whether the model has no required section beyond tags 0 to 8, so that any release runs it.
    pub fn is_plain(&self) -> bool {
        self.required >> tag::WIDE_WEIGHTS <= 1
    }

    /// Whether the model has the required section `tag`.
    pub fn has(&self, tag: u8) -> bool {
        self.required.wrapping_shr(tag.into()) & 1 != 0
    }

    /// A section's payload; empty if the model has none.
    #[inline(never)]
    pub fn payload(&self, wanted: u8) -> &'a [u8] {
        let may_have = wanted >= tag::SKIPPABLE || self.has(wanted);
        let mut rest = self.rest;
        while may_have && let Some((tag, payload, later)) = first_section(rest) {
            if tag == wanted {
                return payload;
            } else if later.first() == Some(&tag::HEAD) {
                break;
            }
            rest = later;
        }
        &[]
    }

    /// Where that payload lies in the file.
    pub(crate) fn span(&self, tag: u8) -> Range<usize> {
        span_of(self.payload(tag), self.file)
    }
}
