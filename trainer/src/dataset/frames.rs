//! A data set's readings, a block at a time, in memory or on disk.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use infer_core::Limit;
use rayon::prelude::*;

use crate::recording::{Spill, Store, in_order};
use crate::schema::Binding;
use crate::table::Frame;

pub struct Frames {
    place: Place,
    /// Each frame's first row, and last the count of rows.
    starts: Vec<usize>,
    limits: Vec<Limit>,
}

enum Place {
    Held(Vec<Frame>),
    Spilled(Spill, Box<Binding>),
}

impl Frames {
    pub fn new(binding: Binding, store: Store) -> Result<Self> {
        let place = match store.spill {
            Some(spill) => Place::Spilled(spill, binding.into()),
            None => {
                let frames = store.held.into_par_iter().map(|raw| binding.frame(raw));
                Place::Held(frames.collect::<Result<_>>()?)
            }
        };
        Ok(Self { place, starts: store.starts, limits: Vec::new() })
    }

    pub fn held(frames: Vec<Frame>) -> Self {
        let mut starts = vec![0];
        frames.iter().for_each(|frame| starts.push(starts[starts.len() - 1] + frame.rows));
        Self { place: Place::Held(frames), starts, limits: Vec::new() }
    }

    pub fn add_limits(&mut self, limits: &[Limit]) {
        if let Place::Held(frames) = &mut self.place {
            frames.par_iter_mut().for_each(|frame| frame.limit(limits));
        }
        self.limits.extend(limits);
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of one frame.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    pub fn get(&self, index: usize) -> Result<Cow<'_, Frame>> {
        match &self.place {
            Place::Held(frames) => Ok(Cow::Borrowed(&frames[index])),
            Place::Spilled(spill, binding) => {
                let mut frame = binding.frame(spill.get(index)?)?;
                frame.limit(&self.limits);
                Ok(Cow::Owned(frame))
            }
        }
    }

    /// Runs `work` on every frame in parallel, and `merge` on the results in order.
    pub fn fold<T: Send>(
        &self,
        work: impl Fn(&Frame, usize) -> T + Sync,
        merge: impl FnMut(T),
    ) -> Result<()> {
        in_order(self.len(), |index| Ok(work(&*self.get(index)?, index)), merge)
    }
}
