//! How to read each column, judged from the flags and the first rows.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use super::{Clock, Finder, clock};
use crate::read::{Format, Layout, Mode, number, words};

/// What the user has said about the columns.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    /// The label column
    pub target: Option<String>,
    /// The label value that counts as class 1; all others are class 0
    pub positive: Option<String>,
    /// Use only these columns, even ones that would be left out
    pub features: Vec<String>,
    /// Leave these columns out
    pub ignore: Vec<String>,
    /// Columns whose numbers are really codes
    pub categorical: Vec<String>,
}

/// The columns in comma-separated `lists`. A name may itself hold a comma.
pub(super) fn find_all(
    finder: &Finder,
    lists: &[String],
    flag: &'static str,
) -> Result<HashSet<usize>> {
    let mut columns = HashSet::new();
    for list in lists {
        match finder.matches(list) {
            &[column] if finder.names[column].contains(',') => drop(columns.insert(column)),
            _ => {
                for name in list.split(',').filter(|name| !name.trim().is_empty()) {
                    columns.insert(finder.find(name).context(flag)?);
                }
            }
        }
    }
    Ok(columns)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// An input, unless its values say otherwise.
    Open,
    /// An input, because the user said so.
    Wanted,
    /// Left out by a flag.
    Unwanted,
    Timestamp,
    RowId,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub modes: Vec<Mode>,
    pub uses: Vec<Use>,
    /// The columns that are categories whatever they hold.
    pub categorical: HashSet<usize>,
    /// The label, where a flag or a name settles it.
    pub target: Option<usize>,
    pub clock: Option<Clock>,
}

impl Plan {
    pub fn new(layout: &Layout, choices: &Choices) -> Result<Self> {
        let (finder, width) = (Finder::new(&layout.names), layout.names.len());
        if layout.format == Format::Svmlight {
            if !choices.categorical.is_empty() {
                bail!("--categorical does not apply to svmlight, which holds only numbers");
            }
            choices
                .target
                .as_ref()
                .map(|target| finder.find(target).context("--target"))
                .transpose()?;
            return Ok(Self {
                modes: vec![Mode::Value],
                uses: vec![Use::Open],
                categorical: HashSet::new(),
                target: Some(0),
                clock: None,
            });
        }
        let target = match &choices.target {
            Some(target) => Some(finder.find(target).context("--target")?),
            None => named_label(layout),
        };
        let wanted = find_all(&finder, &choices.features, "--features")?;
        let unwanted = find_all(&finder, &choices.ignore, "--ignore")?;
        let mut categorical = find_all(&finder, &choices.categorical, "--categorical")?;
        if target.is_some_and(|target| wanted.contains(&target)) {
            bail!("--features lists the label column; take it off the list");
        }
        let target = target.filter(|target| choices.target.is_some() || !unwanted.contains(target));
        let judge = |column: usize| match column {
            _ if target == Some(column) => Use::Open,
            _ if unwanted.contains(&column) => Use::Unwanted,
            _ if wanted.contains(&column) || wanted.is_empty() && categorical.contains(&column) => {
                Use::Wanted
            }
            _ if clock::is_timestamp(layout, column) => Use::Timestamp,
            _ if !wanted.is_empty() => Use::Unwanted,
            _ if is_row_id(layout, column) => Use::RowId,
            _ => Use::Open,
        };
        let uses: Vec<Use> = (0..width).map(judge).collect();
        let stamps = || (0..width).filter(|&column| uses[column] == Use::Timestamp);
        let clock = stamps().find(|&column| clock::has_date(layout, column)).or(stamps().next());
        categorical.extend((0..width).filter(|&column| layout.nominal[column]));
        let mode = |column: usize| match uses[column] {
            _ if clock == Some(column) => Mode::Time,
            // It may yet turn out to be the label.
            Use::Unwanted if target.is_none() && !unwanted.contains(&column) => Mode::Value,
            Use::Unwanted | Use::Timestamp | Use::RowId => Mode::Skip,
            _ if categorical.contains(&column) || is_wordy(layout, column) => Mode::Word,
            _ => Mode::Value,
        };
        Ok(Self {
            modes: (0..width).map(mode).collect(),
            uses,
            categorical,
            target,
            clock: clock.map(|column| Clock::new(layout, column)),
        })
    }
}

pub(super) fn named_label(layout: &Layout) -> Option<usize> {
    let named = |names: &[&str]| -> Vec<usize> {
        let is_named = |&column: &usize| {
            names.iter().any(|name| layout.names[column].eq_ignore_ascii_case(name))
        };
        (0..layout.names.len()).filter(is_named).collect()
    };
    // Beside `x` and `z`, or with many values, `y` is an axis.
    let is_axis =
        |&column: &usize| layout.sampled(column).map(words::key).collect::<HashSet<_>>().len() > 12;
    let mut found = named(&["label", "class", "target"]);
    found.extend(named(&["y"]).into_iter().filter(|column| !is_axis(column)));
    match found[..] {
        _ if layout.format == Format::Arff && found.len() != 1 => Some(layout.names.len() - 1),
        [only] => Some(only),
        _ => None,
    }
}

fn number_in(layout: &Layout, cell: &str) -> Option<f64> {
    number::parse(cell.as_bytes(), layout.decimal())
}

fn is_wordy(layout: &Layout, column: usize) -> bool {
    layout.sampled_numbers(column).len() * 2 < layout.sampled(column).count()
}

fn is_row_id(layout: &Layout, column: usize) -> bool {
    let name = &layout.names[column];
    let named = words::has_word(name, &["id", "uuid", "guid"])
        || ["index", "idx", "row", "rownames", "unnamed0", "serial", "serialnumber", "seq"]
            .contains(&&*words::name_key(name));
    let cells = || layout.sampled(column);
    named
        && cells().count() >= 8
        && cells().collect::<HashSet<_>>().len() * 20 >= cells().count() * 19
        && cells().all(|cell| number_in(layout, cell).is_none_or(|x| x.fract() == 0.0))
}
