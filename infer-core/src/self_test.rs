//! Probe rows derived from a model, which the trainer and the device both score.

use crate::format::{self, Record, Sections, tag};
use crate::row::bit_reading;
use crate::storage::{Encoded, keep_rolled};
use crate::{Arithmetic, Classifier, Features, InputError, Outcome, Row, Rule, Scorer, phi, soft};

pub(crate) const PROBES: u32 = 8;

/// Sixteen bits that look random as `seed` counts up. Model files depend on the exact values.
#[inline(always)]
pub(crate) fn noise(seed: u32) -> u32 {
    let spread = seed.wrapping_mul(0x9e37_79b9);
    (spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b) >> 16
}

/// A hash of words as they come, which is 0 for none.
pub(crate) struct Digest(u32);

impl Digest {
    pub fn new() -> Self {
        Self(0)
    }

    #[inline(never)]
    pub fn add(&mut self, word: u32) {
        self.0 = (self.0.rotate_left(13) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9);
    }

    pub fn finish(self) -> u32 {
        self.0
    }
}

/// A row that is computed as it is read, so that it needs no memory.
pub(crate) struct Probe<'a> {
    pub features: &'a Features<'a, Encoded>,
    /// A typical reading for an input that has a slope, given the input and some noise.
    pub typical: &'a dyn Fn(usize, i16) -> Option<f32>,
    pub number: u32,
}

impl Row for Probe<'_> {
    fn fits(&self, _: usize, _: bool) -> Result<(), InputError> {
        Ok(())
    }

    #[inline(never)]
    fn reading(&self, input: usize) -> f32 {
        let noise = noise(input as u32 * PROBES + self.number + 1);
        let bit = bit_reading(noise & 0x8000 != 0);
        if self.features.binary {
            return bit;
        }
        (self.typical)(input, noise as i16).unwrap_or_else(|| {
            let rules = self.features.rules.iter().map(Rule::decode);
            let on_input = rules.filter(|rule| rule.input() == input);
            let cut = on_input.take(1 + (noise as usize >> 1 & 7)).last().map(Rule::cut);
            // On the cut, or one step further from zero.
            cut.map_or(bit, |cut| f32::from_bits(cut.to_bits() + (noise & 1)))
        })
    }
}

/// A checksum of a model's class, score and probability for each probe row.
pub(crate) fn digest_of<'a>(model: &impl Classifier, probe: impl Fn(u32) -> Probe<'a>) -> u32 {
    let mut digest = Digest::new();
    for verdict in
        (0..PROBES).inspect(|_| keep_rolled()).flat_map(|number| model.classify(&probe(number)))
    {
        let (_, score, probability) = verdict.parts();
        digest.add(verdict.index() as u32);
        digest.add(score.to_bits());
        digest.add(probability.to_bits());
    }
    digest.finish()
}

impl<A: Arithmetic> Scorer<'_, A, Encoded> {
    /// A checksum of each probe row's class, score and one more word.
    #[inline(never)]
    fn probe(&self, more: fn(A::Verdict) -> f32) -> u32 {
        let typical = |input: usize, noise: i16| {
            let index = match self.term_inputs {
                [] => input,
                listed => listed.binary_search_by_key(&(input as u16), u16::decode).ok()?,
            };
            Some(A::probe(A::Term::decode(self.terms.get(index)?), noise))
        };
        let mut answers = [[[0; 4]; 3]; PROBES as usize];
        for (answer, number) in answers.iter_mut().zip(0..) {
            keep_rolled();
            if let Ok(verdict) =
                self.predict_row(&Probe { features: &self.features, typical: &typical, number })
            {
                let words =
                    [verdict.index() as u32, verdict.score().to_bits(), more(verdict).to_bits()];
                *answer = words.map(u32::to_le_bytes);
            }
        }
        format::checksum(answers.as_flattened().as_flattened())
    }

    /// A checksum of this machine's answers on eight probe rows. It owes nothing to libm.
    pub fn digest(&self) -> u32 {
        self.probe(A::steady_part)
    }

    /// The same with each probability, which is the digest in the head of a float model. Its last
    /// bits are libm's, and its lower tail is lost where subnormals are flushed to zero.
    pub fn digest_with_phi(&self) -> u32 {
        self.probe(|verdict| verdict.parts().2)
    }

    /// A float model with no `SELF_TEST` can be checked only where Phi has the bits that it had
    /// in the trainer. Elsewhere its checksum must do.
    pub(crate) fn passes_with_phi(&self, sections: &Sections) -> bool {
        let has_no_other = || sections.payload(tag::SELF_TEST).is_empty();
        !A::FIXED
            && (self.digest_with_phi() == sections.head.digest
                || has_no_other() && !phi_is_as_recorded())
    }
}

fn phi_is_as_recorded() -> bool {
    /// Of Phi at each 32nd from −14.5 to 5.5, by libm 0.2.16 with subnormals kept.
    const RECORDED: u32 = 0xfb7f_6f53;
    let mut digest = Digest::new();
    for step in -464..176 {
        keep_rolled();
        digest.add(phi(soft::to_f32(core::hint::black_box(step), 5)).to_bits());
    }
    digest.finish() == RECORDED
}

#[cfg(test)]
mod tests {
    /// If this fails after an update of libm, the trainer's digests no longer suit older firmware.
    #[test]
    fn the_locked_libm_has_the_recorded_phi() {
        assert!(super::phi_is_as_recorded());
    }
}
