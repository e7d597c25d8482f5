//! Rows that belong together: one machine, subject or take.

use anyhow::{Context, Result};
use foldhash::HashMap;
use regex_lite::Regex;

use super::{Files, Start, Store};
use crate::read::{Cell, Source, words};
use crate::schema::{IdName, Plan, Survey, Use, id_name};
use crate::text::quoted;

/// Stretches of rows, each with its first row and an id.
#[derive(Debug, Clone, Default)]
pub struct Spans {
    pub starts: Vec<(usize, u32)>,
    /// The ids are below this.
    pub ids: usize,
}

#[derive(Debug, Clone)]
pub struct Groups {
    /// What tells them apart, in words.
    pub by: String,
    pub spans: Spans,
}

impl Spans {
    /// The id of each of these rows, which must rise.
    pub fn at(&self, rows: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut next = 0;
        let id = |row: usize| {
            next += self.starts[next..].iter().take_while(|start| start.0 <= row).count();
            self.starts[next.max(1) - 1].1
        };
        rows.map(id).collect()
    }

    fn of_column(store: &Store, column: usize) -> Result<Self> {
        let (mut ids, mut starts, mut row) = (HashMap::default(), Vec::new(), 0);
        for block in 0..store.len() {
            store.with(block, |raw| {
                let (cells, mut last) = (&raw.columns[column], None);
                for at in 0..raw.rows.min(cells.cells.rows()) {
                    let cell = cells.cells.get(at);
                    if last.replace(cell.to_bits()) == Some(cell.to_bits()) {
                        continue;
                    }
                    let key = match Cell::from(cell) {
                        Cell::Word(word) => words::key(&cells.words[word]),
                        _ => cell.to_string(),
                    };
                    let count = ids.len() as u32;
                    let id = *ids.entry(key).or_insert(count);
                    if starts.last().is_none_or(|&(_, last)| last != id) {
                        starts.push((row + at, id));
                    }
                }
                row += raw.rows;
            })?;
        }
        Ok(Self { starts, ids: ids.len() })
    }

    /// Whether each id stays for several rows, and seldom comes back.
    fn are_takes(&self, rows: usize) -> bool {
        self.ids >= 3 && 5 * self.starts.len() <= rows && self.starts.len() <= 2 * self.ids
    }

    /// Whether the ids take turns, a row or two at a time.
    pub(super) fn are_interleaved(&self, rows: usize) -> bool {
        self.starts.len() > 2 * self.ids && 3 * self.starts.len() > rows
    }

    fn change_only_with(&self, other: &Self) -> bool {
        let is_shared = |start: &(usize, u32)| {
            other.starts.binary_search_by_key(&start.0, |start| start.0).is_ok()
        };
        self.starts.iter().all(is_shared)
    }
}

/// An id for each file, shared by those whose names give the same first match.
pub fn group_files(pattern: &Regex, files: &Files) -> Result<Vec<u32>> {
    let mut ids = HashMap::default();
    let mut groups = Vec::new();
    for Source { name: path, .. } in files.sources.iter() {
        let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
        let found = pattern.find(name).with_context(|| {
            format!(
                "--group-pattern {} matches nothing in the name of {path}",
                quoted(pattern.as_str())
            )
        })?;
        let count = ids.len() as u32;
        groups.push(*ids.entry(found.as_str()).or_insert(count));
    }
    Ok(groups)
}

pub(super) fn by_pattern(pattern: &Regex, files: &Files, starts: &[Start]) -> Result<Groups> {
    let groups = group_files(pattern, files)?;
    let ids = groups.iter().max().map_or(0, |&last| last as usize + 1);
    let starts = starts.iter().map(|start| (start.row, groups[start.file])).collect();
    Ok(Groups { by: "file name".into(), spans: Spans { starts, ids } })
}

/// Takes ids of recordings and subjects out of the inputs. Returns the groups that `--group`
/// gives, or else those of the coarsest such column.
pub(super) fn by_column(
    names: &[String],
    plan: &mut Plan,
    survey: &Survey,
    store: &Store,
    target: usize,
) -> Result<Option<Groups>> {
    let mut found = Vec::new();
    for (column, name) in names.iter().enumerate().filter(|&(column, _)| column != target) {
        let is_open = matches!(plan.uses[column], Use::Open | Use::UNWANTED);
        if !is_open || !plan.modes[column].is_kept() || !survey.could_be_ids(column) {
            continue;
        }
        let named = id_name(name);
        if named.is_none() && !survey.only_rises(column) {
            continue;
        }
        let spans = Spans::of_column(store, column)?;
        let is_id = match named {
            Some(IdName::Surely) => spans.ids > 1,
            Some(IdName::Perhaps) => spans.are_takes(survey.rows),
            // Whatever its name, a number that only rises, and within which the label never
            // changes, numbers the takes. One that the label follows just once may be its cause.
            None => {
                let labels = Spans::of_column(store, target)?;
                spans.are_takes(survey.rows)
                    && labels.starts.len() > labels.ids + 2
                    && labels.change_only_with(&spans)
            }
        };
        if is_id {
            plan.uses[column] = Use::Out("id of a recording or subject");
            found.push(Groups { by: name.clone(), spans });
        }
    }
    if let Some(column) = plan.group {
        return Ok(Some(Groups {
            by: names[column].clone(),
            spans: Spans::of_column(store, column)?,
        }));
    }
    found.retain(|groups| 2 * groups.spans.ids <= survey.rows);
    let is_subject = |groups: &Groups| id_name(&groups.by) == Some(IdName::Surely);
    Ok(found.into_iter().min_by_key(|groups| (!is_subject(groups), groups.spans.ids)))
}
