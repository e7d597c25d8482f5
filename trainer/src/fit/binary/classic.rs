//! The algorithms of James McCaffrey's two articles, as they are.

use anyhow::Result;
use infer_core::format::Kind;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;

use super::{Fitted, textbook};
use crate::dataset::Role;
use crate::design::{self, Design, Term};
use crate::fit::{Context, Training, link, newton};
use crate::model::{Draft, Precision};

/// Littlestone's Winnow: weights start at 1, and the threshold is half the count of bits.
/// Weights are bounded powers of alpha, and are summed exactly, in 2^−20ths.
pub struct Winnow {
    /// Each bit's place on the ladder.
    rungs: Vec<u16>,
    ladder: Vec<u64>,
    start: u16,
    threshold: u64,
}

const ONE: f64 = (1 << 20) as f64;

impl Winnow {
    /// `alpha` must be between 1.001 and 1,000.
    pub fn new(bits: usize, alpha: f64) -> Self {
        let steps_to = |weight: f64| libm::log(weight) / libm::log(alpha);
        // A weight above the threshold is never promoted, so the top rung is never a limit.
        let (below, above) =
            ((steps_to(ONE) + 1e-9) as i32, steps_to(bits.max(2) as f64) as i32 + 1);
        let ladder = (-below..=above)
            .map(|power| (ONE * libm::pow(alpha, power.into())).round() as u64)
            .collect();
        Self {
            rungs: vec![below as u16; bits],
            ladder,
            start: below as u16,
            threshold: (bits as u64) << 19,
        }
    }

    fn sum(&self, set: &[u32]) -> u64 {
        set.iter().map(|&bit| self.ladder[usize::from(self.rungs[bit as usize])]).sum()
    }

    pub fn is_positive(&self, set: &[u32]) -> bool {
        self.sum(set) > self.threshold
    }

    /// Learns from one row, and returns whether it was a mistake.
    pub fn learn(&mut self, set: &[u32], label: bool) -> bool {
        let mistaken = self.is_positive(set) != label;
        for &bit in set.iter().take_while(|_| mistaken) {
            let rung = &mut self.rungs[bit as usize];
            *rung = if label {
                (*rung + 1).min(self.ladder.len() as u16 - 1)
            } else {
                rung.saturating_sub(1)
            };
        }
        mistaken
    }

    /// Each weight's power of alpha.
    pub fn exponents(&self) -> Vec<i32> {
        self.rungs.iter().map(|&rung| i32::from(rung) - i32::from(self.start)).collect()
    }

    /// The model, with `link` as the intercept and slope of the probit on its sum.
    pub fn draft(&self, terms: Vec<Term>, link: [f64; 2]) -> Draft {
        let weights =
            self.rungs.iter().map(|&rung| self.ladder[usize::from(rung)] as f64 / ONE).collect();
        let threshold = (self.threshold as f64 / ONE) as f32;
        Draft {
            kind: Kind::Winnow,
            terms,
            weights,
            bias: 0.0,
            threshold,
            link,
            stats: Default::default(),
            ranges: Vec::new(),
            precision: Precision::Full,
            ramps: None,
        }
    }
}

/// A large file is shuffled by frames, and by rows within this many frames at a time.
const FRAMES_AT_ONCE: usize = 8;

pub(super) fn winnow(context: &Context) -> Result<Fitted> {
    let Context { data, sample, options, .. } = context;
    let terms = design::winnow_terms(&data.schema, &sample.frame);
    let (alpha, mut random) =
        (options.alpha.unwrap_or(2.0), ChaCha8Rng::seed_from_u64(options.seed));
    let epochs = options.epochs.unwrap_or(terms.len().next_power_of_two().ilog2().max(1) as usize);
    let (mut model, mut epoch_accuracy) = (Winnow::new(terms.len(), alpha), Vec::new());
    let mut frames: Vec<usize> = (0..data.parts.len()).collect();
    for epoch in 1..=epochs {
        frames.shuffle(&mut random);
        // The next group is shuffled on one core while this one is learned on another.
        let mut ready = Vec::new();
        for group in frames.chunks(FRAMES_AT_ONCE).chain([&[][..]]) {
            let seed = random.random();
            let learn = || {
                for (rows, labels) in &ready {
                    let (rows, labels): (&crate::table::Sparse, &Vec<bool>) = (rows, labels);
                    labels
                        .iter()
                        .enumerate()
                        .for_each(|(row, &label)| _ = model.learn(rows.line(row).0, label));
                }
            };
            ready = rayon::join(learn, || shuffled(context, &terms, group, seed)).1?;
        }
        // The last epoch's accuracy is the saved model's, which infer-core measures.
        if epoch < epochs {
            let right = |frame: &_, index: usize| {
                let (rows, part) = (Design::active_rows(frame, &terms), &data.parts[index]);
                part.train
                    .rows()
                    .filter(|&row| model.is_positive(rows.line(row).0) == part.positive.get(row))
                    .count()
            };
            let mut total = 0;
            data.frames.fold(right, |count| total += count)?;
            epoch_accuracy
                .push(total as f64 / data.counts(Role::Train).iter().sum::<usize>() as f64);
        }
    }
    let rows = Design::active_rows(&sample.frame, &terms);
    let sums: Vec<f64> =
        (0..rows.lines()).map(|row| model.sum(rows.line(row).0) as f64 / ONE).collect();
    let link = newton::on_score(&sums, &sample.weighted_signs())?;
    let training = Training {
        method: format!("classic, alpha {alpha}, {epochs} epochs"),
        epoch_accuracy,
        ..Training::default()
    };
    Ok(Fitted { draft: model.draft(terms, link), training, losses: Default::default() })
}

/// The training rows of these frames, as set bits and labels, in random order and in pieces.
fn shuffled(
    context: &Context,
    terms: &[Term],
    group: &[usize],
    seed: u64,
) -> Result<Vec<(crate::table::Sparse, Vec<bool>)>> {
    let data = context.data;
    let frames =
        group.par_iter().map(|&index| data.frames.get(index)).collect::<Result<Vec<_>>>()?;
    let active: Vec<_> = frames.par_iter().map(|frame| Design::active_rows(frame, terms)).collect();
    let rows_of =
        |(at, &index): (usize, &usize)| data.parts[index].train.rows().map(move |row| (at, row));
    let mut order: Vec<(usize, usize)> = group.iter().enumerate().flat_map(rows_of).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let piece = |order: &[(usize, usize)]| {
        let mut rows = crate::table::Sparse::default();
        rows.indices.reserve(order.iter().map(|&(at, row)| active[at].line(row).0.len()).sum());
        for &(at, row) in order {
            rows.indices.extend_from_slice(active[at].line(row).0);
            rows.end_line();
        }
        (rows, order.iter().map(|&(at, row)| data.parts[group[at]].positive.get(row)).collect())
    };
    Ok(order.par_chunks(256).map(piece).collect())
}

/// The article's three-point simplex. `uniform` draws from 0 to 1.
pub fn simplex(
    size: usize,
    rounds: usize,
    mut uniform: impl FnMut() -> f64,
    error: impl Fn(&[f64]) -> Result<f64>,
) -> Result<Vec<f64>> {
    let mut random_point = || (0..size).map(|_| 20.0 * uniform() - 10.0).collect::<Vec<_>>();
    let rated = |point: Vec<f64>| anyhow::Ok((error(&point)?, point));
    let along = |from: &[f64], to: &[f64], by: f64| {
        from.iter().zip(to).map(|(a, b)| a + by * (b - a)).collect::<Vec<_>>()
    };
    let mut points = [rated(random_point())?, rated(random_point())?, rated(random_point())?];
    'rounds: for _ in 0..rounds {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let centroid = along(&points[0].1, &points[1].1, 0.5);
        for towards_worst in [Some(-2.0), Some(-1.0), Some(0.5), None] {
            let trial = rated(
                towards_worst
                    .map_or_else(&mut random_point, |by| along(&centroid, &points[2].1, by)),
            )?;
            if trial.0 < points[2].0 {
                points[2] = trial;
                continue 'rounds;
            }
        }
        points[1] = rated(centroid)?;
        points[2] = rated(along(&points[2].1, &points[0].1, 0.5))?;
    }
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(std::mem::take(&mut points[0].1))
}

/// The summed squared error of the probabilities, over the rows whose sign is not 0.
pub fn squared_error(design: &Design, signs: &[f32], weights: &[f64]) -> f64 {
    let rows = design.times(weights).into_iter().zip(signs).filter(|(_, sign)| **sign != 0.0);
    rows.map(|(z, &sign)| {
        (0.5 * libm::erfc(z * f64::from(sign) * std::f64::consts::FRAC_1_SQRT_2)).powi(2)
    })
    .sum()
}

/// Standardised slopes, except that a column of ±1 is left as it is.
pub fn probit_terms(schema: &crate::schema::Schema, frame: &crate::table::Frame) -> Vec<Term> {
    let keep_signs = |term| match term {
        Term::Slope { input, .. } if frame.numbers(input).iter().all(|x| x.abs() == 1.0) => {
            Term::Slope { input, centre: 0.0, scale: 1.0 }
        }
        other => other,
    };
    design::textbook_terms(schema, frame).into_iter().map(keep_signs).collect()
}

pub(super) fn probit(context: &Context) -> Result<Fitted> {
    let Context { data, sample, options, .. } = context;
    let terms = probit_terms(&data.schema, &sample.frame);
    let total = |loss: &(dyn Fn(&Design, &[f32]) -> f64 + Sync)| {
        let mut total = 0.0;
        data.frames.fold(
            |frame, index| loss(&Design::new(frame, &terms), &data.parts[index].signs(frame.rows)),
            |part| total += part,
        )?;
        anyhow::Ok(total)
    };
    let (rounds, mut random) =
        (options.epochs.unwrap_or(100), ChaCha8Rng::seed_from_u64(options.seed));
    let weights = simplex(
        terms.len() + 1,
        rounds,
        || random.random(),
        |weights| total(&|design, signs| squared_error(design, signs, weights)),
    )?;
    let training = Training {
        method: format!("classic simplex, {rounds} rounds"),
        log_likelihood: Some(-total(&|design, signs| {
            link::loss(&mut design.times(&weights), signs, &mut [])
        })?),
        coefficients: textbook::coefficients(&data.schema, &terms, &weights, None),
        ..Training::default()
    };
    Ok(Fitted {
        draft: Draft::probit(terms, &weights, Precision::Full),
        training,
        losses: Default::default(),
    })
}
