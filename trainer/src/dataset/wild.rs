//! Finds readings that lie far from all the others, and sets the limits that tame them.

use anyhow::Result;
use infer_core::{Limit, Test};
use rayon::prelude::*;

use super::{Dataset, Sample};
use crate::design::cuts::roundest;
use crate::schema::{InputKind, Schema};
use crate::table::{Cells, Frame, Values, extremes};

/// A reading is wild this many times the others' range beyond them,
const WILD: f32 = 10.0;
/// or this many if it is a number that drivers give for "no reading".
const WILD_FOR_A_CODE: f32 = 3.0;
const USUAL_CODES: [f32; 21] = [
    -99.0,
    -127.0,
    -128.0,
    255.0,
    999.0,
    -999.0,
    -999.9,
    999.9,
    -999.25,
    9999.0,
    -9999.0,
    99_999.0,
    -99_999.0,
    32_767.0,
    -32_767.0,
    -32_768.0,
    65_535.0,
    2_147_483_648.0,
    -2_147_483_648.0,
    4_294_967_296.0,
    f32::MAX,
];
/// Any other wild number is a code once it has come this often.
const REPEATS: usize = 3;
const MOST_CODES: usize = 4;
const LEAST_READINGS: usize = 20;
/// A column with fewer values is a setting, whose far value is as real as the others.
const LEAST_VALUES: usize = 8;

/// The range of all but the outermost half percents of some sorted readings.
fn bulk(sorted: &[f32]) -> Option<[f32; 2]> {
    let outer = sorted.len().div_ceil(200);
    let range = [*sorted.get(outer)?, sorted[sorted.len() - 1 - outer]];
    (sorted.len() > LEAST_READINGS && range[0] < range[1]).then_some(range)
}

/// The bounds that lie `widths` times the bulk's range beyond it.
fn fences([low, high]: [f32; 2], widths: f32) -> [f32; 2] {
    [low - widths * (high - low), high + widths * (high - low)]
}

fn sorted(readings: &[f32]) -> Vec<f32> {
    let mut present: Vec<f32> = readings.iter().copied().filter(|x| !x.is_nan()).collect();
    present.sort_unstable_by(f32::total_cmp);
    present
}

/// Whether some readings could be wild, judged without sorting them.
fn may_be_wild(readings: &[f32], [least, most]: [f32; 2]) -> bool {
    // A code or a glitch leaves most of the range empty. Ordinary readings fill its quarters.
    let quarter = |x: f32| ((x - least) / (most - least) * 4.0) as usize;
    let mut counts = [0; 5];
    readings.iter().filter(|x| !x.is_nan()).for_each(|&x| counts[quarter(x).min(4)] += 1);
    least < most && counts[1].min(counts[2]) * 100 <= readings.len()
}

/// Whether a reading lies over `widths` times the others' range beyond them.
pub fn has_reading_beyond(readings: &[f32], widths: f32) -> bool {
    let (least, most) = extremes(readings);
    let is_outside = |[from, to]: [f32; 2]| least < from || most > to;
    may_be_wild(readings, [least, most])
        && bulk(&sorted(readings)).is_some_and(|bulk| is_outside(fences(bulk, widths)))
}

/// The codes among sorted readings, and the readings that are left.
fn split_codes(mut sorted: &[f32]) -> (Vec<f32>, &[f32]) {
    let mut codes = Vec::new();
    while let [least, .., most] = *sorted
        && codes.len() < MOST_CODES
    {
        let above_least = &sorted[sorted.partition_point(|&x| x <= least)..];
        let below_most = &sorted[..sorted.partition_point(|&x| x < most)];
        let between = &above_least[..above_least.partition_point(|&x| x < most)];
        let is_code = |&(value, rest): &(f32, &[f32])| {
            let is_usual = USUAL_CODES.contains(&value);
            let is_repeated = value != 0.0 && sorted.len() - rest.len() >= REPEATS;
            let [from, to] = bulk(between).map_or([value; 2], |bulk| {
                fences(bulk, if is_usual { WILD_FOR_A_CODE } else { WILD })
            });
            let varies = between.chunk_by(|a, b| a == b).nth(LEAST_VALUES).is_some();
            (is_usual || is_repeated && varies) && !(from..=to).contains(&value)
        };
        let Some((code, rest)) =
            [(least, above_least), (most, below_most)].into_iter().find(is_code)
        else {
            break;
        };
        codes.push(code);
        sorted = rest;
    }
    (codes, sorted)
}

/// One input's limits, from a sample of its readings and the extremes of all of them.
pub fn limits_of(input: usize, readings: &[f32], range: [f32; 2]) -> Vec<Limit> {
    if !may_be_wild(readings, range) {
        return Vec::new();
    }
    let mut all = sorted(readings);
    all.splice(..0, (range[0] < *all.first().unwrap_or(&range[0])).then_some(range[0]));
    all.extend((range[1] > *all.last().unwrap_or(&range[1])).then_some(range[1]));
    let limit = |test, cut| Limit::new(input as u16, 0, test, cut);
    let (codes, rest) = split_codes(&all);
    let mut limits: Vec<Limit> = codes.into_iter().map(|code| limit(Test::Is, code)).collect();
    let Some(bulk) = bulk(rest) else { return limits };
    let [from, to] = fences(bulk, WILD);
    let tame = &rest[rest.partition_point(|&x| x < from)..rest.partition_point(|&x| x <= to)];
    // A cap lies a little beyond the tame readings, so that a rule can still tell the two apart.
    let (least, most, room) = (tame[0], tame[tame.len() - 1], (bulk[1] - bulk[0]) / 4.0);
    if rest[0] < from {
        limits.push(limit(Test::AtMost, roundest(least - 2.0 * room, least - room)));
    }
    if rest[rest.len() - 1] > to {
        limits.push(limit(Test::Above, roundest(most + room, most + 2.0 * room)));
    }
    limits.retain(|limit| limit.cut().is_finite());
    limits
}

/// Limits that make these `codes` missing in every number.
pub fn declared(schema: &Schema, codes: &[f32]) -> Vec<Limit> {
    let numbers =
        (0..schema.inputs.len()).filter(|&at| schema.inputs[at].kind == InputKind::Number);
    let limits =
        |input: usize| codes.iter().map(move |&code| Limit::new(input as u16, 0, Test::Is, code));
    joined(numbers.flat_map(limits).collect())
}

/// Limits on single inputs, with one in place of each code's neighbours. Codes come first.
fn joined(mut limits: Vec<Limit>) -> Vec<Limit> {
    let first = |limit: &Limit| *limit.inputs().start();
    let family = |limit: &Limit| (limit.test() != Test::Is, limit.cut().to_bits());
    limits.sort_by_key(|limit| (family(limit), first(limit)));
    limits.dedup();
    let spans = limits.chunk_by(|a, b| {
        a.test() == Test::Is && family(a) == family(b) && first(a) + 1 == first(b)
    });
    let join = |span: &[Limit]| {
        Limit::new(first(&span[0]) as u16, (span.len() - 1) as u8, span[0].test(), span[0].cut())
    };
    spans.flat_map(|span| span.chunks(usize::from(u8::MAX) + 1)).map(join).collect()
}

impl Dataset {
    /// Each input's least and greatest training reading.
    pub fn ranges(&self) -> Result<Vec<[f32; 2]>> {
        let of_frame = |frame: &Frame, index: usize| {
            let train = &self.parts[index].train;
            let is_all_train = train.count() == frame.rows;
            let range = |input: usize| match frame.values(input) {
                Values::Numbers(all) if is_all_train => extremes(all),
                Values::Numbers(all) => {
                    extremes(&train.rows().map(|row| all[row]).collect::<Vec<_>>())
                }
                Values::Sparse(_, values) if !values.is_empty() => {
                    (extremes(values).0.min(0.0), extremes(values).1.max(0.0))
                }
                _ => (0.0, 1.0),
            };
            (0..frame.inputs).map(range).collect::<Vec<_>>()
        };
        let mut ranges = vec![[f32::INFINITY, f32::NEG_INFINITY]; self.schema.inputs.len()];
        self.frames.fold(of_frame, |found| {
            for (range, (least, most)) in ranges.iter_mut().zip(found) {
                *range = [range[0].min(least), range[1].max(most)];
            }
        })?;
        Ok(ranges)
    }

    /// The limits that the training rows call for.
    pub fn wild_limits(&self, sample: &Sample) -> Result<Vec<Limit>> {
        if matches!(sample.frame.cells, Cells::Sparse(..)) || self.schema.is_binary() {
            return Ok(Vec::new());
        }
        let of_input = |(input, range): (usize, [f32; 2])| match (
            &self.schema.inputs[input].kind,
            sample.frame.values(input),
        ) {
            (InputKind::Number, Values::Numbers(readings)) => limits_of(input, readings, range),
            _ => Vec::new(),
        };
        Ok(joined(self.ranges()?.into_par_iter().enumerate().flat_map_iter(of_input).collect()))
    }

    /// From now on every frame has these limits, as the model will.
    pub fn add_limits(&mut self, limits: Vec<Limit>) -> Result<()> {
        if limits.is_empty() {
            return Ok(());
        } else if matches!(self.frames.get(0)?.cells, Cells::Sparse(..)) {
            anyhow::bail!("--missing takes no number for svmlight, which has no missing readings");
        }
        let pairs: Vec<(usize, Limit)> = limits
            .iter()
            .flat_map(|&limit| limit.inputs().map(move |input| (input, limit)))
            .collect();
        let of_frame = |frame: &Frame, _| {
            let changed = |&(input, limit): &(usize, Limit)| {
                frame
                    .numbers(input)
                    .iter()
                    .filter(|&&x| limit.apply(x).to_bits() != x.to_bits())
                    .count()
            };
            pairs.iter().map(changed).collect::<Vec<_>>()
        };
        let mut counts = vec![0; pairs.len()];
        self.frames.fold(of_frame, |found| {
            counts.iter_mut().zip(found).for_each(|(count, more)| *count += more)
        })?;
        for (&(input, limit), rows) in pairs.iter().zip(counts).filter(|(_, rows)| *rows > 0) {
            let input = &mut self.schema.inputs[input];
            let is_code = limit.test() == Test::Is;
            input.optional |= is_code;
            let (name, value) = (input.name.clone(), limit.cut());
            self.facts.wild.push(Wild {
                name,
                value,
                counts_as: if is_code { "missing" } else { "limit" },
                rows,
            });
        }
        self.frames.add_limits(&limits);
        self.schema.limits.extend(limits);
        Ok(())
    }
}

/// Wild readings of one input: a code that counts as missing, or a limit that others count as.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Wild {
    pub name: String,
    pub value: f32,
    pub counts_as: &'static str,
    pub rows: usize,
}
