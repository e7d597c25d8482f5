//! All that is told of a model. The terminal, the JSON and the report show this one record.

mod figures;
mod inspection;
mod layout;
mod notes;
mod stream;
pub mod terminal;
mod verdict;

pub use figures::{Figure, confused_pairs, figures};
pub use inspection::inspection;
pub use notes::data_notes;
use serde::Serialize;

use crate::dataset::Facts;
use crate::evaluate::{Metrics, Rounding};
use crate::fit::Training;
use crate::model::describe::{self, Described};
use crate::model::{Promise, Saved, cost};
use crate::schema::{Input, Target};

#[derive(Debug, Serialize)]
pub struct Summary<'a> {
    /// The primary model first.
    pub models: Vec<ModelSummary<'a>>,
}

#[derive(Debug, Serialize)]
pub struct ModelSummary<'a> {
    pub kind: &'static str,
    pub primary: bool,
    pub arithmetic: &'static str,
    /// The size of `export --bin`.
    pub device_bytes: usize,
    pub worst_case_instructions: cost::Cost,
    /// The mean for the class from an export, on `f32` readings, for each row or sample.
    pub exported_instructions: cost::Cost,
    /// The state that firmware holds for it.
    pub ram_bytes: usize,
    /// In samples.
    pub window: Option<usize>,
    pub hop: Option<usize>,
    /// Samples a second, for a model that depends on them.
    pub rate: Option<f64>,
    /// What the terms read, where the model has windows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<&'a str>,
    #[serde(skip)]
    pub after: infer_core::After,
    pub fingerprint: u32,
    pub threshold: f64,
    #[serde(serialize_with = "promise_in_words")]
    pub promise: Option<Promise>,
    /// The probability that `--threshold` gave.
    #[serde(skip)]
    pub turning_point: Option<f64>,
    pub rows_learned: Option<u32>,
    pub label: &'a Target,
    /// A verdict's index is its place here.
    pub classes: &'a [String],
    #[serde(serialize_with = "inputs_as_objects")]
    pub inputs: &'a [Input],
    /// What is done to wild readings.
    pub limits: Vec<String>,
    pub bias: f64,
    /// Where each named class's score starts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub biases: Vec<f64>,
    /// Those with a weight, in the model's order.
    pub terms: Vec<Described<'a>>,
    /// The inputs that no term uses.
    pub winnowed: Vec<&'a str>,
    #[serde(flatten)]
    pub training: Option<Training>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Facts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed_point: Option<Rounding>,
    /// One unseen item and its verdict, in the built-in run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
}

fn promise_in_words<S: serde::Serializer>(
    promise: &Option<Promise>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    promise.map(|promise| promise.to_string()).serialize(serializer)
}

fn inputs_as_objects<S: serde::Serializer>(
    inputs: &[Input],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Object<'a> {
        name: &'a str,
        kind: &'a str,
        optional: bool,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        levels: &'a [String],
    }
    serializer.collect_seq(inputs.iter().map(|input| Object {
        name: &input.name,
        kind: input.kind.name(),
        optional: input.optional,
        levels: input.kind.levels(),
    }))
}

impl<'a> ModelSummary<'a> {
    pub fn new(saved: &'a Saved) -> Self {
        let schema = saved.schema();
        let mut terms = describe::terms(saved);
        terms.retain(|term| term.weight != 0.0);
        let [mut bias, threshold] = saved.model.bias_and_threshold();
        let starts = saved
            .model
            .network
            .iter()
            .flat_map(|network| (0..network.outputs).map(|sum| network.start(sum)));
        let mut biases: Vec<f64> = starts.collect();
        if biases.len() == 1 {
            bias += biases.remove(0);
        }
        let windows = saved.model.windows.as_ref();
        let origins = windows.and_then(|windows| windows.origins());
        let channels = |input: usize| {
            origins.as_ref().map_or(input..input + 1, |origins| origins[input].source.inputs())
        };
        let [m0, m4f, rv32] = [cost::Core::M0, cost::Core::M4f, cost::Core::Rv32].map(|core| {
            cost::exported(&saved.model, &saved.notes.shares, cost::Call { core, is_short: false })
                .ceil() as usize
        });
        let mut used = vec![false; schema.inputs.len()];
        // Classic Winnow drives a weight towards zero without ever reaching it.
        let negligible = if saved.model.kind == infer_core::format::Kind::Winnow
            && bias == 0.0
            && biases.is_empty()
        {
            0.01
        } else {
            0.0
        };
        terms
            .iter()
            .filter(|term| term.weight.abs() > negligible)
            .flat_map(|term| &term.inputs)
            .for_each(|&input| used[channels(input)].fill(true));
        Self {
            kind: saved.model.kind_name(),
            exported_instructions: cost::Cost { m0, m4f, rv32 },
            ram_bytes: size_of::<i32>() * saved.model.words(),
            window: windows.map(|windows| windows.window()),
            hop: windows.map(|windows| windows.hop()),
            rate: saved.notes.rate,
            features: saved
                .scored()
                .inputs
                .iter()
                .filter(|_| windows.is_some())
                .map(|input| &*input.name)
                .collect(),
            after: saved.model.after,
            primary: saved.primary,
            arithmetic: if saved.model.fixed { "fixed" } else { "float" },
            device_bytes: saved.bare.len(),
            worst_case_instructions: cost::worst_case(&saved.model),
            fingerprint: saved.model.fingerprint,
            threshold,
            promise: saved.notes.promise,
            turning_point: saved.notes.threshold,
            rows_learned: saved.rows_learned(),
            label: &schema.target,
            classes: &schema.target.classes,
            inputs: &schema.inputs,
            limits: describe::limits(saved),
            bias,
            biases,
            terms,
            winnowed: schema
                .inputs
                .iter()
                .zip(used)
                .filter(|(_, used)| !used)
                .map(|(input, _)| &*input.name)
                .collect(),
            training: None,
            data: None,
            train: None,
            test: None,
            fixed_point: None,
            example: None,
        }
    }

    /// The figures to judge the model by, and whether they come from rows that it has not seen.
    pub fn judged(&self) -> Option<(&Metrics, bool)> {
        self.test
            .as_ref()
            .map(|test| (test, true))
            .or(self.train.as_ref().map(|train| (train, false)))
    }

    /// Up to `most` terms, the most influential first.
    pub fn strongest(&self, most: usize) -> Vec<&Described<'a>> {
        let order = |a: &&Described, b: &&Described| {
            b.influence.total_cmp(&a.influence).then(a.term.cmp(&b.term))
        };
        let mut terms: Vec<&Described> = self.terms.iter().collect();
        if terms.len() > most {
            terms.select_nth_unstable_by(most, order);
            terms.truncate(most);
        }
        terms.sort_by(order);
        terms
    }
}
