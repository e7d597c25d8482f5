//! A model and its stages as constants.

use std::fmt::Debug;

use anyhow::Result;
use infer_core::storage::MAX_UNROLL;
use infer_core::{After, FloatHead, IntegerHead, Limit, Rule, Test};

use crate::export::names::comment;
use crate::export::{Style, is_packed};
use crate::model::cost::{self, MOST_UNROLLED};
use crate::model::describe::{self, Described};
use crate::model::{Body, Decoded, Dense, Network, Saved, YesNo, wire};
use infer_core::Scale;

const LINTS: &str =
    "#[allow(clippy::approx_constant, clippy::excessive_precision)]\n#[rustfmt::skip]";

/// A slice literal with one entry to a line, and a comment after each that has a name.
fn lines<'a>(
    indent: usize,
    entries: impl IntoIterator<Item = String>,
    names: impl IntoIterator<Item = &'a str>,
) -> String {
    let (indent, mut names) = ("    ".repeat(indent), names.into_iter());
    let line = |entry: String| {
        let name = names.next().map_or(String::new(), |name| format!(" // {}", comment(name)));
        format!("{indent}    {entry},{}\n", name.trim_end())
    };
    let lines: String = entries.into_iter().map(line).collect();
    if lines.is_empty() { "&[]".into() } else { format!("&[\n{lines}{indent}]") }
}

/// A slice literal of numbers.
fn numbers(indent: usize, numbers: &[impl ToString]) -> String {
    let row = |row: &[_]| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if numbers.len() <= 12 {
        format!("&[{}]", row(numbers))
    } else {
        lines(indent, numbers.chunks(12).map(row), [])
    }
}

/// Records whose fields are all public, of the module at `path`.
fn records(path: &str, records: &[impl Debug]) -> Vec<String> {
    records.iter().map(|record| format!("{path}::{record:?}")).collect()
}

fn names<'a>(terms: &'a [Described]) -> impl Iterator<Item = &'a str> {
    terms.iter().map(|term| &*term.name)
}

fn limits(indent: usize, limits: &[Limit]) -> String {
    let limit = |limit: &Limit| {
        let (first, last) = limit.inputs().into_inner();
        format!(
            "infer_core::Limit::new({first}, {}, infer_core::Test::{:?}, {:?})",
            last - first,
            limit.test(),
            limit.cut()
        )
    };
    lines(indent, limits.iter().map(limit), [])
}

pub fn sums(model: &Decoded) -> usize {
    model.network.as_ref().map_or(0, |network| network.starts.len())
}

/// The longest of some tables that is to be straight-line code.
fn unrolled(lengths: impl IntoIterator<Item = usize>, most: usize, style: Style) -> usize {
    lengths.into_iter().filter(|&length| length <= most && !style.compact).max().unwrap_or(0)
}

/// Whether the model is one unrolled sum over all its inputs, and nothing more.
pub fn is_straight_sum(model: &Decoded, style: Style) -> bool {
    let terms = model.scorer().map_or(0, |scorer| scorer.term_inputs.len());
    let is_plain =
        model.network.is_none() && model.limits.is_empty() && model.bits.optional.is_empty();
    is_plain
        && !model.fixed
        && terms == model.bits.inputs
        && unrolled([terms, model.bits.rules.len()], MAX_UNROLL, style)
            >= terms.max(model.bits.rules.len())
}

fn features(model: &Decoded, of_rules: &[Described]) -> String {
    let rule = |rule: &Rule| {
        let (input, test) = (rule.input(), rule.test().unwrap_or(Test::Missing));
        format!(
            "infer_core::Rule::new({input}, infer_core::Test::{test:?}, {:?}, {})",
            rule.cut(),
            rule.nested()
        )
    };
    let block = &model.bits;
    let fields = [
        format!("inputs: {}", block.inputs),
        format!("binary: {}", block.binary),
        format!("optional: {}", numbers(2, &block.optional)),
        format!("bits: {}", block.bit_inputs.len()),
        format!("bit_inputs: {}", numbers(2, block.listed(&block.bit_inputs))),
        format!("rules: {}", lines(2, block.rules.iter().map(rule), names(of_rules))),
    ];
    format!("infer_core::Features {{\n        {},\n    }}", fields.join(",\n        "))
}

fn network(network: &Network, is_unrolled: bool) -> String {
    let apart = |(input, scale): (usize, Scale)| Scale { input: input as u16, more: 0, ..scale };
    let scales =
        if is_unrolled { network.inputs().map(apart).collect() } else { network.scales.clone() };
    let arguments = [
        format!("{}, {}", network.outputs, network.shift),
        lines(2, records("infer_core", &scales), []),
        numbers(2, &network.starts),
        numbers(2, &network.counts()),
        numbers(2, &network.fans.concat()),
    ];
    format!("infer_core::Network::new(\n        {},\n    )", arguments.join(",\n        "))
}

fn integer_head(IntegerHead { bias, threshold, link }: IntegerHead) -> String {
    let link = link.map_or("None".into(), |link| format!("Some(infer_core::{link:?})"));
    format!(
        "infer_core::IntegerHead {{\n        bias: {bias},\n        threshold: \
         {threshold},\n        link: {link},\n    }}"
    )
}

/// The scorer's arithmetic, and its value.
fn scorer(model: &Decoded, scorer: &YesNo, described: &[Described]) -> (&'static str, String) {
    let (arithmetic, head, terms) = match &scorer.dense {
        Dense::Float(FloatHead::Winnow(head), _) => {
            ("Float", format!("infer_core::FloatHead::Winnow({})", integer_head(*head)), Vec::new())
        }
        Dense::Float(probit, terms) => {
            ("Float", format!("infer_core::FloatHead::{probit:?}"), records("infer_core", terms))
        }
        Dense::Fixed(head, terms) => ("Fixed", integer_head(*head), records("infer_core", terms)),
    };
    let of_bits = &described[terms.len()..];
    let weights = lines(1, scorer.weights.iter().map(i32::to_string), names(of_bits));
    let fields = [
        format!("head: {head}"),
        "fingerprint: FINGERPRINT".into(),
        format!("terms: {}", lines(1, terms, names(described))),
        format!("term_inputs: {}", numbers(1, model.bits.listed(&scorer.term_inputs))),
        format!("features: {}", features(model, &of_bits[model.bits.bit_inputs.len()..])),
        format!(
            "weights: infer_core::Weights::{}({weights})",
            if scorer.wide { "Wide" } else { "Narrow" }
        ),
        format!("shift: {}", scorer.shift),
    ];
    (arithmetic, format!("infer_core::Baked {{\n    {},\n}}", fields.join(",\n    ")))
}

pub fn model(saved: &Saved, style: Style) -> Result<String> {
    let (model, block, described) = (&saved.model, &saved.model.bits, describe::terms(saved));
    let straight_edges = cost::straight_edges(model).filter(|_| !style.compact);
    let steps = [
        if is_packed(&saved.scored().inputs) { block.inputs.div_ceil(32) } else { block.inputs },
        block.listed(&block.bit_inputs).len(),
        block.rules.len(),
        model.scorer().map_or(0, |scorer| scorer.term_inputs.len()),
        straight_edges.unwrap_or(0),
    ];
    let unroll = unrolled(steps, cost::most_unrolled(model), style);
    let (storage, sums) = (format!("infer_core::storage::Native<{unroll}>"), sums(model));
    let ramps = model.network.as_ref().map(|own| network(own, straight_edges.is_some()));
    let (mut kind, mut value) = match &model.body {
        Body::YesNo(own) => {
            let (arithmetic, scorer) = scorer(model, own, &described);
            match ramps {
                None => (format!("infer_core::Baked<infer_core::{arithmetic}, {unroll}>"), scorer),
                Some(ramps) => (
                    format!(
                        "infer_core::Ramped<'static, infer_core::{arithmetic}, {storage}, {sums}>"
                    ),
                    format!("infer_core::Ramped::new({scorer},\n    {ramps},\n)"),
                ),
            }
        }
        Body::Classes(fans) => {
            let arguments = [
                features(model, &described),
                ramps.unwrap_or_default(),
                numbers(1, &wire::classes::ends(fans)),
                numbers(1, &fans.concat()),
            ];
            (
                format!("infer_core::Classes<'static, {storage}, {sums}>"),
                format!("infer_core::Classes::new(\n    {},\n)", arguments.join(",\n    ")),
            )
        }
        Body::Centres(centres) => {
            let arguments = [
                features(model, &[]),
                format!("{}, {}", centres.threshold, centres.count),
                lines(1, records("infer_core::anomaly", &centres.axes), names(&described)),
                numbers(1, &centres.places.iter().map(|&place| place as u8).collect::<Vec<_>>()),
            ];
            (
                format!("infer_core::Centres<'static, {storage}, {}>", centres.count),
                format!("infer_core::Centres::new(\n    {},\n)", arguments.join(",\n    ")),
            )
        }
    };
    // Any but a bare scorer has its calls from `Limited`.
    if !model.limits.is_empty() || model.network.is_some() || model.scorer().is_none() {
        kind = format!("infer_core::Limited<'static, {kind}, infer_core::storage::Native<0>>");
        value = format!("infer_core::Limited::new({}, {value})", limits(0, &model.limits));
    }
    let mut out = format!(
        "\n/// The model. A rule's arguments are its input, test and cut, \
         and the count of rules nested in it.\n\
         {LINTS}\npub const MODEL: {kind} = {value};\n"
    );
    if let Some((bits, entries)) = style.tables(saved)? {
        out += &format!(
            "\n/// {} bytes.\n#[rustfmt::skip]\nstatic TABLES: infer_core::Tables<{bits}, \
             {entries}> = infer_core::Tables::new(&MODEL);\n",
            4 * entries
        );
    }
    Ok(out)
}

pub fn stages(saved: &Saved, style: Style) -> String {
    const PATH: &str = "infer_core::window";
    let after = match saved.model.after {
        After::Nothing => "Nothing".into(),
        After::Alarm(alarm) => format!("Alarm(infer_core::{alarm:?})"),
        After::Smoothing(smoothing, classes) => {
            format!("Smoothing(infer_core::{smoothing:?}, {classes})")
        }
    };
    let declare = |unroll: usize, features: usize, windows: &str| {
        format!(
            "\n#[rustfmt::skip]\nconst STAGES: \
             infer_core::Stages<infer_core::storage::Native<{unroll}>, \
             {features}> =\n    infer_core::Stages::new({windows}, infer_core::After::{after});\n"
        )
    };
    let Some(windows) = &saved.model.windows else { return declare(0, 0, "None") };
    let op = |op: &infer_core::window::Op| {
        format!("{PATH}::Op::new({}, {PATH}::Step::{:?})", op.word(), op.step())
    };
    let feature = |feature: &infer_core::window::Feature| {
        let (word, measure, span) = (feature.word(), feature.measure(), [feature.from, feature.to]);
        format!(
            "{PATH}::Feature::new({word}, {PATH}::Measure::{measure:?}, {span:?}, {}, {})",
            feature.shift, feature.floor
        )
    };
    let arguments = [
        format!("{PATH}::{:?}", windows.frame),
        numbers(1, &windows.optional),
        limits(1, &windows.limits),
        lines(1, records("infer_core", &windows.scales), []),
        lines(1, windows.ops.iter().map(op), []),
        lines(
            1,
            windows.features.iter().map(feature),
            saved.scored().inputs.iter().map(|input| &*input.name),
        ),
    ];
    let unroll = unrolled(
        [windows.ops.len(), windows.features.len(), windows.frame.channels.into()],
        MOST_UNROLLED,
        style,
    );
    format!(
        "\n/// How samples become the model's inputs.\n{LINTS}\n\
         const WINDOWS: {PATH}::Windows<infer_core::storage::Native<{unroll}>> = \
         {PATH}::Windows::new(\n    {},\n);\n{}",
        arguments.join(",\n    "),
        declare(unroll, windows.features.len(), "Some(WINDOWS)")
    )
}
