//! `HEAD`, and the sections of a yes/no model's sums: tags 0 to 8.

use infer_core::format::{Head, Sections, Stage, tag};
use infer_core::storage::Encoded;
use infer_core::{Arithmetic, Features, Fixed, Float, FloatHead, LoadError, Scorer, Weights};

use super::container::{Writer, decoded};
use crate::model::{BitBlock, Body, Decoded, Dense, YesNo};

/// With no digest yet.
pub fn head(model: &Decoded) -> Head {
    let (bias, threshold) = match model.scorer().map(|scorer| &scorer.dense) {
        None if let Body::Centres(centres) = &model.body => (0, centres.threshold as u32),
        None => (0, 0),
        Some(Dense::Float(FloatHead::Probit { bias, threshold }, _)) => {
            (bias.to_bits(), threshold.to_bits())
        }
        Some(Dense::Float(FloatHead::Winnow(head), _) | Dense::Fixed(head, _)) => {
            (head.bias as u32, head.threshold as u32)
        }
    };
    Head {
        kind: model.kind,
        fixed: model.fixed,
        binary: model.bits.binary,
        shift: model.scorer().map_or(0, |scorer| scorer.shift),
        bias,
        threshold,
        fingerprint: model.fingerprint,
        digest: 0,
        inputs: model.bits.inputs as u32,
    }
}

/// The sections that say which inputs are read, and how.
pub fn emit_bits(bits: &BitBlock, term_inputs: &[u16], writer: &mut Writer) {
    writer.records(tag::OPTIONAL, &bits.optional);
    writer.records(tag::TERM_INPUTS, bits.listed(term_inputs));
    writer.records(tag::BIT_INPUTS, bits.listed(&bits.bit_inputs));
    writer.records(tag::RULES, &bits.rules);
}

pub fn emit(bits: &BitBlock, scorer: &YesNo, writer: &mut Writer) {
    writer.records(tag::LINK, scorer.integer_head().and_then(|head| head.link).as_slice());
    match &scorer.dense {
        Dense::Float(_, terms) => writer.records(tag::TERMS, terms),
        Dense::Fixed(_, terms) => writer.records(tag::TERMS, terms),
    }
    emit_bits(bits, &scorer.term_inputs, writer);
    if scorer.wide {
        writer.records(tag::WIDE_WEIGHTS, &scorer.weights);
    } else {
        let narrow: Vec<i16> = scorer.weights.iter().map(|&weight| weight as i16).collect();
        writer.records(tag::NARROW_WEIGHTS, &narrow);
    }
}

pub fn parse(sections: &Sections) -> Result<(BitBlock, Body), LoadError> {
    if sections.head.fixed {
        unpack::<Fixed>(sections, Dense::Fixed)
    } else {
        unpack::<Float>(sections, Dense::Float)
    }
}

fn unpack<A: Arithmetic>(
    sections: &Sections,
    dense: fn(A::Head, Vec<A::Term>) -> Dense,
) -> Result<(BitBlock, Body), LoadError> {
    let model = Scorer::<A, _>::read(sections)?;
    let bits = bit_block(&model.features);
    let scorer = YesNo {
        dense: dense(model.head, decoded(model.terms)),
        term_inputs: (0..model.terms.len()).map(|term| model.term_input(term) as u16).collect(),
        weights: (0..bits.count()).map(|bit| model.weights.get(bit)).collect(),
        wide: matches!(model.weights, Weights::Wide(_)),
        shift: model.shift,
        learning: super::learning::parse(sections),
    };
    Ok((bits, Body::YesNo(scorer)))
}

pub fn bit_block(features: &Features<Encoded>) -> BitBlock {
    BitBlock {
        inputs: features.inputs,
        binary: features.binary,
        optional: decoded(features.optional),
        bit_inputs: (0..features.bits).map(|bit| features.input(bit) as u16).collect(),
        rules: decoded(features.rules),
    }
}
