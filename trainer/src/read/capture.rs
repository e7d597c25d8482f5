//! What loggers and terminals put around a table's cells. It is taken off line by line, so that
//! one parser serves every form and line numbers stay true.

use anyhow::Result;

use super::time::{self, Instants};
use super::{json, plotter};

/// How many of the first lines settle the form.
const JUDGED_LINES: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Capture {
    /// A terminal's clock starts each line, as in `12:01:02.345 -> `.
    pub stamped: bool,
    ends_in_semicolon: bool,
    keys: Keys,
    /// `%` starts a comment anywhere outside quotes, as in ARFF.
    percent_comments: bool,
}

#[derive(Debug, Clone, Default)]
enum Keys {
    #[default]
    None,
    Plotter(Vec<Vec<u8>>),
    Json(Vec<String>),
}

/// Lines with nothing but cells in them.
#[derive(Default)]
pub struct Plain {
    pub text: Vec<u8>,
    /// Each line's time, where there is a terminal's clock.
    pub stamps: Vec<Instants>,
    /// The lines that held a run of NULs.
    pub power_cuts: Vec<u32>,
}

fn split_stamp(line: &[u8]) -> Option<(Instants, &[u8])> {
    const LONGEST_STAMP: usize = 40;
    let start = &line[..line.len().min(LONGEST_STAMP)];
    let (end, rest) = match start.first()? {
        b'[' => memchr::memchr(b']', start).map(|at| (at, at + 1))?,
        _ => start.windows(2).position(|two| two == b"->").map(|at| (at, at + 2))?,
    };
    Some((
        time::parse(line[..end].trim_ascii())?,
        line[rest..].strip_prefix(b" ").unwrap_or(&line[rest..]),
    ))
}

fn before_comment(line: &[u8]) -> &[u8] {
    let (mut quote, mut escaped) = (None, false);
    for (at, &byte) in line.iter().enumerate() {
        match byte {
            _ if escaped => {}
            b'%' if quote.is_none() && !line[..at].trim_ascii().is_empty() => return &line[..at],
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    line
}

impl Capture {
    pub fn arff() -> Self {
        Self { percent_comments: true, ..Self::default() }
    }

    pub fn detect(head: &[u8], newline: u8) -> Result<Self> {
        let all = head.split(|&byte| byte == newline).map(<[u8]>::trim_ascii);
        let filled = all.filter(|line| !line.is_empty() && !line.starts_with(b"#"));
        // Wide lines are many cells each, so fewer of them say as much.
        let count =
            JUDGED_LINES.min(filled.clone().next().map_or(0, |line| 8 + (1 << 16) / line.len()));
        let mut lines: Vec<&[u8]> = filled.take(count).collect();
        let most = |lines: &[&[u8]], test: fn(&[u8]) -> bool| {
            !lines.is_empty() && 2 * lines.iter().filter(|line| test(line)).count() >= lines.len()
        };
        let stamped = most(&lines, |line| split_stamp(line).is_some());
        for line in lines.iter_mut().filter(|_| stamped) {
            *line = split_stamp(line).map_or(*line, |(_, rest)| rest);
        }
        let ends_in_semicolon = most(&lines, |line| {
            line.strip_suffix(b";").is_some_and(|cells| !cells.contains(&b';'))
        });
        let keys = match json::keys(&lines) {
            Some(keys) => Keys::Json(keys),
            None => plotter::keys(&lines)?.map_or(Keys::None, Keys::Plotter),
        };
        Ok(Self { stamped, ends_in_semicolon, keys, percent_comments: false })
    }

    /// The names that each line gives its cells, which then stand between commas.
    pub fn names(&self) -> Option<Vec<String>> {
        match &self.keys {
            Keys::None => None,
            Keys::Plotter(keys) => Some(plotter::names(keys)),
            Keys::Json(keys) => Some(keys.clone()),
        }
    }

    /// `None` if `text` is plain already.
    pub fn strip(&self, text: &[u8], newline: u8) -> Option<Plain> {
        let has = |byte| memchr::memchr(byte, text).is_some();
        let is_wrapped = self.stamped || self.ends_in_semicolon || !matches!(self.keys, Keys::None);
        if !(is_wrapped || has(0) || self.percent_comments && has(b'%')) {
            return None;
        }
        let mut plain = Plain { text: Vec::with_capacity(text.len()), ..Plain::default() };
        let mut cells = Vec::new();
        for (number, mut line) in text.split_inclusive(|&byte| byte == newline).enumerate() {
            line = line.strip_suffix(&[newline]).unwrap_or(line);
            line = line.strip_suffix(b"\r").unwrap_or(line);
            line = after_nuls(line, || plain.power_cuts.push(number as u32));
            if self.stamped {
                let (stamp, rest) = split_stamp(line).unwrap_or(([f64::NAN; 3], line));
                plain.stamps.push(stamp);
                line = rest;
            }
            if self.ends_in_semicolon {
                line = line.trim_ascii_end().strip_suffix(b";").unwrap_or(line);
            }
            if self.percent_comments {
                line = before_comment(line);
            }
            let written = match &self.keys {
                Keys::None => None,
                Keys::Plotter(keys) => plotter::write_row(line, keys, &mut cells, &mut plain.text),
                Keys::Json(keys) => json::write_row(line, keys, &mut plain.text),
            };
            if written.is_none() && matches!(self.keys, Keys::Json(_)) && line.starts_with(b"{") {
                // As one cell, a cut object cannot pass for a row.
                json::write_text(&super::encoding::decode(line), &mut plain.text);
            } else if written.is_none() {
                plain.text.extend_from_slice(line);
            }
            plain.text.push(newline);
        }
        Some(plain)
    }
}

/// A run of NULs marks a power cut, so the text before it may be cut short, and goes too. A lone
/// NUL at either end of a line is a string's terminator, or noise from a reset.
fn after_nuls(line: &[u8], on_power_cut: impl FnOnce()) -> &[u8] {
    if memchr::memchr(0, line).is_none() {
        return line;
    }
    let run = line.windows(2).rposition(|two| two == [0, 0]).inspect(|_| on_power_cut());
    let line = run.map_or(line, |at| &line[at + 2..]);
    let line = line.strip_prefix(&[0]).unwrap_or(line);
    line.strip_suffix(&[0]).unwrap_or(line)
}
