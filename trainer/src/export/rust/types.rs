//! The types of an export: its inputs, their levels and its classes.

use std::fmt::Write;

use anyhow::Result;

use crate::export::names::{Unique, camel, comment, rust_fields};
use crate::model::Saved;
use crate::schema::{InputKind, Target};

/// Names that the file uses, which an enum must not hide.
const RESERVED: &str = "Inputs Sample Stream Pushed Class Verdict Self Option Some None \
    Result Ok Err \
    From Into Default Clone Copy Debug Eq PartialEq Send Sync Sized Drop FnMut T K";
const ENUM: &str = "#[allow(dead_code, clippy::enum_variant_names, clippy::upper_case_acronyms)]\n\
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]";

/// The struct `name`, after the enums of its fields.
pub fn inputs(saved: &Saved, name: &str) -> Result<String> {
    let (inputs, mut out) = (&saved.schema().inputs, String::new());
    let fixed = saved.model.fixed || saved.model.scorer().is_none();
    let (mut types, mut fields, mut readings) =
        (Unique::new(RESERVED, ""), String::new(), String::new());
    for (input, field) in inputs.iter().zip(rust_fields(inputs)) {
        let plain = match &input.kind {
            InputKind::Number => "f32".into(),
            InputKind::Bit => "bool".into(),
            InputKind::Category(levels) => {
                let name = types.take(camel(&input.name, "input"));
                category(&mut out, &name, &input.name, levels)?;
                name
            }
        };
        let convert = |value: &str| match input.kind {
            InputKind::Number => value.into(),
            InputKind::Bit => format!("if {value} {{ 1.0 }} else {{ 0.0 }}"),
            InputKind::Category(_) if fixed => format!("infer_core::level({value} as u16)"),
            InputKind::Category(_) => format!("f32::from({value} as u16)"),
        };
        let (kind, reading) = match (input.optional, &input.kind) {
            (false, _) => (plain, convert(&format!("self.{field}"))),
            (true, InputKind::Number) => {
                (format!("Option<{plain}>"), format!("self.{field}.unwrap_or(f32::NAN)"))
            }
            (true, _) => (
                format!("Option<{plain}>"),
                format!("self.{field}.map_or(f32::NAN, |x| {})", convert("x")),
            ),
        };
        writeln!(fields, "    /// Column `{}`.\n    pub {field}: {kind},", comment(&input.name))?;
        writeln!(readings, "            {reading},")?;
    }
    write!(
        out,
        "\n/// One set of raw readings.\n#[allow(dead_code)]\n#[derive(Debug, Clone, Copy, \
         PartialEq)]\n#[rustfmt::skip]\npub struct {name} {{\n{fields}}}\n\n\
         impl {name} {{\n    /// The readings as a loaded model, \
         a learner and `MODEL.reasons` take them.\n    \
         #[inline]\n    #[rustfmt::skip]\n    pub fn readings(&self) -> [f32; \
         {}] {{\n        [\n{readings}        ]\n    }}\n}}\n",
        inputs.len()
    )?;
    Ok(out)
}

fn category(out: &mut String, name: &str, column: &str, levels: &[String]) -> Result<()> {
    writeln!(out, "\n/// The levels of column `{}`.\n{ENUM}\npub enum {name} {{", comment(column))?;
    let mut variants = Unique::new("Self", "");
    for level in levels {
        writeln!(
            out,
            "    /// Level `{}`.\n    {},",
            comment(level),
            variants.take(camel(level, "level"))
        )?;
    }
    Ok(writeln!(
        out,
        "    /// A level that training never saw.\n    {},\n}}",
        variants.take("Unseen".into())
    )?)
}

pub fn classes(target: &Target) -> Result<String> {
    let (mut unique, count) = (Unique::new("Self", ""), target.classes.len());
    let (mut variants, mut all) = (String::new(), String::new());
    for class in &target.classes {
        let name = unique.take(camel(class, "class"));
        writeln!(variants, "    /// Class `{}`.\n    {name},", comment(class))?;
        writeln!(all, "        Self::{name},")?;
    }
    Ok(format!(
        "\n/// The values of `{}`. Each one's `as usize` is its index.\n{ENUM}\npub enum \
         Class {{\n{variants}}}\n\n\
         impl Class {{\n    /// Every class, in the order of a verdict's probabilities.\n    \
         #[rustfmt::skip]\n    pub const ALL: [Self; {count}] = [\n{all}    ];\n}}\n",
        comment(&target.column)
    ))
}
