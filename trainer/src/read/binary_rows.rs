//! Chunks in which every cell is one `0` or `1`, packed without looking at cells one by one.

use super::block::{Mode, Parsed, Raw, RawColumn};
use super::chunks::Chunk;
use super::dialect::Dialect;
use crate::table::{Bits, Column};

pub fn parse(chunk: &Chunk, dialect: Dialect, modes: &[Mode]) -> Option<Parsed> {
    let (text, rows) = (chunk.text(), chunk.lines);
    let mut pattern = [b'0', dialect.delimiter].repeat(modes.len());
    pattern.pop();
    if text.get(pattern.len()) == Some(&b'\r') && dialect.newline == b'\n' {
        pattern.push(b'\r');
    }
    pattern.push(dialect.newline);
    if text.len() != rows * pattern.len()
        || modes.iter().any(|mode| matches!(mode, Mode::Word | Mode::Time))
    {
        return None;
    }
    let free: Vec<u8> = pattern.iter().map(|&byte| u8::from(byte == b'0')).collect();
    let mut columns = vec![Bits::none(rows); modes.len()];
    let mut stacked = vec![0; pattern.len()];
    for (group, lines) in text.chunks(8 * pattern.len()).enumerate() {
        stack(lines, &pattern, &free, &mut stacked).then_some(())?;
        for (bits, &eight) in columns.iter_mut().zip(stacked.iter().step_by(2)) {
            bits.0[group / 8] |= u64::from(eight) << (group % 8 * 8);
        }
    }
    let column = |bits| RawColumn { cells: Column::Bits(bits), words: Vec::new(), plain: true };
    Some(Parsed {
        raw: Raw { rows, columns: columns.into_iter().map(column).collect(), ..Raw::default() },
        places: (0..rows as u32).map(|row| (row * pattern.len() as u32, row)).collect(),
        ..Parsed::default()
    })
}

/// Stacks the lowest bits of up to eight lines, first line lowest. Returns whether each line
/// differs from `pattern` only in the `free` bits.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn stack(lines: &[u8], pattern: &[u8], free: &[u8], stacked: &mut [u8]) -> bool {
    stacked.fill(0);
    let mut stray = 0;
    for line in lines.chunks_exact(pattern.len()).rev() {
        for (((stack, byte), expected), free) in stacked.iter_mut().zip(line).zip(pattern).zip(free)
        {
            stray |= (byte ^ expected) & !free;
            *stack = *stack << 1 | byte & 1;
        }
    }
    stray == 0
}
