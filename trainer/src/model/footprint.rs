//! What terms cost in a model file, for searches that must stay under a size.

use foldhash::HashSet;
use infer_core::Test;

use super::tree::MOST_LEVELS_IN_A_ROW;
use crate::design::{Condition, Feature};
use crate::schema::Schema;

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
    pub const ONE_TERM: usize = 14;

    pub fn of(features: &[Feature], schema: &'a Schema) -> Self {
        let mut footprint =
            Self { schema, slopes: 0, bits: 0, rule_bytes: 0, prefixes: HashSet::default() };
        features.iter().for_each(|feature| footprint.add(feature));
        footprint
    }

    pub fn bytes(&self) -> usize {
        self.total(self.slopes, self.bits, self.rule_bytes)
    }

    /// What adding `feature` would add to [`Footprint::bytes`].
    pub fn cost(&self, feature: &Feature) -> usize {
        let (slopes, bits, rule_bytes) = self.with(feature);
        self.total(slopes, bits, rule_bytes).saturating_sub(self.bytes())
    }

    pub fn add(&mut self, feature: &Feature) {
        (self.slopes, self.bits, self.rule_bytes) = self.with(feature);
        if let Feature::Rule(conditions) = feature {
            self.prefixes.extend((1..=conditions.len()).map(|end| conditions[..end].to_vec()));
        }
    }

    fn with(&self, feature: &Feature) -> (usize, usize, usize) {
        let node = |condition: &Condition| {
            let is_guarded = condition.test == Test::Is
                && self.schema.inputs[condition.input].kind.levels().len() > MOST_LEVELS_IN_A_ROW;
            if is_guarded { 14 } else { 10 }
        };
        match feature {
            Feature::Slope { .. } => (self.slopes + 1, self.bits, self.rule_bytes),
            Feature::Bit(_) => (self.slopes, self.bits + 1, self.rule_bytes),
            Feature::Rule(all) => {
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
        let section =
            |bytes: usize| bytes.checked_ilog2().map_or(0, |log| bytes + 2 + log as usize / 7);
        let inputs = self.schema.inputs.len();
        let (listed_slopes, listed_bits) = (
            if slopes == inputs { 0 } else { slopes },
            if is_dense(bits, self.schema) { 0 } else { bits },
        );
        let weights = if is_dense(bits, self.schema) { inputs } else { bits } + rule_bytes / 10;
        [
            8 * slopes,
            2 * listed_slopes,
            2 * listed_bits,
            rule_bytes - rule_bytes / 10 * 2,
            2 * weights,
        ]
        .map(section)
        .iter()
        .sum()
    }
}

/// Whether it is smaller to give every input a weight than to list `bits` of them.
pub fn is_dense(bits: usize, schema: &Schema) -> bool {
    2 * bits >= schema.inputs.len() && schema.is_binary()
}
