//! A summary as text.

use super::layout::Page;
use super::{ModelSummary, Summary, confused_pairs, data_notes, figures};
use crate::evaluate::Metrics;
use crate::fit::Coefficient;
use crate::model::describe::Described;
use crate::schema::Form;
use crate::text::{self, listed, shortened};

pub(super) fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).into()
}

/// The summary of `fit` or `eval`, ending with `next` if there is one.
pub fn results(summary: &Summary, next: Option<&str>) -> String {
    let mut page = Page::default();
    let file = |model: &ModelSummary| model.data.as_ref().map(|facts| facts.log.file.clone());
    for models in summary.models.chunk_by(|a, b| file(a) == file(b)) {
        data(&mut page, &models[0]);
        models
            .iter()
            .filter(|model| model.training.is_some())
            .for_each(|model| fitted(&mut page, model, models.len()));
        scores(&mut page, models);
    }
    if let Some(next) = next {
        page.heading("Next:", &format!(" {next}"));
    }
    page.0
}

fn data(page: &mut Page, model: &ModelSummary) {
    let Some(facts) = &model.data else { return };
    page.heading(
        &facts.log.file,
        &format!(
            ": {}, {}",
            text::counted(facts.log.rows, if model.window.is_some() { "sample" } else { "row" }),
            text::counted(
                model.inputs.len(),
                if model.window.is_some() { "channel" } else { "input" }
            )
        ),
    );
    if !facts.first_rows.is_empty() {
        page.excerpt(&facts.first_rows);
    }
    data_notes(facts, model.label, 8).iter().for_each(|(name, note)| page.note(name, note));
}

pub(super) fn title(page: &mut Page, model: &ModelSummary, method: &str) {
    let (role, fixed) = (
        if model.primary { " (primary)" } else { "" },
        if model.arithmetic == "fixed" { ", fixed point" } else { "" },
    );
    page.heading(
        &format!("{}{role}", model.kind),
        &format!(": {}{fixed}{method}", text::counted(model.device_bytes, "byte")),
    );
}

fn fitted(page: &mut Page, model: &ModelSummary, beside: usize) {
    let Some(training) = &model.training else { return };
    title(page, model, &format!("; {}", training.method));
    if training.coefficients.iter().any(|line| line.test.is_some()) {
        textbook(page, &training.coefficients);
        page.line(format_args!(
            "  Log-likelihood {:.4}",
            training.log_likelihood.unwrap_or(f64::NAN)
        ));
    } else if model.label.form == Form::Anomaly {
        page.note(
            "Score",
            "the standard deviations from the nearest centre, summed over the inputs",
        );
    } else if model
        .terms
        .iter()
        .all(|term| term.centre.is_none() && term.weights.is_empty() && term.name.len() < 5)
        && (1..=16).contains(&model.terms.len())
    {
        let weight = |term: &Described| format!("{}:{}", term.name, text::number(term.weight, 3));
        page.note("Weights", &model.terms.iter().map(weight).collect::<Vec<_>>().join("  "));
    } else {
        let most = if beside == 1 {
            8
        } else if model.primary {
            5
        } else {
            3
        };
        terms(page, &model.strongest(most), model.terms.len().saturating_sub(most), false);
    }
    if !training.redundant.is_empty() {
        page.note(
            "Dropped",
            &format!(
                "{}: redundant, collinear with earlier columns",
                listed(&training.redundant, 8)
            ),
        );
    }
    if let (Some(train), "winnow") = (&model.train, model.kind)
        && model.biases.is_empty()
    {
        let shown = training
            .epoch_accuracy
            .iter()
            .step_by(training.epoch_accuracy.len().div_ceil(8).max(1));
        let every = training.epoch_accuracy.len().div_ceil(8);
        let accuracies: Vec<String> = shown.map(|&share| text::percent(share)).collect();
        let step = if every > 1 { format!(" (every {every})") } else { String::new() };
        page.note(
            "Epochs",
            format!("{}{step} final {}", accuracies.join(" "), text::percent(train.accuracy))
                .trim_start(),
        );
    }
    winnowed(page, model, 6);
    model
        .stream_notes()
        .iter()
        .filter(|note| model.primary || note.0 != "Window")
        .for_each(|(name, note)| page.note(name, note));
    let has_alarm = matches!(model.after, infer_core::After::Alarm(_));
    if !has_alarm && (model.promise.is_some() || model.threshold != 0.0) {
        page.note(
            "Threshold",
            &format!("{}{}", text::number(model.threshold, 6), model.threshold_note()),
        );
    }
    if let Some(rounding) = model.fixed_point {
        let refused = if rounding.refused_rows > 0 {
            format!(", {} refused", text::counted(rounding.refused_rows, "row"))
        } else {
            String::new()
        };
        let (error, changed) = (
            rounding.largest_probability_error,
            text::counted(rounding.changed_decisions, "decision"),
        );
        page.note(
            "Rounding",
            &format!(
                "probabilities within {error:.1e} of the float model's, {changed} changed{refused}"
            ),
        );
    }
    if model.primary
        && model.arithmetic == "float"
        && model.biases.is_empty()
        && model.label.form == Form::YesNo
    {
        page.note(
            "Floats",
            "on a core with no float unit, fit with --arithmetic fixed, which is far faster",
        );
    }
    if let Some(example) = &model.example {
        page.note("Unseen", example);
    }
}

pub(super) fn winnowed(page: &mut Page, model: &ModelSummary, most: usize) {
    if !model.winnowed.is_empty() {
        page.note("Winnowed", &listed(&model.winnowed, most));
    }
}

fn textbook(page: &mut Page, coefficients: &[Coefficient]) {
    const MOST: usize = 24;
    let mut rows = vec![row(["term", "estimate", "std. error", "z", "p"])];
    for Coefficient { name, estimate, test } in coefficients.iter().take(MOST) {
        let Some(test) = test else { continue };
        let p = if test.p < 1e-4 { "<0.0001".into() } else { format!("{:.4}", test.p) };
        rows.push(vec![
            shortened(name, 40),
            text::number(*estimate, 5),
            text::number(test.std_error, 5),
            format!("{:.2}", test.z),
            p,
        ]);
    }
    page.table(&rows, |column| column == 0);
    if coefficients.len() > MOST {
        page.line(format_args!("  and {} more, which --json lists", coefficients.len() - MOST));
    }
}

pub(super) fn terms(page: &mut Page, terms: &[&Described], more: usize, in_full: bool) {
    let mut rows = vec![row(["#", "weight", "rows", "term"])];
    for term in terms {
        let share = term.share.map_or(String::new(), text::percent);
        let mut name = term.phrase();
        if term.weights.len() > 1 && in_full {
            name += &format!(": {}", term.weight_in_words(4, usize::MAX));
        }
        let name = if in_full {
            name
        } else {
            shortened(&name, if term.weights.is_empty() { 76 } else { 54 })
        };
        rows.push(vec![
            term.term.to_string(),
            term.weight_in_words(if in_full { 6 } else { 3 }, 1),
            share,
            name,
        ]);
    }
    if more > 0 {
        rows.push(row(["", "", "", &format!("and {} more", text::count(more))]));
    }
    let skipped = usize::from(!in_full);
    rows.iter_mut().for_each(|row| drop(row.drain(..skipped)));
    page.table(&rows, |column| column + skipped == 3);
}

fn scores(page: &mut Page, models: &[ModelSummary]) {
    let Some((judged, _)) = models[0].judged() else { return };
    let rare = judged.positives_are_rare();
    page.heading(&models[0].verdict(), "");
    if let Some(caveat) = models[0].caveat() {
        page.note("Note", &caveat);
    }
    let mut rows: Vec<Vec<String>> = [""]
        .into_iter()
        .chain(figures(judged, rare, false).iter().map(|figure| figure.name))
        .map(|name| row([name]))
        .collect();
    for model in models {
        for (metrics, part) in [(&model.train, "train"), (&model.test, "test")] {
            let Some(metrics) = metrics else { continue };
            let cells = [format!("{} {part}", model.kind)].into_iter().chain(
                figures(metrics, rare, part == "test").into_iter().map(|figure| figure.shown),
            );
            rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
    }
    page.table(&rows, |_| true);
    page.line("");
    confusion(page, &models[0], judged);
    if let Some(flips) = judged.flips {
        let [flips, changes] = [flips.flips, flips.true_changes].map(text::count);
        page.note(
            "Flips",
            &format!("the verdict changed {flips} times, and the true class {changes} times"),
        );
    }
    if rare && models[0].promise.is_none() && judged.auc.is_some() {
        let budgets = [0.001, 0.01, 0.05]
            .into_iter()
            .filter(|budget| budget * judged.classes[0] as f64 >= 1.0);
        let choice = |budget: f64| {
            format!("{} at {budget}", judged.recall_at(budget).map_or("-".into(), text::percent))
        };
        let choices: Vec<String> = budgets.map(choice).collect();
        if !choices.is_empty() {
            page.line(format_args!(
                "  Recall at other thresholds (--false-alarm): {}",
                choices.join(", ")
            ));
        }
    }
}

fn confusion(page: &mut Page, model: &ModelSummary, metrics: &Metrics) {
    const MOST_CLASSES: usize = 12;
    let (table, is_named) = (metrics.table(), model.label.form == Form::Named);
    let names = |most| model.classes.iter().map(move |class| shortened(class, most));
    let mut rows = vec![row([""])];
    rows.extend(names(24).map(|class| vec![format!("actual {class}")]));
    if is_named {
        let recalls = metrics.recalls.iter().map(|recall| recall.map_or("-".into(), text::percent));
        rows.iter_mut()
            .zip(["recall".into()].into_iter().chain(recalls))
            .for_each(|(row, cell)| row.push(cell));
    }
    if table.len() <= MOST_CLASSES {
        let is_roomy = table.len() <= 3;
        let heading = |class| if is_roomy { format!("predicted {class}") } else { class };
        rows[0].extend(
            names(if is_roomy { 48 / table.len() } else { 58 / table.len() - 1 }).map(heading),
        );
        rows[0][0] = if is_roomy { "" } else { "predicted:" }.into();
        for (row, verdicts) in rows[1..].iter_mut().zip(&table) {
            row.extend(verdicts.iter().map(|&count| text::count(count)));
        }
        page.table(&rows, |column| column == 0);
    } else {
        let mut classes: Vec<(f64, String)> = metrics
            .recalls
            .iter()
            .zip(names(24))
            .filter_map(|(recall, name)| Some(((*recall)?, name)))
            .collect();
        classes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let spelt =
            classes.iter().map(|(recall, name)| format!("{name} {}", text::percent(*recall)));
        page.note("Recall", &format!("lowest first: {}", listed(spelt, 2 * MOST_CLASSES)));
    }
    let pairs = confused_pairs(model.classes, metrics);
    if is_named && !pairs.is_empty() {
        page.note("Confused", &pairs.join(", "));
    }
}
