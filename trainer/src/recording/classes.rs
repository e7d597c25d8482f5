//! Classes that files and folders name.

use std::path::{Component, Path};

use super::Files;
use crate::schema::{Form, Judge, Target};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ClassesFrom {
    Folders,
    Names,
}

/// The file's name up to its first dot, less a trailing number and its separator.
fn by_name(path: &str) -> String {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    // A second download is `wave (1).csv`.
    let uncopied =
        stem.rsplit_once(" (").filter(|(_, end)| end.ends_with(')')).map_or(stem, |cut| cut.0);
    let bare = uncopied.trim_end_matches(|c: char| c.is_ascii_digit());
    let bare = if bare.len() < uncopied.len() {
        bare.strip_suffix(['_', '-', ' ', '#']).unwrap_or(bare)
    } else {
        bare
    };
    if bare.is_empty() { stem } else { bare }.into()
}

/// The folders that hold a file, the nearest first.
fn folders(path: &str) -> Vec<String> {
    let folder = Path::new(path).parent().unwrap_or(Path::new(""));
    let is_named = matches!(folder.components().next_back(), Some(Component::Normal(_)));
    let whole = if is_named {
        folder.into()
    } else {
        Path::new(".").join(folder).canonicalize().unwrap_or_default()
    };
    whole.iter().rev().map(|name| name.to_string_lossy().into()).collect()
}

/// Each file's class, for a fit.
pub(super) fn for_fit(files: &Files, from: Option<ClassesFrom>) -> Vec<String> {
    let unnamed = files.sources.iter().zip(&files.given).filter(|(_, given)| given.is_none());
    let mut parents =
        unnamed.map(|(source, _)| Path::new(source.name.trim_start_matches("./")).parent());
    let first = parents.next();
    let in_several_folders = parents.any(|parent| Some(parent) != first);
    let by_folder = from.map_or(in_several_folders, |from| from == ClassesFrom::Folders);
    let class = |path: &str| match by_folder {
        true => folders(path).into_iter().next().unwrap_or_default(),
        false => by_name(path),
    };
    let files = files.sources.iter().zip(&files.given);
    files.map(|(source, given)| given.clone().unwrap_or_else(|| class(&source.name))).collect()
}

/// For each file, the folder or name that is one of a model's classes. Where the model sets one
/// class against all others, any other folder or name is the rest.
pub fn for_model(files: &Files, target: &Target) -> Vec<Option<String>> {
    let judge = Judge::new(target);
    let known = |path: &str| {
        let mut names = folders(path);
        names.insert(names.len().min(1), by_name(path));
        names.into_iter().find(|name| judge.named(name).is_some())
    };
    let found: Vec<Option<String>> =
        files.sources.iter().map(|source| known(&source.name)).collect();
    let takes_others = target.against_rest && target.form == Form::Anomaly && target.from_names;
    let others = takes_others.then(|| for_fit(files, None));
    let class = |(at, found): (usize, Option<String>)| {
        files.given[at].clone().or(found).or_else(|| Some(others.as_ref()?[at].clone()))
    };
    found.into_iter().enumerate().map(class).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_number() {
        for name in ["wave.01.json", "wave_3.csv", "a/wave3.csv", "wave-12.csv.gz", "wave (2).csv"]
        {
            assert_eq!(by_name(name), "wave");
        }
        assert_eq!(["7.csv", "7_12.csv"].map(by_name), ["7", "7"]);
    }
}
