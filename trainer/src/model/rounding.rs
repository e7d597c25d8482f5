//! Rounds a draft to the device's arithmetic.

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;
use infer_core::format::{Head, Kind};
use infer_core::{After, Fixed, FloatHead, IntegerHead, Limit, Link, Test};

use super::draft::Slope;
use super::learnable::{self, Ladder};
use super::{
    BitBlock, Body, Centres, ClassDraft, Decoded, Dense, Draft, Network, Precision, YesNo,
    fixed_term, tree, wire,
};
use crate::design::{Condition, Term};
use crate::schema::Schema;
use crate::text;

/// How a model is to be stored.
#[derive(Debug, Clone, Copy, Default)]
pub struct Encoding {
    pub fixed: bool,
    pub learnable: bool,
}

const TOO_LARGE: &str = "the weights are too large to store";
const Z_UNITS: f64 = (1 << Fixed::SHIFT) as f64;
/// Learning may take a probit's weight this far, however small all are now.
const LEARNING_ROOM: f64 = 16.0;

/// The weights of bits, as integers.
struct Rounded {
    weights: Vec<i32>,
    /// Winnow's bias.
    bias: i32,
    shift: u8,
    wide: bool,
}

/// The size of a model with no terms, and with every limit that any term could need but a cap.
pub fn smallest(kind: Kind, schema: &Schema, encoding: Encoding) -> Result<usize> {
    let empty = Draft { kind, ..Draft::probit(Vec::new(), &[0.0], Precision::Compact) };
    let codes = schema.limits.iter().filter(|limit| limit.test() == Test::Is);
    Ok(wire::emit(&Decoded {
        limits: codes.copied().collect(),
        ..round(&empty, schema, encoding)?
    })?
    .len())
}

/// The same for named classes, less their own two sections.
pub fn smallest_of_classes(schema: &Schema) -> Result<usize> {
    // A fixed-point probit has no section that they lack.
    smallest(Kind::Probit, schema, Encoding { fixed: true, learnable: false })
}

pub fn round(draft: &Draft, schema: &Schema, encoding: Encoding) -> Result<Decoded> {
    let (slopes, (bits, weights)) = (draft.slopes(), bit_block(draft, schema)?);
    let (rounded, learning) = match (encoding.learnable, draft.kind) {
        (true, Kind::Winnow) => {
            let ladder = Ladder::new(&weights, draft.bias);
            let rounded = Rounded {
                weights: weights.iter().map(|&weight| ladder.nearest(weight)).collect(),
                bias: ladder.nearest(draft.bias),
                shift: ladder.shift,
                wide: false,
            };
            (rounded, Some(learnable::winnow(&ladder, &weights, draft.bias, draft.stats)))
        }
        (true, Kind::Probit) if !encoding.fixed => (
            round_weights(&weights, draft, true)?,
            Some(learnable::probit(&slopes, weights.len(), draft.stats)),
        ),
        _ => (round_weights(&weights, draft, draft.precision == Precision::Full)?, None),
    };
    let dense = match (draft.kind, encoding.fixed) {
        (Kind::Winnow, true) => Dense::Fixed(winnow_head(draft, &rounded), Vec::new()),
        (Kind::Winnow, false) => {
            Dense::Float(FloatHead::Winnow(winnow_head(draft, &rounded)), Vec::new())
        }
        (Kind::Probit, true) => fixed_probit(draft, &slopes, schema)?,
        (Kind::Probit, false) => float_probit(draft, &slopes, schema)?,
    };
    let term_inputs = slopes.iter().map(|slope| slope.input as u16).collect();
    let Rounded { weights, shift, wide, .. } = rounded;
    let ramps = draft.ramps.as_ref().map(|ramps| ramps.round(&[]).context(TOO_LARGE));
    let network = ramps.transpose()?.map(|rounded| rounded.network);
    let sized =
        slopes.iter().map(|slope| slope.input).chain(network.iter().flat_map(Network::used_inputs));
    let mut model = Decoded {
        kind: draft.kind,
        fixed: encoding.fixed,
        fingerprint: 0,
        limits: needed_limits(schema, sized, &bits),
        bits,
        network,
        body: Body::YesNo(YesNo { dense, term_inputs, weights, wide, shift, learning }),
        windows: None,
        after: After::Nothing,
    };
    model.set_threshold(draft.threshold);
    Ok(model)
}

/// The limits that can change an answer, given the inputs whose size counts. Every cut lies
/// within the caps, so a rule needs none.
pub(super) fn needed_limits(
    schema: &Schema,
    sized: impl Iterator<Item = usize>,
    bits: &BitBlock,
) -> Vec<Limit> {
    let sized: HashSet<usize> = sized.collect();
    let tested: HashSet<usize> = bits.rules.iter().map(|rule| rule.input()).collect();
    let is_needed = |limit: &&Limit| {
        limit.inputs().any(|input| {
            sized.contains(&input) || limit.test() == Test::Is && tested.contains(&input)
        })
    };
    schema.limits.iter().filter(is_needed).copied().collect()
}

/// The draft's bits and rules as a device walks them, and the weight of each.
fn bit_block(draft: &Draft, schema: &Schema) -> Result<(BitBlock, Vec<f64>)> {
    let inputs = schema.inputs.len();
    let (mut bits, mut rules) = (Vec::new(), Vec::new());
    for (term, &weight) in draft.terms.iter().zip(&draft.weights) {
        match term {
            Term::Slope { .. } => {}
            Term::Bit(input) => bits.push((*input, weight)),
            Term::Rule(conditions) => rules.push((&conditions[..], weight)),
        }
    }
    bits.sort_by_key(|bit| bit.0);
    if wire::is_dense(bits.len(), schema) {
        let mut all: Vec<(usize, f64)> = (0..inputs).map(|input| (input, 0.0)).collect();
        bits.iter().for_each(|&bit| all[bit.0] = bit);
        bits = all;
    }
    let (mut block, ends) = rule_block(rules.iter().map(|rule| rule.0), schema)?;
    block.bit_inputs = bits.iter().map(|bit| bit.0 as u16).collect();
    let of_rules = ends.iter().map(|own| own.iter().fold(0.0, |sum, &rule| sum + rules[rule].1));
    Ok((block, bits.iter().map(|bit| bit.1).chain(of_rules).collect()))
}

/// A block with these rules and no bits, and for each of its conditions the rules that end there.
fn rule_block<'a>(
    rules: impl Iterator<Item = &'a [Condition]>,
    schema: &Schema,
) -> Result<(BitBlock, Vec<Vec<usize>>)> {
    let too_many = "too many rules hang on one condition; group the levels of the largest category";
    let (rules, ends) = tree::layout(rules).context(too_many)?.into_iter().unzip();
    let inputs = schema.inputs.len();
    let optional = (0..inputs).filter(|&input| schema.inputs[input].optional);
    let block = BitBlock {
        inputs,
        binary: schema.is_binary(),
        optional: optional.map(|input| input as u16).collect(),
        bit_inputs: Vec::new(),
        rules,
    };
    Ok((block, ends))
}

/// The model, and its sources' spreads.
pub fn round_classes(
    draft: &ClassDraft,
    schema: &Schema,
    fixed: bool,
) -> Result<(Decoded, Vec<f32>)> {
    let (bits, ends) = rule_block(draft.rules.iter().map(|rule| &rule.0[..]), schema)?;
    let weights = |own: &Vec<usize>| {
        let of_class = |class: usize| own.iter().map(|&rule| draft.rules[rule].1[class]).sum();
        (0..draft.network.outputs).map(of_class).collect()
    };
    let rounded =
        draft.network.round(&ends.iter().map(weights).collect::<Vec<_>>()).context(TOO_LARGE)?;
    let model = Decoded {
        kind: draft.kind,
        fixed,
        fingerprint: 0,
        limits: needed_limits(schema, rounded.network.used_inputs(), &bits),
        bits,
        network: Some(rounded.network),
        body: Body::Classes(rounded.rule_fans),
        windows: None,
        after: After::Nothing,
    };
    Ok((model, rounded.spreads))
}

pub fn of_centres(centres: Centres, schema: &Schema, fixed: bool) -> Result<Decoded> {
    Ok(Decoded {
        kind: Kind::Probit,
        fixed,
        fingerprint: 0,
        limits: schema.limits.clone(),
        bits: rule_block(std::iter::empty(), schema)?.0,
        network: None,
        body: Body::Centres(centres),
        windows: None,
        after: After::Nothing,
    })
}

fn out_of_range(slope: &Slope, schema: &Schema) -> String {
    let column = text::quoted(&schema.inputs[slope.input].name);
    format!("column {column} is too small or too large for the device's arithmetic; rescale it")
}

fn float_probit(draft: &Draft, slopes: &[Slope], schema: &Schema) -> Result<Dense> {
    let term = |slope: &Slope| {
        let weight = slope.weight as f32;
        ensure!(weight.is_finite(), out_of_range(slope, schema));
        Ok(infer_core::Term::new(slope.centre, weight))
    };
    let head = FloatHead::Probit { bias: draft.bias as f32, threshold: 0.0 };
    Ok(Dense::Float(head, slopes.iter().map(term).collect::<Result<_>>()?))
}

fn fixed_probit(draft: &Draft, slopes: &[Slope], schema: &Schema) -> Result<Dense> {
    let is_dense = slopes.len() == schema.inputs.len() && schema.limits.is_empty();
    let narrow_boost = if is_dense { fixed_term::narrow_boost(slopes) } else { 0 };
    let (mut terms, mut correction) = (Vec::new(), 0.0);
    for slope in slopes {
        let rounded = fixed_term::round(slope, schema.inputs[slope.input].optional, narrow_boost);
        let (term, moved) = rounded.with_context(|| out_of_range(slope, schema))?;
        terms.push(term);
        correction += moved;
    }
    let bias = draft.bias * Z_UNITS + correction;
    ensure!(bias.abs() < i32::MAX.into(), "the intercept is too large for fixed-point arithmetic");
    Ok(Dense::Fixed(IntegerHead { bias: bias.round() as i32, threshold: 0, link: None }, terms))
}

fn winnow_head(draft: &Draft, rounded: &Rounded) -> IntegerHead {
    const SLOPE_BITS: i32 = 30;
    const MAX_SHIFT: i32 = 62;
    let [intercept, slope] = draft.link;
    let per_unit = libm::scalbn(slope * Z_UNITS, -i32::from(rounded.shift));
    let shift = (SLOPE_BITS - libm::frexp(per_unit).1).clamp(0, MAX_SHIFT);
    let link = Link {
        slope: libm::scalbn(per_unit, shift).round() as i32,
        offset: (intercept * Z_UNITS).round() as i32,
        shift: shift as u8,
    };
    IntegerHead { bias: rounded.bias, threshold: 0, link: Some(link) }
}

/// Rounds to the finest unit at which each weight fits its width, and every sum an `i32`.
fn round_weights(weights: &[f64], draft: &Draft, wide: bool) -> Result<Rounded> {
    let is_winnow = draft.kind == Kind::Winnow;
    let (bias, finest) =
        if is_winnow { (draft.bias, Head::MAX_SHIFT) } else { (0.0, Fixed::SHIFT) };
    let largest = weights.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
    let total = weights.iter().map(|weight| weight.abs()).sum::<f64>() + bias.abs();
    let reach = match (wide, is_winnow) {
        (false, _) => total,
        (true, true) => total.max(draft.threshold.into()),
        // Learning keeps each weight within its share of the range, so leave it room.
        (true, false) => largest.max(LEARNING_ROOM) * weights.len() as f64,
    };
    let fits = |&shift: &u8| {
        let units = f64::from(1u32 << shift);
        let each_fits = wide || largest * units <= i16::MAX.into();
        each_fits && reach * units + (weights.len() as f64) < f64::from(i32::MAX - 1)
    };
    let shift = (0..=finest).rev().find(fits).context(TOO_LARGE)?;
    // In classic Winnow the lightest weight still breaks a tie, so it must not vanish.
    let least = if wide && is_winnow { 1 } else { i32::MIN };
    let units = |weight: f64| (weight * f64::from(1u32 << shift)).round() as i32;
    let stored = |&weight: &f64| if weight == 0.0 { 0 } else { units(weight).max(least) };
    Ok(Rounded { weights: weights.iter().map(stored).collect(), bias: units(bias), shift, wide })
}
