//! Finds the latest rows of a log.

use anyhow::{Result, bail};

use super::Part;
use super::store::Store;
use crate::read::words;
use crate::table::Bits;

/// How to read a date such as 01/02/2024.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Calls `visit` with each labelled row's block, row and time, reading dates in one way. A row
/// with no usable time takes that of the row above, and is counted.
fn each_time(
    parts: &[Part],
    store: &Store,
    order: DateOrder,
    mut visit: impl FnMut(usize, usize, f64),
) -> Result<usize> {
    let (mut last, mut unusable, mut days) = (f64::NEG_INFINITY, 0, 0.0);
    for (block, part) in parts.iter().enumerate() {
        store.with(block, |raw| {
            for row in part.train.rows() {
                let time = raw.times[row][order as usize];
                // A bare time of day that jumps from evening to morning has passed midnight.
                if (75_600.0..86_400.0).contains(&(last - days)) && time < 10_800.0 {
                    days += 86_400.0;
                }
                if time.is_nan() {
                    unusable += 1
                } else {
                    last = time + days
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
    column: &str,
    given: Option<DateOrder>,
) -> Result<Vec<Bits>> {
    let mut readings = Vec::new();
    for order in given.map_or(vec![DateOrder::DayFirst, DateOrder::MonthFirst], |order| vec![order])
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
            "the dates in column {} could have the day or the month first, which changes the latest rows; say which with --dates day-first or --dates month-first",
            words::quoted(column)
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
