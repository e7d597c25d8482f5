//! Puts model files together and takes them apart, section by section.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use infer_core::format::{self, Head, Kind, tag};
use infer_core::storage::Record;
use infer_core::{LoadError, Rule, Test};
use serde::{Deserialize, Serialize};

use super::{Device, kind_name};
use crate::schema::{Input, InputKind, Label, Schema};

/// Far above the largest model that can be fitted.
const MAX_BYTES: u64 = 256 << 20;

/// The names section: what people need and devices do not.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Notes<'a> {
    pub schema: Cow<'a, Schema>,
    /// For each weighted bit, the share of training rows that set it, in ten-thousandths.
    pub shares: Vec<u16>,
    /// For each dense term, its input's standard deviation.
    pub spreads: Vec<f32>,
    /// What the threshold was chosen to guarantee.
    pub promise: Option<String>,
}

impl<'a> From<&'a Schema> for Cow<'a, Schema> {
    fn from(schema: &'a Schema) -> Self {
        Cow::Borrowed(schema)
    }
}

#[derive(Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    /// An empty section is left out.
    pub fn section(&mut self, tag: u8, payload: &[u8]) -> Result<()> {
        if !payload.is_empty() {
            self.0 = postcard::to_extend(&(tag, payload.len()), std::mem::take(&mut self.0))?;
            self.0.extend_from_slice(payload);
        }
        Ok(())
    }

    pub fn records(
        &mut self,
        tag: u8,
        records: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let payload = records
            .into_iter()
            .try_fold(Vec::new(), |bytes, record| postcard::to_extend(&record, bytes))?;
        self.section(tag, &payload)
    }

    pub fn then(mut self, later: &Self) -> Self {
        self.0.extend_from_slice(&later.0);
        self
    }

    fn from_file(file: &[u8]) -> Self {
        Self(file[format::HEADER_BYTES..file.len() - 4].to_vec())
    }

    pub fn finish(self) -> Vec<u8> {
        let length = (format::HEADER_BYTES + self.0.len() + 4) as u32;
        let mut file =
            [&format::MAGIC[..], &[format::VERSION], &length.to_le_bytes(), &self.0, &[0; 4]]
                .concat();
        format::seal(&mut file);
        file
    }
}

pub fn with_notes(bare: Vec<u8>, notes: &Notes) -> Result<Vec<u8>> {
    let mut writer = Writer::from_file(&bare);
    writer.records(tag::NAMES, [notes])?;
    Ok(writer.finish())
}

/// One file with the models of all these.
pub fn join<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    files
        .into_iter()
        .fold(Writer::default(), |all, file| all.then(&Writer::from_file(file)))
        .finish()
}

/// One model of a file, checked by `infer-core`.
#[derive(Debug, Clone)]
pub struct Saved {
    /// The model alone and without names, as `export --bin` writes it.
    pub bare: Vec<u8>,
    pub head: Head,
    pub notes: Notes<'static>,
    /// Whether the file had names; if not, `notes` has made-up ones.
    pub named: bool,
    pub primary: bool,
    /// For a learnable model, how many rows have changed it.
    pub rows_learned: Option<u32>,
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
        let found = Self::open_all(path)?
            .into_iter()
            .find(|model| kind.is_none_or(|kind| kind == model.head.kind));
        found.with_context(|| {
            format!(
                "{} holds no {} model; leave out --model",
                path.display(),
                kind.map_or("", kind_name)
            )
        })
    }

    /// The primary model comes first.
    pub fn all(bytes: &[u8]) -> Result<Vec<Self>> {
        let file = format::file(bytes)?;
        let mut models: Vec<Vec<(u8, &[u8])>> = Vec::new();
        for section in format::sections(file) {
            let (tag, span) = section?;
            match models.last_mut() {
                Some(sections) if tag != tag::HEAD => sections.push((tag, &file[span])),
                None if tag >= tag::SKIPPABLE => {}
                _ => models.push(vec![(tag, &file[span])]),
            }
        }
        ensure!(!models.is_empty(), LoadError::NoSuchModel);
        models.iter().enumerate().map(|(index, sections)| Self::new(sections, index == 0)).collect()
    }

    fn new(sections: &[(u8, &[u8])], primary: bool) -> Result<Self> {
        let payload = |wanted: u8| {
            sections.iter().find(|section| section.0 == wanted).map(|section| section.1)
        };
        let mut bare = Writer::default();
        sections
            .iter()
            .filter(|section| section.0 != tag::NAMES)
            .try_for_each(|&(tag, payload)| bare.section(tag, payload))?;
        let bare = bare.finish();
        let device = Device::load(&bare, None)?;
        let head: Head = postcard::from_bytes(sections[0].1)?;
        let notes = match payload(tag::NAMES) {
            Some(names) => postcard::from_bytes(names).map_err(|_| LoadError::Malformed)?,
            None => Notes {
                schema: Cow::Owned(anonymous(&device)),
                shares: Vec::new(),
                spreads: Vec::new(),
                promise: None,
            },
        };
        let (inputs, features) = (&notes.schema.inputs, device.features());
        ensure!(
            inputs.len() == features.inputs && notes.schema.is_binary() == features.binary,
            LoadError::Malformed
        );
        let rows_learned = payload(tag::LEARNING)
            .and_then(|state| Some(u32::from_le_bytes(*state.first_chunk()?)));
        Ok(Self { named: payload(tag::NAMES).is_some(), bare, head, notes, primary, rows_learned })
    }

    pub fn device(&self) -> Device<'_> {
        Device::load(&self.bare, None).expect("it was checked when it was opened")
    }

    pub fn has_categories(&self) -> bool {
        let mut rules = self.device().features().rules.iter().map(Rule::decode);
        rules.any(|rule| matches!(rule.test(), Some(Test::Is | Test::IsNot)))
    }

    pub fn schema(&self) -> &Schema {
        &self.notes.schema
    }
}

fn anonymous(device: &Device) -> Schema {
    let features = device.features();
    let kind = if features.binary { InputKind::Bit } else { InputKind::Number };
    let mut inputs: Vec<Input> = (1..=features.inputs)
        .map(|at| Input { name: format!("c{at}"), kind: kind.clone(), optional: false })
        .collect();
    features
        .optional
        .iter()
        .for_each(|&input| inputs[usize::from(u16::from_le_bytes(input))].optional = true);
    Schema {
        label: Label {
            column: "label".into(),
            classes: ["0".into(), "1".into()],
            against_rest: false,
            position: features.inputs,
        },
        inputs,
    }
}
