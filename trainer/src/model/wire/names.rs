//! `NAMES`: what people need and devices do not. The `Stored` types are the format, so that a
//! change to the schema cannot move it.

use anyhow::Result;
use infer_core::LoadError;
use serde::{Deserialize, Serialize};

use crate::model::Promise;
use crate::schema::{Form, Input, InputKind, Schema, Target};

#[derive(Debug, Clone)]
pub struct Notes {
    pub schema: Schema,
    /// For each weighted bit, the share of training rows that set it, in ten-thousandths.
    pub shares: Vec<u16>,
    /// For each dense term, its input's standard deviation.
    pub spreads: Vec<f32>,
    /// What the threshold was chosen to guarantee.
    pub promise: Option<Promise>,
    /// The probability that `--threshold` gave.
    pub threshold: Option<f64>,
    /// Samples a second, for a model that depends on them.
    pub rate: Option<f64>,
}

impl Notes {
    pub fn new(schema: Schema) -> Self {
        Self {
            schema,
            shares: Vec::new(),
            spreads: Vec::new(),
            promise: None,
            threshold: None,
            rate: None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    column: &'a str,
    classes: [&'a str; 2],
    against_rest: bool,
    position: usize,
    inputs: Vec<StoredInput<'a>>,
    shares: Vec<u16>,
    spreads: Vec<f32>,
    promise: Option<&'a str>,
}

/// What follows [`Stored`]. Files from the first release end before it.
#[derive(Default, Serialize, Deserialize)]
struct StoredMore<'a> {
    form: StoredForm,
    #[serde(borrow)]
    later_classes: Vec<&'a str>,
    members: Vec<(&'a str, u8)>,
    from_names: bool,
    blank: Option<u8>,
    missing: Vec<&'a str>,
    threshold: Option<f64>,
    rate: Option<f64>,
}

#[derive(Default, Serialize, Deserialize)]
enum StoredForm {
    #[default]
    YesNo,
    Named,
    Anomaly,
}

#[derive(Serialize, Deserialize)]
struct StoredInput<'a> {
    name: &'a str,
    kind: StoredKind<'a>,
    optional: bool,
}

#[derive(Serialize, Deserialize)]
enum StoredKind<'a> {
    Number,
    Bit,
    Category(#[serde(borrow)] Vec<&'a str>),
}

pub fn emit(notes: &Notes) -> Result<Vec<u8>> {
    let Schema { target, inputs, missing, .. } = &notes.schema;
    let promise = notes.promise.map(|promise| promise.to_string());
    let stored = Stored {
        column: &target.column,
        classes: [&target.classes[0], &target.classes[1]],
        against_rest: target.against_rest,
        position: target.position,
        inputs: inputs.iter().map(store_input).collect(),
        shares: notes.shares.clone(),
        spreads: notes.spreads.clone(),
        promise: promise.as_deref(),
    };
    let more = StoredMore {
        form: match target.form {
            Form::YesNo => StoredForm::YesNo,
            Form::Named => StoredForm::Named,
            Form::Anomaly => StoredForm::Anomaly,
        },
        later_classes: target.classes[2..].iter().map(String::as_str).collect(),
        members: target.members.iter().map(|(value, class)| (value.as_str(), *class)).collect(),
        from_names: target.from_names,
        blank: target.blank,
        missing: missing.iter().map(String::as_str).collect(),
        threshold: notes.threshold,
        rate: notes.rate,
    };
    Ok(postcard::to_stdvec(&(stored, more))?)
}

pub fn parse(payload: &[u8]) -> Result<Notes, LoadError> {
    let malformed = |_| LoadError::Malformed;
    let (stored, rest): (Stored, _) = postcard::take_from_bytes(payload).map_err(malformed)?;
    let more = if rest.is_empty() {
        StoredMore::default()
    } else {
        postcard::from_bytes(rest).map_err(malformed)?
    };
    let target = Target {
        column: stored.column.into(),
        classes: [owned(&stored.classes), owned(&more.later_classes)].concat(),
        against_rest: stored.against_rest,
        position: stored.position,
        form: match more.form {
            StoredForm::YesNo => Form::YesNo,
            StoredForm::Named => Form::Named,
            StoredForm::Anomaly => Form::Anomaly,
        },
        members: more.members.iter().map(|&(value, class)| (value.into(), class)).collect(),
        from_names: more.from_names,
        blank: more.blank,
    };
    let mut ids = target.members.iter().map(|member| member.1).chain(target.blank);
    if ids.any(|class| usize::from(class) >= target.classes.len()) {
        return Err(LoadError::Malformed);
    }
    let inputs = stored.inputs.iter().map(restore_input).collect();
    Ok(Notes {
        schema: Schema { missing: owned(&more.missing), ..Schema::new(target, inputs) },
        shares: stored.shares,
        spreads: stored.spreads,
        promise: stored.promise.and_then(Promise::parse),
        threshold: more.threshold,
        rate: more.rate,
    })
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(String::from).collect()
}

fn store_input(input: &Input) -> StoredInput<'_> {
    let kind = match &input.kind {
        InputKind::Number => StoredKind::Number,
        InputKind::Bit => StoredKind::Bit,
        InputKind::Category(levels) => {
            StoredKind::Category(levels.iter().map(String::as_str).collect())
        }
    };
    StoredInput { name: &input.name, kind, optional: input.optional }
}

fn restore_input(stored: &StoredInput) -> Input {
    let kind = match &stored.kind {
        StoredKind::Number => InputKind::Number,
        StoredKind::Bit => InputKind::Bit,
        StoredKind::Category(levels) => InputKind::Category(owned(levels)),
    };
    Input { name: stored.name.into(), kind, optional: stored.optional }
}
