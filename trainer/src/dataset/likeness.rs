//! Whether rows are independent: neighbours that are alike, and rows that are copies.

use std::hash::{BuildHasher, Hasher};

use anyhow::Result;
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::Frames;
use crate::schema::UNLABELLED;
use crate::table::{Cells, Frame};

/// Neighbours are alike above this rank correlation within a class.
const ALIKE: f64 = 0.5;
/// The most rows of a class, and the most inputs, that are judged.
const JUDGED_ROWS: usize = 2048;
const JUDGED_INPUTS: usize = 64;
const JUDGED_FRAMES: usize = 4;

/// Each value's rank less the mean one. Ties share theirs.
fn centred_ranks(values: &[f32]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = (2 * below + tied.len()) as f64 / 2.0 - values.len() as f64 / 2.0;
        tied.iter().for_each(|&at| ranks[at] = rank);
        below += tied.len();
    }
    ranks
}

/// The correlation of each value's rank with the next one's, if chance cannot explain it.
fn sure_correlation(values: &[f32], tests: usize) -> Option<f64> {
    // A table that is sorted by this column says nothing of how it was recorded.
    if values.is_sorted() || values.iter().rev().is_sorted() {
        return None;
    }
    let ranks = centred_ranks(values);
    let squares: f64 = ranks.iter().map(|rank| rank * rank).sum();
    let correlation = ranks.windows(2).map(|two| two[0] * two[1]).sum::<f64>() / squares;
    // A bit that is seldom set has less to say than its count of rows.
    let telling_rows = squares * squares / ranks.iter().map(|rank| rank.powi(4)).sum::<f64>();
    let evidence = correlation * correlation * (2.0 * telling_rows).min(values.len() as f64);
    (evidence > 9.0 + 2.0 * (tests as f64).ln()).then_some(correlation.abs())
}

/// Whether this is a sorted table of distinct cases. A log whose neighbours were as alike would
/// often repeat a row.
fn lists_each_case_once(frame: &Frame, by_class: &[Vec<usize>]) -> bool {
    const EXPECTED_REPEATS: f64 = 5.0;
    let pairs: Vec<&[usize]> = by_class.iter().flat_map(|rows| rows.windows(2)).collect();
    let (mut repeats, mut expected) = (pairs.clone(), pairs.len() as f64);
    for input in 0..frame.inputs {
        let readings = frame.numbers(input);
        let is_equal = |two: &&[usize]| readings[two[0]].to_bits() == readings[two[1]].to_bits();
        expected *=
            pairs.iter().copied().filter(is_equal).count() as f64 / pairs.len().max(1) as f64;
        repeats.retain(is_equal);
        if expected < EXPECTED_REPEATS {
            return false;
        }
    }
    repeats.is_empty()
}

/// The input in which a class's neighbouring rows are most alike, if they are in any.
pub(super) fn alike_input(frames: &Frames, classes: &[u8]) -> Result<Option<usize>> {
    let mut best = (ALIKE, None);
    for index in (0..frames.len()).step_by(frames.len().div_ceil(JUDGED_FRAMES)) {
        let frame = frames.get(index)?;
        let mut by_class = vec![Vec::new(); UNLABELLED.into()];
        for (row, &class) in classes[frames.span(index)].iter().enumerate() {
            let rows = by_class.get_mut(usize::from(class)).filter(|rows| rows.len() < JUDGED_ROWS);
            rows.into_iter().for_each(|rows| rows.push(row));
        }
        by_class.retain(|rows| !rows.is_empty());
        if lists_each_case_once(&frame, &by_class) {
            continue;
        }
        let inputs: Vec<usize> =
            (0..frame.inputs).step_by(frame.inputs.div_ceil(JUDGED_INPUTS)).collect();
        let likeness = |&input: &usize| {
            let readings = frame.numbers(input);
            let of_class = |rows: &Vec<usize>| {
                let present = rows.iter().map(|&row| readings[row]).filter(|x| !x.is_nan());
                sure_correlation(&present.collect::<Vec<_>>(), inputs.len() * by_class.len())
            };
            (by_class.iter().filter_map(of_class).fold(0.0, f64::max), Some(input))
        };
        // The transpose is made once, and not by every thread.
        frame.values(0);
        let found: Vec<_> = inputs.par_iter().map(likeness).collect();
        best =
            found.into_iter().fold(best, |best, found| if found.0 > best.0 { found } else { best });
    }
    Ok(best.1)
}

/// Whether two of `rows` rows could be equal by chance, as they can in a few bits or codes.
fn may_coincide(frame: &Frame, rows: usize) -> bool {
    if matches!(frame.cells, Cells::Sparse(..)) {
        return true;
    }
    let mut chance = 1.0;
    for input in 0..frame.inputs {
        let mut values = frame.numbers(input)[..frame.rows.min(JUDGED_ROWS / 2)].to_vec();
        values.sort_unstable_by(f32::total_cmp);
        let tied = values.chunk_by(|a, b| a.to_bits() == b.to_bits());
        let share = |tied: &[f32]| tied.len() as f64 / values.len() as f64;
        let ties: f64 = tied.map(|tied| share(tied).powi(2)).sum();
        // Bits and codes follow each other too closely to count in full.
        chance *= if ties > 0.05 { ties.powf(0.25) } else { ties };
        if chance * rows as f64 <= 0.05 {
            return false;
        }
    }
    true
}

fn row_hashes(frame: &Frame) -> Vec<u64> {
    let mut hashes = vec![0u64; frame.rows];
    for input in 0..frame.inputs {
        for (hash, x) in hashes.iter_mut().zip(frame.numbers(input).iter()) {
            let mut hasher = FixedState::with_seed(*hash).build_hasher();
            hasher.write_u32(x.to_bits());
            *hash = hasher.finish();
        }
    }
    hashes
}

/// Each labelled row that repeats an earlier one of its class, with that earlier row.
pub(super) fn copies(frames: &Frames, classes: &[u8]) -> Result<Vec<(u32, u32)>> {
    if may_coincide(&*frames.get(0)?, classes.len()) {
        return Ok(Vec::new());
    }
    // A row's number takes the low bits of its hash, so that one sort brings copies together.
    let row_bits = classes.len().next_power_of_two().ilog2();
    let mut keys = Vec::with_capacity(classes.len());
    frames.fold(
        |frame, _| row_hashes(frame),
        |hashes| {
            let rows = hashes.into_iter().zip(keys.len()..);
            keys.extend(
                rows.map(|(hash, row)| (hash ^ u64::from(classes[row])) << row_bits | row as u64),
            );
        },
    )?;
    keys.par_sort_unstable();
    let row = |key: &u64| (key % (1 << row_bits)) as u32;
    let mut counts = [0; 256];
    classes.iter().for_each(|&class| counts[usize::from(class)] += 1);
    let mut copies = Vec::new();
    for equal in
        keys.chunk_by(|a, b| a >> row_bits == b >> row_bits).filter(|equal| equal.len() > 1)
    {
        let class = classes[row(&equal[0]) as usize];
        // A row that makes up much of its class, such as all zeros at rest, will be seen again.
        let is_a_state = equal.len() > 4 && 4 * equal.len() > counts[usize::from(class)];
        if class != UNLABELLED && !is_a_state {
            copies.extend(equal[1..].iter().map(|copy| (row(copy), row(&equal[0]))));
        }
    }
    Ok(copies)
}
