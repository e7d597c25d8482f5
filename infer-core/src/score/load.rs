//! Checks a [`Scorer`]'s sections once, so that what comes back can be read in place.

use crate::format::{self, Head, Kind, Record, Sections, Stage, entries, table, tag};
use crate::storage::{Encoded, keep_rolled};
use crate::{Arithmetic, Features, Link, LoadError, Rule, Scorer, Weights, soft};

/// Whether `list` names `count` inputs in rising order, or is empty for none or all of them.
#[inline(never)]
fn lists_inputs(list: &[[u8; 2]], count: usize, inputs: usize) -> bool {
    let mut least = 0;
    for input in entries::<u16>(list).map(usize::from) {
        if input < least {
            return false;
        }
        least = input + 1;
    }
    let means_all = list.is_empty() && count == inputs;
    least <= inputs && (count == list.len() || means_all)
}

impl<'a> Features<'a, Encoded> {
    /// The bit and rule blocks of a model with `weighted` bits and rules in all, unchecked.
    #[inline(always)]
    pub(crate) fn view(
        head: &Head,
        weighted: usize,
        payload: impl Fn(u8) -> &'a [u8],
    ) -> Option<Self> {
        let rules = table::<Rule>(payload(tag::RULES))?;
        Some(Self {
            inputs: head.inputs.try_into().ok()?,
            binary: head.binary,
            optional: table::<u16>(payload(tag::OPTIONAL))?,
            bits: weighted.checked_sub(rules.len())?,
            bit_inputs: table::<u16>(payload(tag::BIT_INPUTS))?,
            rules,
        })
    }

    pub(crate) fn is_sound(&self) -> bool {
        let Self { inputs, optional, bits, bit_inputs, rules, .. } = *self;
        let rule_is_sound = |(index, rule): (usize, Rule)| {
            rule.input() < inputs
                && index + rule.nested() < rules.len()
                && rule.test().is_some()
                && soft::is_finite(rule.cut())
        };
        (1..=format::MAX_INPUTS).contains(&inputs)
            && lists_inputs(optional, optional.len(), inputs)
            && lists_inputs(bit_inputs, bits, inputs)
            && entries(rules).enumerate().all(rule_is_sound)
    }
}

impl<'a, A: Arithmetic> Scorer<'a, A, Encoded> {
    /// The model, with its sections' lengths checked but not their contents.
    #[inline(always)]
    pub(crate) fn view(head: &Head, payload: impl Fn(u8) -> &'a [u8]) -> Option<Self> {
        let narrow = table::<i16>(payload(tag::NARROW_WEIGHTS))?;
        let (weights, weighted) = match table::<i32>(payload(tag::WIDE_WEIGHTS))? {
            [] => (Weights::Narrow(narrow), narrow.len()),
            wide if narrow.is_empty() => (Weights::Wide(wide), wide.len()),
            _ => return None,
        };
        let link = match payload(tag::LINK) {
            [] => None,
            link => Some(Link::decode(link.try_into().ok()?)),
        };
        Some(Self {
            head: A::head(head, link)?,
            fingerprint: head.fingerprint,
            terms: table::<A::Term>(payload(tag::TERMS))?,
            term_inputs: table::<u16>(payload(tag::TERM_INPUTS))?,
            features: Features::view(head, weighted, payload)?,
            weights,
            shift: head.shift,
        })
    }

    fn is_sound(&self, head: &Head) -> bool {
        let is_winnow = head.kind == Kind::Winnow;
        let mut reach = if is_winnow { (head.bias as i32).unsigned_abs() } else { 0 };
        for bit in 0..self.features.bits + self.features.rules.len() {
            keep_rolled();
            reach = reach.saturating_add(self.weights.get(bit).unsigned_abs());
        }
        self.features.is_sound()
            && self.shift <= Head::MAX_SHIFT
            && reach <= i32::MAX as u32
            && (!is_winnow || self.terms.is_empty())
            && lists_inputs(self.term_inputs, self.terms.len(), self.features.inputs)
            && entries(self.terms).all(A::is_valid)
    }
}

impl<'a, A: Arithmetic> Stage<'a> for Scorer<'a, A, Encoded> {
    const TAGS: u32 = (2 << tag::WIDE_WEIGHTS) - 1;

    #[inline(always)]
    fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let head = &sections.head;
        if head.fixed != A::FIXED {
            return Err(LoadError::WrongArithmetic);
        }
        let model = Self::view(head, |tag| sections.payload(tag));
        model.filter(|model| model.is_sound(head)).ok_or(LoadError::Malformed)
    }

    fn digest(&self) -> u32 {
        self.digest()
    }

    fn passes_as_released(&self, sections: &Sections) -> bool {
        self.passes_with_phi(sections)
    }
}
