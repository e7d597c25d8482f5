//! How to read each column, judged from the flags and the first rows.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use super::{Clock, Finder, clock, ids};
use crate::read::{Format, Layout, Mode, words};
use crate::text::quoted;

/// What the user has said about the columns.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub target: Option<String>,
    /// The values of the label that count as class 1, with commas between.
    pub positive: Option<String>,
    /// The class of rows whose label is blank.
    pub unlabelled: Option<String>,
    pub anomaly: bool,
    /// For anomalies, the values of the label to learn from.
    pub normal: Option<String>,
    /// Lists of the only columns to use.
    pub features: Vec<String>,
    pub ignore: Vec<String>,
    /// Lists of columns whose numbers are really codes.
    pub categorical: Vec<String>,
    /// The column whose values stay on one side of every split.
    pub group: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// An input, unless its values say otherwise.
    Open,
    /// An input, because the user said so.
    Wanted,
    /// No input, for this reason.
    Out(&'static str),
}

impl Use {
    pub const UNWANTED: Self = Self::Out("by request");
    pub const TIMESTAMP: Self = Self::Out("timestamp");
    pub const GROUP: Self = Self::Out("group");
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub modes: Vec<Mode>,
    pub uses: Vec<Use>,
    /// The columns that are categories whatever they hold.
    pub categorical: HashSet<usize>,
    /// The label, where a flag or a name settles it.
    pub target: Option<usize>,
    /// Whether that is a `y`, and is an axis after all if it has more than two values.
    pub target_may_be_axis: bool,
    pub group: Option<usize>,
    pub clock: Option<Clock>,
}

impl Plan {
    pub fn new(layout: &Layout, choices: &Choices, several_files: bool) -> Result<Self> {
        let (finder, width) = (Finder::new(&layout.names), layout.names.len());
        let find = |name: &Option<String>, flag: &'static str| {
            name.as_ref().map(|name| finder.find(name).context(flag)).transpose()
        };
        let (given, group) = (find(&choices.target, "--target")?, find(&choices.group, "--group")?);
        if layout.format == Format::Svmlight {
            return Self::for_svmlight(choices);
        }
        let wanted = finder.find_all(&choices.features, "--features")?;
        let unwanted = finder.find_all(&choices.ignore, "--ignore")?;
        let mut categorical = finder.find_all(&choices.categorical, "--categorical")?;
        let y_is_suspect = several_files || choices.anomaly || finder.get("x").is_some();
        let is_free = |column: &usize| !unwanted.contains(column) && group != Some(*column);
        let is_y = |column: usize| layout.names[column].eq_ignore_ascii_case("y");
        let marks_faults = |column: &usize| {
            choices.anomaly && !wanted.contains(column) && is_fault_flag(layout, *column)
        };
        let named = named_label(layout, y_is_suspect).or_else(|| (0..width).find(marks_faults));
        let named = named.filter(is_free);
        let target = given.or(named.filter(|&column| !(is_y(column) && wanted.contains(&column))));
        if target.is_some_and(|target| wanted.contains(&target)) {
            bail!("--features lists the label column; take it off the list");
        } else if group.is_some_and(|group| target == Some(group) || wanted.contains(&group)) {
            bail!("--group names the label or an input; give it a column of its own");
        } else if wanted.is_empty() {
            refuse_long_form(layout, &unwanted)?;
        }
        let judge = |column: usize| match column {
            _ if target == Some(column) => Use::Open,
            _ if group == Some(column) => Use::GROUP,
            _ if unwanted.contains(&column) => Use::UNWANTED,
            _ if wanted.contains(&column) => Use::Wanted,
            _ if wanted.is_empty() && categorical.contains(&column) => Use::Wanted,
            _ if clock::is_timestamp(layout, column) => Use::TIMESTAMP,
            _ if !wanted.is_empty() => Use::UNWANTED,
            _ if ids::is_row_id(layout, column) => Use::Out("row id"),
            _ if ids::is_counter(layout, column) => Use::Out("counter"),
            // In one table it may be a setting that is being swept, but not in a recording.
            _ if several_files && clock::rises_steadily(layout, column) => Use::TIMESTAMP,
            _ => Use::Open,
        };
        let uses: Vec<Use> = (0..width).map(judge).collect();
        let clock = Clock::among(layout, (0..width).filter(|&at| uses[at] == Use::TIMESTAMP));
        categorical.extend((0..width).filter(|&column| layout.nominal[column]));
        let may_matter = |column: usize| {
            let may_be_id = ids::id_name(&layout.names[column]).is_some();
            !unwanted.contains(&column) && (target.is_none() || may_be_id)
        };
        let mode = |column: usize| match uses[column] {
            _ if clock.as_ref().is_some_and(|clock| clock.column == Some(column)) => Mode::Time,
            Use::GROUP => Mode::Word,
            // It may yet turn out to be the label, or to tell recordings apart.
            Use::UNWANTED if may_matter(column) => Mode::Value,
            Use::Out(_) => Mode::Skip,
            _ if categorical.contains(&column) || is_wordy(layout, column) => Mode::Word,
            _ => Mode::Value,
        };
        Ok(Self {
            modes: (0..width).map(mode).collect(),
            uses,
            categorical,
            target,
            target_may_be_axis: given.is_none() && y_is_suspect && target.is_some_and(is_y),
            group,
            clock,
        })
    }

    fn for_svmlight(choices: &Choices) -> Result<Self> {
        if !choices.categorical.is_empty() {
            bail!("--categorical does not apply to svmlight, which holds only numbers");
        }
        Ok(Self {
            modes: vec![Mode::Value],
            uses: vec![Use::Open],
            categorical: HashSet::new(),
            target: Some(0),
            target_may_be_axis: false,
            group: None,
            clock: None,
        })
    }
}

/// The column that is named as a label is.
pub fn named_label(layout: &Layout, y_is_suspect: bool) -> Option<usize> {
    let named = |names: &[&str]| -> Vec<usize> {
        let is_named = |&column: &usize| {
            names.iter().any(|name| layout.names[column].eq_ignore_ascii_case(name))
        };
        (0..layout.names.len()).filter(is_named).collect()
    };
    let most_values = if y_is_suspect { 2 } else { 12 };
    let is_axis = |&column: &usize| {
        layout.sampled(column).map(words::key).collect::<HashSet<_>>().len() > most_values
    };
    let mut found = named(&["label", "class", "target"]);
    found.extend(named(&["y"]).into_iter().filter(|column| !is_axis(column)));
    match found[..] {
        _ if layout.format == Format::Arff && found.len() != 1 => Some(layout.names.len() - 1),
        [only] => Some(only),
        _ => None,
    }
}

/// Whether it says which rows are faulty, so that not all of them are normal.
fn is_fault_flag(layout: &Layout, column: usize) -> bool {
    const NAMES: [&str; 7] =
        ["fault", "faulty", "failure", "failed", "anomaly", "defect", "defective"];
    let values = || layout.sampled(column).map(words::key).collect::<HashSet<_>>();
    words::has_word(&layout.names[column], &NAMES) && values().len() <= 2
}

fn is_wordy(layout: &Layout, column: usize) -> bool {
    layout.sampled_numbers(column).len() * 2 < layout.sampled(column).count()
}

/// Pooled in one column, the readings of different sensors would give a plausible, useless model.
fn refuse_long_form(layout: &Layout, unwanted: &HashSet<usize>) -> Result<()> {
    const SENSORS: &str = "entityid field sensor sensorid sensorname topic variable metric \
        key name \
        channel tag item signal parameter measurement";
    const VALUES: &str = "state value reading payload val";
    let columns = || (0..layout.names.len()).filter(|column| !unwanted.contains(column));
    let is_in = |list: &str, column: usize| {
        let key = words::name_key(&layout.names[column]);
        list.split_whitespace().any(|word| word == key)
    };
    let Some(value) = columns().find(|&at| is_in(VALUES, at) && !is_wordy(layout, at)) else {
        return Ok(());
    };
    let is_reading = |at: usize| {
        let numbers = layout.sampled_numbers(at);
        let is_coded = numbers.iter().all(|x| x.fract() == 0.0 && x.abs() < 20.0);
        at != value && !is_coded && !clock::is_timestamp(layout, at) && !ids::is_counter(layout, at)
    };
    match columns().find(|&at| is_in(SENSORS, at) && is_wordy(layout, at)) {
        Some(sensor) if !columns().any(is_reading) => bail!(
            "this table has one reading a row (long form, \
             as Home Assistant and InfluxDB export it): {} names the sensor and {} holds its \
             value; pivot it to a column for each sensor",
            quoted(&layout.names[sensor]),
            quoted(&layout.names[value])
        ),
        _ => Ok(()),
    }
}
