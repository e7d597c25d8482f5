//! `trainer predict`.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use csv_core::WriterBuilder;

use super::args::Job;
use crate::evaluate::Rows;
use crate::model::describe;
use crate::{progress, text};

/// `text` as a CSV cell that a spreadsheet will not take for a formula.
fn cell(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    let text = format!("{}{text}", if is_formula { "'" } else { "" });
    // Quoting for either separator keeps it one cell in any spreadsheet.
    let mut writer =
        WriterBuilder::new().delimiter(if text.contains(';') { b';' } else { b',' }).build();
    let mut quoted = vec![0; 2 * text.len() + 2];
    let (_, _, length) = writer.field(text.as_bytes(), &mut quoted);
    let closing = if length == 0 { 0 } else { writer.finish(&mut quoted[length..]).1 };
    String::from_utf8_lossy(&quoted[..length + closing]).into()
}

pub fn run(job: &Job, explain: bool) -> Result<()> {
    let saved = job.model.open()?;
    let (device, stream) = (saved.device(), job.stream(&saved, false)?);
    let classes = saved.schema().target.sides().map(cell);
    let terms = if explain { describe::terms(&saved) } else { Vec::new() };
    let (header, empty) = if explain {
        ("class,score,probability,reasons\n", ",,,\n")
    } else {
        ("class,score,probability\n", ",,\n")
    };
    let lines = |rows: &mut Rows| {
        let (mut lines, mut written, mut refused) =
            (String::with_capacity(32 * rows.frame.rows), 0, Vec::new());
        device.each_row(&rows.frame, &rows.usable(), |row, readings| {
            match device.predict(readings) {
                Err(error) => refused.push((row, error)),
                Ok(answer) => {
                    lines.extend(std::iter::repeat_n(
                        empty,
                        row - std::mem::replace(&mut written, row + 1),
                    ));
                    lines += &classes[usize::from(answer.positive)];
                    for number in [answer.score, answer.probability] {
                        lines.push(',');
                        text::push_exact(&mut lines, number);
                    }
                    if explain {
                        let reasons = device.reasons::<3>(readings).unwrap_or_default();
                        let spelt = reasons.iter().map(|reason| {
                            format!(
                                "{} ({})",
                                terms[reason.term as usize].name,
                                text::signed(reason.contribution.into(), 3)
                            )
                        });
                        lines.extend([",", &cell(&spelt.collect::<Vec<_>>().join(" | "))]);
                    }
                    lines.push('\n');
                }
            }
        });
        refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
        lines + &empty.repeat(rows.frame.rows - written)
    };
    let mut out = std::io::stdout();
    if out.is_terminal() {
        progress::finish();
    }
    out.write_all(header.as_bytes())?;
    let totals = stream.each(lines, |_, lines| Ok(out.write_all(lines.as_bytes())?))?;
    super::check_all_scored(totals.unscored)
}
