//! A model's terms, in words.

use std::borrow::Cow;

use infer_core::storage::Record;
use infer_core::{Fixed, FixedTerm, FloatHead, Rule, Term, Test};
use serde::Serialize;

use super::{Device, Saved};
use crate::design::{Condition, Feature};
use crate::on_model;
use crate::schema::{InputKind, Schema};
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

/// A feature's name in a table of coefficients.
pub fn coefficient(schema: &Schema, feature: &Feature) -> String {
    let input = &schema.inputs[feature.input()];
    match feature {
        Feature::Rule(all) if all.len() == 1 && all[0].test == Test::Is => {
            format!("{}={}", input.name, input.kind.levels()[all[0].cut as usize])
        }
        Feature::Rule(all) => rule(schema, all),
        _ => input.name.clone(),
    }
}

/// One term of a saved model.
#[derive(Debug, Clone, Serialize)]
pub struct Described<'a> {
    /// As in `infer_core::Reason::term`.
    pub term: usize,
    pub name: Cow<'a, str>,
    /// What it adds to the score: per unit above `centre` for a slope, or whenever it holds.
    pub weight: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub centre: Option<f64>,
    /// The share of training rows in which it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// The typical size of its part in a score.
    pub influence: f64,
    #[serde(skip)]
    input: usize,
    #[serde(skip)]
    conditions: Vec<Condition>,
}

impl Described<'_> {
    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().map(|condition| condition.input).chain([self.input])
    }

    /// What follows the weight in a sentence.
    pub fn phrase(&self) -> String {
        match self.centre {
            None => self.name.to_string(),
            Some(0.0) => format!("× {}", self.name),
            Some(centre) => {
                let digits = if centre.abs() < 1e4 { 4 } else { 8 };
                format!(
                    "× ({} {} {})",
                    self.name,
                    if centre < 0.0 { '+' } else { '-' },
                    text::number(centre.abs(), digits)
                )
            }
        }
    }
}

/// Every term, in the model's order.
pub fn terms(saved: &Saved) -> Vec<Described<'_>> {
    let (device, schema) = (saved.device(), saved.schema());
    let slopes: Vec<(f64, f64)> = match device {
        Device::Float(model) => model
            .terms
            .iter()
            .map(Term::decode)
            .map(|term| (text::widened(term.centre), text::widened(term.weight)))
            .collect(),
        Device::Fixed(model) => {
            model.terms.iter().map(FixedTerm::decode).map(fixed_slope).collect()
        }
    };
    let mut terms = Vec::new();
    for (term, (centre, weight)) in slopes.into_iter().enumerate() {
        let input = on_model!(device, model => model.term_input(term));
        let influence =
            saved.notes.spreads.get(term).map_or(1.0, |&spread| f64::from(spread) * weight.abs());
        terms.push(Described {
            term,
            name: Cow::from(&schema.inputs[input].name),
            weight,
            centre: Some(centre),
            share: None,
            influence,
            input,
            conditions: Vec::new(),
        });
    }
    let features = device.features();
    // The conditions that lead to the current rule, and where each one's subtree ends.
    let (mut path, mut ends): (Vec<Condition>, Vec<usize>) = Default::default();
    for bit in 0..features.bits + features.rules.len() {
        let input = features.input(bit);
        let name = match bit.checked_sub(features.bits).map(|at| Rule::decode(&features.rules[at]))
        {
            None => Cow::from(&schema.inputs[input].name),
            Some(node) => {
                ends.truncate(ends.iter().take_while(|&&end| end >= bit).count());
                path.truncate(ends.len());
                path.push(Condition::new(
                    node.input(),
                    node.test().unwrap_or(Test::Missing),
                    node.cut(),
                ));
                ends.push(bit + node.nested());
                rule(schema, &path).into()
            }
        };
        let weight = on_model!(device, model => libm::scalbn(model.weights.get(bit).into(), -i32::from(model.shift)));
        let share = saved.notes.shares.get(bit).map(|&share| f64::from(share) / 1e4);
        let influence =
            weight.abs() * share.map_or(0.5, |share| (share * (1.0 - share)).abs().sqrt());
        terms.push(Described {
            term: terms.len(),
            name,
            weight,
            centre: None,
            share,
            influence,
            input,
            conditions: path.clone(),
        });
    }
    terms
}

fn fixed_slope(term: FixedTerm) -> (f64, f64) {
    let (scale, boost) = (i32::from(term.scale), i32::from(term.boost));
    (
        libm::scalbn(term.centre.into(), -scale),
        libm::scalbn(term.weight.into(), scale + boost - 16 - i32::from(Fixed::SHIFT)),
    )
}

/// The bias and the threshold, on the scale of the score.
pub fn bias_and_threshold(device: &Device) -> [f64; 2] {
    let (head, shift) = match device {
        Device::Float(model) => match model.head {
            FloatHead::Probit { bias, threshold } => return [bias, threshold].map(text::widened),
            FloatHead::Winnow(head) => (head, model.shift),
        },
        Device::Fixed(model) => {
            (model.head, if model.head.link.is_some() { model.shift } else { Fixed::SHIFT })
        }
    };
    [head.bias, head.threshold].map(|sum| text::widened(sum as f32 / (1u32 << shift) as f32))
}
