//! From data files to a model file and its summaries.

pub mod builtin;
mod front;
mod request;
mod run;
mod units;

pub use request::Request;
pub use run::{Run, assemble};
