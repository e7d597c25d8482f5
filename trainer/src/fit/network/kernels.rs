//! The inner loops of a network's fit. Vector code is picked at run time; nothing is fused or
//! reordered, so every choice gives the same bits.

use multiversion::multiversion;

/// Widths are multiples of this.
pub const LANES: usize = 8;
/// The rows of a product that are worked on at once. Heights are multiples of this.
pub const BLOCK: usize = 4;

/// A matrix, by how far apart its rows and its columns lie.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    pub row_step: usize,
    pub column_step: usize,
}

impl<'a> Strided<'a> {
    pub fn rows_of(values: &'a [f32], width: usize) -> Self {
        Self { values, row_step: width, column_step: 1 }
    }

    pub fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

#[inline(always)]
fn tile<const WIDTH: usize>(
    out: &mut [f32],
    left: Strided,
    right: &[f32],
    width: usize,
    column: usize,
) {
    let mut sums = [[0.0; WIDTH]; BLOCK];
    let reach = (BLOCK - 1) * left.row_step;
    for (at, line) in right.chunks_exact(width).enumerate() {
        let (line, factors) =
            (&line[column..][..WIDTH], &left.values[at * left.column_step..][..=reach]);
        for (row, sums) in sums.iter_mut().enumerate() {
            let factor = factors[row * left.row_step];
            for lane in 0..WIDTH {
                sums[lane] += factor * line[lane];
            }
        }
    }
    for (out, sums) in out.chunks_exact_mut(width).zip(sums) {
        out[column..][..WIDTH].copy_from_slice(&sums);
    }
}

/// `out = left × right`, where `out` and `right` are `width` wide.
#[multiversion(targets("x86_64+avx2"))]
pub fn multiply(out: &mut [f32], left: Strided, right: &[f32], width: usize) {
    for (block, out) in out.chunks_exact_mut(BLOCK * width).enumerate() {
        let left = Strided { values: &left.values[block * BLOCK * left.row_step..], ..left };
        for column in (0..width).step_by(2 * LANES) {
            if column + 2 * LANES <= width {
                tile::<{ 2 * LANES }>(out, left, right, width, column);
            } else {
                tile::<LANES>(out, left, right, width, column);
            }
        }
    }
}

/// Adds to `sums` `factor` times each listed line of `table`, which is as wide.
#[multiversion(targets("x86_64+avx2"))]
pub fn gather(sums: &mut [f32], table: &[f32], lines: &[u32], factor: f32) {
    let (table, per_line) = (table.as_chunks::<LANES>().0, sums.len() / LANES);
    for (part, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let mut total = [0.0; LANES];
        for &line in lines {
            let entry = &table[line as usize * per_line + part];
            for lane in 0..LANES {
                total[lane] += entry[lane];
            }
        }
        sums.iter_mut().zip(total).for_each(|(sum, total)| *sum += factor * total);
    }
}

/// Adds `factor` times `values` to each listed line of `table`, which is as wide.
#[multiversion(targets("x86_64+avx2"))]
pub fn scatter(values: &[f32], table: &mut [f32], lines: &[u32], factor: f32) {
    let (table, per_line) = (table.as_chunks_mut::<LANES>().0, values.len() / LANES);
    for (part, &values) in values.as_chunks::<LANES>().0.iter().enumerate() {
        for &line in lines {
            let entry = &mut table[line as usize * per_line + part];
            for lane in 0..LANES {
                entry[lane] += factor * values[lane];
            }
        }
    }
}

/// 2^`x` for `x` up to 0, to about five digits.
#[inline(always)]
fn power_of_two(x: f32) -> f32 {
    /// Adding this rounds to a whole number, which then lies in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.max(-60.0);
    let shifted = x + ROUNDER;
    let rest = x - (shifted - ROUNDER);
    let near_one = 1.0
        + rest * (0.693_121 + rest * (0.240_223_5 + rest * (0.055_921_98 + rest * 0.009_666_368)));
    f32::from_bits(near_one.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Turns the first `classes` scores of each line into probabilities, and clears the rest.
#[multiversion(targets("x86_64+avx2"))]
pub fn softmax(lines: &mut [f32], width: usize, classes: usize) {
    for line in lines.chunks_exact_mut(width) {
        let top = line[..classes]
            .iter()
            .fold(f32::MIN, |top, &score| if score > top { score } else { top });
        line.iter_mut().for_each(|score| *score -= top);
    }
    lines.iter_mut().for_each(|gap| *gap = power_of_two(gap.min(0.0)));
    for line in lines.chunks_exact_mut(width) {
        line[classes..].fill(0.0);
        let inverse = line[..classes].iter().sum::<f32>().recip();
        line.iter_mut().for_each(|odds| *odds *= inverse);
    }
}

/// One step of Adam (Kingma and Ba, 2015).
#[derive(Clone, Copy)]
pub struct Step {
    pub rate: f32,
    /// The share of each new gradient, and of its square, in the running means.
    pub news: [f32; 2],
    /// The loss gains half of this times each squared weight.
    pub ridge: f32,
    /// And this times each weight's magnitude.
    pub lasso: f32,
}

/// `kept` is 1 for a weight that may move, and 0 for one that stays at 0.
#[multiversion(targets("x86_64+avx2"))]
pub fn adam(
    step: Step,
    weights: &mut [f32],
    gradients: &[f32],
    moments: [&mut [f32]; 2],
    kept: &[f32],
) {
    /// Keeps the means clear of subnormal numbers, which are slow.
    const FLOOR: f32 = 1e-14;
    let ([means, squares], count) = (moments, weights.len());
    let (gradients, means, squares, kept) =
        (&gradients[..count], &mut means[..count], &mut squares[..count], &kept[..count]);
    for at in 0..count {
        let gradient =
            gradients[at] + step.ridge * weights[at] + step.lasso.copysign(weights[at]) + FLOOR;
        means[at] += step.news[0] * (gradient - means[at]);
        squares[at] += step.news[1] * (gradient * gradient + FLOOR - squares[at]);
        weights[at] = kept[at] * (weights[at] - step.rate * means[at] / squares[at].sqrt());
    }
}
