//! From a survey to a schema: each column's kind, or the reason to leave it out.

use std::collections::HashSet;

use anyhow::{Result, bail};
use infer_core::format::MAX_INPUTS;
use serde::Serialize;

use super::plan::{self, Use};
use super::survey::{Level, Profile};
use super::{Choices, Finder, Input, InputKind, MAX_LEVELS, Plan, Schema, Survey, clock, label};
use crate::read::words;
use crate::read::{Decimal, Format, Layout, number};
use crate::text::{self, quoted};

#[derive(Debug, Clone, Serialize)]
pub struct LeftOut {
    pub name: String,
    pub reason: &'static str,
}

pub struct Inferred {
    pub schema: Schema,
    pub left_out: Vec<LeftOut>,
    /// Each input that has blanks, and how many.
    pub missing: Vec<(String, u64)>,
    /// Each given input whose column has other levels, and in how many rows.
    pub unseen: Vec<(String, u64)>,
}

/// With `inputs`, the columns' kinds are not judged: those inputs are used.
pub fn infer(
    layout: &Layout,
    plan: &Plan,
    survey: &Survey,
    choices: &Choices,
    inputs: Option<&[Input]>,
) -> Result<Inferred> {
    if survey.rows == 0 {
        bail!("there are no data rows below the header");
    }
    let target = label::find(&layout.names, plan, survey)?;
    let label = label::classes(
        &layout.names[target],
        &survey.columns[target],
        choices.positive.as_deref(),
    )?;
    let mut found = Inferred {
        schema: Schema { target: label, inputs: Vec::new() },
        left_out: Vec::new(),
        missing: Vec::new(),
        unseen: Vec::new(),
    };
    if let Some(inputs) = inputs {
        let finder = Finder::new(&layout.names);
        for input in inputs {
            let profile = finder.get(&input.name).map(|column| &survey.columns[column]);
            let missing = profile.map_or(0, |profile| profile.missing);
            let known: HashSet<String> =
                input.kind.levels().iter().map(|level| words::key(level)).collect();
            let levels =
                profile.iter().filter(|_| !known.is_empty()).flat_map(|profile| &profile.words);
            let unseen = levels
                .filter(|(key, _)| !known.contains(*key))
                .map(|(_, level)| level.count())
                .sum();
            found.unseen.extend((unseen > 0).then(|| (input.name.clone(), unseen)));
            found.add(Input { optional: input.optional || missing > 0, ..input.clone() }, missing);
        }
    } else if layout.format == Format::Svmlight {
        found.schema.inputs = sparse_inputs(survey, choices)?;
    } else {
        for (column, profile) in
            survey.columns.iter().enumerate().filter(|&(column, _)| column != target)
        {
            let name = layout.names[column].clone();
            let judged = Judged {
                layout,
                column,
                profile,
                wanted: plan.uses[column] == Use::Wanted,
                rows: survey.rows,
            };
            let kind = match plan.uses[column] {
                Use::Unwanted => Err("by request"),
                Use::Timestamp => Err("timestamp"),
                Use::RowId => Err("row id"),
                Use::Open | Use::Wanted => judged.kind(plan.categorical.contains(&column))?,
            };
            match kind {
                Ok(kind) => {
                    found.schema.target.position += usize::from(column < target);
                    found.add(Input { name, kind, optional: profile.missing > 0 }, profile.missing);
                }
                Err(reason) => found.left_out.push(LeftOut { name, reason }),
            }
        }
    }
    match found.schema.inputs.len() {
        0 if found.left_out.is_empty() => {
            bail!("there is no column but the label; check the separator, or add readings")
        }
        0 => {
            let why =
                found.left_out.iter().map(|out| format!("{} ({})", quoted(&out.name), out.reason));
            bail!(
                "no input is left after leaving out {}; choose some with --features",
                text::listed(why, 8)
            )
        }
        1..=MAX_INPUTS => Ok(found),
        _ => bail!("there are over {MAX_INPUTS} inputs, the limit; leave some out with --ignore"),
    }
}

impl Inferred {
    fn add(&mut self, input: Input, missing: u64) {
        if missing > 0 {
            self.missing.push((input.name.clone(), missing));
        }
        self.schema.inputs.push(input);
    }
}

fn sparse_inputs(survey: &Survey, choices: &Choices) -> Result<Vec<Input>> {
    let names: Vec<String> =
        (survey.indices.0..=survey.indices.1).map(|index| format!("c{index}")).collect();
    let finder = Finder::new(&names);
    let wanted = plan::find_all(&finder, &choices.features, "--features")?;
    let unwanted = plan::find_all(&finder, &choices.ignore, "--ignore")?;
    let kept = |(at, _): &(usize, String)| {
        (wanted.is_empty() || wanted.contains(at)) && !unwanted.contains(at)
    };
    let kind = if survey.weighted { InputKind::Number } else { InputKind::Bit };
    Ok(names
        .into_iter()
        .enumerate()
        .filter(kept)
        .map(|(_, name)| Input { name, kind: kind.clone(), optional: false })
        .collect())
}

struct Judged<'a> {
    layout: &'a Layout,
    column: usize,
    profile: &'a Profile,
    wanted: bool,
    rows: usize,
}

/// A kind, or the reason to leave the column out.
type Judgement = Result<InputKind, &'static str>;

impl Judged<'_> {
    fn name(&self) -> String {
        quoted(&self.layout.names[self.column])
    }

    fn kind(&self, categorical: bool) -> Result<Judgement> {
        let Profile { numbers, words, .. } = self.profile;
        if let Some((line, cell)) = &self.profile.infinite {
            bail!(
                "line {line}, column {}: {} is more than a device's f32 can hold; rescale the column, or blank the cell",
                self.name(),
                quoted(cell)
            );
        }
        if words.is_empty() {
            return self.number_kind();
        }
        let first = words.values().min_by_key(|level| level.first_line);
        if let Some(first) =
            first.filter(|first| self.column == 0 && clock::is_stamped_reading(first.spelling()))
        {
            bail!(
                "line {}, column {}: {} joins a terminal's timestamp to a reading; put the separator between them, or log without timestamps",
                first.first_line,
                self.name(),
                quoted(first.spelling())
            );
        }
        let number_keys = self.profile.values.iter().map(|value| value.0.to_string());
        let keys: HashSet<String> = words.keys().cloned().chain(number_keys).collect();
        let has = |letters: [&str; 2]| letters.iter().any(|letter| keys.contains(*letter));
        // Single letters from both pairs are codes, as in n for brown and t for tapering.
        let is_boolean = keys.iter().all(|key| words::truth(key).is_some())
            && !(has(["t", "f"]) && has(["y", "n"]));
        if !is_boolean && (numbers.count > 0 || !categorical) {
            self.refuse_stray_words()?;
        }
        let present = self.rows as u64 - self.profile.missing;
        Ok(match keys.len() {
            1 if !self.wanted && self.profile.missing == 0 => Err("constant"),
            _ if is_boolean && !(categorical && self.wanted) => Ok(InputKind::Bit),
            _ if self.profile.overflows() && self.wanted => {
                bail!(
                    "column {} has over {MAX_LEVELS} levels, the limit; group them, or leave it out",
                    self.name()
                )
            }
            _ if self.profile.overflows() => Err("free text or ids"),
            count if !self.wanted && !categorical && count > 10 && 2 * count as u64 > present => {
                Err("free text or ids")
            }
            _ => Ok(InputKind::Category(self.levels())),
        })
    }

    /// Numbers in their order, then words in theirs.
    fn levels(&self) -> Vec<String> {
        let mut levels: Vec<(&String, &Level)> = self.profile.words.iter().collect();
        let rank =
            |key: &str| key.parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or(f64::INFINITY);
        levels.sort_by(|a, b| rank(a.0).total_cmp(&rank(b.0)));
        levels.iter().map(|(_, level)| level.spelling().into()).collect()
    }

    fn refuse_stray_words(&self) -> Result<()> {
        let Profile { numbers, words, .. } = self.profile;
        let is_number =
            |level: &&Level| number::parse(level.spelling().as_bytes(), Decimal::Point).is_some();
        let (numeric, wordy): (Vec<&Level>, Vec<&Level>) = words.values().partition(is_number);
        let count = |levels: &[&Level]| levels.iter().map(|level| level.count()).sum::<u64>();
        let Some(first) = wordy.iter().min_by_key(|level| level.first_line) else { return Ok(()) };
        let unit = |level: &Level| {
            let rest =
                level.spelling().trim_matches(|c: char| c.is_ascii_digit() || "+-.,".contains(c));
            (level.spelling().ends_with(rest) && rest.len() < level.spelling().len())
                .then(|| rest.trim().to_owned())
        };
        let (line, name, cell) = (first.first_line, self.name(), quoted(first.spelling()));
        if wordy.len() >= 8
            && unit(first).is_some()
            && wordy.iter().all(|level| unit(level) == unit(first))
        {
            bail!(
                "line {line}, column {name}: {cell} is not a plain number; move any unit to the header and check --decimal, or use --categorical or --ignore"
            );
        }
        if numbers.count > 0
            || count(&numeric) >= count(&wordy)
            || numeric.len() >= 10 && wordy.len() <= 3
        {
            bail!(
                "line {line}, column {name}: {cell} is not a number, though others in the column are; correct or blank it, or use --categorical or --ignore"
            );
        }
        Ok(())
    }

    fn number_kind(&self) -> Result<Judgement> {
        let Profile { numbers, values, .. } = self.profile;
        let largest = numbers.least.abs().max(numbers.most.abs());
        let is_coarse = numbers.most - numbers.least <= 32.0 * (largest.next_up() - largest);
        let sample = if is_coarse || numbers.rising {
            self.layout.sampled_numbers(self.column)
        } else {
            Vec::new()
        };
        let counts_rows = numbers.rising
            && sample.len() >= 8
            && sample.windows(2).all(|two| two[1] - two[0] == 1.0);
        let distinct = |round: fn(f64) -> f64| {
            sample.iter().map(|&x| (round(x) + 0.0).to_bits()).collect::<HashSet<_>>().len()
        };
        if counts_rows && !self.wanted && self.layout.names.len() > 2 {
            return Ok(Err("row id"));
        }
        // Noise in the last digits of an f64 is not variation.
        let spread = sample.iter().map(|x| (x - sample[0]).abs()).fold(0.0, f64::max);
        if is_coarse
            && spread > 1e-14 * f64::from(largest)
            && distinct(|x| x) >= 2 * distinct(|x| (x as f32).into())
        {
            bail!(
                "column {} varies too little around {} for a device's f32, which keeps 7 digits; subtract the offset or rescale, here and in the firmware",
                self.name(),
                numbers.least
            );
        }
        Ok(match values[..] {
            [] if !self.wanted => Err("no values"),
            [_] if !self.wanted && self.profile.missing == 0 => Err("constant"),
            [_, ..] if values.iter().all(|value| value.0 == 0.0 || value.0 == 1.0) => {
                Ok(InputKind::Bit)
            }
            _ => Ok(InputKind::Number),
        })
    }
}
