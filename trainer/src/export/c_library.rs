//! A C header for the library: the model's bytes, and names for its inputs, levels and classes.

use std::fmt::Write;

use anyhow::Result;

use super::names::{Unique, comment, snake};
use super::{fill, heading, parts};
use crate::model::{Body, Saved};
use crate::schema::Form;

const TEMPLATE: &str = include_str!("library.h.in");

/// What every name in a header starts with.
pub(super) fn prefix(stem: &str) -> String {
    let lower = snake(stem, "model");
    // The library's own header has that prefix.
    if lower.starts_with("infer") { format!("model_{lower}") } else { lower }
}

/// Declares each input's index, each level's reading and each class's index, under names that
/// are not `reserved`.
pub(super) fn declarations(saved: &Saved, upper: &str, reserved: &str) -> Result<String> {
    let (schema, mut unique) = (saved.schema(), Unique::new(reserved, "_"));
    let mut out = String::from("/* Each input's index among the readings. */\nenum {\n");
    let names: Vec<String> = schema
        .inputs
        .iter()
        .map(|input| unique.take(snake(&input.name, "input").to_uppercase()))
        .collect();
    for (index, (input, name)) in schema.inputs.iter().zip(&names).enumerate() {
        let optional = if input.optional { ", NaN when missing" } else { "" };
        writeln!(
            out,
            "    {upper}_{name} = {index}, /* {}: {}{optional} */",
            comment(&input.name),
            input.kind.name()
        )?;
    }
    writeln!(out, "    {upper}_INPUTS = {}\n}};", names.len())?;
    for (input, name) in
        schema.inputs.iter().zip(&names).filter(|(input, _)| !input.kind.levels().is_empty())
    {
        writeln!(
            out,
            "\n/* The readings for {upper}_{name}. Any other number counts as none of these. */"
        )?;
        for (code, level) in input.kind.levels().iter().enumerate() {
            let level_name =
                unique.take(snake(&format!("{name} {}", snake(level, "level")), "").to_uppercase());
            writeln!(out, "#define {upper}_{level_name} {code}.0f /* {} */", comment(level))?;
        }
    }
    if schema.target.form == Form::Named {
        out += "\n/* Each class's index. */\nenum {\n";
        for (index, class) in schema.target.classes.iter().enumerate() {
            let name = unique.take(snake(&format!("class {class}"), "").to_uppercase());
            writeln!(out, "    {upper}_{name} = {index}, /* {} */", comment(class))?;
        }
        writeln!(
            out,
            "    {upper}_{} = {}\n}};",
            unique.take("CLASSES".into()),
            schema.target.classes.len()
        )?;
    }
    Ok(out)
}

/// Every name in the header starts with `stem`.
pub fn c(saved: &Saved, stem: &str) -> Result<String> {
    let (model, lower) = (&saved.model, prefix(stem));
    let needs_classifier = model.is_stream() || model.scorer().is_none();
    let loader = match (&model.body, needs_classifier, model.fixed) {
        (Body::Classes(_), ..) if model.classes() > infer_core::network::SUMS => {
            "infer_classifier_load_many_classes"
        }
        (Body::Classes(_), ..) => "infer_classifier_load_classes",
        (Body::Centres(_), ..) => "infer_classifier_load_anomaly",
        (_, true, true) => "infer_classifier_load_fixed",
        (_, true, false) => "infer_classifier_load_float",
        (_, false, true) => "infer_fixed_load",
        (_, false, false) => "infer_load",
    };
    let reserved = if needs_classifier {
        "MODEL_H FINGERPRINT INPUTS LOAD WORDS"
    } else {
        "MODEL_H FINGERPRINT INPUTS"
    };
    let values = [
        ("HEADING", heading(saved).join("\n * ")),
        ("LOADER", loader.into()),
        ("FINGERPRINT", format!("{:#010x}", model.fingerprint)),
        ("WORDS", model.words().max(1).to_string()),
        ("DECLARATIONS", declarations(saved, &lower.to_uppercase(), reserved)?),
        ("SIZE", saved.bare.len().to_string()),
        ("BYTES", super::byte_rows(&saved.bare)),
        ("M", lower.to_uppercase()),
        ("m", lower),
    ];
    Ok(fill(
        &parts(TEMPLATE, &[("head", true), ("classifier", needs_classifier), ("bytes", true)]),
        &values,
    ))
}
