//! A C header: the model's bytes, and names for its inputs and levels.

use std::fmt::Write;

use anyhow::Result;

use super::names::{Unique, comment, snake};
use crate::model::{Saved, kind_name};

/// Every name in the header starts with `stem`.
pub fn c(saved: &Saved, stem: &str) -> Result<String> {
    let (schema, lower) = (saved.schema(), snake(stem, "model"));
    // The library's own header has that prefix.
    let lower = if lower.starts_with("infer") { format!("model_{lower}") } else { lower };
    let (upper, [negative, positive]) = (lower.to_uppercase(), schema.target.sides().map(comment));
    let (kind, column) = (kind_name(saved.model.kind), comment(&schema.target.column));
    let loader = if saved.model.fixed { "infer_fixed_load" } else { "infer_load" };
    let mut out = format!(
        "/* A {kind} model, written by `trainer export`. Load it with {loader}.\n * \
         Positive means that {column} is {positive}, and negative that it is {negative}. */\n\
         #ifndef {upper}_MODEL_H\n#define {upper}_MODEL_H\n\n#include <stdint.h>\n\n\
         /* Covers the inputs' names, order, kinds and category codes. */\n\
         #define {upper}_FINGERPRINT UINT32_C({:#010x})\n\n\
         /* Each input's index among the readings. */\nenum {{\n",
        saved.model.fingerprint
    );
    let mut unique = Unique::new("MODEL_H FINGERPRINT INPUTS", "_");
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
    let (size, bytes) = (saved.bare.len(), super::byte_rows(&saved.bare));
    write!(
        out,
        "\n#ifdef __GNUC__\n__attribute__((unused))\n#endif\nstatic const uint8_t {lower}_model[{size}] = {{\n{bytes}}};\n\n#endif\n"
    )?;
    Ok(out)
}
