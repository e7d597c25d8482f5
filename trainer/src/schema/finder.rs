//! Columns by name.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use crate::read::words;
use crate::text;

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

    /// The names in comma-separated `lists`. A name may itself hold a comma.
    fn split<'l>(&self, lists: &'l [String]) -> Vec<&'l str> {
        let names = |list: &'l String| match self.get(list) {
            Some(column) if self.names[column].contains(',') => vec![list.as_str()],
            _ => list.split(',').filter(|name| !name.trim().is_empty()).collect(),
        };
        lists.iter().flat_map(names).collect()
    }

    pub fn find_all(&self, lists: &[String], flag: &'static str) -> Result<HashSet<usize>> {
        self.split(lists).into_iter().map(|name| self.find(name).context(flag)).collect()
    }

    /// Those of the listed columns that are here.
    pub fn find_present(&self, lists: &[String]) -> HashSet<usize> {
        self.split(lists).into_iter().filter_map(|name| self.get(name)).collect()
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
