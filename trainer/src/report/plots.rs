//! The report's plots.

use maud::{Markup, html};

use super::chart::{Axis, Chart};
use crate::evaluate::Metrics;
use crate::summary::ModelSummary;

const QUARTERS: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// The models that met both classes, the primary last so that it is drawn on top.
fn drawn<'a>(models: &'a [ModelSummary]) -> impl Iterator<Item = (&'static str, &'a Metrics)> {
    models
        .iter()
        .rev()
        .filter_map(|model| Some((model.kind, model.judged()?.0)))
        .filter(|(_, metrics)| metrics.balanced_accuracy.is_some())
}

/// The false and true alarms at the model's own threshold.
fn alarms_now(metrics: &Metrics) -> [usize; 2] {
    let table = metrics.table();
    [table[0][1], table[1][1]]
}

fn legend(models: &[ModelSummary], text: &str) -> Markup {
    html! {
        @for model in models { span class={ "swatch " (model.kind) } {} (model.kind) " " }
        br; (text)
    }
}

pub fn roc(models: &[ModelSummary]) -> Markup {
    let x = Axis {
        square_root: true,
        ..Axis::shares("false alarms (square-root scale)", &[0.0, 0.01, 0.05, 0.2, 0.5, 1.0])
    };
    let chart = Chart { x, y: Axis::shares("recall", &QUARTERS) };
    let marks = html! {
        (chart.line("guide", (0..=40).map(|step| [(f64::from(step) / 40.0).powi(2); 2])))
        @for (kind, metrics) in drawn(models) {
            @let [negatives, positives] = [0, 1].map(|class| metrics.classes[class] as f64);
            @let rates = |[wrong, right]: [usize; 2]| {
                [wrong as f64 / negatives, right as f64 / positives]
            };
            @let curve = metrics.alarms().map(|(_, alarms)| rates(alarms));
            (chart.line(kind, [[0.0; 2]].into_iter().chain(curve)))
            (chart.dot(kind, rates(alarms_now(metrics)), 5.0))
        }
    };
    chart.figure(
        html! { "ROC curve" },
        legend(models, "The dot is the chosen threshold, and the dashed line is guessing."),
        marks,
    )
}

pub fn precision_recall(models: &[ModelSummary]) -> Markup {
    let chart =
        Chart { x: Axis::shares("recall", &QUARTERS), y: Axis::shares("precision", &QUARTERS) };
    let marks = html! {
        @for (kind, metrics) in drawn(models) {
            @let rates = |[wrong, right]: [usize; 2]| {
                [metrics.classes[1], (wrong + right).max(1)].map(|all| right as f64 / all as f64)
            };
            (chart.line(kind, metrics.alarms().map(|(_, alarms)| rates(alarms))))
            (chart.dot(kind, rates(alarms_now(metrics)), 5.0))
        }
    };
    chart.figure(
        html! { "Precision and recall" },
        legend(models, "Catching more positives makes more of the alarms false."),
        marks,
    )
}

pub fn calibration(models: &[ModelSummary]) -> Markup {
    let chart = Chart {
        x: Axis::shares("predicted probability", &QUARTERS),
        y: Axis::shares("share that were that class", &QUARTERS),
    };
    let marks = html! {
        (chart.line("guide", [[0.0; 2], [1.0; 2]]))
        @for (kind, metrics) in drawn(models) {
            @for tenth in metrics.tenths.iter().filter(|tenth| tenth.rows > 0) {
                @let rows = tenth.rows as f64;
                @let radius = (2.5 + 1.5 * rows.log10()).round();
                (chart.dot(kind, [tenth.expected / rows, tenth.hits as f64 / rows], radius))
            }
        }
    };
    let hint =
        "Dots on the dashed line are honest probabilities. Small dots hold few rows, and scatter.";
    chart.figure(html! { "Calibration" }, legend(models, hint), marks)
}

pub fn scores(model: &ModelSummary) -> Markup {
    const BINS: usize = 36;
    let Some((metrics, _)) = model.judged() else { return html! {} };
    // The outermost half percent of each class shares the end bins.
    let beyond = |share: f64| {
        let passed = |class: usize| {
            metrics
                .alarms()
                .find(|(_, alarms)| alarms[class] as f64 > share * metrics.classes[class] as f64)
        };
        [0, 1].into_iter().filter_map(passed).map(|(score, _)| f64::from(score)).collect::<Vec<_>>()
    };
    let low = beyond(0.995).into_iter().fold(model.threshold, f64::min) - 0.1;
    let high = beyond(0.005).into_iter().fold(model.threshold, f64::max) + 0.1;
    let mut shares = [[0.0; BINS]; 2];
    for point in &metrics.points {
        let bin =
            (((f64::from(point.score) - low) / (high - low) * BINS as f64) as usize).min(BINS - 1);
        (0..2).for_each(|class| {
            shares[class][bin] += point.counts[class] as f64 / metrics.classes[class].max(1) as f64
        });
    }
    let top = (shares.as_flattened().iter().fold(0.0, |top: f64, &share| top.max(share)) * 25.0)
        .ceil()
        / 25.0;
    let chart = Chart {
        x: Axis::over("score", [low, high]),
        y: Axis::shares("share of the class", &QUARTERS.map(|quarter| quarter * top)),
    };
    let edge = |bin: usize| low + (high - low) * bin as f64 / BINS as f64;
    let marks = html! {
        @for (class, shares) in ["negative", "positive"].into_iter().zip(shares) {
            @let steps = (0..BINS).flat_map(|bin| [bin, bin + 1].map(|at| [edge(at), shares[bin]]));
            (chart.line(class, [[low, 0.0]].into_iter().chain(steps).chain([[high, 0.0]])))
        }
        (chart.line("guide", [[model.threshold, 0.0], [model.threshold, top]]))
    };
    let [negative, positive] = model.label.sides();
    let caption = html! {
        span.swatch.negative {} "actual " (negative) " "
        span.swatch.positive {} "actual " (positive)
        br; "Rows right of the dashed threshold are classed " (positive) "."
    };
    chart.figure(html! { "Scores from " (model.kind) }, caption, marks)
}
