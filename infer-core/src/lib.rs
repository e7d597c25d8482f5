//! Runs the classifiers that `trainer` fits, with the same bits on every core.
//!
//! A model that arrives at run time is checked once and then read in place:
//!
//! ```
//! # fn main() -> Result<(), Box<dyn core::error::Error>> {
//! # let bytes: &[u8] = include_bytes!("../examples/model.bin");
//! let model = infer_core::Model::load(bytes)?;
//! let verdict = model.predict(&[71.5, 1480.0])?;
//! assert!(verdict.is_positive() && verdict.probability() > 0.9);
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | load a `model.bin` | [`Model`], or [`FixedModel`] on a core with no float unit |
//! | load named classes, or an anomaly model | [`ClassModel`], [`AnomalyModel`] |
//! | load a model with windows, an alarm or smoothing | [`Stream`] |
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

mod alarm;
pub mod anomaly;
pub mod classes;
mod error;
pub mod format;
pub mod learn;
mod limit;
mod model;
pub mod network;
mod phi;
mod ramps;
mod reasons;
mod row;
mod score;
mod self_test;
#[cfg(feature = "embedded-storage")]
pub mod slots;
mod smoothing;
mod soft;
mod softmax;
pub mod storage;
mod stream;
pub mod window;

mod sealed {
    /// Keeps other crates from implementing a trait, so that it can gain items.
    pub trait Sealed {}
}

pub use alarm::{Alarm, Alarmed};
pub use anomaly::{AnomalyVerdict, Centres};
pub use classes::Classes;
pub use error::{InputError, LoadError};
pub use learn::{Learner, Lesson, OnlineWinnow};
pub use limit::{Limit, Limits};
pub use model::{
    AnomalyModel, ClassModel, Classifier, FixedModel, Limited, Model, Outcome, PlainModel,
    YesNoModel,
};
pub use network::{Network, Scale};
#[doc(hidden)]
pub use phi::{CUBICS, QUADRATICS};
pub use phi::{phi, phi_fixed, phi_table};
pub use ramps::{LoadedRamped, Ramped};
pub use reasons::{Reason, largest as reasons};
pub use row::{Lazy, Packed, Row, SetBits, level};
pub use score::features::Features;
pub use score::fixed::{Fixed, FixedTerm, FixedVerdict, IntegerHead, Link};
pub use score::float::{Float, FloatHead, Verdict};
pub use score::probit::{Probit, Term};
pub use score::rule::{Rule, Test};
pub use score::winnow::{Tables, Winnow};
pub use score::{Arithmetic, Baked, Scorer, Weights};
pub use smoothing::Smoothing;
pub use softmax::ClassVerdict;
pub use stream::{After, Level, Pushed, Stages, Stream, Streamed};
