//! What features are made from: channels, and the magnitudes of three axes, in 16 bits.

use infer_core::Scale;
use infer_core::window::magnitude;

use super::takes::{Take, Takes};
use crate::schema::{Form, InputKind, Schema};

/// Training spans this many bits either side of its median, which leaves room for twice that.
const SPAN_BITS: i32 = 14;
/// An anomaly may lie much further out.
const NORMAL_SPAN_BITS: i32 = 12;

#[derive(Debug, Clone, Copy)]
pub struct Source {
    pub scale: Scale,
    /// Whether it is a bit or a category, which counts as it stands.
    pub is_code: bool,
}

impl Source {
    /// Its value at each sample, as the device has it.
    pub fn values(self, take: &Take) -> Vec<i32> {
        let (channels, scale) =
            (&take.channels[self.scale.inputs()], Scale { input: 0, ..self.scale });
        let value = |held: &mut i32, at: usize| {
            *held = match channels {
                _ if channels.iter().any(|channel| channel[at].is_nan()) => *held,
                [x, y, z] => magnitude(scale, [x[at], y[at], z[at]].as_slice()),
                _ => scale.apply(&*channels[0], at),
            };
            Some(*held)
        };
        (0..take.classes.len()).scan(0, value).collect()
    }
}

fn scale(input: usize, more: u8, readings: impl Iterator<Item = f32> + Clone, form: Form) -> Scale {
    const JUDGED: usize = 1 << 16;
    let step = readings.clone().count().div_ceil(JUDGED) | 1;
    let mut sorted: Vec<f64> =
        readings.step_by(step).filter(|x| x.is_finite()).map(f64::from).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let at = |share: f64| {
        sorted
            .get(((sorted.len().max(1) - 1) as f64 * share).round() as usize)
            .copied()
            .unwrap_or(0.0)
    };
    let median = at(0.5);
    // One outlier must not set the scale, unless all else is constant.
    let spans = [0.0005, 0.0].map(|outer| (at(1.0 - outer) - median).max(median - at(outer)));
    let span = spans.into_iter().find(|&span| span > 0.0).unwrap_or(1e-3 * median.abs().max(1e-3));
    let bits = |value: f64| libm::frexp(value).1;
    let span_bits = if form == Form::Anomaly { NORMAL_SPAN_BITS } else { SPAN_BITS };
    let power = (span_bits - bits(span)).min(29 - bits(median.abs() + 8.0 * span)).clamp(-96, 124);
    Scale::new(input as u16, more, libm::scalbn(median, power).round() as i32, power as i8)
}

/// Whether three names differ only in an x, a y and a z.
fn are_axes(names: [&str; 3]) -> bool {
    let [x, y, z] = names.map(str::to_lowercase);
    x.match_indices('x').any(|(at, _)| {
        [(&y, "y"), (&z, "z")]
            .iter()
            .all(|(name, axis)| **name == format!("{}{axis}{}", &x[..at], &x[at + 1..]))
    })
}

pub fn all(schema: &Schema, takes: &Takes) -> Vec<Source> {
    let (inputs, form) = (&schema.inputs, schema.target.form);
    let of_channel = |channel: usize| match inputs[channel].kind {
        InputKind::Number => {
            Source { scale: scale(channel, 0, takes.readings(channel), form), is_code: false }
        }
        _ => Source { scale: Scale::new(channel as u16, 0, 0, 0), is_code: true },
    };
    let mut sources: Vec<Source> = (0..inputs.len()).map(of_channel).collect();
    for (first, three) in inputs.array_windows::<3>().enumerate() {
        let are_numbers = three.iter().all(|input| input.kind == InputKind::Number);
        if are_numbers
            && (inputs.len() == 3 || are_axes(three.each_ref().map(|input| input.name.as_str())))
        {
            let [x, y, z] = [0, 1, 2].map(|axis| takes.readings(first + axis));
            let sums = x.zip(y).zip(z).map(|((x, y), z)| x.abs() + y.abs() + z.abs());
            sources.push(Source { scale: scale(first, 2, sums, form), is_code: false });
        }
    }
    sources
}
