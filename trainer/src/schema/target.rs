//! What a model predicts.

use anyhow::{Result, bail};
use foldhash::HashMap;
use serde::Serialize;

use crate::read::{Cell, RawColumn, words};
use crate::table::Column;
use crate::text::{listed, quoted};

/// The most classes of one model. Their ids are below this.
pub const MAX_CLASSES: usize = 255;
/// In place of a class id, for a row that has no label.
pub const UNLABELLED: u8 = u8::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Class 0 is negative, and class 1 positive.
    YesNo,
    Named,
    /// Class 0 is normal, and class 1 is all else.
    Anomaly,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Target {
    pub column: String,
    /// As the training data spelt them. A class's id is its place here.
    pub classes: Vec<String>,
    /// Whether one class is made of all the values that the other is not.
    pub against_rest: bool,
    /// How many inputs came before it in the training file.
    pub position: usize,
    #[serde(skip)]
    pub form: Form,
    /// Values that stand for a class without being its name.
    #[serde(skip)]
    pub members: Vec<(String, u8)>,
    /// Whether files and folders named the classes, and no column.
    #[serde(skip)]
    pub from_names: bool,
    /// The class of a row whose label is blank.
    #[serde(skip)]
    pub blank: Option<u8>,
}

impl Target {
    pub fn new(column: &str, form: Form, classes: Vec<String>) -> Self {
        Self {
            column: column.into(),
            classes,
            against_rest: false,
            position: 0,
            form,
            members: Vec::new(),
            from_names: false,
            blank: None,
        }
    }

    pub fn yes_no(column: &str, negative: &str, positive: &str) -> Self {
        Self::new(column, Form::YesNo, vec![negative.into(), positive.into()])
    }

    /// The negative and the positive class.
    pub fn sides(&self) -> [&str; 2] {
        [&self.classes[0], &self.classes[1]]
    }

    /// The values that stand for `class`.
    pub fn values_of(&self, class: u8) -> Vec<&str> {
        let members = self.members.iter().filter(|member| member.1 == class);
        let values: Vec<&str> = members.map(|member| member.0.as_str()).collect();
        if values.is_empty() { vec![&self.classes[usize::from(class)]] } else { values }
    }

    /// Why `cell` is no label, and what to do.
    pub fn refusal(&self, cell: &str) -> String {
        let known = (0..self.classes.len() as u8).flat_map(|class| self.values_of(class));
        match known.map(quoted).collect::<Vec<_>>().as_slice() {
            [negative, positive] => {
                format!("{} is neither {negative} nor {positive}", quoted(cell))
            }
            all => {
                format!("{} is none of the labels in training, {}", quoted(cell), listed(all, 12))
            }
        }
    }

    /// This target with the classes of an `earlier` model, or why it is another job.
    pub fn like(self, earlier: &Self) -> Result<Self> {
        let judge = Judge::new(earlier);
        let earlier_id = |class: u8| {
            let mut ids = self.values_of(class).into_iter().map(|value| judge.of_word(value));
            let first = ids.next()?;
            if ids.all(|id| id == first) { first } else { None }
        };
        let ids: Vec<Option<u8>> = (0..self.classes.len() as u8).map(earlier_id).collect();
        let same_classes = match self.form {
            Form::Named => ids.len() == earlier.classes.len() && !ids.contains(&None),
            Form::YesNo => ids[1] == Some(1) && (ids[0] == Some(0) || earlier.against_rest),
            Form::Anomaly => true,
        };
        let same_column = words::name_key(&self.column) == words::name_key(&earlier.column);
        if self.form != earlier.form || !same_classes || !same_column {
            let describe = |target: &Self| {
                let classes = listed(target.classes.iter().map(|class| quoted(class)), 12);
                format!("{} with the classes {classes}", quoted(&target.column))
            };
            bail!(
                "--like: the earlier model predicts {}, and this would be {}; \
                 its firmware would misread that, so keep the label or leave out --like",
                describe(earlier),
                describe(&self)
            );
        }
        let (column, classes) = (earlier.column.clone(), earlier.classes.clone());
        if self.form == Form::Named {
            let blank = self.blank.and_then(|class| ids[usize::from(class)]);
            return Ok(Self { column, classes, blank, ..self });
        }
        let own =
            |class| self.values_of(class).into_iter().map(move |value| (value.to_owned(), class));
        let mut members = earlier.members.clone();
        if earlier.against_rest && self.form == Form::YesNo && !members.is_empty() {
            members.extend(own(0).filter(|member| !earlier.members.contains(member)));
        }
        Ok(Self { column, classes, members, against_rest: earlier.against_rest, ..self })
    }
}

/// Sorts label cells into classes.
pub struct Judge {
    keys: HashMap<String, u8>,
    /// The class of a value that training did not list.
    other: Option<u8>,
    blank: u8,
}

/// A block's labels.
#[derive(Default)]
pub struct Labels {
    pub classes: Vec<u8>,
    /// The first row whose label is none of the classes.
    pub stray: Option<usize>,
}

impl Judge {
    pub fn new(target: &Target) -> Self {
        let names = target.classes.iter().zip(0..);
        let members = target.members.iter().map(|(value, class)| (value, *class));
        let keys = names.chain(members).map(|(value, class)| (words::key(value), class));
        let other = match target.form {
            Form::Anomaly if target.against_rest => Some(1),
            _ if target.against_rest && target.members.iter().all(|member| member.1 != 0) => {
                Some(0)
            }
            _ => None,
        };
        let mut judge =
            Self { keys: keys.collect(), other, blank: target.blank.unwrap_or(UNLABELLED) };
        if target.form == Form::Anomaly && other.is_none() {
            judge.keys.extend([("0".into(), 0), ("1".into(), 1)]);
        }
        judge
    }

    /// The class that has this value, and is not just the rest.
    pub fn named(&self, word: &str) -> Option<u8> {
        self.keys.get(&words::key(word)).copied()
    }

    pub fn of_word(&self, word: &str) -> Option<u8> {
        // One file's TRUE is another's 1.
        let by_truth = || {
            let truth = words::truth(&words::key(word))?;
            let same = self.keys.iter().filter(|(key, _)| words::truth(key) == Some(truth));
            same.map(|(_, &class)| class).min()
        };
        self.named(word).or(self.other).or_else(by_truth)
    }

    pub fn labels(&self, column: &RawColumn, rows: usize) -> Labels {
        let of_words: Vec<Option<u8>> =
            column.words.iter().map(|word| self.of_word(word)).collect();
        let mut of_numbers = HashMap::default();
        let mut class = |cell: f32| match Cell::from(cell) {
            Cell::Missing => Some(self.blank),
            Cell::Word(word) => of_words[word],
            Cell::Number(x) => {
                *of_numbers.entry(x.to_bits()).or_insert_with(|| self.of_word(&x.to_string()))
            }
        };
        let found: Vec<Option<u8>> = match &column.cells {
            Column::Bits(bits) => {
                let of_bits = [0.0, 1.0].map(&mut class);
                (0..rows).map(|row| of_bits[usize::from(bits.get(row))]).collect()
            }
            Column::Numbers(cells) => cells.iter().copied().map(class).collect(),
        };
        Labels {
            classes: found.iter().map(|class| class.unwrap_or(UNLABELLED)).collect(),
            stray: found.iter().position(Option::is_none),
        }
    }
}
