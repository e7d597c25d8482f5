//! All that a fit is told, and what an earlier model settles of it.

use anyhow::{Result, ensure};
use infer_core::Test;

use crate::fit::Options;
use crate::model::Saved;
use crate::read::Hints;
use crate::recording::Intake;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub hints: Hints,
    pub intake: Intake,
    pub options: Options,
    /// An earlier model's, where firmware must take the new one in its place.
    pub fingerprint: Option<u32>,
}

impl Request {
    /// Asks for a model that any firmware will take which took `earlier`.
    pub fn like(mut self, earlier: &Saved) -> Result<Self> {
        ensure!(earlier.named, "it has no names; give --like the file that `fit` wrote");
        let (schema, options) = (earlier.schema(), &mut self.options);
        if options.promise.is_none() && options.threshold.is_none() {
            (options.promise, options.threshold) = (earlier.notes.promise, earlier.notes.threshold);
        }
        let limits = &earlier.model.limits;
        options.stages.limits = !limits.is_empty();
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
        Ok(self)
    }
}
