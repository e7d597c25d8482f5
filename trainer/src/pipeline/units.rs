//! Keeps an update from being fitted on readings in other units than its firmware gives.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::model::{Saved, describe};
use crate::text::{self, quoted};

/// Drift does not make most readings this many times larger or smaller, but mg for g does.
const MOST_RATIO: f64 = 32.0;

/// How large the readings of each input were in training, where the model shows it.
pub fn sizes(saved: &Saved) -> BTreeMap<usize, f64> {
    if let Some(windowing) = &saved.model.windows {
        let size = |scale: &infer_core::Scale| {
            let scaled = f64::from(scale.centre).abs() + f64::from(i16::MAX / 4);
            (scale.input.into(), libm::scalbn(scaled, -i32::from(scale.power)))
        };
        return windowing.scales.iter().map(size).collect();
    }
    let size = |term: describe::Described| {
        let spread = term.influence / term.weight.abs();
        Some((*term.inputs.first()?, term.centre?.abs() + spread)).filter(|size| size.1.is_normal())
    };
    describe::terms(saved).into_iter().filter_map(size).collect()
}

pub fn check(earlier: &BTreeMap<usize, f64>, update: &Saved) -> Result<()> {
    if earlier.is_empty() {
        return Ok(());
    }
    let ratio = |(input, size): (usize, f64)| Some((input, size / earlier.get(&input)?));
    let ratios: Vec<(usize, f64)> = sizes(update).into_iter().filter_map(ratio).collect();
    let is_far = |(_, ratio): &&(usize, f64)| ratio.max(ratio.recip()) > MOST_RATIO;
    let far: Vec<_> = ratios.iter().filter(is_far).collect();
    let Some(&&(input, ratio)) = far.first() else { return Ok(()) };
    ensure!(
        2 * far.len() <= ratios.len(),
        "--like: the readings seem to be in other units: those of {} are about {} times the \
         earlier model's. Convert them to what the firmware gives, or leave out --like",
        quoted(&update.schema().inputs[input].name),
        text::number(ratio, 1)
    );
    Ok(())
}
