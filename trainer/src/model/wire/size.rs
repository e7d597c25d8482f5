//! What terms cost in a model file, for searches that must stay under a size.

use foldhash::HashSet;
use infer_core::format::Record;
use infer_core::{Rule, Test};

use super::container::section_bytes;
use crate::design::{Condition, Term};
use crate::model::tree::MOST_LEVELS_IN_A_ROW;
use crate::schema::Schema;

const SLOPE: usize = infer_core::Term::BYTES;
const INDEX: usize = u16::BYTES;
const WEIGHT: usize = i16::BYTES;
/// A condition and its weight.
const NODE: usize = Rule::BYTES + WEIGHT;
/// A level's share of the conditions that search a large category by halves, at most.
const GUARD_SHARE: usize = NODE * 2 / 5;

/// An upper bound on the bytes that some terms add to an empty model with compact weights.
pub struct Footprint<'a> {
    schema: &'a Schema,
    slopes: usize,
    bits: usize,
    rule_bytes: usize,
    prefixes: HashSet<Vec<Condition>>,
}

impl<'a> Footprint<'a> {
    /// The most that one term on one input can take.
    pub const ONE_TERM: usize = section_bytes(Rule::BYTES) + section_bytes(WEIGHT);

    pub fn of(terms: &[Term], schema: &'a Schema) -> Self {
        let mut footprint =
            Self { schema, slopes: 0, bits: 0, rule_bytes: 0, prefixes: HashSet::default() };
        terms.iter().for_each(|term| footprint.add(term));
        footprint
    }

    pub fn bytes(&self) -> usize {
        self.total(self.slopes, self.bits, self.rule_bytes)
    }

    /// What adding `term` would add to [`Footprint::bytes`].
    pub fn cost(&self, term: &Term) -> usize {
        let (slopes, bits, rule_bytes) = self.with(term);
        self.total(slopes, bits, rule_bytes).saturating_sub(self.bytes())
    }

    pub fn add(&mut self, term: &Term) {
        (self.slopes, self.bits, self.rule_bytes) = self.with(term);
        if let Term::Rule(conditions) = term {
            self.prefixes.extend((1..=conditions.len()).map(|end| conditions[..end].to_vec()));
        }
    }

    fn with(&self, term: &Term) -> (usize, usize, usize) {
        let node = |condition: &Condition| {
            let is_guarded = condition.test == Test::Is
                && self.schema.inputs[condition.input].kind.levels().len() > MOST_LEVELS_IN_A_ROW;
            if is_guarded { NODE + GUARD_SHARE } else { NODE }
        };
        match term {
            Term::Slope { .. } => (self.slopes + 1, self.bits, self.rule_bytes),
            Term::Bit(_) => (self.slopes, self.bits + 1, self.rule_bytes),
            Term::Rule(all) => {
                let new = (0..all.len()).filter(|&last| !self.prefixes.contains(&all[..=last]));
                (
                    self.slopes,
                    self.bits,
                    self.rule_bytes + new.map(|last| node(&all[last])).sum::<usize>(),
                )
            }
        }
    }

    fn total(&self, slopes: usize, bits: usize, rule_bytes: usize) -> usize {
        let inputs = self.schema.inputs.len();
        let listed_slopes = if slopes == inputs { 0 } else { slopes };
        let (listed_bits, weighted_bits) =
            if is_dense(bits, self.schema) { (0, inputs) } else { (bits, bits) };
        let nodes = rule_bytes / NODE;
        let payloads = [
            SLOPE * slopes,
            INDEX * listed_slopes,
            INDEX * listed_bits,
            rule_bytes - WEIGHT * nodes,
            WEIGHT * (weighted_bits + nodes),
        ];
        payloads.map(section_bytes).iter().sum()
    }
}

/// Whether it is smaller to give every input a weight than to list `bits` of them.
pub fn is_dense(bits: usize, schema: &Schema) -> bool {
    (INDEX + WEIGHT) * bits >= WEIGHT * schema.inputs.len() && schema.is_binary()
}
