//! A model's terms, in words.

mod features;
mod network;

use std::borrow::Cow;

pub use features::feature_schema;
use infer_core::anomaly::{GAIN_SHIFT, PLACE_BITS};
use infer_core::{Limit, Test};
use serde::Serialize;

use super::{BitBlock, Body, Saved};
use crate::design::{Condition, Term};
use crate::schema::{Form, InputKind, Schema};
use crate::text;

fn condition(schema: &Schema, Condition { input, test, cut }: Condition) -> String {
    let (name, kind) = (&schema.inputs[input].name, &schema.inputs[input].kind);
    let value = kind
        .levels()
        .get(cut as usize)
        .filter(|_| cut.fract() == 0.0)
        .cloned()
        .unwrap_or_else(|| text::exact(cut));
    match test {
        Test::Above if *kind == InputKind::Bit => name.clone(),
        Test::AtMost if *kind == InputKind::Bit => format!("not {name}"),
        Test::Above => format!("{name} > {value}"),
        Test::AtMost => format!("{name} <= {value}"),
        Test::Is => format!("{name} = {value}"),
        Test::IsNot => format!("{name} != {value}"),
        Test::Missing => format!("{name} is missing"),
    }
}

/// The conditions joined by "and", less those that a later one implies.
fn rule(schema: &Schema, conditions: &[Condition]) -> String {
    let is_implied = |at: usize| {
        let Condition { input, test, cut } = conditions[at];
        let implies = |later: &Condition| match (test, later.test) {
            (Test::Above, Test::Above | Test::Is) => later.cut > cut,
            (Test::AtMost, Test::AtMost | Test::Is) => later.cut <= cut,
            _ => false,
        };
        conditions[at + 1..].iter().any(|later| later.input == input && implies(later))
    };
    let needed = (0..conditions.len()).filter(|&at| !is_implied(at));
    needed.map(|at| condition(schema, conditions[at])).collect::<Vec<_>>().join(" and ")
}

/// A term's name in a table of coefficients.
pub fn coefficient(schema: &Schema, term: &Term) -> String {
    let input = &schema.inputs[term.input()];
    match term {
        Term::Rule(all) if all.len() == 1 && all[0].test == Test::Is => {
            format!("{}={}", input.name, input.kind.levels()[all[0].cut as usize])
        }
        Term::Rule(all) => rule(schema, all),
        _ => input.name.clone(),
    }
}

/// One term of a saved model.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Described<'a> {
    /// As in `infer_core::Reason::term`.
    pub term: usize,
    pub name: Cow<'a, str>,
    /// What it adds to the score: per unit above `centre` for a slope, per unit of a ramp, or
    /// whenever it holds. Among named classes, the largest of `weights`.
    pub weight: f64,
    /// The same for each named class that it adds to, the largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub weights: Vec<(&'a str, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub centre: Option<f64>,
    /// A ramp, in the columns' own units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    /// The share of training rows in which it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// The typical size of its part in a score.
    pub influence: f64,
    /// The inputs that it reads.
    #[serde(skip)]
    pub inputs: Vec<usize>,
}

fn centred(name: &str, centre: f64) -> String {
    let digits = if centre.abs() < 1e4 { 4 } else { 8 };
    format!(
        "({name} {} {})",
        if centre < 0.0 { '+' } else { '-' },
        text::number(centre.abs(), digits)
    )
}

impl<'a> Described<'a> {
    /// A term with these weights in the outputs, and the influence of one that has a spread of 1.
    fn weighing(schema: &'a Schema, weights: impl Iterator<Item = (usize, f64)>) -> Self {
        let mut weights: Vec<_> = weights
            .map(|(class, weight)| (schema.target.classes[class].as_str(), weight))
            .collect();
        weights.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let weight = weights.first().map_or(0.0, |largest| largest.1);
        let influence = weights.iter().fold(0.0, |norm: f64, edge| norm.hypot(edge.1));
        weights.retain(|_| schema.target.form == Form::Named);
        Self { weight, weights, influence, ..Self::default() }
    }

    /// What follows the weight in a sentence.
    pub fn phrase(&self) -> String {
        match (&self.formula, self.centre) {
            (Some(formula), _) => format!("× {formula}"),
            (_, None) => self.name.to_string(),
            (_, Some(0.0)) => format!("× {}", self.name),
            (_, Some(centre)) => format!("× {}", centred(&self.name, centre)),
        }
    }

    /// Its weight, or those of up to `most` classes.
    pub fn weight_in_words(&self, digits: usize, most: usize) -> String {
        let spell = |(class, weight): &(&str, f64)| {
            format!("{} {}", text::shortened(class, 24), text::signed(*weight, digits))
        };
        match &self.weights[..] {
            [] => text::signed(self.weight, digits),
            weights => weights.iter().take(most).map(spell).collect::<Vec<_>>().join(", "),
        }
    }
}

/// For each bit and then each rule, its input and the conditions that lead to it.
fn paths(bits: &BitBlock) -> Vec<(usize, Vec<Condition>)> {
    let mut paths: Vec<_> =
        bits.bit_inputs.iter().map(|&input| (input.into(), Vec::new())).collect();
    // The conditions above the current rule, each with the end of its subtree.
    let mut open: Vec<(Condition, usize)> = Vec::new();
    for (at, rule) in bits.rules.iter().enumerate() {
        open.truncate(open.iter().take_while(|(_, end)| *end >= at).count());
        let condition =
            Condition::new(rule.input(), rule.test().unwrap_or(Test::Missing), rule.cut());
        open.push((condition, at + rule.nested()));
        paths.push((rule.input(), open.iter().map(|step| step.0).collect()));
    }
    paths
}

/// Every term, in the model's order.
pub fn terms(saved: &Saved) -> Vec<Described<'_>> {
    let (schema, model, notes) = (saved.scored(), &saved.model, &saved.notes);
    let name_of = |input: usize| Cow::from(&schema.inputs[input].name);
    let one_weight = |weight: f64| Described::weighing(schema, [(0, weight)].into_iter());
    let mut terms = Vec::new();
    if let Some(scorer) = model.scorer() {
        for (&input, (centre, weight)) in scorer.term_inputs.iter().zip(scorer.slopes()) {
            let (input, spread) = (usize::from(input), notes.spreads.get(terms.len()));
            let influence = spread.map_or(1.0, |&spread| f64::from(spread) * weight.abs());
            terms.push(Described {
                name: name_of(input),
                centre: Some(centre),
                influence,
                inputs: vec![input],
                ..one_weight(weight)
            });
        }
    }
    if let Body::Centres(centres) = &model.body {
        for (input, axis) in centres.axes.iter().enumerate() {
            let (power, gain) = (i32::from(axis.power), f64::from(axis.gain.max(1)));
            let weight = libm::scalbn(gain, power - (GAIN_SHIFT + PLACE_BITS) as i32);
            let centre = (axis.gain > 0).then(|| libm::scalbn(axis.centre.into(), -power));
            terms.push(Described {
                name: name_of(input),
                centre,
                weight,
                influence: 1.0,
                inputs: vec![input],
                ..Described::default()
            });
        }
    }
    let later_spreads = notes.spreads.get(terms.len()..).unwrap_or(&[]);
    for (bit, (input, conditions)) in paths(&model.bits).into_iter().enumerate() {
        let weighed = match (&model.body, &model.network) {
            (Body::YesNo(scorer), _) => one_weight(scorer.weight(bit)),
            (Body::Classes(fans), Some(network)) => Described::weighing(
                schema,
                network.weights(&fans[bit]).filter(|edge| edge.0 < network.outputs),
            ),
            _ => Described::default(),
        };
        let share = notes.shares.get(bit).map(|&share| f64::from(share) / 1e4);
        let spread = share.map_or(0.5, |share| (share * (1.0 - share)).abs().sqrt());
        terms.push(Described {
            name: if conditions.is_empty() {
                name_of(input)
            } else {
                rule(schema, &conditions).into()
            },
            share,
            influence: weighed.influence * spread,
            inputs: conditions.iter().map(|condition| condition.input).chain([input]).collect(),
            ..weighed
        });
    }
    terms.extend(
        model.network.iter().flat_map(|found| network::sources(found, schema, later_spreads)),
    );
    terms.iter_mut().enumerate().for_each(|(number, term)| term.term = number);
    terms
}

/// What a model does to wild readings.
pub fn limits(saved: &Saved) -> Vec<String> {
    let describe = |limit: &Limit| {
        let inputs = saved.schema().inputs.get(limit.inputs()).unwrap_or(&[]);
        let (names, cut) =
            (text::listed(inputs.iter().map(|input| &input.name), 8), text::exact(limit.cut()));
        match limit.test() {
            Test::Is => format!("{cut} in {names} counts as missing"),
            Test::Above => format!("{names} above {cut} counts as {cut}"),
            _ => format!("{names} below {cut} counts as {cut}"),
        }
    };
    saved
        .model
        .windows
        .as_ref()
        .map_or(&saved.model.limits, |windows| &windows.limits)
        .iter()
        .map(describe)
        .collect()
}
