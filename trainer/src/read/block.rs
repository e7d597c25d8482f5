//! The cells of one chunk, before any column has been given a meaning.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::chunks::Chunk;
use super::encoding::decode;
use super::time::{self, Instants};
use super::{Decimal, Format, Layout, number, words};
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
}

#[derive(Clone, Copy)]
pub enum Skip {
    Comment,
    Ragged,
}

/// Parsed rows, with the text that they came from.
pub struct Block<'a> {
    pub parsed: Parsed,
    chunk: &'a Chunk,
    layout: &'a Layout,
}

impl<'a> Block<'a> {
    pub(super) fn attach(parsed: Parsed, chunk: &'a Chunk, layout: &'a Layout) -> Self {
        Self { parsed, chunk, layout }
    }

    pub(super) fn detach(self) -> Parsed {
        self.parsed
    }

    /// The line of the file on which `row` starts.
    pub fn line(&self, row: usize) -> u64 {
        self.chunk.first_line + u64::from(self.parsed.places[row].1)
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
}

impl Interpreter {
    pub fn value(&mut self, cell: &[u8], mode: Mode, decimal: Decimal) -> f32 {
        if let Some(&known) = self.known.get(cell) {
            return known;
        }
        if words::is_missing(cell) {
            return f32::NAN;
        }
        if mode == Mode::Value
            && let Some(number) = number::parse(cell, decimal)
        {
            return number as f32;
        }
        let stored = f32::from_bits(MISSING + 1 + self.words.len() as u32);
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
