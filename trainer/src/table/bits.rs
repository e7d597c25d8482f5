//! One bit per row.

use serde::{Deserialize, Serialize};

use super::Sparse;

/// A set of rows, 64 to a word. Bits past the last row are zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    pub fn none(rows: usize) -> Self {
        Self(vec![0; rows.div_ceil(64)])
    }

    pub fn all(rows: usize) -> Self {
        let word = |start: usize| u64::MAX >> (start + 64).saturating_sub(rows);
        Self((0..rows).step_by(64).map(word).collect())
    }

    /// The rows whose value passes `test`.
    #[inline]
    pub fn matching<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Self {
        let word = |chunk: &[T]| {
            // Bytes first, so that the comparisons vectorise; the product then gathers eight.
            let mut flags = [0u8; 64];
            flags.iter_mut().zip(chunk).for_each(|(flag, &value)| *flag = test(value).into());
            flags.as_chunks().0.iter().rev().fold(0, |word, &eight| {
                word << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
            })
        };
        Self(values.chunks(64).map(word).collect())
    }

    pub fn from_rows(rows: usize, chosen: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = Self::none(rows);
        chosen.into_iter().for_each(|row| bits.set(row));
        bits
    }

    #[inline]
    pub fn get(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }

    /// The rows in the set, in order.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        set_bits(&self.0)
    }
}

/// The positions of the set bits of `word`, lowest first.
#[inline]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

#[inline]
pub fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> + '_ {
    words.iter().enumerate().flat_map(|(index, &word)| ones(word).map(move |bit| index * 64 + bit))
}

/// Turns columns into rows of 32-bit words, as a device takes them.
pub fn packed_rows(columns: &[&Bits], rows: usize) -> Vec<u32> {
    let width = columns.len().div_ceil(32);
    let mut words = vec![0; rows.next_multiple_of(64) * width];
    for (index, tile) in words.chunks_exact_mut(64 * width).enumerate() {
        for (word, columns) in columns.chunks(32).enumerate() {
            // Two 32 by 32 squares side by side, each transposed by swapping ever smaller corners.
            let mut square: [u64; 32] =
                std::array::from_fn(|at| columns.get(at).map_or(0, |column| column.0[index]));
            let mut mask = 0x0000_ffff_0000_ffff;
            for half in [16, 8, 4, 2, 1] {
                for (upper, lower) in
                    square.chunks_exact_mut(2 * half).map(|both| both.split_at_mut(half))
                {
                    for (a, b) in upper.iter_mut().zip(lower) {
                        let swapped = (*a >> half ^ *b) & mask;
                        (*a, *b) = (*a ^ swapped << half, *b ^ swapped);
                    }
                }
                mask ^= mask << (half / 2);
            }
            for (row, both) in square.into_iter().enumerate() {
                tile[row * width + word] = both as u32;
                tile[(row + 32) * width + word] = (both >> 32) as u32;
            }
        }
    }
    words
}

/// Writes the positions of `word`'s set bits, plus `base`, to the start of `slots`, and returns
/// how many there are. The rest of the first 64 slots may be overwritten.
#[inline(always)]
pub fn list_ones(mut word: u64, base: u32, slots: &mut [u32]) -> usize {
    let count = word.count_ones() as usize;
    // Writing eight, whether or not there are that many, spares a hard-to-predict branch.
    for eight in slots[..64].as_chunks_mut::<8>().0 {
        for slot in eight {
            *slot = base + word.trailing_zeros();
            word &= word.wrapping_sub(1);
        }
        if word == 0 {
            break;
        }
    }
    count
}

/// Turns columns into a list for each row of those that are set.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn listed_rows(columns: &[&Bits], rows: usize) -> Sparse {
    let total: usize = columns.iter().map(|column| column.count()).sum();
    let (mut indices, mut ends, mut count) = (vec![0; total + 64], Vec::with_capacity(rows), 0);
    for row in packed_rows(columns, rows).chunks(columns.len().div_ceil(32)).take(rows) {
        for (two, base) in row.chunks(2).zip((0..).step_by(64)) {
            let word = u64::from(two[0]) | u64::from(*two.get(1).unwrap_or(&0)) << 32;
            count += list_ones(word, base, &mut indices[count..]);
        }
        ends.push(count as u32);
    }
    indices.truncate(total);
    Sparse { ends, indices, values: Vec::new() }
}
