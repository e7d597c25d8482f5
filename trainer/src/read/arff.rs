//! An ARFF file's header. Its rows are delimited text.

use anyhow::{Result, bail};

use super::capture::Capture;
use super::dialect::Dialect;
use super::encoding::decode;
use super::{Format, Layout, header, words};
use crate::text;

/// The layout, if `text` starts as ARFF does.
pub fn layout(text: &[u8], newline: u8) -> Result<Option<Layout>> {
    let mut dialect =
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
                let levels = kind.trim_start().strip_prefix('{');
                if let Some([first, second]) =
                    levels.and_then(|levels| alike_levels(levels, dialect))
                {
                    let [name, first, second] =
                        [&name, &first, &second].map(|word| text::quoted(word));
                    bail!(
                        "line {}: attribute {name} has the levels {first} and {second}, \
                         which would count as one; rename one",
                        index + 1
                    );
                }
                names.push(name);
                nominal.push(levels.is_some());
            }
            "@data" if !names.is_empty() => {
                let capture = Capture::arff();
                let plain = capture.strip(&text[start..], newline);
                let body = plain.as_ref().map_or(&text[start..], |plain| &plain.text);
                let mut rows = header::records(body, 0, dialect, 1000);
                if rows.iter().all(|row| row.cells.len() == 1) {
                    // Weka also takes spaces or tabs between cells.
                    dialect.delimiter = b' ';
                    rows = header::records(body, 0, dialect, 1000);
                }
                if let Some(row) = rows.first().filter(|row| row.cells[0].starts_with('{')) {
                    bail!(
                        "line {}: sparse ARFF is not read; save it as dense ARFF or as svmlight",
                        row.line + index as u64 + 1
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
                    capture,
                    lead_lines: index + 1,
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

fn split_name(text: &str) -> (String, &str) {
    let mut letters = text.char_indices();
    let Some((_, quote @ ('"' | '\''))) = letters.next() else {
        let (name, kind) = text.split_at(text.find([' ', '{']).unwrap_or(text.len()));
        return (name.into(), kind);
    };
    let mut name = String::new();
    while let Some((at, letter)) = letters.next() {
        match letter {
            '\\' => name.extend(letters.next().map(|(_, escaped)| escaped)),
            _ if letter == quote => return (name, &text[at + 1..]),
            _ => name.push(letter),
        }
    }
    (name, "")
}

/// Two declared levels that differ only in a way that the rows' cells may not.
fn alike_levels(levels: &str, dialect: Dialect) -> Option<[String; 2]> {
    let list = levels.rsplit_once('}').map_or(levels, |(list, _)| list);
    let mut seen = foldhash::HashMap::default();
    header::records(list.as_bytes(), 0, dialect, 1).pop()?.cells.into_iter().find_map(|level| {
        let earlier = seen.insert(words::key(&level), level.clone());
        earlier.filter(|earlier| *earlier != level).map(|earlier| [earlier, level])
    })
}
