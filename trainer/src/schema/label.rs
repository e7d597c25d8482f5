//! Which column is the label, and which of its values is class 1. Doubt is an error.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::survey::Profile;
use super::{Plan, Survey, Target};
use crate::read::words;
use crate::text::{listed, quoted};

/// A column's distinct values, as far as they are known: key and spelling.
fn values(profile: &Profile) -> BTreeMap<String, &str> {
    let numbers = profile
        .values
        .iter()
        .map(|(value, spelling)| ((value + 0.0).to_string(), spelling.as_str()));
    numbers
        .chain(profile.words.iter().map(|(key, level)| (key.clone(), level.spelling())))
        .collect()
}

pub(super) fn find(names: &[String], plan: &Plan, survey: &Survey) -> Result<usize> {
    if let Some(target) = plan.target {
        return Ok(target);
    }
    let is_two_valued = |&column: &usize| {
        let profile = &survey.columns[column];
        profile.words.len() <= 2 && values(profile).len() == 2
    };
    let shown =
        |columns: &[usize]| listed(columns.iter().map(|&column| quoted(&names[column])), 20);
    let all: Vec<usize> = (0..names.len()).collect();
    match all.iter().copied().filter(is_two_valued).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => bail!(
            "no column has just two values; name the label with --target and its class 1 with --positive. The columns are {}",
            shown(&all)
        ),
        ref several => bail!("the label could be {}; name it with --target", shown(several)),
    }
}

pub(super) fn classes(name: &str, profile: &Profile, positive: Option<&str>) -> Result<Target> {
    let (values, column) = (values(profile), quoted(name));
    let shown = listed(values.values().map(|spelling| quoted(spelling)), 7);
    let spelt = |key: &str| values.get(key).map(|spelling| spelling.to_string());
    let label = |negative: String, positive: String, against_rest| {
        Ok(Target { against_rest, ..Target::yes_no(name, &negative, &positive) })
    };
    if values.is_empty() {
        bail!("column {column} holds no labels; name another with --target");
    } else if values.len() == 1 {
        let remedy = if profile.missing > 0 {
            "a blank means no label, so fill in the other class"
        } else {
            "a classifier needs rows of both"
        };
        bail!("column {column} holds only one class, {shown}; {remedy}");
    } else if profile.overflows() {
        bail!("column {column} is free text, not a label; name another with --target");
    }
    let keys: Vec<&str> = values.keys().map(String::as_str).collect();
    let Some(positive) = positive else {
        return match keys[..] {
            [no @ ("0" | "-1"), yes @ "1"]
            | [no @ "false", yes @ "true"]
            | [no @ "no", yes @ "yes"]
            | [no @ "n", yes @ "y"] => label(values[no].into(), values[yes].into(), false),
            [_, _] => bail!("column {column} holds {shown}; say which is class 1 with --positive"),
            _ => bail!(
                "column {column} holds more than two values: {shown}; correct any stray ones, or set one against the rest with --positive"
            ),
        };
    };
    let key = words::key(positive);
    let could_be_unlisted = profile.values.len() >= 8 && key.parse::<f32>().is_ok();
    match (spelt(&key), keys.iter().find(|other| **other != key)) {
        (Some(positive), Some(other)) if keys.len() == 2 => {
            label(values[*other].into(), positive, false)
        }
        (Some(positive), _) => label(format!("not {positive}"), positive, true),
        (None, _) if could_be_unlisted => label(format!("not {positive}"), positive.into(), true),
        (None, _) => {
            bail!("--positive {} is not in column {column}, which holds {shown}", quoted(positive))
        }
    }
}
