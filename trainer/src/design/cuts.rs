//! Where a number can be cut in two.

use crate::table::{Frame, Values};

/// One input's readings in the chosen rows, in order and without blanks. A run of zeros in
/// sparse data is shortened, so that its cost follows the entries.
pub fn sorted(frame: &Frame, input: usize, chosen: impl Fn(usize) -> bool) -> Vec<f32> {
    let mut values: Vec<f32> = match frame.values(input) {
        Values::Sparse(rows, values) => {
            let entries = rows.iter().enumerate().filter(|(_, row)| chosen(**row as usize));
            let zeros = std::iter::repeat_n(0.0, (frame.rows - rows.len()).min(4 * rows.len()));
            entries.map(|(at, _)| values.get(at).copied().unwrap_or(1.0)).chain(zeros).collect()
        }
        _ => frame
            .numbers(input)
            .iter()
            .enumerate()
            .filter(|&(row, x)| chosen(row) && !x.is_nan())
            .map(|(_, x)| x + 0.0)
            .collect(),
    };
    radsort::sort(&mut values);
    values
}

/// Up to `count` rising cuts near evenly spaced quantiles, each as round a number as lies within
/// a quarter of the spacing.
pub fn at_quantiles(sorted: &[f32], count: usize) -> Vec<f32> {
    let Some(&top) = sorted.last().filter(|&&top| top > sorted[0]) else { return Vec::new() };
    let slack = sorted.len() / (count + 1) / 4;
    let below_top = sorted.partition_point(|&x| x < top) - 1;
    let cut = |quantile: usize| {
        let rank = quantile * sorted.len() / (count + 1);
        let [low, high] =
            [rank.saturating_sub(slack + 1), rank + slack].map(|rank| sorted[rank.min(below_top)]);
        roundest(low, sorted[sorted.partition_point(|&x| x <= high)])
    };
    let mut cuts: Vec<f32> = (1..=count).map(cut).collect();
    cuts.sort_unstable_by(f32::total_cmp);
    cuts.dedup_by_key(|cut| sorted.partition_point(|x| x <= cut));
    cuts
}

/// Cuts at the quantiles of all rows, and at those of the `rare` ones, whose ends count too.
pub fn for_rules(
    frame: &Frame,
    input: usize,
    rare: impl Fn(usize) -> bool,
    count: usize,
) -> Vec<f32> {
    let (all, rare) = (sorted(frame, input, |_| true), sorted(frame, input, rare));
    let mut cuts = [at_quantiles(&all, count), at_quantiles(&rare, count)].concat();
    let ends = [
        rare.first().map(|low| all.partition_point(|x| x < low)),
        rare.last().map(|high| all.partition_point(|x| x <= high)),
    ];
    cuts.extend(
        ends.into_iter()
            .flatten()
            .filter(|&at| at > 0 && at < all.len())
            .map(|at| roundest(all[at - 1], all[at])),
    );
    cuts.sort_unstable_by(f32::total_cmp);
    cuts.dedup_by_key(|cut| all.partition_point(|x| x <= cut));
    cuts
}

/// The number in `low..high` with the fewest digits, and of those the nearest to the middle.
/// It keeps off the ends where it can, since a new reading is as likely either side of the gap.
pub fn roundest(low: f32, high: f32) -> f32 {
    let (middle, reach) =
        ((f64::from(low) + f64::from(high)) / 2.0, (f64::from(high) - f64::from(low)) / 2.0);
    let coarsest = middle.abs().max(reach).log10().ceil() as i32 + 1;
    let rounded = |power: i32| {
        let step = libm::exp10(power.into());
        ((middle / step).round() * step) as f32 + 0.0
    };
    let is_inside =
        |cut: &f32| (low..high).contains(cut) && (f64::from(*cut) - middle).abs() <= 0.7 * reach;
    (coarsest - 10..=coarsest).rev().map(rounded).find(is_inside).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_are_round_and_separate_their_neighbours() {
        assert_eq!(roundest(60.7, 61.4), 61.0);
        assert_eq!(roundest(1373.0, 1389.0), 1380.0);
        assert_eq!(roundest(-0.3, 0.2), 0.0);
        assert_eq!(roundest(8_388_619.0, 8_388_620.0), 8_388_619.0);
        assert_eq!(at_quantiles(&[1.0, 1.0, 1.0, 2.0], 15), [1.5]);
        assert!(at_quantiles(&[3.0; 9], 15).is_empty());
    }
}
