//! How a delimited file spells its records, and the splitting that follows from it.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

use super::Decimal;

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub newline: u8,
    pub quotes: [u8; 2],
    /// Whether a backslash escapes a quote, as in ARFF.
    pub escapes: bool,
    pub comment: u8,
    pub decimal: Decimal,
}

/// One record's cells, trimmed and unquoted.
pub type Fields<'a> = Vec<Cow<'a, [u8]>>;

/// Splits records. Quoted cells go through `csv-core`, whose tables take a while to build.
pub struct Splitter {
    dialect: Dialect,
    quoted: [Option<csv_core::Reader>; 2],
}

impl Dialect {
    pub fn new(delimiter: u8, newline: u8) -> Self {
        let quotes = if delimiter == b' ' { *b"\"'" } else { *b"\"\"" };
        Self { delimiter, newline, quotes, escapes: false, comment: b'#', decimal: Decimal::Point }
    }

    pub fn splitter(self) -> Splitter {
        Splitter { dialect: self, quoted: [None, None] }
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == self.delimiter || byte == self.newline || self.delimiter == b' ' && byte == b'\t'
    }

    fn is_padding(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'\r')
            && byte != self.newline
            && (byte != self.delimiter || byte == b' ')
    }

    fn line_end(self, text: &[u8], from: usize) -> usize {
        memchr::memchr(self.newline, &text[from..]).map_or(text.len(), |at| from + at + 1)
    }

    /// Where the line at `start` ends, if it is a comment. A row of `width` cells that merely
    /// starts with the mark, as `#N/A`, `#12` or `#ff0000` do, is data.
    pub fn comment_end(self, text: &[u8], start: usize, width: usize) -> Option<usize> {
        let end = self.line_end(text, start);
        let line = text[start..end].trim_ascii_start();
        let rest = line.strip_prefix(&[self.comment])?;
        let first = rest.split(|&byte| byte == self.delimiter).next()?;
        let is_colour = first.len() == 6 && first.iter().all(u8::is_ascii_hexdigit);
        let is_code =
            first.first().is_some_and(|next| next.is_ascii_digit() || next.is_ascii_uppercase());
        let is_row = self.comment == b'#' && (is_colour || is_code) && self.has_width(rest, width);
        (!is_row).then_some(end)
    }

    pub fn has_width(self, line: &[u8], width: usize) -> bool {
        width > 1 && memchr::memchr_iter(self.delimiter, line).count() + 1 == width
    }

    /// The end of the last whole record in `text`: a newline that is outside quotes.
    pub fn last_record_end(self, text: &[u8]) -> Option<usize> {
        let last_newline = |span: std::ops::Range<usize>| {
            memchr::memrchr(self.newline, &text[span.clone()]).map(|at| span.start + at + 1)
        };
        let end = last_newline(0..text.len())?;
        // Only a double quote can carry a cell over a line end, and never in ARFF.
        if self.escapes || self.closes_its_quotes(&text[..end]) {
            return Some(end);
        }
        let (mut best, mut outside_from, mut inside) = (None, 0, false);
        for at in memchr::memchr_iter(b'"', &text[..end]) {
            let before = text[..at]
                .iter()
                .rev()
                .find(|&&byte| self.delimiter == b' ' || !self.is_padding(byte));
            if inside {
                (inside, outside_from) = (false, at + 1);
            } else if before.is_none_or(|&byte| self.ends_cell(byte)) || at == outside_from {
                (inside, best) = (true, last_newline(outside_from..at).or(best));
            }
        }
        if inside { best } else { Some(end) }
    }

    /// Whether any quotes in `text` pair up, and the last one plainly closes a cell.
    fn closes_its_quotes(self, text: &[u8]) -> bool {
        memchr::memrchr(b'"', text).is_none_or(|at| {
            memchr::memchr_iter(b'"', text).count().is_multiple_of(2)
                && !self.ends_cell(text[at - 1])
                && text[at - 1] != b'"'
        })
    }
}

impl Splitter {
    /// Splits the record at `start` into `fields`, and returns where the next one starts.
    pub fn record<'a>(&mut self, text: &'a [u8], start: usize, fields: &mut Fields<'a>) -> usize {
        let dialect = self.dialect;
        fields.clear();
        let mut at = start;
        loop {
            at += text[at..].iter().take_while(|&&byte| dialect.is_padding(byte)).count();
            let rest = &text[at..];
            let quote = dialect.quotes.iter().position(|quote| rest.first() == Some(quote));
            let (cell, length) = match quote {
                Some(quote) => self.unquote(rest, quote),
                None => {
                    let length =
                        rest.iter().position(|&byte| dialect.ends_cell(byte)).unwrap_or(rest.len());
                    (rest[..length].trim_ascii().into(), length)
                }
            };
            if dialect.delimiter != b' ' || quote.is_some() || !cell.is_empty() {
                fields.push(cell);
            }
            at += length;
            if text.get(at).is_none_or(|&byte| byte == dialect.newline) {
                return text.len().min(at + 1);
            }
            at += 1;
        }
    }

    /// The quoted cell that starts `text`, and its length there.
    fn unquote<'a>(&mut self, text: &'a [u8], quote: usize) -> (Cow<'a, [u8]>, usize) {
        let dialect = self.dialect;
        let reader = self.quoted[quote].get_or_insert_with(|| {
            ReaderBuilder::new()
                .delimiter(dialect.delimiter)
                .terminator(Terminator::Any(dialect.newline))
                .quote(dialect.quotes[quote])
                .escape(dialect.escapes.then_some(b'\\'))
                .build()
        });
        reader.reset();
        let text = if dialect.escapes { &text[..dialect.line_end(text, 0)] } else { text };
        let (mut cell, mut length, mut piece) = (Vec::new(), 0, [0; 256]);
        while length < text.len() {
            let (result, read, written) = reader.read_field(&text[length..], &mut piece);
            cell.extend_from_slice(&piece[..written]);
            length += read;
            if let ReadFieldResult::Field { .. } = result {
                break;
            }
        }
        // Leave the byte that ended the cell to the caller.
        let length = length - usize::from(length > 1 && dialect.ends_cell(text[length - 1]));
        (cell.trim_ascii().to_vec().into(), length)
    }
}
