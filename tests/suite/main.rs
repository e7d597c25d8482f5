//! End-to-end tests: the `trainer` command, and `infer-core` on what it writes.

mod alarms;
mod articles;
mod captures;
mod classes;
mod commands;
mod device;
mod fitting;
mod format;
mod learning;
mod logs;
mod outputs;
mod pinned;
mod reading;
mod recordings;
mod released;
mod streams;
mod support;
mod trust;
mod updates;
