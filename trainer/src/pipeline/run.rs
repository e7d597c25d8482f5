//! One data set: read, fitted, and measured on the bytes that are written.

use anyhow::{Context, Result};

use crate::dataset::{Dataset, Holdout, Intake};
use crate::evaluate::{self, Metrics, Stream};
use crate::fit::{self, Finished, Options};
use crate::model::{Device, Readings, Saved, wire};
use crate::read::Reader;
use crate::summary::{ModelSummary, Summary};
use crate::{progress, text};

/// Rows to fit on, and what came of them.
pub struct Run {
    data: Dataset,
    test: Option<Stream>,
    models: Vec<Finished>,
    /// The inputs that alone predict the label.
    pub giveaways: Vec<String>,
    /// Readings for the summary to classify.
    pub example: Option<Vec<f32>>,
}

/// Joins the runs' models into one file, and hands it to `deliver` with their summaries.
pub fn assemble(runs: Vec<Run>, deliver: impl FnOnce(&[u8], &Summary) -> Result<()>) -> Result<()> {
    progress::stage("measuring");
    let file = wire::join(runs.iter().flat_map(|run| &run.models).map(|model| &model.file[..]));
    let saved = Saved::all(&file)?;
    let mut models = Vec::new();
    for run in runs {
        let own = &saved[models.len()..][..run.models.len()];
        models.extend(run.summarise(own)?);
    }
    deliver(&file, &Summary { models })
}

impl Run {
    pub fn new(
        reader: Reader,
        test: Option<Reader>,
        intake: &Intake,
        options: &Options,
    ) -> Result<Self> {
        progress::stage("reading");
        let holdout = if test.is_some() { 0.0 } else { intake.holdout };
        let mut data = Dataset::read(reader, &Intake { holdout, ..intake.clone() })?;
        let test = test.map(|reader| Stream::new(reader, data.schema(), true, true)).transpose()?;
        let fits = fit::fit(&mut data, options).with_context(|| data.facts.file.clone())?;
        Ok(Self { data, test, models: fits.models, giveaways: fits.giveaways, example: None })
    }

    fn summarise(self, saved: &[Saved]) -> Result<Vec<ModelSummary<'_>>> {
        let data = &self.data;
        let devices: Vec<Device> = saved.iter().map(Saved::device).collect();
        let mut facts = data.described()?;
        let tests: Vec<Option<Metrics>> = match self.test {
            None => {
                let on_held_rows = |device| evaluate::on_rows(data, device, |part| &part.test);
                devices.iter().map(on_held_rows).collect::<Result<_>>()?
            }
            Some(stream) => {
                facts.holdout = Holdout::File(stream.name().into());
                let (tests, totals) = evaluate::on_file(stream, &devices)?;
                facts.test_rows = totals.rows - totals.unlabelled - totals.unscored;
                facts.unlabelled_rows += totals.unlabelled;
                facts.unscored_rows += totals.unscored;
                tests
            }
        };
        let mut summaries = Vec::new();
        for ((saved, finished), test) in saved.iter().zip(self.models).zip(tests) {
            let device = saved.device();
            let (train, base) = rayon::join(
                || evaluate::on_rows(data, &device, |part| &part.train),
                || ModelSummary::new(saved),
            );
            let twin = finished.float_twin.as_deref().map(Device::load).transpose()?;
            let fixed_point = twin.map(|float| evaluate::rounding(data, &device, &float));
            let example = self.example.as_ref().map(|readings| classify(saved, readings));
            summaries.push(ModelSummary {
                training: Some(finished.training),
                data: Some(facts.clone()),
                train: train?,
                test,
                fixed_point: fixed_point.transpose()?,
                example: example.transpose()?,
                ..base
            });
        }
        // Handing a large table back to the allocator would only delay the exit.
        std::mem::forget(self.data);
        Ok(summaries)
    }
}

/// An item and its verdict, in words.
fn classify(saved: &Saved, readings: &[f32]) -> Result<String> {
    let answer = saved.device().predict(Readings::Floats(readings))?;
    let schema = saved.schema();
    let spelt = schema.inputs.iter().zip(readings).map(|(input, &reading)| input.spell(reading));
    Ok(format!(
        "{} gives {} = {} (score {}, probability {:.3})",
        spelt.collect::<Vec<_>>().join(","),
        schema.target.column,
        schema.target.classes[usize::from(answer.positive)],
        text::number(answer.score.into(), 4),
        answer.probability
    ))
}
