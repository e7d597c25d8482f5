//! Each model in full, for review.

use super::layout::Page;
use super::terminal::{row, terms, title, winnowed};
use super::{ModelSummary, Summary};
use crate::schema::{Form, InputKind};
use crate::text::{self, listed};

pub fn inspection(summary: &Summary) -> String {
    let mut page = Page::default();
    for model in &summary.models {
        title(&mut page, model, &format!("; fingerprint {:#010x}", model.fingerprint));
        verdict(&mut page, model);
        let cost = model.worst_case_instructions;
        let [m0, m4f, rv32] = [cost.m0, cost.m4f, cost.rv32].map(text::count);
        page.note(
            "Cost",
            &format!(
                "at worst {m0} instructions on Cortex-M0, {m4f} on Cortex-M4F and {rv32} on RV32IMC"
            ),
        );
        let cost = model.exported_instructions;
        let [m0, m4f, rv32] = [cost.m0, cost.m4f, cost.rv32].map(text::count);
        let each = if model.window.is_some() { "sample" } else { "row" };
        page.note(
            "Exported",
            &format!("about {m0}, {m4f} and {rv32} instructions for each {each}, on f32 readings"),
        );
        model.stream_notes().iter().for_each(|(name, note)| page.note(name, note));
        if let Some(rows) = model.rows_learned {
            page.note(
                "Learnable",
                &format!("changed by {} so far", text::counted(rows as usize, "row")),
            );
        }
        if !model.limits.is_empty() {
            page.note("Wild", &model.limits.join(", "));
        }
        winnowed(&mut page, model, usize::MAX);
        page.line("");
        inputs(&mut page, model);
        if !model.features.is_empty() {
            let features = model
                .features
                .iter()
                .enumerate()
                .map(|(index, name)| row([&index.to_string(), name]));
            page.line(
                "\n  Terms read these features of the window, in the device's own whole numbers:",
            );
            page.table(&[vec![row(["#", "feature"])], features.collect()].concat(), |column| {
                column == 1
            });
        }
        if model.label.form == Form::Anomaly {
            page.line(
                "\n  The score is the distance to the nearest centre, with each input scaled so:",
            );
        } else if model.biases.is_empty() {
            let bias = text::number(model.bias, 6);
            page.line(format_args!(
                "\n  The score starts at {bias}, and each term adds its weight:"
            ));
        } else {
            let mut rows = vec![row(["#", "class", "score starts at"])];
            let classes = model.classes.iter().zip(&model.biases).enumerate();
            rows.extend(classes.map(|(index, (class, &bias))| {
                vec![index.to_string(), class.clone(), text::number(bias, 6)]
            }));
            page.line("");
            page.table(&rows, |column| column == 1);
            page.line("\n  Each term adds its weights to their classes' scores:");
        }
        terms(&mut page, &model.strongest(usize::MAX), 0, true);
    }
    page.0
}

fn verdict(page: &mut Page, model: &ModelSummary) {
    let ([negative, positive], column) = (
        model.label.sides(),
        if model.label.form == Form::Anomaly { "the class" } else { &model.label.column },
    );
    if model.label.form == Form::Named {
        return page.note(
            "Verdict",
            &format!("{column} is the class with the highest score; each point doubles its odds"),
        );
    }
    page.note(
        "Verdict",
        &format!(
            "{column} is {positive} when the score is above the threshold, and otherwise {negative}"
        ),
    );
    let note = match model.after {
        infer_core::After::Alarm(_) => " (for single verdicts; the promise is the alarm's)".into(),
        _ => model.threshold_note(),
    };
    page.note("Threshold", &(text::number(model.threshold, 8) + &note));
}

fn inputs(page: &mut Page, model: &ModelSummary) {
    let mut rows = vec![row(["#", "input", "reading"])];
    for (index, input) in model.inputs.iter().enumerate() {
        let code = |(code, level): (usize, &String)| format!("{code} for {level}");
        let reading = match &input.kind {
            InputKind::Category(levels) => listed(levels.iter().enumerate().map(code), usize::MAX),
            InputKind::Bit => "0 or 1".into(),
            InputKind::Number => "number".into(),
        };
        let optional = if input.optional { "; NaN when missing" } else { "" };
        rows.push(vec![index.to_string(), input.name.clone(), reading + optional]);
    }
    page.table(&rows, |column| column > 0);
}
