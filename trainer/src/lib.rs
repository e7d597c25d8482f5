//! Fits Winnow and probit classifiers for `infer-core` to run. This is the inside of the
//! `trainer` command, which is the stable interface; `docs/architecture.md` maps the modules.

#![deny(unsafe_code)]

pub mod cli;
pub mod dataset;
pub mod design;
pub mod evaluate;
pub mod export;
pub mod fit;
pub mod model;
mod output;
pub mod pipeline;
mod progress;
pub mod read;
pub mod recording;
mod report;
pub mod schema;
pub mod summary;
pub mod table;
mod text;
pub mod windows;
