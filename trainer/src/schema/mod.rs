//! What each column means: which is the label, which are inputs, and of what kind.

mod bind;
mod clock;
mod infer;
mod label;
mod plan;
mod survey;
mod target;

use anyhow::{Result, bail};
pub use bind::{Binding, Bound, Labels};
pub use clock::Clock;
pub use infer::{Inferred, LeftOut, infer};
pub use plan::{Choices, Plan};
pub use survey::{Survey, Tallies};
pub use target::Target;

use crate::read::words;
use crate::text;

/// The most levels in one category.
pub const MAX_LEVELS: usize = 4096;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema {
    pub target: Target,
    pub inputs: Vec<Input>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub kind: InputKind,
    /// Whether the model has a rule for a missing reading.
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum InputKind {
    Number,
    Bit,
    /// The levels, in the order of their codes.
    Category(Vec<String>),
}

impl Input {
    /// A reading as a file would spell it.
    pub fn spell(&self, reading: f32) -> String {
        match &self.kind {
            _ if reading.is_nan() => "(blank)".into(),
            InputKind::Category(levels) => {
                levels.get(reading as usize).cloned().unwrap_or("(other)".into())
            }
            _ => crate::text::exact(reading),
        }
    }
}

impl InputKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Bit => "bit",
            Self::Category(_) => "category",
        }
    }

    pub fn levels(&self) -> &[String] {
        if let Self::Category(levels) = self { levels } else { &[] }
    }
}

impl Schema {
    /// The names that a header should hold.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.inputs.iter().map(|input| &input.name).chain([&self.target.column]).cloned()
    }

    /// Whether every input is a bit that is never missing.
    pub fn is_binary(&self) -> bool {
        self.inputs.iter().all(|input| input.kind == InputKind::Bit && !input.optional)
    }
}

/// Finds columns by name. An exact match wins over one that differs in case or padding, and
/// that over one that differs in punctuation.
pub struct Finder<'a> {
    names: &'a [String],
    spellings: [std::cell::OnceCell<foldhash::HashMap<String, Vec<usize>>>; 3],
}

impl<'a> Finder<'a> {
    pub fn new(names: &'a [String]) -> Self {
        Self { names, spellings: Default::default() }
    }

    fn matches(&self, wanted: &str) -> &[usize] {
        let keys: [fn(&str) -> String; 3] =
            [str::to_owned, |name| name.trim().to_lowercase(), words::name_key];
        let found = keys.iter().zip(&self.spellings).find_map(|(key, columns)| {
            let index = columns.get_or_init(|| {
                let mut index = foldhash::HashMap::<_, Vec<_>>::default();
                self.names
                    .iter()
                    .enumerate()
                    .for_each(|(at, name)| index.entry(key(name)).or_default().push(at));
                index
            });
            index.get(&key(wanted)).filter(|_| !key(wanted).is_empty())
        });
        found.map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, wanted: &str) -> Option<usize> {
        if let [only] = self.matches(wanted) { Some(*only) } else { None }
    }

    pub fn find(&self, wanted: &str) -> Result<usize> {
        let (matches, shown) = (self.matches(wanted), text::quoted(wanted));
        if let [only] = matches {
            return Ok(*only);
        }
        let list = |columns: &mut dyn Iterator<Item = &String>| {
            text::listed(columns.map(|name| text::quoted(name)), 12)
        };
        if !matches.is_empty() {
            bail!(
                "{shown} could be {}; spell it exactly",
                list(&mut matches.iter().map(|&at| &self.names[at]))
            );
        }
        let short = |name: &str| text::shortened(name, 64).to_lowercase();
        let likeness =
            |name: &String| strsim::normalized_damerau_levenshtein(&short(name), &short(wanted));
        match self
            .names
            .iter()
            .map(|name| (likeness(name), name))
            .max_by(|a, b| a.0.total_cmp(&b.0))
        {
            Some((0.5.., nearest)) => bail!(
                "the header line has no column {shown}; did you mean {}?",
                text::quoted(nearest)
            ),
            _ => bail!(
                "the header line has no column {shown}; the columns are {}",
                list(&mut self.names.iter())
            ),
        }
    }
}
