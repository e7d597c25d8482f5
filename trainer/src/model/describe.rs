//! A model's terms, in words.

use std::borrow::Cow;

use infer_core::{Limit, Test};
use serde::Serialize;

use super::{BitBlock, Saved};
use crate::design::{Condition, Term};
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
    let (schema, scorer) = (saved.schema(), &saved.model.scorer);
    let name_of = |input: usize| Cow::from(&schema.inputs[input].name);
    let mut terms = Vec::new();
    for (term, (centre, weight)) in scorer.slopes().into_iter().enumerate() {
        let input = scorer.term_inputs[term].into();
        let spread = saved.notes.spreads.get(term);
        terms.push(Described {
            term,
            name: name_of(input),
            weight,
            centre: Some(centre),
            share: None,
            influence: spread.map_or(1.0, |&spread| f64::from(spread) * weight.abs()),
            input,
            conditions: Vec::new(),
        });
    }
    for (bit, (input, conditions)) in paths(&saved.model.bits).into_iter().enumerate() {
        let weight = scorer.weight(bit);
        let share = saved.notes.shares.get(bit).map(|&share| f64::from(share) / 1e4);
        let spread = share.map_or(0.5, |share| (share * (1.0 - share)).abs().sqrt());
        terms.push(Described {
            term: terms.len(),
            name: if conditions.is_empty() {
                name_of(input)
            } else {
                rule(schema, &conditions).into()
            },
            weight,
            centre: None,
            share,
            influence: weight.abs() * spread,
            input,
            conditions,
        });
    }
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
    saved.model.limits.iter().map(describe).collect()
}
