//! Cells that are numbers. A reading is the nearest `f64`, rounded to `f32`.

use anyhow::{Result, bail};

use super::encoding::decode;
use crate::text;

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
            slot.get_or_insert((line, text::quoted(cell)));
        }
        Ok(match (point, comma, either) {
            (Some(point), Some(comma), _) => bail!(
                "line {} has {} but line {} has {}; use one decimal mark, \
                 or choose with --decimal point or --decimal comma",
                point.0,
                point.1,
                comma.0,
                comma.1
            ),
            (None, Some(_), _) => Self::Comma,
            (None, None, Some(_)) if delimiter == b';' => Self::Comma,
            (None, None, Some((line, cell))) => bail!(
                "line {line}: the comma in {cell} could mark decimals or thousands; \
                 say which mark is decimal with --decimal comma or --decimal point"
            ),
            _ => Self::Point,
        })
    }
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
    let text = decode(cell);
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
    use super::*;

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
