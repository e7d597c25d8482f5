//! Checks a model once, so that what comes back can be read in place.

use core::ops::Range;

use serde::Deserialize;

use crate::format::{self, Head, Kind, tag};
use crate::storage::{Encoded, Record, keep_rolled};
use crate::{Arithmetic, Features, Link, LoadError, Rule, Scorer, Weights, soft};

/// Where one model's sections lie in a file.
#[derive(Debug, Clone)]
pub(crate) struct Layout {
    pub head: Head,
    pub link: Option<Link>,
    /// Indexed by tag, with the learning state last. An absent section is `0..0`.
    spans: [Range<usize>; 10],
}

fn slot(tag: u8) -> Option<usize> {
    match tag {
        ..=tag::WIDE_WEIGHTS => Some(tag.into()),
        tag::LEARNING => Some(9),
        _ => None,
    }
}

/// Decodes a section that must hold one value and nothing more.
fn exactly<'a, T: Deserialize<'a>>(file: &'a [u8], span: Range<usize>) -> Result<T, LoadError> {
    match postcard::take_from_bytes(file.get(span).unwrap_or(&[])) {
        Ok((value, [])) => Ok(value),
        _ => Err(LoadError::Malformed),
    }
}

impl Layout {
    /// Finds the first model of `kind`, or the first of all, in a checked file.
    pub fn find(file: &[u8], kind: Option<Kind>) -> Result<Self, LoadError> {
        let mut spans = [const { 0..0 }; 10];
        let (mut found, mut inside, mut link) = (None, false, None);
        for section in format::sections(file) {
            let (tag, span) = section?;
            if tag == tag::HEAD {
                let head: Head = exactly(file, span.clone())?;
                inside = found.is_none() && kind.is_none_or(|kind| kind == head.kind);
                if inside {
                    found = Some(head);
                }
            } else if tag == tag::LINK && inside {
                link = Some(exactly(file, span.clone())?);
            }
            match slot(tag).and_then(|slot| spans.get_mut(slot)) {
                None if tag < tag::SKIPPABLE => return Err(LoadError::UnknownSection { tag }),
                Some(slot) if inside && slot.end != 0 => return Err(LoadError::Malformed),
                Some(slot) if inside => *slot = span,
                _ => {}
            }
        }
        let head = found.ok_or(LoadError::NoSuchModel)?;
        Ok(Self { head, link, spans })
    }

    pub fn span(&self, tag: u8) -> Range<usize> {
        slot(tag).and_then(|slot| self.spans.get(slot)).cloned().unwrap_or(0..0)
    }

    fn table<'a, T: Record>(&self, file: &'a [u8], tag: u8) -> Option<&'a [T::Bytes]> {
        match T::split(file.get(self.span(tag))?) {
            (entries, []) => Some(entries),
            _ => None,
        }
    }

    /// The model, with its sections' lengths checked but not their contents.
    pub fn view<'a, A: Arithmetic>(&self, file: &'a [u8]) -> Option<Scorer<'a, A, Encoded>> {
        let narrow = self.table::<i16>(file, tag::NARROW_WEIGHTS)?;
        let (weights, count) = match self.table::<i32>(file, tag::WIDE_WEIGHTS)? {
            [] => (Weights::Narrow(narrow), narrow.len()),
            wide if narrow.is_empty() => (Weights::Wide(wide), wide.len()),
            _ => return None,
        };
        let rules = self.table::<Rule>(file, tag::RULES)?;
        Some(Scorer {
            head: A::head(&self.head, self.link)?,
            fingerprint: self.head.fingerprint,
            terms: self.table::<A::Term>(file, tag::TERMS)?,
            term_inputs: self.table::<u16>(file, tag::TERM_INPUTS)?,
            features: Features {
                inputs: self.head.inputs as usize,
                binary: self.head.binary,
                optional: self.table::<u16>(file, tag::OPTIONAL)?,
                bits: count.checked_sub(rules.len())?,
                bit_inputs: self.table::<u16>(file, tag::BIT_INPUTS)?,
                rules,
            },
            weights,
            shift: self.head.shift,
        })
    }

    /// The model, with every index and weight checked.
    pub fn model<'a, A: Arithmetic>(
        &self,
        file: &'a [u8],
    ) -> Result<Scorer<'a, A, Encoded>, LoadError> {
        if self.head.fixed != A::FIXED {
            return Err(LoadError::WrongArithmetic);
        }
        self.view(file).filter(|model| model.is_sound(&self.head)).ok_or(LoadError::Malformed)
    }
}

/// A table's entries, for a loop that is run once and so should be small.
fn entries<T: Record>(table: &[T::Bytes]) -> impl Iterator<Item = T> {
    table.iter().inspect(|_| keep_rolled()).map(T::decode)
}

/// Whether `list` names `count` inputs in rising order, or is empty for none or all of them.
#[inline(never)]
fn lists_inputs(list: &[[u8; 2]], count: usize, inputs: usize) -> bool {
    let mut least = 0;
    let rising = entries::<u16>(list)
        .map(usize::from)
        .all(|input| core::mem::replace(&mut least, input + 1) <= input);
    rising && least <= inputs && (count == list.len() || list.is_empty() && count == inputs)
}

impl<'a, A: Arithmetic> Scorer<'a, A, Encoded> {
    /// Borrows the primary model of the file that starts `bytes`, at any alignment. Padding may
    /// follow it.
    ///
    /// # Errors
    /// The bytes are not a whole, undamaged model in this loader's arithmetic.
    pub fn load(bytes: &'a [u8]) -> Result<Self, LoadError> {
        Self::load_kind(bytes, None)
    }

    /// As [`Scorer::load`], but picks the model of the given kind where one is given.
    ///
    /// # Errors
    /// Also [`LoadError::NoSuchModel`].
    pub fn load_kind(bytes: &'a [u8], kind: Option<Kind>) -> Result<Self, LoadError> {
        let file = format::file(bytes)?;
        Layout::find(file, kind)?.model(file)
    }

    /// Loads a model that arrived in the field. It must take the inputs that this firmware
    /// supplies, and give the trainer's answers on this device.
    ///
    /// This finds accidents, not forgeries: check a signature first if the sender is not trusted.
    ///
    /// # Errors
    /// As [`Scorer::load`], and [`LoadError::WrongInputs`] or [`LoadError::SelfTest`].
    pub fn accept(bytes: &'a [u8], fingerprint: u32) -> Result<Self, LoadError> {
        let file = format::file(bytes)?;
        let layout = Layout::find(file, None)?;
        let model: Self = layout.model(file)?;
        if model.fingerprint != fingerprint {
            Err(LoadError::WrongInputs)
        } else if model.digest() != layout.head.digest {
            Err(LoadError::SelfTest)
        } else {
            Ok(model)
        }
    }

    fn is_sound(&self, head: &Head) -> bool {
        let Features { inputs, optional, bits, bit_inputs, rules, .. } = self.features;
        let is_winnow = head.kind == Kind::Winnow;
        let start = if is_winnow { (head.bias as i32).unsigned_abs() } else { 0 };
        let reach = (0..bits + rules.len())
            .inspect(|_| keep_rolled())
            .fold(start, |sum, bit| sum.saturating_add(self.weights.get(bit).unsigned_abs()));
        let rule_is_sound = |(index, rule): (usize, Rule)| {
            rule.input() < inputs
                && index + rule.nested() < rules.len()
                && rule.test().is_some()
                && soft::is_finite(rule.cut())
        };
        (1..=format::MAX_INPUTS).contains(&inputs)
            && self.shift <= 30
            && reach < 1 << 31
            && (!is_winnow || self.terms.is_empty())
            && lists_inputs(optional, optional.len(), inputs)
            && lists_inputs(self.term_inputs, self.terms.len(), inputs)
            && lists_inputs(bit_inputs, bits, inputs)
            && entries(self.terms).all(A::is_valid)
            && entries(rules).enumerate().all(rule_is_sound)
    }
}
