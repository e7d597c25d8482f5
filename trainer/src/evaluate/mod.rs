//! Scores rows with `infer-core`, on the bytes of a model, and counts how it did.

mod metrics;
mod stream;
mod tally;

use anyhow::Result;
pub use metrics::{Confusion, Metrics, Point, Rate};
use serde::Serialize;
pub use stream::{Rows, Stream};
use tally::Scored;
pub use tally::Tally;

use crate::dataset::{Dataset, Part};
use crate::model::Device;
use crate::table::Bits;

/// A model's metrics on the rows that `chosen` picks, if there are any.
pub fn on_rows(
    data: &Dataset,
    device: &Device,
    chosen: fn(&Part) -> &Bits,
) -> Result<Option<Metrics>> {
    let mut tally = Tally::default();
    if data.counts(chosen) != [0, 0] {
        let score = |frame: &_, index: usize| {
            Scored::new(device, frame, chosen(&data.parts[index]), &data.parts[index].positive)
        };
        data.fold(score, |scored| tally.add(scored))?;
    }
    Ok(tally.metrics())
}

/// Each model's metrics on a labelled file, and the count of rows that could not be scored.
pub fn on_file(
    stream: Stream,
    devices: &[Device],
) -> Result<(Vec<Option<Metrics>>, stream::Totals)> {
    let mut tallies: Vec<Tally> = devices.iter().map(|_| Tally::default()).collect();
    let totals = stream.each(
        |rows| {
            let scored: Vec<Scored> = devices
                .iter()
                .map(|device| {
                    Scored::new(device, &rows.frame, &rows.usable(), &rows.labels.positive)
                })
                .collect();
            scored
                .iter()
                .flat_map(|scored| &scored.refused)
                .for_each(|&(row, error)| rows.refuse(row, error));
            scored
        },
        |_, scored| {
            tallies.iter_mut().zip(scored).for_each(|(tally, scored)| tally.add(scored));
            Ok(())
        },
    )?;
    Ok((tallies.into_iter().map(Tally::metrics).collect(), totals))
}

/// How a fixed-point model differs from the float one, over every labelled row.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Rounding {
    pub largest_probability_error: f32,
    pub changed_decisions: usize,
    pub refused_rows: usize,
}

pub fn rounding(data: &Dataset, fixed: &Device, float: &Device) -> Result<Rounding> {
    let of_frame = |frame: &crate::table::Frame, _| {
        let mut found = Rounding::default();
        fixed.each_row(frame, &Bits::all(frame.rows), |_, readings| {
            match (fixed.predict(readings), float.predict(readings)) {
                (Ok(a), Ok(b)) => {
                    found.largest_probability_error =
                        found.largest_probability_error.max((a.probability - b.probability).abs());
                    found.changed_decisions += usize::from(a.positive != b.positive);
                }
                _ => found.refused_rows += 1,
            }
        });
        found
    };
    let mut total = Rounding::default();
    data.fold(of_frame, |part| {
        total.largest_probability_error =
            total.largest_probability_error.max(part.largest_probability_error);
        total.changed_decisions += part.changed_decisions;
        total.refused_rows += part.refused_rows;
    })?;
    Ok(total)
}
