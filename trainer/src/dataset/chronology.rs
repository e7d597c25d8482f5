//! Puts a log's rows in the order of its clock.

use anyhow::Result;
use clap::ValueEnum;

use super::split::Chronology;
use crate::read::time::DateOrder;
use crate::recording::Log;

/// Calls `visit` with each row's time, reading dates in one way. A row with no usable time takes
/// that of the row above, and is counted.
fn each_time(log: &Log, order: DateOrder, mut visit: impl FnMut(f64)) -> Result<usize> {
    let (mut last, mut unusable) = (f64::NEG_INFINITY, 0);
    for block in 0..log.store.len() {
        log.store.with(block, |raw| {
            for time in raw.times.iter().map(|instants| instants[order as usize]) {
                unusable += usize::from(time.is_nan());
                last = if time.is_nan() { last } else { time };
                visit(last);
            }
        })?;
    }
    Ok(unusable)
}

pub(super) fn of(log: &Log, given: Option<DateOrder>) -> Result<Option<Chronology>> {
    let Some(clock) = &log.clock else { return Ok(None) };
    let mut chronology = Chronology { clock: clock.name.clone(), orders: Vec::new() };
    if clock.restarts {
        return Ok(Some(Chronology { orders: vec![None], ..chronology }));
    }
    let mut readings = Vec::new();
    for &order in DateOrder::value_variants()
        .iter()
        .filter(|&&order| given.is_none_or(|given| given == order))
    {
        let (mut last, mut rises, mut falls) = (None, false, false);
        let unusable = each_time(log, order, |time| {
            let last = last.replace(time).unwrap_or(time);
            (rises, falls) = (rises || time > last, falls || time < last);
        })?;
        readings.push(((unusable, rises && falls), falls, order));
    }
    // The reading under which the dates are possible, and then in order, is the one meant.
    let best = readings.iter().map(|reading| reading.0).min();
    for (_, falls, order) in readings.into_iter().filter(|reading| Some(reading.0) == best) {
        chronology.orders.push(falls.then(|| sorted(log, order)).transpose()?);
        chronology.orders.dedup();
    }
    Ok(Some(chronology))
}

/// Of rows with equal times, those further down are later.
fn sorted(log: &Log, order: DateOrder) -> Result<Vec<u32>> {
    let mut times = Vec::new();
    each_time(log, order, |time| times.push(time))?;
    let mut rows: Vec<u32> = (0..times.len() as u32).collect();
    rows.sort_by(|&a, &b| times[a as usize].total_cmp(&times[b as usize]));
    Ok(rows)
}
