//! Labelled rows, split into those to fit on, to set a threshold on and to test on.

mod chronology;
mod folds;
mod frames;
mod likeness;
mod sample;
mod split;
mod units;
pub mod wild;

use anyhow::{Result, bail};
pub use folds::Dealt;
pub use frames::Frames;
pub use sample::Sample;
use serde::Serialize;
pub use split::{Chronology, Holdout, Role};
pub use units::{Level, Structure, Units, count_classes};

use crate::recording::{self, Intake, Log};
use crate::schema::{Form, Schema, UNLABELLED};
use crate::table::Bits;
use crate::text::quoted;

/// Which of a frame's rows serve what. A row with no label is in none of them.
#[derive(Debug, Clone, Default)]
pub struct Part {
    /// The rows of class 1.
    pub positive: Bits,
    pub train: Bits,
}

impl Part {
    /// 1 for a positive training row, −1 for a negative one, and 0 for the rest.
    pub fn signs(&self, rows: usize) -> Vec<f32> {
        let words = self.train.0.iter().zip(&self.positive.0);
        let mut signs = vec![0.0; rows];
        for (signs, (train, positive)) in signs.chunks_mut(64).zip(words) {
            for (bit, sign) in signs.iter_mut().enumerate() {
                let (is_train, is_positive) =
                    ((train >> bit & 1) as i32, (positive >> bit & 1) as i32);
                *sign = (is_train * (2 * is_positive - 1)) as f32;
            }
        }
        signs
    }
}

/// What the summary says of the data.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Facts {
    #[serde(flatten)]
    pub log: recording::Facts,
    /// Each class's rows, and its recordings.
    pub classes: Vec<usize>,
    pub class_recordings: Vec<usize>,
    /// The samples from one window to the next.
    #[serde(skip)]
    pub hop: Option<usize>,
    /// These three count windows, where the model has them.
    pub train_rows: usize,
    pub calibration_rows: usize,
    pub test_rows: usize,
    pub unlabelled_rows: usize,
    pub unscored_rows: usize,
    pub repeated_rows: usize,
    pub wild: Vec<wild::Wild>,
    pub holdout: Holdout,
    /// What validation holds out whole: rows, runs, recordings or groups.
    pub folds: &'static str,
    /// What tells groups apart, where there were too few of them for the test or the folds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub too_few_groups: Option<String>,
    /// A header and the first rows, as they were understood.
    #[serde(skip)]
    pub first_rows: Vec<Vec<String>>,
}

pub struct Dataset {
    pub schema: Schema,
    pub facts: Facts,
    pub frames: Frames,
    pub structure: Structure,
    pub roles: Vec<Role>,
    pub parts: Vec<Part>,
}

impl Structure {
    /// What files, groups and labels say of a log's rows.
    pub fn of(log: &Log, is_stream: bool) -> Result<Self> {
        let rows = || 0..log.facts.rows;
        let recordings = log.recordings(is_stream);
        Ok(Self {
            classes: log.classes()?,
            class_count: log.schema().target.classes.len(),
            groups: log.groups.as_ref().map(|groups| (groups.by.clone(), groups.spans.at(rows()))),
            recordings: if recordings.ids > 1 { recordings.at(rows()) } else { Vec::new() },
            is_stream,
            unbroken: if is_stream { recordings.at(rows()) } else { Vec::new() },
            ..Self::default()
        })
    }

    /// Splits the rows, and says so in `facts`. Anomalies are only ever tested on.
    pub fn split(
        &self,
        form: Form,
        chronology: Option<&Chronology>,
        intake: &Intake,
        facts: &mut Facts,
    ) -> Result<Vec<Role>> {
        let role = |&class: &u8| match class {
            UNLABELLED => Role::Unused,
            1 if form == Form::Anomaly => Role::Test,
            _ => Role::Train,
        };
        let mut roles: Vec<Role> = self.classes.iter().map(role).collect();
        facts.holdout = self.hold_out(&mut roles, chronology, intake.holdout, intake.seed)?;
        Ok(roles)
    }
}

impl Facts {
    /// Counts each class's rows and recordings, and refuses a class that has none.
    pub fn of(log: &Log) -> Result<Self> {
        let target = &log.schema().target;
        let (classes, class_recordings) = log.class_sizes()?;
        let needed = if target.form == Form::Anomaly { 1 } else { classes.len() };
        if let Some(class) = classes[..needed].iter().position(|&rows| rows == 0) {
            bail!(
                "no row has the class {}, so there is nothing to learn it from",
                quoted(&target.classes[class])
            );
        }
        Ok(Self {
            log: log.facts.clone(),
            unlabelled_rows: log.facts.rows - classes.iter().sum::<usize>(),
            classes,
            class_recordings,
            first_rows: log.first_rows()?,
            ..Self::default()
        })
    }
}

impl Dataset {
    /// A log's rows as they are. Unless it `validates`, and with no test part, nothing is split.
    pub fn of_rows(log: Log, intake: &Intake, validates: bool, is_stream: bool) -> Result<Self> {
        let (mut facts, mut structure) = (Facts::of(&log)?, Structure::of(&log, is_stream)?);
        let chronology = (intake.holdout > 0.0)
            .then(|| chronology::of(&log, intake.dates))
            .transpose()?
            .flatten();
        let schema = log.schema().clone();
        let frames = Frames::new(log.binding, log.store)?;
        let alike = |classes: &[u8]| {
            let input = likeness::alike_input(&frames, classes)?;
            anyhow::Ok(input.map(|input| schema.inputs[input].name.clone()))
        };
        if !is_stream && (validates || intake.holdout > 0.0) {
            structure.copies = likeness::copies(&frames, &structure.classes)?;
            facts.repeated_rows = structure.copies.len();
            structure.alike = if chronology.is_none() { alike(&structure.classes)? } else { None };
        }
        let roles = structure.split(schema.target.form, chronology.as_ref(), intake, &mut facts)?;
        // Where a clock has settled the test rows, they need have no say in the folds.
        if validates && chronology.is_some() {
            structure.alike = alike(&structure.classes_in(&roles, Role::Train))?;
        }
        Ok(Self::new(schema, facts, frames, structure, roles))
    }

    pub fn new(
        schema: Schema,
        mut facts: Facts,
        frames: Frames,
        structure: Structure,
        roles: Vec<Role>,
    ) -> Self {
        let level = structure.units(&structure.classes_in(&roles, Role::Train)).level;
        facts.folds = match level {
            Level::Rows => "rows",
            Level::Runs => "runs",
            Level::Recordings => "recordings",
            Level::Groups => "groups",
        };
        facts.too_few_groups = structure
            .groups
            .as_ref()
            .filter(|_| level != Level::Groups)
            .map(|groups| groups.0.clone());
        let mut data =
            Self { schema, facts, frames, structure, roles: Vec::new(), parts: Vec::new() };
        data.set_roles(roles);
        data
    }

    pub fn set_roles(&mut self, roles: Vec<Role>) {
        self.roles = roles;
        let part = |index: usize| Part {
            positive: Bits::matching(self.classes(index), |class| class == 1),
            train: self.rows(index, Role::Train),
        };
        self.parts = (0..self.frames.len()).map(part).collect();
        let rows = |role| self.counts(role).iter().sum();
        let counts = [Role::Train, Role::Calibration, Role::Test].map(rows);
        [self.facts.train_rows, self.facts.calibration_rows, self.facts.test_rows] = counts;
    }

    /// Sets about `share` of the training rows aside, in place of any that were before.
    pub fn calibrate_on(&mut self, share: f64, seed: u64) {
        let mut roles = std::mem::take(&mut self.roles);
        roles
            .iter_mut()
            .filter(|role| **role == Role::Calibration)
            .for_each(|role| *role = Role::Train);
        self.structure.calibrate(&mut roles, share, seed);
        self.set_roles(roles);
    }

    /// How often the model gives a verdict, where the rate is known.
    pub fn rows_a_second(&self) -> Option<f64> {
        Some(self.facts.log.rate.as_ref()?.hertz / self.facts.hop.unwrap_or(1) as f64)
    }

    /// Each class's rows in one role.
    pub fn counts(&self, role: Role) -> Vec<usize> {
        count_classes(&self.structure.classes_in(&self.roles, role), self.structure.class_count)
    }

    /// The classes of one frame's rows.
    pub fn classes(&self, index: usize) -> &[u8] {
        &self.structure.classes[self.frames.span(index)]
    }

    /// The rows of one frame that have `role`.
    pub fn rows(&self, index: usize, role: Role) -> Bits {
        Bits::matching(&self.roles[self.frames.span(index)], |has| has == role)
    }
}
