//! Open files whose layout is known.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::block::{Block, Mode, Parsed, Skip};
use super::chunks::{Chunk, Chunks};
use super::{Format, Hints, Layout, Source, delimited, parallel, svmlight};
use crate::{progress, text};

/// A live pipe has this many lines in which to show its layout.
const MOST_UNSETTLED_LINES: usize = 200;

/// One of a list of files, and all after it that start as it does.
pub struct Reader {
    /// How messages refer to that first file.
    pub name: String,
    pub layout: Layout,
    chunks: Chunks,
}

/// The lines that were passed over for one reason.
#[derive(Default)]
struct Skipped {
    count: usize,
    first: (usize, u64),
    last_file: usize,
}

impl Reader {
    /// There must be a source at `file`.
    pub fn open(sources: Arc<[Source]>, file: usize, hints: &Hints) -> Result<Self> {
        let (text, sheet) = sources[file].open(hints)?;
        let name = sources[file].name.clone();
        let mut chunks = Chunks::new(sources, file, text, hints);
        let layout = sniff(&mut chunks, hints).with_context(|| name.clone())?;
        chunks.start_at(&layout);
        let name = sheet.map_or(name.clone(), |sheet| format!("{name} (sheet {sheet:?})"));
        Ok(Self { name, layout, chunks })
    }

    /// The index of the first file.
    pub fn file(&self) -> usize {
        self.chunks.file
    }

    /// Parses the files on all cores, reading each column as `modes` says. `prepare` runs on each
    /// block in any order, and `finish` in the files' order. Returns the reader for the next file,
    /// which has another layout.
    pub fn each_block<T>(
        mut self,
        modes: &[Mode],
        prepare: impl Fn(&mut Block) -> Result<T> + Sync,
        mut finish: impl FnMut(Block, T) -> Result<()> + Send,
    ) -> Result<Option<Self>> {
        let (sources, hints) = (self.chunks.sources.clone(), self.chunks.hints.clone());
        let (layout, mut skipped) = (&self.layout, <[Skipped; Skip::ALL.len()]>::default());
        let parse = |chunk: &mut Chunk| {
            let parsed = parse(chunk, layout, modes, &hints);
            let mut block = Block::new(parsed, chunk, layout, &sources);
            let prepared = prepare(&mut block)?;
            Ok((block.parsed, prepared))
        };
        let result = parallel::each_chunk(&mut self.chunks, parse, |chunk, (parsed, prepared)| {
            for &(line, why) in &parsed.skipped {
                let lines = &mut skipped[why as usize];
                if lines.count == 0 {
                    lines.first = chunk.locate(line);
                }
                lines.count += 1;
                lines.last_file = chunk.locate(line).0;
            }
            finish(Block::new(parsed, chunk, layout, &sources), prepared)
        });
        for (lines, why) in skipped.into_iter().zip(Skip::ALL).filter(|pair| pair.0.count > 0) {
            let Skipped { count, first: (file, line), last_file } = lines;
            let (name, what) = (&sources[file].name, why.describe(count));
            let reach = if last_file == file { "" } else { ", here and in later files" };
            progress::note(format_args!(
                "note: {name}: skipped {what}, from line {line} on{reach}"
            ));
        }
        result?;
        let next = self.chunks.file + 1;
        (next < sources.len()).then(|| Self::open(sources, next, &hints)).transpose()
    }
}

impl Skip {
    fn describe(self, count: usize) -> String {
        match self {
            Self::Comment => text::counted(count, "line") + " commented out with #",
            Self::Ragged => text::counted(count, "line") + " with too few or too many cells",
            Self::PowerCut => {
                text::counted(count, "run") + " of NUL bytes and any line cut short there"
            }
        }
    }
}

fn sniff(chunks: &mut Chunks, hints: &Hints) -> Result<Layout> {
    loop {
        let is_whole = chunks.read_head()?;
        let layout = Layout::sniff(chunks.head(), hints);
        let lines = memchr::memchr_iter(b'\n', chunks.head()).count();
        let is_settled = layout.as_ref().is_ok_and(|layout| layout.is_settled(&hints.names));
        if is_whole || is_settled || lines > MOST_UNSETTLED_LINES {
            return layout;
        }
        chunks.wait_for_more()?;
    }
}

fn parse(chunk: &mut Chunk, layout: &Layout, modes: &[Mode], hints: &Hints) -> Parsed {
    let mut plain = layout.capture.strip(chunk.text(), layout.dialect.newline);
    plain.iter_mut().for_each(|plain| chunk.replace(plain));
    let mut parsed = match layout.format {
        Format::Svmlight => svmlight::parse(chunk, layout),
        _ => delimited::parse(chunk, layout, modes, hints.skip_ragged),
    };
    if let Some(plain) = plain {
        parsed.skipped.extend(plain.power_cuts.iter().map(|&line| (line, Skip::PowerCut)));
        if layout.is_stamped() && !modes.contains(&Mode::Time) {
            let stamp = |&(_, line): &(u32, u32)| plain.stamps[line as usize];
            parsed.raw.times = parsed.places.iter().map(stamp).collect();
        }
    }
    parsed
}
