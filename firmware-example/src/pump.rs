// A probit model, written by `trainer export`. Export it again rather than editing it.
// Positive means that `fault` is `1`, and negative that it is `0`.

/// Covers the inputs' names, order, kinds and category codes. An update must match it.
#[allow(dead_code)]
pub const FINGERPRINT: u32 = 0x2810_56ca;

/// The levels of column `mode`.
#[allow(dead_code, clippy::enum_variant_names, clippy::upper_case_acronyms)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Level `boost`.
    Boost,
    /// Level `idle`.
    Idle,
    /// Level `run`.
    Run,
    /// A level that training never saw.
    Unseen,
}

/// One set of raw readings.
#[allow(dead_code)]
#[derive(Debug, Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub struct Inputs {
    /// Column `mode`.
    pub mode: Mode,
    /// Column `adc`.
    pub adc: f32,
    /// Column `temp`.
    pub temp: Option<f32>,
    /// Column `vib`.
    pub vib: f32,
    /// Column `cur`.
    pub cur: f32,
}

impl Inputs {
    /// The readings as a loaded model, a learner and `MODEL.reasons` take them.
    #[inline]
    #[rustfmt::skip]
    pub fn readings(&self) -> [f32; 5] {
        [
            f32::from(self.mode as u16),
            self.adc,
            self.temp.unwrap_or(f32::NAN),
            self.vib,
            self.cur,
        ]
    }
}

/// Classifies one set of readings.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict(inputs: &Inputs) -> Result<infer_core::Verdict, infer_core::InputError> {
    predict_readings(&inputs.readings())
}

/// The same, on readings in the order of `Inputs`.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict_readings(readings: &[f32; 5]) -> Result<infer_core::Verdict, infer_core::InputError> {
    MODEL.predict(readings)
}

/// The model. A rule's arguments are its input, test and cut, and the count of rules nested in it.
#[allow(clippy::approx_constant, clippy::excessive_precision)]
#[rustfmt::skip]
pub const MODEL: infer_core::Baked<infer_core::Float, 5> = infer_core::Baked {
    head: infer_core::FloatHead::Probit { bias: -3.1777947, threshold: 0.0 },
    fingerprint: FINGERPRINT,
    terms: &[
        infer_core::Term { centre: 8388608.0, weight: 0.046675753 }, // adc
        infer_core::Term { centre: 44.987022, weight: 0.10555646 }, // temp
        infer_core::Term { centre: 1.2024528, weight: 2.8287094 }, // vib
        infer_core::Term { centre: 2047.8577, weight: 0.0015215923 }, // cur
    ],
    term_inputs: &[1, 2, 3, 4],
    features: infer_core::Features {
        inputs: 5,
        binary: false,
        optional: &[2],
        bits: 0,
        bit_inputs: &[],
        rules: &[
            infer_core::Rule::new(0, infer_core::Test::Is, 0.0, 0), // mode = boost
            infer_core::Rule::new(0, infer_core::Test::Is, 1.0, 0), // mode = idle
            infer_core::Rule::new(0, infer_core::Test::Is, 2.0, 0), // mode = run
            infer_core::Rule::new(2, infer_core::Test::Missing, 0.0, 0), // temp is missing
        ],
    },
    weights: infer_core::Weights::Wide(WEIGHTS),
    shift: 20,
};

/// What each bit and rule adds to the score, times 2^20.
#[rustfmt::skip]
const WEIGHTS: &[i32] = &[
    435428, // mode = boost
    -336286, // mode = idle
    -99145, // mode = run
    1232679, // temp is missing
];

/// The model file, for `infer_core::Learner::new`.
#[allow(dead_code)]
#[rustfmt::skip]
pub static BYTES: [u8; 218] = [
    0x59, 0x4e, 0x43, 0x4c, 0x01, 0xda, 0x00, 0x00, 0x00, 0x00, 0x15, 0x00, 0x00, 0x00, 0x14, 0xfd,
    0x60, 0x4b, 0xc0, 0x00, 0x00, 0x00, 0x00, 0xca, 0x56, 0x10, 0x28, 0xb6, 0xb4, 0xca, 0x9b, 0x05,
    0x03, 0x20, 0x00, 0x00, 0x00, 0x4b, 0x13, 0x2f, 0x3f, 0x3d, 0xb6, 0xf2, 0x33, 0x42, 0xfc, 0x2d,
    0xd8, 0x3d, 0xf9, 0xe9, 0x99, 0x3f, 0x93, 0x09, 0x35, 0x40, 0x72, 0xfb, 0xff, 0x44, 0x2a, 0x70,
    0xc7, 0x3a, 0x02, 0x02, 0x02, 0x00, 0x04, 0x08, 0x01, 0x00, 0x02, 0x00, 0x03, 0x00, 0x04, 0x00,
    0x06, 0x20, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00,
    0x80, 0x3f, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00, 0x00, 0x40, 0x02, 0x00, 0x08, 0x00, 0x00, 0x00,
    0x00, 0x00, 0x08, 0x10, 0xe4, 0xa4, 0x06, 0x00, 0x62, 0xde, 0xfa, 0xff, 0xb7, 0x7c, 0xfe, 0xff,
    0x27, 0xcf, 0x12, 0x00, 0x80, 0x50, 0x00, 0x00, 0x00, 0x00, 0x82, 0xa8, 0xfb, 0x37, 0x4c, 0x7a,
    0x33, 0x3c, 0xb0, 0xba, 0x4e, 0x3d, 0x4c, 0x7a, 0x33, 0x3c, 0x9b, 0xb9, 0x2a, 0x3e, 0x4c, 0x7a,
    0x33, 0x3c, 0x41, 0x65, 0x7f, 0x40, 0x4c, 0x7a, 0x33, 0x3c, 0xdc, 0x6b, 0x09, 0x3d, 0x4c, 0x7a,
    0x33, 0x3c, 0x00, 0x00, 0x80, 0x3f, 0x4c, 0x7a, 0x33, 0x3c, 0x00, 0x00, 0x80, 0x3f, 0x4c, 0x7a,
    0x33, 0x3c, 0x00, 0x00, 0x80, 0x3f, 0x4c, 0x7a, 0x33, 0x3c, 0x00, 0x00, 0x80, 0x3f, 0x4c, 0x7a,
    0x33, 0x3c, 0x00, 0x00, 0x80, 0x3f, 0xe6, 0x1f, 0xdd, 0x94,
];
