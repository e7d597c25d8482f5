//! svmlight: a label, then `index:value` for each input that is not zero.

use infer_core::format::MAX_INPUTS;

use super::block::{Block, Interpreter, Mode, Parsed};
use super::chunks::Chunk;
use super::dialect::Dialect;
use super::{Decimal, Format, Layout, number, words};
use crate::table::Sparse;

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
    let lines = text.split(|&byte| byte == newline).filter(|line| tokens(line).nth(1).is_some());
    let lines: Vec<&[u8]> = lines.take(20).collect();
    let fits = |line: &&&[u8]| {
        !tokens(line).any(|t| t.contains(&b','))
            && tokens(line).skip(1).all(|token| pair(token).is_some())
    };
    let row =
        |line: &&[u8]| tokens(line).take(1).map(|label| words::decode(label).into()).collect();
    (lines.iter().filter(fits).count() * 2 > lines.len()).then(|| Layout {
        format: Format::Svmlight,
        names: vec!["label".into()],
        has_header: false,
        nominal: vec![false],
        sample: lines.iter().map(row).collect(),
        title_lines: 0,
        dialect: Dialect { escapes: true, ..Dialect::new(b' ', newline) },
        start: 0,
    })
}

pub fn parse<'a>(chunk: &'a Chunk, layout: &'a Layout) -> Block<'a> {
    let (text, mut parsed) = (chunk.text(), Parsed::default());
    let (mut pairs, mut labels, mut interpreter) =
        (Sparse::default(), Vec::new(), Interpreter::default());
    pairs.indices.reserve(memchr::memchr_iter(b':', text).count());
    let mut start = 0;
    for (line, end) in memchr::memchr_iter(layout.dialect.newline, text).enumerate() {
        let place = (start as u32, line as u32);
        let row = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_start();
        if row.first().is_none_or(|&first| first == b'#') {
            continue;
        }
        let first =
            row.split(|&byte| byte.is_ascii_whitespace() || byte == b'#').next().unwrap_or(row);
        let label = if first.contains(&b':') { &[] } else { first };
        labels.push(interpreter.value(label, Mode::Value, Decimal::Point));
        if let Err(fault) =
            read_pairs(chunk.padded(), end - row.len() + label.len(), end, &mut pairs)
        {
            parsed.faults.push((parsed.places.len(), fault));
        }
        pairs.end_line();
        parsed.places.push(place);
    }
    parsed.raw.rows = labels.len();
    parsed.raw.columns = vec![interpreter.finish(&labels)];
    parsed.raw.pairs = Some(pairs);
    Block::attach(parsed, chunk, layout)
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn read_pairs(text: &[u8], mut at: usize, end: usize, pairs: &mut Sparse) -> Result<(), String> {
    let (line_start, mut least) = (pairs.indices.len(), 0);
    // Rising " 123:1" is by far the commonest case.
    while text[at] == b' ' && pairs.values.is_empty() {
        let (digits, index) = number::leading_digits(number::load(text, at + 1));
        let tail = number::load(text, at + 1 + digits).to_le_bytes();
        if digits == 0
            || tail[..2] != *b":1"
            || tail[2] > b' '
            || !(least..=MAX_INPUTS as u64).contains(&index)
        {
            break;
        }
        pairs.indices.push(index as u32);
        (at, least) = (at + digits + 3, index + 1);
    }
    let mut row = Vec::new();
    for token in tokens(&text[at..end]) {
        let shown = || words::quoted(&words::decode(token));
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
    if !row.is_empty() {
        row.extend(pairs.indices.drain(line_start..).map(|index| (index, 1.0)));
        row.sort_by_key(|&(index, _)| index);
        if let Some(twice) = row.windows(2).find(|two| two[0].0 == two[1].0) {
            return Err(format!("index {} is given twice; keep one", twice[0].0));
        }
        row.into_iter()
            .filter(|&(_, value)| value != 0.0)
            .for_each(|(index, value)| pairs.push(index, value));
    }
    Ok(())
}
