//! Some rows of readings, in the values that the device would be given.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wide::f32x16;

use super::{Bits, Sparse};

/// One column's values. Columns of zeros and ones stay packed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Numbers(Vec<f32>),
    Bits(Bits),
}

impl Default for Column {
    fn default() -> Self {
        Self::Numbers(Vec::new())
    }
}

impl Column {
    pub fn packed(mut values: Vec<f32>) -> Self {
        if values.iter().all(|&x| x.to_bits() == 0 || x == 1.0) {
            Self::Bits(Bits::matching(&values, |x| x == 1.0))
        } else {
            values.shrink_to_fit();
            Self::Numbers(values)
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> f32 {
        match self {
            Self::Numbers(values) => values[row],
            Self::Bits(bits) => u8::from(bits.get(row)).into(),
        }
    }

    /// The count of rows; for bits, rounded up to whole words.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Bits(bits) => 64 * bits.0.len(),
        }
    }

    pub fn bits(&self) -> Option<&Bits> {
        if let Self::Bits(bits) = self { Some(bits) } else { None }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Numbers(values) => 4 * values.len(),
                Self::Bits(bits) => 8 * bits.0.len(),
            }
    }
}

#[derive(Debug, Clone)]
pub enum Cells {
    Columns(Vec<Column>),
    /// One line per row, and its transpose once that is asked for.
    Sparse(Sparse, OnceLock<Sparse>),
}

#[derive(Debug, Clone)]
pub struct Frame {
    pub rows: usize,
    pub inputs: usize,
    pub cells: Cells,
}

/// One input's values in a frame.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    Numbers(&'a [f32]),
    Bits(&'a Bits),
    /// The rows that are not zero, and their values unless all are 1.
    Sparse(&'a [u32], &'a [f32]),
}

impl Frame {
    pub fn dense(rows: usize, columns: Vec<Column>) -> Self {
        Self { rows, inputs: columns.len(), cells: Cells::Columns(columns) }
    }

    pub fn sparse(inputs: usize, rows: Sparse) -> Self {
        Self { rows: rows.lines(), inputs, cells: Cells::Sparse(rows, OnceLock::new()) }
    }

    pub fn values(&self, input: usize) -> Values<'_> {
        match &self.cells {
            Cells::Columns(columns) => match &columns[input] {
                Column::Numbers(values) => Values::Numbers(values),
                Column::Bits(bits) => Values::Bits(bits),
            },
            Cells::Sparse(rows, columns) => {
                let (rows, values) =
                    columns.get_or_init(|| rows.transposed(self.inputs)).line(input);
                Values::Sparse(rows, values)
            }
        }
    }

    /// One input's value in every row.
    pub fn numbers(&self, input: usize) -> std::borrow::Cow<'_, [f32]> {
        let mut all = Vec::new();
        match self.values(input) {
            Values::Numbers(values) => return values.into(),
            Values::Bits(bits) => {
                all.extend((0..self.rows).map(|row| f32::from(u8::from(bits.get(row)))))
            }
            Values::Sparse(rows, values) => {
                all.resize(self.rows, 0.0);
                for (at, &row) in rows.iter().enumerate() {
                    all[row as usize] = values.get(at).copied().unwrap_or(1.0);
                }
            }
        }
        all.into()
    }

    /// The rows in which `input` passes `test`.
    #[inline]
    pub fn rows_where(&self, input: usize, test: impl Fn(f32) -> bool) -> Bits {
        match self.values(input) {
            Values::Bits(bits) => match (test(0.0), test(1.0)) {
                (false, false) => Bits::none(self.rows),
                (false, true) => bits.clone(),
                (true, false) => Bits::all(self.rows).without(bits),
                (true, true) => Bits::all(self.rows),
            },
            _ => Bits::matching(&self.numbers(input), test),
        }
    }

    /// Does to every row what the device does to each. Sparse rows have no limits.
    pub fn limit(&mut self, limits: &[infer_core::Limit]) {
        let Cells::Columns(columns) = &mut self.cells else { return };
        for limit in limits {
            for column in &mut columns[limit.inputs()] {
                *column = Column::packed(
                    (0..self.rows).map(|row| limit.apply(column.get(row))).collect(),
                );
            }
        }
    }

    /// One row's readings.
    pub fn row(&self, row: usize) -> Vec<f32> {
        match &self.cells {
            Cells::Columns(columns) => columns.iter().map(|column| column.get(row)).collect(),
            Cells::Sparse(rows, _) => {
                let mut readings = vec![0.0; self.inputs];
                rows.entries(row).for_each(|(input, x)| readings[input] = x);
                readings
            }
        }
    }

    /// A copy of the chosen rows.
    pub fn select(&self, chosen: &Bits) -> Self {
        let rows: Vec<usize> = chosen.rows().collect();
        match &self.cells {
            Cells::Columns(columns) => {
                let pick = |column: &Column| match column {
                    Column::Numbers(all) => {
                        Column::Numbers(rows.iter().map(|&row| all[row]).collect())
                    }
                    Column::Bits(all) => Column::Bits(Bits::matching(&rows, |row| all.get(row))),
                };
                Self::dense(rows.len(), columns.iter().map(pick).collect())
            }
            Cells::Sparse(all, _) => {
                let mut picked = Sparse::default();
                copy_lines(all, rows, &mut picked);
                Self::sparse(self.inputs, picked)
            }
        }
    }

    /// The rows of all `frames`, which share one schema, one after another.
    pub fn concat(frames: &[Self]) -> Self {
        let inputs = frames.first().map_or(0, |frame| frame.inputs);
        let mut sparse = Sparse::default();
        for frame in frames {
            if let Cells::Sparse(rows, _) = &frame.cells {
                copy_lines(rows, 0..frame.rows, &mut sparse);
            }
        }
        if sparse.lines() > 0 {
            return Self::sparse(inputs, sparse);
        }
        let column = |input| {
            Column::packed(
                frames.iter().map(|frame| frame.numbers(input)).collect::<Vec<_>>().concat(),
            )
        };
        Self::dense(frames.iter().map(|frame| frame.rows).sum(), (0..inputs).map(column).collect())
    }

    /// How many values are stored, which is what a pass over the frame costs.
    pub fn size(&self) -> usize {
        match &self.cells {
            Cells::Columns(_) => self.rows * self.inputs,
            Cells::Sparse(rows, _) => self.rows + rows.indices.len(),
        }
    }
}

fn copy_lines(from: &Sparse, lines: impl IntoIterator<Item = usize>, to: &mut Sparse) {
    for line in lines {
        from.entries(line).for_each(|(input, x)| to.push(input as u32, x));
        to.end_line();
    }
}

/// The least and the greatest of the values that are not NaN.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn extremes(values: &[f32]) -> (f32, f32) {
    let (mut least, mut most) = (f32x16::splat(f32::INFINITY), f32x16::splat(f32::NEG_INFINITY));
    let (chunks, rest) = values.as_chunks();
    for &chunk in chunks {
        (least, most) = (least.min(f32x16::from_array(chunk)), most.max(f32x16::from_array(chunk)));
    }
    (
        least.to_array().iter().chain(rest).copied().fold(f32::INFINITY, f32::min),
        most.to_array().iter().chain(rest).copied().fold(f32::NEG_INFINITY, f32::max),
    )
}
