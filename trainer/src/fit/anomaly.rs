//! Learns what is normal: the centres of k-means, on standardised readings.

use anyhow::{Result, bail, ensure};
use infer_core::anomaly::{Axis, CENTRES, GAIN_SHIFT, PLACE_BITS};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;

use super::{Context, Finished, Fits, Training};
use crate::model::{self, Centres, wire};
use crate::schema::{Input, InputKind};
use crate::text;

/// With no promise, the threshold aims at this share of new normal rows.
const FALSE_ALARMS: f64 = 0.01;
const LEAST_ROWS: usize = 8;
const ROWS_PER_CENTRE: usize = 8;
const MOST_ROWS: usize = 4096;
const MOST_INPUTS: usize = 4096;
const ROUNDS: usize = 20;
const FOLDS: usize = 4;

fn axis(input: &Input, readings: &[f32], [least, most]: [f32; 2]) -> Axis {
    /// A standard deviation is scaled to at least 2^this, and under twice that.
    const SPREAD_BITS: i32 = 8;
    if let InputKind::Category(levels) = &input.kind {
        return Axis { centre: 0, reach: levels.len().saturating_sub(1) as u16, power: 0, gain: 0 };
    }
    let present = || readings.iter().filter(|x| !x.is_nan()).map(|&x| f64::from(x));
    let count = present().count().max(1) as f64;
    let mean = present().sum::<f64>() / count;
    let furthest = (f64::from(most) - mean).max(mean - f64::from(least)).max(0.0);
    let deviation = (present().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt();
    // Twice the furthest reading must stay in range, and a constant has only its own size to go by.
    let spread = deviation.max(furthest / 28.0).max(if furthest > 0.0 {
        0.0
    } else {
        1e-3 * mean.abs().max(1e-3)
    });
    let bits = |value: f64| libm::frexp(value).1;
    let power = (SPREAD_BITS + 1 - bits(spread))
        .min(29 - bits(mean.abs() + 128.0 * spread))
        .clamp(-96, 124);
    let scaled = |value: f64| libm::scalbn(value, power);
    let gain = f64::from(1u32 << (GAIN_SHIFT + PLACE_BITS)) / scaled(spread);
    Axis {
        centre: scaled(mean).round() as i32,
        reach: scaled(2.0 * furthest + 6.0 * spread).min(32_766.0) as u16,
        power: power as i8,
        gain: gain.round().clamp(1.0, 255.0) as u8,
    }
}

/// Rows as their places on the axes.
struct Cloud<'a> {
    axes: &'a [Axis],
    rows: Vec<&'a [i32]>,
}

/// The nearest of `centres`, and how far it is.
fn nearest(axes: &[Axis], row: &[i32], centres: &[Vec<i8>]) -> (i32, usize) {
    let distance = |centre: &Vec<i8>| {
        axes.iter()
            .zip(row)
            .zip(centre)
            .map(|((axis, &place), &centre)| axis.distance(place, centre))
            .sum()
    };
    centres.iter().map(distance).zip(0..).min().unwrap_or((0, 0))
}

impl Cloud<'_> {
    /// The mean of some rows, with the commonest level of a category.
    fn centre(&self, rows: &[&[i32]]) -> Vec<i8> {
        let place = |(input, axis): (usize, &Axis)| {
            let places = rows.iter().map(|row| row[input]);
            if axis.gain > 0 {
                return (places.map(f64::from).sum::<f64>() / rows.len() as f64).round() as i8;
            }
            let mut counts = [0; 256];
            places.for_each(|place| counts[usize::from(place as u8)] += 1);
            (0..=u8::MAX).max_by_key(|&level| counts[usize::from(level)]).unwrap_or(0) as i8
        };
        self.axes.iter().enumerate().map(place).collect()
    }

    /// Up to `count` centres, seeded far apart as in k-means++.
    fn centres(&self, count: usize, seed: u64) -> Vec<Vec<i8>> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (mut centres, mut distances) =
            (vec![self.centre(&self.rows)], vec![i32::MAX; self.rows.len()]);
        while centres.len() < count {
            let newest = &centres[centres.len() - 1..];
            distances
                .iter_mut()
                .zip(&self.rows)
                .for_each(|(least, row)| *least = nearest(self.axes, row, newest).0.min(*least));
            let mut left = random.random_range(
                0..=distances.iter().map(|&distance| i64::from(distance)).sum::<i64>(),
            );
            let drawn = distances.iter().position(|&distance| {
                left -= i64::from(distance);
                left < 0
            });
            let Some(drawn) = drawn else { break };
            centres.push(self.centre(&self.rows[drawn..=drawn]));
        }
        for _ in 0..ROUNDS {
            let owners: Vec<usize> =
                self.rows.par_iter().map(|row| nearest(self.axes, row, &centres).1).collect();
            let mut members = vec![Vec::new(); centres.len()];
            owners.into_iter().zip(&self.rows).for_each(|(owner, &row)| members[owner].push(row));
            let moved: Vec<_> = members
                .iter()
                .filter(|rows| !rows.is_empty())
                .map(|rows| self.centre(rows))
                .collect();
            if std::mem::replace(&mut centres, moved) == centres {
                break;
            }
        }
        centres
    }
}

pub(super) fn fit(Context { data, options, sample, .. }: &Context) -> Result<Fits> {
    let (schema, frame) = (&data.schema, &sample.frame);
    ensure!(
        frame.rows >= LEAST_ROWS,
        "{} too few to learn what is normal from; it takes {LEAST_ROWS}",
        text::counted(frame.rows, "row") + " to fit on are"
    );
    ensure!(
        frame.inputs <= MOST_INPUTS,
        "--anomaly takes at most {MOST_INPUTS} inputs; choose some with --features"
    );
    let ranges = data.ranges()?;
    let axes: Vec<Axis> = (0..frame.inputs)
        .map(|input| axis(&schema.inputs[input], &frame.numbers(input), ranges[input]))
        .collect();
    let places = |row: usize| {
        let readings = frame.row(row);
        axes.iter()
            .enumerate()
            .map(|(input, axis)| axis.place(readings.as_slice(), input).0)
            .collect()
    };
    let kept: Vec<usize> = (0..frame.rows).step_by(frame.rows.div_ceil(MOST_ROWS)).collect();
    let rows: Vec<Vec<i32>> = kept.iter().map(|&row| places(row)).collect();

    let empty = options.reserved_bytes + model::smallest_of_classes(schema)?;
    let bytes = |count: usize| empty + wire::centres::bytes(axes.len(), count);
    let most = options.max_bytes.unwrap_or(usize::MAX);
    let Some(count) =
        (1..=CENTRES.min(rows.len() / ROWS_PER_CENTRE)).rfind(|&count| bytes(count) <= most)
    else {
        bail!(
            "--max-bytes {most} is too small: the smallest possible model, with one centre, \
             takes {} bytes",
            bytes(1)
        );
    };
    let dealt = sample.deal(FOLDS);
    let centres_without = |fold: usize| {
        let used =
            rows.iter().zip(&kept).filter(|(_, row)| usize::from(dealt.folds[**row]) != fold);
        let cloud = Cloud { axes: &axes, rows: used.map(|(row, _)| row.as_slice()).collect() };
        (!cloud.rows.is_empty()).then(|| cloud.centres(count, options.seed))
    };
    let mut found: Vec<_> = (0..=dealt.count).into_par_iter().map(centres_without).collect();
    let centres = found.pop().flatten().unwrap_or_default();
    // A row is judged by centres that have not seen it, as a new one will be.
    let distance = |row: usize| {
        nearest(
            &axes,
            &places(row),
            found[usize::from(dealt.folds[row])].as_ref().unwrap_or(&centres),
        )
        .0
    };
    let mut distances: Vec<i32> = (0..frame.rows).into_par_iter().map(distance).collect();
    let above = (FALSE_ALARMS * frame.rows as f64) as usize;
    let threshold = *distances.select_nth_unstable_by(above, |a, b| b.cmp(a)).1;

    let places =
        (0..axes.len()).flat_map(|input| centres.iter().map(move |centre| centre[input])).collect();
    let training = Training {
        method: format!("k-means, {}", text::counted(centres.len(), "centre")),
        ..Training::default()
    };
    let model = model::of_centres(
        Centres { threshold, count: centres.len(), axes, places },
        schema,
        options.fixed,
    )?;
    let finished =
        Finished { model, shares: Vec::new(), spreads: Vec::new(), training, float_twin: None };
    Ok(Fits { models: vec![finished], leaks: Vec::new() })
}
