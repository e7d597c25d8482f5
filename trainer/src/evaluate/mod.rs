//! Scores rows with `infer-core`, on the bytes of a model, and counts how it did.

mod clips;
mod clusters;
mod events;
mod feed;
mod metrics;
mod ranking;
mod replay;
mod rows;
mod streams;
mod tally;

pub use clips::{Clips, Played};
pub use events::{Events, Setting, Track, Unheard};
pub use feed::{Feed, Needs, Rows, Totals};
pub use metrics::{Confusion, Interval, Metrics, Share};
pub use replay::{Moment, Replay};
pub use rows::{Rounding, on_files, on_rows, rounding};
pub use streams::{Flips, each_in_order};
