//! From data files to a model file and its summaries.

pub mod builtin;
mod run;

pub use run::{Run, assemble};
