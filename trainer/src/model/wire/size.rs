//! What terms cost in a model file, for searches that must stay under a size.

use foldhash::HashSet;
use infer_core::format::{Kind, Record};
use infer_core::{Limit, Rule, Test};

use super::container::section_bytes;
use super::{learning, limits};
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
#[derive(Clone)]
pub struct Footprint<'a> {
    schema: &'a Schema,
    /// The kind of a learnable model.
    learning: Option<Kind>,
    counts: Counts,
    prefixes: HashSet<Vec<Condition>>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    slopes: usize,
    caps: usize,
    bits: usize,
    rule_bytes: usize,
}

impl<'a> Footprint<'a> {
    pub fn new(schema: &'a Schema, learning: Option<Kind>) -> Self {
        Self { schema, learning, counts: Counts::default(), prefixes: HashSet::default() }
    }

    /// This, with more terms.
    pub fn and(&self, terms: &[Term]) -> Self {
        let mut footprint = self.clone();
        terms.iter().for_each(|term| footprint.add(term));
        footprint
    }

    /// The bytes of a model's first term, be it a slope or a condition.
    pub fn one_term(&self) -> usize {
        self.total(Counts { rule_bytes: NODE, ..Counts::default() })
    }

    pub fn bytes(&self) -> usize {
        self.total(self.counts)
    }

    /// Counts the caps that an input needs once its size matters.
    pub fn add_caps(&mut self, input: usize) {
        self.counts.caps += self.caps(input);
    }

    fn caps(&self, input: usize) -> usize {
        let is_cap = |limit: &&Limit| limit.test() != Test::Is && limit.inputs().contains(&input);
        self.schema.limits.iter().filter(is_cap).count()
    }

    /// What adding `term` would add to [`Footprint::bytes`].
    pub fn cost(&self, term: &Term) -> usize {
        self.total(self.with(term)).saturating_sub(self.bytes())
    }

    pub fn add(&mut self, term: &Term) {
        self.counts = self.with(term);
        if let Term::Rule(conditions) = term {
            self.prefixes.extend((1..=conditions.len()).map(|end| conditions[..end].to_vec()));
        }
    }

    fn with(&self, term: &Term) -> Counts {
        let node = |condition: &Condition| {
            let levels = self.schema.inputs[condition.input].kind.levels().len();
            if condition.test == Test::Is && levels > MOST_LEVELS_IN_A_ROW {
                NODE + GUARD_SHARE
            } else {
                NODE
            }
        };
        let mut counts = self.counts;
        match term {
            Term::Slope { input, .. } => {
                counts.slopes += 1;
                counts.caps += self.caps(*input);
            }
            Term::Bit(_) => counts.bits += 1,
            Term::Rule(all) => {
                let new = (0..all.len()).filter(|&last| !self.prefixes.contains(&all[..=last]));
                counts.rule_bytes += new.map(|last| node(&all[last])).sum::<usize>();
            }
        }
        counts
    }

    fn total(&self, Counts { slopes, caps, bits, rule_bytes }: Counts) -> usize {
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
        // Each of learning's three sections may need two more bytes for its length.
        let learning = |kind| 6 + learning::bytes_per_term(kind) * (slopes + weighted_bits + nodes);
        payloads.map(section_bytes).iter().sum::<usize>()
            + limits::bytes(caps)
            + self.learning.map_or(0, learning)
    }
}

/// Whether it is smaller to give every input a weight than to list `bits` of them.
pub fn is_dense(bits: usize, schema: &Schema) -> bool {
    (INDEX + WEIGHT) * bits >= WEIGHT * schema.inputs.len() && schema.is_binary()
}
