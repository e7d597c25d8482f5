//! One C header that needs no library. `header.h.in` has its kernels, and the files here write
//! the calls of them that make up one model.

mod classifier;
mod code;
mod scorer;
mod tables;
mod windows;

use anyhow::Result;
use infer_core::After;

use super::c_library::{declarations, prefix};
use super::{Style, fill, heading, is_packed, parts};
use crate::model::{Body, Saved};
use code::{Code, Form};

const TEMPLATE: &str = include_str!("header.h.in");
const RESERVED: &str = "STANDALONE_H INPUTS OK WAIT OVERFLOW BAD_INPUT FLASH READ KERNEL APART FAR";

/// Every name in the header starts with `stem`.
pub fn c_standalone(saved: &Saved, stem: &str, style: Style) -> Result<String> {
    let (model, lower) = (&saved.model, prefix(stem));
    let (has_windows, tables) = (model.windows.is_some(), style.tables(saved)?);
    let packed = is_packed(&saved.schema().inputs) && !has_windows;
    let forms = [
        (Form::Floats, !has_windows || classifier::needs_floats(model)),
        (Form::Shorts, true),
        (Form::Bits, packed),
    ];
    let mut code = Code::new(&lower);
    for (form, _) in forms.into_iter().filter(|form| form.1) {
        classifier::write(&mut code, saved, form, tables.map(|tables| tables.0));
    }
    let (scorer, is_named) = (model.scorer(), matches!(model.body, Body::Classes(_)));
    let has_alarm = matches!(model.after, After::Alarm(_));
    let wanted = [
        ("head", true),
        ("float", scorer.is_some() && !model.fixed),
        ("fixed", scorer.is_some() && model.fixed),
        ("link", scorer.and_then(|scorer| scorer.integer_head()?.link).is_some()),
        ("every bit", scorer::weighs_every_bit(model)),
        ("tables", tables.is_some()),
        ("network", model.network.is_some()),
        ("classes", is_named),
        ("centres", matches!(model.body, Body::Centres(_))),
        ("alarm", has_alarm),
        ("smoothing", matches!(model.after, After::Smoothing(..))),
        ("windows", has_windows),
        ("stream", model.is_stream()),
        ("model", true),
        ("rows", !has_windows),
        ("packed", packed),
        ("no windows", model.is_stream() && !has_windows),
    ];
    let fields = [
        (
            model.fixed && scorer.is_some(),
            "uint32_t probability_q24; /* the same in 2^-24ths, which is quicker */".into(),
        ),
        (is_named, format!("float probabilities[{}];", model.classes())),
        (has_alarm, "int alarm; /* 1 where an alarm starts */".into()),
    ];
    let mut values = vec![
        ("HEADING", heading(saved).join("\n * ")),
        ("DECLARATIONS", declarations(saved, &lower.to_uppercase(), RESERVED)?),
        (
            "FIELDS",
            fields
                .iter()
                .filter(|field| field.0)
                .map(|field| format!("    {}\n", field.1))
                .collect(),
        ),
        ("MODEL", code.text),
        ("M", lower.to_uppercase()),
        ("m", lower.clone()),
    ];
    values.extend(tables::all(model, tables));
    values.extend(windows::values(saved, &lower));
    Ok(fill(&parts(TEMPLATE, &wanted), &values))
}
