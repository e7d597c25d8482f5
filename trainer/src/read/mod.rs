//! From a data file, in any format that we take, to blocks of cells.

mod arff;
mod binary_rows;
mod block;
mod chunks;
mod delimited;
mod dialect;
mod encoding;
mod header;
pub mod number;
mod short;
mod source;
mod stops;
mod svmlight;
pub mod time;
pub mod words;
mod workbook;

use std::path::Path;

use anyhow::{Context, Result, bail};
pub use block::{Block, Cell, Mode, Raw, RawColumn};
use chunks::Chunks;
use dialect::Dialect;
pub use number::Decimal;

use crate::{progress, text};

/// The most columns in a file, beside a label and a few ids.
pub const MAX_COLUMNS: usize = infer_core::format::MAX_INPUTS + 64;

/// What the user has said about a file, where its contents leave doubt.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    pub decimal: Option<Decimal>,
    pub sheet: Option<String>,
    /// Whether to pass over lines with too few or too many cells.
    pub skip_ragged: bool,
    /// Names that a header is expected to hold.
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Delimited,
    Arff,
    Svmlight,
}

/// What the start of a file says about the rest.
#[derive(Debug, Clone)]
pub struct Layout {
    pub format: Format,
    /// Distinct column names. For svmlight, only the label's.
    pub names: Vec<String>,
    pub has_header: bool,
    /// Columns that the file itself declares to be categories.
    pub nominal: Vec<bool>,
    /// The first data rows.
    pub sample: Vec<Vec<String>>,
    /// Lines above the data that are neither header, comment nor empty.
    pub title_lines: usize,
    dialect: Dialect,
    /// The offset of the first data row.
    start: usize,
}

impl Layout {
    pub fn decimal(&self) -> Decimal {
        self.dialect.decimal
    }

    pub fn sampled_numbers(&self, column: usize) -> Vec<f64> {
        let number = |cell: &str| number::parse(cell.as_bytes(), self.decimal());
        self.sampled(column).filter_map(number).collect()
    }

    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let cells = self.sample.iter().filter_map(move |row| row.get(column));
        cells.map(String::as_str).filter(|cell| !words::is_missing(cell.as_bytes()))
    }
}

/// An open data file whose layout is known.
pub struct Reader {
    /// How messages refer to the file.
    pub name: String,
    pub layout: Layout,
    chunks: Chunks,
    skip_ragged: bool,
}

impl Reader {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, hints: &Hints) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("standard input", std::io::stdin(), hints);
        }
        let name = path.display().to_string();
        let file = std::fs::File::open(path).with_context(|| format!("cannot open {name}"))?;
        Self::new(&name, file, hints)
    }

    pub fn new(
        name: &str,
        bytes: impl std::io::Read + Send + 'static,
        hints: &Hints,
    ) -> Result<Self> {
        let open = || {
            let (text, sheet) = source::text(bytes, hints)?;
            let mut chunks = Chunks::new(text)?;
            let layout = sniff(chunks.head(), hints)?;
            chunks.start_at(&layout);
            let name = sheet.map_or(name.to_owned(), |sheet| format!("{name} (sheet {sheet:?})"));
            anyhow::Ok(Self { name, layout, chunks, skip_ragged: hints.skip_ragged })
        };
        open().with_context(|| name.to_owned())
    }

    /// Parses the file on all cores, reading each column as `modes` says. `prepare` runs on each
    /// block in any order, and `finish` in the file's order.
    pub fn each_block<T>(
        self,
        modes: &[Mode],
        prepare: impl Fn(&mut Block) -> Result<T> + Sync,
        mut finish: impl FnMut(Block, T) -> Result<()> + Send,
    ) -> Result<()> {
        let (layout, mut skipped) = (&self.layout, [None; 2]);
        let result = self.chunks.in_parallel(
            |chunk| {
                let mut block = match layout.format {
                    Format::Svmlight => svmlight::parse(chunk, layout),
                    _ => delimited::parse(chunk, layout, modes, self.skip_ragged),
                };
                let prepared = prepare(&mut block)?;
                Ok((block.detach(), prepared))
            },
            |chunk, (parsed, prepared)| {
                for &(line, why) in &parsed.skipped {
                    skipped[why as usize]
                        .get_or_insert((chunk.first_line + u64::from(line), 0))
                        .1 += 1;
                }
                finish(Block::attach(parsed, chunk, layout), prepared)
            },
        );
        for (lines, why) in
            skipped.into_iter().zip(["commented out with #", "with too few or too many cells"])
        {
            if let Some((first, count)) = lines {
                let count = text::counted(count, "line");
                progress::note(format_args!(
                    "note: {}: skipped {count} {why}, from line {first} on",
                    self.name
                ));
            }
        }
        result.context(self.name)
    }
}

fn sniff(head: &[u8], hints: &Hints) -> Result<Layout> {
    if head.trim_ascii().is_empty() {
        bail!("the file is empty; it should hold one row of readings per line");
    }
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25);
    let start = &head[..head.len().min(1024)];
    if start.iter().filter(is_control).count() * 50 > start.len() {
        bail!("line 1: this is a binary file; save it as CSV, ARFF, svmlight or xlsx");
    }
    let newline = if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' };
    let layout = match arff::layout(head, newline)?.or_else(|| svmlight::layout(head, newline)) {
        Some(layout) => layout,
        None => header::layout(head, newline, hints)?,
    };
    if layout.names.len() > MAX_COLUMNS {
        bail!(
            "there are over {MAX_COLUMNS} columns, the limit; cut out those that you do not need"
        );
    }
    Ok(layout)
}
