//! From data files, in any format that we take, to blocks of cells.

mod arff;
mod binary_rows;
mod block;
mod capture;
mod chunks;
mod delimited;
mod dialect;
mod encoding;
mod header;
mod json;
mod layout;
mod live;
pub mod number;
mod parallel;
mod plotter;
mod reader;
mod short;
mod source;
mod stops;
mod svmlight;
pub mod time;
pub mod words;
mod workbook;

pub use block::{Block, Cell, Mode, Place, Raw, RawColumn};
pub use layout::{Format, Layout};
pub use number::Decimal;
pub use reader::Reader;
pub use source::{Origin, Source};

/// The most columns in a file, beside a label and a few ids.
pub const MAX_COLUMNS: usize = infer_core::format::MAX_INPUTS + 64;

/// What the user has said about the files, where their contents leave doubt.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    pub decimal: Option<Decimal>,
    pub sheet: Option<String>,
    /// Whether to pass over lines with too few or too many cells.
    pub skip_ragged: bool,
    /// Names that a header is expected to hold.
    pub names: Vec<String>,
    /// More spellings of a missing reading.
    pub missing: Vec<String>,
    /// Whether to hand on a pipe's lines as they come.
    pub live: bool,
}

impl Hints {
    /// The keys of the spellings that are not numbers.
    pub fn missing_words(&self) -> Vec<String> {
        let is_word = |cell: &&String| missing_code(cell).is_none();
        self.missing.iter().filter(is_word).map(|word| words::key(word)).collect()
    }

    /// The spellings that a device can meet, since they are numbers.
    pub fn missing_codes(&self) -> Vec<f32> {
        self.missing.iter().filter_map(|cell| missing_code(cell)).collect()
    }
}

fn missing_code(spelling: &str) -> Option<f32> {
    let number = number::parse(spelling.trim().as_bytes(), Decimal::Point)?;
    Some(number as f32 + 0.0).filter(|code| code.is_finite())
}
