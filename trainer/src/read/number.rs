//! Cells that are numbers. A reading is the nearest `f64`, rounded to `f32`.

use anyhow::{Result, bail};

use super::words;

/// The decimal mark. The other one may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    /// Finds the mark from a sample of `(line, cell)`.
    pub fn detect<'a>(cells: impl Iterator<Item = (u64, &'a str)>, delimiter: u8) -> Result<Self> {
        let (mut point, mut comma, mut either) = (None, None, None);
        for (line, cell) in cells {
            if !cell.contains(['.', ',']) {
                continue;
            }
            let slot = match [Self::Point, Self::Comma].map(|mark| parse(cell.as_bytes(), mark)) {
                [Some(_), None] => &mut point,
                [None, Some(_)] => &mut comma,
                [Some(_), Some(_)] if cell.contains(',') => &mut either,
                _ => continue,
            };
            slot.get_or_insert((line, words::quoted(cell)));
        }
        Ok(match (point, comma, either) {
            (Some(point), Some(comma), _) => bail!(
                "line {} has {} but line {} has {}; use one decimal mark, or choose with --decimal point or --decimal comma",
                point.0,
                point.1,
                comma.0,
                comma.1
            ),
            (None, Some(_), _) => Self::Comma,
            (None, None, Some(_)) if delimiter == b';' => Self::Comma,
            (None, None, Some((line, cell))) => bail!(
                "line {line}: the comma in {cell} could mark decimals or thousands; say which mark is decimal with --decimal comma or --decimal point"
            ),
            _ => Self::Point,
        })
    }
}

const ZEROS: u64 = 0x3030_3030_3030_3030;

#[inline(always)]
pub fn load(text: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*text[at..].first_chunk().expect("chunks are padded"))
}

/// How many digits start these eight bytes, and their value.
#[inline(always)]
pub fn leading_digits(bytes: u64) -> (usize, u64) {
    let digits = bytes ^ ZEROS;
    let others = (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    let count = others.trailing_zeros() / 8;
    // Two shifts, because one of 64 places would overflow.
    let half = 32 - 4 * count;
    let pairs = ((digits << half << half).wrapping_mul(2561) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(6_553_601) >> 16) & 0x0000_ffff_0000_ffff;
    (count as usize, fours.wrapping_mul(42_949_672_960_001) >> 32)
}

/// The usual short decimal, without a branch that depends on its digits. `window` starts with
/// the cell, which is `length` bytes long. `None` means only that [`parse`] must decide.
#[inline(always)]
pub fn parse_short(window: &[u8; 32], length: usize, mark: u8) -> Option<f32> {
    const TENS: [f64; 16] =
        [1., 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 0., 0., 0., 0., 0., 0., 0.];
    let sign = usize::from(window[0] == b'-');
    let (whole_digits, whole) = leading_digits(load(window, sign));
    let mark_at = sign + whole_digits;
    let (places, fraction) =
        if window[mark_at] == mark { leading_digits(load(window, mark_at + 1)) } else { (0, 0) };
    let used = mark_at + places + usize::from(places > 0);
    if used != length || whole_digits.wrapping_sub(1) >= 7 + usize::from(places == 0) {
        return None;
    }
    // Under 10^15, so every step but the division is exact.
    let ten = TENS[places % 16];
    let value = ((whole as i32 as f64 * ten + fraction as i32 as f64) / ten) as f32;
    Some(f32::from_bits(value.to_bits() | (sign as u32) << 31))
}

/// Any spelling of a number: exponents, hexadecimal, grouped thousands, a typographic minus,
/// and infinity. NaN is not a number.
pub fn parse(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if (decimal == Decimal::Point || !cell.contains(&b'.'))
        && let Ok(number) = fast_float2::parse::<f64, _>(cell)
    {
        return (!number.is_nan()).then_some(number);
    }
    if !cell.last()?.is_ascii_hexdigit() || cell[0].is_ascii_alphabetic() || cell.len() > 64 {
        return None;
    }
    let text = words::decode(cell);
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(&text)),
    };
    if let Some(hex) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        return u64::from_str_radix(hex, 16).ok().map(|number| sign * number as f64);
    }
    let (whole, fraction) = text.split_once(char::from(decimal.byte())).unwrap_or((text, ""));
    let is_grouping = |c| matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}');
    let mut groups = whole.split(is_grouping);
    let first = groups.next()?;
    let grouped =
        (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|g| g.len() == 3);
    if first.len() < whole.len() && !grouped || first.starts_with(['-', '+']) {
        return None;
    }
    let mut plain: String = whole.chars().filter(|&c| !is_grouping(c)).collect();
    if !fraction.is_empty() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse::<f64, _>(plain).ok().filter(|x| !x.is_nan()).map(|number| sign * number)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn the_short_path_never_disagrees_with_the_standard_library() {
        let (mut random, mut taken) = (ChaCha8Rng::seed_from_u64(1), 0);
        for _ in 0..300_000 {
            let alphabet = b"01234567890123456789012345678901234567890123456789....--e /:\xb1";
            let window: [u8; 32] =
                std::array::from_fn(|_| alphabet[random.random_range(0..alphabet.len())]);
            let (mut window, length) = (window, random.random_range(0..18));
            window[length] = b',';
            if let Some(short) = parse_short(&window, length, b'.') {
                let exact: f64 = str::from_utf8(&window[..length]).unwrap().parse().unwrap();
                assert_eq!(short.to_bits(), (exact as f32).to_bits());
                taken += 1;
            }
        }
        assert!(taken > 50_000);
    }

    #[test]
    fn spellings_of_numbers() {
        for (cell, decimal, expected) in [
            ("1,234.5", Decimal::Point, Some(1234.5)),
            ("1.234,5", Decimal::Comma, Some(1234.5)),
            ("1\u{a0}234,5", Decimal::Comma, Some(1234.5)),
            ("−2,5e-1", Decimal::Comma, Some(-0.25)),
            ("0x1F", Decimal::Point, Some(31.0)),
            ("12,5", Decimal::Point, None),
            ("1.5", Decimal::Comma, None),
            ("01.02.2024", Decimal::Comma, None),
            ("--1", Decimal::Point, None),
            ("nan", Decimal::Point, None),
        ] {
            assert_eq!(parse(cell.as_bytes(), decimal), expected, "{cell}");
        }
    }
}
