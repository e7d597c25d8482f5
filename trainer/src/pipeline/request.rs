//! All that a fit is told, and what an earlier model settles of it.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use infer_core::{After, Test};

use crate::fit::Options;
use crate::model::Saved;
use crate::model::cost::Core;
use crate::read::Hints;
use crate::recording::Intake;
use crate::windows::{Length, Window, Wish};

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub hints: Hints,
    pub intake: Intake,
    pub options: Options,
    pub wish: Wish,
    pub max_ram: Option<usize>,
    pub max_instructions: Option<usize>,
    pub core: Option<Core>,
    /// The rate of an earlier model on a stream, where it was known.
    pub earlier_rate: Option<f64>,
    /// An earlier model's, where firmware must take the new one in its place.
    pub fingerprint: Option<u32>,
    /// How large that model's readings were.
    pub earlier_sizes: BTreeMap<usize, f64>,
}

impl Request {
    /// The core that instructions are counted on.
    pub fn core(&self) -> Core {
        self.core.unwrap_or(if self.options.fixed { Core::M0 } else { Core::M4f })
    }

    /// Asks for a model that any firmware will take which took `earlier`.
    pub fn like(mut self, earlier: &Saved) -> Result<Self> {
        ensure!(earlier.named, "it has no names; give --like the file that `fit` wrote");
        let (schema, options) = (earlier.schema(), &mut self.options);
        if options.promise.is_none() && options.threshold.is_none() {
            (options.promise, options.threshold) = (earlier.notes.promise, earlier.notes.threshold);
        }
        let model = &earlier.model;
        options.smooth |= matches!(model.after, After::Smoothing(..));
        ensure!(
            options.is_timed() == (model.after != After::Nothing),
            "it has {} alarm or smoothing, and its firmware relies on that; keep it so, \
             or leave out --like",
            if options.is_timed() { "no" } else { "an" }
        );
        let wish = &mut self.wish;
        match &model.windows {
            None => {
                let is_asked = matches!(wish.window, Window::Given(_)) || wish.hop.is_some();
                ensure!(
                    !is_asked,
                    "it has no windows, so its firmware takes none; leave out --window, or --like"
                );
                wish.window = Window::Off;
            }
            Some(windows) => {
                ensure!(
                    wish.window != Window::Off,
                    "it has windows; leave out --window off, or --like"
                );
                if wish.window == Window::Unsaid {
                    wish.window = Window::Given(Length::Samples(windows.window()));
                    wish.hop.get_or_insert(Length::Samples(windows.hop()));
                }
                wish.is_needed = true;
                self.max_ram.get_or_insert(size_of::<i32>() * model.words());
            }
        }
        self.earlier_rate = earlier.notes.rate;
        let limits = model.windows.as_ref().map_or(&model.limits, |windows| &windows.limits);
        options.stages.limits = !limits.is_empty();
        options.stages.ramps &= earlier.model.network.is_some();
        options.known_codes =
            limits.iter().copied().filter(|limit| limit.test() == Test::Is).collect();

        let mut missing = schema.missing.clone();
        missing
            .extend(self.hints.missing.into_iter().filter(|word| !schema.missing.contains(word)));
        self.hints.missing = missing;
        self.hints.names.extend(schema.names());
        options.missing_codes = self.hints.missing_codes();
        self.intake.like = Some(schema.clone());
        self.fingerprint = Some(earlier.model.fingerprint);
        self.earlier_sizes = super::units::sizes(earlier);
        Ok(self)
    }
}
