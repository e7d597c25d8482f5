//! One column's kind, or the reason to leave it out.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::survey::{Level, Profile};
use super::{InputKind, MAX_LEVELS, Survey};
use crate::read::{Decimal, Layout, number, words};
use crate::text::quoted;

pub(super) struct Judged<'a> {
    pub layout: &'a Layout,
    pub survey: &'a Survey,
    pub column: usize,
    pub wanted: bool,
    pub keeps_constants: bool,
}

/// A kind, or the reason to leave the column out.
type Judgement = Result<InputKind, &'static str>;

impl Judged<'_> {
    fn name(&self) -> String {
        quoted(&self.layout.names[self.column])
    }

    fn profile(&self) -> &Profile {
        &self.survey.columns[self.column]
    }

    fn may_drop_as_constant(&self) -> bool {
        !self.wanted && !self.keeps_constants && self.profile().missing == 0
    }

    pub fn kind(&self, categorical: bool) -> Result<Judgement> {
        let Profile { numbers, words, .. } = self.profile();
        if let Some((place, cell)) = &self.profile().infinite {
            bail!(
                "{}, column {}: {} is more than a device's f32 can hold; rescale the column, \
                 or name it with --missing",
                self.survey.line(*place),
                self.name(),
                quoted(cell)
            );
        }
        if words.is_empty() {
            return self.number_kind();
        }
        let number_keys = self.profile().values.iter().map(|value| value.0.to_string());
        let keys: HashSet<String> = words.keys().cloned().chain(number_keys).collect();
        let has = |letters: [&str; 2]| letters.iter().any(|letter| keys.contains(*letter));
        // Single letters from both pairs are codes, as in n for brown and t for tapering.
        let is_boolean = keys.iter().all(|key| words::truth(key).is_some())
            && !(has(["t", "f"]) && has(["y", "n"]));
        if !is_boolean && (numbers.count > 0 || !categorical) {
            self.refuse_stray_words()?;
        }
        let present = self.survey.rows as u64 - self.profile().missing;
        Ok(match keys.len() {
            1 if self.may_drop_as_constant() => Err("constant"),
            _ if is_boolean && !(categorical && self.wanted) => Ok(InputKind::Bit),
            _ if self.profile().overflows() && self.wanted => {
                bail!(
                    "column {} has over {MAX_LEVELS} levels, the limit; group them, \
                     or leave it out",
                    self.name()
                )
            }
            _ if self.profile().overflows() => Err("free text or ids"),
            count if !self.wanted && !categorical && count > 10 && 2 * count as u64 > present => {
                Err("free text or ids")
            }
            _ => Ok(InputKind::Category(self.levels())),
        })
    }

    /// Numbers in their order, then words in theirs.
    fn levels(&self) -> Vec<String> {
        let mut levels: Vec<(&String, &Level)> = self.profile().words.iter().collect();
        levels.sort_by(|a, b| words::order(a.0, b.0));
        levels.iter().map(|(_, level)| level.spelling().into()).collect()
    }

    fn refuse_stray_words(&self) -> Result<()> {
        let Profile { numbers, words, .. } = self.profile();
        let is_number =
            |level: &&Level| number::parse(level.spelling().as_bytes(), Decimal::Point).is_some();
        let (numeric, wordy): (Vec<&Level>, Vec<&Level>) = words.values().partition(is_number);
        let count = |levels: &[&Level]| levels.iter().map(|level| level.count()).sum::<u64>();
        let Some(first) = wordy.iter().min_by_key(|level| level.first) else { return Ok(()) };
        let name = self.name();
        if let Some(level) = dressed_number(&wordy) {
            bail!(
                "{}, column {name}: {} is not a plain number; \
                 move any name or unit to the header and check --decimal, \
                 or use --categorical or --ignore",
                self.survey.line(level.first),
                quoted(level.spelling())
            );
        }
        let (line, cell) = (self.survey.line(first.first), quoted(first.spelling()));
        if numbers.count > 0
            || count(&numeric) >= count(&wordy)
            || numeric.len() >= 10 && wordy.len() <= 3
        {
            bail!(
                "{line}, column {name}: {cell} is not a number, \
                 though others in the column are; correct it, name it with --missing, \
                 or use --categorical or --ignore"
            );
        }
        Ok(())
    }

    fn number_kind(&self) -> Result<Judgement> {
        let Profile { numbers, values, .. } = self.profile();
        let largest = numbers.least.abs().max(numbers.most.abs());
        let is_coarse = numbers.most - numbers.least <= 32.0 * (largest.next_up() - largest);
        let sample = if is_coarse { self.layout.sampled_numbers(self.column) } else { Vec::new() };
        let distinct = |round: fn(f64) -> f64| {
            sample.iter().map(|&x| (round(x) + 0.0).to_bits()).collect::<HashSet<_>>().len()
        };
        // Noise in the last digits of an f64 is not variation.
        let spread = sample.iter().map(|x| (x - sample[0]).abs()).fold(0.0, f64::max);
        if is_coarse
            && spread > 1e-14 * f64::from(largest)
            && distinct(|x| x) >= 2 * distinct(|x| (x as f32).into())
        {
            bail!(
                "column {} varies too little around {} for a device's f32, \
                 which keeps 7 digits; subtract the offset or rescale, here and in the firmware",
                self.name(),
                numbers.least
            );
        }
        Ok(match values[..] {
            [] if !self.wanted => Err("no values"),
            [_] if self.may_drop_as_constant() => Err("constant"),
            [_] if self.keeps_constants => Ok(InputKind::Number),
            [_, ..] if values.iter().all(|value| value.0 == 0.0 || value.0 == 1.0) => {
                Ok(InputKind::Bit)
            }
            _ => Ok(InputKind::Number),
        })
    }
}

/// A word as the text before its one number, that number, and the text after it.
fn undress(word: &str) -> Option<[&str; 3]> {
    let is_digit = |c: char| c.is_ascii_digit();
    // Digits may be part of a name, as in `a1:0.5`.
    let named = word.rfind([':', '=']).map_or(0, |at| at + 1);
    let first_digit = named + word[named..].find(is_digit)?;
    let start = word[..first_digit].trim_end_matches(['-', '+', '.']).len();
    let rest = word[first_digit..].trim_start_matches(|c| is_digit(c) || c == '.' || c == ',');
    Some([&word[..start], &word[start..word.len() - rest.len()], rest])
}

/// The first of these levels, if most are a reading with a constant name or unit on it.
fn dressed_number<'a>(levels: &[&'a Level]) -> Option<&'a Level> {
    /// Fewer whole numbers, such as 5V, 12V and 24V, may well be a category.
    const MANY: usize = 8;
    let mut families = std::collections::BTreeMap::<_, Vec<(&Level, &str)>>::new();
    for level in levels {
        if let Some([prefix, number, suffix]) = undress(level.spelling()) {
            families.entry((prefix, suffix.trim())).or_default().push((level, number));
        }
    }
    let rows =
        |family: &[(&Level, &str)]| family.iter().map(|member| member.0.count()).sum::<u64>();
    let ((prefix, suffix), family) = families.into_iter().max_by_key(|(_, family)| rows(family))?;
    let is_most = 2 * rows(&family) > levels.iter().map(|level| level.count()).sum();
    let is_named = prefix.trim_end().ends_with([':', '='])
        && prefix.starts_with(|c: char| !c.is_ascii_digit());
    let has_fractions = family.iter().any(|member| member.1.contains(['.', ',']));
    let signs = family.iter().filter(|member| member.1.starts_with('-')).count();
    let is_signed = (1..family.len()).contains(&signs);
    // Letters and a whole number, such as `k189` or `unit 7`, make a code.
    let is_code = prefix.contains(char::is_alphabetic) && suffix.is_empty();
    let is_reading = is_named && family.len() > 1
        || (has_fractions || is_signed) && family.len() > 4
        || !is_code && family.len() >= MANY;
    family
        .iter()
        .map(|member| member.0)
        .min_by_key(|level| level.first)
        .filter(|_| is_most && is_reading)
}
