//! A network as plain values, and how a fitted one is rounded to that.

use infer_core::Scale;
use infer_core::classes::RULE_VALUE;
use infer_core::network::{MAX_SHIFT, PRODUCT_SHIFT, RAMP_SHIFT, START_SHIFT};

/// The value of a source that a fit counts as 1.
pub const UNIT: f64 = RULE_VALUE as f64;
const PRODUCT: f64 = (1 << PRODUCT_SHIFT) as f64;
const START: f64 = (1 << START_SHIFT) as f64;
const RAMP: f64 = (1 << RAMP_SHIFT) as f64;
/// An edge stays under this, which leaves room for its index.
const MOST_EDGE: f64 = 32_400.0;
/// A sum cannot wrap while the magnitudes of its edges add up to less.
const MOST_EDGES: f64 = (1 << 23) as f64;
/// Up to this many inputs with no edges cost less than a scale of their own would.
const MOST_GAP: usize = 7;

/// One source's edges.
pub type Fan = Vec<i16>;

#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    pub outputs: usize,
    pub shift: u8,
    pub scales: Vec<Scale>,
    /// For each output, and then each ramp.
    pub starts: Vec<i16>,
    /// For each input of each scale, and then each ramp.
    pub fans: Vec<Fan>,
}

/// A fitted network. Its sources count in [`UNIT`]s, and its outputs in the score's own.
#[derive(Debug, Clone, Default)]
pub struct NetworkDraft {
    pub outputs: usize,
    /// Each on one input, in rising order.
    pub scales: Vec<Scale>,
    pub starts: Vec<f64>,
    /// For each input and then each ramp, its weight in each sum.
    pub weights: Vec<Vec<f64>>,
    /// Each ramp's highest value in training.
    pub peaks: Vec<f64>,
    /// Each ramp's standard deviation.
    pub spreads: Vec<f64>,
}

/// Scales on single inputs, with one in place of equal neighbours.
pub fn joined(singles: impl IntoIterator<Item = Scale>) -> Vec<Scale> {
    let mut scales: Vec<Scale> = Vec::new();
    for single in singles {
        let reaches = |last: &&mut Scale| {
            let is_near = usize::from(single.input) <= last.inputs().end + MOST_GAP;
            (last.centre, last.power) == (single.centre, single.power)
                && is_near
                && single.input - last.input <= u8::MAX.into()
        };
        match scales.last_mut().filter(reaches) {
            Some(last) => last.more = (single.input - last.input) as u8,
            None => scales.push(single),
        }
    }
    scales
}

impl Network {
    pub fn ramps(&self) -> usize {
        self.starts.len() - self.outputs
    }

    /// Each input that is a source, with its scale.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, Scale)> + '_ {
        self.scales.iter().flat_map(|&scale| scale.inputs().map(move |input| (input, scale)))
    }

    /// The inputs that have an edge.
    pub fn used_inputs(&self) -> impl Iterator<Item = usize> + '_ {
        self.inputs()
            .zip(&self.fans)
            .filter(|(_, fan)| !fan.is_empty())
            .map(|((input, _), _)| input)
    }

    /// How much of a sum's integer makes 1: of the score for an output, and a [`UNIT`] for a ramp.
    fn sum_unit(&self, sum: usize) -> f64 {
        if sum < self.outputs { f64::from(1u32 << self.shift) } else { RAMP * UNIT }
    }

    pub fn start(&self, sum: usize) -> f64 {
        f64::from(self.starts[sum]) * START / self.sum_unit(sum)
    }

    /// Each edge's sum, and what a [`UNIT`] of the source adds to that.
    pub fn weights<'a>(&'a self, fan: &'a [i16]) -> impl Iterator<Item = (usize, f64)> + 'a {
        let mask = self.starts.len().next_power_of_two() - 1;
        let weight = move |&edge: &i16| {
            let sum = edge as usize & mask;
            (sum, f64::from(edge) * UNIT / PRODUCT / self.sum_unit(sum))
        };
        fan.iter().map(weight).filter(|(sum, _)| *sum < self.starts.len())
    }
}

/// A network in integers, and what else its rounding gives.
pub struct Rounded {
    pub network: Network,
    pub rule_fans: Vec<Fan>,
    /// Each source's standard deviation in [`UNIT`]s, near enough.
    pub spreads: Vec<f32>,
}

impl NetworkDraft {
    /// Multiplies every output by `factor`.
    pub fn scale(&mut self, factor: f64) {
        for weights in self.weights.iter_mut().chain([&mut self.starts]) {
            weights[..self.outputs].iter_mut().for_each(|weight| *weight *= factor);
        }
    }

    /// The most that a sum's integer may count for 1, given each source's weight in it and the
    /// integer that stands for 1 of that source.
    fn room(&self, sum: usize, sources: impl Iterator<Item = (f64, f64)>) -> f64 {
        let edges: Vec<f64> = sources.map(|(weight, unit)| weight.abs() * PRODUCT / unit).collect();
        let largest = edges.iter().copied().fold(self.starts[sum].abs() / START, f64::max);
        // The sum of no edges is -0.
        let total = edges.iter().sum::<f64>().abs();
        (MOST_EDGE / largest).min(MOST_EDGES / total)
    }

    /// `rules` has more sources' weights in each output. `None` if the weights are too large.
    pub fn round(&self, rules: &[Vec<f64>]) -> Option<Rounded> {
        let (outputs, inputs) = (self.outputs, self.scales.len());
        let ramp_unit = |(sum, peak): (usize, &f64)| {
            // A new row may reach twice as far as any in training.
            let by_value = f64::from(i16::MAX) * RAMP / (2.0 * peak.max(1e-9));
            by_value.min(
                self.room(sum, self.weights[..inputs].iter().map(|weights| (weights[sum], UNIT))),
            )
        };
        let ramp_units: Vec<f64> = (outputs..).zip(&self.peaks).map(ramp_unit).collect();
        let source_units =
            || std::iter::repeat_n(UNIT, inputs).chain(ramp_units.iter().map(|unit| unit / RAMP));
        let sources = || {
            self.weights
                .iter()
                .zip(source_units())
                .chain(rules.iter().map(|weights| (weights, UNIT)))
        };
        let room = |output: usize| {
            self.room(output, sources().map(|(weights, unit)| (weights[output], unit)))
        };
        let room = (0..outputs).map(room).fold(f64::INFINITY, f64::min);
        let shift = (0..=MAX_SHIFT).rfind(|&shift| f64::from(1u32 << shift) <= room)?;

        let sum_units = [vec![f64::from(1u32 << shift); outputs], ramp_units.clone()].concat();
        let step = sum_units.len().next_power_of_two() as f64;
        let fan = |(weights, unit): (&Vec<f64>, f64)| -> Fan {
            let edge = |(sum, &weight): (usize, &f64)| {
                let (exact, index) = (weight * sum_units[sum] * PRODUCT / unit, sum as f64);
                (exact.abs() >= step / 2.0)
                    .then(|| (((exact - index) / step).round() * step + index) as i16)
            };
            weights.iter().enumerate().filter_map(edge).collect()
        };
        let mut fans: Vec<Fan> = sources().map(fan).collect();
        let rule_fans = fans.split_off(self.weights.len());
        let ramp_fans = fans.split_off(inputs);
        let used = self.scales.iter().zip(&fans).filter(|(_, fan)| !fan.is_empty());
        let scales = joined(used.map(|(&scale, _)| scale));
        let fan_of = |input: usize| {
            let found = self.scales.binary_search_by_key(&input, |scale| scale.input.into());
            found.map_or(Fan::new(), |at| fans[at].clone())
        };
        let mut fans: Vec<Fan> =
            scales.iter().flat_map(|scale| scale.inputs()).map(fan_of).collect();
        let mut spreads = vec![0.7; fans.len()];
        fans.extend(ramp_fans);
        spreads.extend(
            self.spreads
                .iter()
                .zip(&ramp_units)
                .map(|(spread, unit)| (spread * unit / RAMP / UNIT) as f32),
        );
        let starts = self
            .starts
            .iter()
            .zip(&sum_units)
            .map(|(start, unit)| (start * unit / START).round() as i16);
        let network = Network { outputs, shift, scales, starts: starts.collect(), fans };
        Some(Rounded { network, rule_fans, spreads })
    }
}
