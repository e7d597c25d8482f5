//! Rows of delimited text. An ordinary row is cut at its delimiters, found 64 bytes at a time;
//! any other goes through the [`Splitter`](super::dialect::Splitter).

use wide::u8x16;

use super::block::{self, Block, Interpreter, Mode, Parsed, RawColumn};
use super::chunks::Chunk;
use super::dialect::{Dialect, Fields};
use super::{Layout, binary_rows, number, words};

pub fn parse<'a>(chunk: &'a Chunk, layout: &'a Layout, modes: &[Mode]) -> Block<'a> {
    let parsed = binary_rows::parse(chunk, layout.dialect, modes)
        .unwrap_or_else(|| parse_rows(chunk, layout, modes));
    Block::attach(parsed, chunk, layout)
}

/// The positions of delimiters and newlines, in order.
struct Stops<'a> {
    text: &'a [u8],
    bytes: [u8x16; 2],
    base: usize,
    mask: u64,
}

impl<'a> Stops<'a> {
    #[inline(always)]
    fn new(text: &'a [u8], dialect: Dialect, base: usize) -> Self {
        let mut stops = Self {
            text,
            bytes: [dialect.delimiter, dialect.newline].map(u8x16::splat),
            base,
            mask: 0,
        };
        stops.scan();
        stops
    }

    #[inline(always)]
    fn scan(&mut self) {
        let window = self.text[self.base..self.base + 64].as_chunks::<16>().0;
        for (index, &sixteen) in window.iter().enumerate() {
            let bytes = u8x16::from_array(sixteen);
            let found = bytes.simd_eq(self.bytes[0]) | bytes.simd_eq(self.bytes[1]);
            self.mask |= u64::from(found.to_bitmask()) << (16 * index);
        }
    }

    /// The text ends in a newline, so there is a next stop until that has been returned.
    #[inline(always)]
    fn next(&mut self) -> usize {
        while self.mask == 0 {
            self.base += 64;
            self.scan();
        }
        let stop = self.base + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        stop
    }
}

struct Rows<'a> {
    dialect: Dialect,
    modes: &'a [Mode],
    /// The current row.
    cells: Vec<f32>,
    time: super::time::Instants,
    interpreters: Vec<Interpreter>,
}

impl Rows<'_> {
    fn store(&mut self, column: usize, cell: &[u8]) {
        match self.modes[column] {
            Mode::Skip => {}
            Mode::Time => self.time = block::instants(cell, self.dialect.decimal),
            mode => {
                self.cells[column] =
                    self.interpreters[column].value(cell, mode, self.dialect.decimal)
            }
        }
    }

    /// Stores the cell at `start..end`, unless its quotes may hide a delimiter or an escape.
    #[inline(never)]
    fn store_simple(&mut self, column: usize, text: &[u8], start: usize, end: usize) -> Option<()> {
        let mut cell = text[start..end].trim_ascii();
        if let Some(quote) = cell.first().filter(|first| self.dialect.quotes.contains(first)) {
            cell = cell[1..]
                .strip_suffix(&[*quote])
                .filter(|inner| !inner.contains(quote) && !inner.contains(&b'\\'))?;
        } else if self.dialect.delimiter == b' ' && (cell.is_empty() || cell.contains(&b'\t')) {
            return None;
        }
        // The row may be empty, a comment or a repeated header.
        if column == 0 && cell.first().is_none_or(|&first| first == self.dialect.comment) {
            return None;
        }
        let window = text[cell.as_ptr().addr() - text.as_ptr().addr()..].first_chunk()?;
        match number::parse_short(window, cell.len(), self.dialect.decimal.byte()) {
            Some(value) if self.modes[column] == Mode::Value => self.cells[column] = value,
            _ => self.store(column, cell.trim_ascii()),
        }
        Some(())
    }

    /// Reads an ordinary row, and returns where the next one starts.
    #[inline(always)]
    fn ordinary(&mut self, text: &[u8], stops: &mut Stops, mut start: usize) -> Option<usize> {
        let (mark, newline, width) =
            (self.dialect.decimal.byte(), self.dialect.newline, self.modes.len());
        for column in 0..width {
            let end = stops.next();
            if (text[end] == newline) != (column + 1 == width) {
                return None;
            }
            match number::parse_short(text[start..].first_chunk()?, end - start, mark) {
                Some(value) if self.modes[column] == Mode::Value => self.cells[column] = value,
                _ => self.store_simple(column, text, start, end)?,
            }
            start = end + 1;
        }
        Some(start)
    }

    /// Stores a split row, or says what is wrong with it.
    fn store_fields(&mut self, fields: &Fields, layout: &Layout) -> Option<String> {
        let width = self.modes.len();
        if fields.len() >= width && fields[width..].iter().all(|cell| cell.is_empty()) {
            fields[..width].iter().enumerate().for_each(|(column, cell)| self.store(column, cell));
            return None;
        }
        self.cells.fill(f32::NAN);
        let count = fields.len();
        Some(match layout.names.get(count) {
            Some(name) => format!(
                "the row has {count} of {width} columns and ends before column {}; complete it or delete it",
                words::quoted(name)
            ),
            None => format!(
                "the row has {count} columns, but the table ends with column {width}, {}; remove the extra ones, or quote a cell that holds the separator",
                words::quoted(&layout.names[width - 1])
            ),
        })
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn parse_rows(chunk: &Chunk, layout: &Layout, modes: &[Mode]) -> Parsed {
    let (text, padded, dialect, width) =
        (chunk.text(), chunk.padded(), layout.dialect, modes.len());
    let interpreters = modes.iter().map(|_| Interpreter::default()).collect();
    let mut rows =
        Rows { dialect, modes, cells: vec![0.0; width], time: [f64::NAN; 2], interpreters };
    let (mut splitter, mut fields, mut parsed) =
        (dialect.splitter(), Fields::new(), Parsed::default());
    let mut table = Vec::with_capacity((chunk.lines * width).min(text.len()));
    let (mut stops, mut start, mut line) = (Stops::new(padded, dialect, 0), 0, 0);
    let has_time = modes.contains(&Mode::Time);
    let first_name = layout.names[0].as_bytes();
    while start < text.len() {
        let place = (start as u32, line);
        let is_header = layout.has_header
            && text[start].is_ascii_alphabetic()
            && text[start..].starts_with(first_name);
        if let Some(next) = (!is_header).then(|| rows.ordinary(padded, &mut stops, start)).flatten()
        {
            (start, line) = (next, line + 1);
        } else {
            let comment = dialect.comment_end(text, start, width);
            let next = comment.unwrap_or_else(|| splitter.record(text, start, &mut fields));
            let breaks = memchr::memchr_iter(dialect.newline, &text[start..next]).count() as u32;
            (start, line, stops) = (next, line + breaks, Stops::new(padded, dialect, next));
            // A logger that restarts writes its header again.
            let repeats_header = is_header
                && fields
                    .iter()
                    .map(|cell| words::decode(cell))
                    .eq(layout.names.iter().map(String::as_str));
            if comment.is_some()
                || repeats_header
                || fields.iter().all(|cell| matches!(**cell, [] | [0x1a]))
            {
                continue;
            }
            let unclosed = breaks > 1
                && next == text.len()
                && text[place.0 as usize..].iter().filter(|&&b| b == b'"').count() % 2 == 1;
            let fault = rows.store_fields(&fields, layout);
            if let Some(fault) = unclosed
                .then(|| "a quote opens here and is never closed; close it or remove it".into())
                .or(fault)
            {
                parsed.faults.push((parsed.places.len(), fault));
            }
        }
        table.extend_from_slice(&rows.cells);
        parsed.places.push(place);
        if has_time {
            parsed.raw.times.push(rows.time);
        }
    }
    parsed.raw.rows = parsed.places.len();
    let mut values = vec![0.0; parsed.raw.rows];
    for (column, interpreter) in rows.interpreters.into_iter().enumerate() {
        parsed.raw.columns.push(if matches!(modes[column], Mode::Value | Mode::Word) {
            values
                .iter_mut()
                .zip(table.chunks_exact(width))
                .for_each(|(value, row)| *value = row[column]);
            interpreter.finish(&values)
        } else {
            RawColumn::default()
        });
    }
    parsed
}
