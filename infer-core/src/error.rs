//! Why a model or a row of readings was refused.

use core::fmt;

/// Why a model file was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes do not start as a model does. Erased flash gives this.
    NotAModel,
    /// The file comes from a newer trainer.
    Version {
        /// The file's format version.
        found: u8,
    },
    /// The slice ends before the model does.
    Truncated {
        /// Bytes the whole model occupies, as far as the slice tells.
        needed: u32,
    },
    /// The bytes changed after the trainer wrote them.
    Checksum,
    /// The model needs a feature that this version lacks.
    UnknownSection {
        /// The section's tag.
        tag: u8,
    },
    /// The checksum holds, but an index, a length or a weight is impossible.
    Malformed,
    /// The file holds no model of the kind asked for.
    NoSuchModel,
    /// A fixed-point model was given to the float loader, or the reverse.
    WrongArithmetic,
    /// The model has other inputs, another label or other classes than this firmware.
    WrongInputs,
    /// This device does not reproduce the trainer's answers.
    SelfTest,
    /// The model was fitted without `--learnable`.
    NotLearnable,
    /// The model has a stage that this loader lacks, or the reverse: classes, windows or an alarm.
    WrongType,
    /// The model needs more sums, or a stream more words of state, than its type has room for.
    TooLarge {
        /// How many it needs.
        needed: u32,
    },
}

/// Why a row of readings got no verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum InputError {
    /// The slice has the wrong length.
    Length {
        /// Readings, or packed words, that the model takes.
        expected: u32,
    },
    /// A reading is NaN, and training saw no missing value of that input.
    Missing {
        /// The input's index.
        input: u16,
    },
    /// A reading is infinite, or too large for the model's arithmetic.
    OutOfRange {
        /// The input's index.
        input: u16,
    },
    /// Each reading is in range, but the score is not.
    Overflow,
    /// Bits were given to a model that has other inputs too.
    NotBinary,
    /// A list of set bits is not in strictly rising order.
    Unsorted,
    /// A learner's buffer no longer holds the model that it was given.
    Corrupted,
}

impl InputError {
    /// What is wrong with a reading that could not be used.
    #[inline(always)]
    pub(crate) const fn of(input: usize, reading: f32) -> Self {
        let input = input as u16;
        if crate::soft::is_nan(reading) {
            Self::Missing { input }
        } else {
            Self::OutOfRange { input }
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Version { found } => {
                return write!(f, "format version {found} is not one that this release reads");
            }
            Self::Truncated { needed } => {
                return write!(f, "the model is cut short: it needs {needed} bytes");
            }
            Self::UnknownSection { tag } => {
                return write!(f, "section {tag} needs a newer release");
            }
            Self::TooLarge { needed } => {
                return write!(f, "the model needs room for {needed} words");
            }
            Self::NotAModel => "not a model file",
            Self::Checksum => "the checksum is wrong: the model was damaged after it was written",
            Self::Malformed => "the model holds an impossible index, length or weight",
            Self::NoSuchModel => "the file holds no such model",
            Self::WrongArithmetic => "the model's arithmetic needs the other loader",
            Self::WrongInputs => "the model has other inputs or classes",
            Self::SelfTest => "the model failed its self-test",
            Self::WrongType => "the model is of a type that needs another loader",
            Self::NotLearnable => "the model was fitted without --learnable",
        })
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { expected } => write!(f, "the model takes {expected} values"),
            Self::Missing { input } => write!(f, "input {input} is missing"),
            Self::OutOfRange { input } => write!(f, "input {input} is out of range"),
            Self::Overflow => f.write_str("the score is out of range"),
            Self::NotBinary => f.write_str("the model has inputs that are not bits"),
            Self::Corrupted => f.write_str("the learner's buffer has changed"),
            Self::Unsorted => f.write_str("the set bits are not in rising order"),
        }
    }
}

impl core::error::Error for LoadError {}
impl core::error::Error for InputError {}
