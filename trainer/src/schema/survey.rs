//! What each column turned out to hold, over the whole file.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{MAX_CLASSES, MAX_LEVELS, Plan};
use crate::read::{Block, Cell, Place, Raw, RawColumn, words};
use crate::table::{Column, extremes};

/// How many distinct numbers or spellings are remembered, but for the label's numbers.
const FEW: usize = 8;

#[derive(Debug, Clone)]
pub struct Level {
    pub first: Place,
    spellings: Vec<(String, u64)>,
}

impl Level {
    pub fn count(&self) -> u64 {
        self.spellings.iter().map(|spelling| spelling.1).sum()
    }

    fn add(&mut self, word: &str, count: u64) {
        match self.spellings.iter_mut().take(FEW).find(|spelling| spelling.0 == word) {
            Some(spelling) => spelling.1 += count,
            None => self.spellings.push((word.into(), count)),
        }
    }

    /// The commonest spelling, and the earliest of those.
    pub fn spelling(&self) -> &str {
        self.spellings
            .iter()
            .rev()
            .max_by_key(|spelling| spelling.1)
            .map_or("", |spelling| &spelling.0)
    }
}

/// Counts and extremes of a column's numbers.
#[derive(Debug, Clone, Copy)]
pub struct Numbers {
    pub count: u64,
    pub least: f32,
    pub most: f32,
    pub rising: bool,
}

impl Numbers {
    const NONE: Self =
        Self { count: 0, least: f32::INFINITY, most: f32::NEG_INFINITY, rising: true };

    fn then(self, later: Self) -> Self {
        Self {
            count: self.count + later.count,
            least: self.least.min(later.least),
            most: self.most.max(later.most),
            rising: self.rising && later.rising && self.most <= later.least,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Profile {
    pub missing: u64,
    pub numbers: Numbers,
    /// The first few distinct numbers, and their spellings.
    pub values: Vec<(f32, String)>,
    /// By [`words::key`]. It stops growing past [`MAX_LEVELS`].
    pub words: BTreeMap<String, Level>,
    /// The line and spelling of the first number that an `f32` cannot hold.
    pub infinite: Option<(Place, String)>,
}

impl Profile {
    pub fn overflows(&self) -> bool {
        self.words.len() > MAX_LEVELS
    }
}

/// One block's share of a [`Profile`], with rows in place of lines.
struct Tally {
    missing: u64,
    numbers: Numbers,
    values: Vec<(f32, usize)>,
    /// Each word's key, count and first row.
    words: Vec<(String, u64, usize)>,
    infinite: Option<usize>,
}

/// The part of a survey that runs in parallel.
pub struct Tallies {
    columns: Vec<Tally>,
    indices: Option<(u32, u32)>,
}

impl Tallies {
    pub fn of(raw: &Raw, plan: &Plan) -> Self {
        let indices = raw
            .pairs
            .as_ref()
            .map(|pairs| pairs.indices.iter().fold((1, 0), |(a, b), &at| (at.min(a), at.max(b))));
        Self {
            columns: raw
                .columns
                .iter()
                .enumerate()
                .map(|(at, column)| tally(column, raw.rows, most_values(plan, at)))
                .collect(),
            indices,
        }
    }
}

fn most_values(plan: &Plan, column: usize) -> usize {
    if plan.target == Some(column) { MAX_CLASSES + 1 } else { FEW }
}

fn tally(column: &RawColumn, rows: usize, most_values: usize) -> Tally {
    let words =
        column.words.iter().take(2 * MAX_LEVELS).map(|word| (words::key(word), 0, 0)).collect();
    let mut tally =
        Tally { missing: 0, numbers: Numbers::NONE, values: Vec::new(), words, infinite: None };
    let values = match &column.cells {
        Column::Numbers(values) => values,
        Column::Bits(bits) => {
            let (zero, one) = ((0..rows).find(|&row| !bits.get(row)), bits.rows().next());
            tally.values.extend(
                [(0.0, zero), (1.0, one)].iter().filter_map(|&(value, row)| Some((value, row?))),
            );
            let [least, most] =
                [zero.is_none(), one.is_some()].map(|is_one| f32::from(u8::from(is_one)));
            tally.numbers = Numbers { count: rows as u64, least, most, rising: false };
            return tally;
        }
    };
    let (least, most) = extremes(values);
    tally.numbers = Numbers { count: values.len() as u64, least, most, rising: values.is_sorted() };
    for (row, &value) in values.iter().enumerate() {
        match Cell::from(value) {
            Cell::Number(x) if x.is_infinite() => drop(tally.infinite.get_or_insert(row)),
            Cell::Number(_) if tally.values.len() == most_values && column.plain => break,
            Cell::Number(x)
                if tally.values.len() < most_values
                    && tally.values.iter().all(|seen| seen.0 != x) =>
            {
                tally.values.push((x, row))
            }
            Cell::Number(_) => {}
            Cell::Missing => tally.missing += 1,
            Cell::Word(word) => {
                if let Some((_, count, first)) = tally.words.get_mut(word) {
                    *first = if *count == 0 { row } else { *first };
                    *count += 1;
                }
            }
        }
        tally.numbers.count -= u64::from(value.is_nan());
    }
    tally
}

#[derive(Debug, Clone)]
pub struct Survey {
    pub rows: usize,
    pub(super) columns: Vec<Profile>,
    /// The first and last svmlight index.
    pub(super) indices: (u32, u32),
    /// Whether some svmlight value is not 1.
    pub(super) weighted: bool,
    files: Vec<String>,
}

impl Survey {
    pub fn new(width: usize, files: Vec<String>) -> Self {
        let blank = Profile {
            missing: 0,
            numbers: Numbers::NONE,
            values: Vec::new(),
            words: BTreeMap::new(),
            infinite: None,
        };
        Self { rows: 0, columns: vec![blank; width], indices: (1, 0), weighted: false, files }
    }

    /// A line, for a message that already names the data.
    pub(super) fn line(&self, Place { file, line }: Place) -> String {
        match self.files.len() {
            1 => format!("line {line}"),
            _ => format!("line {line} of {}", self.files[file]),
        }
    }

    /// Whether a column holds words or whole numbers, as far as is known.
    pub fn could_be_ids(&self, column: usize) -> bool {
        let profile = &self.columns[column];
        let ends =
            [profile.numbers.least, profile.numbers.most].into_iter().filter(|x| x.is_finite());
        !profile.overflows()
            && profile.values.iter().map(|value| value.0).chain(ends).all(|x| x.fract() == 0.0)
    }

    pub fn only_rises(&self, column: usize) -> bool {
        let numbers = self.columns[column].numbers;
        numbers.rising && numbers.least < numbers.most
    }

    /// Adds the next block, and frees its columns that have proved to be free text. `order` says
    /// where the block's file has each column.
    pub fn add(
        &mut self,
        block: &mut Block,
        tallies: Tallies,
        plan: &Plan,
        order: &[Option<usize>],
    ) -> Result<()> {
        if let Some((row, fault)) = block.parsed.faults.first() {
            bail!("{}: {fault}", block.whereabouts(*row));
        }
        self.rows += block.parsed.raw.rows;
        if let (Some((first, last)), Some(pairs)) = (tallies.indices, &block.parsed.raw.pairs) {
            self.indices = (self.indices.0.min(first), self.indices.1.max(last));
            self.weighted |= !pairs.values.is_empty();
        }
        let narrow = self.columns.len() <= 256;
        for (column, (profile, tally)) in self.columns.iter_mut().zip(tallies.columns).enumerate() {
            if !plan.modes[column].is_kept() {
                continue;
            }
            let spelling =
                |row: usize| order[column].map_or(String::new(), |at| block.spelling(row, at));
            profile.missing += tally.missing;
            profile.numbers = profile.numbers.then(tally.numbers);
            if let (None, Some(row)) = (&profile.infinite, tally.infinite) {
                profile.infinite = Some((block.place(row), spelling(row)));
            }
            // Finding a spelling costs a whole row, and only the label's is ever shown.
            let may_be_label = plan.target.map_or(narrow, |target| target == column);
            for (value, row) in tally.values {
                let is_new = profile.values.iter().all(|seen| seen.0 != value);
                if is_new && profile.values.len() < most_values(plan, column) {
                    profile.values.push((
                        value,
                        if may_be_label { spelling(row) } else { value.to_string() },
                    ));
                }
            }
            let words = &block.parsed.raw.columns[column].words;
            for ((key, count, row), word) in tally.words.into_iter().zip(words) {
                if count > 0 && !profile.overflows() {
                    let unseen = || Level { first: block.place(row), spellings: Vec::new() };
                    profile.words.entry(key).or_insert_with(unseen).add(word, count);
                }
            }
            if profile.overflows() && plan.group != Some(column) {
                block.parsed.raw.columns[column] = RawColumn::default();
            }
        }
        Ok(())
    }
}
