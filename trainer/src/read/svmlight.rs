//! svmlight: a label, then `index:value` for each input that is not zero.

use infer_core::format::MAX_INPUTS;

use super::block::{Interpreter, Mode, Parsed};
use super::chunks::Chunk;
use super::dialect::Dialect;
use super::encoding::decode;
use super::stops::Stops;
use super::{Decimal, Format, Layout, number};
use crate::table::Sparse;
use crate::text;

fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let before_comment = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    before_comment
        .split(u8::is_ascii_whitespace)
        .filter(|token| !token.is_empty() && !token.starts_with(b"qid:"))
}

fn pair(token: &[u8]) -> Option<(u64, f32)> {
    let (index, value) = token.split_at(token.iter().position(|&byte| byte == b':')?);
    Some((
        str::from_utf8(index).ok()?.parse().ok()?,
        number::parse(&value[1..], Decimal::Point)? as f32,
    ))
}

/// The layout, if most of the first lines are in this format.
pub fn layout(text: &[u8], newline: u8) -> Option<Layout> {
    // Otherwise all of a table's head would be searched for a line with two tokens.
    memchr::memchr(b':', text)?;
    let lines = text.split(|&byte| byte == newline).filter(|line| tokens(line).nth(1).is_some());
    let lines: Vec<&[u8]> = lines.take(20).collect();
    let fits = |line: &&&[u8]| {
        let is_label = |token: &[u8]| {
            !token.contains(&b',')
                || token.iter().all(|byte| byte.is_ascii_digit() || *byte == b',')
        };
        tokens(line).take(1).all(is_label)
            && tokens(line).skip(1).all(|token| !token.contains(&b',') && pair(token).is_some())
    };
    let row = |line: &&[u8]| tokens(line).take(1).map(|label| decode(label).into()).collect();
    (lines.iter().filter(fits).count() * 2 > lines.len()).then(|| Layout {
        format: Format::Svmlight,
        names: vec!["label".into()],
        has_header: false,
        nominal: vec![false],
        sample: lines.iter().map(row).collect(),
        title_lines: 0,
        dialect: Dialect { escapes: true, ..Dialect::new(b' ', newline) },
        capture: Default::default(),
        lead_lines: 0,
    })
}

pub fn parse(chunk: &Chunk, layout: &Layout) -> Parsed {
    let (text, mut parsed) = (chunk.text(), Parsed::default());
    let (mut pairs, mut labels, mut interpreter) =
        (Sparse::default(), Vec::new(), Interpreter::default());
    pairs.indices.reserve(memchr::memchr_iter(b':', text).count());
    let (mut colons, mut start) = (Stops::new(b':', layout.dialect.newline), 0);
    for (line, end) in memchr::memchr_iter(layout.dialect.newline, text).enumerate() {
        let place = (start as u32, line as u32);
        let row = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_start();
        if row.first().is_none_or(|&first| first == b'#') {
            continue;
        }
        let first =
            row.split(|&byte| byte.is_ascii_whitespace() || byte == b'#').next().unwrap_or(row);
        let label = if first.contains(&b':') { &[] } else { first };
        if label.contains(&b',') {
            let fault =
                format!("{} gives the row several labels; keep one", text::quoted(&decode(label)));
            parsed.faults.push((parsed.places.len(), fault));
        }
        labels.push(interpreter.value(label, Mode::Value, Decimal::Point));
        let rest = end - row.len() + label.len();
        if !read_bits(chunk.padded(), rest, &mut colons, &mut pairs)
            && let Err(fault) = read_pairs(&text[rest..end], &mut pairs)
        {
            parsed.faults.push((parsed.places.len(), fault));
        }
        pairs.end_line();
        parsed.places.push(place);
    }
    parsed.raw.rows = labels.len();
    parsed.raw.columns = vec![interpreter.finish(labels)];
    parsed.raw.pairs = Some(pairs);
    parsed
}

/// Takes a line in which all pairs are like " 123:1" and rising, which is by far the commonest
/// kind. Returns false, and takes nothing, for any other.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn read_bits(text: &[u8], mut at: usize, colons: &mut Stops, pairs: &mut Sparse) -> bool {
    let ([colons @ .., end], []) = (colons.in_line(text, at), &pairs.values[..]) else {
        return false;
    };
    let (first, mut least) = (pairs.indices.len(), 0);
    pairs.indices.resize(first + colons.len(), 0);
    let plain = pairs.indices[first..].iter_mut().zip(colons).all(|(index, &colon)| {
        let (pair, digits) = (&text[at..at + 16], (colon as usize).wrapping_sub(at + 1));
        let is_bit = (1..8).contains(&digits) && pair[0] == b' ' && pair[digits + 2] == b'1';
        is_bit
            && whole_number(&pair[1..], digits).is_some_and(|number| {
                (*index, at) = (number, colon as usize + 2);
                std::mem::replace(&mut least, number + 1) <= number
            })
    });
    if plain && least <= MAX_INPUTS as u32 + 1 && text[at..*end as usize].trim_ascii().is_empty() {
        return true;
    }
    pairs.indices.truncate(first);
    false
}

/// The value of the first `count` of these bytes, 1 to 8, if they are all digits.
#[inline(always)]
fn whole_number(bytes: &[u8], count: usize) -> Option<u32> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = (u64::from_le_bytes(*bytes.first_chunk()?) ^ (0x30 * EACH)) << (64 - 8 * count);
    let others = (digits | digits.wrapping_add(0x76 * EACH)) & (0x80 * EACH);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (others == 0).then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}

fn read_pairs(text: &[u8], pairs: &mut Sparse) -> Result<(), String> {
    let mut row = Vec::new();
    for token in tokens(text) {
        let shown = || text::quoted(&decode(token));
        match pair(token) {
            Some((index, _)) if index > MAX_INPUTS as u64 => {
                return Err(format!(
                    "the index in {} is over {MAX_INPUTS}, the limit; number the inputs densely",
                    shown()
                ));
            }
            Some((index, value)) if value.is_finite() => row.push((index as u32, value)),
            Some(_) => {
                return Err(format!(
                    "{} is more than a device's f32 can hold; rescale it",
                    shown()
                ));
            }
            None => return Err(format!("{} is not an index:value pair; correct it", shown())),
        }
    }
    row.sort_by_key(|&(index, _)| index);
    if let Some(twice) = row.windows(2).find(|two| two[0].0 == two[1].0) {
        return Err(format!("index {} is given twice; keep one", twice[0].0));
    }
    row.into_iter()
        .filter(|&(_, value)| value != 0.0)
        .for_each(|(index, value)| pairs.push(index, value));
    Ok(())
}
