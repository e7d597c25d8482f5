//! A network's weights, and a batch of rows on its way through them and back.

use std::ops::Range;

use super::Inputs;
use super::kernels::{self, LANES, Strided};
use crate::table::Sparse;

pub const BATCH: usize = 64;

/// Where each weight lies in one list. A source has a line of them: an input's has an entry for
/// each sum, and a ramp's or a rule's one for each output. Lines are padded.
#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub inputs: usize,
    pub outputs: usize,
    pub ramps: usize,
    pub rules: usize,
}

impl Layout {
    pub fn sums(self) -> usize {
        self.outputs + self.ramps
    }

    pub fn wide(self) -> usize {
        self.sums().next_multiple_of(LANES)
    }

    pub fn narrow(self) -> usize {
        self.outputs.next_multiple_of(LANES)
    }

    /// Of the inputs' lines, the sums' lines, the rules' lines and the starts.
    pub fn spans(self) -> [Range<usize>; 4] {
        let sizes = [
            self.inputs * self.wide(),
            self.wide() * self.narrow(),
            self.rules * self.narrow(),
            self.wide(),
        ];
        let mut end = 0;
        sizes.map(|size| {
            end += size;
            end - size..end
        })
    }

    pub fn of_input(self, input: usize) -> Range<usize> {
        let start = input * self.wide();
        start..start + self.sums()
    }

    pub fn of_ramp(self, ramp: usize) -> Range<usize> {
        let start = self.spans()[1].start + (self.outputs + ramp) * self.narrow();
        start..start + self.outputs
    }

    pub fn of_rule(self, rule: usize) -> Range<usize> {
        let start = self.spans()[2].start + rule * self.narrow();
        start..start + self.outputs
    }

    pub fn starts(self) -> Range<usize> {
        let start = self.spans()[3].start;
        start..start + self.sums()
    }

    pub fn len(self) -> usize {
        self.spans()[3].end
    }
}

/// Room for [`BATCH`] rows.
pub struct Batch {
    layout: Layout,
    pub rows: [usize; BATCH],
    pub readings: Vec<f32>,
    /// What the ramps and the rules are multiplied by.
    pub ramp_say: f32,
    pub rule_say: f32,
    /// Each row's ramps, in the places of their sums.
    pub ramps: Vec<f32>,
    /// Each row's outputs; on the way back, the loss's slope in each.
    pub outputs: Vec<f32>,
    slopes: Vec<f32>,
    transposed: Vec<f32>,
}

impl Batch {
    pub fn new(layout: Layout) -> Self {
        let lines = |width: usize| vec![0.0; BATCH * width];
        Self {
            layout,
            rows: [0; BATCH],
            ramp_say: 1.0,
            rule_say: 1.0,
            readings: lines(layout.inputs),
            ramps: lines(layout.wide()),
            outputs: lines(layout.narrow()),
            slopes: lines(layout.wide()),
            transposed: vec![0.0; layout.wide() * layout.narrow()],
        }
    }

    /// Takes up to [`BATCH`] rows.
    pub fn fill(&mut self, inputs: &Inputs, rows: &[usize]) {
        self.rows[..rows.len()].copy_from_slice(rows);
        for (line, &row) in self.readings.chunks_exact_mut(inputs.width).zip(rows) {
            line.copy_from_slice(inputs.row(row));
        }
    }

    /// `holding` lists the rules that hold in each row.
    pub fn forward(&mut self, weights: &[f32], holding: &Sparse) {
        let (layout, [of_inputs, of_sums, of_rules, starts]) =
            (self.layout, self.layout.spans().map(|span| &weights[span]));
        let (wide, narrow, outputs) = (layout.wide(), layout.narrow(), layout.outputs);
        let sums = &mut self.slopes;
        kernels::multiply(sums, Strided::rows_of(&self.readings, layout.inputs), of_inputs, wide);
        for (sums, ramps) in sums.chunks_exact_mut(wide).zip(self.ramps.chunks_exact_mut(wide)) {
            for ((sum, ramp), start) in sums.iter_mut().zip(&mut *ramps).zip(starts) {
                *sum += start;
                *ramp = if *sum > 0.0 { *sum * self.ramp_say } else { 0.0 };
            }
        }
        // The lines of the sums that are outputs stay at 0.
        kernels::multiply(&mut self.outputs, Strided::rows_of(&self.ramps, wide), of_sums, narrow);
        for ((line, sums), &row) in
            self.outputs.chunks_exact_mut(narrow).zip(sums.chunks_exact(wide)).zip(&self.rows)
        {
            line[..outputs].iter_mut().zip(sums).for_each(|(output, sum)| *output += sum);
            if layout.rules > 0 && self.rule_say > 0.0 {
                kernels::gather(line, of_rules, holding.line(row).0, self.rule_say);
            }
        }
    }

    /// From the slopes in `outputs` to those in each weight.
    pub fn backward(&mut self, weights: &[f32], holding: &Sparse, gradients: &mut [f32]) {
        let (layout, spans) = (self.layout, self.layout.spans());
        let (wide, narrow) = (layout.wide(), layout.narrow());
        for (sum, line) in weights[spans[1].clone()].chunks_exact(narrow).enumerate() {
            line.iter()
                .enumerate()
                .for_each(|(output, &weight)| self.transposed[output * wide + sum] = weight);
        }
        let [of_inputs, of_sums, of_rules, starts] =
            gradients.get_disjoint_mut(spans).expect("the spans follow each other");
        kernels::multiply(
            of_sums,
            Strided::rows_of(&self.ramps, wide).transposed(),
            &self.outputs,
            narrow,
        );
        let used = &self.transposed[..layout.outputs * wide];
        kernels::multiply(&mut self.slopes, Strided::rows_of(&self.outputs, narrow), used, wide);
        of_rules.fill(0.0);
        starts.fill(0.0);
        let lines = self.slopes.chunks_exact_mut(wide).zip(self.ramps.chunks_exact(wide));
        for (((slopes, ramps), outputs), &row) in
            lines.zip(self.outputs.chunks_exact(narrow)).zip(&self.rows)
        {
            slopes.iter_mut().zip(ramps).for_each(|(slope, &ramp)| {
                *slope = if ramp > 0.0 { *slope * self.ramp_say } else { 0.0 }
            });
            // An output's own slope so far is 0, as is that of the padding in `outputs`.
            slopes.iter_mut().zip(outputs).for_each(|(slope, output)| *slope += output);
            starts.iter_mut().zip(&*slopes).for_each(|(start, slope)| *start += slope);
            if layout.rules > 0 && self.rule_say > 0.0 {
                kernels::scatter(outputs, of_rules, holding.line(row).0, self.rule_say);
            }
        }
        kernels::multiply(
            of_inputs,
            Strided::rows_of(&self.readings, layout.inputs).transposed(),
            &self.slopes,
            wide,
        );
    }
}
