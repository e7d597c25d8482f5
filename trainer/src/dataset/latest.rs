//! Finds the latest rows of a log.

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::Part;
use super::store::Store;
use crate::schema::Clock;
use crate::table::Bits;
use crate::text;

/// How to read a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// Calls `visit` with each labelled row's block, row and time, reading dates in one way. A row
/// with no usable time takes that of the row above, and is counted.
fn each_time(
    parts: &[Part],
    store: &Store,
    order: DateOrder,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<usize> {
    let (mut last, mut unusable) = (f64::NEG_INFINITY, 0);
    for (block, part) in parts.iter().enumerate() {
        store.with(block, |raw| {
            for row in part.train.rows() {
                let time = raw.times[row][order as usize];
                if time.is_nan() {
                    unusable += 1
                } else {
                    last = time
                }
                visit(block, row, last);
            }
        })?;
    }
    Ok(unusable)
}

/// The `count` latest labelled rows. Of rows with equal times, those further down are later.
pub(super) fn rows(
    parts: &[Part],
    store: &Store,
    count: usize,
    clock: &Clock,
    given: Option<DateOrder>,
) -> Result<Vec<Bits>> {
    if clock.restarts {
        return pick(parts, store, count, DateOrder::DayFirst, false);
    }
    let mut readings = Vec::new();
    for order in DateOrder::value_variants()
        .iter()
        .copied()
        .filter(|&order| given.is_none_or(|given| given == order))
    {
        let (mut last, mut rises, mut falls) = (None, false, false);
        let unusable = each_time(parts, store, order, |_, _, time| {
            let last = last.replace(time).unwrap_or(time);
            (rises, falls) = (rises || time > last, falls || time < last);
        })?;
        readings.push(((unusable, rises && falls), falls, order));
    }
    // The reading under which the dates are possible, and then in order, is the one meant.
    let best = readings.iter().map(|reading| reading.0).min();
    let mut chosen = Vec::new();
    for (_, falls, order) in readings.into_iter().filter(|reading| Some(reading.0) == best) {
        chosen.push(pick(parts, store, count, order, falls)?);
    }
    chosen.dedup();
    if chosen.len() > 1 {
        bail!(
            "the dates in column {} can be read in more than one way, which changes the latest rows; say which with --dates day-first, month-first or year-first",
            text::quoted(&clock.column)
        );
    }
    Ok(chosen.remove(0))
}

fn pick(
    parts: &[Part],
    store: &Store,
    count: usize,
    order: DateOrder,
    unsorted: bool,
) -> Result<Vec<Bits>> {
    let mut latest: Vec<Bits> = parts.iter().map(|part| part.test.clone()).collect();
    if unsorted {
        let mut times = Vec::new();
        each_time(parts, store, order, |block, row, time| {
            times.push((time, block as u32, row as u32))
        })?;
        let earlier = times.len() - count;
        times.select_nth_unstable_by(earlier, |a, b| {
            a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2)))
        });
        times[earlier..]
            .iter()
            .for_each(|&(_, block, row)| latest[block as usize].set(row as usize));
    } else {
        let all = parts
            .iter()
            .enumerate()
            .flat_map(|(block, part)| part.train.rows().map(move |row| (block, row)));
        let earlier = parts.iter().map(|part| part.train.count()).sum::<usize>() - count;
        all.skip(earlier).for_each(|(block, row)| latest[block].set(row));
    }
    Ok(latest)
}
