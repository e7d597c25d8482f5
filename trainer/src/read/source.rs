//! From a file's bytes to text: decompression, workbooks and UTF-16.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::live::Live;
use super::{Hints, json, workbook};

pub type Text = Box<dyn Read + Send>;

/// Compressed data may grow to this many bytes, plus `MAX_RATIO` times its own size.
const FREE_GROWTH: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;

/// A JSON document is read whole.
const MAX_JSON_BYTES: u64 = 512 << 20;

/// A data file, not yet opened.
#[derive(Debug, Clone)]
pub struct Source {
    /// How messages refer to it: the path as it was given or found.
    pub name: String,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
pub enum Origin {
    File(PathBuf),
    /// Something that can be read only once, such as a named pipe or a serial port.
    Pipe(PathBuf),
    StandardInput,
    Bytes(Cow<'static, [u8]>),
}

impl Source {
    pub fn bytes(name: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { name: name.into(), origin: Origin::Bytes(bytes.into()) }
    }

    pub fn can_reopen(&self) -> bool {
        matches!(self.origin, Origin::File(_) | Origin::Bytes(_))
    }

    /// Its text, and the sheet that it comes from where a workbook has several.
    pub(super) fn open(&self, hints: &Hints) -> Result<(Text, Option<String>)> {
        let bytes: Text = match &self.origin {
            Origin::File(path) | Origin::Pipe(path) => {
                let file = std::fs::File::open(path);
                Box::new(file.with_context(|| format!("cannot open {}", self.name))?)
            }
            Origin::StandardInput => Box::new(io::stdin()),
            Origin::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        let (text, sheet) = text(bytes, hints).with_context(|| self.name.clone())?;
        Ok((if hints.live && !self.can_reopen() { Box::new(Live::new(text)) } else { text }, sheet))
    }
}

fn text(bytes: Text, hints: &Hints) -> Result<(Text, Option<String>)> {
    // One system call then reads all of a small file.
    let mut bytes = BufReader::new(bytes);
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(bytes);
    let unpacked: Text = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Gunzip(MultiGzDecoder::new(Counted(whole, 0)), 0)),
        [b'P', b'K', 3, 4] => {
            let (csv, sheet) = workbook::to_csv(whole, hints.sheet.as_deref())?;
            return Ok((Box::new(Cursor::new(csv)), sheet));
        }
        [0xd0, 0xcf, 0x11, 0xe0] => {
            bail!("this is an old or locked Excel file; save it as xlsx or CSV")
        }
        _ => Box::new(whole),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    let decoded = decoder.utf8_passthru(true).strip_bom(true).build(unpacked);
    Ok((without_document(ShortNuls(decoded, 0))?, None))
}

/// The text as it is, unless it is one JSON document.
fn without_document(text: impl Read + Send + 'static) -> Result<Text> {
    const GLANCE: usize = 256;
    let mut text = BufReader::with_capacity(GLANCE, text);
    // The decoder may give its first three bytes by themselves.
    let mut start = text.fill_buf()?.to_vec();
    text.consume(start.len());
    if !start.trim_ascii_start().starts_with(b"{") && !start.trim_ascii_start().starts_with(b"[") {
        return Ok(Box::new(Cursor::new(start).chain(text)));
    }
    text.by_ref().take(MAX_JSON_BYTES).read_until(b'\n', &mut start)?;
    let first_line = start.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or(&[]);
    let is_opening = matches!(first_line.trim_ascii(), b"{" | b"[") || json::starts(first_line);
    if !is_opening || json::is_row(first_line) {
        return Ok(Box::new(Cursor::new(start).chain(text)));
    }
    text.take(MAX_JSON_BYTES).read_to_end(&mut start)?;
    ensure!(
        (start.len() as u64) < MAX_JSON_BYTES,
        "this JSON is over 512 MiB, the limit; save it as CSV"
    );
    Ok(Box::new(Cursor::new(json::recording_to_csv(&start)?)))
}

/// Shortens each run of NULs to two. A card that lost power may hold megabytes of them.
struct ShortNuls<R>(R, usize);

impl<R: Read> Read for ShortNuls<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(text, run) = self;
        loop {
            let count = text.read(buffer)?;
            let Some(first) = memchr::memchr(0, &buffer[..count]) else {
                *run = 0;
                return Ok(count);
            };
            let mut kept = first;
            *run = if first == 0 { *run } else { 0 };
            for at in first..count {
                *run = if buffer[at] == 0 { *run + 1 } else { 0 };
                buffer[kept] = buffer[at];
                kept += usize::from(*run <= 2);
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

struct Counted<R>(R, u64);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1 += count as u64)
    }
}

struct Gunzip<R>(MultiGzDecoder<Counted<R>>, u64);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |error| io::Error::other(format!("the gzip data is damaged or cut short ({error})"));
        let count = self.0.read(buffer).map_err(damaged)?;
        self.1 += count as u64;
        if self.1 > FREE_GROWTH + MAX_RATIO * self.0.get_ref().1 {
            return Err(io::Error::other(format!(
                "it unpacks to over {MAX_RATIO} times its size, the limit; if that is right, \
                 pipe it through gunzip"
            )));
        }
        Ok(count)
    }
}
