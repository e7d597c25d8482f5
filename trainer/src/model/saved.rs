//! A model file, opened.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use infer_core::LoadError;
use infer_core::format::Kind;

use super::{BitBlock, Decoded, Device, Notes, kind_name, wire};
use crate::schema::{Input, InputKind, Schema, Target};

/// Far above the largest model that can be fitted.
const MAX_BYTES: u64 = 256 << 20;

/// One model of a file, checked by `infer-core`.
#[derive(Debug, Clone)]
pub struct Saved {
    /// The model alone and without names, as `export --bin` writes it.
    pub bare: Vec<u8>,
    pub model: Decoded,
    pub notes: Notes,
    /// Whether the file had names; if not, `notes` has made-up ones.
    pub named: bool,
    pub primary: bool,
}

impl Saved {
    pub fn open_all(path: &Path) -> Result<Vec<Self>> {
        let (name, mut bytes) = (path.display(), Vec::new());
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        Self::all(&bytes).with_context(|| name.to_string())
    }

    /// The model of this kind, or the primary one.
    pub fn open(path: &Path, kind: Option<Kind>) -> Result<Self> {
        let is_wanted = |saved: &Self| kind.is_none_or(|kind| kind == saved.model.kind);
        let found = Self::open_all(path)?.into_iter().find(is_wanted);
        let kind = kind.map_or("", kind_name);
        found
            .with_context(|| format!("{} holds no {kind} model; leave out --model", path.display()))
    }

    /// The primary model comes first.
    pub fn all(bytes: &[u8]) -> Result<Vec<Self>> {
        let files = wire::split(bytes)?;
        files.iter().enumerate().map(|(index, file)| Self::new(file, index == 0)).collect()
    }

    fn new(file: &[u8], primary: bool) -> Result<Self> {
        let (bare, notes) = wire::without_notes(file)?;
        let model = wire::parse(&bare)?;
        let named = notes.is_some();
        let notes = notes.unwrap_or_else(|| anonymous(&model.bits));
        let schema = &notes.schema;
        ensure!(
            schema.inputs.len() == model.bits.inputs && schema.is_binary() == model.bits.binary,
            LoadError::Malformed
        );
        Ok(Self { bare, model, notes, named, primary })
    }

    pub fn device(&self) -> Device<'_> {
        Device::load(&self.bare).expect("it was checked when it was opened")
    }

    pub fn schema(&self) -> &Schema {
        &self.notes.schema
    }

    /// For a model that depends on the order of its rows, their rate if it is known.
    pub fn timing(&self) -> Option<Option<f64>> {
        None
    }

    /// For a learnable model, how many rows have changed it.
    pub fn rows_learned(&self) -> Option<u32> {
        self.model.scorer.learning.as_ref().map(|learning| learning.rows)
    }
}

fn anonymous(bits: &BitBlock) -> Notes {
    let kind = if bits.binary { InputKind::Bit } else { InputKind::Number };
    let input = |at: usize| Input {
        name: format!("c{}", at + 1),
        kind: kind.clone(),
        optional: bits.optional.binary_search(&(at as u16)).is_ok(),
    };
    let target = Target { position: bits.inputs, ..Target::yes_no("label", "0", "1") };
    Notes::new(Schema::new(target, (0..bits.inputs).map(input).collect()))
}
