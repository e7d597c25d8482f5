//! A model with state: windows before it, or an alarm or smoothing after it.

use heapless::Vec;

use crate::format::{Record, Sections, Stage, tag};
use crate::self_test::{Digest, PROBES, noise};
use crate::storage::{Encoded, Storage, keep_rolled};
use crate::window::{MAX_FEATURES, Windows};
use crate::{
    Alarm, Alarmed, ClassVerdict, Classifier, InputError, LoadError, Outcome, Reason, Row,
    Smoothing, reasons,
};

/// What follows a model's verdicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum After {
    /// Each verdict stands alone.
    Nothing,
    /// For a yes/no or an anomaly model.
    Alarm(Alarm),
    /// For this many named classes.
    Smoothing(Smoothing, u8),
}

impl After {
    /// The words of state that it needs.
    pub const fn words(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Alarm(_) => Alarm::WORDS,
            Self::Smoothing(_, classes) => 1 + classes as usize,
        }
    }
}

/// A verdict that an [`Alarm`] can follow.
pub trait Level: Outcome {
    /// Its z or its distance, in 2^−18ths, and within ±2^29.
    fn level(self) -> i32;
}

/// A verdict that can be one of a stream's.
pub trait Streamed: Outcome {
    /// What the stream gives for it.
    type Output: Outcome;

    /// Runs the stage that follows it.
    fn then(self, after: After, words: &mut [i32]) -> Self::Output;
}

impl<V: Level> Streamed for V {
    type Output = Alarmed<V>;

    #[inline(always)]
    fn then(self, after: After, words: &mut [i32]) -> Alarmed<V> {
        let alarm = matches!(after, After::Alarm(alarm) if alarm.step(words, self.level()));
        Alarmed { verdict: self, alarm }
    }
}

impl<const SUMS: usize> Streamed for ClassVerdict<SUMS> {
    type Output = Self;

    #[inline(always)]
    fn then(mut self, after: After, words: &mut [i32]) -> Self {
        if let After::Smoothing(smoothing, _) = after {
            self.class = smoothing.step(words, |class| self.gap(class, Smoothing::GAP_BITS));
        }
        self
    }
}

/// What a stream gives for one sample: a verdict at each hop, and nothing between.
pub type Pushed<M> = Result<Option<<<M as Classifier>::Verdict as Streamed>::Output>, InputError>;

/// The stages around a model, which work on words that the caller owns. Words that are all zero
/// have seen no sample.
pub struct Stages<'a, S: Storage, const FEATURES: usize = MAX_FEATURES> {
    windows: Option<Windows<'a, S>>,
    after: After,
}

impl<'a, S: Storage, const FEATURES: usize> Stages<'a, S, FEATURES> {
    /// With no `windows`, each sample is a row for the model.
    pub const fn new(windows: Option<Windows<'a, S>>, after: After) -> Self {
        Self { windows, after }
    }

    const fn window_words(&self) -> usize {
        if let Some(windows) = &self.windows { windows.words() } else { 0 }
    }

    /// The words of state that they need.
    pub const fn words(&self) -> usize {
        self.window_words().saturating_add(self.after.words())
    }

    /// As [`Stream::push_row`].
    ///
    /// # Errors
    /// The same.
    #[inline(always)]
    pub fn push<M, R>(&self, model: &M, words: &mut [i32], sample: &R) -> Pushed<M>
    where
        M: Classifier<Verdict: Streamed>,
        R: Row + ?Sized,
    {
        match &self.windows {
            None if S::IS_CONSTANT => self.on_row(model, words, sample),
            None => self.on_row_apart(model, words, sample),
            Some(windows) if windows.take(words, sample)? => self.end_block_apart(model, words),
            Some(_) => Ok(None),
        }
    }

    #[inline(always)]
    fn on_row<M: Classifier<Verdict: Streamed>>(
        &self,
        model: &M,
        words: &mut [i32],
        row: &(impl Row + ?Sized),
    ) -> Pushed<M> {
        let verdict = model.classify(row)?;
        Ok(Some(
            verdict.then(
                self.after,
                words.get_mut(self.window_words()..self.words()).unwrap_or(&mut []),
            ),
        ))
    }

    #[inline(never)]
    fn on_row_apart<M: Classifier<Verdict: Streamed>>(
        &self,
        model: &M,
        words: &mut [i32],
        row: &(impl Row + ?Sized),
    ) -> Pushed<M> {
        self.on_row(model, words, row)
    }

    /// What is due when [`Windows::take`] says that a block has ended.
    ///
    /// # Errors
    /// [`InputError::Overflow`], where a window is too far from training for the arithmetic.
    #[inline(always)]
    pub fn end_block<M: Classifier<Verdict: Streamed>>(
        &self,
        model: &M,
        words: &mut [i32],
    ) -> Pushed<M> {
        let (Some(windows), mut row) = (&self.windows, [0; FEATURES]) else { return Ok(None) };
        if !windows.end_block(words, &mut row) {
            return Ok(None);
        }
        let row = row.get(..windows.features.len()).unwrap_or(&[]);
        let mut pushed = if S::IS_CONSTANT {
            self.on_row(model, words, row)
        } else {
            self.on_row_apart(model, words, row)
        };
        if let Err(error) = &mut pushed {
            *error = InputError::Overflow;
        }
        pushed
    }

    /// Keeps the registers and the stack of a verdict out of the path of each sample.
    #[inline(never)]
    fn end_block_apart<M: Classifier<Verdict: Streamed>>(
        &self,
        model: &M,
        words: &mut [i32],
    ) -> Pushed<M> {
        self.end_block(model, words)
    }

    /// As [`Stream::reasons`].
    #[inline(always)]
    pub fn reasons<const K: usize>(
        &self,
        model: &impl Classifier,
        words: &[i32],
    ) -> Vec<Reason, K> {
        let mut row = [0; FEATURES];
        let windows = self.windows.filter(|windows| windows.latest(words, &mut row));
        let row = windows.and_then(|windows| row.get(..windows.features.len()));
        row.and_then(|row| reasons::largest(model, row).ok()).unwrap_or_default()
    }

    /// As [`Stream::finish`].
    ///
    /// # Errors
    /// The same.
    pub fn finish<M: Classifier<Verdict: Streamed>>(
        &self,
        model: &M,
        words: &mut [i32],
    ) -> Pushed<M> {
        self.finish_with(words, |words| self.end_block_apart(model, words))
    }

    /// The same through the caller's own copy of [`Stages::end_block`]. An export's has its
    /// constants folded in, which a copy that two models share would not.
    ///
    /// # Errors
    /// Those of `end_block`.
    #[inline(always)]
    pub fn finish_with<W: AsMut<[i32]> + ?Sized, V>(
        &self,
        words: &mut W,
        end_block: impl Fn(&mut W) -> Result<Option<V>, InputError>,
    ) -> Result<Option<V>, InputError> {
        let mut last = Ok(None);
        if let Some(windows) = &self.windows {
            while windows.is_short(words.as_mut()) {
                if windows.repeat(words.as_mut()) {
                    last = end_block(words);
                }
            }
        }
        words.as_mut().fill(0);
        last
    }
}

impl<'a> Stages<'a, Encoded> {
    /// A bit for each of their tags.
    pub const TAGS: u32 = 1 << tag::WINDOWS | 1 << tag::ALARM | 1 << tag::SMOOTHING;

    /// Reads a model's stages, which may be none.
    ///
    /// # Errors
    /// [`LoadError::Malformed`].
    pub fn read(sections: &Sections<'a>) -> Result<Self, LoadError> {
        let read = || {
            let fits =
                |windows: &Windows<Encoded>| windows.features.len() as u32 == sections.head.inputs;
            let windows = match sections.payload(tag::WINDOWS) {
                [] => None,
                payload => Some(Windows::parse(payload).filter(fits)?),
            };
            let [alarm, smoothing, classes] =
                [tag::ALARM, tag::SMOOTHING, tag::CLASSES].map(|tag| sections.payload(tag));
            let after = match (alarm, smoothing, classes) {
                ([], [], _) => After::Nothing,
                (_, [], []) => After::Alarm(Alarm::decode(alarm.try_into().ok()?)),
                ([], _, &[classes, ..]) => {
                    After::Smoothing(Smoothing::decode(smoothing.try_into().ok()?), classes)
                }
                _ => return None,
            };
            Some(Self { windows, after })
        };
        read().ok_or(LoadError::Malformed)
    }

    /// The stages of a model of type `M`, and that model. With a `fingerprint`, both must pass
    /// the checks of an update, which uses the `words`. They are left at zero.
    ///
    /// # Errors
    /// As [`Stream::accept`].
    pub fn load<M: Stage<'a>>(
        bytes: &'a [u8],
        fingerprint: Option<u32>,
        words: &mut [i32],
    ) -> Result<(Self, M), LoadError> {
        let sections = Sections::find(bytes, None)?;
        let stages = Self::read(&sections)?;
        let model = sections.load_beside(Self::TAGS)?;
        if stages.words() > words.len() {
            return Err(LoadError::TooLarge { needed: stages.words() as u32 });
        }
        if let Some(fingerprint) = fingerprint {
            sections.check(&model, fingerprint)?;
            let stored =
                sections.payload(tag::STREAM_TEST).try_into().map_or(0, u32::from_le_bytes);
            if stages.digest(words) != stored {
                return Err(LoadError::SelfTest);
            }
        }
        Ok((stages, model))
    }

    /// Its windows, and what follows the model.
    pub fn parts(&self) -> (Option<Windows<'a, Encoded>>, After) {
        (self.windows, self.after)
    }

    /// A checksum of what probe samples and probe verdicts do; 0 for no stage. It clears `words`.
    pub fn digest(&self, words: &mut [i32]) -> u32 {
        let mut digest = Digest::new();
        words.fill(0);
        if let Some(windows) = &self.windows {
            windows.probe(words, &mut digest);
            words.fill(0);
        }
        let own = words.get_mut(..self.after.words()).unwrap_or(&mut []);
        for number in 0..4 * PROBES {
            keep_rolled();
            let step = match self.after {
                After::Nothing => break,
                After::Alarm(alarm) => {
                    let near = alarm.rest.wrapping_add(alarm.threshold);
                    alarm.step(own, near.wrapping_add(i32::from(noise(number) as i16) << 6)).into()
                }
                After::Smoothing(smoothing, _) => {
                    smoothing.step(own, |class| noise(number << 8 | class as u32) >> 3)
                }
            };
            digest
                .add(own.iter().fold(step.into(), |sum: u32, &word| sum.wrapping_add(word as u32)));
        }
        words.fill(0);
        digest.finish()
    }
}

/// A loaded model of type `M` on a stream of samples, with `WORDS` words of four bytes for its
/// state. `M` is [`Model`](crate::Model), [`FixedModel`](crate::FixedModel),
/// [`ClassModel`](crate::ClassModel) or [`AnomalyModel`](crate::AnomalyModel).
#[derive(Clone)]
pub struct Stream<'a, M, const WORDS: usize = 512> {
    words: [i32; WORDS],
    stages: Stages<'a, Encoded>,
    model: M,
}

impl<'a, M: Stage<'a> + Classifier<Verdict: Streamed>, const WORDS: usize> Stream<'a, M, WORDS> {
    /// Borrows the primary model of the file that starts `bytes`.
    ///
    /// # Errors
    /// As [`Limited::load`](crate::Limited::load), and [`LoadError::TooLarge`] if its state needs
    /// more than `WORDS`.
    pub fn load(bytes: &'a [u8]) -> Result<Self, LoadError> {
        Self::new(bytes, None)
    }

    /// The same with the checks of [`Limited::accept`](crate::Limited::accept).
    ///
    /// # Errors
    /// Also [`LoadError::WrongInputs`] and [`LoadError::SelfTest`].
    pub fn accept(bytes: &'a [u8], fingerprint: u32) -> Result<Self, LoadError> {
        Self::new(bytes, Some(fingerprint))
    }

    #[inline(always)]
    fn new(bytes: &'a [u8], fingerprint: Option<u32>) -> Result<Self, LoadError> {
        let mut words = [0; WORDS];
        let (stages, model) = Stages::load(bytes, fingerprint, &mut words)?;
        Ok(Self { words, stages, model })
    }

    /// Takes one sample, in the order that `trainer inspect` shows. A channel that was sometimes
    /// missing in training may be NaN, which repeats its last reading.
    ///
    /// # Errors
    /// The wrong number of readings, an infinite one, or NaN in another channel. That sample is
    /// left out, and the stream goes on.
    #[inline(always)]
    pub fn push_readings(&mut self, sample: &[f32]) -> Pushed<M> {
        self.push_row(sample)
    }

    /// The same, on whole numbers.
    ///
    /// # Errors
    /// The wrong number of readings.
    #[inline(always)]
    pub fn push_i16(&mut self, sample: &[i16]) -> Pushed<M> {
        self.push_row(sample)
    }

    /// The same, on any form of [`Row`], such as a slice of `i32`.
    ///
    /// # Errors
    /// As [`Stream::push_readings`].
    #[inline(always)]
    pub fn push_row<R: Row + ?Sized>(&mut self, sample: &R) -> Pushed<M> {
        self.stages.push(&self.model, &mut self.words, sample)
    }

    /// Takes the samples from a sensor's FIFO, and calls `each` with any verdicts.
    ///
    /// # Errors
    /// As [`Stream::push_readings`], at the first bad sample. The later ones are not taken.
    pub fn push_all<T, const CHANNELS: usize>(
        &mut self,
        samples: &[[T; CHANNELS]],
        mut each: impl FnMut(<M::Verdict as Streamed>::Output),
    ) -> Result<(), InputError>
    where
        [T]: Row,
    {
        for sample in samples {
            self.push_row(sample.as_slice())?.into_iter().for_each(&mut each);
        }
        Ok(())
    }

    /// Ends a take, and resets. If it was shorter than the window, this gives the verdict on it
    /// with its last sample repeated.
    ///
    /// # Errors
    /// [`InputError::Overflow`].
    pub fn finish(&mut self) -> Pushed<M> {
        self.stages.finish(&self.model, &mut self.words)
    }

    /// Forgets every sample. Call it after a gap, or between takes.
    pub fn reset(&mut self) {
        self.words.fill(0);
    }

    /// Up to `K` terms that moved the latest window's score most, largest first. Each one's
    /// `input` is a feature. Call it before the next sample.
    pub fn reasons<const K: usize>(&self) -> Vec<Reason, K> {
        self.stages.reasons(&self.model, &self.words)
    }

    /// The model inside, which for a stream with no windows can give `reasons` for a row.
    pub fn model(&self) -> &M {
        &self.model
    }
}

impl<S: Storage, const FEATURES: usize> Clone for Stages<'_, S, FEATURES> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: Storage, const FEATURES: usize> Copy for Stages<'_, S, FEATURES> {}
