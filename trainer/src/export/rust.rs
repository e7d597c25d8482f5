//! Rust source: typed inputs, and the model as constants for `infer-core`'s kernels.

use std::fmt::Write;

use anyhow::{Result, ensure};
use infer_core::storage::MAX_UNROLL;
use infer_core::{FloatHead, IntegerHead, Rule, Test};

use super::names::{Unique, camel, comment, rust_fields};
use crate::model::describe::{self, Described};
use crate::model::{Dense, Saved, kind_name};
use crate::schema::{Input, InputKind};

#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    pub table_bits: Option<u8>,
    pub compact: bool,
}

/// Names that the file uses, which an enum must not hide.
const RESERVED: &str = "Inputs Self Option Some None Result Ok Err From Into Default Clone Copy Debug Eq PartialEq Send Sync Sized Drop";
/// Firmware is free to use only part of the file.
const ITEM: &str = "#[allow(dead_code)]";

/// Whether a model's inputs are passed as packed words, and not by name.
pub fn is_packed(inputs: &[Input]) -> bool {
    inputs.len() > 32 && inputs.iter().all(|input| input.kind == InputKind::Bit && !input.optional)
}

pub fn rust(saved: &Saved, style: Style) -> Result<String> {
    let (schema, block) = (saved.schema(), &saved.model.bits);
    let packed = is_packed(&schema.inputs);
    ensure!(
        style.table_bits.is_none() || packed && block.bit_inputs.len() == block.inputs,
        "--table-bits is for a model on over 32 packed bits, at least half of which have a weight; this one is faster without tables"
    );
    let [negative, positive] = schema.target.sides().map(comment);
    let mut out = format!(
        "// A {} model, written by `trainer export`. Export it again rather than editing it.\n\
         // Positive means that `{}` is `{positive}`, and negative that it is `{negative}`.\n\n\
         /// Covers the inputs' names, order, kinds and category codes. An update must match it.\n\
         {ITEM}\npub const FINGERPRINT: u32 = 0x{:04x}_{:04x};\n",
        kind_name(saved.model.kind),
        comment(&schema.target.column),
        saved.model.fingerprint >> 16,
        saved.model.fingerprint & 0xffff,
    );
    let (count, verdict) =
        (block.inputs, if saved.model.fixed { "FixedVerdict" } else { "Verdict" });
    let function = |out: &mut String, doc: &str, signature: &str, body: &str| {
        let returns = format!("Result<infer_core::{verdict}, infer_core::InputError>");
        write!(
            out,
            "\n/// {doc}\n{ITEM}\n#[inline]\n#[rustfmt::skip]\npub fn {signature} -> {returns} {{\n    {body}\n}}\n"
        )
    };
    if packed {
        let doc = format!(
            "Classifies {count} bits: input `i`, as `trainer inspect` numbers them, is bit `i % 32` of word `i / 32`."
        );
        let body = if style.table_bits.is_some() {
            "MODEL.predict_row(&TABLES.row(words))"
        } else {
            "MODEL.predict_bits(words)"
        };
        function(&mut out, &doc, &format!("predict(words: &[u32; {}])", count.div_ceil(32)), body)?;
    } else {
        inputs(&mut out, &schema.inputs, saved.model.fixed)?;
        function(
            &mut out,
            "Classifies one set of readings.",
            "predict(inputs: &Inputs)",
            "predict_readings(&inputs.readings())",
        )?;
        let doc = "The same, on readings in the order of `Inputs`.";
        function(
            &mut out,
            doc,
            &format!("predict_readings(readings: &[f32; {count}])"),
            "MODEL.predict(readings)",
        )?;
        for integer in ["i16", "i32"].into_iter().filter(|_| saved.model.fixed) {
            let signature = format!("predict_{integer}(readings: &[{integer}; {count}])");
            function(
                &mut out,
                "The same, on whole numbers.",
                &signature,
                "MODEL.predict_row(readings.as_slice())",
            )?;
        }
    }
    constants(&mut out, saved, style)?;
    if saved.rows_learned().is_some() {
        let (size, bytes) = (saved.bare.len(), super::byte_rows(&saved.bare));
        write!(
            out,
            "\n/// The model file, for `infer_core::Learner::new`.\n{ITEM}\n#[rustfmt::skip]\npub static BYTES: [u8; {size}] = [\n{bytes}];\n"
        )?;
    }
    Ok(out)
}

fn inputs(out: &mut String, inputs: &[Input], fixed: bool) -> Result<()> {
    let (mut types, mut fields, mut readings) =
        (Unique::new(RESERVED, ""), String::new(), String::new());
    for (input, field) in inputs.iter().zip(rust_fields(inputs)) {
        let plain = match &input.kind {
            InputKind::Number => "f32".into(),
            InputKind::Bit => "bool".into(),
            InputKind::Category(levels) => {
                let name = types.take(camel(&input.name, "input"));
                category(out, &name, &input.name, levels)?;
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
        "\n/// One set of raw readings.\n{ITEM}\n#[derive(Debug, Clone, Copy, PartialEq)]\n#[rustfmt::skip]\npub struct Inputs {{\n{fields}}}\n\n\
         impl Inputs {{\n    /// The readings as a loaded model, a learner and `MODEL.reasons` take them.\n    \
         #[inline]\n    #[rustfmt::skip]\n    pub fn readings(&self) -> [f32; {}] {{\n        [\n{readings}        ]\n    }}\n}}\n",
        inputs.len()
    )?;
    Ok(())
}

fn category(out: &mut String, name: &str, column: &str, levels: &[String]) -> Result<()> {
    let allowed = "#[allow(dead_code, clippy::enum_variant_names, clippy::upper_case_acronyms)]";
    writeln!(
        out,
        "\n/// The levels of column `{}`.\n{allowed}\n#[derive(Debug, Clone, Copy, PartialEq, Eq)]\npub enum {name} {{",
        comment(column)
    )?;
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

fn integer_head(IntegerHead { bias, threshold, link }: IntegerHead) -> String {
    let link = link.map_or("None".into(), |link| format!("Some(infer_core::{link:?})"));
    format!(
        "infer_core::IntegerHead {{\n        bias: {bias},\n        threshold: {threshold},\n        link: {link},\n    }}"
    )
}

/// A slice literal with one commented entry to a line.
fn commented<'a>(
    indent: &str,
    entries: impl Iterator<Item = (String, &'a Described<'a>)>,
) -> String {
    let lines: String = entries
        .map(|(entry, term)| {
            format!("{indent}    {entry}, // {}\n", comment(&term.name).trim_end())
        })
        .collect();
    if lines.is_empty() { "&[]".into() } else { format!("&[\n{lines}{indent}]") }
}

fn constants(out: &mut String, saved: &Saved, style: Style) -> Result<()> {
    let (block, scorer, described) =
        (&saved.model.bits, saved.model.scorer().unwrap(), describe::terms(saved));
    let (arithmetic, head, terms): (_, _, Vec<String>) = match &scorer.dense {
        Dense::Float(head, terms) => {
            let head = match *head {
                FloatHead::Winnow(head) => {
                    format!("infer_core::FloatHead::Winnow({})", integer_head(head))
                }
                probit => format!("infer_core::FloatHead::{probit:?}"),
            };
            ("Float", head, terms.iter().map(|term| format!("infer_core::{term:?}")).collect())
        }
        Dense::Fixed(head, terms) => (
            "Fixed",
            integer_head(*head),
            terms.iter().map(|term| format!("infer_core::{term:?}")).collect(),
        ),
    };
    let (of_terms, of_bits) = described.split_at(terms.len());
    let rule = |rule: &Rule| {
        let (input, test) = (rule.input(), rule.test().unwrap_or(Test::Missing));
        format!(
            "infer_core::Rule::new({input}, infer_core::Test::{test:?}, {:?}, {})",
            rule.cut(),
            rule.nested()
        )
    };
    let list = |inputs: &[u16]| format!("&{inputs:?}");
    let (shift, bits) = (scorer.shift, block.bit_inputs.len());
    let (width, integer) = if scorer.wide { ("Wide", "i32") } else { ("Narrow", "i16") };
    let weights = commented("", scorer.weights.iter().map(i32::to_string).zip(of_bits));
    let steps = [
        if is_packed(&saved.schema().inputs) { block.inputs.div_ceil(32) } else { block.inputs },
        block.listed(&block.bit_inputs).len(),
        block.rules.len(),
    ];
    let unroll = steps
        .into_iter()
        .chain([terms.len()])
        .filter(|&steps| steps <= MAX_UNROLL && !style.compact)
        .max()
        .unwrap_or(0);
    let declaration =
        if saved.model.limits.is_empty() { "pub const MODEL" } else { "const SCORER" };
    if !saved.model.limits.is_empty() {
        let limit = |limit: &infer_core::Limit| {
            let (first, last) = limit.inputs().into_inner();
            format!(
                "    infer_core::Limit::new({first}, {}, infer_core::Test::{:?}, {:?}),\n",
                last - first,
                limit.test(),
                limit.cut()
            )
        };
        let limits: String = saved.model.limits.iter().map(limit).collect();
        write!(
            out,
            "\n/// The model, behind its limits on wild readings.\n#[rustfmt::skip]\npub const MODEL: infer_core::Limited<infer_core::Baked<infer_core::{arithmetic}, {unroll}>, infer_core::storage::Native<0>> = infer_core::Limited::new(&[\n{limits}], SCORER);\n"
        )?;
    }
    write!(
        out,
        "\n/// The model. A rule's arguments are its input, test and cut, and the count of rules nested in it.\n\
         #[allow(clippy::approx_constant, clippy::excessive_precision)]\n#[rustfmt::skip]\n\
         {declaration}: infer_core::Baked<infer_core::{arithmetic}, {unroll}> = infer_core::Baked {{\n    \
         head: {head},\n    fingerprint: FINGERPRINT,\n    terms: {},\n    term_inputs: {},\n    \
         features: infer_core::Features {{\n        inputs: {},\n        binary: {},\n        optional: {},\n        \
         bits: {},\n        bit_inputs: {},\n        rules: {},\n    }},\n    \
         weights: infer_core::Weights::{width}(WEIGHTS),\n    shift: {shift},\n}};\n\n\
         /// What each bit and rule adds to the score, times 2^{shift}.\n#[rustfmt::skip]\nconst WEIGHTS: &[{integer}] = {weights};\n",
        commented("    ", terms.into_iter().zip(of_terms)),
        list(block.listed(&scorer.term_inputs)),
        block.inputs,
        block.binary,
        list(&block.optional),
        bits,
        list(block.listed(&block.bit_inputs)),
        commented("        ", block.rules.iter().map(rule).zip(&of_bits[bits..])),
    )?;
    if let Some(bits) = style.table_bits {
        let entries = (block.inputs.div_ceil(32) * 32usize.div_ceil(bits.into())) << bits;
        ensure!(
            entries <= 1 << 16,
            "the tables would take {} KiB, over the limit of 256; use fewer --table-bits, or none",
            entries / 256
        );
        writeln!(
            out,
            "\n/// {} bytes.\n#[rustfmt::skip]\nstatic TABLES: infer_core::Tables<{bits}, {entries}> = infer_core::Tables::new(&MODEL);",
            4 * entries
        )?;
    }
    Ok(())
}
