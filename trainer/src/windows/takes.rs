//! The training samples on which features are chosen: all of them, or stretches of a large log.

use std::ops::Range;

use anyhow::Result;
use infer_core::{Limit, Test};

use super::MAX_WINDOW;
use super::pieces::Pieces;
use crate::dataset::wild::{self, Wild};
use crate::dataset::{Facts, Role};
use crate::recording::Log;
use crate::schema::{InputKind, Schema, UNLABELLED};

/// About the most readings that are held.
const MOST_READINGS: usize = 6 << 20;
/// A large log is cut into at least this many stretches.
const LEAST_STRETCHES: usize = 128;

/// Samples that follow each other.
pub struct Take {
    pub channels: Vec<Vec<f32>>,
    pub classes: Vec<u8>,
    pub folds: Vec<u8>,
    /// Whether it is all of a recording.
    pub is_whole: bool,
}

pub struct Takes {
    pub all: Vec<Take>,
    pub classes: usize,
}

/// The pieces of each take, and whether they are all of a recording.
fn stretches(pieces: &Pieces, longest: usize) -> Vec<(Range<usize>, bool)> {
    let (mut found, mut first) = (Vec::new(), 0);
    let is_test = |piece: usize| pieces.roles[piece] == Role::Test;
    for next in 1..=pieces.len() {
        let ends_recording = pieces.starts_recording(next);
        if ends_recording
            || is_test(next) != is_test(first)
            || pieces.starts[next] - pieces.starts[first] >= longest
        {
            if pieces.roles[first..next].contains(&Role::Train) {
                found.push((first..next, ends_recording && pieces.starts_recording(first)));
            }
            first = next;
        }
    }
    found
}

impl Takes {
    pub fn new(log: &Log, pieces: &Pieces, window: Option<usize>) -> Result<Self> {
        let (channels, classes) = (log.schema().inputs.len(), pieces.structure.class_count);
        let most = MOST_READINGS / channels;
        let longest = if log.facts.rows > most {
            (most / LEAST_STRETCHES).max(4 * window.unwrap_or(0))
        } else {
            usize::MAX
        };
        let mut found = stretches(pieces, longest);
        let span = |own: &Range<usize>| pieces.starts[own.start]..pieces.starts[own.end];
        let class = |own: &Range<usize>| usize::from(pieces.structure.classes[own.end - 1]);
        let mut totals = [0; 256];
        found.iter().for_each(|(own, _)| totals[class(own)] += span(own).len());
        if totals.iter().sum::<usize>() > most {
            let mut seen = [0; 256];
            found.retain(|(own, _)| {
                seen[class(own)] += 1;
                (seen[class(own)] - 1) % (totals[class(own)] * classes).div_ceil(most) == 0
            });
        }

        let take = |(own, is_whole): &(Range<usize>, bool)| {
            let each = |values: &[u8]| {
                own.clone()
                    .flat_map(|piece| vec![values[piece]; span(&(piece..piece + 1)).len()])
                    .collect()
            };
            Take {
                channels: vec![Vec::new(); channels],
                classes: each(&pieces.structure.classes),
                folds: each(&pieces.folds),
                is_whole: *is_whole,
            }
        };
        let mut all: Vec<Take> = found.iter().map(take).collect();
        log.each_frame(|first, frame| {
            let from = found.partition_point(|(own, _)| span(own).end <= first);
            let within = found[from..]
                .iter()
                .map(|(own, _)| span(own))
                .take_while(|span| span.start < first + frame.rows);
            let columns: Vec<_> = (0..channels).map(|channel| frame.numbers(channel)).collect();
            for (take, span) in all[from..].iter_mut().zip(within) {
                let rows = span.start.saturating_sub(first)..(span.end - first).min(frame.rows);
                take.channels
                    .iter_mut()
                    .zip(&columns)
                    .for_each(|(own, column)| own.extend(&column[rows.clone()]));
            }
        })?;
        Ok(Self { all, classes })
    }

    /// One channel's readings in every take.
    pub fn readings(&self, channel: usize) -> impl Iterator<Item = f32> + Clone {
        self.all.iter().flat_map(move |take| &take.channels[channel]).copied()
    }

    /// The `declared` codes for a missing sample, and those that the samples show.
    pub fn codes(&self, schema: &Schema, mut declared: Vec<Limit>) -> Vec<Limit> {
        for channel in (0..schema.inputs.len())
            .filter(|&channel| schema.inputs[channel].kind == InputKind::Number)
        {
            let readings: Vec<f32> = self.readings(channel).collect();
            let found =
                wild::limits_of(channel, &readings, crate::table::extremes(&readings).into());
            let is_new = |limit: &Limit| {
                !declared
                    .iter()
                    .any(|known| known.inputs().contains(&channel) && known.cut() == limit.cut())
            };
            let new: Vec<Limit> = found
                .into_iter()
                .filter(|limit| limit.test() == Test::Is && is_new(limit))
                .collect();
            declared.extend(new);
        }
        declared
    }

    /// Makes the schema's codes missing, as the device will.
    pub fn apply(&mut self, schema: &mut Schema, facts: &mut Facts) {
        for (channel, limit) in schema
            .limits
            .iter()
            .flat_map(|limit| limit.inputs().map(move |channel| (channel, limit)))
        {
            let readings = self.all.iter_mut().flat_map(|take| &mut take.channels[channel]);
            let rows = readings
                .filter(|reading| **reading == limit.cut())
                .map(|reading| *reading = f32::NAN)
                .count();
            let input = &mut schema.inputs[channel];
            input.optional = true;
            facts.wild.extend((rows > 0).then(|| Wild {
                name: input.name.clone(),
                value: limit.cut(),
                counts_as: "missing",
                rows,
            }));
        }
    }

    /// Whether every reading is an `i16`.
    pub fn are_short(&self) -> bool {
        self.all
            .iter()
            .flat_map(|take| take.channels.iter().flatten())
            .all(|&reading| f32::from(reading as i16) == reading)
    }

    /// Rising lengths, each about twice the last, up to what a class's usual run can fill.
    pub fn windows_to_try(&self) -> Vec<usize> {
        const SHORTEST: usize = 4;
        const MOST_TRIED: usize = 7;
        /// With fewer windows of a class than this, there is too little to fit on.
        const LEAST_WINDOWS: usize = 24;
        let mut runs = vec![Vec::new(); self.classes];
        for run in self
            .all
            .iter()
            .flat_map(|take| take.classes.chunk_by(|a, b| a == b))
            .filter(|run| run[0] != UNLABELLED)
        {
            runs[usize::from(run[0])].push(run.len());
        }
        runs.retain(|runs| !runs.is_empty());
        runs.iter_mut().for_each(|runs| runs.sort_unstable());
        let usual = runs.iter().map(|runs| runs[runs.len() / 2]).min().unwrap_or(0);
        let is_enough = |window: usize| {
            let count = |runs: &Vec<usize>| -> usize {
                runs.iter().map(|run| (2 * run / window).max(2) - 1).sum()
            };
            let scarce = runs.iter().filter(|runs| count(runs) < LEAST_WINDOWS).count();
            // A class of a few short takes must not hold the others to a far shorter window.
            scarce == 0 || 2 * scarce <= runs.len() && 2 * window <= 3 * usual
        };
        let mut lengths: Vec<usize> =
            (SHORTEST.ilog2()..=MAX_WINDOW.ilog2()).map(|power| 1 << power).collect();
        // A window may reach back over a few changes of class, but not beyond its recording.
        let mut all: Vec<usize> = self.all.iter().map(|take| take.classes.len()).collect();
        all.sort_unstable();
        let longest = (2 * all.get(all.len() / 2).unwrap_or(&0) / 3).min(3 * usual);
        lengths.retain(|&window| window <= longest && is_enough(window));
        // Where each recording is one take of a gesture, a window may hold all of it.
        let mut takes: Vec<usize> =
            self.all.iter().filter(|take| take.is_whole).map(|take| take.classes.len()).collect();
        takes.sort_unstable();
        let are_takes = runs.iter().all(|runs| runs.len() >= LEAST_WINDOWS / 3);
        let whole =
            takes.get(takes.len() * 9 / 10).filter(|&&length| are_takes && length <= 2 * usual);
        lengths.extend(whole.filter(|length| (SHORTEST..=MAX_WINDOW).contains(length)));
        lengths.split_off(lengths.len().saturating_sub(MOST_TRIED))
    }
}
