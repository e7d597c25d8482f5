//! `trainer predict`.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use infer_core::After;

use super::args::Job;
use crate::evaluate::{Moment, Replay, Rows};
use crate::model::describe::{self, Described};
use crate::model::{Answer, Device, Readings, Saved};
use crate::schema::Form;
use crate::{progress, text};

/// `text` as a CSV cell that a spreadsheet will not take for a formula.
fn cell(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    let text = format!("{}{text}", if is_formula { "'" } else { "" });
    // Quoting for either separator keeps it one cell in any spreadsheet.
    if text.contains([',', ';', '"', '\n', '\r']) { text::csv_cell(&text) } else { text }
}

/// Spells a model's answers.
struct Printer<'a> {
    device: Device<'a>,
    classes: Vec<String>,
    /// With `--explain`.
    terms: Option<Vec<Described<'a>>>,
    has_alarm: bool,
    header: String,
    /// The line of a row that has no answer.
    empty: String,
}

impl<'a> Printer<'a> {
    fn new(saved: &'a Saved, explain: bool) -> Self {
        let target = &saved.schema().target;
        let mut columns: Vec<String> = ["class", "score", "probability"].map(String::from).into();
        let named = target.classes.iter().filter(|_| target.form == Form::Named);
        columns.extend(named.map(|class| cell(&format!("p_{class}"))));
        columns.extend(explain.then_some("reasons".into()));
        let has_alarm = matches!(saved.model.after, After::Alarm(_));
        columns.extend(has_alarm.then_some("alarm".into()));
        let place = if saved.model.windows.is_some() { "file,row," } else { "" };
        Self {
            has_alarm,
            device: saved.device(),
            classes: target.classes.iter().map(|class| cell(class)).collect(),
            terms: explain.then(|| describe::terms(saved)),
            header: format!("{place}{}\n", columns.join(",")),
            empty: ",".repeat(columns.len() - 1) + "\n",
        }
    }

    fn line(&self, answer: &Answer, readings: Readings, out: &mut String) {
        *out += &self.classes[usize::from(answer.class)];
        for number in [Some(answer.score), answer.probability]
            .into_iter()
            .chain(answer.chances.iter().copied().map(Some))
        {
            out.push(',');
            number.into_iter().for_each(|number| text::push_exact(out, number));
        }
        if let Some(terms) = &self.terms {
            let spell = |reason: infer_core::Reason| {
                let contribution = text::signed(reason.contribution.into(), 3);
                format!("{} ({contribution})", terms[reason.term as usize].name)
            };
            let reasons = self.device.reasons::<3>(readings).unwrap_or_default();
            out.extend([
                ",",
                &cell(&reasons.into_iter().map(spell).collect::<Vec<_>>().join(" | ")),
            ]);
        }
        if self.has_alarm {
            *out += if answer.alarm { ",1" } else { ",0" };
        }
        out.push('\n');
    }

    /// A line for each of a block's rows, be it sound, faulty or empty.
    fn lines(&self, rows: &mut Rows) -> String {
        let mut out = String::with_capacity(32 * rows.frame.rows);
        let place = |row: usize| row + rows.empties.partition_point(|&next| next <= row);
        let (mut written, mut refused) = (0, Vec::new());
        self.device.each_row(&rows.frame, &rows.sound(), |row, readings| {
            out.extend(std::iter::repeat_n(&*self.empty, place(row) - written));
            let result =
                self.device.predict(readings).map(|answer| self.line(&answer, readings, &mut out));
            written = place(row) + usize::from(result.is_ok());
            refused.extend(result.err().map(|error| (row, error)));
        });
        out += &self.empty.repeat(place(rows.frame.rows) - written);
        refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
        out
    }
}

pub fn run(job: &Job, explain: bool) -> Result<()> {
    let saved = job.model.open()?;
    let files = job.files(&saved)?;
    let (printer, feed) = (Printer::new(&saved, explain), job.feed(&files, &saved, false)?);
    let mut out = std::io::stdout();
    if out.is_terminal() {
        progress::finish();
    }
    out.write_all(printer.header.as_bytes())?;
    if saved.model.is_stream() {
        let names: Vec<String> = files.sources.iter().map(|source| cell(&source.name)).collect();
        let spell = |moment: Moment, lines: &mut String| {
            if saved.model.windows.is_some() {
                *lines += &format!("{},{},", names[moment.file], moment.row);
            }
            match moment.answer {
                Some((answer, readings)) => printer.line(&answer, readings, lines),
                None => *lines += &printer.empty,
            }
        };
        let (mut replay, mut lines) = (Replay::new(&saved), String::new());
        let print = |rows: &mut Rows, ()| {
            replay.block(rows, &mut |moment| spell(moment, &mut lines));
            Ok(out.write_all(std::mem::take(&mut lines).as_bytes())?)
        };
        let totals = feed.each(|_| (), print)?;
        replay.end(&mut |moment| spell(moment, &mut lines));
        out.write_all(lines.as_bytes())?;
        return super::check_all_scored(totals.unscored);
    }
    let print = |rows: &mut Rows, lines: String| {
        out.write_all(printer.empty.repeat(rows.earlier_empties).as_bytes())?;
        Ok(out.write_all(lines.as_bytes())?)
    };
    super::check_all_scored(feed.each(|rows| printer.lines(rows), print)?.unscored)
}
