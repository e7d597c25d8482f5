//! The standard normal distribution function, three ways.

/// Probability that a standard normal variable is at most `z`.
///
/// # Accuracy
/// Absolute error is under 1e-7, and relative error under 2e-5 down to `z = -12`. The result is
/// exactly 1 above 5.5 and exactly 0 below −14.2, so rank by score rather than by probability.
/// NaN gives NaN.
#[inline]
pub fn phi(z: f32) -> f32 {
    // Going through erfc keeps the lower tail, which 1 + erf rounds to zero.
    0.5 * libm::erfcf(-z * core::f32::consts::FRAC_1_SQRT_2)
}

/// [`phi`] from a 688-byte table of cubics, in a third of the instructions on a float unit.
///
/// # Accuracy
/// Absolute error is under 5e-7. The result is exactly 0 or 1 from `|z| = 5.375`. NaN gives NaN.
#[inline]
pub fn phi_table(z: f32) -> f32 {
    let eighths = z.abs() * 8.0;
    let piece = eighths as usize;
    let tail = match CUBICS.get(piece) {
        Some([a, b, c, d]) => {
            let t = eighths - piece as f32;
            a + t * (b + t * (c + t * d))
        }
        None => 0.0,
    };
    if z < 0.0 { tail } else { 1.0 - tail }
}

/// [`phi`] in integers, from a 320-byte table of quadratics: `z` counts 2^−20ths and the result,
/// 0 to 2^24, counts 2^−24ths.
///
/// # Accuracy
/// Absolute error is under 1e-5, and the result never falls as `z` rises. It is exactly 0 or
/// 2^24 from `|z| = 5`.
#[inline]
pub fn phi_fixed(z: i32) -> u32 {
    let distance = z.unsigned_abs();
    let tail = match QUADRATICS.get((distance >> 17) as usize) {
        Some(&(start, slope, bend)) => {
            let t = distance << 15 >> 17;
            start - ((u32::from(slope) * t - u32::from(bend) * ((t * t) >> 15)) >> 11)
        }
        None => 0,
    };
    if z < 0 { tail } else { (1 << 24) - tail }
}

/// The upper tail at z = 0, 1/8, 2/8 and so on, in 2^−32nds. A test derives it from libm.
const TAILS: [u32; 44] = [
    2_147_483_648,
    1_933_859_599,
    1_723_543_207,
    1_519_689_280,
    1_325_158_638,
    1_142_399_148,
    973_357_067,
    819_423_723,
    681_419_127,
    559_610_690,
    453_762_323,
    363_207_012,
    286_934_745,
    223_687_392,
    172_052_769,
    130_551_380,
    97_711_073,
    72_126_702,
    52_503_710,
    37_686_084,
    26_670_309,
    18_607_724,
    12_797_986,
    8_676_424,
    5_797_768,
    3_818_335,
    2_478_304,
    1_585_180,
    999_134,
    620_540,
    379_749,
    228_975,
    136_027,
    79_615,
    45_907,
    26_077,
    14_593,
    8_044,
    4_368,
    2_337,
    1_231,
    639,
    327,
    164,
];

/// How fast the tail falls at the same points, per eighth.
const SLOPES: [u32; 44] = [
    214_180_506,
    212_513_740,
    207_590_865,
    199_638_183,
    189_013_633,
    176_180_078,
    161_671_928,
    146_058_415,
    129_907_044,
    113_750_408,
    98_058_981,
    83_221_576,
    69_534_230,
    57_197_297,
    46_319_783,
    36_929_351,
    28_986_179,
    22_398_783,
    17_040_096,
    12_762_442,
    9_410_435,
    6_831_243,
    4_882_069,
    3_434_965,
    2_379_330,
    1_622_562,
    1_089_337,
    720_008,
    468_518,
    300_144,
    189_298,
    117_538,
    71_850,
    43_240,
    25_619,
    14_943,
    8_581,
    4_851,
    2_700,
    1_480,
    798,
    424,
    222,
    114,
];

/// Hermite pieces, lowest power first.
#[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
pub static CUBICS: [[f32; 4]; 43] = {
    const UNIT: f64 = 1.0 / (1u64 << 32) as f64;
    let mut pieces = [[0.0; 4]; 43];
    let mut i = 0;
    while i < pieces.len() {
        let fall = (TAILS[i] - TAILS[i + 1]) as f64 * UNIT;
        let (left, right) = (SLOPES[i] as f64 * UNIT, SLOPES[i + 1] as f64 * UNIT);
        pieces[i] = [
            (TAILS[i] as f64 * UNIT) as f32,
            -left as f32,
            (2.0 * left + right - 3.0 * fall) as f32,
            (2.0 * fall - left - right) as f32,
        ];
        i += 1;
    }
    pieces
};

/// Each piece's start in 2^−24ths, and its slope and bend in 2^−20ths. Pieces meet exactly.
#[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
pub static QUADRATICS: [(u32, u16, u16); 40] = {
    const fn coarse(fine: u32) -> u32 {
        (fine + (1 << 11)) >> 12
    }
    let mut pieces = [(0, 0, 0); 40];
    let mut i = 0;
    while i < pieces.len() {
        let fall = coarse(TAILS[i]) - coarse(TAILS[i + 1]);
        let bend = coarse((SLOPES[i] - SLOPES[i + 1]) / 2);
        pieces[i] = (coarse(TAILS[i]) << 4, (fall + bend) as u16, bend as u16);
        i += 1;
    }
    pieces
};

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(z: f64) -> f64 {
        0.5 * libm::erfc(-z / core::f64::consts::SQRT_2)
    }

    #[test]
    fn the_knots_come_from_libm() {
        let fixed = |x: f64| libm::round(x * 4_294_967_296.0) as u32;
        for (i, knot) in TAILS.into_iter().zip(SLOPES).enumerate() {
            let z = i as f64 / 8.0;
            let density = libm::exp(-z * z / 2.0) / libm::sqrt(core::f64::consts::TAU);
            assert_eq!(knot, (fixed(exact(-z)), fixed(density / 8.0)));
        }
    }

    #[test]
    fn the_tables_keep_their_stated_error_and_rise() {
        let mut last = 0;
        for fixed in (-6 << 20..6 << 20).step_by(3) {
            let z = f64::from(fixed) / f64::from(1 << 20);
            assert!((f64::from(phi_table(z as f32)) - exact(z)).abs() < 5e-7, "{z}");
            let p = phi_fixed(fixed);
            assert!((f64::from(p) / f64::from(1 << 24) - exact(z)).abs() < 1e-5, "{z}");
            assert!(p >= last, "{z}");
            last = p;
        }
        assert_eq!((phi_fixed(i32::MIN), phi_fixed(i32::MAX)), (0, 1 << 24));
        assert!(phi_table(f32::NAN).is_nan());
    }
}
