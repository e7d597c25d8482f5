//! `trainer eval`.

use std::path::Path;

use anyhow::{Result, bail};

use super::args::{Job, Shown};
use crate::dataset::Facts;
use crate::summary::{ModelSummary, Summary};
use crate::{evaluate, output, recording};

pub fn run(job: &Job, shown: &Shown) -> Result<()> {
    let mut models = job.model.open_all()?;
    let files = job.files(&models[0])?;
    let inputs: Vec<&Path> = files.paths().chain([&*job.model.path]).collect();
    output::check(shown.report.as_deref().as_slice(), &inputs, shown.overwrite.force)?;
    // Only the report has room for a second model, and only one that takes the same inputs.
    let are_alike = models.iter().all(|model| model.schema() == models[0].schema());
    models.truncate(if shown.report.is_some() && are_alike { 2 } else { 1 });

    let (metrics, totals) = evaluate::on_files(job.feed(&files, &models[0], true)?, &models, &[])?;
    let Some(primary) = &metrics[0] else {
        bail!("{} has no labelled row that can be scored", files.name);
    };
    let facts = Facts {
        log: recording::Facts {
            file: files.name.clone(),
            files: files.sources.len(),
            passed_over: files.strays.clone(),
            rows: totals.rows,
            ..Default::default()
        },
        classes: primary.classes.clone(),
        hop: models[0].model.windows.as_ref().map(|windowing| windowing.hop()),
        unlabelled_rows: totals.unlabelled,
        unscored_rows: totals.unscored,
        ..Facts::default()
    };
    let summarise = |(saved, test)| ModelSummary {
        data: Some(facts.clone()),
        test,
        ..ModelSummary::new(saved)
    };
    let summary = Summary { models: models.iter().zip(metrics).map(summarise).collect() };
    super::deliver(&summary, shown, &job.model.path, None, None)?;
    super::check_all_scored(totals.unscored)
}
