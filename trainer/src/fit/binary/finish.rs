//! From a draft to the model that is written.

use anyhow::{Result, bail};
use infer_core::format::Kind;

use crate::fit::{Context, Finished, Training, link};
use crate::model::{self, Device, Draft, Encoding, wire};
use crate::text;

/// What one fixed-point term can surely hold, and what all can hold together.
const MOST_TERM: f64 = 510.0;
const MOST_SUM: f64 = 2000.0;

/// The factor by which a probit's scores must shrink for fixed point to hold every term of a
/// reading like the training ones. Two like sensors can have huge weights that nearly cancel.
fn room(draft: &Draft) -> f64 {
    let extent = |slope: &model::Slope| {
        // A long tail has more to come.
        let headroom = if slope.reach * slope.scale > 8.0 { 4.0 } else { 1.5 };
        slope.weight.abs() * slope.reach * headroom
    };
    let extents: Vec<f64> = draft.slopes().iter().map(extent).collect();
    let total = draft.bias.abs() + extents.iter().sum::<f64>();
    let largest = extents.into_iter().fold(0.0, f64::max);
    (MOST_TERM / largest).min(MOST_SUM / total).min(1.0)
}

pub fn finish(context: &Context, mut draft: Draft, mut training: Training) -> Result<Finished> {
    let Context { data, options, sample, .. } = context;
    let encoding = options.encoding();
    if options.fixed && draft.kind == Kind::Probit {
        draft.ranges = data.ranges()?;
        let room = room(&draft);
        if room < 1.0 {
            draft.scale(room);
            training.method +=
                &format!("; scores scaled by {} for fixed point", text::number(room, 2));
        }
    }
    if let Some(probability) = options.threshold {
        let [intercept, slope] = draft.link;
        draft.threshold = ((link::quantile(probability) - intercept) / slope.max(1e-9)) as f32;
    }
    let mut model = model::round(&draft, &data.schema, encoding)?;
    let bare = wire::emit(&model)?;
    let bytes = bare.len() + options.reserved_bytes;
    if let Some(most) = options.max_bytes.filter(|&most| bytes > most) {
        bail!(
            "--max-bytes {most} is too small: with these flags the smallest possible model \
             takes {bytes} bytes"
        );
    }
    let (device, signs) = (Device::load(&bare)?, sample.weighted_signs());
    model::set_anchors(&mut model, &device, &sample.frame, &signs);
    let in_float = || model::round(&draft, &data.schema, Encoding { fixed: false, ..encoding });
    Ok(Finished {
        model,
        shares: device.shares(&sample.frame, &signs),
        spreads: draft.spreads(),
        training,
        float_twin: options.fixed.then(in_float).transpose()?,
    })
}
