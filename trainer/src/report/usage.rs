//! The lines that put a model into firmware.

use crate::export;
use crate::schema::{Form, Input, InputKind};
use crate::summary::ModelSummary;
use crate::text;

const MOST_FIELDS: usize = 12;

fn command(model: &ModelSummary, path: &str, output: &str) -> String {
    let choice = if model.primary { String::new() } else { format!(" --model {}", model.kind) };
    format!("trainer export {}{choice} {output}\n\n", text::shell_word(path))
}

fn has_alarm(model: &ModelSummary) -> bool {
    matches!(model.after, infer_core::After::Alarm(_))
}

pub fn rust(model: &ModelSummary, path: &str) -> String {
    let field = |(input, field): (&Input, String)| {
        let kind = match input.kind {
            InputKind::Number => "f32",
            InputKind::Bit => "bool",
            InputKind::Category(_) => "enum",
        };
        format!("    {field}, // {}{kind}\n", if input.optional { "optional " } else { "" })
    };
    let mut fields: String = model
        .inputs
        .iter()
        .zip(export::rust_fields(model.inputs))
        .take(MOST_FIELDS)
        .map(field)
        .collect();
    if model.inputs.len() > MOST_FIELDS {
        fields += &format!("    // and {} more\n", model.inputs.len() - MOST_FIELDS);
    }
    let action = match model.label.form {
        _ if has_alarm(model) => "if verdict.alarm() { /* act */ }",
        Form::YesNo => "if verdict.is_positive() { /* act */ }",
        Form::Anomaly => "if verdict.is_anomaly() { /* act */ }",
        Form::Named => "match verdict.class() { /* act */ }",
    };
    let call = match model.ram_bytes {
        0 if export::is_packed(model.inputs) => format!(
            "let verdict = model::predict(&words /* [u32; {}] */)?;\n{action}",
            model.inputs.len().div_ceil(32)
        ),
        0 => format!("let verdict = model::predict(&model::Inputs {{\n{fields}}})?;\n{action}"),
        _ => format!(
            "let mut stream = model::Stream::new();\nif let Some(verdict) = \
             stream.push(&model::Sample {{\n{fields}}})? {{\n    {action}\n}}"
        ),
    };
    command(model, path, "--rust src/model.rs") + &call
}

pub fn c(model: &ModelSummary, path: &str) -> String {
    let call = match model.ram_bytes {
        0 => "if (model_predict(readings, &verdict)",
        _ => {
            "model_stream stream;\nmodel_reset(&stream);\nif (model_push(&stream, readings, \
             &verdict)"
        }
    };
    let field = if has_alarm(model) { "alarm" } else { "index" };
    command(model, path, "--c-standalone model.h")
        + &format!(
            "float readings[MODEL_INPUTS];\nmodel_verdict verdict;\n{call} == MODEL_OK) \
             act(verdict.{field});"
        )
}
