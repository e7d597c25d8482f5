//! A model with state, as the host runs it: through the same stages as firmware.

use infer_core::window::MAX_FEATURES;
use infer_core::{After, InputError, Streamed};

use super::{Answer, Device, Readings, Saved, Windowing};
use crate::{on_model, on_row};

pub struct Player<'a> {
    device: Device<'a>,
    windowing: Option<&'a Windowing>,
    after: After,
    window_words: Vec<i32>,
    after_words: Vec<i32>,
    /// Those of the latest window.
    pub features: Vec<f32>,
}

impl Windowing {
    /// Takes a sample, or with `None` the last one again. If that closes a window, it says so,
    /// and `features` are that window's.
    #[inline]
    pub fn push(
        &self,
        words: &mut [i32],
        sample: Option<&[f32]>,
        features: &mut Vec<f32>,
    ) -> Result<bool, InputError> {
        let stage = self.stage();
        let ends_block = match sample {
            Some(sample) => stage.take(words, sample)?,
            None => stage.repeat(words),
        };
        let mut row = [0; MAX_FEATURES];
        if !ends_block || !stage.end_block(words, &mut row) {
            return Ok(false);
        }
        features.clear();
        features.extend(row[..self.features.len()].iter().map(|&feature| f32::from(feature)));
        Ok(true)
    }

    /// Ends a recording, and says whether it was short and so closes a window only now.
    pub fn finish(&self, words: &mut [i32], features: &mut Vec<f32>) -> bool {
        let is_short = self.stage().is_short(words);
        while self.stage().is_short(words) {
            _ = self.push(words, None, features);
        }
        words.fill(0);
        is_short
    }
}

impl<'a> Player<'a> {
    pub fn new(saved: &'a Saved) -> Self {
        let windowing = saved.model.windows.as_ref();
        let window_words = vec![0; windowing.map_or(0, |windowing| windowing.stage().words())];
        Self { windowing, window_words, ..Self::of_rows(saved.device(), saved.model.after) }
    }

    /// On the rows that the classifier itself takes.
    pub fn of_rows(device: Device<'a>, after: After) -> Self {
        let after_words = vec![0; after.words()];
        Self {
            device,
            windowing: None,
            after,
            window_words: Vec::new(),
            after_words,
            features: Vec::new(),
        }
    }

    pub fn device(&self) -> Device<'a> {
        self.device
    }

    pub fn has_windows(&self) -> bool {
        self.windowing.is_some()
    }

    pub fn push(&mut self, readings: Readings) -> Result<Option<Answer>, InputError> {
        let (Some(windowing), Readings::Floats(sample)) = (self.windowing, readings) else {
            return answer(&self.device, readings, self.after, &mut self.after_words).map(Some);
        };
        windowing
            .push(&mut self.window_words, Some(sample), &mut self.features)?
            .then(|| self.on_window())
            .transpose()
    }

    fn on_window(&mut self) -> Result<Answer, InputError> {
        let found = answer(
            &self.device,
            Readings::Floats(&self.features),
            self.after,
            &mut self.after_words,
        );
        found.map_err(|_| InputError::Overflow)
    }

    /// Ends a recording, with the verdict on it if it was shorter than the window.
    pub fn finish(&mut self) -> Result<Option<Answer>, InputError> {
        let is_short = self
            .windowing
            .is_some_and(|windowing| windowing.finish(&mut self.window_words, &mut self.features));
        let last = is_short.then(|| self.on_window()).transpose();
        self.after_words.fill(0);
        last
    }
}

fn answer(
    device: &Device,
    readings: Readings,
    after: After,
    words: &mut [i32],
) -> Result<Answer, InputError> {
    Ok(on_model!(device, model => {
        on_row!(readings, row => model.predict_row(row)?.then(after, words).into())
    }))
}
