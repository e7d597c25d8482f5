//! From a file's bytes to text: decompression, workbooks and UTF-16.

use std::io::{self, Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{Hints, workbook};

pub type Text = Box<dyn Read + Send>;

/// Compressed data may grow to this many bytes, plus `MAX_RATIO` times its own size.
const FREE_GROWTH: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;

/// The text in `bytes`, and the sheet that it comes from where a workbook has several.
pub fn text(
    mut bytes: impl Read + Send + 'static,
    hints: &Hints,
) -> Result<(Text, Option<String>)> {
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
    Ok((Box::new(decoder.utf8_passthru(true).strip_bom(true).build(unpacked)), None))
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
                "it unpacks to over {MAX_RATIO} times its size, the limit; if that is right, pipe it through gunzip"
            )));
        }
        Ok(count)
    }
}
