//! From the paths on a command line to a list of data files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::read::{Hints, Layout, Origin, Reader, Source, words};
use crate::text;

const MAX_FILES: usize = 200_000;
const MAX_DEPTH: usize = 16;

#[derive(Debug, Clone)]
pub struct Files {
    /// How messages refer to them all.
    pub name: String,
    pub sources: Arc<[Source]>,
    /// For each, the class that `CLASS=PATH` gave it.
    pub given: Vec<Option<String>>,
    /// What the folders held that is no data.
    pub strays: Vec<String>,
}

struct Found {
    source: Source,
    class: Option<String>,
    in_folder: bool,
}

impl Files {
    pub fn one(source: Source) -> Self {
        Self {
            name: source.name.clone(),
            sources: [source].into(),
            given: vec![None],
            strays: Vec::new(),
        }
    }

    /// Each argument is a file, a folder or `-`, and may start with `CLASS=`.
    pub fn find(arguments: &[PathBuf], hints: &Hints) -> Result<Self> {
        let mut found = Vec::new();
        for argument in arguments {
            let (class, path) = split_class(argument);
            let before = found.len();
            if path.is_dir() {
                walk(path, class, &mut found)?;
                ensure!(found.len() > before, "{} holds no files", path.display());
            } else {
                found.push(Found {
                    source: source(path),
                    class: class.map(String::from),
                    in_folder: false,
                });
            }
            ensure!(found.len() <= MAX_FILES, too_many());
        }
        refuse_repeats(&found)?;
        let name = text::listed(arguments.iter().map(|path| path.to_string_lossy()), 3);
        let is_stray = strays(&found, hints);
        let mut files = Self { name, sources: [].into(), given: Vec::new(), strays: Vec::new() };
        let mut sources = Vec::new();
        for (file, is_stray) in found.into_iter().zip(is_stray) {
            if is_stray {
                files.strays.push(file.source.name);
            } else {
                sources.push(file.source);
                files.given.push(file.class);
            }
        }
        ensure!(
            !sources.is_empty(),
            "{} holds no data file, only {}",
            files.name,
            text::listed(&files.strays, 5)
        );
        Ok(Self { sources: sources.into(), ..files })
    }

    pub fn are_several(&self) -> bool {
        self.sources.len() > 1
    }

    pub fn open(&self, hints: &Hints) -> Result<Reader> {
        Reader::open(self.sources.clone(), 0, hints)
    }

    /// The paths that are read, with `-` for standard input.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().filter_map(|source| match &source.origin {
            Origin::File(path) | Origin::Pipe(path) => Some(path.as_path()),
            Origin::StandardInput => Some(Path::new("-")),
            Origin::Bytes(_) => None,
        })
    }
}

fn too_many() -> String {
    format!("there are over {} files, the limit; join some, or name fewer", text::count(MAX_FILES))
}

fn split_class(argument: &Path) -> (Option<&str>, &Path) {
    match argument.to_str().and_then(|whole| whole.split_once('=')) {
        Some((class, path)) if !class.trim().is_empty() && !argument.exists() => {
            (Some(class), Path::new(path))
        }
        _ => (None, argument),
    }
}

fn source(path: &Path) -> Source {
    if path == Path::new("-") {
        return Source { name: "standard input".into(), origin: Origin::StandardInput };
    }
    let origin = if path.is_file() { Origin::File } else { Origin::Pipe };
    Source { name: path.display().to_string(), origin: origin(path.into()) }
}

fn walk(folder: &Path, class: Option<&str>, found: &mut Vec<Found>) -> Result<()> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // Office's lock files and the Finder's leavings are hidden where they were made.
        entry.depth() == 0
            || !(name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX")
    };
    let walker = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for (entry, visited) in walker.filter_entry(is_shown).zip(found.len()..) {
        let entry = match entry {
            Err(error) if error.loop_ancestor().is_some() => continue,
            entry => entry.with_context(|| format!("cannot read {}", folder.display()))?,
        };
        let path = entry.path();
        ensure!(found.len() <= MAX_FILES && visited <= 2 * MAX_FILES, too_many());
        ensure!(
            entry.depth() <= MAX_DEPTH,
            "{} lies over {MAX_DEPTH} folders deep, the limit; name the folder that holds the data",
            path.display()
        );
        if entry.file_type().is_file() {
            let source =
                Source { name: path.display().to_string(), origin: Origin::File(path.into()) };
            found.push(Found { source, class: class.map(String::from), in_folder: true });
        }
    }
    Ok(())
}

/// A file that is read twice would be tested on what it has taught.
fn refuse_repeats(found: &[Found]) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    match found
        .iter()
        .find(|file| !seen.insert(Path::new(file.source.name.trim_start_matches("./"))))
    {
        Some(file) => bail!("{} is named twice; give each file once", file.source.name),
        None => Ok(()),
    }
}

fn extension(file: &Found) -> String {
    Path::new(&file.source.name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_named_as_a_note(file: &Found) -> bool {
    const NOTES: [&str; 14] = [
        "readme",
        "license",
        "licence",
        "changelog",
        "notes",
        "about",
        "info",
        "meta",
        "metadata",
        "labels",
        "label",
        "classes",
        "description",
        "annotations",
    ];
    const ENDINGS: [&str; 14] = [
        "md", "py", "ino", "c", "h", "rs", "sh", "html", "pdf", "png", "jpg", "bin", "labels",
        "ipynb",
    ];
    let stem = Path::new(&file.source.name).file_stem().unwrap_or_default().to_string_lossy();
    ENDINGS.contains(&&*extension(file)) || words::has_word(&stem, &NOTES)
}

/// Which of the files that folders gave are no data. A file is in doubt if its name or its ending
/// is unusual, and is then data only if it has the others' columns.
fn strays(found: &[Found], hints: &Hints) -> Vec<bool> {
    let is_note: Vec<bool> =
        found.iter().map(|file| file.in_folder && is_named_as_a_note(file)).collect();
    let mut endings = BTreeMap::<String, usize>::new();
    for (file, _) in found.iter().zip(&is_note).filter(|(_, is_note)| !**is_note) {
        *endings.entry(extension(file)).or_default() += 1;
    }
    let usual = endings
        .into_iter()
        .max_by_key(|(ending, count)| (*count, ending == "csv"))
        .map(|best| best.0);
    let in_doubt =
        |at: usize| found[at].in_folder && (is_note[at] || Some(extension(&found[at])) != usual);
    if !(0..found.len()).any(in_doubt) {
        return vec![false; found.len()];
    }
    let layout = |at: usize| {
        let source = &found[at].source;
        let reader = matches!(source.origin, Origin::File(_))
            .then(|| Reader::open([source.clone()].into(), 0, hints));
        Some(reader?.ok()?.layout)
    };
    let has_readings =
        |layout: &Layout| (0..layout.names.len()).any(|at| layout.sampled_numbers(at).len() > 1);
    let reference = (0..found.len()).find(|&at| !in_doubt(at)).and_then(layout);
    let is_data = |other: Layout| match &reference {
        None => has_readings(&other),
        Some(reference) if !reference.has_header => {
            !other.has_header && other.names.len() == reference.names.len() && has_readings(&other)
        }
        Some(reference) => {
            let keys: foldhash::HashSet<String> =
                other.names.iter().map(|name| words::name_key(name)).collect();
            let shared =
                reference.names.iter().filter(|name| keys.contains(&words::name_key(name)));
            2 * shared.count() > reference.names.len()
        }
    };
    (0..found.len()).map(|at| in_doubt(at) && !layout(at).is_some_and(is_data)).collect()
}
