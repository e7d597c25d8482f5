//! Chooses features one at a time, by what each adds to a least-squares fit of the classes.

use foldhash::HashSet;
use infer_core::window::{MAX_FEATURES, Step};
use rayon::prelude::*;

use super::bank::{Bank, Candidate, Tone};
use super::program;
use super::sources::Source;
use crate::model::cost::{self, Call};

/// For each window.
const RIDGE: f64 = 0.005;
/// What any feature is taken to cost, in instructions a sample, beside its ops.
const BASE_COST: f64 = 3.0;
/// Fewer features are kept if their held rows' error is within this share of the least.
const SLACK: f64 = 0.01;
const NEGLIGIBLE: f64 = 0.004;

pub struct Selection {
    pub chosen: Vec<usize>,
    /// On held windows: the accuracy, less the squared error, which tells apart fits that are all
    /// right.
    pub quality: f64,
}

/// Whether some candidates are within the caps.
type Fits<'a> = &'a (dyn Fn(&[usize]) -> bool + Sync);

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut sums = [0.0; 32];
    for (a, b) in a.iter().zip(b) {
        (0..32).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).map(f64::from).sum()
}

/// The ops that the features so far have paid for.
#[derive(Default)]
struct Paid {
    sources: HashSet<usize>,
    levels: HashSet<(usize, u8)>,
    steps: HashSet<(usize, Option<Tone>, u8)>,
}

impl Paid {
    fn price(&self, candidate: &Candidate, source: Source, call: Call) -> f64 {
        let level = candidate.tone.map_or(0, |tone| tone.level);
        let unpaid =
            |is_paid: bool, step: Step| if is_paid { 0.0 } else { cost::of_step(step, call) };
        let has_step =
            self.steps.contains(&(candidate.source, candidate.tone, candidate.measure as u8));
        let has_level = level == 0 || self.levels.contains(&(candidate.source, level));
        BASE_COST
            + unpaid(self.sources.contains(&candidate.source), program::source_step(source, 0))
            + unpaid(has_level, Step::Decimate { by: 0, level, skip: 0 }) / 2.0
            + program::step(candidate).map_or(0.0, |step| unpaid(has_step, step))
                / f64::from(1u32 << level)
    }

    fn add(&mut self, candidate: &Candidate) {
        self.sources.insert(candidate.source);
        self.levels.extend(candidate.tone.map(|tone| (candidate.source, tone.level)));
        self.steps.insert((candidate.source, candidate.tone, candidate.measure as u8));
    }
}

/// A ridge regression of the class indicators that grows by Cholesky updates.
struct Regression<'a> {
    bank: &'a Bank,
    /// 1 for the rows that it is fitted on, and 0 for the held ones.
    used: Vec<f32>,
    held: Vec<usize>,
    /// What an indicator is, so that each class counts alike.
    heights: Vec<f64>,
    /// For each candidate: its squared length and its products with the indicators, less what the
    /// columns so far explain, and its part along each of those.
    lengths: Vec<f64>,
    products: Vec<Vec<f64>>,
    parts: Vec<Vec<f64>>,
    /// For each held row, its part along each column so far, and its fitted indicators.
    held_parts: Vec<Vec<f64>>,
    fitted: Vec<Vec<f64>>,
}

impl<'a> Regression<'a> {
    /// With only a constant so far.
    fn new(bank: &'a Bank, fold: Option<u8>) -> Self {
        let rows = 0..bank.classes.len();
        let used: Vec<f32> = bank.folds.iter().map(|&has| f32::from(Some(has) != fold)).collect();
        let held: Vec<usize> = rows.clone().filter(|&row| used[row] == 0.0).collect();
        let by_class = |column: &[f32]| {
            let mut sums = vec![0.0; bank.class_count];
            rows.clone().for_each(|row| {
                sums[usize::from(bank.classes[row])] += f64::from(column[row] * used[row])
            });
            sums
        };
        let (counts, total) = (by_class(&used), (rows.len() - held.len()).max(1) as f64);
        let heights: Vec<f64> = counts.iter().map(|count| count.max(1.0).sqrt().recip()).collect();
        let scaled = |sums: Vec<f64>| {
            sums.iter().zip(&heights).map(|(sum, height)| sum * height).collect::<Vec<f64>>()
        };
        let length = |column: &Vec<f32>| {
            column.iter().zip(&used).map(|(x, used)| f64::from(x * x * used)).sum::<f64>()
                + RIDGE * total
        };
        let constant = scaled(counts.clone());
        let mut regression = Self {
            bank,
            lengths: bank.columns.iter().map(length).collect(),
            products: bank.columns.iter().map(|column| scaled(by_class(column))).collect(),
            parts: vec![Vec::new(); bank.columns.len()],
            held_parts: vec![Vec::new(); held.len()],
            fitted: vec![vec![0.0; bank.class_count]; held.len()],
            used,
            held,
            heights,
        };
        regression.add_column(&vec![1.0; rows.len()], total, &constant, &[]);
        regression
    }

    fn gain(&self, candidate: usize) -> f64 {
        self.products[candidate].iter().map(|product| product * product).sum::<f64>()
            / self.lengths[candidate].max(1e-9)
    }

    fn add(&mut self, candidate: usize) {
        let (products, parts) = (self.products[candidate].clone(), self.parts[candidate].clone());
        self.add_column(&self.bank.columns[candidate], self.lengths[candidate], &products, &parts);
    }

    fn add_column(&mut self, column: &[f32], length: f64, products: &[f64], parts: &[f64]) {
        let norm = length.max(1e-9).sqrt();
        let on_used: Vec<f32> = column.iter().zip(&self.used).map(|(x, used)| x * used).collect();
        let new_part = |whole: f64, earlier: &mut Vec<f64>| {
            let part = (whole - earlier.iter().zip(parts).map(|(a, b)| a * b).sum::<f64>()) / norm;
            earlier.push(part);
            part
        };
        for (at, other) in self.bank.columns.iter().enumerate() {
            let part = new_part(dot(other, &on_used), &mut self.parts[at]);
            self.lengths[at] -= part * part;
            self.products[at]
                .iter_mut()
                .zip(products)
                .for_each(|(own, product)| *own -= part * product / norm);
        }
        for ((&row, earlier), fitted) in
            self.held.iter().zip(&mut self.held_parts).zip(&mut self.fitted)
        {
            let part = new_part(column[row].into(), earlier);
            fitted
                .iter_mut()
                .zip(products)
                .for_each(|(fitted, product)| *fitted += part * product / norm);
        }
    }

    fn judge(&self) -> Judgement {
        let mut judgement = Judgement { error: 0.0, rights: vec![0; self.heights.len()] };
        for (&row, fitted) in self.held.iter().zip(&self.fitted) {
            let class = usize::from(self.bank.classes[row]);
            let chance = |class: usize| fitted[class] / self.heights[class];
            // A fit beyond 0 or 1 on the right side is no error.
            let miss = |other: usize| {
                (chance(other).clamp(0.0, 1.0) - f64::from(other == class)) * self.heights[other]
            };
            judgement.error += (0..fitted.len()).map(|other| miss(other).powi(2)).sum::<f64>();
            judgement.rights[class] += usize::from(
                (0..fitted.len()).all(|other| other == class || chance(other) < chance(class)),
            );
        }
        judgement
    }
}

/// How some features did on held windows.
#[derive(Clone)]
struct Judgement {
    error: f64,
    rights: Vec<usize>,
}

/// The features in the order in which they are chosen, and how each count of them did.
fn path(
    bank: &Bank,
    fold: Option<u8>,
    sources: &[Source],
    call: Call,
    fits: Fits,
) -> (Vec<usize>, Vec<Judgement>) {
    let (mut regression, mut paid) = (Regression::new(bank, fold), Paid::default());
    let (mut chosen, mut judgements) = (Vec::new(), Vec::new());
    let mut open: Vec<usize> = (0..bank.candidates.len()).collect();
    while chosen.len() < MAX_FEATURES {
        let worth = |at: usize| {
            let (candidate, source) = (&bank.candidates[at], sources[bank.candidates[at].source]);
            // A category's codes have no order for a regression to find, so it is always offered.
            if source.is_code {
                f64::INFINITY
            } else {
                regression.gain(at) / paid.price(candidate, source, call).sqrt()
            }
        };
        let mut ranked: Vec<(f64, usize)> =
            open.iter().map(|&at| (worth(at), at)).filter(|entry| entry.0 > 0.0).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some(place) = ranked.iter().position(|&(_, at)| fits(&[&chosen[..], &[at]].concat()))
        else {
            break;
        };
        let best = ranked[place].1;
        open = ranked[place + 1..].iter().map(|entry| entry.1).collect();
        chosen.push(best);
        paid.add(&bank.candidates[best]);
        regression.add(best);
        judgements.push(regression.judge());
    }
    (chosen, judgements)
}

pub fn forward(bank: &Bank, sources: &[Source], call: Call, fits: Fits) -> Selection {
    const FEW: usize = 8;
    let folds = (0..=bank.folds.iter().copied().max().unwrap_or(0))
        .filter(|&fold| bank.folds.iter().any(|&other| other != fold));
    let sets: Vec<Option<u8>> = [None].into_iter().chain(folds.map(Some)).collect();
    let mut paths: Vec<_> = sets
        .into_par_iter()
        .with_max_len(1)
        .map(|fold| path(bank, fold, sources, call, fits))
        .collect();
    let mut chosen = paths.remove(0).0;
    let judged = |count: usize| {
        paths
            .iter()
            .filter_map(move |(_, judgements)| judgements.get(count - 1).or(judgements.last()))
    };
    let error = |count: usize| judged(count).map(|judgement| judgement.error).sum::<f64>();
    let least = (1..=chosen.len()).map(error).fold(f64::INFINITY, f64::min);
    // The errors of a fit that knows nothing sum to about one for each class.
    let is_enough = |&count: &usize| {
        error(count) <= least * (1.0 + SLACK) + NEGLIGIBLE * bank.class_count as f64
    };
    let codes = sources.iter().filter(|source| source.is_code).count();
    let count =
        if paths.is_empty() { FEW } else { (1..=chosen.len()).find(is_enough).unwrap_or(1) };
    chosen.truncate(count.max(codes + 1));

    let counts = crate::dataset::count_classes(&bank.classes, bank.class_count);
    let rights =
        |class: usize| judged(count).map(|judgement| judgement.rights[class]).sum::<usize>() as f64;
    let plain = (0..counts.len()).map(rights).sum::<f64>() / bank.classes.len() as f64;
    let balanced =
        (0..counts.len()).map(|class| rights(class) / counts[class].max(1) as f64).sum::<f64>()
            / counts.len() as f64;
    Selection { chosen, quality: (plain + balanced) / 2.0 - error(count) / counts.len() as f64 }
}
