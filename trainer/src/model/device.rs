//! `infer-core` on the host: every prediction that the trainer shows goes through here.

use infer_core::storage::Encoded;
use infer_core::{Features, FixedModel, InputError, LoadError, Model, Outcome, Reason};

use crate::table::{Bits, Cells, Column, Frame};

#[derive(Debug, Clone, Copy)]
pub enum Device<'a> {
    Float(Model<'a>),
    Fixed(FixedModel<'a>),
}

/// One row, in whichever form is cheapest to make.
#[derive(Debug, Clone, Copy)]
pub enum Readings<'a> {
    Floats(&'a [f32]),
    Words(&'a [u32]),
    Set(&'a [u16]),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    pub class: u8,
    pub score: f32,
    /// Of the positive class, or of the best of named classes.
    pub probability: Option<f32>,
}

impl Answer {
    #[inline]
    pub fn chance_of(&self, class: u8) -> f32 {
        self.probability.map_or(1.0, |positive| if class == 1 { positive } else { 1.0 - positive })
    }
}

/// Evaluates `$body` with `$model` as the model in its own arithmetic.
#[macro_export]
#[doc(hidden)]
macro_rules! on_model {
    ($device:expr, $model:ident => $body:expr) => {
        match $device {
            $crate::model::Device::Float($model) => $body,
            $crate::model::Device::Fixed($model) => $body,
        }
    };
}

/// Evaluates `$body` with `$row` as the `infer_core::Row` that `$readings` holds.
#[macro_export]
#[doc(hidden)]
macro_rules! on_row {
    ($readings:expr, $row:ident => $body:expr) => {
        match $readings {
            $crate::model::Readings::Floats($row) => $body,
            $crate::model::Readings::Words(words) => {
                let $row = &infer_core::Packed(words);
                $body
            }
            $crate::model::Readings::Set(set) => {
                let $row = &infer_core::SetBits(set);
                $body
            }
        }
    };
}

impl<'a> Device<'a> {
    pub fn load(file: &'a [u8]) -> Result<Self, LoadError> {
        match Model::load(file) {
            Err(LoadError::WrongArithmetic) => FixedModel::load(file).map(Self::Fixed),
            other => other.map(Self::Float),
        }
    }

    pub fn features(&self) -> Features<'a, Encoded> {
        on_model!(self, model => model.features)
    }

    pub fn digest(&self) -> u32 {
        on_model!(self, model => model.digest())
    }

    #[inline]
    pub fn predict(&self, readings: Readings) -> Result<Answer, InputError> {
        let (positive, score, probability) =
            on_model!(self, model => on_row!(readings, row => model.predict_row(row)?.parts()));
        Ok(Answer { class: positive.into(), score, probability: Some(probability) })
    }

    pub fn reasons<const K: usize>(&self, readings: Readings) -> Result<Vec<Reason>, InputError> {
        Ok(
            on_model!(self, model => on_row!(readings, row => model.reasons_row::<K>(row)?.to_vec())),
        )
    }

    /// For each weighted bit, the share of rows that set it, in ten-thousandths.
    pub fn shares(&self, frame: &Frame, row_weights: &[f32]) -> Vec<u16> {
        let features = self.features();
        let mut sums = vec![0.0; features.bits + features.rules.len()];
        if !sums.is_empty() {
            self.each_row(frame, &Bits::all(frame.rows), |at, readings| {
                on_row!(readings, row => features.each_active(row, |bit| sums[bit] += f64::from(row_weights[at].abs())));
            });
        }
        let total: f64 = row_weights.iter().map(|weight| f64::from(weight.abs())).sum();
        sums.iter().map(|sum| (1e4 * sum / total).round() as u16).collect()
    }

    /// Calls `visit` with the answer for each chosen row of `frame`.
    pub fn each_answer(
        &self,
        frame: &Frame,
        chosen: &Bits,
        mut visit: impl FnMut(usize, Result<&Answer, InputError>),
    ) {
        self.each_row(frame, chosen, |row, readings| {
            visit(row, self.predict(readings).as_ref().map_err(|error| *error))
        });
    }

    /// Calls `visit` with each chosen row of `frame`.
    pub fn each_row(&self, frame: &Frame, chosen: &Bits, mut visit: impl FnMut(usize, Readings)) {
        let (features, inputs) = (self.features(), frame.inputs);
        match &frame.cells {
            Cells::Sparse(rows, _) if features.binary => {
                let mut set = Vec::new();
                for row in chosen.rows() {
                    set.clear();
                    set.extend(rows.line(row).0.iter().map(|&input| input as u16));
                    visit(row, Readings::Set(&set));
                }
            }
            Cells::Sparse(rows, _) => {
                let mut floats = vec![0.0; inputs];
                for row in chosen.rows() {
                    rows.entries(row).for_each(|(input, x)| floats[input] = x);
                    visit(row, Readings::Floats(&floats));
                    rows.entries(row).for_each(|(input, _)| floats[input] = 0.0);
                }
            }
            Cells::Columns(columns) => {
                match columns.iter().map(Column::bits).collect::<Option<Vec<&Bits>>>() {
                    Some(bits) if features.binary => {
                        let (words, width) =
                            (crate::table::packed_rows(&bits, frame.rows), inputs.div_ceil(32));
                        chosen.rows().for_each(|row| {
                            visit(row, Readings::Words(&words[row * width..][..width]))
                        });
                    }
                    _ => each_float_row(columns, frame.rows, chosen, visit),
                }
            }
        }
    }
}

fn each_float_row(
    columns: &[Column],
    rows: usize,
    chosen: &Bits,
    mut visit: impl FnMut(usize, Readings),
) {
    let width = columns.len();
    let mut tile = vec![0.0; rows.min(64) * width];
    for (start, &word) in (0..rows).step_by(64).zip(&chosen.0).filter(|(_, word)| **word != 0) {
        for (input, column) in columns.iter().enumerate() {
            let slots = tile.chunks_exact_mut(width).map(|row| &mut row[input]);
            match column {
                Column::Numbers(values) => {
                    slots.zip(&values[start..]).for_each(|(slot, &x)| *slot = x)
                }
                Column::Bits(_) => {
                    slots.zip(start..rows).for_each(|(slot, row)| *slot = column.get(row))
                }
            }
        }
        crate::table::ones(word)
            .for_each(|row| visit(start + row, Readings::Floats(&tile[row * width..][..width])));
    }
}
