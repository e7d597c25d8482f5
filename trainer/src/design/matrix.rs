//! Terms evaluated on a frame.

use std::borrow::Cow;

use foldhash::HashMap;
use infer_core::Test;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, NdFloat, s};
use rayon::prelude::*;

use super::{Term, kernels, rule_rows};
use crate::table::{Bits, Cells, Frame, Sparse, Values};

#[derive(Debug, Clone)]
enum Column<'a> {
    Dense {
        values: Cow<'a, [f32]>,
        centre: f32,
        scale: f64,
    },
    Bits(Cow<'a, Bits>),
    /// `values` is empty when all are 1.
    Sparse {
        rows: Cow<'a, [u32]>,
        values: &'a [f32],
        scale: f64,
    },
}

/// A column of ones, then a column per term.
#[derive(Debug, Clone)]
pub struct Design<'a> {
    frame: &'a Frame,
    columns: Vec<Column<'a>>,
    /// The rows of each level, for the categories met so far.
    levels: HashMap<usize, Sparse>,
}

/// Levels from this code up are taken to be rare, and are found all in one pass.
const FEW_LEVELS: f32 = 12.0;

impl<'a> Design<'a> {
    pub fn new(frame: &'a Frame, terms: &[Term]) -> Self {
        let mut design = Self {
            frame,
            columns: Vec::with_capacity(terms.len() + 1),
            levels: HashMap::default(),
        };
        design.columns.push(Column::Bits(Cow::Owned(Bits::all(frame.rows))));
        terms.iter().for_each(|term| design.push(term));
        design
    }

    pub fn rows(&self) -> usize {
        self.frame.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn push(&mut self, term: &Term) {
        let frame = self.frame;
        let column = match (term, frame.values(term.input())) {
            (&Term::Slope { centre: 0.0, scale, .. }, Values::Sparse(rows, values)) => {
                Column::Sparse { rows: rows.into(), values, scale }
            }
            (&Term::Slope { input, centre, scale }, _) => {
                let mut values = frame.numbers(input);
                if kernels::has_blank(&values) {
                    values.to_mut().iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = centre);
                }
                Column::Dense { values, centre, scale }
            }
            (Term::Bit(_), Values::Bits(bits)) => Column::Bits(Cow::Borrowed(bits)),
            (Term::Bit(_), Values::Sparse(rows, _)) => {
                Column::Sparse { rows: rows.into(), values: &[], scale: 1.0 }
            }
            (Term::Bit(input), _) => {
                Column::Bits(Cow::Owned(frame.rows_where(*input, |x| x > 0.5)))
            }
            (Term::Rule(all), Values::Sparse(rows, values))
                if all.len() == 1 && all[0].test == Test::Above && all[0].cut >= 0.0 =>
            {
                let above = rows
                    .iter()
                    .enumerate()
                    .filter(|&(at, _)| *values.get(at).unwrap_or(&1.0) > all[0].cut);
                Column::Sparse {
                    rows: above.map(|(_, &row)| row).collect(),
                    values: &[],
                    scale: 1.0,
                }
            }
            (Term::Rule(all), Values::Numbers(codes))
                if all.len() == 1 && all[0].test == Test::Is && all[0].cut >= FEW_LEVELS =>
            {
                let levels = self.levels.entry(all[0].input).or_insert_with(|| {
                    let rare = || codes.iter().enumerate().filter(|(_, code)| **code >= FEW_LEVELS);
                    Sparse::grouped(crate::schema::MAX_LEVELS + 1, || {
                        rare().map(|(row, &code)| (code as usize, row, 1.0))
                    })
                });
                Column::Sparse {
                    rows: levels.line(all[0].cut as usize).0.to_vec().into(),
                    values: &[],
                    scale: 1.0,
                }
            }
            (Term::Rule(all), _) => Column::Bits(Cow::Owned(rule_rows(all, frame))),
        };
        self.columns.push(column);
    }

    /// A design of just these columns, in this order.
    pub fn select(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self {
            frame: self.frame,
            columns: columns.into_iter().map(|at| self.columns[at].clone()).collect(),
            levels: HashMap::default(),
        }
    }

    /// A vector with an entry per row, padded to whole words as the kernels need.
    pub fn by_row(&self) -> Vec<f64> {
        vec![0.0; self.rows().next_multiple_of(64)]
    }

    /// Each row's weighted sum.
    pub fn times(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = self.by_row();
        for (column, &weight) in
            self.columns.iter().zip(weights).filter(|(_, weight)| **weight != 0.0)
        {
            match column {
                Column::Dense { values, centre, scale } => {
                    kernels::add_centred(&mut sums, values, *centre, weight * scale)
                }
                Column::Bits(bits) => kernels::add_masked(&mut sums, &bits.0, weight),
                Column::Sparse { rows, values: [], scale } => {
                    rows.iter().for_each(|&row| sums[row as usize] += weight * scale)
                }
                Column::Sparse { rows, values, scale } => {
                    rows.iter()
                        .zip(*values)
                        .for_each(|(&row, &x)| sums[row as usize] += weight * scale * f64::from(x));
                }
            }
        }
        sums
    }

    /// Each column's product with `by_row`.
    pub fn dots(&self, by_row: &[f64]) -> Vec<f64> {
        let dot = |column: &Column| match column {
            Column::Dense { values, centre, scale } => {
                scale * kernels::dot_centred(by_row, values, *centre)
            }
            Column::Bits(bits) => kernels::dot_masked(by_row, &bits.0),
            Column::Sparse { rows, values: [], scale } => {
                scale * rows.iter().map(|&row| by_row[row as usize]).sum::<f64>()
            }
            Column::Sparse { rows, values, scale } => {
                scale
                    * rows
                        .iter()
                        .zip(*values)
                        .map(|(&row, &x)| by_row[row as usize] * f64::from(x))
                        .sum::<f64>()
            }
        };
        self.columns.iter().map(dot).collect()
    }

    /// The diagonal of X'WX.
    pub fn squares(&self, by_row: &[f64]) -> Vec<f64> {
        let square = |(column, dot): (&Column, f64)| match column {
            Column::Dense { values, centre, scale } => values
                .iter()
                .zip(by_row)
                .map(|(x, w)| w * (scale * f64::from(x - centre)).powi(2))
                .sum(),
            Column::Sparse { rows, values: values @ [_, ..], scale } => rows
                .iter()
                .zip(*values)
                .map(|(&row, &x)| by_row[row as usize] * (scale * f64::from(x)).powi(2))
                .sum(),
            _ => dot,
        };
        self.columns.iter().zip(self.dots(by_row)).map(square).collect()
    }

    /// The lower triangle of X'WX, row by row in a square, multiplied in the precision of `T`.
    pub fn gram<T: NdFloat>(&self, by_row: &[f64]) -> Vec<f64> {
        const TILE: usize = 256;
        const PANEL: usize = 64;
        let width = self.width();
        let cast = |x: f64| T::from(x).unwrap_or(T::zero());
        let band = |first: usize, last: usize| {
            let (mut gram, mut tile) =
                (Array2::<T>::zeros((width, width)), vec![T::zero(); width * TILE]);
            for start in (first..last).step_by(TILE) {
                let roots: Vec<T> =
                    by_row[start..last.min(start + TILE)].iter().map(|w| cast(w.sqrt())).collect();

                self.columns
                    .iter()
                    .zip(tile.chunks_mut(TILE))
                    .for_each(|(column, out)| column.scale_into(start, &roots, out));
                let tile =
                    ArrayView2::from_shape((width, TILE), &tile).expect("the tile has this shape");
                let tile = tile.slice(s![.., ..roots.len()]);
                for from in (0..width).step_by(PANEL) {
                    let to = width.min(from + PANEL);
                    let (left, right) = (tile.slice(s![from..to, ..]), tile.slice(s![..to, ..]));
                    general_mat_mul(
                        T::one(),
                        &left,
                        &right.t(),
                        T::one(),
                        &mut gram.slice_mut(s![from..to, ..to]),
                    );
                }
            }
            gram
        };
        // A fixed count of bands, so that the sum does not depend on the thread count.
        let height = self.rows().div_ceil(4).next_multiple_of(TILE).max(16 * TILE);
        let starts: Vec<usize> = (0..self.rows()).step_by(height).collect();
        let bands: Vec<Array2<T>> =
            starts.par_iter().map(|&first| band(first, self.rows().min(first + height))).collect();
        let mut gram = vec![0.0; width * width];
        for band in bands {
            gram.iter_mut()
                .zip(band.as_slice().unwrap_or(&[]))
                .for_each(|(sum, x)| *sum += x.to_f64().unwrap_or(f64::NAN));
        }
        gram
    }

    /// About how many multiplies one product with a vector takes.
    pub fn cost(&self) -> usize {
        let cost = |column: &Column| {
            if let Column::Sparse { rows, .. } = column { 4 * rows.len() } else { self.rows() }
        };
        self.columns.iter().map(cost).sum()
    }
}

impl Column<'_> {
    /// Writes this column's entries from row `start` on, times `roots`, into `out`.
    fn scale_into<T: NdFloat>(&self, start: usize, roots: &[T], out: &mut [T]) {
        let cast = |x: f64| T::from(x).unwrap_or(T::zero());
        match self {
            Self::Dense { values, centre, scale } => {
                let entries = values[start..].iter().zip(roots);
                let scale = cast(*scale);
                out.iter_mut().zip(entries).for_each(|(out, (x, &root))| {
                    *out = T::from(x - centre).unwrap_or(T::zero()) * scale * root
                });
            }
            Self::Bits(bits) => {
                out.fill(T::zero());
                for ((out, roots), &word) in
                    out.chunks_mut(64).zip(roots.chunks(64)).zip(&bits.0[start / 64..])
                {
                    crate::table::ones(word).for_each(|bit| out[bit] = roots[bit]);
                }
            }
            Self::Sparse { rows, values, scale } => {
                out.fill(T::zero());
                let [from, to] = [start, start + roots.len()]
                    .map(|edge| rows.partition_point(|&row| (row as usize) < edge));
                for at in from..to {
                    let row = rows[at] as usize - start;
                    out[row] = cast(scale * values.get(at).map_or(1.0, |&x| x.into())) * roots[row];
                }
            }
        }
    }
}

/// For each row, the indices of the terms that are 1 in it.
pub type ActiveRows<'a> = Cow<'a, Sparse>;

impl Design<'_> {
    /// `terms` must hold no slope.
    pub fn active_rows<'f>(frame: &'f Frame, terms: &[Term]) -> ActiveRows<'f> {
        if let Cells::Sparse(rows, _) = &frame.cells
            && terms.len() == frame.inputs
            && terms.first() == Some(&Term::Bit(0))
            && terms.last() == Some(&Term::Bit(frame.inputs - 1))
        {
            return Cow::Borrowed(rows);
        }
        let design = Design::new(frame, terms);
        let packed = design.columns[1..]
            .iter()
            .map(|column| if let Column::Bits(bits) = column { Some(&**bits) } else { None });
        if let Some(columns) =
            packed.collect::<Option<Vec<_>>>().filter(|columns| !columns.is_empty())
        {
            return Cow::Owned(crate::table::listed_rows(&columns, frame.rows));
        }
        Cow::Owned(Sparse::grouped(frame.rows, || {
            design.columns[1..].iter().enumerate().flat_map(|(term, column)| {
                let (words, listed): (&[u64], &[u32]) = match column {
                    Column::Bits(bits) => (&bits.0, &[]),
                    Column::Sparse { rows, .. } => (&[], rows),
                    Column::Dense { .. } => (&[], &[]),
                };
                crate::table::set_bits(words)
                    .chain(listed.iter().map(|&row| row as usize))
                    .map(move |row| (row, term, 1.0))
            })
        }))
    }
}
