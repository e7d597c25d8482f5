//! Parsed blocks, in memory while they fit a budget and in a nameless temporary file beyond it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::read::Raw;

const SPILL_FAILED: &str =
    "cannot keep a temporary copy of the data; free some disk, set TMPDIR, or raise --memory";

pub struct Store {
    budget: usize,
    bytes: usize,
    /// Each block's first row, and last the count of rows.
    pub starts: Vec<usize>,
    pub held: Vec<Raw>,
    pub spill: Option<Spill>,
}

pub struct Spill {
    file: Mutex<File>,
    ends: Vec<u64>,
}

impl Store {
    pub fn new(budget: usize) -> Self {
        Self { budget, bytes: 0, starts: vec![0], held: Vec::new(), spill: None }
    }

    pub fn push(&mut self, raw: Raw) -> Result<()> {
        self.bytes += raw.bytes();
        self.starts.push(self.starts[self.starts.len() - 1] + raw.rows);
        self.held.push(raw);
        if self.bytes > self.budget {
            // Everything goes, which leaves the memory to the fit; the page cache does the rest.
            let spill = match &mut self.spill {
                Some(spill) => spill,
                none => none.insert(Spill {
                    file: tempfile::tempfile().context(SPILL_FAILED)?.into(),
                    ends: Vec::new(),
                }),
            };
            self.held.drain(..).try_for_each(|raw| spill.push(&raw)).context(SPILL_FAILED)?;
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Runs `work` on every block in parallel, and `merge` on the results in order.
    pub fn fold<T: Send>(
        &self,
        work: impl Fn(&Raw) -> T + Sync,
        merge: impl FnMut(T),
    ) -> Result<()> {
        in_order(self.len(), |index| self.with(index, &work), merge)
    }

    pub fn with<T>(&self, index: usize, look: impl FnOnce(&Raw) -> T) -> Result<T> {
        Ok(match &self.spill {
            Some(spill) => look(&spill.get(index)?),
            None => look(&self.held[index]),
        })
    }
}

/// Runs `work` on each index below `count` in parallel, and `merge` on the results in order, so
/// that sums do not depend on the thread count.
pub fn in_order<T: Send>(
    count: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
    mut merge: impl FnMut(T),
) -> Result<()> {
    const AT_ONCE: usize = 32;
    for start in (0..count).step_by(AT_ONCE) {
        let indices = (start..count.min(start + AT_ONCE)).into_par_iter().with_max_len(1);
        indices.map(&work).collect::<Result<Vec<T>>>()?.into_iter().for_each(&mut merge);
    }
    Ok(())
}

impl Spill {
    fn push(&mut self, raw: &Raw) -> Result<()> {
        let bytes = postcard::to_extend(raw, Vec::with_capacity(raw.bytes()))?;
        self.file.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(&bytes)?;
        self.ends.push(self.ends.last().unwrap_or(&0) + bytes.len() as u64);
        Ok(())
    }

    pub fn get(&self, index: usize) -> Result<Raw> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let mut bytes = vec![0; (self.ends[index] - start) as usize];
        {
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(start))
                .and_then(|_| file.read_exact(&mut bytes))
                .context(SPILL_FAILED)?;
        }
        Ok(postcard::from_bytes(&bytes)?)
    }
}
