//! The usual short decimals, read without a branch that depends on their digits. NaN stands for
//! any other cell, which [`number::parse`](super::number::parse) must decide.

use wide::bytemuck::cast;
use wide::{i16x8, i32x8, u8x16, u16x8};

/// Sixteen digits, over a power of ten that carries the sign.
#[derive(Clone, Copy)]
struct Short {
    digits: u8x16,
    divisor: f64,
}

const OTHER: Short = Short { digits: u8x16::ZERO, divisor: f64::NAN };

/// `window` starts with the cell, which is `length` bytes long.
#[inline(always)]
fn split(window: &[u8], length: usize, mark: u8) -> Short {
    const DIVISORS: [f64; 16] =
        [1e16, 1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1];
    const STEP: [[u8; 16]; 2] = [[0xff; 16], [0; 16]];
    let load = |bytes: &[u8]| u8x16::from_array(*bytes.first_chunk().expect("chunks are padded"));
    let first = |count: usize| load(&STEP.as_flattened()[16 - count % 16..]);

    let sign = usize::from(window[0] == b'-');
    let (bytes, length) = (load(&window[sign..]), length.wrapping_sub(sign));
    if length > 15 {
        return OTHER;
    }
    let marks = bytes.simd_eq(u8x16::splat(mark)).to_bitmask();
    let whole = (marks | 1 << length).trailing_zeros() as usize;
    let count = length - usize::from(whole < length);
    let joined = first(whole).bitselect(bytes, load(&window[sign + 1..]));
    let digits = (joined - u8x16::splat(b'0')) & first(count);
    if count == 0 || digits.saturating_add(u8x16::splat(0x7f - 9)).to_bitmask() != 0 {
        return OTHER;
    }
    Short { digits, divisor: f64::from_bits(DIVISORS[whole % 16].to_bits() | (sign as u64) << 63) }
}

#[inline(always)]
fn values(shorts: &[Short; 4]) -> [f32; 4] {
    let weights = |high: i16| i16x8::from_array([high, 1, high, 1, high, 1, high, 1]);
    let fours = |at: usize| {
        let pairs = (cast::<_, u16x8>(shorts[at].digits) * u16x8::splat(10 << 8 | 1)) >> 8;
        cast::<u16x8, i16x8>(pairs).dot(weights(100))
    };
    let eights = |at: usize| {
        i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours(at), fours(at + 1)]))
            .dot(weights(10_000))
    };
    let halves: [[i32; 2]; 4] = cast([eights(0), eights(2)]);
    // The last digit is 0, so an f64 holds all sixteen exactly and only the division rounds.
    std::array::from_fn(|at| {
        ((f64::from(halves[at][0]) * 1e8 + f64::from(halves[at][1])) / shorts[at].divisor) as f32
    })
}

/// The cell at `start..end` of a padded chunk.
#[inline(always)]
pub fn cell(text: &[u8], start: usize, end: usize, mark: u8) -> f32 {
    values(&[split(&text[start..start + 32], end - start, mark); 4])[0]
}

/// Room to read a row in.
pub struct Row {
    shorts: Vec<[Short; 4]>,
    values: Vec<[f32; 4]>,
}

impl Row {
    pub fn new(width: usize) -> Self {
        Self {
            shorts: vec![[OTHER; 4]; width.div_ceil(4)],
            values: vec![[0.0; 4]; width.div_ceil(4)],
        }
    }

    pub fn values(&self) -> &[f32] {
        self.values.as_flattened()
    }
}

/// Reads the cells from `start` on, which stop at `ends`. Two short loops let the core work on
/// more cells at once than one long loop does.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
pub fn row(text: &[u8], mut start: usize, ends: &[u32], mark: u8, row: &mut Row) {
    for (short, &end) in row.shorts.as_flattened_mut().iter_mut().zip(ends) {
        *short = split(&text[start..start + 32], end as usize - start, mark);
        start = end as usize + 1;
    }
    for (four, shorts) in row.values.iter_mut().zip(&row.shorts) {
        *four = values(shorts);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn a_short_decimal_never_disagrees_with_the_standard_library() {
        let (mut random, mut taken) = (ChaCha8Rng::seed_from_u64(1), 0);
        let alphabet = b"01234567890123456789012345678901234567890123456789....--e /:\xb1";
        for _ in 0..300_000 {
            let text: [u8; 32] =
                std::array::from_fn(|_| alphabet[random.random_range(0..alphabet.len())]);
            let length = random.random_range(0..18);
            let short = cell(&text, 0, length, b'.');
            if !short.is_nan() {
                let exact: f64 = str::from_utf8(&text[..length]).unwrap().parse().unwrap();
                assert_eq!(short.to_bits(), (exact as f32).to_bits());
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }
}
