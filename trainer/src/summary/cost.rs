//! An upper bound on the instructions in one `predict` and its probability, for a loaded model.
//! `benches/device.py` checks it against the emulator.

use serde::Serialize;

use crate::model::Decoded;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Cost {
    pub m0: usize,
    pub m4f: usize,
    pub rv32: usize,
}

pub fn worst_case(model: &Decoded) -> Cost {
    let (bits, terms) = (&model.bits, model.scorer.term_inputs.len());
    let optional = bits.optional.len();
    // With a blank, a dense block is summed a second time.
    let retried = if optional > 0 && terms == bits.inputs { terms } else { 0 };
    let (call, term) = if model.fixed {
        ([400, 250, 250], [110, 70, 85])
    } else {
        ([11_000, 350, 9000], [330, 26, 260])
    };
    let costs = [
        (1, call),
        (terms + retried, term),
        (bits.inputs, [14, 10, 10]),
        (optional * optional, [12, 8, 9]),
        (bits.bit_inputs.len(), [45, 28, 32]),
        (bits.rules.len(), [75, 42, 48]),
    ];
    let [m0, m4f, rv32] =
        [0, 1, 2].map(|core| costs.iter().map(|(count, each)| count * each[core]).sum());
    Cost { m0, m4f, rv32 }
}
