//! A file's rows as a model's readings, a block at a time.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use infer_core::InputError;

use crate::progress;
use crate::read::Reader;
use crate::schema::{Binding, Finder, Labels, Schema};
use crate::table::{Bits, Frame};
use crate::text;

pub struct Stream {
    reader: Reader,
    binding: Binding,
    labelled: bool,
}

pub struct Rows<'a> {
    pub frame: Frame,
    /// With no label asked for, every row counts as labelled.
    pub labels: Labels,
    faults: BTreeMap<usize, String>,
    unknown: BTreeMap<(usize, String), usize>,
    schema: &'a Schema,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub rows: usize,
    pub unlabelled: usize,
    pub unscored: usize,
}

impl Rows<'_> {
    /// The rows that have a label and no known fault.
    pub fn usable(&self) -> Bits {
        self.labels.labelled.without(&Bits::from_rows(self.frame.rows, self.faults.keys().copied()))
    }

    /// Records that the device refused a row.
    pub fn refuse(&mut self, row: usize, error: InputError) {
        let column = |input: u16| text::quoted(&self.schema.inputs[usize::from(input)].name);
        let reason = match error {
            InputError::Missing { input } => {
                format!(
                    "column {}: it is blank, and training saw no blank there; fill it in, or train on rows that have some",
                    column(input)
                )
            }
            InputError::OutOfRange { input } => format!(
                "column {}: the reading is too large for the model's arithmetic",
                column(input)
            ),
            other => other.to_string(),
        };
        self.faults.insert(row, reason);
    }
}

impl Stream {
    /// `named` says whether the schema's names are real.
    pub fn new(reader: Reader, schema: &Schema, named: bool, labelled: bool) -> Result<Self> {
        let bind = || {
            let binding = Binding::new(schema.clone(), &reader.layout, named)?;
            if labelled && binding.label_column.is_none() {
                Finder::new(&reader.layout.names)
                    .find(&schema.target.column)
                    .context("the label is needed")?;
                bail!(
                    "there is no column for the label, {}; add it",
                    text::quoted(&schema.target.column)
                );
            }
            Ok(binding)
        };
        let binding = bind().with_context(|| reader.name.clone())?;
        if !named && reader.layout.has_header {
            progress::note(
                "note: this model has no names, so columns are taken in their order, and 1 is the positive class",
            );
        }
        Ok(Self { reader, binding, labelled })
    }

    pub fn name(&self) -> &str {
        &self.reader.name
    }

    /// Runs `prepare` on blocks in parallel and `finish` on them in order. Rows that cannot be
    /// scored, and levels that training never saw, are reported on standard error.
    pub fn each<T>(
        self,
        prepare: impl Fn(&mut Rows) -> T + Sync,
        mut finish: impl FnMut(&mut Rows, T) -> Result<()> + Send,
    ) -> Result<Totals> {
        let Self { reader, binding, labelled } = self;
        let (name, schema) = (reader.name.clone(), &binding.schema);
        let modes = binding.modes(reader.layout.names.len(), labelled);
        let (mut totals, mut unknown) =
            (Totals::default(), BTreeMap::<usize, (usize, Vec<String>)>::new());
        reader.each_block(
            &modes,
            |block| {
                let raw = std::mem::take(&mut block.parsed.raw);
                let labels = if labelled { binding.labels(&raw) } else { Labels { labelled: Bits::all(raw.rows), ..Labels::default() } };
                if let (Some(row), Some(column)) = (labels.stray, binding.label_column) {
                    let [negative, positive] = schema.target.sides().map(text::quoted);
                    let (name, cell) = (text::quoted(&schema.target.column), text::quoted(&block.spelling(row, column)));
                    bail!("line {}, column {name}: {cell} is neither {negative} nor {positive}; correct it or blank it", block.line(row));
                }
                let mut bound = binding.readings(raw);
                bound.faults.extend(block.parsed.faults.drain(..));
                let mut rows = Rows { frame: bound.frame, labels, faults: bound.faults, unknown: bound.unknown, schema };
                let prepared = prepare(&mut rows);
                Ok((rows, prepared))
            },
            |block, (mut rows, prepared)| {
                finish(&mut rows, prepared)?;
                let faults: Vec<String> = rows.faults.iter().map(|(&row, why)| format!("{name}: line {}: {why}", block.line(row))).collect();
                if !faults.is_empty() {
                    progress::note(faults.join("\n"));
                }
                totals.rows += rows.frame.rows;
                totals.unscored += faults.len();
                totals.unlabelled += rows.frame.rows - rows.usable().count() - faults.len();
                for ((input, level), count) in rows.unknown {
                    let (total, levels) = unknown.entry(input).or_default();
                    *total += count;
                    if levels.len() < 6 && !levels.contains(&text::quoted(&level)) {
                        levels.push(text::quoted(&level));
                    }
                }
                Ok(())
            },
        )?;
        for (input, (count, levels)) in unknown {
            progress::note(format!(
                "note: column {} has a level that training never saw in {} ({}); such a level counts as none of the known ones",
                text::quoted(&schema.inputs[input].name),
                crate::text::counted(count, "row"),
                levels.join(", ")
            ));
        }
        Ok(totals)
    }
}
