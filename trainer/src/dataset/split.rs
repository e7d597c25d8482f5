//! Sets rows aside from training.

use anyhow::Result;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde::Serialize;

use super::store::Store;
use super::{Dataset, Intake, Part, class_counts, latest};
use crate::schema::Clock;
use crate::table::Bits;

/// Which rows the test figures come from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holdout {
    #[default]
    None,
    /// The same share of each class, at random.
    Stratified,
    /// The latest rows by this column.
    Latest(String),
    /// At random, because the earlier rows by this column lack a class.
    StratifiedDespite(String),
    File(String),
}

pub(super) fn hold_out(
    parts: &mut [Part],
    store: &Store,
    clock: Option<&Clock>,
    intake: &Intake,
) -> Result<Holdout> {
    let counts = class_counts(parts, |part| &part.train);
    let share = |count: usize| ((count as f64 * intake.holdout).round() as usize).min(count - 1);
    if share(counts[0] + counts[1]) == 0 {
        return Ok(Holdout::None);
    }
    if let Some(clock) = clock {
        let latest = latest::rows(parts, store, share(counts[0] + counts[1]), clock, intake.dates)?;
        let earlier = |(part, latest): (&Part, Bits)| Part {
            train: part.train.without(&latest),
            test: latest,
            ..part.clone()
        };
        let split: Vec<Part> = parts.iter().zip(latest).map(earlier).collect();
        if !class_counts(&split, |part| &part.train).contains(&0) {
            parts.clone_from_slice(&split);
            return Ok(Holdout::Latest(clock.column.clone()));
        }
    }
    set_aside(parts, counts.map(share), intake.seed, |part| &mut part.test);
    Ok(clock.map_or(Holdout::Stratified, |clock| Holdout::StratifiedDespite(clock.column.clone())))
}

/// Moves exactly `wanted` training rows of each class, chosen at random, into `to`.
fn set_aside(
    parts: &mut [Part],
    mut wanted: [usize; 2],
    seed: u64,
    to: fn(&mut Part) -> &mut Bits,
) {
    let (mut left, mut random) =
        (class_counts(parts, |part| &part.train), ChaCha8Rng::seed_from_u64(seed));
    for part in parts {
        let train = part.train.clone();
        for row in train.rows() {
            let class = usize::from(part.positive.get(row));
            if random.random_range(0..left[class] as u64) < wanted[class] as u64 {
                to(part).set(row);
                wanted[class] -= 1;
            }
            left[class] -= 1;
        }
        part.train = train.without(to(part));
    }
}

impl Dataset {
    /// Moves this many negative and positive training rows into the calibration split.
    pub fn calibrate_on(&mut self, wanted: [usize; 2], seed: u64) {
        set_aside(&mut self.parts, wanted, !seed, |part| &mut part.calibration);
    }
}
