// A probit model, written by `trainer export`. Export it again rather than editing it.
// It gives a verdict on the last 32 samples, once in 16.
// It must be given 50 samples a second.

/// Covers the inputs' names, order, kinds and category codes, the label and its classes. An update
/// must match it.
#[allow(dead_code)]
pub const FINGERPRINT: u32 = 0xf899_c22a;

/// One set of raw readings.
#[allow(dead_code)]
#[derive(Debug, Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub struct Sample {
    /// Column `ax`.
    pub ax: f32,
    /// Column `ay`.
    pub ay: f32,
    /// Column `az`.
    pub az: f32,
}

impl Sample {
    /// The readings as a loaded model, a learner and `MODEL.reasons` take them.
    #[inline]
    #[rustfmt::skip]
    pub fn readings(&self) -> [f32; 3] {
        [
            self.ax,
            self.ay,
            self.az,
        ]
    }
}

/// The values of `class`. Each one's `as usize` is its index.
#[allow(dead_code, clippy::enum_variant_names, clippy::upper_case_acronyms)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Class `circle`.
    Circle,
    /// Class `idle`.
    Idle,
    /// Class `shake`.
    Shake,
    /// Class `wave`.
    Wave,
}

impl Class {
    /// Every class, in the order of a verdict's probabilities.
    #[rustfmt::skip]
    pub const ALL: [Self; 4] = [
        Self::Circle,
        Self::Idle,
        Self::Shake,
        Self::Wave,
    ];
}

/// The answer for one row or window. It lends `index`, `score`, `probability` and `probabilities`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict(pub infer_core::ClassVerdict<4>);

#[allow(dead_code)]
impl Verdict {
    /// The class with the highest score.
    #[inline]
    pub fn class(&self) -> Class {
        Class::ALL[self.0.index().min(Class::ALL.len() - 1)]
    }
}

impl core::ops::Deref for Verdict {
    type Target = infer_core::ClassVerdict<4>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// What a stream gives for one sample: a verdict at each hop, and nothing between.
#[rustfmt::skip]
pub type Pushed = Result<Option<Verdict>, infer_core::InputError>;

/// The model's state: all the RAM that it needs, beside its stack.
#[derive(Debug, Clone)]
pub struct Stream([i32; 46]);

impl Default for Stream {
    fn default() -> Self {
        Self::new()
    }
}

#[allow(dead_code)]
#[rustfmt::skip]
impl Stream {
    /// A stream that has seen no sample.
    pub const fn new() -> Self {
        Self([0; 46])
    }

    /// Takes one sample. One that is refused is left out, and the stream goes on.
    #[inline]
    pub fn push(&mut self, sample: &Sample) -> Pushed {
        self.push_readings(&sample.readings())
    }

    /// The same, on readings in the order of `Sample`.
    #[inline]
    pub fn push_readings(&mut self, readings: &[f32; 3]) -> Pushed {
        self.push_row(readings.as_slice())
    }

    /// The same, on whole numbers.
    #[inline]
    pub fn push_i16(&mut self, readings: &[i16; 3]) -> Pushed {
        self.push_row(readings.as_slice())
    }

    /// The same, on whole numbers of up to 24 bits.
    #[inline]
    pub fn push_i32(&mut self, readings: &[i32; 3]) -> Pushed {
        self.push_row(readings.as_slice())
    }

    /// Takes the samples from a sensor's FIFO, up to the first bad one, and calls `each` with any verdicts.
    #[inline]
    pub fn push_all<T>(&mut self, samples: &[[T; 3]], mut each: impl FnMut(Verdict)) -> Result<(), infer_core::InputError>
    where
        [T]: infer_core::Row,
    {
        for sample in samples {
            self.push_row(sample.as_slice())?.into_iter().for_each(&mut each);
        }
        Ok(())
    }

    /// Forgets every sample. Call it after a gap, or between takes.
    pub fn reset(&mut self) {
        self.0.fill(0);
    }

    /// Ends a take, and resets. If it was shorter than the window, this gives the verdict on it.
    pub fn finish(&mut self) -> Pushed {
        STAGES.finish_with(&mut self.0, Self::end_block)
    }

    /// Up to `K` terms that moved the latest verdict most. Call it before the next sample.
    pub fn reasons<const K: usize>(&self) -> impl core::ops::Deref<Target = [infer_core::Reason]> + use<K> {
        STAGES.reasons::<K>(&MODEL, &self.0)
    }

    #[inline(always)]
    fn push_row(&mut self, row: &(impl infer_core::Row + ?Sized)) -> Pushed {
        if WINDOWS.take(&mut self.0, row)? { Self::end_block(&mut self.0) } else { Ok(None) }
    }

    #[inline(never)]
    fn end_block(words: &mut [i32; 46]) -> Pushed {
        STAGES.end_block(&MODEL, words).map(|verdict| verdict.map(Verdict))
    }
}

/// The model. A rule's arguments are its input, test and cut, and the count of rules nested in it.
#[allow(clippy::approx_constant, clippy::excessive_precision)]
#[rustfmt::skip]
pub const MODEL: infer_core::Limited<'static, infer_core::Classes<'static, infer_core::storage::Native<36>, 4>, infer_core::storage::Native<0>> = infer_core::Limited::new(&[], infer_core::Classes::new(
    infer_core::Features {
        inputs: 9,
        binary: false,
        optional: &[],
        bits: 0,
        bit_inputs: &[],
        rules: &[],
    },
    infer_core::Network::new(
        4, 14,
        &[
            infer_core::Scale { centre: 9634, input: 0, more: 0, power: 0 },
            infer_core::Scale { centre: 9634, input: 1, more: 0, power: 0 },
            infer_core::Scale { centre: 234, input: 2, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 3, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 4, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 5, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 6, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 7, more: 0, power: 0 },
            infer_core::Scale { centre: 11890, input: 8, more: 0, power: 0 },
        ],
        &[390, -585, -356, 459],
        &[4, 4, 4, 4, 4, 4, 4, 4, 4],
        &[
            16, -5923, 14322, -13913, 10144, -7115, 3454, -7669, -3188, -3115, 286, 5963,
            -2088, -7699, 7718, 3591, 4264, -5439, -6158, 7231, 5984, -5467, -7182, 6695,
            -22316, -7275, 12690, 15819, 15828, -6059, -4674, -7445, -11768, -8587, 1958, 16207,
        ],
    ),
    &[],
    &[],
));

/// How samples become the model's inputs.
#[allow(clippy::approx_constant, clippy::excessive_precision)]
#[rustfmt::skip]
const WINDOWS: infer_core::window::Windows<infer_core::storage::Native<18>> = infer_core::window::Windows::new(
    infer_core::window::Frame { channels: 3, block: 8, hop: 2, blocks: 4, open: 2, slots: 36 },
    &[],
    &[],
    &[
        infer_core::Scale { centre: 48, input: 0, more: 0, power: 3 },
        infer_core::Scale { centre: -1064, input: 1, more: 0, power: 3 },
        infer_core::Scale { centre: 15360, input: 2, more: 0, power: 4 },
        infer_core::Scale { centre: 11632, input: 0, more: 2, power: 3 },
    ],
    &[
        infer_core::window::Op::new(2, infer_core::window::Step::Channel { scale: 0 }),
        infer_core::window::Op::new(3, infer_core::window::Step::Resonate { gain: 16, shift: 5 }),
        infer_core::window::Op::new(6, infer_core::window::Step::Decimate { by: 2, level: 2, skip: 1 }),
        infer_core::window::Op::new(7, infer_core::window::Step::Resonate { gain: 16, shift: 5 }),
        infer_core::window::Op::new(10, infer_core::window::Step::Channel { scale: 1 }),
        infer_core::window::Op::new(11, infer_core::window::Step::Sum),
        infer_core::window::Op::new(12, infer_core::window::Step::Decimate { by: 1, level: 1, skip: 4 }),
        infer_core::window::Op::new(13, infer_core::window::Step::Resonate { gain: 23, shift: 5 }),
        infer_core::window::Op::new(16, infer_core::window::Step::Decimate { by: 1, level: 2, skip: 2 }),
        infer_core::window::Op::new(17, infer_core::window::Step::Resonate { gain: 23, shift: 5 }),
        infer_core::window::Op::new(20, infer_core::window::Step::Resonate { gain: 16, shift: 5 }),
        infer_core::window::Op::new(23, infer_core::window::Step::Channel { scale: 2 }),
        infer_core::window::Op::new(24, infer_core::window::Step::Resonate { gain: 16, shift: 5 }),
        infer_core::window::Op::new(27, infer_core::window::Step::Decimate { by: 2, level: 2, skip: 1 }),
        infer_core::window::Op::new(28, infer_core::window::Step::Resonate { gain: 16, shift: 5 }),
        infer_core::window::Op::new(31, infer_core::window::Step::Magnitude { scale: 3 }),
        infer_core::window::Op::new(32, infer_core::window::Step::Decimate { by: 1, level: 1, skip: 1 }),
        infer_core::window::Op::new(33, infer_core::window::Step::Resonate { gain: 23, shift: 5 }),
    ],
    &[
        infer_core::window::Feature::new(3, infer_core::window::Measure::Energy, [0, 4], 5, 29), // ax, energy near 4.3 Hz
        infer_core::window::Feature::new(7, infer_core::window::Measure::Energy, [0, 4], 2, 36), // ax, energy near 1.1 Hz
        infer_core::window::Feature::new(11, infer_core::window::Measure::Mean, [0, 4], 5, 4), // ay, mean
        infer_core::window::Feature::new(13, infer_core::window::Measure::Energy, [0, 4], 2, 76), // ay, energy near 3.2 Hz
        infer_core::window::Feature::new(17, infer_core::window::Measure::Energy, [0, 4], 3, 33), // ay, energy near 1.6 Hz
        infer_core::window::Feature::new(20, infer_core::window::Measure::Energy, [0, 4], 2, 50), // ay, energy near 1.1 Hz
        infer_core::window::Feature::new(24, infer_core::window::Measure::Energy, [0, 4], 3, 83), // az, energy near 4.3 Hz
        infer_core::window::Feature::new(28, infer_core::window::Measure::Energy, [0, 4], 2, 38), // az, energy near 1.1 Hz
        infer_core::window::Feature::new(33, infer_core::window::Measure::Energy, [0, 4], 3, 39), // |ax|+|ay|+|az|, energy near 3.2 Hz
    ],
);

#[rustfmt::skip]
const STAGES: infer_core::Stages<infer_core::storage::Native<18>, 9> =
    infer_core::Stages::new(Some(WINDOWS), infer_core::After::Nothing);
