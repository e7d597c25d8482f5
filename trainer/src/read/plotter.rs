//! Lines such as `ax:0.11,ay:0.20`, which Arduino's Serial Plotter takes, as CSV.

use anyhow::{Result, bail};
use foldhash::HashMap;

use super::encoding::decode;
use super::{Decimal, number, time};

/// A cell's name, empty if it has none, and its value.
type Named<'a> = (&'a [u8], &'a [u8]);

fn is_separator(byte: &u8) -> bool {
    b",\t;|".contains(byte)
}

fn named(cell: &[u8]) -> Named<'_> {
    // Teleplot starts a name with `>`.
    let cell = cell.trim_ascii();
    let bare = cell.strip_prefix(b">").unwrap_or(cell);
    let starts_as_a_name = bare.first().is_some_and(|&c| c.is_ascii_alphabetic() || c >= 0x80);
    match bare.iter().position(|byte| b":=".contains(byte)).filter(|_| starts_as_a_name) {
        Some(at) => (bare[..at].trim_ascii(), bare[at + 1..].trim_ascii()),
        None => (b"", cell),
    }
}

fn cells<'a>(line: &'a [u8], found: &mut Vec<Named<'a>>) {
    found.clear();
    let line = line.trim_ascii();
    if line.iter().any(is_separator) {
        let line =
            line.split_last().filter(|(last, _)| is_separator(last)).map_or(line, |end| end.1);
        found.extend(line.split(is_separator).map(named));
        return;
    }
    for word in line.split(|&byte| byte == b' ').filter(|word| !word.is_empty()) {
        match (found.last_mut(), named(word)) {
            (Some((_, value @ [])), ([], word)) => *value = word,
            (Some(cell @ ([], _)), ([], b"=" | b":")) => *cell = (cell.1, b""),
            (_, cell) => found.push(cell),
        }
    }
}

/// The names that most of these lines give their cells, if they are in this form.
pub fn keys(lines: &[&[u8]]) -> Result<Option<Vec<Vec<u8>>>> {
    let (mut counts, mut row) = (HashMap::<Vec<&[u8]>, usize>::default(), Vec::new());
    let is_reading = |(name, value): &&Named| {
        let whole = [name, &b":"[..], value].concat();
        !name.is_empty()
            && number::parse(value, Decimal::Point).is_some()
            && time::parse(&whole).is_none()
    };
    for line in lines {
        cells(line, &mut row);
        let with_names = row.iter().filter(|cell| !cell.0.is_empty()).count();
        if 2 * with_names >= row.len() && row.iter().any(|cell| is_reading(&cell)) {
            *counts.entry(row.iter().map(|cell| cell.0).collect()).or_default() += 1;
        }
    }
    if 2 * counts.values().sum::<usize>() < lines.len() {
        return Ok(None);
    }
    let repeated = counts.iter().filter(|(keys, count)| keys.len() == 1 && **count > 2).count();
    if repeated > 1 && counts.keys().all(|keys| keys.len() == 1) {
        bail!("each line holds one reading; print all of a sample's readings on one line");
    }
    let commonest =
        counts.into_iter().max_by(|a, b| (a.1, a.0.len(), &a.0).cmp(&(b.1, b.0.len(), &b.0)));
    Ok(commonest.map(|(keys, _)| keys.into_iter().map(Vec::from).collect()))
}

pub fn names(keys: &[Vec<u8>]) -> Vec<String> {
    keys.iter().map(|key| decode(key).into()).collect()
}

/// Writes the line's values in the order of `keys`. `None` for a line with other names.
pub fn write_row<'a>(
    line: &'a [u8],
    keys: &[Vec<u8>],
    row: &mut Vec<Named<'a>>,
    out: &mut Vec<u8>,
) -> Option<()> {
    cells(line, row);
    if row.len() != keys.len() {
        return None;
    }
    for (at, key) in keys.iter().enumerate() {
        let found = at + row[at..].iter().position(|cell| cell.0 == key)?;
        row[at..=found].rotate_right(1);
    }
    for (at, (_, value)) in row.iter().enumerate() {
        out.extend((at > 0).then_some(b','));
        out.extend_from_slice(value);
    }
    Some(())
}
