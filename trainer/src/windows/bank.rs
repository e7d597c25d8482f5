//! Every feature that could be chosen, on the training windows.

use infer_core::window::{Frame, Measure, resonate};
use rayon::prelude::*;

use super::sources::Source;
use super::takes::{Take, Takes};
use crate::schema::UNLABELLED;

/// About the most windows that features are chosen on, and the most values of all candidates.
const MOST_WINDOWS: usize = 6000;
const MOST_VALUES: usize = 6 << 20;
/// About how many candidates a source has.
const PER_SOURCE: usize = 120;
/// An energy's floor is its mean over this.
pub const FLOOR_SHARE: f64 = 64.0;

/// A resonator, on the means of 2^`level` samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tone {
    pub level: u8,
    /// Half-octaves below the highest.
    pub rank: u8,
    pub gain: u8,
    pub shift: u8,
}

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub source: usize,
    pub tone: Option<Tone>,
    pub measure: Measure,
    pub span: [u8; 2],
    /// Its mean and its greatest magnitude, before any logarithm.
    pub mean: f64,
    pub peak: f64,
}

pub struct Bank {
    pub frame: Frame,
    pub candidates: Vec<Candidate>,
    /// Each candidate's value in each window, standardised.
    pub columns: Vec<Vec<f32>>,
    pub classes: Vec<u8>,
    pub class_count: usize,
    pub folds: Vec<u8>,
}

/// Half-octaves from 23/16 radians a sample, down to what half a cycle of the window shows.
fn tones(frame: Frame) -> Vec<Tone> {
    /// A resonator above this many radians a value is too coarse to share its samples.
    const HIGHEST_DECIMATED: f64 = 0.72;
    let lowest = 3.0 / (f64::from(frame.block) * f64::from(frame.blocks));
    let tone = |rank: u8| {
        let (gain, power) = ([23, 16][usize::from(rank % 2)], 4 + rank / 2);
        let radians = |level: u8| f64::from(gain) / f64::from(1u32 << (power - level));
        let levels = (1..=frame.block.trailing_zeros() as u8)
            .take_while(|&level| level < power && radians(level) < HIGHEST_DECIMATED);
        let level = levels.last().unwrap_or(0);
        (radians(0) >= lowest).then_some(Tone { level, rank, gain, shift: power - level })
    };
    (0..17).map_while(tone).collect()
}

/// The whole window, its halves and its quarters.
fn spans(blocks: u8) -> Vec<[u8; 2]> {
    let edge = |part: usize, parts: usize| ((usize::from(blocks) * part + parts / 2) / parts) as u8;
    let cuts = [1, 2, 4].into_iter().filter(|&parts| parts <= blocks.into());
    cuts.flat_map(|parts| (0..parts).map(move |part| [edge(part, parts), edge(part + 1, parts)]))
        .collect()
}

/// What one op makes of each block of `values`.
fn totals(values: &[i32], block: usize, measure: Measure, tone: Option<Tone>) -> Vec<f32> {
    let mut state = [0, values.first().copied().unwrap_or(0), 0];
    let total = |block: &[i32]| match (tone, measure) {
        (Some(Tone { level, gain, shift, .. }), _) => {
            for some in block.chunks_exact(1 << level) {
                resonate(&mut state, some.iter().sum::<i32>() >> level, gain, shift);
            }
            std::mem::take(&mut state[0])
        }
        (_, Measure::Min) => block.iter().copied().fold(i32::MAX, i32::min),
        (_, Measure::Max) => block.iter().copied().fold(i32::MIN, i32::max),
        (_, Measure::Last) => block[block.len() - 1],
        _ => block.iter().sum(),
    };
    values.chunks_exact(block).map(total).map(|total| total as f32).collect()
}

fn standardise(column: &mut [f32]) {
    let mean = column.iter().map(|&x| f64::from(x)).sum::<f64>() / column.len() as f64;
    let variance =
        column.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / column.len() as f64;
    let gain = if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 };
    column.iter_mut().for_each(|x| *x = ((f64::from(*x) - mean) * gain) as f32);
}

/// A take's index, a window's first block, and its last sample.
type Place = (usize, usize, usize);

/// The windows to choose on: all of them, or an even share of the commoner classes'.
fn places(takes: &Takes, frame: Frame, most: usize) -> Vec<Place> {
    let (block, blocks) = (usize::from(frame.block), usize::from(frame.blocks));
    let of_take = |(index, take): (usize, &Take)| {
        let samples = take.classes.len();
        let whole_blocks = (samples / block).max(if take.is_whole { blocks } else { 0 });
        // Every block starts one, whatever the hop, since more windows choose better.
        let firsts = 0..(whole_blocks + 1).saturating_sub(blocks);
        firsts.map(move |first| (index, first, ((first + blocks) * block).min(samples) - 1))
    };
    let class = |&(take, _, last): &Place| usize::from(takes.all[take].classes[last]);
    let all = || {
        takes
            .all
            .iter()
            .enumerate()
            .flat_map(of_take)
            .filter(|place| class(place) != usize::from(UNLABELLED))
    };
    let (mut counts, mut seen) = ([0usize; 256], [0; 256]);
    all().for_each(|place| counts[class(&place)] += 1);
    let step = counts.iter().sum::<usize>().div_ceil(most);
    let is_kept = |place: &Place| {
        seen[class(place)] += 1;
        (seen[class(place)] - 1) % step.min(counts[class(place)].div_ceil(100)) == 0
    };
    all().filter(is_kept).collect()
}

impl Bank {
    pub fn new(takes: &Takes, sources: &[Source], frame: Frame) -> Self {
        let places =
            places(takes, frame, MOST_WINDOWS.min(MOST_VALUES / PER_SOURCE / sources.len()));
        let (block, whole) = (usize::from(frame.block), [0, frame.blocks]);
        let of_source = |(index, source): (usize, &Source)| {
            let padded = |take: &Take| {
                let mut values = source.values(take);
                values.resize(
                    values.len().max(block * usize::from(frame.blocks)),
                    values[values.len() - 1],
                );
                values
            };
            let values: Vec<Vec<i32>> = takes.all.iter().map(padded).collect();
            let mut ops = vec![(Measure::Last, None)];
            if !source.is_code && frame.block * u16::from(frame.blocks.min(2)) > 1 {
                ops.extend(
                    [Measure::Mean, Measure::Min, Measure::Max].map(|measure| (measure, None)),
                );
                ops.extend(tones(frame).into_iter().map(|tone| (Measure::Energy, Some(tone))));
            }
            let of_op = |(measure, tone): (Measure, Option<Tone>)| {
                let totals: Vec<Vec<f32>> =
                    values.iter().map(|values| totals(values, block, measure, tone)).collect();
                let is_sum = matches!(measure, Measure::Mean | Measure::Energy);
                let spans = if is_sum { spans(frame.blocks) } else { vec![whole] };
                let candidate =
                    |span| Candidate { source: index, tone, measure, span, mean: 0.0, peak: 0.0 };
                spans
                    .into_iter()
                    .map(|span| column(candidate(span), &totals, &places))
                    .collect::<Vec<_>>()
            };
            ops.into_par_iter().flat_map_iter(of_op).collect::<Vec<_>>()
        };
        let (candidates, columns) = sources.iter().enumerate().flat_map(of_source).unzip();
        let (classes, folds) = places
            .iter()
            .map(|&(take, _, last)| (takes.all[take].classes[last], takes.all[take].folds[last]))
            .unzip();
        Self { frame, candidates, columns, classes, class_count: takes.classes, folds }
    }
}

/// A candidate's value in each window, from its op's `totals` in each take.
fn column(
    mut candidate: Candidate,
    totals: &[Vec<f32>],
    places: &[Place],
) -> (Candidate, Vec<f32>) {
    let [from, to] = candidate.span.map(usize::from);
    let value = |&(take, first, _): &Place| {
        let blocks = totals[take][first + from..first + to].iter().copied();
        match candidate.measure {
            Measure::Mean | Measure::Energy => blocks.sum(),
            Measure::Min => blocks.fold(f32::MAX, f32::min),
            Measure::Max => blocks.fold(f32::MIN, f32::max),
            Measure::Last => totals[take][first + to - 1],
        }
    };
    let mut column: Vec<f32> = places.iter().map(value).collect();
    candidate.mean = column.iter().map(|&x| f64::from(x)).sum::<f64>() / column.len().max(1) as f64;
    candidate.peak = column.iter().fold(0.0, |peak: f32, x| peak.max(x.abs())).into();
    if candidate.measure == Measure::Energy {
        let floor = (candidate.mean / FLOOR_SHARE).max(1.0) as f32;
        column.iter_mut().for_each(|energy| *energy = (*energy + floor).to_bits() as f32);
    }
    standardise(&mut column);
    (candidate, column)
}
