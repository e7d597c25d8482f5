//! Finds a delimited file's separator, header and first data row.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::dialect::Dialect;
use super::encoding::decode;
use super::{Decimal, Format, Hints, Layout, number, time, words};

/// How many rows may come before the data.
const MAX_LEAD: usize = 200;

pub(super) struct Record {
    pub start: usize,
    end: usize,
    pub line: u64,
    pub cells: Vec<String>,
    /// The comment just above, without its mark.
    comment: Option<std::ops::Range<usize>>,
}

impl Record {
    /// The count of cells, less any empty ones at the end.
    fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }
}

/// Up to `most` records from `start` on, without comments and empty rows; fewer if they are wide.
pub(super) fn records(text: &[u8], mut start: usize, dialect: Dialect, most: usize) -> Vec<Record> {
    let (mut splitter, mut fields) = (dialect.splitter(), Vec::new());
    let (mut found, mut comment, mut cells_seen) = (Vec::<Record>::new(), None, 0);
    let mut line = 1 + memchr::memchr_iter(dialect.newline, &text[..start]).count() as u64;
    while start < text.len() && found.len() < most && (cells_seen < 16 * most || found.len() < 12) {
        let width = found.last().map_or(0, |record| record.cells.len());
        let next = if let Some(end) = dialect.comment_end(text, start, width) {
            comment = Some(
                start + text[start..end].iter().take_while(|b| b" \t#".contains(b)).count()..end,
            );
            end
        } else {
            let next = splitter.record(text, start, &mut fields);
            if fields.iter().any(|cell| !cell.is_empty()) {
                fields.truncate(super::MAX_COLUMNS + 1);
                cells_seen += fields.len();
                let cells = fields.iter().map(|cell| decode(cell).into()).collect();
                found.push(Record { start, end: next, line, cells, comment: comment.take() });
            }
            next
        };
        line += memchr::memchr_iter(dialect.newline, &text[start..next]).count() as u64;
        start = next;
    }
    found
}

fn is_value(cell: &str) -> bool {
    let bytes = cell.as_bytes();
    [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::parse(bytes, mark).is_some())
        || time::parse(bytes).is_some()
}

fn is_word(cell: &str) -> bool {
    !words::is_missing(cell.as_bytes()) && !is_value(cell)
}

/// The commonest count of cells. Later rows win a tie, since titles come first.
fn usual_width(records: &[Record]) -> usize {
    let mut counts = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        let seen = counts.entry(record.cells.len()).or_insert((0, 0));
        *seen = (seen.0 + 1, index);
    }
    counts.into_iter().max_by_key(|&(_, seen)| seen).map_or(0, |(width, _)| width)
}

/// The separator that cuts the most rows alike, into the cleanest cells.
fn find_dialect(text: &[u8], newline: u8) -> Dialect {
    let merit = |dialect: Dialect| {
        let records = records(text, 0, dialect, MAX_LEAD);
        let width = usual_width(&records);
        let cleanness = |cell: &String| match cell {
            _ if !is_word(cell) => 1.0,
            _ if cell.contains([',', ';', '\t', '|']) => 0.0,
            _ => 0.8,
        };
        let rows = records.iter().filter(|record| record.cells.len() == width && width > 1);
        let total: f64 = rows.flat_map(|record| &record.cells).map(cleanness).sum();
        // Spaces also occur inside cells, so they must do clearly better.
        total / (width * records.len()).max(1) as f64
            * if dialect.delimiter == b' ' { 0.75 } else { 1.0 }
    };
    let present = b" |,\t;".iter().filter(|&&delimiter| memchr::memchr(delimiter, text).is_some());
    let rated = present
        .map(|&delimiter| Dialect::new(delimiter, newline))
        .map(|dialect| (merit(dialect), dialect));
    let best = rated.filter(|&(merit, _)| merit > 0.0).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(Dialect::new(b',', newline), |(_, dialect)| dialect)
}

/// Tells header rows from data rows, by what each column holds further down.
struct Judge<'a> {
    width: usize,
    numeric: Vec<usize>,
    body: Vec<&'a Record>,
    expected: HashSet<String>,
}

impl<'a> Judge<'a> {
    fn new(records: &'a [Record], hints: &Hints) -> Self {
        let width = usual_width(records);
        let body: Vec<&Record> =
            records.iter().filter(|record| record.cells.len() == width).collect();
        let lower = &body[body.len() / 2..];
        let is_numeric = |&column: &usize| {
            let cells = || lower.iter().take(40).map(|record| record.cells[column].as_str());
            cells().filter(|cell| is_value(cell)).count()
                > cells().filter(|cell| is_word(cell)).count()
        };
        let names = hints.names.iter().map(String::as_str).chain(["label", "class", "target"]);
        Self {
            width,
            numeric: (0..width).filter(is_numeric).collect(),
            expected: names.map(words::name_key).collect(),
            body,
        }
    }

    fn count(&self, record: &Record, test: fn(&str) -> bool) -> usize {
        self.numeric
            .iter()
            .filter(|&&column| record.cells.get(column).is_some_and(|cell| test(cell)))
            .count()
    }

    fn expected_names(&self, record: &Record) -> usize {
        record
            .filled()
            .filter(|cell| cell.len() > 1 && self.expected.contains(&words::name_key(cell)))
            .count()
    }

    /// The share of a row's words that occur again below, as categories do and names do not.
    fn recurrence(&self, record: &Record) -> f64 {
        let recurs = |(column, cell): (usize, &String)| {
            let mut below = self.body.iter().filter(|other| other.start > record.start);
            below.any(|other| other.cells.get(column).is_some_and(|c| c.eq_ignore_ascii_case(cell)))
        };
        let filled = record.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        filled.filter(|&cell| recurs(cell)).count() as f64 / record.filled().count() as f64
    }

    fn is_data(&self, record: &Record) -> bool {
        if self.numeric.is_empty() {
            return record.cells.len() == self.width
                && self.recurrence(record) > 0.5
                && self.expected_names(record) == 0;
        }
        let counts_up = self.width > 3
            && record.filled().enumerate().all(|(index, cell)| *cell == index.to_string());
        let keyed = record.cells.len() == 2 && self.width > 2 && is_word(&record.cells[0]);
        let stray_words = self.count(record, is_word);
        !counts_up
            && !keyed
            && self.count(record, is_value) > 2 * stray_words
            && (stray_words == 0 || self.expected_names(record) == 0)
    }

    /// Whether a row above the data is wide enough, and wordy enough, to name its columns.
    fn could_be_header(&self, record: &Record) -> bool {
        let body_used =
            self.body.iter().rev().take(40).map(|record| record.used()).max().unwrap_or(0);
        record.used() + 1 >= body_used
            && record.filled().count() * 2 > body_used.saturating_sub(1).max(1)
    }
}

pub fn layout(text: &[u8], newline: u8, hints: &Hints) -> Result<Layout> {
    let mut dialect = find_dialect(text, newline);
    let records = records(text, 0, dialect, 1000);
    if records.is_empty() {
        bail!(
            "there are only comments and empty rows; it should hold one row of readings per line"
        );
    }
    let judge = Judge::new(&records, hints);
    let first_data = records.iter().take(MAX_LEAD).position(|record| judge.is_data(record));
    // With nothing that looks like data, the first full row is taken to name the columns.
    let first_full =
        || records.iter().position(|record| judge.could_be_header(record)).map_or(0, |at| at + 1);
    let lead = &records[..first_data.unwrap_or_else(first_full)];
    let merit = |&at: &usize| {
        let record = &lead[at];
        let distinct: HashSet<&String> = record
            .filled()
            .filter(|cell| !cell.starts_with(['(', '[']) && !is_value(cell))
            .collect();
        // Of two rows that touch, the upper one holds the names and the lower one their units.
        let follows = at > 0
            && lead[at - 1].line + 1 == record.line
            && lead[at - 1].filled().count() >= record.filled().count();
        (judge.expected_names(record), distinct.len(), !follows, at)
    };
    let header_at =
        (0..lead.len()).filter(|&at| judge.could_be_header(&lead[at])).max_by_key(merit);
    // Below the header only a row of units is passed over; anything else is data, good or bad.
    let is_units = |record: &Record| {
        !judge.numeric.is_empty()
            && !record.filled().any(|cell| is_value(cell))
            && 2 * judge.count(record, words::is_unit)
                > judge.count(record, |cell| !cell.is_empty())
    };
    let data_at = match header_at {
        Some(at) => at + 1 + usize::from(lead.get(at + 1).is_some_and(is_units)),
        None => lead
            .iter()
            .position(|record| record.filled().count() >= judge.width.max(2))
            .unwrap_or(lead.len()),
    };
    let data = &records[data_at..];
    let commented = || {
        let span = data.first()?.comment.clone()?;
        let record = self::records(&text[span], 0, dialect, 1).pop()?;
        let is_names =
            record.cells.len() == judge.width && record.cells.iter().all(|cell| is_word(cell));
        (is_names && (dialect.delimiter != b' ' || judge.expected_names(&record) > 0))
            .then_some(record.cells)
    };
    let header = header_at.map(|at| lead[at].cells.clone()).or_else(commented);
    let cells =
        data.iter().flat_map(|record| record.cells.iter().map(|cell| (record.line, cell.as_str())));
    dialect.decimal = match hints.decimal {
        Some(decimal) => decimal,
        None => Decimal::detect(cells, dialect.delimiter)?,
    };
    // Rows of nothing but separators count from the header on.
    let above = data_at.checked_sub(1).map(|last| records[last].end);
    let start =
        if header.is_some() && header_at.is_none() { data[0].start } else { above.unwrap_or(0) };
    let ends_mid_line = text[..start].last().is_some_and(|&last| last != newline);
    let has_header = header.is_some();
    let names = column_names(header, data, judge.width, has_row_names(text, data));
    Ok(Layout {
        format: Format::Delimited,
        nominal: vec![false; names.len()],
        names,
        has_header,
        title_lines: data_at - usize::from(header_at.is_some()),
        dialect,
        capture: Default::default(),
        lead_lines: memchr::memchr_iter(newline, &text[..start]).count()
            + usize::from(ends_mid_line),
        sample: records.into_iter().skip(data_at).map(|record| record.cells).collect(),
    })
}

/// For comma-separated rows whose own cells gave these `keys`. A header above may name the rest.
pub fn keyed_layout(text: &[u8], newline: u8, keys: Vec<String>) -> Layout {
    let dialect = Dialect::new(b',', newline);
    let records = records(text, 0, dialect, 1000);
    let is_full = |record: &Record| record.cells.len() == keys.len();
    let is_names = |record: &Record| {
        let agrees =
            |(cell, key): (&String, &String)| key.is_empty() || cell.eq_ignore_ascii_case(key);
        is_full(record) && record.cells.iter().zip(&keys).all(agrees)
    };
    let first_data = records.iter().position(|record| is_full(record) && !is_names(record));
    let (lead, data) = records.split_at(first_data.unwrap_or(0));
    let header = lead.iter().find(|record| is_names(record));
    Layout {
        format: Format::Delimited,
        nominal: vec![false; keys.len()],
        has_header: true,
        title_lines: lead.len() - usize::from(header.is_some()),
        names: distinct_names(header.map_or(keys.clone(), |header| header.cells.clone())),
        dialect,
        capture: Default::default(),
        lead_lines: data.first().map_or(0, |record| record.line as usize - 1),
        sample: data.iter().map(|record| record.cells.clone()).collect(),
    }
}

/// Whether the first cells could be the row names that R writes with no heading: all different
/// and quoted, or else counting up from the first row.
fn has_row_names(text: &[u8], data: &[Record]) -> bool {
    let firsts = || data.iter().map(|record| record.cells[0].as_str());
    let is_name = |record: &Record| {
        text[record.start] == b'"'
            && !record.cells[0].contains('.')
            && time::parse(record.cells[0].as_bytes()).is_none()
    };
    let counts_from =
        |first: usize| firsts().zip(first..).all(|(cell, row)| cell.parse() == Ok(row));
    data.iter().all(is_name) && firsts().collect::<HashSet<_>>().len() == data.len()
        || counts_from(0)
        || counts_from(1)
}

fn column_names(
    header: Option<Vec<String>>,
    data: &[Record],
    width: usize,
    row_names: bool,
) -> Vec<String> {
    let used = data
        .iter()
        .filter(|record| record.cells.len() == width)
        .map(Record::used)
        .max()
        .unwrap_or(0);
    let Some(mut names) = header else {
        return distinct_names(vec![String::new(); width]);
    };
    while names.len() > used.max(1) && names.last().is_some_and(String::is_empty) {
        names.pop();
    }
    if row_names && names.len() + 1 == used && used > 2 {
        names.insert(0, "row".into());
    }
    distinct_names(names)
}

/// Unquotes names, calls empty ones `c1`, `c2` and so on, and numbers repeats.
pub(super) fn distinct_names(names: Vec<String>) -> Vec<String> {
    let mut copies = HashMap::new();
    let name = |(index, name): (usize, String)| {
        let bare = name
            .strip_prefix('\'')
            .and_then(|name| name.strip_suffix('\''))
            .unwrap_or(&name)
            .trim();
        let mut name = if bare.is_empty() { format!("c{}", index + 1) } else { bare.into() };
        while let Some(count) = copies.get_mut(&name) {
            *count += 1;
            name = format!("{name}_{count}");
        }
        copies.insert(name.clone(), 1);
        name
    };
    names.into_iter().enumerate().map(name).collect()
}
