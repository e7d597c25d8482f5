//! Finds where recordings start: at a new file, a clock that starts again, blank lines or a gap.

use std::ops::Range;

use crate::read::Block;
use crate::read::time::{Instants, lacks_year};

/// Blank lines part recordings in a file that they cut into this many stretches,
const LEAST_STRETCHES: usize = 5;
/// most of them with this many rows.
const SEVERAL_ROWS: usize = 3;
/// A step of the clock that is over this many usual ones is a gap.
const GAP_STEPS: f64 = 5.0;
/// The usual step is the median of a file's first steps.
const JUDGED_STEPS: Range<usize> = 8..256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    File,
    Restart,
    Blank,
    /// It ends a recording only for windows.
    Gap,
}

/// A recording's first row, counted over all files.
#[derive(Debug, Clone, Copy)]
pub struct Start {
    pub row: usize,
    pub file: usize,
    pub cause: Cause,
}

/// How one file's clock ran, leaving out gaps and restarts.
#[derive(Debug, Clone, Default)]
pub struct Pace {
    pub steps: usize,
    pub elapsed: f64,
    /// The first steps that were forward.
    pub forward: Vec<f64>,
    /// How many steps were back, less four for each that was forward.
    backward: isize,
}

impl Pace {
    pub fn is_newest_first(&self) -> bool {
        self.backward >= JUDGED_STEPS.start as isize
    }

    pub fn usual_step(&self) -> Option<f64> {
        let mut steps = self.forward.clone();
        let middle = steps.len() / 2;
        (steps.len() >= JUDGED_STEPS.start)
            .then(|| *steps.select_nth_unstable_by(middle, f64::total_cmp).1)
    }
}

#[derive(Default)]
pub struct Cutter {
    /// The rows so far.
    rows: usize,
    file: Option<usize>,
    last_time: Option<Instants>,
    /// Where the current stretch between blank lines started.
    stretch: usize,
    /// The current file's blank lines, until they are enough to count.
    blanks: Vec<Start>,
    short_stretches: usize,
    blanks_count: bool,
    /// Blank lines in earlier blocks, which proved to count only later.
    pub late: Vec<Start>,
    pub paces: Vec<(usize, Pace)>,
}

/// The time from one row to the next. Where dates can be read in several ways, it is the
/// shortest step forward.
fn step(from: Instants, to: Instants) -> Option<f64> {
    let steps = to.into_iter().zip(from).map(|(to, from)| to - from).filter(|step| !step.is_nan());
    steps.min_by(|a, b| (*a < 0.0).cmp(&(*b < 0.0)).then(a.abs().total_cmp(&b.abs())))
}

impl Cutter {
    /// The recordings that start in the next block, in order.
    pub fn starts(&mut self, block: &Block, rows: usize, times: &[Instants]) -> Vec<Start> {
        let mut starts = Vec::new();
        for (file, span) in block.files().into_iter().filter(|(_, span)| !span.is_empty()) {
            let is_new = self.file.replace(file) != Some(file);
            if is_new {
                starts.push(Start { row: self.rows + span.start, file, cause: Cause::File });
                (self.stretch, self.last_time, self.blanks_count) =
                    (self.rows + span.start, None, false);
                self.blanks.clear();
                self.short_stretches = 0;
                self.paces.push((file, Pace::default()));
            }
            let after_blanks = &block.parsed.after_blanks;
            let [from, to] =
                [span.start, span.end].map(|edge| after_blanks.partition_point(|&row| row < edge));
            self.blank_lines(&after_blanks[from..to], file, &mut starts);
            if let Some(times) = times.get(span.clone()) {
                self.clock(times, self.rows + span.start, file, &mut starts);
            }
        }
        // A blank line that ends a block comes before the next block's first row.
        if let (Some(file), Some(&row)) =
            (self.file, block.parsed.after_blanks.last().filter(|&&row| row == rows))
        {
            self.blank_lines(&[row], file, &mut starts);
        }
        self.rows += rows;
        starts.sort_by_key(|start| (start.row, start.cause as u8));
        starts.dedup_by_key(|start| start.row);
        starts
    }

    fn blank_lines(&mut self, rows: &[usize], file: usize, starts: &mut Vec<Start>) {
        for row in rows.iter().map(|row| self.rows + row) {
            match row - std::mem::replace(&mut self.stretch, row) {
                0 => {}
                1..SEVERAL_ROWS => self.short_stretches += 1,
                _ => self.blanks.push(Start { row, file, cause: Cause::Blank }),
            }
        }
        let stretches = self.blanks.len() + 1;
        self.blanks_count |= stretches >= LEAST_STRETCHES.max(2 * self.short_stretches);
        if self.blanks_count {
            for start in self.blanks.drain(..) {
                if start.row < self.rows { self.late.push(start) } else { starts.push(start) }
            }
        }
    }

    fn clock(
        &mut self,
        times: &[Instants],
        first_row: usize,
        file: usize,
        starts: &mut Vec<Start>,
    ) {
        let Some((_, pace)) = self.paces.last_mut() else { return };
        let mut steps = Vec::with_capacity(times.len());
        for (&time, row) in
            times.iter().zip(first_row..).filter(|(time, _)| time.iter().any(|x| !x.is_nan()))
        {
            let last = self.last_time.replace(time);
            steps.extend(last.and_then(|last| Some((row, step(last, time)?, time[0]))));
        }
        let forward = steps.iter().map(|step| step.1).filter(|&step| step > 0.0);
        pace.forward.extend(forward.clone().take(JUDGED_STEPS.end - pace.forward.len()));
        let longest = pace.usual_step().map_or(f64::INFINITY, |usual| GAP_STEPS * usual);
        // Rows that are merely out of order, or newest first, are one recording.
        let falls = steps.iter().filter(|step| step.1 < 0.0).count();
        let rises = forward.count();
        let runs_forward = falls * 4 <= rises.max(pace.forward.len());
        pace.backward += falls as isize - 4 * rises as isize;
        for (row, step, time) in steps.into_iter().filter(|_| runs_forward) {
            if step < 0.0 && (lacks_year(time) || -step > longest) {
                starts.push(Start { row, file, cause: Cause::Restart });
            } else if step > longest {
                starts.push(Start { row, file, cause: Cause::Gap });
            } else {
                pace.steps += 1;
                pace.elapsed += step;
            }
        }
    }
}
