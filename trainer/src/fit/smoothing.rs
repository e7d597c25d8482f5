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

pub fn tune(data: &Dataset, device: Device) -> Result<After> {
    let (Device::Classes(model), classes) = (device, data.schema.target.classes.len()) else {
        return Ok(After::Nothing);
    };
    let (mut rows, mut gaps) = (Vec::new(), Vec::new());
    each_in_order(
        data,
        &Player::of_rows(device, After::Nothing),
        Role::Calibration,
        |row, readings, is_first| {
            if let Ok(verdict) = on_row!(readings, row => model.predict_row(row)) {
                rows.push((is_first, data.structure.classes[row]));
                gaps.extend(
                    (0..classes).map(|class| verdict.gap(class, Smoothing::GAP_BITS) as u16),
                );
            }
        },
    )?;
    let judge = |smoothing: Smoothing| {
        let (mut words, mut last, mut right, mut flips) = (vec![0; classes + 1], 0, 0usize, 0usize);
        for (&(is_first, class), gaps) in rows.iter().zip(gaps.chunks(classes)) {
            if is_first {
                words.fill(0);
            }
            let verdict = smoothing.step(&mut words, |class| gaps[class].into());
            right += usize::from(verdict == class);
            flips += usize::from(std::mem::replace(&mut last, verdict) != verdict && !is_first);
        }
        (right, flips, smoothing)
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
    let changes = rows
        .array_windows()
        .filter(|[last, (is_first, class)]| last.1 != *class && !is_first)
        .count();
    // Fewer flips than there are true changes would mean that some were missed.
    let aim = ((FLIPS_LEFT * raw_flips as f64) as usize).max(changes);
    let harmless = tried
        .iter()
        .filter(|&&(right, flips, _)| right >= raw_right && flips >= changes.min(raw_flips));
    let best = harmless.max_by_key(|&&(right, flips, _)| (flips <= aim, right));
    Ok(After::Smoothing(best.unwrap_or(&tried[0]).2, classes as u8))
}
