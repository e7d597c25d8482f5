//! Columns that count or name things, and so say nothing about new data.

use std::collections::HashSet;

use crate::read::{Layout, words};

/// Too few rows show no pattern.
const LEAST_ROWS: usize = 8;

/// How surely a column's name says that it tells recordings or subjects apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdName {
    Surely,
    /// If its value stays the same over long stretches.
    Perhaps,
}

pub fn id_name(name: &str) -> Option<IdName> {
    const SURE: &str = "subject subj participant patient person user volunteer speaker session \
        recording trial experiment filename";
    const LIKELY: &str = "take run rep repetition file exp test sample series segment batch \
        gesture machine device unit serial id";
    let key = words::name_key(name);
    let mut stems = ["", "id", "no", "nr", "num", "number", "name", "index", "idx"]
        .into_iter()
        .filter_map(|ending| key.strip_suffix(ending));
    let is_in = |list: &str, stem: &str| list.split_whitespace().any(|word| word == stem);
    if stems.clone().any(|stem| is_in(SURE, stem)) {
        return Some(IdName::Surely);
    }
    stems.any(|stem| is_in(LIKELY, stem)).then_some(IdName::Perhaps)
}

pub(super) fn is_row_id(layout: &Layout, column: usize) -> bool {
    let name = &layout.names[column];
    let named = words::has_word(name, &["id", "uuid", "guid"])
        || ["index", "idx", "row", "rownames", "unnamed0", "serial", "serialnumber", "seq"]
            .contains(&&*words::name_key(name));
    let cells = || layout.sampled(column);
    named
        && cells().count() >= LEAST_ROWS
        && cells().collect::<HashSet<_>>().len() * 20 >= cells().count() * 19
        && layout.sampled_numbers(column).iter().all(|x| x.fract() == 0.0)
}

/// The usual step of values that rise at nearly every row, and mostly by about that much.
pub(super) fn steady_step(values: &[f64]) -> Option<f64> {
    let mut rises: Vec<f64> = values.windows(2).map(|two| two[1] - two[0]).collect();
    let steps = rises.len();
    rises.retain(|&step| step > 0.0);
    if values.len() < LEAST_ROWS || rises.len() * 10 < steps * 9 {
        return None;
    }
    rises.sort_by(f64::total_cmp);
    let usual = rises[rises.len() / 2];
    let is_whole = values.iter().all(|x| x.fract() == 0.0);
    // A counter skips a few when frames are lost.
    let slack = if is_whole && usual <= MOST_COUNTER_STEP { usual } else { usual / 10.0 };
    let steady = rises.iter().filter(|step| (*step - usual).abs() <= slack).count();
    (steady * 4 >= steps * 3).then_some(usual)
}

/// A column that rises by more at each row may be a setting that is being swept.
const MOST_COUNTER_STEP: f64 = 4.0;

/// A count of frames or rows, which may skip, wrap or start again.
pub(super) fn is_counter(layout: &Layout, column: usize) -> bool {
    let is_whole =
        |cell: &str| cell.bytes().all(|byte| byte.is_ascii_hexdigit() || b"x,.".contains(&byte));
    if !layout.sampled(column).take(LEAST_ROWS).all(is_whole) || layout.names.len() <= 2 {
        return false;
    }
    let counts =
        ["frame", "count", "counter", "cnt", "seq", "sequence", "packet", "sample", "index"];
    let is_named = || words::has_word(&layout.names[column], &counts);
    let values = layout.sampled_numbers(column);
    let always_rises = values.len() >= 8 * LEAST_ROWS && values.is_sorted_by(|a, b| a < b);
    // One that takes longer steps and starts again, as a tool's wear does, is a reading.
    let counts_rows = |step: f64| step == 1.0 || step <= MOST_COUNTER_STEP && values.is_sorted();
    values.iter().all(|x| x.fract() == 0.0)
        && (steady_step(&values).is_some_and(|step| counts_rows(step) || is_named())
            || always_rises && is_named())
}
