// A winnow model, written by `trainer export`. Export it again rather than editing it.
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
            f32::from(self.mode as u16),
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
pub const MODEL: infer_core::Baked<infer_core::Float, 75> = infer_core::Baked {
    head: infer_core::FloatHead::Winnow(infer_core::IntegerHead {
        bias: -11446,
        threshold: 0,
        link: Some(infer_core::Link { slope: 536870912, offset: 0, shift: 24 }),
    }),
    fingerprint: FINGERPRINT,
    terms: &[],
    term_inputs: &[],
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
            infer_core::Rule::new(1, infer_core::Test::Above, 32.0, 21), // temp > 32
            infer_core::Rule::new(1, infer_core::Test::Above, 36.0, 20), // temp > 36
            infer_core::Rule::new(1, infer_core::Test::Above, 38.0, 19), // temp > 38
            infer_core::Rule::new(1, infer_core::Test::Above, 39.7, 18), // temp > 39.7
            infer_core::Rule::new(1, infer_core::Test::Above, 41.0, 17), // temp > 41
            infer_core::Rule::new(1, infer_core::Test::Above, 42.7, 16), // temp > 42.7
            infer_core::Rule::new(1, infer_core::Test::Above, 44.0, 15), // temp > 44
            infer_core::Rule::new(1, infer_core::Test::Above, 46.0, 14), // temp > 46
            infer_core::Rule::new(1, infer_core::Test::Above, 47.0, 13), // temp > 47
            infer_core::Rule::new(1, infer_core::Test::Above, 48.0, 12), // temp > 48
            infer_core::Rule::new(1, infer_core::Test::Above, 49.0, 11), // temp > 49
            infer_core::Rule::new(1, infer_core::Test::Above, 50.0, 10), // temp > 50
            infer_core::Rule::new(2, infer_core::Test::Above, 1.09, 5), // temp > 50 and vib > 1.09
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388664.0, 2), // temp > 50 and vib > 1.09 and adc <= 8388664
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388661.0, 1), // temp > 50 and vib > 1.09 and adc <= 8388661
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388650.0, 0), // temp > 50 and vib > 1.09 and adc <= 8388650
            infer_core::Rule::new(2, infer_core::Test::Above, 1.11, 1), // temp > 50 and vib > 1.11
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388664.0, 0), // temp > 50 and vib > 1.11 and adc <= 8388664
            infer_core::Rule::new(1, infer_core::Test::Above, 50.5, 3), // temp > 50.5
            infer_core::Rule::new(1, infer_core::Test::Above, 52.0, 2), // temp > 52
            infer_core::Rule::new(1, infer_core::Test::Above, 54.0, 1), // temp > 54
            infer_core::Rule::new(1, infer_core::Test::Above, 57.0, 0), // temp > 57
            infer_core::Rule::new(1, infer_core::Test::Missing, 0.0, 0), // temp is missing
            infer_core::Rule::new(2, infer_core::Test::Above, 0.75, 16), // vib > 0.75
            infer_core::Rule::new(2, infer_core::Test::Above, 0.9, 15), // vib > 0.9
            infer_core::Rule::new(2, infer_core::Test::Above, 0.98, 14), // vib > 0.98
            infer_core::Rule::new(2, infer_core::Test::Above, 1.04, 13), // vib > 1.04
            infer_core::Rule::new(2, infer_core::Test::Above, 1.09, 12), // vib > 1.09
            infer_core::Rule::new(2, infer_core::Test::Above, 1.14, 11), // vib > 1.14
            infer_core::Rule::new(2, infer_core::Test::Above, 1.2, 10), // vib > 1.2
            infer_core::Rule::new(2, infer_core::Test::Above, 1.22, 9), // vib > 1.22
            infer_core::Rule::new(1, infer_core::Test::Above, 50.0, 0), // vib > 1.22 and temp > 50
            infer_core::Rule::new(2, infer_core::Test::Above, 1.24, 7), // vib > 1.24
            infer_core::Rule::new(2, infer_core::Test::Above, 1.27, 6), // vib > 1.27
            infer_core::Rule::new(2, infer_core::Test::Above, 1.3, 5), // vib > 1.3
            infer_core::Rule::new(2, infer_core::Test::Above, 1.37, 4), // vib > 1.37
            infer_core::Rule::new(2, infer_core::Test::Above, 1.43, 3), // vib > 1.43
            infer_core::Rule::new(2, infer_core::Test::Above, 1.5, 2), // vib > 1.5
            infer_core::Rule::new(2, infer_core::Test::Above, 1.54, 1), // vib > 1.54
            infer_core::Rule::new(2, infer_core::Test::Above, 1.66, 0), // vib > 1.66
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388641.0, 6), // adc <= 8388641
            infer_core::Rule::new(1, infer_core::Test::AtMost, 50.0, 2), // adc <= 8388641 and temp <= 50
            infer_core::Rule::new(0, infer_core::Test::IsNot, 0.0, 0), // adc <= 8388641 and temp <= 50 and mode != boost
            infer_core::Rule::new(4, infer_core::Test::AtMost, 0.5, 0), // adc <= 8388641 and temp <= 50 and not door
            infer_core::Rule::new(2, infer_core::Test::AtMost, 1.14, 1), // adc <= 8388641 and vib <= 1.14
            infer_core::Rule::new(4, infer_core::Test::AtMost, 0.5, 0), // adc <= 8388641 and vib <= 1.14 and not door
            infer_core::Rule::new(3, infer_core::Test::Above, 8388598.0, 0), // adc <= 8388641 and adc > 8388598
            infer_core::Rule::new(3, infer_core::Test::Above, 8388570.0, 16), // adc > 8388570
            infer_core::Rule::new(3, infer_core::Test::Above, 8388580.0, 15), // adc > 8388580
            infer_core::Rule::new(3, infer_core::Test::Above, 8388587.0, 14), // adc > 8388587
            infer_core::Rule::new(3, infer_core::Test::Above, 8388593.0, 13), // adc > 8388593
            infer_core::Rule::new(3, infer_core::Test::Above, 8388598.0, 12), // adc > 8388598
            infer_core::Rule::new(3, infer_core::Test::AtMost, 8388630.0, 0), // adc > 8388598 and adc <= 8388630
            infer_core::Rule::new(3, infer_core::Test::Above, 8388603.0, 10), // adc > 8388603
            infer_core::Rule::new(3, infer_core::Test::Above, 8388607.0, 9), // adc > 8388607
            infer_core::Rule::new(3, infer_core::Test::Above, 8388610.0, 8), // adc > 8388610
            infer_core::Rule::new(3, infer_core::Test::Above, 8388614.0, 7), // adc > 8388614
            infer_core::Rule::new(3, infer_core::Test::Above, 8388617.0, 6), // adc > 8388617
            infer_core::Rule::new(3, infer_core::Test::Above, 8388620.0, 5), // adc > 8388620
            infer_core::Rule::new(3, infer_core::Test::Above, 8388626.0, 4), // adc > 8388626
            infer_core::Rule::new(3, infer_core::Test::Above, 8388630.0, 3), // adc > 8388630
            infer_core::Rule::new(3, infer_core::Test::Above, 8388639.0, 2), // adc > 8388639
            infer_core::Rule::new(3, infer_core::Test::Above, 8388641.0, 1), // adc > 8388641
            infer_core::Rule::new(3, infer_core::Test::Above, 8388650.0, 0), // adc > 8388650
        ],
    },
    weights: infer_core::Weights::Narrow(WEIGHTS),
    shift: 15,
};

/// What each bit and rule adds to the score, times 2^15.
#[rustfmt::skip]
const WEIGHTS: &[i16] = &[
    -7172, // door
    13373, // mode = boost
    0, // mode = boost and not door
    -13369, // mode = boost and not door and temp > 34.3
    -20539, // mode = boost and not door and temp > 34.3 and adc <= 8388661
    22984, // mode = boost and door
    18756, // mode = boost and door and vib <= 1.62
    21927, // mode = boost and door and adc <= 8388664
    21927, // mode = boost and door and adc <= 8388661
    19813, // mode = boost and door and adc <= 8388646
    -2810, // mode = idle
    -19964, // mode = run
    -4609, // temp > 32
    -7624, // temp > 36
    7532, // temp > 38
    -4162, // temp > 39.7
    7819, // temp > 41
    -17301, // temp > 42.7
    6948, // temp > 44
    8120, // temp > 46
    1225, // temp > 47
    -10445, // temp > 48
    -5694, // temp > 49
    3549, // temp > 50
    18659, // temp > 50 and vib > 1.09
    18659, // temp > 50 and vib > 1.09 and adc <= 8388664
    18659, // temp > 50 and vib > 1.09 and adc <= 8388661
    17603, // temp > 50 and vib > 1.09 and adc <= 8388650
    21415, // temp > 50 and vib > 1.11
    21415, // temp > 50 and vib > 1.11 and adc <= 8388664
    2494, // temp > 50.5
    -9871, // temp > 52
    -8640, // temp > 54
    -3525, // temp > 57
    -1673, // temp is missing
    -12872, // vib > 0.75
    -2353, // vib > 0.9
    11223, // vib > 0.98
    -1838, // vib > 1.04
    -2796, // vib > 1.09
    -2883, // vib > 1.14
    -2596, // vib > 1.2
    0, // vib > 1.22
    16770, // vib > 1.22 and temp > 50
    8373, // vib > 1.24
    13193, // vib > 1.27
    -8718, // vib > 1.3
    -13320, // vib > 1.37
    2898, // vib > 1.43
    6292, // vib > 1.5
    -10605, // vib > 1.54
    754, // vib > 1.66
    0, // adc <= 8388641
    -20130, // adc <= 8388641 and temp <= 50
    -22131, // adc <= 8388641 and temp <= 50 and mode != boost
    -19044, // adc <= 8388641 and temp <= 50 and not door
    -14634, // adc <= 8388641 and vib <= 1.14
    -16692, // adc <= 8388641 and vib <= 1.14 and not door
    -4697, // adc <= 8388641 and adc > 8388598
    10824, // adc > 8388570
    1298, // adc > 8388580
    7585, // adc > 8388587
    -3369, // adc > 8388593
    -6311, // adc > 8388598
    -19433, // adc > 8388598 and adc <= 8388630
    4493, // adc > 8388603
    3063, // adc > 8388607
    953, // adc > 8388610
    2786, // adc > 8388614
    2786, // adc > 8388617
    987, // adc > 8388620
    3442, // adc > 8388626
    13116, // adc > 8388630
    496, // adc > 8388639
    -1614, // adc > 8388641
    8412, // adc > 8388650
];
