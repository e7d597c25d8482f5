//! What the start of a file says about the rest.

use anyhow::{Result, bail};

use super::capture::Capture;
use super::dialect::Dialect;
use super::{Decimal, Hints, MAX_COLUMNS, arff, header, number, svmlight, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Delimited,
    Arff,
    Svmlight,
}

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
    pub(super) dialect: Dialect,
    pub(super) capture: Capture,
    /// All the lines above the data.
    pub(super) lead_lines: usize,
}

impl Layout {
    pub(super) fn sniff(head: &[u8], hints: &Hints) -> Result<Self> {
        let newline = if head.contains(&b'\n') || !head.contains(&b'\r') { b'\n' } else { b'\r' };
        refuse_binary(head)?;
        let mut layout = match arff::layout(head, newline)? {
            Some(layout) => layout,
            None => Self::of_capture(head, newline, hints)?,
        };
        if layout.names.len() > MAX_COLUMNS {
            bail!(
                "there are over {MAX_COLUMNS} columns, the limit; \
                 cut out those that you do not need"
            );
        }
        let blanks = hints.missing_words();
        for cell in layout.sample.iter_mut().flatten().filter(|_| !blanks.is_empty()) {
            if blanks.contains(&words::key(cell)) {
                cell.clear();
            }
        }
        Ok(layout)
    }

    fn of_capture(head: &[u8], newline: u8, hints: &Hints) -> Result<Self> {
        if let Some(layout) = svmlight::layout(head, newline) {
            return Ok(layout);
        }
        let capture = Capture::detect(head, newline)?;
        let plain = capture.strip(head, newline);
        let text = plain.as_ref().map_or(head, |plain| &plain.text);
        let layout = match capture.names() {
            Some(names) => header::keyed_layout(text, newline, names),
            None => header::layout(text, newline, hints)?,
        };
        Ok(Self { capture, ..layout })
    }

    pub fn decimal(&self) -> Decimal {
        self.dialect.decimal
    }

    /// Whether a terminal's clock starts each line. It is no column.
    pub fn is_stamped(&self) -> bool {
        self.capture.stamped
    }

    pub fn sampled_numbers(&self, column: usize) -> Vec<f64> {
        let number = |cell: &str| number::parse(cell.as_bytes(), self.decimal());
        self.sampled(column).filter_map(number).collect()
    }

    pub fn sampled(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        let cells = self.sample.iter().filter_map(move |row| row.get(column));
        cells.map(String::as_str).filter(|cell| !words::is_missing(cell.as_bytes()))
    }

    /// Whether the few lines that a live pipe has given hold a row with the `expected` columns.
    pub(super) fn is_settled(&self, expected: &[String]) -> bool {
        let is_expected = |name: &String| {
            expected.iter().any(|wanted| words::name_key(wanted) == words::name_key(name))
        };
        let is_wide_enough = self.names.len() + 1 >= expected.len();
        let has_number = (0..self.names.len()).any(|at| !self.sampled_numbers(at).is_empty());
        match self.format {
            Format::Delimited if !self.has_header => is_wide_enough && has_number,
            Format::Delimited => {
                !self.sample.is_empty()
                    && is_wide_enough
                    && (has_number || self.names.iter().any(is_expected))
            }
            _ => true,
        }
    }
}

fn refuse_binary(head: &[u8]) -> Result<()> {
    if head.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0) {
        bail!("the file is empty; it should hold one row of readings per line");
    }
    let start = &head[..head.len().min(1024)];
    let is_control = |byte: &&u8| matches!(byte, 0..=8 | 14..=25);
    // A power cut leaves two, once its run is shortened.
    if start.iter().filter(is_control).count().saturating_sub(2) * 50 > start.len() {
        bail!("line 1: this is a binary file; save it as CSV, ARFF, svmlight or xlsx");
    }
    Ok(())
}
