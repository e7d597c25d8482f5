//! Rows of delimited text. An ordinary row is simply cut at its delimiters; any other goes
//! through the [`Splitter`](super::dialect::Splitter).

use std::borrow::Cow;

use super::block::{self, Interpreter, Mode, Parsed, RawColumn, Skip};
use super::chunks::Chunk;
use super::dialect::{Dialect, Fields};
use super::encoding::decode;
use super::stops::Stops;
use super::{Layout, binary_rows, short};
use crate::text;

pub fn parse(chunk: &Chunk, layout: &Layout, modes: &[Mode], skip_ragged: bool) -> Parsed {
    binary_rows::parse(chunk, layout.dialect, modes)
        .unwrap_or_else(|| parse_rows(chunk, layout, modes, skip_ragged))
}

/// Whether a row is the header again, as a logger writes it when it restarts.
fn repeats_header(fields: &Fields, layout: &Layout) -> bool {
    let is_name = |(cell, name): (&Cow<[u8]>, &String)| {
        let is_unnamed = cell.is_empty() && name.starts_with('c');
        is_unnamed
            || decode(cell).trim_matches(['\u{feff}', '"', '\'', ' ']).eq_ignore_ascii_case(name)
    };
    let is_whole = fields.len() >= layout.names.len() && !fields.iter().all(|cell| cell.is_empty());
    layout.has_header && is_whole && fields.iter().zip(&layout.names).all(is_name)
}

/// Whether a line starts as a repeated header would.
#[inline]
fn may_be_header(line: &[u8], first_name: &[u8]) -> bool {
    if line[0].is_ascii_digit() || line[0] == b'-' {
        return false;
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let line = if matches!(line[0], b'"' | b'\'') { &line[1..] } else { line };
    line.get(..first_name.len()).is_some_and(|start| start.eq_ignore_ascii_case(first_name))
}

const TILE: usize = 16;

fn is_number(short: f32, mode: Mode) -> bool {
    mode == Mode::Value && !short.is_nan()
}

struct Rows<'a> {
    dialect: Dialect,
    modes: &'a [Mode],
    columns: Vec<Vec<f32>>,
    /// Each column's latest values, which reach it a cache line at a time.
    tile: Vec<[f32; TILE]>,
    row: usize,
    shorts: short::Row,
    time: super::time::Instants,
    interpreters: Vec<Interpreter>,
}

impl Rows<'_> {
    fn store(&mut self, column: usize, cell: &[u8]) {
        match self.modes[column] {
            Mode::Skip => {}
            Mode::Time => self.time = block::instants(cell, self.dialect.decimal),
            mode => {
                self.tile[column][self.row % TILE] =
                    self.interpreters[column].value(cell, mode, self.dialect.decimal)
            }
        }
    }

    /// `cell` must lie in `text`, a padded chunk.
    fn store_borrowed(&mut self, column: usize, text: &[u8], cell: &[u8]) {
        let start = cell.as_ptr().addr() - text.as_ptr().addr();
        match short::cell(text, start, start + cell.len(), self.dialect.decimal.byte()) {
            value if is_number(value, self.modes[column]) => {
                self.tile[column][self.row % TILE] = value
            }
            _ => self.store(column, cell.trim_ascii()),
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
        self.store_borrowed(column, text, cell);
        Some(())
    }

    /// Reads an ordinary row whose cells stop at `ends`, and returns where the next one starts.
    fn ordinary(&mut self, text: &[u8], start: usize, ends: &[u32]) -> Option<usize> {
        let (mark, modes, row) = (self.dialect.decimal.byte(), self.modes, self.row);
        if ends.len() != modes.len() {
            return None;
        }
        short::row(text, start, ends, mark, &mut self.shorts);
        let mut others = false;
        for ((&value, &mode), values) in self.shorts.values().iter().zip(modes).zip(&mut self.tile)
        {
            if is_number(value, mode) { values[row % TILE] = value } else { others = true }
        }
        for column in (0..modes.len()).take_while(|_| others) {
            if !is_number(self.shorts.values()[column], modes[column]) {
                let from = column.checked_sub(1).map_or(start, |before| ends[before] as usize + 1);
                self.store_simple(column, text, from, ends[column] as usize)?;
            }
        }
        Some(*ends.last()? as usize + 1)
    }

    #[inline(always)]
    fn flush(&mut self, rows: usize) {
        let kept = self
            .columns
            .iter_mut()
            .zip(&self.tile)
            .zip(self.modes)
            .filter(|(_, mode)| mode.is_kept());
        kept.for_each(|((values, latest), _)| values.extend_from_slice(&latest[..rows]));
    }

    /// Stores a split row, or says what is wrong with it.
    fn store_fields(&mut self, text: &[u8], fields: &Fields, layout: &Layout) -> Option<String> {
        let width = self.modes.len();
        if fields.len() >= width && fields[width..].iter().all(|cell| cell.is_empty()) {
            for (column, cell) in fields[..width].iter().enumerate() {
                match cell {
                    Cow::Borrowed(cell) => self.store_borrowed(column, text, cell),
                    Cow::Owned(cell) => self.store(column, cell),
                }
            }
            return None;
        }
        (0..width).for_each(|column| self.store(column, b""));
        let count = fields.len();
        Some(match layout.names.get(count) {
            Some(name) => format!(
                "has {count} of {width} columns and ends before column {}; complete it",
                text::quoted(name)
            ),
            None => format!(
                "has {count} columns, but the table ends with column {width}, {}; \
                 name the others in the header, quote a cell that holds the separator",
                text::quoted(&layout.names[width - 1])
            ),
        })
    }
}

fn parse_rows(chunk: &Chunk, layout: &Layout, modes: &[Mode], skip_ragged: bool) -> Parsed {
    let (text, padded, dialect, width) =
        (chunk.text(), chunk.padded(), layout.dialect, modes.len());
    // A whole row takes at least a byte per column, which a run of empty lines does not.
    let room = chunk.lines.min(text.len() / width);
    let interpreters = layout.nominal.iter().map(|&declared| Interpreter::new(declared)).collect();
    let mut rows = Rows {
        dialect,
        modes,
        columns: modes
            .iter()
            .map(|mode| Vec::with_capacity(room * usize::from(mode.is_kept())))
            .collect(),
        tile: vec![[0.0; TILE]; width],
        row: 0,
        shorts: short::Row::new(width),
        time: [f64::NAN; 3],
        interpreters,
    };
    let (mut splitter, mut fields, mut parsed) =
        (dialect.splitter(), Fields::new(), Parsed::default());
    let (mut stops, mut start, mut line) = (Stops::new(dialect.delimiter, dialect.newline), 0, 0);
    let has_time = modes.contains(&Mode::Time);
    let first_name = layout.names[0].as_bytes();
    while start < text.len() {
        let place = (start as u32, line);
        let is_header = layout.has_header && may_be_header(&text[start..], first_name);
        if !is_header && let Some(next) = rows.ordinary(padded, start, stops.in_line(padded, start))
        {
            (start, line) = (next, line + 1);
        } else {
            let comment = dialect.comment_end(text, start, width);
            let next = comment.unwrap_or_else(|| splitter.record(text, start, &mut fields));
            let breaks = memchr::memchr_iter(dialect.newline, &text[start..next]).count() as u32;
            (start, line) = (next, line + breaks);
            let spelt = &text[place.0 as usize..next];
            if comment.is_some() && dialect.comment == b'#' && dialect.has_width(spelt, width) {
                parsed.skipped.push((place.1, Skip::Comment));
            }
            if comment.is_some() || repeats_header(&fields, layout) {
                continue;
            }
            // MS-DOS ends a file with 0x1a.
            if fields.iter().all(|cell| matches!(**cell, [] | [0x1a])) {
                if fields.len() > 1 {
                    parsed.empty_lines.push(place.1);
                } else {
                    parsed.after_blanks.push(rows.row);
                }
                continue;
            }
            let unclosed = breaks > 1
                && next == text.len()
                && memchr::memchr_iter(b'"', spelt).count() % 2 == 1;
            match rows.store_fields(padded, &fields, layout) {
                _ if unclosed => parsed.faults.push((
                    rows.row,
                    "a quote opens here and is never closed; close it or remove it".into(),
                )),
                Some(_) if skip_ragged => {
                    parsed.skipped.extend((place.1..line).map(|line| (line, Skip::Ragged)));
                    continue;
                }
                Some(fault) => {
                    let shown = text::quoted(decode(spelt).trim());
                    parsed.faults.push((
                        rows.row,
                        format!("{shown} {fault}, or pass over such lines with --skip-ragged"),
                    ));
                }
                None => {}
            }
        }
        rows.row += 1;
        if rows.row.is_multiple_of(TILE) {
            rows.flush(TILE);
        }
        parsed.places.push(place);
        if has_time {
            parsed.raw.times.push(rows.time);
        }
    }
    rows.flush(rows.row % TILE);
    parsed.raw.rows = rows.row;
    let finish = |((values, interpreter), mode): ((_, Interpreter), &Mode)| {
        if mode.is_kept() { interpreter.finish(values) } else { RawColumn::default() }
    };
    parsed.raw.columns =
        rows.columns.into_iter().zip(rows.interpreters).zip(modes).map(finish).collect();
    parsed
}
