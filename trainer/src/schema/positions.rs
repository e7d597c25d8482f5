//! Where a new file has a model's inputs and label.

use anyhow::{Context, Result, bail};

use super::{Finder, Input, Judge, Schema};
use crate::read::{Layout, words};
use crate::table::Bits;
use crate::text::{self, quoted};

fn position(name: &str) -> Option<usize> {
    name.strip_prefix('c')?.parse().ok().filter(|&index| index <= crate::read::MAX_COLUMNS)
}

/// Each svmlight index's input, or `u32::MAX`.
pub fn by_index(inputs: &[Input]) -> Result<Vec<u32>> {
    let mut of_index = Vec::new();
    for (at, input) in inputs.iter().enumerate() {
        let index = position(&input.name)
            .filter(|&index| index >= of_index.len() && input.kind.levels().is_empty());
        let name = quoted(&input.name);
        let index = index.with_context(|| {
            format!("svmlight has no column names, so input {name} cannot be found; use a header")
        })?;
        of_index.resize(index, u32::MAX);
        of_index.push(at as u32);
    }
    Ok(of_index)
}

/// Each input's column, and the label's.
pub fn by_column(
    schema: &Schema,
    layout: &Layout,
    named: bool,
) -> Result<(Vec<usize>, Option<usize>)> {
    let (finder, width, count) =
        (Finder::new(&layout.names), layout.names.len(), schema.inputs.len());
    // Rows for a model of named files may carry their class in a column instead.
    let named_as_one =
        || super::plan::named_label(layout, true).filter(|_| schema.target.from_names);
    let label = finder.get(&schema.target.column).or_else(named_as_one);
    let all_but = |label: Option<usize>| {
        ((0..width).filter(|&column| Some(column) != label).collect(), label)
    };
    if !named {
        return match width.checked_sub(count) {
            Some(0) => Ok(all_but(None)),
            Some(1) => {
                let is_truth = |column: usize| {
                    layout.sampled(column).all(|cell| words::truth(&words::key(cell)).is_some())
                };
                let label = super::plan::named_label(layout, false).or(label);
                if label.is_none() && !is_truth(count) && (0..count).any(is_truth) {
                    bail!(
                        "this model has no names, so it cannot tell which column is the \
                         label; put it last, or name it label"
                    );
                }
                Ok(all_but(label.or(Some(count))))
            }
            _ => bail!(
                "this model has no names, so the file needs its {count} inputs in order, \
                 and at most a label after them; it has {width} columns"
            ),
        };
    }
    let positions: Option<Vec<usize>> =
        schema.inputs.iter().map(|input| position(&input.name)).collect();
    if !layout.has_header {
        let (label_at, judge) = (position(&schema.target.column), Judge::new(&schema.target));
        let holds_labels = |column: usize| {
            column < width
                && !schema.target.against_rest
                && layout.sampled(column).all(|cell| judge.of_word(cell).is_some())
        };
        match positions {
            _ if width == count => return Ok(all_but(None)),
            None if width == count + 1 && holds_labels(schema.target.position) => {
                return Ok(all_but(Some(schema.target.position)));
            }
            // The training file, with its label cut out.
            Some(columns)
                if columns.last() == Some(&(width + 1))
                    && label_at.is_some_and(|at| at <= width) =>
            {
                let shifted = columns.iter().map(|&at| at - 1 - usize::from(Some(at) > label_at));
                return Ok((shifted.collect(), None));
            }
            Some(_) => {}
            None => bail!(
                "there is no header, and {width} columns for {count} inputs; \
                 add a header line that names {}",
                text::listed(schema.inputs.iter().map(|input| quoted(&input.name)), 12)
            ),
        }
    }
    let columns =
        schema.inputs.iter().map(|input| finder.find(&input.name)).collect::<Result<Vec<_>>>()?;
    let mut taken = Bits::none(width);
    for (&column, input) in columns.iter().zip(&schema.inputs) {
        if taken.get(column) {
            bail!(
                "the header line has no column {} of its own; spell it exactly",
                quoted(&input.name)
            );
        }
        taken.set(column);
    }
    Ok((columns, label.filter(|&column| !taken.get(column))))
}
