//! Data as people record it: files and folders, their classes, their rate, and samples in order.

mod classes;
mod cutter;
mod files;
mod groups;
mod log;
mod rate;
mod reading;
mod store;

pub use classes::{ClassesFrom, for_model};
pub use cutter::{Cause, Cutter, Pace, Start};
pub use files::Files;
pub use groups::{Groups, Spans, group_files};
pub use log::{Facts, Intake, Log};
pub use rate::{Rate, check_direction, check_rate, differ};
pub use store::{Spill, Store, in_order};
