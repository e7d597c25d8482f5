//! An ARFF file's header. Its rows are delimited text.

use anyhow::{Result, bail};

use super::dialect::Dialect;
use super::encoding::decode;
use super::{Format, Layout, header};

/// The layout, if `text` starts as ARFF does.
pub fn layout(text: &[u8], newline: u8) -> Result<Option<Layout>> {
    let dialect =
        Dialect { quotes: *b"\"'", escapes: true, comment: b'%', ..Dialect::new(b',', newline) };
    let (mut names, mut nominal, mut start, mut is_arff) = (Vec::new(), Vec::new(), 0, false);
    for (index, line) in text.split_inclusive(|&byte| byte == newline).enumerate() {
        start += line.len();
        let line = decode(line);
        let (keyword, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match &*keyword.to_lowercase() {
            "" => {}
            comment if comment.starts_with('%') => {}
            "@relation" => is_arff = true,
            _ if !is_arff => return Ok(None),
            "@attribute" => {
                let (name, kind) = split_name(rest.trim());
                names.push(name.to_owned());
                nominal.push(kind.trim_start().starts_with('{'));
            }
            "@data" if !names.is_empty() => {
                let rows = header::records(text, start, dialect, 1000);
                if let Some(row) = rows.first().filter(|row| row.cells[0].starts_with('{')) {
                    bail!(
                        "line {}: sparse ARFF is not read; save it as dense ARFF or as svmlight",
                        row.line
                    );
                }
                return Ok(Some(Layout {
                    format: Format::Arff,
                    names: header::distinct_names(names),
                    has_header: true,
                    nominal,
                    sample: rows.into_iter().map(|row| row.cells).collect(),
                    title_lines: 0,
                    dialect,
                    start,
                }));
            }
            _ => bail!(
                "line {}: an ARFF header should have @attribute lines here, and then @data",
                index + 1
            ),
        }
    }
    if is_arff {
        bail!("the ARFF header has no @data line; add one above the rows");
    }
    Ok(None)
}

fn split_name(text: &str) -> (&str, &str) {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].split_once(quote).unwrap_or((&text[1..], "")),
        _ => text.split_at(text.find([' ', '{']).unwrap_or(text.len())),
    }
}
