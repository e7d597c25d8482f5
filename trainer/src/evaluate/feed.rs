//! New files' rows as a model's readings, a block at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use infer_core::InputError;

use crate::dataset::wild;
use crate::model::Saved;
use crate::progress;
use crate::read::{Block, Hints, Layout, Mode, Reader};
use crate::recording::{self, Cutter, Files};
use crate::schema::{Binding, Clock, Finder, Form, Judge, Schema, UNLABELLED};
use crate::table::{Bits, Frame};
use crate::text::{self, quoted};

/// Files that are open, and bound to a model's inputs.
pub struct Feed<'a> {
    binder: Binder<'a>,
    first: Reader,
}

/// What turns any of the files' blocks into rows.
struct Binder<'a> {
    files: &'a Files,
    schema: Schema,
    /// Whether the schema's names are real.
    named: bool,
    /// Whether the model tests for levels, which have no spelling without names.
    tests_levels: bool,
    /// Codes that count as missing in these files, beyond the model's own.
    codes: Vec<f32>,
    /// The class that each file has by its name or folder, where labels are needed.
    classes: Option<Vec<Option<String>>>,
    /// Whether the model depends on the rows' order, and on what rate.
    timing: Option<Option<f64>>,
}

/// One block.
pub struct Rows<'a> {
    pub frame: Frame,
    /// With no label asked for, every row has class 0.
    pub classes: Vec<u8>,
    /// Each file that has rows here.
    pub files: Vec<(usize, Range<usize>)>,
    /// Where the first row lies in its file.
    pub first_line: usize,
    /// The row that follows each line of nothing but separators.
    pub empties: Vec<usize>,
    /// Such lines that ended the block before. These two are known only when it is finished.
    pub earlier_empties: usize,
    /// The rows that start a recording, for a model that depends on their order.
    pub starts: Vec<usize>,
    faults: BTreeMap<usize, String>,
    unknown: BTreeMap<(usize, String), usize>,
    schema: &'a Schema,
}

#[derive(Debug, Clone, Default)]
pub struct Totals {
    pub rows: usize,
    pub unlabelled: usize,
    pub unscored: usize,
    /// For each input with levels that training never saw, in how many rows, and some of them.
    unknown: BTreeMap<usize, (usize, Vec<String>)>,
}

impl Rows<'_> {
    /// The rows that have no known fault.
    pub fn sound(&self) -> Bits {
        Bits::all(self.frame.rows)
            .without(&Bits::from_rows(self.frame.rows, self.faults.keys().copied()))
    }

    /// Those of them that have a label.
    pub fn usable(&self) -> Bits {
        self.sound().and(&Bits::matching(&self.classes, |class| class != UNLABELLED))
    }

    /// Each row's file.
    pub fn file_of_each(&self) -> Vec<u32> {
        self.files.iter().flat_map(|(file, rows)| rows.clone().map(|_| *file as u32)).collect()
    }

    /// Records that the device refused a row.
    pub fn refuse(&mut self, row: usize, error: InputError) {
        let column = |input: u16| quoted(&self.schema.inputs[usize::from(input)].name);
        let reason = match error {
            InputError::Missing { input } => format!(
                "column {}: it is blank, and training saw no blank there; fill it in, \
                 or train on rows that have some",
                column(input)
            ),
            InputError::OutOfRange { input } => {
                format!(
                    "column {}: the reading is too large for the model's arithmetic",
                    column(input)
                )
            }
            other => other.to_string(),
        };
        self.faults.insert(row, reason);
    }
}

impl Totals {
    fn add(&mut self, rows: Rows, block: &Block) {
        let fault = |(&row, why): (&usize, &String)| format!("{}: {why}", block.whereabouts(row));
        let faults: Vec<String> = rows.faults.iter().map(fault).collect();
        if !faults.is_empty() {
            progress::note(faults.join("\n"));
        }
        self.rows += rows.frame.rows;
        self.unscored += faults.len();
        self.unlabelled += rows.frame.rows - rows.usable().count() - faults.len();
        for ((input, level), count) in rows.unknown {
            let (total, levels) = self.unknown.entry(input).or_default();
            *total += count;
            if levels.len() < 6 && !levels.contains(&quoted(&level)) {
                levels.push(quoted(&level));
            }
        }
    }

    fn note_unknown_levels(&self, schema: &Schema) {
        for (&input, (count, levels)) in &self.unknown {
            progress::note(format!(
                "note: column {} has a level that training never saw in {} ({}); \
                 such a level counts as none of the known ones",
                quoted(&schema.inputs[input].name),
                text::counted(*count, "row"),
                levels.join(", ")
            ));
        }
    }
}

/// What a command asks of the files.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    pub labels: bool,
    /// The class of rows whose label is blank.
    pub unlabelled: Option<String>,
}

impl<'a> Feed<'a> {
    /// Opens the first file, and checks that it has what the model needs.
    pub fn new(files: &'a Files, hints: &Hints, saved: &Saved, needs: &Needs) -> Result<Self> {
        let mut feed = Self::of_schema(files, hints, saved.schema(), needs)?;
        feed.binder.named = saved.named;
        feed.binder.tests_levels = saved.model.bits.tests_levels();
        feed.binder.timing = saved.timing();
        feed.binder.bind(&feed.first)?;
        if !saved.named && feed.first.layout.has_header {
            progress::note(
                "note: this model has no names, so columns are taken in their order, \
                 and a label is its class's index",
            );
        }
        Ok(feed)
    }

    /// Refuses files that a model with this schema could not be tested on.
    pub fn check(files: &Files, hints: &Hints, schema: &Schema) -> Result<()> {
        if !files.sources[0].can_reopen() {
            return Ok(());
        }
        let feed =
            Feed::of_schema(files, hints, schema, &Needs { labels: true, unlabelled: None })?;
        feed.binder.bind(&feed.first).map(drop)
    }

    fn of_schema(files: &'a Files, hints: &Hints, schema: &Schema, needs: &Needs) -> Result<Self> {
        let mut schema = schema.clone();
        schema.missing.extend(hints.missing_words());
        if let Some(class) = &needs.unlabelled {
            let found = Judge::new(&schema.target).of_word(class);
            schema.target.blank = Some(
                found.with_context(|| format!("--unlabelled {}", schema.target.refusal(class)))?,
            );
        }
        let hints = Hints {
            names: schema.names().collect(),
            missing: schema.missing.clone(),
            ..hints.clone()
        };
        let binder = Binder {
            files,
            named: true,
            tests_levels: false,
            codes: Vec::new(),
            classes: needs.labels.then(|| recording::for_model(files, &schema.target)),
            timing: None,
            schema,
        };
        Ok(Self { binder, first: files.open(&hints)? })
    }

    /// Makes these numbers missing too.
    pub fn with_codes(mut self, codes: Vec<f32>) -> Self {
        self.binder.codes = codes;
        self
    }

    /// Whether this is one healthy log for an anomaly model, with at most one other.
    pub(super) fn is_one_log(&self) -> bool {
        self.binder.schema.target.form == Form::Anomaly && self.binder.files.sources.len() <= 2
    }

    /// Runs `prepare` on blocks in parallel and `finish` on them in order. Rows that cannot be
    /// scored, and levels that training never saw, are reported on standard error.
    pub fn each<T>(
        self,
        prepare: impl Fn(&mut Rows) -> T + Sync,
        mut finish: impl FnMut(&mut Rows, T) -> Result<()> + Send,
    ) -> Result<Totals> {
        let (mut totals, mut cutter, mut empties) =
            (Totals::default(), Cutter::default(), Empties::default());
        let (binder, mut next) = (&self.binder, Some(self.first));
        while let Some(reader) = next {
            let (binding, layout) = (binder.bind(&reader)?, reader.layout.clone());
            let mut modes = binding.modes(layout.names.len(), binder.classes.is_some());
            let clock = binder.timing.and_then(|_| Clock::find(&layout, &modes));
            clock
                .iter()
                .filter_map(|clock| clock.column)
                .for_each(|column| modes[column] = Mode::Time);
            let prepare = |block: &mut Block| {
                let mut rows = binder.rows(block, &binding, &layout)?;
                let prepared = prepare(&mut rows);
                Ok((rows, prepared))
            };
            next = reader.each_block(&modes, prepare, |block, (mut rows, prepared)| {
                rows.earlier_empties = empties.carry(&rows, &block);
                if let Some(rate) = binder.timing {
                    let starts = cutter.starts(&block, rows.frame.rows, &block.parsed.raw.times);
                    rows.starts = starts.iter().map(|start| start.row - totals.rows).collect();
                    binder.check_paces(&mut cutter, clock.as_ref(), rate)?;
                }
                finish(&mut rows, prepared)?;
                totals.add(rows, &block);
                Ok(())
            })?;
        }
        totals.note_unknown_levels(&binder.schema);
        Ok(totals)
    }
}

impl Binder<'_> {
    fn bind(&self, reader: &Reader) -> Result<Binding> {
        let bind = || {
            let is_index =
                |(name, at): (&String, usize)| *name == format!("c{at}") || name == "label";
            // Nothing says which level has which index, so a log's own codes would be misread.
            ensure!(
                self.named
                    || !self.tests_levels
                    || reader.layout.names.iter().zip(1..).all(is_index),
                "the model has no names for its categories' levels; \
                 use the file that `fit` wrote, or give each level's index in a file with no header"
            );
            let binding = Binding::new(self.schema.clone(), &reader.layout, self.named)?;
            self.class_of(reader.file(), &binding, &reader.layout)?;
            anyhow::Ok(binding)
        };
        bind().context(reader.name.clone())
    }

    /// The class of all a file's rows, unless its label column or nothing is needed.
    fn class_of(&self, file: usize, binding: &Binding, layout: &Layout) -> Result<Option<u8>> {
        let (target, Some(classes)) = (&self.schema.target, &self.classes) else { return Ok(None) };
        let column = quoted(&target.column);
        match &classes[file] {
            _ if binding.label_column.is_some() && self.files.given[file].is_none() => Ok(None),
            Some(name) => {
                Judge::new(target).of_word(name).map(Some).with_context(|| target.refusal(name))
            }
            None if target.from_names => bail!(
                "neither its folder nor its name is one of the model's classes, {}; \
                 give it as CLASS=PATH, or add a column {column}",
                text::listed(target.classes.iter().map(|class| quoted(class)), 12)
            ),
            None => {
                Finder::new(&layout.names).find(&target.column).context("the label is needed")?;
                bail!("there is no column for the label, {column}; add it")
            }
        }
    }

    fn rows<'s>(
        &'s self,
        block: &mut Block,
        binding: &Binding,
        layout: &Layout,
    ) -> Result<Rows<'s>> {
        let files = block.files();
        let first_line =
            if block.parsed.places.is_empty() { 0 } else { block.place(0).line as usize };
        let mut raw = std::mem::take(&mut block.parsed.raw);
        block.parsed.raw.times = std::mem::take(&mut raw.times);
        let mut classes = vec![0; raw.rows];
        if let Some(column) = binding.label_column.filter(|_| self.classes.is_some()) {
            let labels = binding.labels(&raw);
            if let Some(row) =
                labels.stray.filter(|&row| self.files.given[block.place(row).file].is_none())
            {
                let refusal = self.schema.target.refusal(&block.spelling(row, column));
                let name = quoted(&layout.names[column]);
                bail!(
                    "{}, column {name}: {refusal}; correct it or blank it",
                    block.whereabouts(row)
                );
            }
            classes = labels.classes;
        }
        for (file, rows) in &files {
            let class = self.class_of(*file, binding, layout);
            let class = class.with_context(|| self.files.sources[*file].name.clone())?;
            class.into_iter().for_each(|class| classes[rows.clone()].fill(class));
        }
        let mut bound = binding.readings(raw);
        bound.faults.extend(block.parsed.faults.drain(..));
        bound.frame.limit(&wild::declared(&self.schema, &self.codes));
        let has_row_below = |&(file, row): &(usize, usize)| {
            files.iter().any(|(other, rows)| *other == file && row < rows.end)
        };
        let empties =
            block.empty_rows().into_iter().filter(has_row_below).map(|(_, row)| row).collect();
        Ok(Rows {
            frame: bound.frame,
            classes,
            files,
            empties,
            earlier_empties: 0,
            first_line,
            starts: Vec::new(),
            faults: bound.faults,
            unknown: bound.unknown,
            schema: &self.schema,
        })
    }

    fn check_paces(
        &self,
        cutter: &mut Cutter,
        clock: Option<&Clock>,
        rate: Option<f64>,
    ) -> Result<()> {
        if let Some(clock) = clock {
            for (file, pace) in &cutter.paces {
                let name = &self.files.sources[*file].name;
                recording::check_direction(pace, clock, name)?;
                rate.map_or(Ok(()), |rate| recording::check_rate(pace, clock, name, rate))?;
            }
        }
        cutter.paces.drain(..cutter.paces.len().saturating_sub(1));
        Ok(())
    }
}

/// Lines of nothing but separators that end a block. They are rows only if their file goes on.
#[derive(Default)]
struct Empties {
    file: usize,
    count: usize,
}

impl Empties {
    /// Returns how many come before this block's first row.
    fn carry(&mut self, rows: &Rows, block: &Block) -> usize {
        let goes_on =
            rows.files.first().is_some_and(|(file, rows)| *file == self.file && !rows.is_empty());
        let due = if goes_on { std::mem::take(&mut self.count) } else { 0 };
        if let Some((file, span)) = rows.files.last() {
            let waiting = if *file == self.file { self.count } else { 0 };
            let ending = block.empty_rows().into_iter().filter(|&empty| empty == (*file, span.end));
            *self = Self { file: *file, count: waiting + ending.count() };
        }
        due
    }
}
