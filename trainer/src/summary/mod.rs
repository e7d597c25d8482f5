//! All that is told of a model. The terminal, the JSON and the report show this one record.

mod cost;
mod layout;
pub mod terminal;

use serde::Serialize;

use crate::dataset::Facts;
use crate::evaluate::{Metrics, Rounding};
use crate::fit::Training;
use crate::model::describe::{self, Described};
use crate::model::{Saved, kind_name};
use crate::schema::{Input, Target};
use crate::text;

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
    pub fingerprint: u32,
    pub threshold: f64,
    pub promise: Option<&'a str>,
    pub rows_learned: Option<u32>,
    pub label: &'a Target,
    #[serde(serialize_with = "inputs_as_objects")]
    pub inputs: &'a [Input],
    pub bias: f64,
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
        let [bias, threshold] = saved.model.scorer.bias_and_threshold();
        let mut used = vec![false; schema.inputs.len()];
        // Classic Winnow drives a weight towards zero without ever reaching it.
        let negligible = if saved.model.kind == infer_core::format::Kind::Winnow && bias == 0.0 {
            0.01
        } else {
            0.0
        };
        terms
            .iter()
            .filter(|term| term.weight.abs() > negligible)
            .flat_map(Described::inputs)
            .for_each(|input| used[input] = true);
        Self {
            kind: kind_name(saved.model.kind),
            primary: saved.primary,
            arithmetic: if saved.model.fixed { "fixed" } else { "float" },
            device_bytes: saved.bare.len(),
            worst_case_instructions: cost::worst_case(&saved.model),
            fingerprint: saved.model.fingerprint,
            threshold,
            promise: saved.notes.promise.as_deref(),
            rows_learned: saved.rows_learned(),
            label: &schema.target,
            inputs: &schema.inputs,
            bias,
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

    /// The verdict on the model, in a sentence.
    pub fn verdict(&self) -> String {
        let Some((metrics, unseen)) = self.judged() else {
            return format!("No row could be scored by the {} model.", self.kind);
        };
        let rows = text::counted(metrics.rows, if unseen { "test row" } else { "training row" });
        let (kind, bytes) = (self.kind, text::count(self.device_bytes));
        match (metrics.positives_are_rare(), metrics.recall, metrics.false_alarm_rate) {
            (true, Some(recall), Some(false_alarms)) => format!(
                "On {rows}, the {bytes}-byte {kind} catches {} of positives, with {} false alarms.",
                text::percent(recall),
                text::percent(false_alarms)
            ),
            _ => format!(
                "On {rows}, the {bytes}-byte {kind} is {} right; the majority class is {}.",
                text::percent(metrics.accuracy),
                text::percent(metrics.baseline)
            ),
        }
    }

    /// What is said of the threshold beside its value.
    pub fn threshold_note(&self) -> String {
        match (self.promise, self.rows_learned) {
            (Some(promise), None | Some(0)) => format!(" ({promise}, with 95% confidence)"),
            (Some(promise), _) => {
                format!(" (it meant {promise} before learning, and no longer does)")
            }
            (None, _) => String::new(),
        }
    }
}

/// One line of the table of figures.
pub struct Figure {
    pub name: &'static str,
    /// Its key in the JSON.
    pub key: &'static str,
    pub value: Option<f64>,
    pub shown: String,
}

/// The figures in the order to read them: recall and false alarms first when positives are rare.
pub fn figures(metrics: &Metrics, rare: bool, intervals: bool) -> Vec<Figure> {
    let share = |name, key, value: Option<f64>, interval: Option<[f64; 2]>| {
        let wide = interval.filter(|[low, high]| intervals && high - low > 0.02);
        let range = wide.map_or(String::new(), |[low, high]| {
            format!(" ({:.0} to {:.0})", (100.0 * low).floor(), (100.0 * high).ceil())
        });
        Figure { name, key, value, shown: value.map_or("-".into(), text::percent) + &range }
    };
    let plain = |name, key, value: Option<f64>| Figure {
        name,
        key,
        value,
        shown: value.map_or("-".into(), |value| format!("{value:.3}")),
    };
    let mut figures = vec![
        share("Accuracy", "accuracy", Some(metrics.accuracy), metrics.intervals.accuracy),
        share("Majority baseline", "baseline", Some(metrics.baseline), None),
        share("Balanced accuracy", "balanced_accuracy", metrics.balanced_accuracy, None),
        share("Recall", "recall", metrics.recall, metrics.intervals.recall),
        share(
            "False alarms",
            "false_alarm_rate",
            metrics.false_alarm_rate,
            metrics.intervals.false_alarm_rate,
        ),
        share("Precision", "precision", metrics.precision, metrics.intervals.precision),
    ];
    figures.rotate_left(if rare { 3 } else { 0 });
    figures.extend([
        plain("AUC", "auc", metrics.auc),
        plain("Log-loss", "log_loss", Some(metrics.log_loss)),
    ]);
    figures
}

/// Short statements about the data, each with a heading.
pub fn data_notes(facts: &Facts, label: &Target, most: usize) -> Vec<(&'static str, String)> {
    use crate::dataset::Holdout;
    use crate::text::{listed, quoted, shortened};
    let [negatives, positives] = facts.classes;
    let share = text::percent(positives as f64 / (negatives + positives).max(1) as f64);
    let mut notes = vec![(
        "Label",
        format!(
            "{} is {} in {} ({share})",
            shortened(&label.column, 32),
            quoted(&label.classes[1]),
            text::counted(positives, "row")
        ),
    )];
    let test = text::count(facts.test_rows);
    let mut split = vec![format!("{} to fit", text::count(facts.train_rows))];
    split.extend(
        (facts.calibration_rows > 0)
            .then(|| format!("{} to set the threshold", text::count(facts.calibration_rows))),
    );
    split.push(match &facts.holdout {
        Holdout::None => "none to test".into(),
        Holdout::Stratified => format!("{test} at random to test"),
        Holdout::Latest(column) => format!("the latest {test} by {column} to test"),
        Holdout::StratifiedDespite(column) => {
            format!("{test} at random to test (the earlier rows by {column} lack a class)")
        }
        Holdout::File(name) => format!("{test} from {name} to test"),
    });
    notes.extend((facts.train_rows > 0).then(|| ("Rows", split.join(", "))));
    let skipped = [
        (facts.unlabelled_rows, "row", "with no label"),
        (facts.unscored_rows, "row", "that could not be scored"),
        (facts.title_lines, "line", "above the data"),
    ];
    let skipped = skipped
        .iter()
        .filter(|skip| skip.0 > 0)
        .map(|&(count, noun, why)| format!("{} {why}", text::counted(count, noun)));
    let unseen = |(name, count): &(String, u64)| {
        format!(
            "{} with a level of {} that counts as none of the known ones",
            text::counted(*count as usize, "row"),
            shortened(name, 32)
        )
    };
    let lists = [
        ("Unknown", listed(facts.unseen.iter().map(unseen), most)),
        ("Skipped", listed(skipped, 3)),
        (
            "Left out",
            listed(
                facts
                    .left_out
                    .iter()
                    .map(|out| format!("{} ({})", shortened(&out.name, 32), out.reason)),
                most,
            ),
        ),
        (
            "Missing",
            listed(
                facts.missing.iter().map(|(name, count)| {
                    format!(
                        "{} in {}",
                        text::counted(*count as usize, "blank"),
                        shortened(name, 32)
                    )
                }),
                most,
            ),
        ),
    ];
    notes.extend(lists.into_iter().filter(|(_, list)| !list.is_empty()));
    notes
}
