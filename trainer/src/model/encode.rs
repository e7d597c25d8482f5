//! Rounds a draft to the device's arithmetic, and writes it as a model file with no names.

use anyhow::{Context, Result, ensure};
use infer_core::format::{Head, Kind, tag};
use infer_core::{Fixed, FixedTerm, Link, Term};
use serde::Serialize;

use super::file::Writer;
use super::{Device, Draft, Precision, footprint, learnable, tree};
use crate::design::Feature;
use crate::read::words;
use crate::schema::Schema;

#[derive(Debug, Clone, Copy, Default)]
pub struct Target {
    pub fixed: bool,
    pub learnable: bool,
}

#[derive(Serialize)]
struct Index(#[serde(with = "postcard::fixint::le")] u16);
#[derive(Serialize)]
struct Narrow(#[serde(with = "postcard::fixint::le")] i16);
#[derive(Serialize)]
struct Wide(#[serde(with = "postcard::fixint::le")] i32);

const Z_UNITS: f64 = (1 << Fixed::SHIFT) as f64;

/// A dense term, with its weight per unit of the reading.
pub(super) struct Slope {
    input: usize,
    centre: f32,
    weight: f64,
    pub scale: f64,
}

/// The weights of bits, as integers.
pub(super) struct Rounded {
    pub weights: Vec<i32>,
    /// Winnow's bias.
    pub bias: i32,
    pub shift: u8,
    pub wide: bool,
}

/// The size of a model with no terms.
pub fn smallest(kind: Kind, schema: &Schema, target: Target) -> Result<usize> {
    Ok(encode(
        &Draft { kind, ..Draft::probit(Vec::new(), &[0.0], Precision::Compact) },
        schema,
        target,
    )?
    .len())
}

pub fn encode(draft: &Draft, schema: &Schema, target: Target) -> Result<Vec<u8>> {
    let (mut slopes, mut bits, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    for (feature, &weight) in draft.features.iter().zip(&draft.weights) {
        match *feature {
            Feature::Slope { input, centre, scale, .. } => {
                slopes.push(Slope { input, centre, weight: weight * scale, scale })
            }
            Feature::Bit(input) => bits.push((input, weight)),
            Feature::Rule(ref conditions) => rules.push((&conditions[..], weight)),
        }
    }
    slopes.sort_by_key(|slope| slope.input);
    bits.sort_by_key(|bit| bit.0);
    let count = schema.inputs.len();
    if footprint::is_dense(bits.len(), schema) {
        let mut all: Vec<(usize, f64)> = (0..count).map(|input| (input, 0.0)).collect();
        bits.iter().for_each(|&bit| all[bit.0] = bit);
        bits = all;
    }
    let rules = tree::layout(rules).context(
        "too many rules hang on one condition; group the levels of the largest category",
    )?;
    let weights: Vec<f64> =
        bits.iter().map(|bit| bit.1).chain(rules.iter().map(|rule| rule.1)).collect();
    let (rounded, state) = match (target.learnable, draft.kind) {
        (true, Kind::Winnow) => learnable::winnow(&weights, draft.bias, draft.habits),
        (true, Kind::Probit) if !target.fixed => {
            (round(&weights, draft, true)?, learnable::probit(&slopes, weights.len()))
        }
        _ => (round(&weights, draft, draft.precision == Precision::Full)?, Vec::new()),
    };

    let mut head = Head {
        kind: draft.kind,
        fixed: target.fixed,
        binary: schema.is_binary(),
        shift: rounded.shift,
        bias: (draft.bias as f32).to_bits(),
        threshold: draft.threshold.to_bits(),
        fingerprint: schema.fingerprint(),
        digest: 0,
        inputs: count as u32,
    };
    let mut body = Writer::default();
    let too_small = |slope: &Slope| {
        format!(
            "column {} is too small or too large for the device's arithmetic; rescale it",
            words::quoted(&schema.inputs[slope.input].name)
        )
    };
    if draft.kind == Kind::Winnow {
        (head.bias, head.threshold) =
            (rounded.bias as u32, integer_threshold(draft.threshold, rounded.shift) as u32);
        body.records(tag::LINK, [link(draft.link, rounded.shift)])?;
    } else if target.fixed {
        let terms = slopes
            .iter()
            .map(|slope| {
                fixed_term(slope, schema.inputs[slope.input].optional)
                    .with_context(|| too_small(slope))
            })
            .collect::<Result<Vec<_>>>()?;
        let bias = draft.bias * Z_UNITS + terms.iter().map(|term| term.1).sum::<f64>();
        ensure!(
            bias.abs() < i32::MAX.into(),
            "the intercept is too large for fixed-point arithmetic"
        );
        (head.bias, head.threshold) =
            (bias.round() as i32 as u32, integer_threshold(draft.threshold, Fixed::SHIFT) as u32);
        body.records(tag::TERMS, terms.iter().map(|term| term.0))?;
    } else {
        let term = |slope: &Slope| {
            (slope.weight as f32).is_finite().then(|| Term::new(slope.centre, slope.weight as f32))
        };
        body.records(
            tag::TERMS,
            slopes
                .iter()
                .map(|slope| term(slope).with_context(|| too_small(slope)))
                .collect::<Result<Vec<_>>>()?,
        )?;
    }
    let index = |input: usize| Index(input as u16);
    body.records(
        tag::OPTIONAL,
        (0..count).filter(|&input| schema.inputs[input].optional).map(index),
    )?;
    body.records(
        tag::TERM_INPUTS,
        slopes.iter().filter(|_| slopes.len() < count).map(|slope| index(slope.input)),
    )?;
    body.records(
        tag::BIT_INPUTS,
        bits.iter().filter(|_| bits.len() < count).map(|bit| index(bit.0)),
    )?;
    body.records(tag::RULES, rules.iter().map(|rule| rule.0))?;
    if rounded.wide {
        body.records(tag::WIDE_WEIGHTS, rounded.weights.iter().map(|&weight| Wide(weight)))?;
    } else {
        body.records(
            tag::NARROW_WEIGHTS,
            rounded.weights.iter().map(|&weight| Narrow(weight as i16)),
        )?;
    }
    body.section(tag::LEARNING, &state)?;

    let file = |head: Head| {
        let mut whole = Writer::default();
        whole.records(tag::HEAD, [head])?;
        anyhow::Ok(whole.then(&body).finish())
    };
    head.digest = Device::load(&file(head)?, None)?.digest();
    file(head)
}

/// Rounds to the finest unit at which each weight fits its width, and every sum an `i32`.
fn round(weights: &[f64], draft: &Draft, wide: bool) -> Result<Rounded> {
    let (bias, finest) =
        if draft.kind == Kind::Winnow { (draft.bias, 30) } else { (0.0, Fixed::SHIFT) };
    let largest = weights.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
    let mut reach = weights.iter().map(|weight| weight.abs()).sum::<f64>() + bias.abs();
    if wide && draft.kind == Kind::Probit {
        // Learning keeps each weight within its share of the range, so leave it room.
        reach = largest.max(16.0) * weights.len() as f64;
    } else if wide {
        reach = reach.max(draft.threshold.into());
    }
    let fits = |&shift: &u8| {
        let units = f64::from(1u32 << shift);
        (wide || largest * units <= i16::MAX.into())
            && reach * units + (weights.len() as f64) < f64::from(i32::MAX - 1)
    };
    let shift = (0..=finest).rev().find(fits).context("the weights are too large to store")?;
    // In classic Winnow the lightest weight still breaks a tie, so it must not vanish.
    let least = if wide && draft.kind == Kind::Winnow { 1 } else { i32::MIN };
    let units = |weight: f64| (weight * f64::from(1u32 << shift)).round() as i32;
    let weights = weights
        .iter()
        .map(|&weight| if weight == 0.0 { 0 } else { units(weight).max(least) })
        .collect();
    Ok(Rounded { weights, bias: units(bias), shift, wide })
}

/// The largest sum whose score, as an `f32`, is at most `threshold`.
fn integer_threshold(threshold: f32, shift: u8) -> i32 {
    let units = (1u32 << shift) as f32;
    let above = (f64::from(threshold.next_up()) * f64::from(units)).ceil() as i32;
    (above.saturating_sub(256)..=above)
        .rev()
        .find(|&sum| sum as f32 / units <= threshold)
        .unwrap_or(i32::MIN)
}

fn link([intercept, slope]: [f64; 2], weight_shift: u8) -> Link {
    let per_unit = libm::scalbn(slope * Z_UNITS, -i32::from(weight_shift));
    let shift = (30 - libm::frexp(per_unit).1).clamp(0, 62);
    Link {
        slope: libm::scalbn(per_unit, shift).round() as i32,
        offset: (intercept * Z_UNITS).round() as i32,
        shift: shift as u8,
    }
}

/// The term, and what its rounding asks to be added to the bias.
fn fixed_term(slope: &Slope, optional: bool) -> Option<(FixedTerm, f64)> {
    let (centre, per_unit) = (f64::from(slope.centre), slope.weight * Z_UNITS * 65_536.0);
    // The scale at which the weight fills its 16 bits, unless the readings would then overflow.
    let typical = centre.abs() + 1.0 / slope.scale;
    let room = 29 - libm::frexp(centre.abs() + 64.0 / slope.scale).1;
    let full = (libm::frexp(per_unit).1 - 15).max(8 - libm::frexp(typical).1);
    let full = if per_unit == 0.0 { room } else { full };
    let scale =
        if libm::scalbn(centre.abs(), full) < f64::from(1 << 27) { full } else { full.min(room) };
    let weight = libm::scalbn(per_unit, -full).round().clamp(-32_767.0, 32_767.0);
    // A round centre lets an i16 reading through with a single multiply. But the centre also
    // stands in for a missing reading, so there it must stay where the fit put it.
    let step = if scale == full && !optional { 65_536.0 } else { 1.0 };
    let stored = (libm::scalbn(centre, scale) / step).round() * step;
    let boost = u8::try_from(full - scale)
        .ok()
        .filter(|&boost| boost <= 30 && (-96..=124).contains(&scale))?;
    let moved =
        libm::scalbn((stored - libm::scalbn(centre, scale)) * weight, i32::from(boost) - 16);
    Some((FixedTerm::new(stored as i32, weight as i16, scale as i8, boost), moved + 0.5))
}
