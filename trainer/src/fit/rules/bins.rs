//! Readings sorted into bins, so that one pass over some rows rates every condition on them.

use infer_core::Test;
use rayon::prelude::*;

use crate::design::{Condition, cuts};
use crate::schema::{InputKind, Schema};
use crate::table::{Bits, Frame, Sparse};

/// Cuts from all rows, and as many again from the rarer class, whose region may be small.
const CUTS: usize = 40;
/// The histogram is filled this many bins at a time, so that they stay in the fastest cache.
const PAGE: usize = 2048;

struct Binned {
    input: usize,
    /// The cuts of a number or bit; `None` for a category, whose levels are its bins.
    cuts: Option<Vec<f32>>,
    /// Its bins in the histogram. The last is for blanks.
    span: std::ops::Range<usize>,
    /// The fullest bin. Rows in it are not listed: its sums are what the others leave.
    usual: usize,
}

pub struct Bins {
    inputs: Vec<Binned>,
    /// For each page of the histogram, each row's bins in it.
    pages: Vec<Sparse>,
}

/// A sum of the loss's first and second derivatives.
type Sums = [f64; 2];

impl Bins {
    pub fn new(schema: &Schema, frame: &Frame, signs: &[f32], inputs: &[usize]) -> Self {
        let rare = if signs.iter().sum::<f32>() < 0.0 { 1.0 } else { -1.0 };
        let bin_one = |&input: &usize| {
            let cuts = match schema.inputs[input].kind {
                InputKind::Category(_) => None,
                InputKind::Bit => Some(vec![0.5]),
                InputKind::Number => {
                    Some(cuts::for_rules(frame, input, |row| signs[row] == rare, CUTS))
                }
            };
            let blank =
                cuts.as_ref().map_or(schema.inputs[input].kind.levels().len(), Vec::len) + 1;
            let bin = |&x: &f32| match &cuts {
                _ if x.is_nan() => blank,
                // Counting is done in vectors, and beats a search that mispredicts its branches.
                Some(cuts) => cuts.iter().map(|&cut| u32::from(cut < x)).sum::<u32>() as usize,
                None => x as usize,
            };
            let bins: Vec<u16> = frame.numbers(input).iter().map(|x| bin(x) as u16).collect();
            let mut counts = vec![0; blank + 1];
            bins.iter().for_each(|&bin| counts[usize::from(bin)] += 1);
            let usual = (0..=blank).max_by_key(|&bin| counts[bin]).unwrap_or(0);
            (Binned { input, cuts, span: 0..blank + 1, usual }, bins)
        };
        let (mut inputs, bins): (Vec<Binned>, Vec<Vec<u16>>) =
            inputs.par_iter().map(bin_one).unzip();
        let count = inputs.iter_mut().fold(0, |start, binned| {
            binned.span = start..start + binned.span.len();
            binned.span.end
        });
        let page = |page: usize| list_rows(page, &inputs, &bins, frame.rows);
        let pages = (0..count.div_ceil(PAGE)).into_par_iter().map(page).collect();
        Self { inputs, pages }
    }

    /// The cut on `input` that is nearest to `value`.
    pub fn nearest_cut(&self, input: usize, value: f32) -> Option<f32> {
        let cuts = self.inputs.iter().find(|binned| binned.input == input)?.cuts.as_ref()?;
        cuts.iter().copied().min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
    }

    /// For each bin, the sums of the `rows` that list it.
    fn histogram(&self, rows: &[(usize, [f32; 2])]) -> Vec<[f32; 2]> {
        let mut histogram = vec![[[0.0; 2]; PAGE]; self.pages.len()];
        for (entries, page) in histogram.iter_mut().zip(&self.pages) {
            for &(row, sums) in rows {
                for &bin in page.line(row).0 {
                    let entry = &mut entries[bin as usize % PAGE];
                    *entry = [entry[0] + sums[0], entry[1] + sums[1]];
                }
            }
        }
        histogram.into_flattened()
    }

    /// For each input, the condition that best narrows `rows`, and its gain.
    pub fn best_conditions(
        &self,
        rows: &Bits,
        first: &[f64],
        second: &[f64],
        ridge: f64,
    ) -> Vec<(f64, Condition)> {
        let rows: Vec<(usize, [f32; 2])> =
            rows.rows().map(|row| (row, [first[row] as f32, second[row] as f32])).collect();
        let total = rows.iter().map(|(_, sums)| sums.map(f64::from)).fold([0.0; 2], plus);
        let histogram = self.histogram(&rows);
        let mut bins = Vec::new();
        let best = |binned: &Binned| {
            bins.clear();
            bins.extend(histogram[binned.span.clone()].iter().map(|sums| sums.map(f64::from)));
            bins[binned.usual] = bins.iter().copied().fold(total, minus);
            binned.best_condition(&bins, total, ridge)
        };
        self.inputs.iter().filter_map(best).collect()
    }
}

/// Each row's unusual bins in one page of the histogram. `bins` has each input's, by row.
fn list_rows(page: usize, inputs: &[Binned], bins: &[Vec<u16>], rows: usize) -> Sparse {
    let pages_of = |binned: &Binned| binned.span.start / PAGE..=(binned.span.end - 1) / PAGE;
    let reaching: Vec<_> =
        inputs.iter().zip(bins).filter(|(binned, _)| pages_of(binned).contains(&page)).collect();
    let mut listed = Sparse::default();
    for row in 0..rows {
        for (binned, bins) in &reaching {
            let own = usize::from(bins[row]);
            let bin = binned.span.start + own;
            if own != binned.usual && bin / PAGE == page {
                listed.indices.push(bin as u32);
            }
        }
        listed.end_line();
    }
    listed
}

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus(a: Sums, b: Sums) -> Sums {
    [a[0] - b[0], a[1] - b[1]]
}

impl Binned {
    fn best_condition(&self, bins: &[Sums], total: Sums, ridge: f64) -> Option<(f64, Condition)> {
        let (&blank, bins) = bins.split_last()?;
        let present = minus(total, blank);
        let mut best = (0.0, Test::Missing, 0.0);
        let mut offer = |[first, second]: Sums, test, cut| {
            // Most cuts lose, so avoid the division.
            if first * first > best.0 * (second + ridge)
                && second < 0.9999 * total[1]
                && second > 1e-4 * total[1]
            {
                best = (first * first / (second + ridge), test, cut);
            }
        };
        offer(blank, Test::Missing, 0.0);
        let mut below = [0.0; 2];
        for (at, &bin) in bins[..bins.len() - 1].iter().enumerate() {
            if let Some(cuts) = &self.cuts {
                below = plus(below, bin);
                offer(below, Test::AtMost, cuts[at]);
                offer(minus(present, below), Test::Above, cuts[at]);
            } else {
                offer(bin, Test::Is, at as f32);
                offer(minus(present, bin), Test::IsNot, at as f32);
            }
        }
        (best.0 > 0.0).then(|| (best.0, Condition::new(self.input, best.1, best.2)))
    }
}
