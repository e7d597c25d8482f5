//! Lists of indices, laid end to end.

use serde::{Deserialize, Serialize};

/// A sparse matrix, as one list of entries per line. A line is a row or, once transposed, a column.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    /// Where each line's entries end.
    pub ends: Vec<u32>,
    pub indices: Vec<u32>,
    /// Empty while every value is 1.
    pub values: Vec<f32>,
}

impl Sparse {
    pub fn lines(&self) -> usize {
        self.ends.len()
    }

    /// A line's indices, and its values unless all are 1.
    #[inline]
    pub fn line(&self, line: usize) -> (&[u32], &[f32]) {
        let start = line.checked_sub(1).map_or(0, |before| self.ends[before]);
        let span = start as usize..self.ends[line] as usize;
        (&self.indices[span.clone()], self.values.get(span).unwrap_or(&[]))
    }

    #[inline]
    pub fn entries(&self, line: usize) -> impl Iterator<Item = (usize, f32)> + '_ {
        let (indices, values) = self.line(line);
        let value = |at: usize| values.get(at).copied().unwrap_or(1.0);
        indices.iter().enumerate().map(move |(at, &index)| (index as usize, value(at)))
    }

    #[inline]
    pub fn push(&mut self, index: u32, value: f32) {
        if value != 1.0 || !self.values.is_empty() {
            self.values.resize(self.indices.len(), 1.0);
            self.values.push(value);
        }
        self.indices.push(index);
    }

    pub fn end_line(&mut self) {
        self.ends.push(self.indices.len() as u32);
    }

    /// Groups `(line, index, value)` triples by line, keeping their order. `triples` is called
    /// twice, and must give the same both times.
    pub fn grouped<I: Iterator<Item = (usize, usize, f32)>>(
        lines: usize,
        triples: impl Fn() -> I,
    ) -> Self {
        let (mut ends, mut weighted) = (vec![0u32; lines], false);
        triples().for_each(|(line, _, value)| {
            ends[line] += 1;
            weighted |= value != 1.0;
        });
        let total = ends.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        let mut indices = vec![0; total as usize];
        let mut values = vec![0.0; if weighted { total as usize } else { 0 }];
        triples().for_each(|(line, index, value)| {
            let at = ends[line] as usize;
            indices[at] = index as u32;
            if weighted {
                values[at] = value;
            }
            ends[line] += 1;
        });
        Self { ends, indices, values }
    }

    pub fn transposed(&self, width: usize) -> Self {
        Self::grouped(width, || {
            (0..self.lines()).flat_map(|line| self.entries(line).map(move |(at, x)| (at, line, x)))
        })
    }

    pub fn bytes(&self) -> usize {
        4 * (self.ends.len() + self.indices.len() + self.values.len())
    }
}
