//! Probe rows derived from a model, which the trainer and the device both score.

use crate::format::Record;
use crate::row::bit_reading;
use crate::storage::Encoded;
use crate::{Arithmetic, InputError, Outcome, Row, Rule, Scorer, format};

const PROBES: u32 = 8;

/// Sixteen bits that look random as `seed` counts up. Model files depend on the exact values.
#[inline(always)]
pub(crate) fn noise(seed: u32) -> u32 {
    let spread = seed.wrapping_mul(0x9e37_79b9);
    (spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b) >> 16
}

/// A row that is computed as it is read, so that it needs no memory.
struct Probe<'m, 'a, A: Arithmetic> {
    model: &'m Scorer<'a, A, Encoded>,
    number: u32,
}

impl<A: Arithmetic> Row for Probe<'_, '_, A> {
    fn fits(&self, _: usize, _: bool) -> Result<(), InputError> {
        Ok(())
    }

    #[inline(never)]
    fn reading(&self, input: usize) -> f32 {
        let model = self.model;
        let noise = noise(input as u32 * PROBES + self.number + 1);
        let bit = bit_reading(noise & 0x8000 != 0);
        if model.features.binary {
            return bit;
        }
        let term = match model.term_inputs {
            [] => model.terms.get(input),
            listed => listed
                .binary_search_by_key(&(input as u16), u16::decode)
                .ok()
                .and_then(|index| model.terms.get(index)),
        };
        let rules = model.features.rules.iter().map(Rule::decode);
        let cut = || {
            let on_input = rules.filter(|rule| rule.input() == input);
            on_input.take(1 + (noise as usize >> 1 & 7)).last().map(Rule::cut)
        };
        match term {
            Some(term) => A::probe(A::Term::decode(term), noise as i16),
            // On the cut, or one step further from zero.
            None => cut().map_or(bit, |cut| f32::from_bits(cut.to_bits() + (noise & 1))),
        }
    }
}

impl<A: Arithmetic> Scorer<'_, A, Encoded> {
    /// A checksum of the class, score and probability that this machine gives on eight probe
    /// rows. [`Scorer::accept`] compares it with the trainer's.
    pub fn digest(&self) -> u32 {
        let mut answers = [[[0; 4]; 3]; PROBES as usize];
        for (answer, number) in answers.iter_mut().zip(0..) {
            let verdict = self.predict_row(&Probe { model: self, number });
            let (positive, score, probability) = verdict.map_or((false, 0.0, 0.0), Outcome::parts);
            *answer =
                [positive.into(), score.to_bits(), probability.to_bits()].map(u32::to_le_bytes);
        }
        format::checksum(answers.as_flattened().as_flattened())
    }
}
