//! Cuts text into runs of whole records. Small files that start alike share a chunk.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::capture::Plain;
use super::dialect::Dialect;
use super::source::{Source, Text};
use super::{Decimal, Format, Hints, Layout};
use crate::progress;

/// The longest record.
const MAX_LINE: usize = 16 << 20;
/// How much text the layout is judged from, if that holds `HEAD_LINES` lines.
const HEAD: usize = 1 << 20;
const HEAD_LINES: usize = 8;
/// How much of a later file is read to see whether it starts as the first does, past the header.
const GLANCE: usize = 4096;
/// Readable bytes after a chunk's text, so that parsers can load whole words.
const PADDING: usize = 128;

/// Whole records, each ending in a newline.
#[derive(Default)]
pub struct Chunk {
    buffer: Vec<u8>,
    len: usize,
    pub lines: usize,
    pub pieces: Vec<Piece>,
}

/// One file's part of a chunk.
#[derive(Clone, Copy)]
pub struct Piece {
    pub file: usize,
    /// Its first line, counted in the chunk from 0 and in the file from 1.
    pub chunk_line: u32,
    pub file_line: u64,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn padded(&self) -> &[u8] {
        &self.buffer[..self.len + PADDING]
    }

    /// Takes the text of `plain` in place of its own.
    pub fn replace(&mut self, plain: &mut Plain) {
        self.len = plain.text.len();
        self.buffer = std::mem::take(&mut plain.text);
        self.buffer.resize(self.len + PADDING, 0);
    }

    /// The file that a line of the chunk comes from, and its number there.
    pub fn locate(&self, line: u32) -> (usize, u64) {
        let piece = self.pieces[self.pieces.partition_point(|piece| piece.chunk_line <= line) - 1];
        (piece.file, piece.file_line + u64::from(line - piece.chunk_line))
    }
}

pub struct Chunks {
    pub sources: Arc<[Source]>,
    pub hints: Hints,
    /// The source that `text` comes from.
    pub file: usize,
    text: Text,
    /// Text that has been read but not handed out.
    carry: Vec<u8>,
    pub ended: bool,
    /// Whether a live pipe has paused, so that `carry` must not wait for more.
    paused: bool,
    line: u64,
    dialect: Dialect,
    size: usize,
    opening: Opening,
}

/// How the first file starts. Another that starts so has its layout.
#[derive(Default)]
struct Opening {
    /// All that is above the data.
    lead: Vec<u8>,
    /// With no header: the first row, without its numbers.
    shape: Option<Vec<u8>>,
    /// What would show that another file has the other decimal mark.
    other_mark: Option<u8>,
}

fn shape(rows: &[u8]) -> Vec<u8> {
    let first = rows.iter().take_while(|byte| !b"\r\n".contains(byte));
    first.filter(|byte| !byte.is_ascii_digit() && !b"-.".contains(byte)).copied().collect()
}

impl Opening {
    fn starts(&self, text: &[u8]) -> bool {
        let Some(rows) = text.strip_prefix(self.lead.as_slice()) else { return false };
        self.shape.as_ref().is_none_or(|wanted| shape(rows) == *wanted)
            && self.other_mark.is_none_or(|mark| !rows.contains(&mark))
    }
}

fn count_lines(text: &[u8], newline: u8) -> usize {
    memchr::memchr_iter(newline, text).count()
}

impl Chunks {
    pub fn new(sources: Arc<[Source]>, file: usize, text: Text, hints: &Hints) -> Self {
        Self {
            sources,
            hints: hints.clone(),
            file,
            text,
            carry: Vec::new(),
            ended: false,
            paused: false,
            line: 1,
            dialect: Dialect::new(b',', b'\n'),
            size: HEAD,
            opening: Opening::default(),
        }
    }

    /// Reads enough to judge the layout by. Returns false if a live pipe paused first.
    pub fn read_head(&mut self) -> Result<bool> {
        while !self.ended && wants_more(&self.carry) {
            let last = &self.carry[self.carry.len().saturating_sub(MAX_LINE)..];
            if last.len() == MAX_LINE && memchr::memchr2(b'\n', b'\r', last).is_none() {
                bail!("a line is over 16 MiB long, the limit; is this a table of text?");
            }
            match self.text.by_ref().take(HEAD as u64).read_to_end(&mut self.carry) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.paused = true;
                    return Ok(false);
                }
                count => self.ended = count? < HEAD,
            }
        }
        Ok(true)
    }

    /// Waits for a live pipe to give more.
    pub fn wait_for_more(&mut self) -> io::Result<()> {
        self.ended = self.text.by_ref().take(1).read_to_end(&mut self.carry)? == 0;
        Ok(())
    }

    /// The first whole lines.
    pub fn head(&self) -> &[u8] {
        let last_end = memchr::memrchr2(b'\n', b'\r', &self.carry).map_or(0, |end| end + 1);
        &self.carry[..if self.ended { self.carry.len() } else { last_end }]
    }

    pub fn start_at(&mut self, layout: &Layout) {
        self.dialect = layout.dialect;
        let lines = self.carry.split_inclusive(|&byte| byte == self.dialect.newline);
        let start: usize = lines.take(layout.lead_lines).map(<[u8]>::len).sum();
        self.line += layout.lead_lines as u64;
        let lead: Vec<u8> = self.carry.drain(..start).collect();
        self.opening = Opening {
            shape: (lead.is_empty() || !layout.has_header).then(|| shape(&self.carry)),
            lead,
            other_mark: match self.dialect.decimal {
                Decimal::Comma => Some(b'.'),
                Decimal::Point => (self.dialect.delimiter != b',').then_some(b','),
            },
        };
        // A block costs something per column, so wide data comes in larger ones.
        self.size = match layout.format {
            Format::Svmlight => 2 * HEAD,
            _ => (layout.names.len() * 2048).clamp(HEAD, 8 * HEAD),
        };
    }

    /// Moves on to the next file, if it has this layout.
    fn follow_on(&mut self) -> Result<bool> {
        let next = self.sources.get(self.file + 1).filter(|source| source.can_reopen());
        let Some(source) = next else { return Ok(false) };
        let (mut text, _) = source.open(&self.hints)?;
        let wanted = self.opening.lead.len() + GLANCE;
        self.carry.reserve(wanted);
        let read = text.by_ref().take(wanted as u64).read_to_end(&mut self.carry);
        let count = read.with_context(|| source.name.clone())?;
        if !self.opening.starts(&self.carry) {
            self.carry.clear();
            return Ok(false);
        }
        self.carry.drain(..self.opening.lead.len());
        self.line = 1 + count_lines(&self.opening.lead, self.dialect.newline) as u64;
        (self.file, self.text, self.ended) = (self.file + 1, text, count < wanted);
        Ok(true)
    }

    /// Fills `chunk`, or returns false where this layout ends.
    pub fn next(&mut self, chunk: &mut Chunk) -> Result<bool> {
        (chunk.len, chunk.lines) = (0, 0);
        chunk.pieces.clear();
        while chunk.len < self.size {
            if self.ended && self.carry.is_empty() && !self.follow_on()? {
                break;
            }
            let piece =
                Piece { file: self.file, chunk_line: chunk.lines as u32, file_line: self.line };
            chunk.pieces.push(piece);
            let start = chunk.len;
            self.append(chunk).with_context(|| self.sources[self.file].name.clone())?;
            let lines = count_lines(&chunk.text()[start..], self.dialect.newline);
            chunk.lines += lines;
            self.line += lines as u64;
            if !self.ended {
                break;
            }
        }
        match self.sources.len() {
            1 => progress::detail(self.line, "lines"),
            _ => progress::detail(self.file as u64, "files"),
        }
        Ok(chunk.len > 0)
    }

    /// Adds whole records of the current file.
    fn append(&mut self, chunk: &mut Chunk) -> Result<()> {
        let (start, buffer, newline) = (chunk.len, &mut chunk.buffer, self.dialect.newline);
        let mut filled = start + self.carry.len();
        let mut goal = self.size.max(filled);
        let make_room = |buffer: &mut Vec<u8>, goal: usize| {
            buffer.resize(buffer.len().max(goal + 1 + PADDING), 0)
        };
        make_room(buffer, goal);
        buffer[start..filled].copy_from_slice(&self.carry);
        chunk.len = loop {
            let paused = std::mem::take(&mut self.paused);
            while !paused && !self.ended && filled < goal {
                match self.text.read(&mut buffer[filled..goal]) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(error) => return Err(error.into()),
                    Ok(count) => (filled, self.ended) = (filled + count, count == 0),
                }
            }
            if self.ended {
                if buffer[start..filled].last().is_some_and(|&last| last != newline) {
                    buffer[filled] = newline;
                    filled += 1;
                }
                break filled;
            }
            match self.dialect.last_record_end(&buffer[start..filled]) {
                Some(end) => break start + end,
                None if filled - start > MAX_LINE => bail!(
                    "line {}: it is over 16 MiB long, the limit; \
                     look for a quote that is never closed",
                    self.line
                ),
                None if filled == goal => goal *= 2,
                None => {}
            }
            make_room(buffer, goal);
        };
        self.carry.clear();
        self.carry.extend_from_slice(&buffer[chunk.len..filled]);
        Ok(())
    }
}

/// Whether the head is too short to judge by. An ARFF header must be there whole.
fn wants_more(head: &[u8]) -> bool {
    let in_arff_header =
        || head.rsplit(|&byte| byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"@"));
    let few_lines = memchr::memchr2_iter(b'\n', b'\r', head).nth(2 * HEAD_LINES).is_none();
    head.len() <= 2 * MAX_LINE && (few_lines || in_arff_header())
}
