//! The cells of one chunk, before any column has been given a meaning.

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::chunks::Chunk;
use super::encoding::decode;
use super::time::{self, Instants};
use super::{Decimal, Format, Layout, Source, number, words};
use crate::table::{Column, Sparse};

/// How to read a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Skip,
    /// A number where the cell is one, and a word otherwise.
    Value,
    /// A word, even where it looks like a number.
    Word,
    /// A timestamp. At most one column is read so.
    Time,
}

impl Mode {
    /// Whether the cells become a [`RawColumn`].
    pub fn is_kept(self) -> bool {
        matches!(self, Self::Value | Self::Word)
    }
}

/// What a stored `f32` stands for. A word's number travels in the payload of a NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell {
    Number(f32),
    Missing,
    Word(usize),
}

const MISSING: u32 = f32::NAN.to_bits();

impl From<f32> for Cell {
    #[inline]
    fn from(stored: f32) -> Self {
        match stored.to_bits() {
            _ if !stored.is_nan() => Self::Number(stored),
            MISSING => Self::Missing,
            bits => Self::Word((bits - MISSING - 1) as usize),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RawColumn {
    pub cells: Column,
    pub words: Vec<String>,
    /// Whether every cell is a finite number.
    pub plain: bool,
}

impl RawColumn {
    /// Makes the words with these keys missing.
    pub fn blank_words(&mut self, keys: &[String]) {
        let Column::Numbers(cells) = &mut self.cells else { return };
        let listed: Vec<bool> = match keys {
            [] => return,
            _ => self.words.iter().map(|word| keys.contains(&words::key(word))).collect(),
        };
        // The number parser takes "inf" before it can be a word.
        let blanks_infinity = keys.iter().any(|key| key.ends_with("inf"));
        for cell in cells.iter_mut().filter(|_| !self.plain) {
            match Cell::from(*cell) {
                Cell::Word(word) if listed[word] => *cell = f32::NAN,
                Cell::Number(x) if blanks_infinity && x.is_infinite() => *cell = f32::NAN,
                _ => {}
            }
        }
    }

    /// Writes `word` into these of the column's `length` rows.
    pub fn fill(&mut self, rows: Range<usize>, word: &str, length: usize) {
        if self.words.last().is_none_or(|last| last != word) {
            self.words.push(word.into());
        }
        let mut cells = match std::mem::take(&mut self.cells) {
            Column::Numbers(cells) => cells,
            bits => (0..length).map(|row| bits.get(row)).collect(),
        };
        cells.resize(length, f32::NAN);
        cells[rows].fill(word_cell(self.words.len() - 1));
        (self.cells, self.plain) = (Column::Numbers(cells), false);
    }
}

fn word_cell(word: usize) -> f32 {
    f32::from_bits(MISSING + 1 + word as u32)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Raw {
    pub rows: usize,
    /// Empty for a column that was skipped.
    pub columns: Vec<RawColumn>,
    /// An svmlight file's pairs, a line per row.
    pub pairs: Option<Sparse>,
    pub times: Vec<Instants>,
}

impl Raw {
    pub fn bytes(&self) -> usize {
        let column = |raw: &RawColumn| {
            raw.cells.bytes() + 32 + raw.words.iter().map(|w| 40 + w.len()).sum::<usize>()
        };
        // Sparse rows are later held by column too.
        let pairs = self.pairs.as_ref().map_or(0, |pairs| 2 * pairs.bytes());
        self.columns.iter().map(column).sum::<usize>() + pairs + size_of_val(&self.times[..])
    }
}

/// What a parser makes of a chunk.
#[derive(Default)]
pub struct Parsed {
    pub raw: Raw,
    /// Each row's offset in the chunk, and its line counted from the chunk's first.
    pub places: Vec<(u32, u32)>,
    /// Rows that could not be split into the right cells, and why. Their cells are missing.
    pub faults: Vec<(usize, String)>,
    /// Lines that were passed over, though they may have been meant as rows.
    pub skipped: Vec<(u32, Skip)>,
    /// The rows that follow a blank line.
    pub after_blanks: Vec<usize>,
    /// The lines that hold nothing but separators.
    pub empty_lines: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Skip {
    Comment,
    Ragged,
    PowerCut,
}

impl Skip {
    pub const ALL: [Self; 3] = [Self::Comment, Self::Ragged, Self::PowerCut];
}

/// A line of one of the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub line: u64,
}

/// Parsed rows, with the text that they came from.
pub struct Block<'a> {
    pub parsed: Parsed,
    chunk: &'a Chunk,
    layout: &'a Layout,
    sources: &'a [Source],
}

impl<'a> Block<'a> {
    pub(super) fn new(
        parsed: Parsed,
        chunk: &'a Chunk,
        layout: &'a Layout,
        sources: &'a [Source],
    ) -> Self {
        Self { parsed, chunk, layout, sources }
    }

    /// Where `row` starts.
    pub fn place(&self, row: usize) -> Place {
        let (file, line) = self.chunk.locate(self.parsed.places[row].1);
        Place { file, line }
    }

    /// The same, to start a message with.
    pub fn whereabouts(&self, row: usize) -> String {
        let Place { file, line } = self.place(row);
        format!("{}: line {line}", self.sources[file].name)
    }

    fn rows_above(&self, line: u32) -> usize {
        self.parsed.places.partition_point(|place| place.1 < line)
    }

    /// Each file that has a part in the block, and its rows there.
    pub fn files(&self) -> Vec<(usize, Range<usize>)> {
        let pieces = &self.chunk.pieces;
        let start =
            |at: usize| self.rows_above(pieces.get(at).map_or(u32::MAX, |piece| piece.chunk_line));
        (0..pieces.len()).map(|at| (pieces[at].file, start(at)..start(at + 1))).collect()
    }

    /// For each line of nothing but separators, its file and the row that follows it.
    pub fn empty_rows(&self) -> Vec<(usize, usize)> {
        let place = |&line: &u32| (self.chunk.locate(line).0, self.rows_above(line));
        self.parsed.empty_lines.iter().map(place).collect()
    }

    /// A cell as the file spells it.
    pub fn spelling(&self, row: usize, column: usize) -> String {
        let (mut fields, mut dialect) = (Vec::new(), self.layout.dialect);
        if self.layout.format == Format::Svmlight {
            dialect.quotes = [0; 2];
        }
        dialect.splitter().record(
            self.chunk.text(),
            self.parsed.places[row].0 as usize,
            &mut fields,
        );
        fields.get(column).map_or(String::new(), |cell| decode(cell).into())
    }
}

/// Turns one column's cells into stored values.
#[derive(Default)]
pub(super) struct Interpreter {
    known: HashMap<Box<[u8]>, f32>,
    words: Vec<String>,
    /// Whether only `?` is missing, as among the levels that an ARFF file declares.
    declared: bool,
}

impl Interpreter {
    pub fn new(declared: bool) -> Self {
        Self { declared, ..Self::default() }
    }

    pub fn value(&mut self, cell: &[u8], mode: Mode, decimal: Decimal) -> f32 {
        if let Some(&known) = self.known.get(cell) {
            return known;
        }
        if matches!(cell, b"" | b"?") || !self.declared && words::is_missing(cell) {
            return f32::NAN;
        }
        if mode == Mode::Value
            && let Some(number) = number::parse(cell, decimal)
        {
            return number as f32;
        }
        let stored = word_cell(self.words.len());
        let word = decode(cell);
        let is_comma_number = decimal == Decimal::Comma && number::parse(cell, decimal).is_some();
        self.words.push(if is_comma_number { word.replace(',', ".") } else { word.trim().into() });
        self.known.insert(cell.into(), stored);
        stored
    }

    pub fn finish(self, values: Vec<f32>) -> RawColumn {
        let plain = values.iter().fold(true, |plain, x| plain & x.is_finite());
        RawColumn { cells: Column::packed(values), words: self.words, plain }
    }
}

pub(super) fn instants(cell: &[u8], decimal: Decimal) -> Instants {
    time::parse(cell).unwrap_or_else(|| [number::parse(cell, decimal).unwrap_or(f64::NAN); 3])
}
