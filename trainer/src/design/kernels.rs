//! The inner loops of a design matrix. Vector code is picked at run time; nothing is fused or
//! reordered, so every choice gives the same bits.

use multiversion::multiversion;

const LANES: usize = 16;

/// All ones in the lanes whose bit is set in the index.
static MASKS: [[u64; 8]; 256] = {
    let mut masks = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        masks[at / 8][at % 8] = (((at / 8) >> (at % 8)) as u64 & 1).wrapping_neg();
        at += 1;
    }
    masks
};

#[multiversion(targets("x86_64+avx2"))]
pub fn add_centred(sums: &mut [f64], values: &[f32], centre: f32, weight: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, x)| *sum += weight * f64::from(x - centre));
}

#[multiversion(targets("x86_64+avx2"))]
pub fn dot_centred(by_row: &[f64], values: &[f32], centre: f32) -> f64 {
    let ((rows, last_rows), (chunks, last)) =
        (by_row[..values.len()].as_chunks::<LANES>(), values.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (rows, chunk) in rows.iter().zip(chunks) {
        sums =
            std::array::from_fn(|lane| sums[lane] + rows[lane] * f64::from(chunk[lane] - centre));
    }
    sums.iter()
        .copied()
        .chain(last_rows.iter().zip(last).map(|(row, x)| row * f64::from(x - centre)))
        .sum()
}

/// `sums` must reach the end of the last word.
#[multiversion(targets("x86_64+avx2"))]
pub fn add_masked(sums: &mut [f64], words: &[u64], weight: f64) {
    for (sums, word) in
        sums.as_chunks_mut::<64>().0.iter_mut().zip(words).filter(|(_, word)| **word != 0)
    {
        for (sums, byte) in sums.as_chunks_mut::<8>().0.iter_mut().zip(word.to_le_bytes()) {
            let mask = &MASKS[usize::from(byte)];
            *sums = std::array::from_fn(|lane| {
                sums[lane] + f64::from_bits(weight.to_bits() & mask[lane])
            });
        }
    }
}

/// `by_row` must reach the end of the last word.
#[multiversion(targets("x86_64+avx2"))]
pub fn dot_masked(by_row: &[f64], words: &[u64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (rows, word) in by_row.as_chunks::<64>().0.iter().zip(words).filter(|(_, word)| **word != 0)
    {
        for (rows, bytes) in
            rows.as_chunks::<LANES>().0.iter().zip(word.to_le_bytes().as_chunks::<2>().0)
        {
            let masks = bytes.map(|byte| &MASKS[usize::from(byte)]);
            sums = std::array::from_fn(|lane| {
                sums[lane] + f64::from_bits(rows[lane].to_bits() & masks[lane / 8][lane % 8])
            });
        }
    }
    sums.iter().sum()
}

#[multiversion(targets("x86_64+avx2"))]
pub fn has_blank(values: &[f32]) -> bool {
    values.iter().fold(false, |any, x| any | x.is_nan())
}
