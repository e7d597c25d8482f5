//! A slope in integers.

use infer_core::storage::MAX_UNROLL;
use infer_core::{Fixed, FixedTerm};

use super::draft::Slope;

/// The bits of a weight's magnitude.
const WEIGHT_BITS: i32 = 15;
/// A typical reading keeps at least this many bits.
const LEAST_READING_BITS: i32 = 8;
/// Readings this many standard deviations from the centre must stay in range.
const REACH: f64 = 64.0;
/// A scaled centre under this leaves the readings room.
const MODEST_CENTRE: f64 = (1 << 27) as f64;

/// The bits before the point of `value`.
fn bits(value: f64) -> i32 {
    libm::frexp(value).1
}

/// The boost that makes a term narrow, where that serves: if its readings have fractions, and if
/// nearly all stay in reach. With many `terms`, each must take finer steps.
pub fn narrow_boost(slopes: &[Slope]) -> i32 {
    const ORDINARY_SPREADS: f64 = 2.5;
    /// With fewer, there is too little time to save for the precision that it costs.
    const LEAST_TERMS: usize = 4;
    let boost = i32::from(FixedTerm::NARROW_BOOST)
        - (slopes.len().saturating_sub(1).max(4).ilog(4) as i32 - 1);
    // The least that a term can add to z while it is in reach.
    let reach = libm::scalbn(FixedTerm::NARROW_REACH.into(), boost + WEIGHT_BITS - 1 - 36);
    let strays =
        slopes.iter().filter(|slope| ORDINARY_SPREADS * slope.weight.abs() / slope.scale > reach);
    let serves = slopes.iter().any(|slope| !slope.is_whole)
        && strays.count() <= 1
        && (LEAST_TERMS..=MAX_UNROLL).contains(&slopes.len());
    if serves { boost } else { 0 }
}

/// The term, and what its rounding asks to be added to the bias.
pub fn round(slope: &Slope, optional: bool, narrow_boost: i32) -> Option<(FixedTerm, f64)> {
    let centre = f64::from(slope.centre);
    let product_shift = i32::from(FixedTerm::PRODUCT_SHIFT);
    let per_unit = libm::scalbn(slope.weight, i32::from(Fixed::SHIFT) + product_shift);
    let roomy_scale = 29 - bits(centre.abs() + (REACH / slope.scale).max(4.0 * slope.reach));
    let least_scale = LEAST_READING_BITS - bits(centre.abs() + 1.0 / slope.scale);
    // The scale at which the weight fills its bits. What the readings have no room for is boost.
    let full_scale =
        if per_unit == 0.0 { roomy_scale } else { least_scale.max(bits(per_unit) - WEIGHT_BITS) };
    let is_modest = libm::scalbn(centre.abs(), full_scale) < MODEST_CENTRE
        && bits(centre.abs() + 4.0 * slope.reach) + full_scale <= 30;
    let scale = if is_modest { full_scale } else { full_scale.min(roomy_scale) }
        .min(full_scale - narrow_boost);
    let boost = full_scale - scale;
    let weight = libm::scalbn(per_unit, -full_scale).round().clamp(-32_767.0, 32_767.0);
    // A round centre lets an i16 reading through with a single multiply. But the centre also
    // stands in for a missing reading, so there it must stay where the fit put it.
    let step = if boost == 0 && !optional { libm::scalbn(1.0, product_shift) } else { 1.0 };
    let exact_centre = libm::scalbn(centre, scale);
    let stored_centre = (exact_centre / step).round() * step;
    let moved = libm::scalbn((stored_centre - exact_centre) * weight, boost - product_shift);
    if !(0..=30).contains(&boost) || !(-96..=124).contains(&scale) {
        return None;
    }
    let term = FixedTerm::new(stored_centre as i32, weight as i16, scale as i8, boost as u8);
    // The device rounds each product down.
    Some((term, moved + 0.5))
}
