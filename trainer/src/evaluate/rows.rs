//! A model's figures on rows that it classifies one by one.

use anyhow::Result;
use serde::Serialize;

use super::clusters::{Dependence, stretch};
use super::tally::{Scored, Tally};
use super::{Feed, Metrics, Rows, Totals, streams};
use crate::dataset::{Dataset, Holdout, Role};
use crate::model::{Device, Saved};
use crate::schema::Form;
use crate::table::{Bits, Frame};

/// This leaves eight in a test of a fifth of the rows.
const STRETCHES: usize = 40;

/// What the rows of a data set depend on, and the ids that say so.
fn dependence(data: &Dataset, role: Role) -> (Dependence, Vec<u32>) {
    let structure = &data.structure;
    match (&structure.groups, &data.facts.holdout) {
        (Some((_, ids)), _) if data.facts.too_few_groups.is_none() => {
            (Dependence::ById, ids.clone())
        }
        (Some((_, ids)), Holdout::Groups(_)) => (Dependence::ById, ids.clone()),
        (_, Holdout::Stratified)
            if role == Role::Test && 100 * structure.copies.len() > structure.classes.len() =>
        {
            (Dependence::ById, structure.units(&structure.classes).ids)
        }
        // One healthy log is one run, so its stretches stand in.
        _ if data.schema.target.form == Form::Anomaly && data.facts.log.recordings <= 1 => {
            let rows = structure.classes.len();
            let stretches = (0..rows).map(|row| (row * STRETCHES / rows) as u32).collect();
            (if structure.is_stream { Dependence::InRuns } else { Dependence::Unknown }, stretches)
        }
        _ if structure.is_stream => (Dependence::InRuns, structure.recordings.clone()),
        _ => (Dependence::Unknown, structure.recordings.clone()),
    }
}

/// A model's metrics on the rows that have `role`, if there are any.
pub fn on_rows(data: &Dataset, saved: &Saved, role: Role) -> Result<Option<Metrics>> {
    if !data.roles.contains(&role) {
        return Ok(None);
    }
    let (target, (dependence, ids)) = (&data.schema.target, dependence(data, role));
    if saved.model.is_stream() {
        return streams::on_rows(data, saved, role, dependence, &ids);
    }
    let device = saved.device();
    let score = |frame: &Frame, index: usize| {
        let (classes, ids) = (data.classes(index), ids.get(data.frames.span(index)).unwrap_or(&[]));
        let mut scored = Scored::new(target);
        device.each_answer(frame, &data.rows(index, role), |row, answer| {
            scored.add(ids.get(row).copied().unwrap_or(0), classes[row], answer.ok());
        });
        scored
    };
    let mut tally = Tally::new(target, dependence);
    data.frames.fold(score, |scored| tally.add(scored))?;
    Ok(tally.metrics())
}

/// Each model's metrics on labelled files. `groups` has each file's, if they are known.
pub fn on_files(
    feed: Feed,
    models: &[Saved],
    groups: &[u32],
) -> Result<(Vec<Option<Metrics>>, Totals)> {
    if models[0].model.is_stream() {
        return streams::on_files(feed, models, groups);
    }
    let target = &models[0].schema().target;
    let devices: Vec<Device> = models.iter().map(Saved::device).collect();
    let dependence = if groups.is_empty() { Dependence::Unknown } else { Dependence::ById };
    let mut tallies: Vec<Tally> = models.iter().map(|_| Tally::new(target, dependence)).collect();
    let is_one_log = feed.is_one_log();
    let score = |rows: &mut Rows| {
        let (usable, files, mut refused) = (rows.usable(), rows.file_of_each(), Vec::new());
        let score_with = |device: &Device| {
            let mut scored = Scored::new(target);
            device.each_answer(&rows.frame, &usable, |row, answer| {
                let id = match groups.get(files[row] as usize) {
                    Some(&group) => group,
                    None if is_one_log => stretch(files[row], rows.first_line + row),
                    None => files[row],
                };
                refused.extend(answer.err().map(|error| (row, error)));
                scored.add(id, rows.classes[row], answer.ok());
            });
            scored
        };
        let scored: Vec<Scored> = devices.iter().map(score_with).collect();
        refused.into_iter().for_each(|(row, error)| rows.refuse(row, error));
        scored
    };
    let totals = feed.each(score, |_, scored| {
        tallies.iter_mut().zip(scored).for_each(|(tally, scored)| tally.add(scored));
        Ok(())
    })?;
    Ok((tallies.into_iter().map(Tally::metrics).collect(), totals))
}

/// How a fixed-point model differs from the float one, over every row.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Rounding {
    pub largest_probability_error: f32,
    pub changed_decisions: usize,
    pub refused_rows: usize,
}

impl Rounding {
    fn add(&mut self, error: f32, changed: usize, refused: usize) {
        self.largest_probability_error = self.largest_probability_error.max(error);
        self.changed_decisions += changed;
        self.refused_rows += refused;
    }
}

pub fn rounding(data: &Dataset, fixed: &Device, float: &Device) -> Result<Rounding> {
    let of_frame = |frame: &Frame, _| {
        let mut found = Rounding::default();
        fixed.each_row(frame, &Bits::all(frame.rows), |_, readings| {
            match (fixed.predict(readings), float.predict(readings)) {
                (Ok(a), Ok(b)) => found.add(
                    (a.chance_of(1) - b.chance_of(1)).abs(),
                    (a.class != b.class).into(),
                    0,
                ),
                _ => found.add(0.0, 0, 1),
            }
        });
        found
    };
    let mut total = Rounding::default();
    data.frames.fold(of_frame, |part| {
        total.add(part.largest_probability_error, part.changed_decisions, part.refused_rows)
    })?;
    Ok(total)
}
