//! Columns that say when a row was logged.

use crate::read::{Layout, time, words};

/// The column that orders the rows.
#[derive(Debug, Clone)]
pub struct Clock {
    pub column: String,
    /// Whether it starts again, at a reboot or at midnight, so that the file's order is the true one.
    pub restarts: bool,
}

impl Clock {
    pub(super) fn new(layout: &Layout, column: usize) -> Self {
        let times: Vec<f64> =
            seconds(layout, column).chain(layout.sampled_numbers(column)).collect();
        Self {
            column: layout.names[column].clone(),
            restarts: !has_date(layout, column) && mostly_rises(&times, 1000),
        }
    }
}

fn seconds(layout: &Layout, column: usize) -> impl Iterator<Item = f64> {
    layout.sampled(column).filter_map(|cell| Some(time::parse(cell.as_bytes())?[0]))
}

/// Whether it moves forward in at least one row of `every`, and seldom back.
fn mostly_rises(values: &[f64], every: usize) -> bool {
    let steps = |test: fn(&f64, &f64) -> bool| {
        values.windows(2).filter(|two| test(&two[0], &two[1])).count()
    };
    steps(f64::lt) * every > values.len() && steps(f64::gt) * 20 <= steps(f64::lt)
}

fn all_within(values: &[f64], from: f64, to: f64) -> bool {
    !values.is_empty() && values.iter().all(|x| (from..to).contains(x))
}

/// Unix time, in seconds or a finer unit.
fn is_epoch(values: &[f64]) -> bool {
    [1.0, 1e3, 1e6, 1e9].iter().any(|unit| all_within(values, 9e8 * unit, 4.2e9 * unit))
}

/// A spreadsheet's count of days, or 20240131.
fn is_day_number(name: &str, values: &[f64]) -> bool {
    words::name_key(name).contains("date")
        && (all_within(values, 2e4, 8e4) || all_within(values, 1.9e7, 2.2e7))
}

pub(super) fn has_date(layout: &Layout, column: usize) -> bool {
    let values = layout.sampled_numbers(column);
    !seconds(layout, column).all(time::lacks_year)
        || is_epoch(&values)
        || is_day_number(&layout.names[column], &values)
}

pub(super) fn is_timestamp(layout: &Layout, column: usize) -> bool {
    let cells = || layout.sampled(column).take(40);
    if cells().filter(|cell| time::parse(cell.as_bytes()).is_some()).count() * 2 > cells().count() {
        return true;
    }
    let (name, values) = (&layout.names[column], layout.sampled_numbers(column));
    let moves = values.windows(2).filter(|two| two[0] != two[1]).count();
    let ordered = moves >= 2 && (values.is_sorted() || values.iter().rev().is_sorted());
    let key = words::name_key(name);
    let names_a_moment = words::has_word(name, &["timestamp", "datetime"])
        || ["timestamp", "unixtime"].contains(&&*key);
    let is_dated = words::has_word(name, &["ts", "date", "epoch", "utc", "at"]);
    let is_timed =
        words::has_word(name, &["time", "uptime", "millis", "micros", "tick", "ticks", "elapsed"])
            || ["t", "ms", "us", "sec", "secs", "seconds", "tms", "tus"].contains(&&*key);
    let is_frequency = ["hz", "freq"].iter().any(|word| key.contains(word));
    names_a_moment && !values.is_empty()
        || is_epoch(&values) && !is_frequency && (ordered || is_dated || is_timed)
        || is_dated && (ordered || is_day_number(name, &values))
        || (is_timed || is_dated) && mostly_rises(&values, 4)
}

/// Whether a terminal has put its own timestamp before a reading, as in `10:00:00.123 -> 48.1`.
pub(super) fn is_stamped_reading(cell: &str) -> bool {
    cell.split_once("->").or(cell.split_once(']')).is_some_and(|(stamp, reading)| {
        time::parse(stamp.trim().as_bytes()).is_some() && !reading.trim().is_empty()
    })
}
