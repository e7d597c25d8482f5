//! Reads every file into the first one's columns.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::{Cutter, Files, Intake, Start, Store};
use crate::read::{Block, Format, Hints, Layout, Mode, RawColumn, Reader};
use crate::schema::{Finder, Plan, Survey, Tallies, Use};
use crate::text::quoted;

/// All the rows, and what they turned out to hold.
pub(super) struct Read {
    pub survey: Survey,
    pub store: Store,
    pub starts: Vec<Start>,
    pub cutter: Cutter,
}

/// Classes that files give their rows, in a column that the files have or in one after theirs.
pub(super) struct Naming {
    pub column: usize,
    pub classes: Vec<Option<String>>,
}

pub(super) struct Table<'a> {
    pub files: &'a Files,
    /// The first file's.
    pub layout: &'a Layout,
    pub plan: &'a Plan,
    pub naming: Option<&'a Naming>,
    pub intake: &'a Intake,
    pub hints: &'a Hints,
}

impl Table<'_> {
    pub fn read(&self, first: Reader) -> Result<Read> {
        let names = self.files.sources.iter().map(|source| source.name.clone());
        let mut read = Read {
            survey: Survey::new(self.plan.modes.len(), names.collect()),
            store: Store::new(self.intake.memory),
            starts: Vec::new(),
            cutter: Cutter::default(),
        };
        let (mut next, blanks) = (Some(first), self.hints.missing_words());
        let mut all_names = BTreeSet::new();
        while let Some(reader) = next {
            let order = self.order(&reader)?;
            if !self.intake.choices.ignore.is_empty() {
                all_names.extend(reader.layout.names.iter().cloned());
            }
            let mut modes = vec![Mode::Skip; reader.layout.names.len()];
            for (&at, &mode) in order.iter().zip(&self.plan.modes) {
                at.into_iter().for_each(|at| modes[at] = mode);
            }
            let prepare = |block: &mut Block| {
                self.arrange(block, &order, &blanks);
                Ok(Tallies::of(&block.parsed.raw, self.plan))
            };
            next = reader.each_block(&modes, prepare, |mut block, tallies| {
                read.survey.add(&mut block, tallies, self.plan, &order)?;
                let raw = &mut block.parsed.raw;
                if self.plan.clock.is_none() {
                    raw.times.clear();
                } else {
                    raw.times.resize(raw.rows, [f64::NAN; 3]);
                }
                let raw = std::mem::take(raw);
                read.starts.extend(read.cutter.starts(&block, raw.rows, &raw.times));
                if raw.rows == 0 { Ok(()) } else { read.store.push(raw) }
            })?;
        }
        if self.files.are_several() && self.layout.format != Format::Svmlight {
            Finder::new(&Vec::from_iter(all_names))
                .find_all(&self.intake.choices.ignore, "--ignore")?;
        }
        read.starts.append(&mut read.cutter.late);
        read.starts.retain(|start| start.row < read.survey.rows);
        read.starts.sort_by_key(|start| (start.row, start.cause as u8));
        read.starts.dedup_by_key(|start| start.row);
        Ok(read)
    }

    /// Where the reader's files have each of the first file's columns.
    fn order(&self, reader: &Reader) -> Result<Vec<Option<usize>>> {
        let (ours, theirs) = (self.layout, &reader.layout);
        let (first, name) = (&self.files.sources[0].name, &reader.name);
        if (ours.format == Format::Svmlight) != (theirs.format == Format::Svmlight) {
            bail!("only one of {first} and {name} is svmlight; give files of one kind");
        } else if ours.names == theirs.names {
            return Ok((0..ours.names.len()).map(Some).collect());
        } else if ours.has_header != theirs.has_header && ours.names.len() == theirs.names.len() {
            let bare = if ours.has_header { name } else { first };
            bail!("{bare} has no header, though other files do; add one that names its columns");
        }
        let finder = Finder::new(&theirs.names);
        let order: Vec<Option<usize>> = ours.names.iter().map(|name| finder.get(name)).collect();
        let lacks = |file: &str, other: &str, column: &str| {
            let column = quoted(column);
            anyhow::anyhow!(
                "{file} has no column {column}, which {other} has; add it, \
                 or leave it out with --ignore"
            )
        };
        let is_needed =
            |at: usize| self.plan.modes[at] != Mode::Skip && self.plan.uses[at] != Use::UNWANTED;
        if let Some(at) = (0..order.len()).find(|&at| order[at].is_none() && is_needed(at)) {
            return Err(lacks(name, first, &ours.names[at]));
        }
        let choices = &self.intake.choices;
        let mut known = finder.find_present(&choices.ignore);
        known.extend(order.iter().flatten());
        match (0..theirs.names.len()).find(|at| !known.contains(at)) {
            Some(at) if choices.features.is_empty() && self.intake.like.is_none() => {
                Err(lacks(first, name, &theirs.names[at]))
            }
            _ => Ok(order),
        }
    }

    /// Puts a block's columns in the first file's order, with blanks and classes filled in.
    fn arrange(&self, block: &mut Block, order: &[Option<usize>], blanks: &[String]) {
        let files = block.files();
        let raw = &mut block.parsed.raw;
        let mut take = |at: &Option<usize>| {
            at.map_or_else(RawColumn::default, |at| std::mem::take(&mut raw.columns[at]))
        };
        raw.columns = order.iter().map(&mut take).collect();
        raw.columns.resize_with(self.plan.modes.len(), RawColumn::default);
        raw.columns.iter_mut().for_each(|column| column.blank_words(blanks));
        let Some(naming) = self.naming else { return };
        for (file, rows) in files {
            if let Some(class) = &naming.classes[file] {
                raw.columns[naming.column].fill(rows, class, raw.rows);
            }
        }
    }
}
