//! Cuts text into runs of whole records, and works on them in parallel but in order.

use std::io::Read;
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, bail};

use super::dialect::Dialect;
use super::source::Text;
use super::{Format, Layout};
use crate::progress;

/// The longest record.
const MAX_LINE: usize = 16 << 20;
/// How much text the layout is judged from, if that holds `HEAD_LINES` lines.
const HEAD: usize = 1 << 20;
const HEAD_LINES: usize = 8;
/// Readable bytes after a chunk's text, so that parsers can load whole words.
pub const PADDING: usize = 128;

/// Whole records, each ending in a newline.
#[derive(Default)]
pub struct Chunk {
    buffer: Vec<u8>,
    len: usize,
    pub first_line: u64,
    pub lines: usize,
}

impl Chunk {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub fn padded(&self) -> &[u8] {
        &self.buffer[..self.len + PADDING]
    }
}

pub struct Chunks {
    text: Text,
    /// Text that has been read but not handed out.
    carry: Vec<u8>,
    ended: bool,
    dialect: Dialect,
    size: usize,
    line: u64,
}

impl Chunks {
    pub fn new(mut text: Text) -> Result<Self> {
        let (mut carry, mut ended) = (Vec::with_capacity(HEAD), false);
        while !ended && wants_more(&carry) {
            if carry.len() > MAX_LINE
                && memchr::memchr2(b'\n', b'\r', &carry[carry.len() - MAX_LINE..]).is_none()
            {
                bail!("a line is over 16 MiB long, the limit; is this a table of text?");
            }
            ended = text.by_ref().take(HEAD as u64).read_to_end(&mut carry)? < HEAD;
        }
        Ok(Self { text, carry, ended, dialect: Dialect::new(b',', b'\n'), size: HEAD, line: 1 })
    }

    /// The first whole lines.
    pub fn head(&self) -> &[u8] {
        let end = memchr::memrchr2(b'\n', b'\r', &self.carry).filter(|_| !self.ended);
        &self.carry[..end.map_or(self.carry.len(), |end| end + 1)]
    }

    pub fn start_at(&mut self, layout: &Layout) {
        self.dialect = layout.dialect;
        self.line +=
            memchr::memchr_iter(self.dialect.newline, &self.carry[..layout.start]).count() as u64;
        self.carry.drain(..layout.start);
        // A block costs something per column, so wide data comes in larger ones.
        self.size = match layout.format {
            Format::Svmlight => 2 * HEAD,
            _ => (layout.names.len() * 2048).clamp(HEAD, 8 * HEAD),
        };
    }

    /// Fills `chunk`, or returns false at the end.
    fn next(&mut self, chunk: &mut Chunk) -> Result<bool> {
        let mut filled = self.carry.len();
        let mut goal = self.size.max(filled);
        let buffer = &mut chunk.buffer;
        buffer.resize(buffer.len().max(goal + 1 + PADDING), 0);
        buffer[..filled].copy_from_slice(&self.carry);
        chunk.len = loop {
            while !self.ended && filled < goal {
                let count = self.text.read(&mut buffer[filled..goal])?;
                (filled, self.ended) = (filled + count, count == 0);
            }
            if self.ended {
                if buffer[..filled].last().is_some_and(|&last| last != self.dialect.newline) {
                    buffer[filled] = self.dialect.newline;
                    filled += 1;
                }
                break filled;
            }
            match self.dialect.last_record_end(&buffer[..filled]) {
                Some(end) => break end,
                None if filled > MAX_LINE => bail!(
                    "line {}: it is over 16 MiB long, the limit; look for a quote that is never closed",
                    self.line
                ),
                None => goal *= 2,
            }
            buffer.resize(goal + 1 + PADDING, 0);
        };
        self.carry.clear();
        self.carry.extend_from_slice(&chunk.buffer[chunk.len..filled]);
        chunk.lines = memchr::memchr_iter(self.dialect.newline, chunk.text()).count();
        chunk.first_line = self.line;
        self.line += chunk.lines as u64;
        progress::detail(self.line, "lines");
        Ok(chunk.len > 0)
    }

    /// Runs `parse` on every chunk, on all cores, and `finish` on the results in order.
    /// The first error in the file's order ends the work.
    pub fn in_parallel<T>(
        self,
        parse: impl Fn(&Chunk) -> Result<T> + Sync,
        finish: impl FnMut(&Chunk, T) -> Result<()> + Send,
    ) -> Result<()> {
        let source = Mutex::new((self, 0usize));
        let (sink, turn_changed) = (Mutex::new((finish, 0usize, Ok(()))), Condvar::new());
        let work = || {
            let _wake = WakeOnExit(&sink, &turn_changed);
            let mut chunk = Chunk::default();
            loop {
                let (ticket, read) = {
                    let (chunks, tickets) = &mut *source.lock().ok()?;
                    *tickets += 1;
                    (*tickets - 1, chunks.next(&mut chunk))
                };
                let parsed = match read {
                    Ok(false) => return Some(()),
                    read => read.and_then(|_| parse(&chunk)),
                };
                let waiting =
                    |sink: &mut (_, usize, Result<()>)| sink.1 != ticket && sink.2.is_ok();
                let (finish, turn, outcome) =
                    &mut *turn_changed.wait_while(sink.lock().ok()?, waiting).ok()?;
                outcome.as_ref().ok()?;
                *outcome = parsed.and_then(|parsed| finish(&chunk, parsed));
                *turn += 1;
                turn_changed.notify_all();
                outcome.as_ref().ok()?;
            }
        };
        // More workers than this only queue for the file, and each holds a chunk in memory.
        rayon::broadcast(|worker| (worker.index() < 8).then(work));
        sink.into_inner().unwrap_or_else(PoisonError::into_inner).2
    }
}

/// Ends the other workers' wait for a turn that a panic would never pass on.
struct WakeOnExit<'a, F>(&'a Mutex<(F, usize, Result<()>)>, &'a Condvar);

impl<F> Drop for WakeOnExit<'_, F> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).2 =
                Err(anyhow::anyhow!("a worker failed"));
            self.1.notify_all();
        }
    }
}

/// Whether the head is too short to judge by. An ARFF header must be there whole.
fn wants_more(head: &[u8]) -> bool {
    let in_arff_header =
        || head.rsplit(|&byte| byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"@"));
    let few_lines = memchr::memchr2_iter(b'\n', b'\r', head).nth(2 * HEAD_LINES).is_none();
    head.len() <= 2 * MAX_LINE && (few_lines || in_arff_header())
}
