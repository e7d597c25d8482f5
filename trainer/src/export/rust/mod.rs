//! Rust source: typed inputs, and the model as constants for `infer-core`'s kernels.

mod constants;
mod types;

use anyhow::{Result, ensure};
use infer_core::After;

use super::{Style, fill, heading, is_packed, parts};
use crate::model::{Body, Saved};

const TEMPLATE: &str = include_str!("model.rs.in");

pub fn rust(saved: &Saved, style: Style) -> Result<String> {
    let (schema, model) = (saved.schema(), &saved.model);
    let packed = is_packed(&schema.inputs) && !model.is_stream();
    ensure!(style.table_bits.is_none() || packed && model.network.is_none(), super::NO_TABLES);
    let (has_windows, is_named) = (model.windows.is_some(), matches!(model.body, Body::Classes(_)));
    let is_whole = model.fixed || model.scorer().is_none() || has_windows;
    let wanted = [
        ("head", true),
        ("packed", packed),
        ("rows", !packed && !has_windows),
        ("whole rows", !packed && !has_windows && is_whole),
        ("classes", is_named),
        ("sample", model.is_stream() && !has_windows),
        ("stream", model.is_stream()),
        ("windows", has_windows),
        ("no windows", model.is_stream() && !has_windows),
        ("bytes", saved.rows_learned().is_some()),
    ];
    let own = match &model.body {
        Body::YesNo(_) if model.fixed => "infer_core::FixedVerdict".into(),
        Body::YesNo(_) => "infer_core::Verdict".into(),
        Body::Classes(_) => format!("infer_core::ClassVerdict<{}>", constants::sums(model)),
        Body::Centres(_) => "infer_core::AnomalyVerdict".into(),
    };
    let stream_verdict =
        if is_named { "Verdict".into() } else { format!("infer_core::Alarmed<{own}>") };
    let is_lazy = constants::is_straight_sum(model, style);
    let values = [
        ("HEADING", heading(saved).iter().map(|line| format!("// {line}\n")).collect()),
        (
            "FINGERPRINT",
            format!("0x{:04x}_{:04x}", model.fingerprint >> 16, model.fingerprint & 0xffff),
        ),
        ("COUNT", model.readings().to_string()),
        ("PACKED_WORDS", model.readings().div_ceil(32).to_string()),
        ("WORDS", model.words().to_string()),
        (
            "BITS_CALL",
            if style.table_bits.is_some() {
                "predict_row(&TABLES.row(words))"
            } else {
                "predict_bits(words)"
            }
            .into(),
        ),
        (
            "INPUTS_CALL",
            if is_lazy {
                "MODEL.predict_row(&infer_core::Lazy(|| inputs.readings()))"
            } else {
                "predict_readings(&inputs.readings())"
            }
            .into(),
        ),
        ("VERDICT", if is_named { "Verdict".into() } else { own.clone() }),
        ("STREAM_VERDICT", stream_verdict),
        ("OWN_VERDICT", own),
        ("WRAP", if is_named { ".map(Verdict)" } else { "" }.into()),
        ("WRAP_SOME", if is_named { ".map(|verdict| verdict.map(Verdict))" } else { "" }.into()),
        (
            "INPUTS",
            if packed {
                String::new()
            } else {
                types::inputs(saved, if has_windows { "Sample" } else { "Inputs" })?
            },
        ),
        ("CLASS", if is_named { types::classes(&schema.target)? } else { String::new() }),
        ("SIZE", saved.bare.len().to_string()),
        ("BYTES", super::byte_rows(&saved.bare)),
    ];
    let mut source = fill(&parts(TEMPLATE, &wanted), &values);
    source += &constants::model(saved, style)?;
    if has_windows || model.after != After::Nothing {
        source += &constants::stages(saved, style);
    }
    Ok(source)
}
