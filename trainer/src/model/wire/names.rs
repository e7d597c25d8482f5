//! `NAMES`: what people need and devices do not. The `Stored` types are the format, so that a
//! change to the schema cannot move it.

use anyhow::Result;
use infer_core::LoadError;
use serde::{Deserialize, Serialize};

use crate::schema::{Input, InputKind, Schema, Target};

#[derive(Debug, Clone)]
pub struct Notes {
    pub schema: Schema,
    /// For each weighted bit, the share of training rows that set it, in ten-thousandths.
    pub shares: Vec<u16>,
    /// For each dense term, its input's standard deviation.
    pub spreads: Vec<f32>,
    /// What the threshold was chosen to guarantee.
    pub promise: Option<String>,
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
    let Schema { target, inputs } = &notes.schema;
    let stored = Stored {
        column: &target.column,
        classes: [&target.classes[0], &target.classes[1]],
        against_rest: target.against_rest,
        position: target.position,
        inputs: inputs.iter().map(store_input).collect(),
        shares: notes.shares.clone(),
        spreads: notes.spreads.clone(),
        promise: notes.promise.as_deref(),
    };
    Ok(postcard::to_stdvec(&stored)?)
}

pub fn parse(payload: &[u8]) -> Result<Notes, LoadError> {
    let stored: Stored = postcard::from_bytes(payload).map_err(|_| LoadError::Malformed)?;
    let target = Target {
        column: stored.column.into(),
        classes: owned(&stored.classes),
        against_rest: stored.against_rest,
        position: stored.position,
    };
    Ok(Notes {
        schema: Schema { target, inputs: stored.inputs.iter().map(restore_input).collect() },
        shares: stored.shares,
        spreads: stored.spreads,
        promise: stored.promise.map(String::from),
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
