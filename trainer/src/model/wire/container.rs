//! Puts model files together and takes them apart, section by section.

use anyhow::Result;
use infer_core::LoadError;
use infer_core::format::{self, CRC_BYTES, HEADER_BYTES, Head, Record, tag};

/// Sections, one after another.
#[derive(Default)]
pub struct Writer(Vec<u8>);

/// The bytes that a section with this much payload takes.
pub const fn section_bytes(payload: usize) -> usize {
    const BITS_PER_VARINT_BYTE: usize = 7;
    let Some(log) = payload.checked_ilog2() else { return 0 };
    let length_bytes = 1 + log as usize / BITS_PER_VARINT_BYTE;
    size_of_val(&tag::HEAD) + length_bytes + payload
}

pub fn encoded<T: Record>(records: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    records.into_iter().for_each(|record| bytes.extend_from_slice(record.encode().as_ref()));
    bytes
}

pub fn decoded<T: Record>(table: &[T::Bytes]) -> Vec<T> {
    format::entries(table).collect()
}

impl Writer {
    pub fn from_file(file: &[u8]) -> Self {
        Self(file[HEADER_BYTES..file.len() - CRC_BYTES].to_vec())
    }

    /// An empty section is left out.
    pub fn section(&mut self, tag: u8, payload: &[u8]) {
        if !payload.is_empty() {
            let start = postcard::to_stdvec(&(tag, payload.len())).expect("a vector has room");
            self.0.extend(start);
            self.0.extend_from_slice(payload);
        }
    }

    pub fn records<T: Record>(&mut self, tag: u8, records: &[T]) {
        self.section(tag, &encoded(records.iter().copied()));
    }

    /// A file with `head`, and then these sections.
    pub fn file(&self, head: &Head) -> Result<Vec<u8>> {
        let mut whole = Self::default();
        whole.section(tag::HEAD, &postcard::to_stdvec(&(head.start(), head.inputs))?);
        whole.0.extend_from_slice(&self.0);
        Ok(whole.finish())
    }

    pub fn finish(self) -> Vec<u8> {
        let length = (HEADER_BYTES + self.0.len() + CRC_BYTES) as u32;
        let mut file = format::MAGIC.to_vec();
        file.push(format::VERSION);
        file.extend(length.to_le_bytes());
        file.extend(self.0);
        file.extend([0; CRC_BYTES]);
        format::seal(&mut file);
        file
    }
}

/// One file with the models of all these.
pub fn join<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let bodies: Vec<Vec<u8>> = files.into_iter().map(|file| Writer::from_file(file).0).collect();
    Writer(bodies.concat()).finish()
}

/// A file for each model in `bytes`, the primary first.
pub fn split(bytes: &[u8]) -> Result<Vec<Vec<u8>>, LoadError> {
    let file = format::Sections::find(bytes, None)?.file;
    let mut models: Vec<Writer> = Vec::new();
    for section in format::sections(file) {
        let (tag, span) = section?;
        if tag == tag::HEAD {
            models.push(Writer::default());
        }
        if let Some(model) = models.last_mut() {
            model.section(tag, &file[span]);
        }
    }
    Ok(models.into_iter().map(Writer::finish).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_takes_the_bytes_that_are_counted_for_it() {
        for payload in [0, 1, 127, 128, 16_383, 16_384] {
            let mut writer = Writer::default();
            writer.section(tag::RULES, &vec![0; payload]);
            assert_eq!(writer.0.len(), section_bytes(payload));
        }
    }
}
