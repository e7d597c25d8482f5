//! Smoothing for named classes, tuned on rows that a fit has not seen.

use anyhow::Result;
use infer_core::{After, Smoothing};
use rayon::prelude::*;

use crate::dataset::{Dataset, Role};
use crate::evaluate::each_in_order;
use crate::model::{Device, Player};
use crate::on_row;

/// The share of the training rows that it is tuned on.
pub const SHARE: f64 = 0.35;
/// Odds under about 1 in 50 all count alike, so that one sure mistake does not outvote the rest.
const CAP: u16 = 6 << Smoothing::GAP_BITS;
const GAINS: [u16; 9] = [256, 192, 144, 108, 80, 56, 36, 20, 10];
/// In eighths of a score.
const MARGINS: [u16; 8] = [0, 2, 4, 7, 11, 16, 22, 30];
/// It aims at this share of the flips, which leaves room for new rows to keep under a half.
const FLIPS_LEFT: f64 = 0.42;

/// A verdict's true class, and each class's gap below the best.
struct Heard {
    class: u8,
    gaps: Vec<u16>,
}

/// One stream in which the classes take turns. A take of one class, played alone, would never
/// show what a slow change costs.
fn joined(mut stretches: Vec<Vec<Heard>>) -> Vec<Heard> {
    stretches.retain(|stretch| !stretch.is_empty());
    let mut seen = [0; 256];
    stretches.sort_by_cached_key(|stretch| {
        let turn = &mut seen[usize::from(stretch[0].class)];
        *turn += 1;
        *turn
    });
    stretches.into_iter().flatten().collect()
}

pub fn tune(data: &Dataset, device: Device) -> Result<After> {
    let (Device::Classes(model), classes) = (device, data.schema.target.classes.len()) else {
        return Ok(After::Nothing);
    };
    let mut stretches = Vec::<Vec<Heard>>::new();
    let player = Player::of_rows(device, After::Nothing);
    each_in_order(data, &player, Role::Calibration, |row, readings, is_first| {
        stretches.extend(is_first.then(Vec::new));
        let verdict = on_row!(readings, row => model.predict_row(row));
        if let (Ok(verdict), Some(stretch)) = (verdict, stretches.last_mut()) {
            let gaps = (0..classes).map(|class| verdict.gap(class, Smoothing::GAP_BITS) as u16);
            stretch.push(Heard { class: data.structure.classes[row], gaps: gaps.collect() });
        }
    })?;
    let stream = joined(stretches);
    let judge = |smoothing: Smoothing| {
        let mut words = vec![0; classes + 1];
        let step = |heard: &Heard| smoothing.step(&mut words, |class| heard.gaps[class].into());
        let verdicts: Vec<u8> = stream.iter().map(step).collect();
        let right = verdicts.iter().zip(&stream).filter(|(class, heard)| **class == heard.class);
        (right.count(), verdicts.chunk_by(u8::eq).count(), smoothing)
    };
    let of_gain = |gain| {
        MARGINS.map(|eighths| Smoothing {
            cap: CAP,
            margin: eighths << (Smoothing::GAP_BITS - 3),
            gain,
        })
    };
    let tried: Vec<_> = GAINS.into_par_iter().flat_map_iter(of_gain).map(judge).collect();
    // The first changes nothing.
    let (raw_right, raw_flips, _) = tried[0];
    let changes = stream.chunk_by(|a, b| a.class == b.class).count();
    // Fewer flips than there are true changes would mean that some were missed.
    let aim = ((FLIPS_LEFT * raw_flips as f64) as usize).max(changes);
    let harmless = tried
        .iter()
        .filter(|&&(right, flips, _)| right >= raw_right && flips >= changes.min(raw_flips));
    // Of those that are as good, the last is taken, so the quickest must come last.
    let best = harmless.rev().max_by_key(|&&(right, flips, _)| (flips <= aim, right));
    Ok(After::Smoothing(best.unwrap_or(&tried[0]).2, classes as u8))
}
