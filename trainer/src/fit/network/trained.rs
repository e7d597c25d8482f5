//! A network that has learned from some of a sample's rows.

use super::net::{BATCH, Batch, Layout};
use super::{Method, Recipe, Task};
use crate::design::{Design, Term};
use crate::model::NetworkDraft;
use crate::table::Sparse;

/// A weight under this has been penalised away.
const NEGLIGIBLE: f32 = 2e-3;

pub struct Trained<'a> {
    pub(super) task: &'a Task<'a>,
    pub(super) layout: Layout,
    pub(super) rules: &'a [Term],
    /// The rules that hold in each row.
    pub(super) holding: Sparse,
    pub(super) weights: Vec<f32>,
}

impl<'a> Trained<'a> {
    /// Learns from the rows whose sign is not 0.
    pub fn new(
        task: &'a Task,
        signs: &[f32],
        rules: &'a [Term],
        Recipe { method, most_bytes, .. }: Recipe,
    ) -> Self {
        let ramps = if let Method::Descent(descent) = method { descent.ramps } else { 0 };
        let layout =
            Layout { inputs: task.inputs.width, outputs: task.outputs, ramps, rules: rules.len() };
        let holding = Design::active_rows(&task.sample.frame, rules).into_owned();
        let mut trained = Self { task, layout, rules, holding, weights: vec![0.0; layout.len()] };
        let rows: Vec<usize> = (0..signs.len()).filter(|&row| signs[row] != 0.0).collect();
        match method {
            Method::Winnow { ln_alpha, gap, epochs } => {
                trained.winnow(&rows, ln_alpha, gap, epochs, most_bytes)
            }
            Method::Descent(descent) => {
                trained.descend(&rows, descent, most_bytes);
                trained
                    .weights
                    .iter_mut()
                    .filter(|weight| weight.abs() < NEGLIGIBLE)
                    .for_each(|weight| *weight = 0.0);
            }
        }
        trained
    }

    /// What it adds to a model file, at most.
    pub fn bytes(&self) -> usize {
        self.bytes_of(&self.weights.iter().map(|weight| weight.abs()).collect::<Vec<_>>())
    }

    /// Calls `visit` with each row's outputs and ramps.
    fn each(&self, rows: &[usize], mut visit: impl FnMut(&[f32], &[f32])) {
        let (layout, mut batch) = (self.layout, Batch::new(self.layout));
        for rows in rows.chunks(BATCH) {
            batch.fill(&self.task.inputs, rows);
            batch.forward(&self.weights, &self.holding);
            let lines = batch
                .outputs
                .chunks_exact(layout.narrow())
                .zip(batch.ramps.chunks_exact(layout.wide()));
            for (outputs, ramps) in lines.take(rows.len()) {
                visit(&outputs[..layout.outputs], &ramps[layout.outputs..layout.sums()]);
            }
        }
    }

    /// The outputs of these rows, one after another.
    pub fn scores(&self, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        let mut scores = Vec::new();
        self.each(&rows.collect::<Vec<_>>(), |outputs, _| scores.extend(outputs));
        scores
    }

    /// The rules that are left, each with its weight in each output.
    pub fn rules(&self) -> impl Iterator<Item = (&Term, Vec<f64>)> {
        let lines = (0..).map(|rule| &self.weights[self.layout.of_rule(rule)]);
        let used = self
            .rules
            .iter()
            .zip(lines)
            .filter(|(_, line)| line.iter().any(|&weight| weight != 0.0));
        used.map(|(rule, line)| (rule, line.iter().map(|&weight| weight.into()).collect()))
    }

    /// Each ramp's peak and standard deviation.
    fn ramp_sizes(&self) -> Vec<[f64; 2]> {
        let rows = self.task.sample.signs.len();
        let mut moments = vec![[0.0f64; 3]; self.layout.ramps];
        self.each(&(0..rows).collect::<Vec<_>>(), |_, ramps| {
            for ([peak, mean, square], value) in
                moments.iter_mut().zip(ramps.iter().map(|&value| f64::from(value)))
            {
                *peak = peak.max(value);
                *mean += value / rows as f64;
                *square += value * value / rows as f64;
            }
        });
        moments
            .into_iter()
            .map(|[peak, mean, square]| [peak, (square - mean * mean).max(0.0).sqrt()])
            .collect()
    }

    /// All but the rules, on the inputs as the device scales them.
    pub fn draft(&self) -> NetworkDraft {
        let (layout, inputs, sizes) = (self.layout, &self.task.inputs, self.ramp_sizes());
        let has_say =
            |&ramp: &usize| self.weights[layout.of_ramp(ramp)].iter().any(|&weight| weight != 0.0);
        let live: Vec<usize> =
            (0..layout.ramps).filter(has_say).filter(|&ramp| sizes[ramp][0] > 0.0).collect();
        let sums = || (0..layout.outputs).chain(live.iter().map(|ramp| layout.outputs + ramp));
        let line = |start: usize| {
            sums().map(|sum| f64::from(self.weights[start + sum])).collect::<Vec<_>>()
        };

        let (mut starts, mut weights) = (line(layout.starts().start), Vec::new());
        for (input, [mean, spread]) in inputs.standards.iter().enumerate() {
            let per_unit: Vec<f64> =
                line(layout.of_input(input).start).iter().map(|weight| weight / spread).collect();
            starts.iter_mut().zip(&per_unit).for_each(|(start, weight)| *start -= weight * mean);
            weights.push(per_unit);
        }
        for &ramp in &live {
            let outputs = self.weights[layout.of_ramp(ramp)].iter().map(|&weight| weight.into());
            weights.push(outputs.chain(live.iter().map(|_| 0.0)).collect());
        }
        let (peaks, spreads) = live.iter().map(|&ramp| <(f64, f64)>::from(sizes[ramp])).unzip();
        NetworkDraft {
            outputs: layout.outputs,
            scales: inputs.scales.clone(),
            starts,
            weights,
            peaks,
            spreads,
        }
    }
}
