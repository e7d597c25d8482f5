//! One sheet of an xlsx workbook, as CSV with a line per row, so that one reader serves both.

use std::fmt::Write;
use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{DataRef, Reader, Xlsx};

use super::MAX_COLUMNS;

/// The limit on a workbook's size, both unpacked and as text.
const MAX_BYTES: u64 = 2 << 30;
const MAX_ROWS: u32 = 1 << 20;

struct Sheet {
    name: String,
    csv: String,
    cells: usize,
}

/// The wanted sheet, or else the one that holds most of the cells; and its name if there are several.
pub fn to_csv(bytes: impl Read, wanted: Option<&str>) -> Result<(String, Option<String>)> {
    let mut file = Vec::new();
    bytes.take(MAX_BYTES).read_to_end(&mut file)?;
    let unreadable =
        "this is a zip file but not a readable xlsx workbook; unpack it, or save it as CSV";
    check_size(&file).context(unreadable)?;
    let mut book = Xlsx::new(Cursor::new(file)).context(unreadable)?;
    let names = book.sheet_names();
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

fn read_sheet(book: &mut Xlsx<Cursor<Vec<u8>>>, name: &str) -> Result<Sheet> {
    let (mut rows, mut cells, mut size) = (Vec::<(String, usize)>::new(), 0, 0);
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => {
            return Ok(Sheet { name: name.into(), csv: String::new(), cells });
        }
        other => other?,
    };
    while let Some(cell) = reader.next_cell()? {
        let (row, column) = (cell.get_position().0, cell.get_position().1 as usize);
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        ensure!(row < MAX_ROWS && column < MAX_COLUMNS, "a cell lies outside the sheet");
        rows.resize(rows.len().max(row as usize + 1), Default::default());
        let (line, commas) = &mut rows[row as usize];
        ensure!(line.is_empty() || column > *commas, "row {}: its cells are out of order", row + 1);
        size -= line.len();
        line.extend(std::iter::repeat_n(',', column - *commas));
        *commas = column;
        write_cell(line, cell.get_value())?;
        (cells, size) = (cells + 1, size + line.len());
        ensure!(size as u64 <= MAX_BYTES, "it holds over 2 GiB of text, the limit");
    }
    let widest = rows.iter().map(|row| row.1).max().unwrap_or(0);
    // A stray cell far from the table must not cost its rectangle.
    ensure!(
        widest * rows.len() <= (1 << 26) + 100 * cells,
        "its cells are scattered too far apart; clear those outside the table"
    );
    let mut csv = String::new();
    for (line, commas) in rows {
        csv.push_str(&line);
        csv.extend(std::iter::repeat_n(',', if line.is_empty() { 0 } else { widest - commas }));
        csv.push('\n');
    }
    Ok(Sheet { name: name.into(), csv, cells })
}

fn write_cell(line: &mut String, value: &DataRef) -> std::fmt::Result {
    let mut quoted =
        |text: &str| write!(line, "\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "));
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::SharedString(text) => quoted(text),
        DataRef::Error(error) => quoted(&error.to_string()),
        DataRef::Int(number) => write!(line, "{number}"),
        DataRef::Float(number) => write!(line, "{number}"),
        DataRef::Bool(truth) => write!(line, "{}", if *truth { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(time) if time.is_duration() => {
            write!(line, "{}", time.as_f64() * 86_400.0)
        }
        DataRef::DateTime(time) if (0.0..3e6).contains(&time.as_f64()) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            write!(
                line,
                "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
            )
        }
        DataRef::DateTime(_) | DataRef::Empty => Ok(()),
    }
}
