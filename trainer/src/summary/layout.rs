//! Lines and tables for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::text;

const WIDTH: usize = 100;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

#[derive(Default)]
pub struct Page(pub String);

impl Page {
    pub fn line(&mut self, text: impl std::fmt::Display) {
        self.0 += format!("{text}").trim_end();
        self.0.push('\n');
    }

    /// A blank line, unless the page is new, and then a bold lead and the rest.
    pub fn heading(&mut self, lead: &str, rest: &str) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        let lead = if rest.is_empty() { textwrap::fill(lead, WIDTH) } else { lead.into() };
        self.line(format_args!("{gap}{BOLD}{lead}{BOLD:#}{rest}"));
    }

    /// A named note, wrapped between words.
    pub fn note(&mut self, name: &str, text: &str) {
        let lead = format!("  {name:<10} ");
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(&lead)
            .subsequent_indent("             ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        self.line(textwrap::fill(text, options));
    }

    /// The first row is the header. Columns for which `is_text` holds are set to the left.
    pub fn table(&mut self, rows: &[Vec<String>], is_text: impl Fn(usize) -> bool) {
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.width())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        for (index, row) in rows.iter().enumerate() {
            let cell = |(column, cell): (usize, &String)| {
                let padding = " ".repeat(widths[column] - cell.width());
                if is_text(column) {
                    format!("  {cell}{padding}")
                } else {
                    format!("  {padding}{cell}")
                }
            };
            let (line, style) = (
                row.iter().enumerate().map(cell).collect::<String>(),
                if index == 0 { DIM } else { Style::new() },
            );
            self.line(format_args!("{style}{}{style:#}", line.trim_end()));
        }
    }

    /// Rows of data, of which as many columns are shown as fit, and always the last.
    pub fn excerpt(&mut self, rows: &[Vec<String>]) {
        let mut rows: Vec<Vec<String>> = rows
            .iter()
            .map(|row| row.iter().map(|cell| text::shortened(cell, 20)).collect())
            .collect();
        let width =
            |column: usize| 2 + rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let last = rows[0].len() - 1;
        let fitting = (0..last)
            .scan(width(last) + 3, |used, column| {
                *used += width(column);
                (*used <= WIDTH).then_some(())
            })
            .count();
        if fitting < last {
            rows.iter_mut().for_each(|row| drop(row.splice(fitting..last, ["…".into()])));
        }
        self.table(&rows, |_| true);
    }
}
