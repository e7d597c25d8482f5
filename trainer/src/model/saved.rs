//! A model file, opened.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use infer_core::LoadError;
use infer_core::format::Kind;

use super::{Body, Decoded, Device, Notes, describe, kind_name, wire};
use crate::schema::{Form, Input, InputKind, Schema, Target};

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
    /// Where the model has windows, the schema of their features.
    features: Option<Schema>,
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
        let notes = notes.unwrap_or_else(|| anonymous(&model));
        ensure!(notes.schema.inputs.len() == model.readings(), LoadError::Malformed);
        let features = model
            .windows
            .as_ref()
            .map(|windows| describe::feature_schema(windows, &notes.schema, notes.rate));
        let schema = features.as_ref().unwrap_or(&notes.schema);
        ensure!(
            (features.is_some() || schema.is_binary() == model.bits.binary)
                && (schema.target.form, schema.target.classes.len())
                    == (form(&model), model.classes()),
            LoadError::Malformed
        );
        Ok(Self { bare, model, notes, named, primary, features })
    }

    pub fn device(&self) -> Device<'_> {
        Device::load(&self.bare).expect("it was checked when it was opened")
    }

    pub fn schema(&self) -> &Schema {
        &self.notes.schema
    }

    /// That of the rows which the classifier itself takes.
    pub fn scored(&self) -> &Schema {
        self.features.as_ref().unwrap_or(self.schema())
    }

    /// For a model that depends on the order of its rows, their rate if it is known.
    pub fn timing(&self) -> Option<Option<f64>> {
        self.model.is_stream().then_some(self.notes.rate)
    }

    /// For a learnable model, how many rows have changed it.
    pub fn rows_learned(&self) -> Option<u32> {
        self.model.learning().map(|learning| learning.rows)
    }
}

fn form(model: &Decoded) -> Form {
    match model.body {
        Body::YesNo(_) => Form::YesNo,
        Body::Classes(_) => Form::Named,
        Body::Centres(_) => Form::Anomaly,
    }
}

fn anonymous(model: &Decoded) -> Notes {
    let bits = &model.bits;
    let kind =
        if bits.binary && model.windows.is_none() { InputKind::Bit } else { InputKind::Number };
    let optional = model.windows.as_ref().map_or(&bits.optional, |windows| &windows.optional);
    let input = |at: usize| Input {
        name: format!("c{}", at + 1),
        kind: kind.clone(),
        optional: optional.binary_search(&(at as u16)).is_ok(),
    };
    let classes = (0..model.classes()).map(|class| class.to_string()).collect();
    let target =
        Target { position: model.readings(), ..Target::new("label", form(model), classes) };
    Notes::new(Schema::new(target, (0..model.readings()).map(input).collect()))
}
