//! From raw readings to the bits that carry integer weights.

use core::convert::Infallible;

use crate::storage::{Storage, each, keep_rolled, walk};
use crate::{InputError, Row, Rule, soft};

/// A model's inputs, and the bits made from them: first binary inputs as they are, then rules.
pub struct Features<'a, S: Storage> {
    /// How many readings a row has, 1 to 65,536.
    pub inputs: usize,
    /// Whether every input is a bit that is never missing.
    pub binary: bool,
    /// The inputs that may be NaN, in rising order.
    pub optional: &'a [S::Of<u16>],
    /// How many binary inputs have a weight of their own.
    pub bits: usize,
    /// Which ones those are; empty when they are all the inputs, in order.
    pub bit_inputs: &'a [S::Of<u16>],
    /// The tree of conditions.
    pub rules: &'a [S::Of<Rule>],
}

impl<S: Storage> Features<'_, S> {
    /// Refuses an infinite reading, or a NaN where the model has no rule for one.
    #[inline(always)]
    pub(crate) fn check<R: Row + ?Sized>(&self, row: &R) -> Result<(), InputError> {
        walk::<S, _>(
            if row.needs_check() { self.inputs } else { 0 },
            true,
            #[inline(always)]
            |input| {
                let reading = row.reading(input);
                if !soft::is_finite(reading) {
                    core::hint::cold_path();
                    self.allow_missing(input, reading)?;
                }
                Ok(0)
            },
        )
    }

    /// Judges a reading that cannot be used as a number: only an optional input's NaN passes.
    #[inline(always)]
    pub(crate) fn allow_missing(&self, input: usize, reading: f32) -> Result<(), InputError> {
        let mut optional = self.optional.iter().inspect(|_| keep_rolled()).map(S::read::<u16>);
        if soft::is_nan(reading) && optional.any(|listed| usize::from(listed) == input) {
            return Ok(());
        }
        Err(InputError::of(input, reading))
    }

    /// Calls `visit` with the index of each bit that `row` sets.
    #[inline(always)]
    pub fn each_active<R: Row + ?Sized>(&self, row: &R, mut visit: impl FnMut(usize)) {
        if self.weighs_every_input() {
            row.each_set(self.bits, &mut visit);
        }
        self.each_listed(row, visit);
    }

    /// Whether every input is a bit with a weight, so that there is no list of them.
    #[inline(always)]
    pub(crate) fn weighs_every_input(&self) -> bool {
        self.bits > self.bit_inputs.len()
    }

    /// Visits the listed bits that are set, and then the rules that hold.
    #[inline(always)]
    pub(crate) fn each_listed<R: Row + ?Sized>(&self, row: &R, mut visit: impl FnMut(usize)) {
        // Copies, which can stay in registers.
        let Self { bits, bit_inputs, rules, .. } = *self;
        if !R::IS_LIST {
            each::<S>(
                bit_inputs.len(),
                #[inline(always)]
                |bit| {
                    if row.is_set(input_of::<S>(bit_inputs, bit)) {
                        visit(bit);
                    }
                },
            );
        } else if !bit_inputs.is_empty() {
            row.each_set(self.inputs, |input| {
                if let Ok(bit) = bit_inputs.binary_search_by_key(&(input as u16), S::read::<u16>) {
                    visit(bit);
                }
            });
        }
        let Ok(()) = walk::<S, Infallible>(
            rules.len(),
            true,
            #[inline(always)]
            |index| match S::get::<Rule>(rules, index) {
                Some(rule) if !holds(rule, row) => Ok(rule.nested()),
                _ => {
                    visit(bits + index);
                    Ok(0)
                }
            },
        );
    }

    /// The input that `bit` reads; for a rule, that of its last condition.
    pub fn input(&self, bit: usize) -> usize {
        match bit.checked_sub(self.bits) {
            Some(rule) => S::get::<Rule>(self.rules, rule).map_or(0, Rule::input),
            None => input_of::<S>(self.bit_inputs, bit),
        }
    }
}

/// Looks `index` up in a list of inputs, where an empty list means all of them.
#[inline(always)]
pub(crate) fn input_of<S: Storage>(inputs: &[S::Of<u16>], index: usize) -> usize {
    S::get::<u16>(inputs, index).map_or(index, usize::from)
}

#[inline(always)]
fn holds<R: Row + ?Sized>(rule: Rule, row: &R) -> bool {
    match row.shorts().and_then(|shorts| shorts.get(rule.input())) {
        Some(&reading) => rule.holds_short(reading),
        None => rule.holds(row.reading(rule.input())),
    }
}
