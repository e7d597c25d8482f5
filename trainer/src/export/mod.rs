//! A model as source code.

mod c_library;
mod c_standalone;
mod names;
mod rust;

pub use c_library::c;
pub use c_standalone::c_standalone;
pub use names::rust_fields;
pub use rust::rust;

use crate::model::{Body, Saved};
use crate::schema::{Input, InputKind};
use names::comment;

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub table_bits: Option<u8>,
    pub compact: bool,
}

const NO_TABLES: &str = "--table-bits is for a yes/no model on over 32 packed bits, \
    at least half of which have a weight; this one is faster without tables";

/// Whether a model's inputs are passed as packed words, and not by name.
pub fn is_packed(inputs: &[Input]) -> bool {
    inputs.len() > 32 && inputs.iter().all(|input| input.kind == InputKind::Bit && !input.optional)
}

impl Style {
    /// With `--table-bits`, those bits and the count of sums in the tables.
    fn tables(self, saved: &Saved) -> anyhow::Result<Option<(usize, usize)>> {
        let (Some(bits), block) = (self.table_bits.map(usize::from), &saved.model.bits) else {
            return Ok(None);
        };
        anyhow::ensure!(
            is_packed(&saved.schema().inputs) && block.bit_inputs.len() == block.inputs,
            NO_TABLES
        );
        let entries = (block.inputs.div_ceil(32) * 32usize.div_ceil(bits)) << bits;
        anyhow::ensure!(
            entries <= 1 << 16,
            "the tables would take {} KiB, over the limit of 256; use fewer --table-bits, or none",
            entries / 256
        );
        Ok(Some((bits, entries)))
    }
}

/// The lines of the comment that opens a source file.
fn heading(saved: &Saved) -> Vec<String> {
    let (target, model) = (&saved.schema().target, &saved.model);
    let ([negative, positive], column) = (target.sides().map(comment), comment(&target.column));
    let article = if matches!(model.body, Body::Centres(_)) { "An" } else { "A" };
    let mut lines = vec![format!(
        "{article} {} model, written by `trainer export`. Export it again rather than editing it.",
        model.kind_name()
    )];
    if model.scorer().is_some() {
        lines.push(format!(
            "Positive means that `{column}` is `{positive}`, and negative that it is `{negative}`."
        ));
    }
    if model.scorer().is_some() && !model.fixed {
        lines.push(
            "It computes in floats. On a core with no float unit, \
             `fit --arithmetic fixed` is far faster."
                .into(),
        );
    }
    if let Some(windows) = &model.windows {
        lines.push(format!(
            "It gives a verdict on the last {} samples, once in {}.",
            windows.window(),
            windows.hop()
        ));
    }
    lines.extend(saved.notes.rate.map(|rate| format!("It must be given {rate} samples a second.")));
    lines
}

/// The parts of a `template` that are `wanted`. Each follows `@@ ` and its name.
fn parts(template: &str, wanted: &[(&str, bool)]) -> String {
    let named = template.split("@@ ").filter_map(|part| part.split_once('\n'));
    named.filter(|(name, _)| wanted.contains(&(name, true))).map(|part| part.1).collect()
}

/// `template` with each `$KEY$` replaced. The values are not searched, so users' text stays text.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let value = |key: &str| {
        values
            .iter()
            .find(|entry| entry.0 == key)
            .map(|entry| entry.1.as_str())
            .expect("the key is given")
    };
    template
        .split('$')
        .enumerate()
        .map(|(at, piece)| if at % 2 == 0 { piece } else { value(piece) })
        .collect()
}

/// Bytes as rows of hexadecimal literals, which Rust and C spell alike.
fn byte_rows(bytes: &[u8]) -> String {
    let row = |row: &[u8]| {
        format!("   {}\n", row.iter().map(|byte| format!(" {byte:#04x},")).collect::<String>())
    };
    bytes.chunks(16).map(row).collect()
}
