//! `trainer learn`.

use std::path::Path;

use anyhow::{Context, Result};
use infer_core::format::Kind;
use infer_core::{Arithmetic, Fixed, Float, Learner, Lesson};

use super::args::Job;
use crate::evaluate::{Feed, Rows, Totals};
use crate::model::{Saved, wire};
use crate::{on_row, output, text};

#[derive(Default)]
struct Lessons {
    learned: usize,
    known: usize,
    wild: usize,
}

pub fn run(job: &Job, out: &Path, force: bool) -> Result<()> {
    let saved = job.model.open()?;
    let files = job.files(&saved)?;
    let inputs: Vec<&Path> = files.paths().chain([&*job.model.path]).collect();
    output::check(&[out], &inputs, force)?;
    let replay = if saved.model.fixed { replay::<Fixed> } else { replay::<Float> };
    let (bare, lessons, totals) = replay(job, &saved, &|| job.feed(&files, &saved, true))?;
    let file = if saved.named { wire::with_notes(&bare, &saved.notes)? } else { bare };
    output::write(&[(out, &file)])?;

    let mut told = format!(
        "Of {}, {} changed the model",
        text::counted(totals.rows, "row"),
        text::count(lessons.learned)
    );
    let others = [
        (lessons.known, "called for no change"),
        (lessons.wild, "had a wild reading"),
        (totals.unlabelled, "had no label"),
    ];
    for (count, what) in others.into_iter().filter(|other| other.0 > 0) {
        told += &format!(", {} {what}", text::count(count));
    }
    told += &format!(". Wrote {}.\n", out.display());
    if let Some(promise) = saved.notes.promise.filter(|_| lessons.learned > 0) {
        told += &format!("The threshold no longer promises {promise}.\n");
    }
    if saved.model.kind == Kind::Winnow && lessons.learned > 0 {
        told += "Winnow's probabilities are no longer calibrated.\n";
    }
    super::print(&told)?;
    super::check_all_scored(totals.unscored)
}

/// Returns the model that has learned.
fn replay<'a, A: Arithmetic + Send>(
    job: &Job,
    saved: &Saved,
    feed: &dyn Fn() -> Result<Feed<'a>>,
) -> Result<(Vec<u8>, Lessons, Totals)> {
    let learner = Learner::<_, A>::new(saved.bare.clone());
    let mut learner = learner.with_context(|| job.model.path.display().to_string())?;
    let (device, mut lessons) = (saved.device(), Lessons::default());
    let learn = |rows: &mut Rows, ()| {
        let mut refused = Vec::new();
        device.each_row(&rows.frame, &rows.usable(), |at, readings| {
            match on_row!(readings, row => learner.learn_row(row, rows.classes[at] == 1)) {
                Ok(Lesson::Learned) => lessons.learned += 1,
                Ok(Lesson::Known) => lessons.known += 1,
                Ok(Lesson::Wild) => lessons.wild += 1,
                Err(error) => refused.push((at, error)),
            }
        });
        refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
        Ok(())
    };
    let totals = feed()?.each(|_| (), learn)?;
    Ok((learner.save().to_vec(), lessons, totals))
}
