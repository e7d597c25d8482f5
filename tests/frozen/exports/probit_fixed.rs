// A probit model, written by `trainer export`. Export it again rather than editing it.
// Positive means that `label` is `1`, and negative that it is `0`.

/// Covers the inputs' names, order, kinds and category codes. An update must match it.
#[allow(dead_code)]
pub const FINGERPRINT: u32 = 0x9b58_a360;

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
    /// Column `temp`.
    pub temp: Option<f32>,
    /// Column `vib`.
    pub vib: f32,
    /// Column `adc`.
    pub adc: f32,
    /// Column `door`.
    pub door: bool,
}

impl Inputs {
    /// The readings as a loaded model, a learner and `MODEL.reasons` take them.
    #[inline]
    #[rustfmt::skip]
    pub fn readings(&self) -> [f32; 5] {
        [
            infer_core::level(self.mode as u16),
            self.temp.unwrap_or(f32::NAN),
            self.vib,
            self.adc,
            if self.door { 1.0 } else { 0.0 },
        ]
    }
}

/// Classifies one set of readings.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict(inputs: &Inputs) -> Result<infer_core::FixedVerdict, infer_core::InputError> {
    predict_readings(&inputs.readings())
}

/// The same, on readings in the order of `Inputs`.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict_readings(readings: &[f32; 5]) -> Result<infer_core::FixedVerdict, infer_core::InputError> {
    MODEL.predict(readings)
}

/// The same, on whole numbers.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict_i16(readings: &[i16; 5]) -> Result<infer_core::FixedVerdict, infer_core::InputError> {
    MODEL.predict_row(readings.as_slice())
}

/// The same, on whole numbers.
#[allow(dead_code)]
#[inline]
#[rustfmt::skip]
pub fn predict_i32(readings: &[i32; 5]) -> Result<infer_core::FixedVerdict, infer_core::InputError> {
    MODEL.predict_row(readings.as_slice())
}

/// The model. A rule's arguments are its input, test and cut, and the count of rules nested in it.
#[allow(clippy::approx_constant, clippy::excessive_precision)]
#[rustfmt::skip]
pub const MODEL: infer_core::Baked<infer_core::Fixed, 31> = infer_core::Baked {
    head: infer_core::IntegerHead {
        bias: -348429,
        threshold: 0,
        link: None,
    },
    fingerprint: FINGERPRINT,
    terms: &[
        infer_core::FixedTerm { centre: 369267, weight: -26610, scale: 13, boost: 0 }, // temp
        infer_core::FixedTerm { centre: 327680, weight: -16943, scale: 18, boost: 0 }, // vib
        infer_core::FixedTerm { centre: 268435488, weight: 19490, scale: 5, boost: 9 }, // adc
    ],
    term_inputs: &[1, 2, 3],
    features: infer_core::Features {
        inputs: 5,
        binary: false,
        optional: &[1],
        bits: 1,
        bit_inputs: &[4],
        rules: &[
            infer_core::Rule::new(0, infer_core::Test::Is, 0.0, 8), // mode = boost
            infer_core::Rule::new(4, infer_core::Test::AtMost, 0.5, 2), // mode = boost and not door
            infer_core::Rule::new(1, infer_core::Test::Above, 34.3, 1), // mode = boost and not door and temp > 34.3
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388661.0, 0), // mode = boost and not door and temp > 34.3 and adc <= 8388661
            infer_core::Rule::new(4, infer_core::Test::Above, 0.5, 4), // mode = boost and door
            infer_core::Rule::new(2, infer_core::Test::AtMost, 1.62, 0), // mode = boost and door and vib <= 1.62
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388664.0, 2), // mode = boost and door and adc <= 8388664
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388661.0, 1), // mode = boost and door and adc <= 8388661
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388646.0, 0), // mode = boost and door and adc <= 8388646
            infer_core::Rule::new(0, infer_core::Test::Is, 1.0, 0), // mode = idle
            infer_core::Rule::new(0, infer_core::Test::Is, 2.0, 0), // mode = run
            infer_core::Rule::new(1, infer_core::Test::Above, 50.0, 6), // temp > 50
            infer_core::Rule::new(2, infer_core::Test::Above, 1.09, 5), // temp > 50 and vib > 1.09
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388664.0, 2), // temp > 50 and vib > 1.09 and adc <= 8388664
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388661.0, 1), // temp > 50 and vib > 1.09 and adc <= 8388661
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388650.0, 0), // temp > 50 and vib > 1.09 and adc <= 8388650
            infer_core::Rule::new(2, infer_core::Test::Above, 1.11, 1), // temp > 50 and vib > 1.11
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388664.0, 0), // temp > 50 and vib > 1.11 and adc <= 8388664
            infer_core::Rule::new(1, infer_core::Test::Missing, 0.0, 0), // temp is missing
            infer_core::Rule::new(2, infer_core::Test::Above, 1.22, 1), // vib > 1.22
            infer_core::Rule::new(1, infer_core::Test::Above, 50.0, 0), // vib > 1.22 and temp > 50
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388641.0, 6), // adc <= 8388641
            infer_core::Rule::new(1, infer_core::Test::AtMost, 50.0, 2), // adc <= 8388641 and temp <= 50
            infer_core::Rule::new(0, infer_core::Test::IsNot, 0.0, 0), // adc <= 8388641 and temp <= 50 and mode != boost
            infer_core::Rule::new(4, infer_core::Test::AtMost, 0.5, 0), // adc <= 8388641 and temp <= 50 and not door
            infer_core::Rule::new(2, infer_core::Test::AtMost, 1.14, 1), // adc <= 8388641 and vib <= 1.14
            infer_core::Rule::new(4, infer_core::Test::AtMost, 0.5, 0), // adc <= 8388641 and vib <= 1.14 and not door
            infer_core::Rule::new(3, infer_core::Test::Above, 8388598.0, 0), // adc <= 8388641 and adc > 8388598
            infer_core::Rule::new(3, infer_core::Test::Above, 8388598.0, 2), // adc > 8388598
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388630.0, 0), // adc > 8388598 and adc <= 8388630
            infer_core::Rule::new(3, infer_core::Test::Above, 8388641.0, 0), // adc > 8388641
        ],
    },
    weights: infer_core::Weights::Narrow(WEIGHTS),
    shift: 15,
};

/// What each bit and rule adds to the score, times 2^15.
#[rustfmt::skip]
const WEIGHTS: &[i16] = &[
    -3757, // door
    9769, // mode = boost
    0, // mode = boost and not door
    -10718, // mode = boost and not door and temp > 34.3
    -17466, // mode = boost and not door and temp > 34.3 and adc <= 8388661
    22849, // mode = boost and door
    22664, // mode = boost and door and vib <= 1.62
    22175, // mode = boost and door and adc <= 8388664
    22175, // mode = boost and door and adc <= 8388661
    21989, // mode = boost and door and adc <= 8388646
    -1052, // mode = idle
    -8717, // mode = run
    -2538, // temp > 50
    19148, // temp > 50 and vib > 1.09
    18107, // temp > 50 and vib > 1.09 and adc <= 8388664
    18025, // temp > 50 and vib > 1.09 and adc <= 8388661
    18002, // temp > 50 and vib > 1.09 and adc <= 8388650
    19230, // temp > 50 and vib > 1.11
    18189, // temp > 50 and vib > 1.11 and adc <= 8388664
    382, // temp is missing
    0, // vib > 1.22
    11816, // vib > 1.22 and temp > 50
    0, // adc <= 8388641
    -18087, // adc <= 8388641 and temp <= 50
    -28925, // adc <= 8388641 and temp <= 50 and mode != boost
    -19257, // adc <= 8388641 and temp <= 50 and not door
    -18497, // adc <= 8388641 and vib <= 1.14
    -18231, // adc <= 8388641 and vib <= 1.14 and not door
    2921, // adc <= 8388641 and adc > 8388598
    0, // adc > 8388598
    -23172, // adc > 8388598 and adc <= 8388630
    14962, // adc > 8388641
];
