//! Matches a file's columns to a schema, and turns their cells into readings and labels.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::positions::{by_column, by_index};
use super::{Input, InputKind, Judge, Labels, Schema};
use crate::read::words;
use crate::read::{Cell, Format, Layout, Mode, Raw, RawColumn};
use crate::table::{Bits, Column, Frame, Sparse};
use crate::text::quoted;

enum Sources {
    /// Each input's column.
    Columns(Vec<usize>),
    /// Each svmlight index's input, or `u32::MAX`.
    Indices(Vec<u32>),
}

pub struct Binding {
    pub schema: Schema,
    pub label_column: Option<usize>,
    sources: Sources,
    judge: Judge,
    /// Each category input's codes, by key.
    codes: HashMap<usize, HashMap<String, usize>>,
}

/// A block's readings.
pub struct Bound {
    pub frame: Frame,
    /// The rows that cannot be scored, and why.
    pub faults: BTreeMap<usize, String>,
    /// Each input and level that training never saw, and its count of rows.
    pub unknown: BTreeMap<(usize, String), usize>,
}

impl Binding {
    /// Binds by name or, where one side has no names, by position.
    pub fn new(schema: Schema, layout: &Layout, named: bool) -> Result<Self> {
        let (columns, label_column) = match layout.format {
            Format::Svmlight => (Vec::new(), Some(0)),
            _ => by_column(&schema, layout, named)?,
        };
        Ok(Self { label_column, ..Self::to_columns(schema, columns, 0, layout.format)? })
    }

    pub fn to_columns(
        schema: Schema,
        columns: Vec<usize>,
        label: usize,
        format: Format,
    ) -> Result<Self> {
        let code_of = |(code, level): (usize, &String)| (words::key(level), code);
        let categories =
            schema.inputs.iter().enumerate().filter(|(_, input)| !input.kind.levels().is_empty());
        let codes = categories
            .map(|(at, input)| (at, input.kind.levels().iter().enumerate().map(code_of).collect()))
            .collect();
        let sources = match format {
            Format::Svmlight => Sources::Indices(by_index(&schema.inputs)?),
            _ => Sources::Columns(columns),
        };
        let judge = Judge::new(&schema.target);
        Ok(Self { schema, label_column: Some(label), sources, judge, codes })
    }

    /// How to read each of a file's `width` columns.
    pub fn modes(&self, width: usize, with_label: bool) -> Vec<Mode> {
        let mut modes = vec![Mode::Skip; width];
        if let Some(column) = self.label_column.filter(|_| with_label) {
            modes[column] = Mode::Value;
        }
        if let Sources::Columns(columns) = &self.sources {
            for (input, &column) in self.schema.inputs.iter().zip(columns) {
                modes[column] =
                    if input.kind.levels().is_empty() { Mode::Value } else { Mode::Word };
            }
        }
        modes
    }

    pub fn labels(&self, raw: &Raw) -> Labels {
        let column = self.label_column.expect("the caller asked for a label");
        self.judge.labels(&raw.columns[column], raw.rows)
    }

    /// The readings of rows that must have no fault.
    pub fn frame(&self, raw: Raw) -> Result<Frame> {
        let bound = self.readings(raw);
        bound
            .faults
            .into_values()
            .next()
            .map_or(Ok(bound.frame), |fault| Err(anyhow::anyhow!(fault)))
    }

    pub fn readings(&self, mut raw: Raw) -> Bound {
        let mut bound = Bound {
            frame: Frame::dense(0, Vec::new()),
            faults: BTreeMap::new(),
            unknown: BTreeMap::new(),
        };
        bound.frame = match &self.sources {
            Sources::Indices(inputs) => {
                self.sparse(raw.pairs.unwrap_or_default(), inputs, &mut bound)
            }
            Sources::Columns(columns) => {
                let take = |(input, &column): (usize, &usize)| {
                    self.column(
                        input,
                        std::mem::take(&mut raw.columns[column]),
                        raw.rows,
                        &mut bound,
                    )
                };
                Frame::dense(raw.rows, columns.iter().enumerate().map(take).collect())
            }
        };
        bound
    }

    fn column(&self, at: usize, raw: RawColumn, rows: usize, bound: &mut Bound) -> Column {
        let input = &self.schema.inputs[at];
        match (&input.kind, &raw.cells) {
            (InputKind::Number, _) if raw.plain => return raw.cells,
            (InputKind::Bit, Column::Bits(_)) => return raw.cells,
            (_, Column::Numbers(cells)) if cells.len() < rows => {
                bound.faults.insert(
                    0,
                    format!(
                        "column {} was not read; it must hold this input's values",
                        quoted(&input.name)
                    ),
                );
                return Column::Bits(Bits::none(rows));
            }
            _ => {}
        }
        // A level that training never saw takes the code after the last, which no rule tests for.
        let unknown = input.kind.levels().len() as f32;
        let blanks: Vec<String> = self.schema.missing.iter().map(|word| words::key(word)).collect();
        let of_key = |key: &str| match input.kind {
            _ if blanks.iter().any(|blank| blank == key) => Some(f32::NAN),
            InputKind::Number => None,
            InputKind::Bit => words::truth(key).map(|truth| u8::from(truth).into()),
            InputKind::Category(_) => {
                Some(self.codes[&at].get(key).map_or(unknown, |&code| code as f32))
            }
        };
        let of_words: Vec<Option<f32>> =
            raw.words.iter().map(|word| of_key(&words::key(word))).collect();
        let reading = |row: usize| {
            let cell = Cell::from(raw.cells.get(row));
            let reading = match (cell, &input.kind) {
                (Cell::Missing, _) => Some(f32::NAN),
                (Cell::Word(word), _) => of_words[word],
                (Cell::Number(x), InputKind::Number) if x.is_finite() => Some(x),
                (Cell::Number(x), InputKind::Bit) if x == 0.0 || x == 1.0 => Some(x + 0.0),
                (Cell::Number(x), _) => of_key(&x.to_string()),
            };
            let spelling = || match cell {
                Cell::Word(word) => raw.words[word].clone(),
                _ => raw.cells.get(row).to_string(),
            };
            match reading {
                Some(code) if code == unknown && unknown > 0.0 => {
                    *bound.unknown.entry((at, spelling())).or_default() += 1
                }
                None => drop(bound.faults.entry(row).or_insert_with(|| fault(input, &spelling()))),
                _ => {}
            }
            reading.unwrap_or(0.0)
        };
        Column::packed((0..rows).map(reading).collect())
    }

    fn sparse(&self, mut pairs: Sparse, inputs: &[u32], bound: &mut Bound) -> Frame {
        let mut all_known = true;
        for index in &mut pairs.indices {
            *index = inputs.get(*index as usize).copied().unwrap_or(u32::MAX);
            all_known &= *index != u32::MAX;
        }
        if !all_known || !pairs.values.is_empty() {
            let mut known = Sparse::default();
            for row in 0..pairs.lines() {
                for (at, value) in pairs.entries(row) {
                    match self.schema.inputs.get(at) {
                        Some(input) if input.kind == InputKind::Bit && value != 1.0 => {
                            drop(bound.faults.insert(row, fault(input, &value.to_string())))
                        }
                        Some(_) => known.push(at as u32, value),
                        None => {}
                    }
                }
                known.end_line();
            }
            pairs = known;
        }
        Frame::sparse(self.schema.inputs.len(), pairs)
    }
}

fn fault(input: &Input, cell: &str) -> String {
    let problem = match input.kind {
        InputKind::Bit => "is not 0 or 1, yes or no",
        _ if cell.ends_with("inf") => "is more than a device's f32 can hold",
        _ => "is not a number",
    };
    format!(
        "column {}: {} {problem}; correct it, or name it with --missing",
        quoted(&input.name),
        quoted(cell)
    )
}
