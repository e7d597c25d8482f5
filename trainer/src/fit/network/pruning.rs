//! Drops the weights that are worth least for their bytes.

use std::ops::Range;

use super::Trained;
use crate::model::joined;
use crate::model::wire::{classes, network};

/// About what a rule takes beside its edges, since most share all conditions but their last.
const RULE_BYTES: usize = 14;

impl Trained<'_> {
    /// A 1 for each place in the list of weights that is not padding.
    pub(super) fn all_weights(&self) -> Vec<f32> {
        let (layout, mut kept) = (self.layout, vec![0.0; self.layout.len()]);
        let inputs = (0..self.task.inputs.scales.len()).map(|input| layout.of_input(input));
        let ramps = (0..layout.ramps).map(|ramp| layout.of_ramp(ramp));
        let rules = (0..layout.rules).map(|rule| layout.of_rule(rule));
        inputs
            .chain(ramps)
            .chain(rules)
            .chain([layout.starts()])
            .for_each(|line| kept[line].fill(1.0));
        kept
    }

    fn any(kept: &[f32], line: Range<usize>) -> bool {
        kept[line].iter().any(|&kept| kept > 0.0)
    }

    fn count(kept: &[f32], lines: impl Iterator<Item = Range<usize>>) -> usize {
        lines.map(|line| kept[line].iter().filter(|&&kept| kept > 0.0).count()).sum()
    }

    /// What the `kept` weights add to a model file, at most.
    pub(super) fn bytes_of(&self, kept: &[f32]) -> usize {
        let Self { task, layout, .. } = *self;
        let inputs = || (0..task.inputs.scales.len()).map(|input| layout.of_input(input));
        let ramps = || (0..layout.ramps).map(|ramp| layout.of_ramp(ramp));
        let rules = || (0..layout.rules).map(|rule| layout.of_rule(rule));
        let used = || {
            task.inputs
                .scales
                .iter()
                .zip(inputs())
                .filter(|(_, line)| Self::any(kept, line.clone()))
                .map(|(&scale, _)| scale)
        };
        let live_ramps = ramps().filter(|line| Self::any(kept, line.clone())).count();
        let of_network = network::bytes(
            &joined(used()),
            layout.outputs,
            live_ramps,
            Self::count(kept, inputs().chain(ramps())),
        );

        let mut footprint = task.footprint.clone();
        used().for_each(|scale| footprint.add_caps(scale.input.into()));
        self.rules
            .iter()
            .zip(rules())
            .filter(|(_, line)| Self::any(kept, line.clone()))
            .for_each(|(rule, _)| footprint.add(rule));
        let of_classes =
            if layout.outputs > 1 { classes::bytes(0, Self::count(kept, rules())) + 1 } else { 0 };
        of_network + footprint.bytes() + of_classes
    }

    /// The weights that are worth more than `price` for each of their bytes.
    fn kept_at(&self, price: f32, worths: &[f32], before: &[f32]) -> Vec<f32> {
        let layout = self.layout;
        let surplus = |at: usize, bytes: usize| {
            if before[at] > 0.0 { (worths[at] - price * bytes as f32).max(0.0) } else { 0.0 }
        };
        let mut kept = vec![0.0; worths.len()];
        kept[layout.starts()].fill(1.0);
        let mut offer = |line: Range<usize>, edge_bytes: usize, own_bytes: usize| {
            if line.clone().map(|at| surplus(at, edge_bytes)).sum::<f32>()
                > price * own_bytes as f32
            {
                line.for_each(|at| kept[at] = f32::from(u8::from(surplus(at, edge_bytes) > 0.0)));
            }
        };
        let scales = &self.task.inputs.scales;
        for (input, scale) in scales.iter().enumerate() {
            let is_shared = input > 0 && scales[input - 1].centre == scale.centre;
            offer(
                layout.of_input(input),
                network::EDGE,
                if is_shared { 1 } else { network::INPUT },
            );
        }
        (0..layout.ramps)
            .for_each(|ramp| offer(layout.of_ramp(ramp), network::EDGE, network::RAMP));
        let rule_edge = if layout.outputs > 1 { network::EDGE } else { 0 };
        (0..layout.rules).for_each(|rule| offer(layout.of_rule(rule), rule_edge, RULE_BYTES));

        for ramp in 0..layout.ramps {
            let edges_in =
                (0..scales.len()).map(|input| layout.of_input(input).start + layout.outputs + ramp);
            if !Self::any(&kept, layout.of_ramp(ramp)) || edges_in.clone().all(|at| kept[at] == 0.0)
            {
                edges_in.chain(layout.of_ramp(ramp)).for_each(|at| kept[at] = 0.0);
            }
        }
        kept
    }

    /// The most of the weights that were kept `before` that fit in `most_bytes`.
    pub(super) fn prune(&self, worths: &[f32], before: &[f32], most_bytes: usize) -> Vec<f32> {
        const HALVINGS: usize = 12;
        let mut prices: Vec<f32> = worths
            .iter()
            .zip(before)
            .filter(|(_, kept)| **kept > 0.0)
            .map(|(worth, _)| *worth)
            .collect();
        prices.extend([0.0, f32::MAX / 1e3]);
        prices.extend(prices.clone().iter().map(|worth| worth / RULE_BYTES as f32));
        prices.sort_unstable_by(f32::total_cmp);
        let (mut low, mut high) = (0, prices.len() - 1);
        for _ in 0..HALVINGS {
            let middle = (low + high) / 2;
            let fits = self.bytes_of(&self.kept_at(prices[middle], worths, before)) <= most_bytes;
            *if fits { &mut high } else { &mut low } = middle;
        }
        self.kept_at(prices[high], worths, before)
    }
}
