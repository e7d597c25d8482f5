//! A network's sources, in words.

use infer_core::Scale;

use super::Described;
use crate::model::{Network, UNIT};
use crate::schema::Schema;
use crate::text;

/// A ramp is named after this many of its inputs.
const NAMED_INPUTS: usize = 3;

/// A reading's centre, and how many [`UNIT`]s each 1 of it makes.
fn own_units(scale: Scale) -> (f64, f64) {
    let power = i32::from(scale.power);
    (libm::scalbn(scale.centre.into(), -power), libm::scalbn(1.0 / UNIT, power))
}

/// The inputs of the ramp with this sum, and their weights, the strongest first.
fn parts(network: &Network, sum: usize) -> Vec<(usize, Scale, f64)> {
    let part = |((input, scale), fan): ((usize, Scale), &Vec<i16>)| {
        Some((input, scale, network.weights(fan).find(|edge| edge.0 == sum)?.1))
    };
    let mut parts: Vec<_> = network.inputs().zip(&network.fans).filter_map(part).collect();
    parts.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    parts
}

/// A ramp in the columns' own units.
fn formula(schema: &Schema, parts: &[(usize, Scale, f64)], mut constant: f64) -> String {
    /// A centre this many units from 0 is shown, since the constant would hide the digits that
    /// count.
    const FAR: f64 = 8.0;
    let mut sum = String::new();
    let mut add = |factor: f64, what: &str| {
        let sign = match (factor < 0.0, sum.is_empty()) {
            (true, true) => "-",
            (true, false) => " - ",
            (false, true) => "",
            (false, false) => " + ",
        };
        sum += &format!("{sign}{}{what}", text::number(factor.abs(), 4));
    };
    for &(input, scale, weight) in parts {
        let ((centre, per_unit), name) = (own_units(scale), &schema.inputs[input].name);
        if (centre * per_unit).abs() > FAR {
            add(weight * per_unit, &format!(" × {}", super::centred(name, centre)));
        } else {
            add(weight * per_unit, &format!(" × {name}"));
            constant -= weight * per_unit * centre;
        }
    }
    add(constant, "");
    format!("max(0, {sum})")
}

/// Each source, with its weights in the outputs. `spreads` has theirs, if they are known.
pub(super) fn sources<'a>(
    network: &Network,
    schema: &'a Schema,
    spreads: &[f32],
) -> Vec<Described<'a>> {
    let weighed = |source: usize, per_unit: f64| {
        let weights =
            network.weights(&network.fans[source]).filter(|edge| edge.0 < network.outputs);
        let mut term =
            Described::weighing(schema, weights.map(|(class, weight)| (class, weight * per_unit)));
        term.influence *= spreads.get(source).map_or(1.0, |&spread| f64::from(spread)) / per_unit;
        term
    };
    let mut terms = Vec::new();
    for (input, scale) in network.inputs() {
        let (centre, per_unit) = own_units(scale);
        let name = schema.inputs[input].name.as_str().into();
        terms.push(Described {
            name,
            centre: Some(centre),
            inputs: vec![input],
            ..weighed(terms.len(), per_unit)
        });
    }
    for sum in network.outputs..network.starts.len() {
        let parts = parts(network, sum);
        let names = parts.iter().take(NAMED_INPUTS).map(|part| &schema.inputs[part.0].name);
        terms.push(Described {
            name: format!("ramp on {}", text::listed(names, NAMED_INPUTS)).into(),
            formula: Some(formula(schema, &parts, network.start(sum))),
            inputs: parts.iter().map(|part| part.0).collect(),
            ..weighed(terms.len(), 1.0)
        });
    }
    terms
}
