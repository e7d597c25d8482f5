//! Matches a file's columns to a schema, and turns their cells into readings and labels.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;

use super::{Finder, Input, InputKind, Schema, Target};
use crate::read::words;
use crate::read::{Cell, Format, Layout, Mode, Raw, RawColumn};
use crate::table::{Bits, Column, Frame, Sparse};
use crate::text::{self, quoted};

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

#[derive(Default)]
pub struct Labels {
    pub positive: Bits,
    pub labelled: Bits,
    /// The first row whose label is neither class.
    pub stray: Option<usize>,
}

impl Binding {
    /// Binds by name or, where one side has no names, by position.
    pub fn new(schema: Schema, layout: &Layout, named: bool) -> Result<Self> {
        let code_of = |(code, level): (usize, &String)| (words::key(level), code);
        let categories =
            schema.inputs.iter().enumerate().filter(|(_, input)| !input.kind.levels().is_empty());
        let codes = categories
            .map(|(at, input)| (at, input.kind.levels().iter().enumerate().map(code_of).collect()))
            .collect();
        let (sources, label_column) = match layout.format {
            Format::Svmlight => (Sources::Indices(by_index(&schema.inputs)?), Some(0)),
            _ => by_column(&schema, layout, named)?,
        };
        Ok(Self { schema, label_column, sources, codes })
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
        let column = &raw.columns[self.label_column.expect("the caller asked for a label")];
        let judge = Judge::new(&self.schema.target);
        let of_words: Vec<_> =
            column.words.iter().map(|word| judge.of_key(&words::key(word))).collect();
        let class = |value: f32| match Cell::from(value) {
            Cell::Missing => Class::Absent,
            Cell::Word(word) => of_words[word],
            Cell::Number(number) => judge.of_number(number),
        };
        let of_bits = [0.0, 1.0].map(class);
        let classes: Vec<Class> = match &column.cells {
            Column::Bits(bits) => {
                (0..raw.rows).map(|row| of_bits[usize::from(bits.get(row))]).collect()
            }
            Column::Numbers(cells) => cells.iter().copied().map(class).collect(),
        };
        Labels {
            positive: Bits::matching(&classes, |class| class == Class::Positive),
            labelled: Bits::matching(&classes, |class| {
                matches!(class, Class::Positive | Class::Negative)
            }),
            stray: classes.iter().position(|&class| class == Class::Stray),
        }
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
        let of_key = |key: &str| match input.kind {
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
                (Cell::Number(x), InputKind::Number) => x.is_finite().then_some(x),
                (Cell::Number(x), InputKind::Bit) => (x == 0.0 || x == 1.0).then_some(x + 0.0),
                (Cell::Number(x), InputKind::Category(_)) => of_key(&x.to_string()),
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
    format!("column {}: {} {problem}; correct it", quoted(&input.name), quoted(cell))
}

fn position(name: &str) -> Option<usize> {
    name.strip_prefix('c')?.parse().ok().filter(|&index| index <= crate::read::MAX_COLUMNS)
}

fn by_index(inputs: &[Input]) -> Result<Vec<u32>> {
    let mut of_index = Vec::new();
    for (at, input) in inputs.iter().enumerate() {
        let index = position(&input.name)
            .filter(|&index| index >= of_index.len() && input.kind.levels().is_empty());
        let index = index.with_context(|| format!("svmlight has no column names, so input {} cannot be found; use a file with a header", quoted(&input.name)))?;
        of_index.resize(index, u32::MAX);
        of_index.push(at as u32);
    }
    Ok(of_index)
}

fn by_column(schema: &Schema, layout: &Layout, named: bool) -> Result<(Sources, Option<usize>)> {
    let (finder, width, count) =
        (Finder::new(&layout.names), layout.names.len(), schema.inputs.len());
    let label = finder.get(&schema.target.column);
    let all_but = |label: Option<usize>| {
        (Sources::Columns((0..width).filter(|&column| Some(column) != label).collect()), label)
    };
    if !named {
        return match width.checked_sub(count) {
            Some(0) => Ok(all_but(None)),
            Some(1) => {
                let is_truth = |column: usize| {
                    layout.sampled(column).all(|cell| words::truth(&words::key(cell)).is_some())
                };
                let label = super::plan::named_label(layout).or(label);
                if label.is_none() && !is_truth(count) && (0..count).any(is_truth) {
                    bail!(
                        "this model has no names, so it cannot tell which column is the label; put it last, or name it label"
                    );
                }
                Ok(all_but(label.or(Some(count))))
            }
            _ => bail!(
                "this model has no names, so the file needs its {count} inputs in order, and at most a label after them; it has {width} columns"
            ),
        };
    }
    let positions: Option<Vec<usize>> =
        schema.inputs.iter().map(|input| position(&input.name)).collect();
    if !layout.has_header {
        let (label_at, judge) = (position(&schema.target.column), Judge::new(&schema.target));
        let holds_labels = |column: usize| {
            column < width
                && !schema.target.against_rest
                && layout
                    .sampled(column)
                    .all(|cell| judge.of_key(&words::key(cell)) != Class::Stray)
        };
        match positions {
            _ if width == count => return Ok(all_but(None)),
            None if width == count + 1 && holds_labels(schema.target.position) => {
                return Ok(all_but(Some(schema.target.position)));
            }
            // The training file, with its label cut out.
            Some(columns)
                if columns.last() == Some(&(width + 1))
                    && label_at.is_some_and(|at| at <= width) =>
            {
                let shifted = columns.iter().map(|&at| at - 1 - usize::from(Some(at) > label_at));
                return Ok((Sources::Columns(shifted.collect()), None));
            }
            Some(_) => {}
            None => bail!(
                "there is no header, and {width} columns for {count} inputs; add a header line that names {}",
                text::listed(schema.inputs.iter().map(|input| quoted(&input.name)), 12)
            ),
        }
    }
    let columns =
        schema.inputs.iter().map(|input| finder.find(&input.name)).collect::<Result<Vec<_>>>()?;
    let mut taken = Bits::none(width);
    for (&column, input) in columns.iter().zip(&schema.inputs) {
        if taken.get(column) {
            bail!(
                "the header line has no column {} of its own; spell it exactly",
                quoted(&input.name)
            );
        }
        taken.set(column);
    }
    Ok((Sources::Columns(columns), label.filter(|&column| !taken.get(column))))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Negative,
    Positive,
    Absent,
    Stray,
}

/// Sorts label cells into classes.
struct Judge {
    keys: [String; 2],
    numbers: [Option<f32>; 2],
    other: Class,
}

impl Judge {
    fn new(label: &Target) -> Self {
        let keys = label.sides().map(words::key);
        let numbers = keys.each_ref().map(|key| key.parse().ok());
        Self {
            keys,
            numbers,
            other: if label.against_rest { Class::Negative } else { Class::Stray },
        }
    }

    fn of_key(&self, key: &str) -> Class {
        // One file's TRUE is another's 1.
        let same = |class: &String| {
            class == key
                || self.other == Class::Stray
                    && words::truth(key).is_some_and(|truth| words::truth(class) == Some(truth))
        };
        let found =
            self.keys.iter().position(|class| class == key).or(self.keys.iter().position(same));
        found.map_or(self.other, |class| [Class::Negative, Class::Positive][class])
    }

    fn of_number(&self, number: f32) -> Class {
        match self.numbers.iter().position(|&class| class == Some(number)) {
            Some(class) => [Class::Negative, Class::Positive][class],
            None if self.other == Class::Negative => self.other,
            None => self.of_key(&number.to_string()),
        }
    }
}
