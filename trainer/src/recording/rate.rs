//! Samples a second.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::cutter::Pace;
use crate::read::Source;
use crate::schema::{Clock, Unit};
use crate::text;

/// Rates within this share of each other are the same.
const TOLERANCE: f64 = 0.1;
/// With fewer ticks of the clock, a file's rate is too rough to refuse it by.
const LEAST_TICKS: usize = 20;

#[derive(Debug, Clone, Serialize)]
pub struct Rate {
    pub hertz: f64,
    /// Where it comes from, in words.
    pub source: String,
}

/// Rows for each unit of the clock, where it ticks steadily.
fn steady_rate(pace: &Pace) -> Option<f64> {
    let usual = pace.usual_step()?;
    let steady = pace.forward.iter().filter(|&&step| (step - usual).abs() <= usual / 2.0).count();
    let is_steady = pace.forward.len() >= LEAST_TICKS && 5 * steady >= 4 * pace.forward.len();
    (is_steady && pace.elapsed > 0.0).then(|| pace.steps as f64 / pace.elapsed)
}

pub fn differ(a: f64, b: f64) -> bool {
    a.max(b) > (1.0 + TOLERANCE) * a.min(b)
}

fn spell(hertz: f64) -> String {
    format!("{} Hz", text::number(hertz, 4))
}

/// The rate of the files' clock, on which they must agree.
pub(super) fn of_files(
    paces: &[(usize, Pace)],
    clock: &Clock,
    sources: &[Source],
) -> Result<Option<Rate>> {
    let mut rates: Vec<(f64, usize)> =
        paces.iter().filter_map(|(file, pace)| Some((steady_rate(pace)?, *file))).collect();
    rates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let seconds = clock.unit.seconds();
    if let (Some(slowest), Some(fastest)) = (rates.first(), rates.last()) {
        let usual = rates[rates.len() / 2];
        let describe = |&(rate, file): &(f64, usize)| match seconds {
            Some(seconds) => format!("{} is at {}", sources[file].name, spell(rate / seconds)),
            None => format!("{} steps by {}", sources[file].name, text::number(1.0 / rate, 4)),
        };
        if let Some(odd) = [slowest, fastest].into_iter().find(|rate| differ(rate.0, usual.0)) {
            bail!(
                "{}, but {}; rates must agree within a tenth, so leave one out or resample it",
                describe(odd),
                describe(&usual)
            );
        }
    }
    let steps: usize = paces.iter().map(|(_, pace)| pace.steps).sum();
    let elapsed: f64 = paces.iter().map(|(_, pace)| pace.elapsed).sum();
    let source = match clock.unit {
        Unit::Guessed(_, unit) => format!("by {}, taken as {unit}", clock.name),
        _ => format!("by {}", clock.name),
    };
    let hertz = seconds.filter(|_| elapsed > 0.0).map(|seconds| steps as f64 / (elapsed * seconds));
    Ok(hertz
        .and_then(|hertz| text::number(hertz, 4).parse().ok())
        .map(|hertz| Rate { hertz, source }))
}

/// Refuses a file that a model which follows time would read backwards.
pub fn check_direction(pace: &Pace, clock: &Clock, file: &str) -> Result<()> {
    ensure!(
        !pace.is_newest_first(),
        "{file} is newest first by {}, but windows, smoothing and alarms follow time; \
         sort it oldest first",
        clock.name
    );
    Ok(())
}

/// Refuses a file whose clock shows another rate than the model's.
pub fn check_rate(pace: &Pace, clock: &Clock, file: &str, expected: f64) -> Result<()> {
    let (Some(rate), Some(seconds)) = (steady_rate(pace), clock.unit.seconds()) else {
        return Ok(());
    };
    let found = rate / seconds;
    // A guess at the unit may be out by a thousand.
    let factors: &[f64] =
        if matches!(clock.unit, Unit::Guessed(..)) { &[1.0, 1e3, 1e-3] } else { &[1.0] };
    if factors.iter().all(|factor| differ(found * factor, expected)) {
        bail!(
            "{file} is at {} by {}, but the model's rate is {}; record at that rate, or fit again",
            spell(found),
            clock.name,
            spell(expected)
        );
    }
    Ok(())
}
