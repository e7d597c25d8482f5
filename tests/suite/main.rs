//! End-to-end tests: the `trainer` command, and `infer-core` on what it writes.

mod articles;
mod commands;
mod device;
mod fitting;
mod format;
mod learning;
mod logs;
mod pinned;
mod reading;
mod released;
mod support;
mod updates;
