//! Where each class's rows lie, which learning on the device must not forget.

use infer_core::learn::{Anchor, pull};

use super::{Body, Decoded, Device, LearningState};
use crate::on_row;
use crate::table::{Bits, Frame};

const WHOLE_SHARE: f64 = 128.0;

/// Sets a learnable model's anchors from its training rows. Each sign is a row's class times its
/// weight.
pub fn set_anchors(model: &mut Decoded, device: &Device, frame: &Frame, signs: &[f32]) {
    let Body::YesNo(scorer) = &mut model.body else { return };
    let (slopes, bits) = (scorer.slopes(), model.bits.count());
    let Some(learning) = &mut scorer.learning else { return };
    let is_probit = matches!(learning.state, LearningState::Probit { .. });
    let term_inputs = &scorer.term_inputs;
    // Each class's sums for the dense terms, the bits and the bias.
    let mut sums = [(); 2].map(|()| vec![0.0; slopes.len() + bits + 1]);
    device.each_row(frame, &Bits::all(frame.rows), |at, readings| {
        let Ok(answer) = device.predict(readings) else { return };
        let pull = if is_probit { pull(answer.score * signs[at].signum()) } else { 1.0 };
        let weight = f64::from(signs[at].abs() * pull);
        let sums = &mut sums[usize::from(signs[at] > 0.0)];
        on_row!(readings, row => {
            for ((sum, &input), (centre, _)) in sums.iter_mut().zip(term_inputs).zip(&slopes) {
                let offset = f64::from(infer_core::Row::reading(row, input.into())) - centre;
                *sum += if offset.is_nan() { 0.0 } else { weight * offset };
            }
            device.features().each_active(row, |bit| sums[slopes.len() + bit] += weight);
        });
        sums[slopes.len() + bits] += weight;
    });
    let mean = |class: usize, index: usize| {
        sums[class][index] / sums[class][slopes.len() + bits].max(1e-300)
    };
    match &mut learning.state {
        LearningState::Probit { beliefs, anchors, .. } => {
            for (index, (anchor, belief)) in anchors.iter_mut().zip(beliefs).enumerate() {
                let [negative, positive] =
                    [0, 1].map(|class| (mean(class, index) * f64::from(belief.scale)) as f32);
                *anchor = Anchor { negative, positive };
            }
        }
        LearningState::Winnow { shares, .. } => {
            for (class, shares) in shares.iter_mut().enumerate() {
                *shares =
                    (0..bits).map(|bit| (WHOLE_SHARE * mean(class, bit)).round() as u8).collect();
            }
        }
    }
}
