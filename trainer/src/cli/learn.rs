//! `trainer learn`.

use std::path::Path;

use anyhow::{Context, Result};
use infer_core::format::Kind;
use infer_core::{Arithmetic, Fixed, Float, Learner, Lesson};

use super::args::Job;
use crate::model::{Saved, wire};
use crate::{on_row, output, text};

pub fn run(job: &Job, out: &Path) -> Result<()> {
    output::check(&[out], &[&job.data])?;
    let saved = job.model.open()?;
    if saved.model.fixed {
        replay::<Fixed>(job, &saved, out)
    } else {
        replay::<Float>(job, &saved, out)
    }
}

fn replay<A: Arithmetic + Send>(job: &Job, saved: &Saved, out: &Path) -> Result<()> {
    let mut learner = Learner::<_, A>::new(saved.bare.clone())
        .with_context(|| job.model.path.display().to_string())?;
    let (device, [mut learned, mut known, mut wild]) = (saved.device(), [0; 3]);
    let totals = job.stream(saved, true)?.each(
        |_| (),
        |rows, ()| {
            let mut refused = Vec::new();
            device.each_row(&rows.frame, &rows.usable(), |at, readings| {
                match on_row!(readings, row => learner.learn_row(row, rows.labels.positive.get(at)))
                {
                    Ok(Lesson::Learned) => learned += 1,
                    Ok(Lesson::Known) => known += 1,
                    Ok(Lesson::Wild) => wild += 1,
                    Err(error) => refused.push((at, error)),
                }
            });
            refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
            Ok(())
        },
    )?;
    let bare = learner.save().to_vec();
    output::write(out, &if saved.named { wire::with_notes(&bare, &saved.notes)? } else { bare })?;
    let others = [
        (known, "called for no change"),
        (wild, "had a wild reading"),
        (totals.unlabelled, "had no label"),
    ];
    let others: String = others
        .iter()
        .filter(|other| other.0 > 0)
        .map(|&(count, what)| format!(", {} {what}", text::count(count)))
        .collect();
    let lapse =
        saved.notes.promise.as_ref().map_or(String::new(), |promise| {
            format!("The threshold no longer promises {promise}.\n")
        });
    let uncalibrated = if saved.model.kind == Kind::Winnow && learned > 0 {
        "Winnow's probabilities are no longer calibrated.\n"
    } else {
        ""
    };
    super::print(&format!(
        "Of {}, {} changed the model{others}. Wrote {}.\n{lapse}{uncalibrated}",
        text::counted(totals.rows, "row"),
        text::count(learned),
        out.display()
    ))?;
    super::check_all_scored(totals.unscored)
}
