//! Window features in an engineer's words.

use infer_core::window::{Feature, Measure, Step};

use crate::model::{Traced, Windowing};
use crate::schema::{Input, InputKind, Schema};
use crate::text;

/// A resonator's peak, in cycles a sample.
fn frequency(gain: u8, shift: u8, level: u8) -> f64 {
    let step = libm::scalbn(gain.into(), -i32::from(shift));
    // The damping delays each value by part of a step, which lifts a high peak.
    let radians = 2.0 * libm::asin((step / (4.0 - step).sqrt()).min(1.0));
    libm::scalbn(radians, -i32::from(level)) / std::f64::consts::TAU
}

fn span(Feature { from, to, .. }: Feature, blocks: u8) -> &'static str {
    let quarter =
        |block: u8| (4 * usize::from(block) + usize::from(blocks) / 2) / usize::from(blocks);
    match (quarter(from), quarter(to)) {
        (0, 4) => "",
        (0, 2) => ", first half",
        (2, 4) => ", second half",
        (0, _) => ", first quarter",
        (_, 4) => ", last quarter",
        (1, _) => ", second quarter",
        _ => ", third quarter",
    }
}

/// What a model with these windows classifies: an input for each feature.
pub fn feature_schema(windowing: &Windowing, samples: &Schema, rate: Option<f64>) -> Schema {
    let input = |(&feature, Traced { op, source, level }): (&Feature, Traced)| {
        let channels = &samples.inputs[source.inputs()];
        let source = match channels {
            [channel] if channel.kind != InputKind::Number => {
                return Input { optional: false, ..channel.clone() };
            }
            [channel] => channel.name.clone(),
            _ => channels
                .iter()
                .map(|channel| format!("|{}|", channel.name))
                .collect::<Vec<_>>()
                .join("+"),
        };
        let measure = match (op.step(), feature.measure(), rate) {
            (Step::Resonate { gain, shift }, _, Some(rate)) => {
                format!("energy near {} Hz", text::number(frequency(gain, shift, level) * rate, 2))
            }
            (Step::Resonate { gain, shift }, _, None) => {
                format!(
                    "energy at a period near {} samples",
                    text::number(frequency(gain, shift, level).recip(), 2)
                )
            }
            (_, Measure::Min, _) => "lowest".into(),
            (_, Measure::Max, _) => "highest".into(),
            (_, Measure::Last, _) => "last sample".into(),
            _ => "mean".into(),
        };
        let name = format!("{source}, {measure}{}", span(feature, windowing.frame.blocks));
        Input { name, kind: InputKind::Number, optional: false }
    };
    let origins = windowing.origins().unwrap_or_default();
    Schema::new(samples.target.clone(), windowing.features.iter().zip(origins).map(input).collect())
}
