//! A labelled file, read once and split into rows to fit on, to calibrate on and to test on.

mod latest;
mod sample;
mod split;
mod store;

use std::borrow::Cow;

use anyhow::{Context, Result, bail};
pub use latest::DateOrder;
use rayon::prelude::*;
pub use sample::Sample;
pub use split::Holdout;
use store::{Spill, Store};

use crate::read::{Format, Reader};
use crate::schema::{self, Binding, Choices, Input, LeftOut, Plan, Schema, Survey, Tallies};
use crate::table::{Bits, Frame};
use crate::text;

/// Which of a frame's rows serve what. A row with no label is in none of them.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub positive: Bits,
    pub train: Bits,
    pub calibration: Bits,
    pub test: Bits,
}

impl Part {
    /// 1 for a positive training row, −1 for a negative one, and 0 for the rest.
    pub fn signs(&self, rows: usize) -> Vec<f32> {
        let words = self.train.0.iter().zip(&self.positive.0);
        let mut signs = vec![0.0; rows];
        for (signs, (train, positive)) in signs.chunks_mut(64).zip(words) {
            for (bit, sign) in signs.iter_mut().enumerate() {
                *sign = ((train >> bit & 1) as i32 * (2 * (positive >> bit & 1) as i32 - 1)) as f32;
            }
        }
        signs
    }
}

/// What the summary says of the file.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct Facts {
    pub file: String,
    pub rows: usize,
    /// The negative and the positive rows.
    pub classes: [usize; 2],
    pub train_rows: usize,
    pub calibration_rows: usize,
    pub test_rows: usize,
    pub unlabelled_rows: usize,
    pub unscored_rows: usize,
    pub title_lines: usize,
    pub left_out: Vec<LeftOut>,
    pub missing: Vec<(String, u64)>,
    /// With `--like`, each input that has levels which the earlier model lacks, and in how many rows.
    pub unseen: Vec<(String, u64)>,
    pub holdout: Holdout,
    /// A header and the first rows, as they were understood.
    #[serde(skip)]
    pub first_rows: Vec<Vec<String>>,
}

enum Frames {
    Held(Vec<Frame>),
    Spilled(Spill),
}

pub struct Dataset {
    pub facts: Facts,
    pub parts: Vec<Part>,
    binding: Binding,
    frames: Frames,
}

/// How to read and split a file.
#[derive(Debug, Clone)]
pub struct Intake {
    pub choices: Choices,
    /// The inputs of an earlier model, to use in place of inferred ones.
    pub inputs: Option<Vec<Input>>,
    pub holdout: f64,
    pub dates: Option<DateOrder>,
    pub memory: usize,
    pub seed: u64,
}

impl Dataset {
    pub fn read(reader: Reader, intake: &Intake) -> Result<Self> {
        let (file, layout) = (reader.name.clone(), reader.layout.clone());
        let mut choices = intake.choices.clone();
        if let Some(inputs) = intake.inputs.as_ref().filter(|_| layout.format != Format::Svmlight) {
            choices.features = inputs.iter().map(|input| input.name.clone()).collect();
            choices.categorical = inputs
                .iter()
                .filter(|i| !i.kind.levels().is_empty())
                .map(|i| i.name.clone())
                .collect();
        }
        let plan = Plan::new(&layout, &choices).with_context(|| file.clone())?;
        let (mut survey, mut store) = (Survey::new(layout.names.len()), Store::new(intake.memory));
        reader.each_block(
            &plan.modes,
            |block| Ok(Tallies::of(block)),
            |mut block, tallies| {
                survey.add(&mut block, tallies, &plan)?;
                store.push(block.parsed.raw)
            },
        )?;
        let assemble = || {
            let inferred =
                schema::infer(&layout, &plan, &survey, &choices, intake.inputs.as_deref())?;
            let binding = Binding::new(inferred.schema, &layout, true)?;
            let labels = (0..store.len())
                .into_par_iter()
                .map(|index| store.with(index, |raw| binding.labels(raw)));
            let part = |labels: schema::Labels| {
                let none = labels.labelled.without(&labels.labelled);
                Part {
                    positive: labels.positive,
                    train: labels.labelled,
                    calibration: none.clone(),
                    test: none,
                }
            };
            let mut parts = labels.map(|labels| labels.map(part)).collect::<Result<Vec<_>>>()?;
            let counts = class_counts(&parts, |part| &part.train);
            if let Some(class) = counts.iter().position(|&count| count == 0) {
                let label = &binding.schema.target;
                bail!(
                    "column {} holds only one class: no row is {}",
                    text::quoted(&label.column),
                    text::quoted(&label.classes[class])
                );
            }
            let facts = Facts {
                file: file.clone(),
                rows: survey.rows,
                unlabelled_rows: survey.rows - counts[0] - counts[1],
                title_lines: layout.title_lines,
                left_out: inferred.left_out,
                missing: inferred.missing,
                unseen: inferred.unseen,
                holdout: split::hold_out(&mut parts, &store, plan.clock.as_ref(), intake)?,
                classes: counts,
                ..Facts::default()
            };
            let frames = match store.spill {
                Some(spill) => Frames::Spilled(spill),
                None => Frames::Held(
                    store
                        .held
                        .into_par_iter()
                        .map(|raw| frame(&binding, raw))
                        .collect::<Result<_>>()?,
                ),
            };
            Ok(Self { facts, parts, binding, frames })
        };
        assemble().with_context(|| file.clone())
    }

    pub fn schema(&self) -> &Schema {
        &self.binding.schema
    }

    /// The negative and the positive rows that `chosen` picks.
    pub fn counts(&self, chosen: fn(&Part) -> &Bits) -> [usize; 2] {
        class_counts(&self.parts, chosen)
    }

    /// The facts, with the split as it now stands and the first rows.
    pub fn described(&self) -> Result<Facts> {
        const SHOWN_INPUTS: usize = 50;
        let (frame, part, schema) = (self.frame(0)?, &self.parts[0], self.schema());
        let inputs = || schema.inputs.iter().take(SHOWN_INPUTS);
        let spelt = |row: usize| {
            let labelled = part.train.get(row) || part.test.get(row) || part.calibration.get(row);
            let label = if labelled {
                &schema.target.classes[usize::from(part.positive.get(row))]
            } else {
                "(blank)"
            };
            inputs()
                .zip(frame.row(row))
                .map(|(input, reading)| input.spell(reading))
                .chain([label.into()])
                .collect()
        };
        let header =
            inputs().map(|input| &input.name).chain([&schema.target.column]).cloned().collect();
        let rows = |chosen| self.counts(chosen).iter().sum();
        Ok(Facts {
            train_rows: rows(|part| &part.train),
            calibration_rows: rows(|part| &part.calibration),
            test_rows: rows(|part| &part.test),
            first_rows: [header].into_iter().chain((0..frame.rows.min(3)).map(spelt)).collect(),
            ..self.facts.clone()
        })
    }

    pub fn frame(&self, index: usize) -> Result<Cow<'_, Frame>> {
        Ok(match &self.frames {
            Frames::Held(frames) => Cow::Borrowed(&frames[index]),
            Frames::Spilled(spill) => Cow::Owned(frame(&self.binding, spill.get(index)?)?),
        })
    }

    /// Runs `work` on every frame in parallel, and `merge` on the results in order, so that sums
    /// do not depend on the thread count.
    pub fn fold<T: Send>(
        &self,
        work: impl Fn(&Frame, usize) -> T + Sync,
        mut merge: impl FnMut(T),
    ) -> Result<()> {
        const AT_ONCE: usize = 32;
        for start in (0..self.parts.len()).step_by(AT_ONCE) {
            let indices =
                (start..self.parts.len().min(start + AT_ONCE)).into_par_iter().with_max_len(1);
            let results = indices.map(|index| Ok(work(&*self.frame(index)?, index)));
            results.collect::<Result<Vec<T>>>()?.into_iter().for_each(&mut merge);
        }
        Ok(())
    }
}

fn frame(binding: &Binding, raw: crate::read::Raw) -> Result<Frame> {
    let bound = binding.readings(raw);
    match bound.faults.into_values().next() {
        Some(fault) => bail!(fault),
        None => Ok(bound.frame),
    }
}

fn class_counts(parts: &[Part], chosen: fn(&Part) -> &Bits) -> [usize; 2] {
    let positives = parts.iter().map(|part| chosen(part).and(&part.positive).count()).sum();
    [parts.iter().map(|part| chosen(part).count()).sum::<usize>() - positives, positives]
}
