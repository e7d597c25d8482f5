//! Scores rows with `infer-core`, on the bytes of a model, and counts how it did.

mod clusters;
mod feed;
mod metrics;
mod ranking;
mod rows;
mod tally;

pub use feed::{Feed, Needs, Rows, Totals};
pub use metrics::{Confusion, Interval, Metrics, Share};
pub use rows::{Rounding, on_files, on_rows, rounding};
