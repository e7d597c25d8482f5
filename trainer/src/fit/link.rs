//! log Phi and its derivatives, right in both tails and fast in between.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

/// The table covers ±`REACH`, in `STEPS` pieces to the unit.
const REACH: f64 = 16.0;
const STEPS: f64 = 16.0;
const DEGREE: usize = 6;

/// log Phi(t), and the ratio pdf(t) / Phi(t), which is its slope.
pub fn exact(t: f64) -> (f64, f64) {
    let log_density = -0.5 * t * t - 0.5 * libm::log(TAU);
    if t < -30.0 {
        // erfc underflows at −38, so use Laplace's continued fraction for the ratio.
        let ratio = (1..=8).rev().fold(-t, |below, depth| -t + f64::from(depth) / below);
        return (log_density - libm::log(ratio), ratio);
    }
    let tail = 0.5 * libm::erfc(t.abs() * FRAC_1_SQRT_2);
    let log_phi = if t < 0.0 { libm::log(tail) } else { libm::log1p(-tail) };
    (log_phi, libm::exp(log_density - log_phi))
}

/// The z at which Phi is `probability`.
pub fn quantile(probability: f64) -> f64 {
    // log Phi is concave, so Newton's method cannot go astray.
    (0..60).fold(0.0, |z, _| {
        let (log_phi, slope) = exact(z);
        z - (log_phi - libm::log(probability)) / slope
    })
}

/// Taylor series of log Phi, from the ratio's equation r' = −r (t + r).
pub struct Table(Vec<[f64; DEGREE + 1]>);

pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let series = |piece: usize| {
        let t = (piece as f64 + 0.5) / STEPS - REACH;
        let (log_phi, first) = exact(t);
        let mut ratio = [first; DEGREE];
        for n in 0..DEGREE - 1 {
            let squared: f64 = (0..=n).map(|k| ratio[k] * ratio[n - k]).sum();
            ratio[n + 1] = -(t * ratio[n] + n.checked_sub(1).map_or(0.0, |k| ratio[k]) + squared)
                / (n + 1) as f64;
        }
        std::array::from_fn(|n| if n == 0 { log_phi } else { ratio[n - 1] / n as f64 })
    };
    Table((0..(2.0 * REACH * STEPS) as usize).map(series).collect())
});

impl Table {
    /// [`exact`], to within 1e-10.
    #[inline(always)]
    pub fn at(&self, t: f64) -> (f64, f64) {
        let position = (t + REACH) * STEPS;
        let piece = position as i32;
        let Some(series) = self.0.get(piece as usize).filter(|_| position >= 0.0) else {
            return if t > 0.0 { (0.0, 0.0) } else { exact(t) };
        };
        let offset = (position - f64::from(piece) - 0.5) / STEPS;
        // Estrin's grouping, whose steps need not wait for each other as Horner's do.
        let ([a, b, c, d, e, f, g], square) = (series, offset * offset);
        let line = |constant: f64, slope: f64| constant + slope * offset;
        (
            line(*a, *b) + square * line(*c, *d) + square * square * (line(*e, *f) + square * g),
            line(*b, 2.0 * c)
                + square * line(3.0 * d, 4.0 * e)
                + square * square * line(5.0 * f, 6.0 * g),
        )
    }
}

/// The probit loss of rows with scores `z`. Each sign is a row's class times its weight.
/// `z` becomes the loss's first derivative, and `second`, unless it is empty, the second.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn loss(z: &mut [f64], signs: &[f32], second: &mut [f64]) -> f64 {
    let (table, mut total) = (&*TABLE, 0.0);
    for (row, (z, &sign)) in z.iter_mut().zip(signs).enumerate() {
        let (sign, t) = (f64::from(sign), *z * 1f64.copysign(sign.into()));
        let (log_phi, ratio) = table.at(t);
        total -= sign.abs() * log_phi;
        *z = -sign * ratio;
        if let Some(second) = second.get_mut(row) {
            *second = sign.abs() * (ratio * (ratio + t)).clamp(0.0, 1.0);
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_follows_the_exact_values() {
        for step in -20_000..20_000 {
            let t = f64::from(step) / 999.0;
            let (fast, exact) = (TABLE.at(t), exact(t));
            assert!((fast.0 - exact.0).abs() < 1e-10 && (fast.1 - exact.1).abs() < 1e-10, "{t}");
        }
    }
}
