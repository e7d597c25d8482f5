//! Which column is the label, and what its classes are. Doubt is an error.

use anyhow::{Result, bail};

use super::survey::Profile;
use super::{Choices, Form, Judge, MAX_CLASSES, Survey, Target};
use crate::read::words;
use crate::text::{listed, quoted};

const ANOMALY_HINT: &str = "to learn what is normal from healthy data alone, use --anomaly";

/// A column's distinct values, as far as they are known: numbers in their order, then words.
pub(super) fn values(profile: &Profile) -> Vec<(String, &str)> {
    let numbers = profile.values.iter().map(|(x, spelling)| ((x + 0.0).to_string(), &**spelling));
    let words = profile.words.iter().map(|(key, level)| (key.clone(), level.spelling()));
    let mut all: Vec<(String, &str)> = words.chain(numbers).collect();
    all.sort_by(|a, b| words::order(&a.0, &b.0));
    all.dedup_by(|a, b| a.0 == b.0);
    all
}

pub fn count_values(survey: &Survey, column: usize) -> usize {
    values(&survey.columns[column]).len()
}

/// The columns among the first `width` that have just two values.
pub fn two_valued(survey: &Survey, width: usize) -> Vec<usize> {
    let is_few = |&column: &usize| survey.columns[column].words.len() <= 2;
    (0..width).filter(is_few).filter(|&column| count_values(survey, column) == 2).collect()
}

/// The label of one file in which neither a flag nor a name gives it.
pub fn guess(names: &[String], survey: &Survey) -> Result<usize> {
    let shown = |columns: &[usize]| listed(columns.iter().map(|&at| quoted(&names[at])), 20);
    match two_valued(survey, names.len())[..] {
        [only] => Ok(only),
        [] => bail!(
            "no column has just two values or is named label; name the label with --target, \
             or give a file for each class; {ANOMALY_HINT}. The columns are {}",
            shown(&(0..names.len()).collect::<Vec<_>>())
        ),
        ref several => bail!(
            "the label could be {}; name it with --target. If there is none: {ANOMALY_HINT}",
            shown(several)
        ),
    }
}

/// The label's values, and how to speak of it.
struct Found<'a> {
    column: &'a str,
    subject: String,
    values: Vec<(String, &'a str)>,
    /// Whether there are more values than these.
    overflows: bool,
}

pub fn target(
    column: &str,
    profile: &Profile,
    choices: &Choices,
    from_names: bool,
) -> Result<Target> {
    let mut values = values(profile);
    if let Some(class) = choices.unlabelled.as_deref().filter(|_| profile.missing > 0) {
        values.push((words::key(class), class));
        values.sort_by(|a, b| words::order(&a.0, &b.0));
        values.dedup_by(|a, b| a.0 == b.0);
    }
    let subject =
        if from_names { "the list of files".into() } else { format!("column {}", quoted(column)) };
    let found = Found { column, subject, overflows: values.len() > MAX_CLASSES, values };
    let target = match &choices.positive {
        _ if choices.anomaly => found.anomaly(choices.normal.as_deref())?,
        _ if found.values.len() < 2 || profile.overflows() => return Err(found.unusable(profile)),
        Some(positive) => found.against(positive)?,
        None => found.unaided(from_names, profile)?,
    };
    let blank = choices.unlabelled.as_ref().and_then(|class| Judge::new(&target).of_word(class));
    Ok(Target { from_names, blank, ..target })
}

impl Found<'_> {
    fn shown(&self) -> String {
        listed(self.values.iter().map(|value| quoted(value.1)), 7)
    }

    fn unusable(&self, profile: &Profile) -> anyhow::Error {
        let (subject, shown) = (&self.subject, self.shown());
        anyhow::anyhow!(match self.values.len() {
            0 => format!("{subject} holds no labels; name another with --target; {ANOMALY_HINT}"),
            1 if profile.missing > 0 => format!(
                "{subject} holds only one class, {shown}; a blank means no label, \
                 so name the blanks' class with --unlabelled"
            ),
            1 => format!(
                "{subject} holds only one class, {shown}; \
                 a classifier needs rows of another; {ANOMALY_HINT}"
            ),
            _ => format!("{subject} is free text, not a label; name another with --target"),
        })
    }

    /// The spellings of the values in a comma-separated `list`. A value may itself hold a comma.
    fn chosen(&self, list: &str, flag: &str) -> Result<Vec<String>> {
        let spelt = |word: &str| {
            let key = words::key(word);
            let listed = self.values.iter().find(|value| value.0 == key).map(|value| value.1);
            listed
                .or((self.overflows && key.parse::<f32>().is_ok()).then_some(word))
                .map(String::from)
        };
        if let Some(whole) = spelt(list) {
            return Ok(vec![whole]);
        }
        let mut chosen = Vec::new();
        for word in list.split(',') {
            let Some(spelling) = spelt(word) else {
                bail!(
                    "{flag} {} is not in {}, which holds {}",
                    quoted(word),
                    self.subject,
                    self.shown()
                );
            };
            chosen.extend((!chosen.contains(&spelling)).then_some(spelling));
        }
        Ok(chosen)
    }

    fn against(&self, positive: &str) -> Result<Target> {
        let positives = self.chosen(positive, "--positive")?;
        let spellings = self.values.iter().map(|value| value.1.to_owned());
        let rest: Vec<String> = spellings.filter(|value| !positives.contains(value)).collect();
        let name = positives.join(" or ");
        let negative = match &rest[..] {
            [] => bail!("--positive lists every value of {}; leave one out", self.subject),
            [only] => only.clone(),
            _ => format!("not {name}"),
        };
        let mut target = Target::yes_no(self.column, &negative, &name);
        target.against_rest = rest.len() > 1;
        if target.against_rest && !self.overflows {
            target.members.extend(rest.into_iter().map(|value| (value, 0)));
        }
        if positives.len() > 1 {
            target.members.extend(positives.into_iter().map(|value| (value, 1)));
        }
        Ok(target)
    }

    fn unaided(&self, from_names: bool, profile: &Profile) -> Result<Target> {
        let (subject, shown) = (&self.subject, self.shown());
        let keys: Vec<&str> = self.values.iter().map(|value| value.0.as_str()).collect();
        let spellings: Vec<String> = self.values.iter().map(|value| value.1.into()).collect();
        let numbers: Vec<f64> = keys.iter().filter_map(|key| key.parse().ok()).collect();
        let rows = profile.numbers.count as usize;
        let is_fractional = keys.len() > 10 && numbers.iter().any(|x| x.fract() != 0.0);
        let is_sparse = numbers.len() > 20 && rows > 0 && rows < 5 * numbers.len();
        match keys[..] {
            ["0" | "-1", "1"] | ["false", "true"] | ["no", "yes"] | ["n", "y"] => {
                Ok(Target::new(self.column, Form::YesNo, spellings))
            }
            [_, _] if !from_names => {
                bail!("{subject} holds {shown}; say which is class 1 with --positive")
            }
            _ if !from_names && (is_fractional || is_sparse) => bail!(
                "{subject} is a measurement, not a class: it holds {shown}; \
                 name the label with --target, or turn these values into a few classes"
            ),
            _ if self.overflows => bail!(
                "{subject} holds over {MAX_CLASSES} classes, the limit; \
                 name the label with --target, or set some against the rest with --positive"
            ),
            _ => Ok(Target::new(self.column, Form::Named, spellings)),
        }
    }

    fn anomaly(&self, normal: Option<&str>) -> Result<Target> {
        let normals = match (normal, &self.values[..]) {
            (Some(normal), _) => self.chosen(normal, "--normal")?,
            (None, [(_, only)]) => vec![only.to_string()],
            (None, _) => {
                bail!("{} holds {}; say which is normal with --normal", self.subject, self.shown())
            }
        };
        let mut target =
            Target::new(self.column, Form::Anomaly, vec!["normal".into(), "anomaly".into()]);
        target.against_rest = normal.is_some() || normals != ["normal"];
        target.members = normals.into_iter().map(|value| (value, 0)).collect();
        Ok(target)
    }
}

/// Pairs of classes that are a slip of the keyboard apart, the rarer one first.
pub fn near_misses(target: &Target, counts: &[usize]) -> Vec<[String; 2]> {
    const SHORTEST: usize = 4;
    let letters = |name: &str| words::name_key(name);
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let mut pairs = Vec::new();
    for (rare, a) in target.classes.iter().enumerate().filter(|_| target.form == Form::Named) {
        for (common, b) in target.classes.iter().enumerate() {
            let (short, other) = (letters(a), letters(b));
            // `class_a` and `class_b` are one letter apart too, but are about as common.
            let is_suspect =
                short == other || short.len() >= SHORTEST && 3 * counts[rare] <= counts[common];
            let is_swap = || {
                let sorted = |word: &str| word.chars().collect::<std::collections::BTreeSet<_>>();
                short.len() >= SHORTEST
                    && short.len() == other.len()
                    && sorted(&short) == sorted(&other)
            };
            let is_near = digits(a) == digits(b)
                && short.len() < 64
                && strsim::damerau_levenshtein(&short, &other) <= 1;
            let is_rarer = (counts[rare], common) < (counts[common], rare);
            let is_number = a.parse::<f64>().is_ok();
            if is_rarer && is_near && !is_number && (is_suspect || is_swap()) {
                pairs.push([a.clone(), b.clone()]);
            }
        }
    }
    pairs
}
