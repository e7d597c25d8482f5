//! Runs the yes/no classifiers that `trainer` fits, with the same bits on every core.
//!
//! A model that arrives at run time is checked once and then read in place:
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn core::error::Error>> {
//! # let bytes: &[u8] = &[];
//! let model = infer_core::Model::load(bytes)?;
//! let verdict = model.predict(&[71.5, 1480.0])?;
//! let answer = (verdict.is_positive(), verdict.score(), verdict.probability());
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | load a `model.bin` | [`Model`], or [`FixedModel`] on a core with no float unit |
//! | compile a model in | `trainer export --rust`, which writes a [`Baked`] |
//! | check a new model in the field | [`Model::accept`], and the `embedded-storage` feature |
//! | follow drift | [`Learner`] |
//! | bring your own weights | [`Probit`], [`Winnow`], [`phi`] |
//!
//! Nothing here allocates or panics.

#![no_std]
#![forbid(unsafe_code)]
#![deny(missing_docs)]
#![cfg_attr(not(test), deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::panic))]

mod error;
mod features;
mod fixed;
mod float;
pub mod format;
mod learn;
mod load;
mod phi;
mod probit;
mod reasons;
mod row;
mod rule;
mod scorer;
mod self_test;
#[cfg(feature = "embedded-storage")]
pub mod slots;
mod soft;
pub mod storage;
mod winnow;

pub use error::{InputError, LoadError};
pub use features::Features;
pub use fixed::{Fixed, FixedTerm, FixedVerdict, IntegerHead, Link};
pub use float::{Float, FloatHead, Verdict};
pub use learn::{Learner, Lesson, OnlineWinnow};
pub use phi::{phi, phi_fixed, phi_table};
pub use probit::{Probit, Term};
pub use reasons::Reason;
pub use row::{Packed, Row, SetBits, level};
pub use rule::{Rule, Test};
pub use scorer::{Arithmetic, Baked, FixedModel, Model, Outcome, Scorer, Weights};
pub use winnow::{Tables, Winnow};
