//! A data set's readings, a block at a time, in memory or on disk.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::{Result, bail};
use infer_core::Limit;
use rayon::prelude::*;

use crate::read::Raw;
use crate::recording::{Spill, Store, in_order};
use crate::schema::Binding;
use crate::table::Frame;

pub struct Frames {
    binding: Binding,
    place: Place,
    /// Each frame's first row, and last the count of rows.
    starts: Vec<usize>,
    limits: Vec<Limit>,
}

enum Place {
    Held(Vec<Frame>),
    Spilled(Spill),
}

fn bind(binding: &Binding, raw: Raw) -> Result<Frame> {
    let bound = binding.readings(raw);
    match bound.faults.into_values().next() {
        Some(fault) => bail!(fault),
        None => Ok(bound.frame),
    }
}

impl Frames {
    pub fn new(binding: Binding, store: Store) -> Result<Self> {
        let place = match store.spill {
            Some(spill) => Place::Spilled(spill),
            None => {
                let frames = store.held.into_par_iter().map(|raw| bind(&binding, raw));
                Place::Held(frames.collect::<Result<_>>()?)
            }
        };
        Ok(Self { binding, place, starts: store.starts, limits: Vec::new() })
    }

    pub fn add_limits(&mut self, limits: &[Limit]) {
        if let Place::Held(frames) = &mut self.place {
            frames.par_iter_mut().for_each(|frame| frame.limit(limits));
        }
        self.limits.extend(limits);
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of one frame.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    pub fn get(&self, index: usize) -> Result<Cow<'_, Frame>> {
        match &self.place {
            Place::Held(frames) => Ok(Cow::Borrowed(&frames[index])),
            Place::Spilled(spill) => {
                let mut frame = bind(&self.binding, spill.get(index)?)?;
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
