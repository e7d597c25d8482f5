//! The little that is needed of `f32`, in integer instructions, so that a core with no float
//! unit links no soft-float routine.

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;

#[inline(always)]
pub(crate) const fn is_finite(x: f32) -> bool {
    x.to_bits() << 1 < INFINITY << 1
}

#[inline(always)]
pub(crate) const fn is_nan(x: f32) -> bool {
    x.to_bits() << 1 > INFINITY << 1
}

/// An integer that orders as `x` does. Both zeros give 0; NaN lies beyond the infinities.
#[inline(always)]
pub(crate) const fn rank(x: f32) -> i32 {
    // Masking the sign off would let LLVM turn a test for 0 back into a soft-float comparison.
    let negative = x.to_bits() as i32 >> 31;
    ((x.to_bits() ^ negative as u32 >> 1) as i32).wrapping_sub(negative)
}

/// The floor of the number with this [`rank`], and whether that is the number. From 2^24 up, it
/// is some whole number beyond 2^23.
#[inline(always)]
pub(crate) const fn floor(rank: i32) -> (i32, bool) {
    let (sign, magnitude) = (rank >> 31, rank.unsigned_abs());
    let mantissa = (((magnitude << 8 | SIGN) >> 8) as i32 ^ sign) - sign;
    let fraction_bits = 150u32.saturating_sub(magnitude >> 23);
    let whole = mantissa.unbounded_shr(fraction_bits);
    (whole, rank == 0 || whole.unbounded_shl(fraction_bits) == mantissa)
}

/// `value / 2^shift`, rounded to nearest even, for a `shift` of −96 to 126.
#[inline]
pub(crate) const fn to_f32(value: i32, shift: i32) -> f32 {
    if value == 0 {
        return 0.0;
    }
    let zeros = value.unsigned_abs().leading_zeros();
    let aligned = value.unsigned_abs() << zeros;
    let mantissa = aligned >> 8;
    let round_up = ((aligned & 0xff) + (mantissa & 1) + 0x7f) >> 8;
    // The mantissa's leading one carries into the exponent, which is one short to allow for it.
    let exponent = (157 - zeros as i32 - shift) as u32;
    let magnitude = (exponent << 23).wrapping_add(mantissa + round_up);
    f32::from_bits(value as u32 & SIGN | magnitude)
}

/// `x * 2^scale` rounded towards zero, or `None` from 2^30 up, or for NaN.
/// `scale` is −96 to 124.
#[inline(always)]
pub(crate) const fn to_scaled(x: f32, scale: i8) -> Option<i32> {
    let bits = x.to_bits();
    let shift = 158 - scale as i32 - (bits << 1 >> 24) as i32;
    if shift < 2 {
        return None;
    }
    let magnitude = (bits << 8 | SIGN).unbounded_shr(shift as u32) as i32;
    Some(if bits & SIGN == 0 { magnitude } else { -magnitude })
}

/// [`to_scaled`] with one test on the usual path, and a number beyond 2^30 in place of `None`.
#[inline(always)]
pub(crate) const fn to_scaled_or_far(x: f32, scale: i8) -> i32 {
    let bits = x.to_bits();
    let room = 156 - scale as i32 - (bits << 1 >> 24) as i32;
    if room as u32 >= 32 {
        core::hint::cold_path();
        return room & i32::MIN;
    }
    let sign = bits as i32 >> 31;
    (((bits << 8 | SIGN) >> room >> 2) as i32 ^ sign) - sign
}

/// [`to_scaled`] of a whole number, without going through an `f32`.
#[inline(always)]
pub(crate) const fn short_scaled(x: i16, scale: i8) -> Option<i32> {
    /// The largest scale at which every `i16` is in range.
    const ROOMY: i8 = 14;
    let wide = x as i32;
    match scale {
        0..=ROOMY => Some(wide << scale),
        ..0 => Some(
            wide.signum() * wide.unsigned_abs().unbounded_shr(scale.unsigned_abs() as u32) as i32,
        ),
        _ if wide.unsigned_abs() > (u32::MAX >> 2).unbounded_shr(scale as u32) => None,
        _ => Some(wide.unbounded_shl(scale as u32)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scattered() -> impl Iterator<Item = u32> {
        (0..200_000u32).map(|i| i.wrapping_mul(0x9e37_79b9).rotate_left(i) >> (i % 29 / 20 * 9))
    }

    #[test]
    fn to_f32_rounds_as_the_hardware_does() {
        let edges = [0, 1, -1, i32::MAX, i32::MIN, (1 << 24) + 1, (1 << 24) + 3];
        for value in scattered().map(|bits| bits as i32).chain(edges) {
            assert_eq!(to_f32(value, 20), value as f32 / 1_048_576.0, "{value}");
        }
    }

    #[test]
    fn to_scaled_truncates_or_refuses() {
        for (x, scale) in scattered().map(f32::from_bits).zip((-96..=124).cycle()) {
            let exact = libm::scalbn(f64::from(x), scale.into());
            let expected = (exact.abs() < f64::from(1 << 30)).then_some(exact as i32);
            assert_eq!(to_scaled(x, scale), expected, "{x} {scale}");
            assert_eq!(to_scaled_or_far(x, scale), expected.unwrap_or(i32::MIN), "{x} {scale}");
        }
    }

    #[test]
    fn a_short_is_scaled_as_its_float_is() {
        for scale in -96..=124 {
            for x in (i16::MIN..=i16::MAX).step_by(257).chain(-70..70) {
                assert_eq!(short_scaled(x, scale), to_scaled(x.into(), scale), "{x} {scale}");
            }
        }
    }

    #[test]
    fn rank_orders_as_floats_do() {
        let values = || scattered().map(f32::from_bits).chain([0.0, -0.0]);
        for (a, b) in values().zip(values().skip(1)) {
            assert!(a.partial_cmp(&b).is_none_or(|order| order == rank(a).cmp(&rank(b))));
        }
    }
}
