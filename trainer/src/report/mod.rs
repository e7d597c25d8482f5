//! One self-contained page about a fit. `maud` escapes all that users' files put into it.

mod chart;
mod plots;
mod streams;
mod usage;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::schema::Form;
use crate::summary::{self, ModelSummary, Summary};
use crate::text::{self, listed};

const MOST_TERMS: usize = 15;

pub fn page(summary: &Summary, command: &str, model_path: &str) -> String {
    let (models, primary) = (&summary.models[..], &summary.models[0]);
    let file = |model: &ModelSummary| {
        model.data.as_ref().map_or(String::new(), |facts| facts.log.file.clone())
    };
    let (is_named, is_anomaly) =
        (primary.label.form == Form::Named, primary.label.form == Form::Anomaly);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (primary.label.column) " in " (file(primary)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                p.kicker {
                    "Predicting "
                    b { (primary.label.column) @if !is_named { " = " (primary.label.classes[1]) } }
                    " in " (file(primary))
                }
                h1 { (primary.verdict()) }
                @if let Some(caveat) = primary.caveat() { p.warning { (caveat) } }
                @if primary.test.is_none() {
                    p.warning { "No rows were held out, so these figures flatter the model." }
                }
                h2 { @if models.len() > 1 { "The two models" } @else { "The model" } }
                (figures(models))
                h2 { "Right and wrong" }
                .pair.wide[primary.classes.len() > 3] { @for model in models { (confusion(model)) } }
                (streams::sections(primary))
                @if primary.judged().is_some_and(|(metrics, _)| metrics.auc.is_some()) {
                    h2 { "Other thresholds" }
                    .pair { (plots::roc(models)) (plots::precision_recall(models)) }
                }
                h2 { "Scores and probabilities" }
                .pair {
                    @for model in models.iter().filter(|_| !is_named) { (plots::scores(model)) }
                    @if !is_anomaly { (plots::calibration(models)) }
                }
                @if !is_anomaly {
                    h2 { "Weights and rules" }
                    p {
                        "A score is the bias plus the weight of each term that holds. "
                        @if is_named { "Each class has its own score" }
                        @else { "Red terms speak for " b { (primary.label.classes[1]) } }
                        ", and bars show a term's typical pull."
                    }
                    .pair.wide[is_named] { @for model in models { (terms(model)) } }
                }
                h2 { "The data" }
                @for group in models.chunk_by(|a, b| file(a) == file(b)) { (data(group)) }
                h2 { "Footprint" }
                (footprint(models))
                h2 { "Using it" }
                p { "This page comes from:" }
                pre { (command) }
                p { "To bake the " (primary.kind) " model into Rust firmware:" }
                pre { (usage::rust(primary, model_path)) }
                p { "Or into C firmware, with no library:" }
                pre { (usage::c(primary, model_path)) }
            }
        }
    };
    page.into_string()
}

fn name(model: &ModelSummary) -> Markup {
    html! {
        span.whole { span class={ "swatch " (model.kind) } {} (model.kind) }
        @if model.primary { " " small { "primary" } }
    }
}

fn figures(models: &[ModelSummary]) -> Markup {
    let rare = models[0].judged().is_some_and(|(metrics, _)| metrics.positives_are_rare());
    let judged: Vec<_> = models
        .iter()
        .filter_map(|model| Some((model, summary::figures(model.judged()?.0, rare, true))))
        .collect();
    let first = judged.first().map_or(&[][..], |first| &first.1);
    let trained = |model: &ModelSummary| {
        model.train.as_ref().map_or("-".into(), |train| text::percent(train.accuracy))
    };
    let threshold = |model: &ModelSummary| text::number(model.threshold, 4);
    let primary = &models[0];
    html! {
        table {
            tr { th {} @for (model, _) in &judged { th { (name(model)) } } }
            @for (line, figure) in first.iter().enumerate() {
                tr {
                    th { (figure.name) }
                    @for (model, figures) in &judged {
                        @let shown = &figures[line].shown;
                        @let (value, interval) = shown.split_once(' ').unwrap_or((shown, ""));
                        td id={ (model.kind) "-" (figure.key) } {
                            (value) " " small.whole { (interval) }
                        }
                    }
                }
            }
            tr { th { "Training accuracy" } @for (model, _) in &judged { td { (trained(model)) } } }
            @if primary.biases.is_empty() {
                tr { th { "Threshold" } @for (model, _) in &judged { td { (threshold(model)) } } }
            }
        }
        @if primary.promise.is_some() && primary.ram_bytes == 0 {
            p {
                "The " (primary.kind) " model's threshold is " (threshold(primary))
                (primary.threshold_note()) "."
            }
        }
        p.note {
            @if primary.biases.is_empty() {
                "Recall is the share of positives caught, false alarms the share of negatives "
                "flagged, and precision the share of alarms that are real. "
            }
            "Brackets give 95% intervals. The primary model was chosen on the training rows alone."
        }
    }
}

fn confusion(model: &ModelSummary) -> Markup {
    let Some((metrics, _)) = model.judged() else { return html! {} };
    let is_named = model.label.form == Form::Named;
    let id = |actual: usize, verdict: usize| {
        (!is_named)
            .then(|| format!("{}-{}", model.kind, [["tn", "fp"], ["fn", "tp"]][actual][verdict]))
    };
    let pairs = summary::confused_pairs(model.classes, metrics);
    html! {
        section.counts {
            h3 { (name(model)) }
            table {
                tr {
                    th { @if is_named { "predicted:" } }
                    @for class in model.classes { th { @if !is_named { "predicted " } (class) } }
                    @if is_named { th { "recall" } }
                }
                @for (actual, verdicts) in metrics.table().into_iter().enumerate() {
                    tr {
                        th { "actual " (model.classes[actual]) }
                        @for (verdict, count) in verdicts.into_iter().enumerate() {
                            @let is_wrong = actual != verdict && count > 0;
                            td.right[actual == verdict].wrong[is_wrong] id=[id(actual, verdict)] {
                                (text::count(count))
                            }
                        }
                        @if is_named {
                            td { (metrics.recalls[actual].map_or("-".into(), text::percent)) }
                        }
                    }
                }
            }
            @if is_named && !pairs.is_empty() {
                p.note { "Most often confused: " (pairs.join(", ")) "." }
            }
        }
    }
}

fn terms(model: &ModelSummary) -> Markup {
    let strongest = model.strongest(MOST_TERMS);
    let most = strongest.first().map_or(1.0, |term| term.influence.max(1e-9));
    html! {
        section {
            h3 { (name(model)) }
            table.terms {
                tr { th { "weight" } th.term { "term" } th { "rows" } }
                @for term in &strongest {
                    tr {
                        td { (term.weight_in_words(3, 2)) }
                        td.term {
                            (text::shortened(&term.phrase(), 160))
                            @let width = format!("width:{:.0}%", 100.0 * term.influence / most);
                            span.bar.positive[term.weight > 0.0] style=(width) {}
                        }
                        td { (term.share.map_or(String::new(), text::percent)) }
                    }
                }
                @if model.biases.is_empty() {
                    tr { td { (text::signed(model.bias, 3)) } td.term { "bias" } td {} }
                }
            }
            @if model.terms.len() > MOST_TERMS {
                @let others = text::count(model.terms.len() - MOST_TERMS);
                p.note { code { "trainer inspect" } " lists the other " (others) "." }
            }
        }
    }
}

fn data(models: &[ModelSummary]) -> Markup {
    let Some(facts) = &models[0].data else { return html! {} };
    html! {
        dl {
            dt { "File" }
            dd { (facts.log.file) ": " (text::counted(facts.log.rows, "row")) }
            dt { "Inputs" }
            dd { (listed(models[0].inputs.iter().map(|input| &input.name), 30)) }
            @for (heading, note) in summary::data_notes(facts, models[0].label, 30) {
                dt { (heading) } dd { (note) }
            }
            @for (heading, note) in models[0].stream_notes() { dt { (heading) } dd { (note) } }
            @for model in models.iter().filter(|model| !model.winnowed.is_empty()) {
                dt { "Winnowed" }
                dd {
                    "The " (model.kind) " model found no use for " (listed(&model.winnowed, 30))
                    ". The firmware still passes them."
                }
            }
        }
    }
}

fn footprint(models: &[ModelSummary]) -> Markup {
    let count = |heading: &str, value: fn(&ModelSummary) -> usize| {
        let cells = models.iter().map(value).map(text::count);
        html! { tr { th { (heading) } @for cell in cells { td { (cell) } } } }
    };
    html! {
        table {
            tr { th {} @for model in models { th { (name(model)) } } }
            tr {
                th { "Model bytes" }
                @for model in models {
                    td id={ (model.kind) "-device_bytes" } { (text::count(model.device_bytes)) }
                }
            }
            (count("RAM bytes", |model| model.ram_bytes))
            (count("Terms", |model| model.terms.len()))
            tr { th { "Arithmetic" } @for model in models { td { (model.arithmetic) } } }
            (count("Instructions on Cortex-M0", |model| model.worst_case_instructions.m0))
            (count("on Cortex-M4F", |model| model.worst_case_instructions.m4f))
            (count("on RV32IMC", |model| model.worst_case_instructions.rv32))
            (count("Exported, mean on Cortex-M0", |model| model.exported_instructions.m0))
            (count("on Cortex-M4F", |model| model.exported_instructions.m4f))
        }
        p.note {
            "Instructions are an upper bound for one verdict and its probability from a \
             loaded model; a baked model takes fewer. They are not cycles. No heap is used."
            @if models[0].arithmetic == "float" {
                " Cortex-M0 and RV32IMC have no float unit, and take far fewer with "
                code.whole { "--arithmetic fixed" } "."
            }
        }
    }
}
