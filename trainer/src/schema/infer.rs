//! From a survey to a schema: the target, the inputs, and what is left out.

use std::collections::HashSet;

use anyhow::{Result, bail};
use infer_core::format::MAX_INPUTS;
use serde::Serialize;

use super::kind::Judged;
use super::survey::Profile;
use super::{Choices, Finder, Form, Input, InputKind, Plan, Schema, Survey, Use, label};
use crate::read::{Format, Hints, Layout, words};
use crate::text::{self, quoted};

#[derive(Debug, Clone, Serialize)]
pub struct LeftOut {
    pub name: String,
    pub reason: &'static str,
}

pub struct Inferred {
    pub schema: Schema,
    /// Each input's column; none for svmlight.
    pub columns: Vec<usize>,
    pub left_out: Vec<LeftOut>,
    /// Each input that has blanks, and how many.
    pub missing: Vec<(String, u64)>,
    /// Each given input whose column has other levels, and in how many rows.
    pub unseen: Vec<(String, u64)>,
}

/// The data, with every row seen.
pub struct Surveyed<'a> {
    pub layout: &'a Layout,
    pub plan: &'a Plan,
    pub survey: &'a Survey,
    pub choices: &'a Choices,
}

impl Surveyed<'_> {
    /// With an `earlier` schema, the columns' kinds are not judged: its inputs are used.
    pub fn infer(
        &self,
        label: usize,
        from_names: bool,
        earlier: Option<&Schema>,
        hints: &Hints,
    ) -> Result<Inferred> {
        let profile = &self.survey.columns[label];
        let mut target =
            label::target(&self.layout.names[label], profile, self.choices, from_names)?;
        if let Some(earlier) = earlier {
            target = target.like(&earlier.target)?;
        }
        let mut found = Inferred {
            schema: Schema { missing: hints.missing.clone(), ..Schema::new(target, Vec::new()) },
            columns: Vec::new(),
            left_out: Vec::new(),
            missing: Vec::new(),
            unseen: Vec::new(),
        };
        match (earlier, self.layout.format) {
            (Some(earlier), Format::Svmlight) => found.schema.inputs = earlier.inputs.clone(),
            (None, Format::Svmlight) => found.schema.inputs = self.sparse_inputs()?,
            (Some(earlier), _) => self.take_inputs(&earlier.inputs, &mut found)?,
            (None, _) => self.judge_inputs(label, &mut found)?,
        }
        let why =
            found.left_out.iter().map(|out| format!("{} ({})", quoted(&out.name), out.reason));
        match found.schema.inputs.len() {
            0 if found.left_out.is_empty() => {
                bail!("there is no column but the label; check the separator, or add readings")
            }
            0 => bail!(
                "no input is left after leaving out {}; choose some with --features",
                text::listed(why, 8)
            ),
            1..=MAX_INPUTS => Ok(found),
            _ => {
                bail!("there are over {MAX_INPUTS} inputs, the limit; leave some out with --ignore")
            }
        }
    }

    fn take_inputs(&self, inputs: &[Input], found: &mut Inferred) -> Result<()> {
        let finder = Finder::new(&self.layout.names);
        for input in inputs {
            let column = finder.find(&input.name)?;
            let profile = &self.survey.columns[column];
            let known: HashSet<String> =
                input.kind.levels().iter().map(|level| words::key(level)).collect();
            let others =
                profile.words.iter().filter(|(key, _)| !known.is_empty() && !known.contains(*key));
            let unseen = others.map(|(_, level)| level.count()).sum();
            found.unseen.extend((unseen > 0).then(|| (input.name.clone(), unseen)));
            found.add(input.clone(), column, profile);
        }
        Ok(())
    }

    fn judge_inputs(&self, label: usize, found: &mut Inferred) -> Result<()> {
        let Self { layout, plan, survey, .. } = *self;
        for (column, profile) in survey.columns.iter().enumerate() {
            let is_unused_class = column >= layout.nominal.len();
            if column == label || is_unused_class {
                continue;
            }
            let name = layout.names[column].clone();
            let judged = Judged {
                layout,
                survey,
                column,
                wanted: plan.uses[column] == Use::Wanted,
                // A reading that leaves its constant is the plainest anomaly.
                keeps_constants: found.schema.target.form == Form::Anomaly,
            };
            let kind = match plan.uses[column] {
                Use::Out(reason) => Err(reason),
                Use::Open | Use::Wanted => judged.kind(plan.categorical.contains(&column))?,
            };
            match kind {
                Ok(kind) => {
                    found.schema.target.position += usize::from(column < label);
                    found.add(Input { name, kind, optional: false }, column, profile);
                }
                Err(reason) => found.left_out.push(LeftOut { name, reason }),
            }
        }
        Ok(())
    }

    fn sparse_inputs(&self) -> Result<Vec<Input>> {
        let (first, last) = self.survey.indices;
        let names: Vec<String> = (first..=last).map(|index| format!("c{index}")).collect();
        let finder = Finder::new(&names);
        let wanted = finder.find_all(&self.choices.features, "--features")?;
        let unwanted = finder.find_all(&self.choices.ignore, "--ignore")?;
        let is_kept =
            |at: &usize| (wanted.is_empty() || wanted.contains(at)) && !unwanted.contains(at);
        let kind = if self.survey.weighted { InputKind::Number } else { InputKind::Bit };
        let kept = names.into_iter().enumerate().filter(|(at, _)| is_kept(at));
        Ok(kept.map(|(_, name)| Input { name, kind: kind.clone(), optional: false }).collect())
    }
}

impl Inferred {
    fn add(&mut self, mut input: Input, column: usize, profile: &Profile) {
        if profile.missing > 0 {
            input.optional = true;
            self.missing.push((input.name.clone(), profile.missing));
        }
        self.schema.inputs.push(input);
        self.columns.push(column);
    }
}
