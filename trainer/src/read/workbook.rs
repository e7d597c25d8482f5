//! One sheet of an xlsx workbook, as CSV with a line per row, so that one reader serves both.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, SheetVisible, Xlsx};

use super::MAX_COLUMNS;
use crate::text;

/// The limit on a workbook's size, both unpacked and as text.
const MAX_BYTES: u64 = 2 << 30;
const MAX_ROWS: u32 = 1 << 20;

const TOO_MUCH_TEXT: &str = "it holds over 2 GiB of cells, the limit";

struct Sheet {
    name: String,
    csv: String,
    cells: usize,
}

/// The wanted sheet, or else the visible one that holds most of the cells; and its name if there
/// are several.
pub fn to_csv(bytes: impl Read, wanted: Option<&str>) -> Result<(String, Option<String>)> {
    let mut file = Vec::new();
    bytes.take(MAX_BYTES).read_to_end(&mut file)?;
    let unreadable =
        "this is a zip file but not a readable xlsx workbook; unpack it, or save it as CSV";
    check_size(&file).context(unreadable)?;
    let mut book = Xlsx::new(Cursor::new(file)).context(unreadable)?;
    let is_offered =
        |sheet: &&calamine::Sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible;
    let offered = book.sheets_metadata().iter().filter(is_offered);
    let names: Vec<String> = offered.map(|sheet| sheet.name.clone()).collect();
    let mut sheets = Vec::new();
    for name in names.iter().filter(|name| wanted.is_none_or(|w| w.eq_ignore_ascii_case(name))) {
        sheets.push(read_sheet(&mut book, name).with_context(|| format!("sheet {name:?}"))?);
    }
    sheets.sort_by_key(|sheet| sheet.cells);
    match (sheets.pop(), sheets.pop()) {
        (Some(best), next)
            if next
                .as_ref()
                .is_none_or(|next| next.cells * 10 <= best.cells || next.cells < 10) =>
        {
            Ok((best.csv, (names.len() > 1).then_some(best.name)))
        }
        _ => bail!("name the sheet with --sheet: {}", names.join(", ")),
    }
}

fn check_size(file: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file))?;
    let too_large = "it unpacks to over 2 GiB, the limit";
    ensure!(archive.decompressed_size().unwrap_or(0) <= MAX_BYTES.into(), too_large);
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let stated = part.size();
        ensure!(
            io::copy(&mut part.take(stated + 1), &mut io::sink())? <= stated,
            "a part's size is false"
        );
    }
    Ok(())
}

/// A sheet's values, by row and column.
type Cells = BTreeMap<(u32, u32), Data>;

fn read_cells(book: &mut Xlsx<Cursor<Vec<u8>>>, name: &str) -> Result<Cells> {
    let mut found = Vec::new();
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Cells::new()),
        other => other?,
    };
    let mut size = 0;
    while let Some(cell) = reader.next_cell()? {
        let ((row, column), value) = (cell.get_position(), Data::from(cell.get_value().clone()));
        ensure!(row < MAX_ROWS && (column as usize) < MAX_COLUMNS, "a cell lies outside the sheet");
        size += text_bytes(&value);
        ensure!(size <= MAX_BYTES, TOO_MUCH_TEXT);
        found.extend((value != Data::Empty).then_some(((row, column), value)));
    }
    drop(reader);
    let mut cells = Cells::from_iter(found);
    let last_row = cells.last_key_value().map_or(0, |(&(row, _), _)| row);
    // A value that is merged down a column stands for each of those rows.
    for merged in book.merge_cells_by_sheet_name(name)? {
        let (top, column) = merged.start;
        let Some(value) = cells.get(&merged.start).cloned() else { continue };
        for row in top + 1..=merged.end.0.min(last_row) {
            size += text_bytes(&value);
            ensure!(size <= MAX_BYTES, TOO_MUCH_TEXT);
            cells.insert((row, column), value.clone());
        }
    }
    Ok(cells)
}

fn text_bytes(value: &Data) -> u64 {
    (size_of::<Data>() + if let Data::String(text) = value { text.len() } else { 0 }) as u64
}

/// For each column, whether its times under a day mostly rise, as a clock's do and durations do
/// not.
fn clock_columns(cells: &Cells, width: usize) -> Vec<bool> {
    let (mut last, mut votes) = (vec![0.0; width], vec![0; width]);
    for (&(_, column), value) in cells {
        if let Data::DateTime(time) = value {
            let falls =
                time.as_f64() < std::mem::replace(&mut last[column as usize], time.as_f64());
            votes[column as usize] += if falls { -20 } else { 1 };
        }
    }
    votes.iter().map(|&votes| votes > 0).collect()
}

fn read_sheet(book: &mut Xlsx<Cursor<Vec<u8>>>, name: &str) -> Result<Sheet> {
    let cells = read_cells(book, name)?;
    let widest = cells.keys().map(|&(_, column)| column as usize).max().unwrap_or(0);
    let rows = cells.last_key_value().map_or(0, |(&(row, _), _)| row + 1);
    // A stray cell far from the table must not cost its rectangle.
    ensure!(
        widest * rows as usize <= (1 << 26) + 100 * cells.len(),
        "its cells are scattered too far apart; clear those outside the table"
    );
    let is_clock = clock_columns(&cells, widest + 1);
    let (mut csv, mut rest) = (String::new(), cells.iter().peekable());
    for row in 0..rows {
        let mut commas = None;
        while let Some((&(_, column), value)) = rest.next_if(|(place, _)| place.0 == row) {
            let column = column as usize;
            csv.extend(std::iter::repeat_n(',', column - commas.replace(column).unwrap_or(0)));
            write_cell(&mut csv, value, is_clock[column])?;
        }
        csv.extend(std::iter::repeat_n(',', widest - commas.unwrap_or(widest)));
        csv.push('\n');
    }
    Ok(Sheet { name: name.into(), csv, cells: cells.len() })
}

fn write_cell(line: &mut String, value: &Data, is_clock: bool) -> std::fmt::Result {
    let mut quoted = |text: &str| line.write_str(&text::csv_cell(&text.replace(['\r', '\n'], " ")));
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => quoted(text),
        Data::Error(error) => quoted(&error.to_string()),
        Data::Int(number) => write!(line, "{number}"),
        Data::Float(number) => write!(line, "{number}"),
        Data::Bool(truth) => write!(line, "{}", if *truth { "TRUE" } else { "FALSE" }),
        Data::DateTime(time) if time.is_duration() || !is_clock && time.as_f64() < 1.0 => {
            write!(line, "{}", (time.as_f64() * 86_400e6).round() / 1e6)
        }
        Data::DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            write!(
                line,
                "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
            )
        }
        Data::DateTime(_) | Data::Empty => Ok(()),
    }
}
