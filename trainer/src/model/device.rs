//! `infer-core` on the host: every prediction that the trainer shows goes through here.

use infer_core::format::{Sections, tag};
use infer_core::storage::Encoded;
use infer_core::{
    Alarmed, AnomalyModel, AnomalyVerdict, ClassModel, ClassVerdict, Features, FixedModel,
    FixedVerdict, InputError, Level, LoadError, Model, Reason, Stages, Verdict,
};

use crate::schema::MAX_CLASSES;
use crate::table::{Bits, Cells, Column, Frame};

#[derive(Debug, Clone, Copy)]
pub enum Device<'a> {
    Float(Model<'a>),
    Fixed(FixedModel<'a>),
    Classes(ClassModel<'a, MAX_CLASSES>),
    Anomaly(AnomalyModel<'a>),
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
    /// Of each named class.
    pub chances: Vec<f32>,
    /// What an alarm follows, and whether one starts here.
    pub level: i32,
    pub alarm: bool,
}

impl From<ClassVerdict<MAX_CLASSES>> for Answer {
    fn from(verdict: ClassVerdict<MAX_CLASSES>) -> Self {
        let (class, chances) = (verdict.index(), Vec::from_iter(verdict.probabilities()));
        Self {
            class: class as u8,
            score: verdict.score(),
            probability: Some(chances[class]),
            chances,
            level: 0,
            alarm: false,
        }
    }
}

impl From<Verdict> for Answer {
    #[inline]
    fn from(verdict: Verdict) -> Self {
        Self::yes_no(verdict)
    }
}

impl From<FixedVerdict> for Answer {
    #[inline]
    fn from(verdict: FixedVerdict) -> Self {
        Self::yes_no(verdict)
    }
}

impl From<AnomalyVerdict> for Answer {
    #[inline]
    fn from(verdict: AnomalyVerdict) -> Self {
        Self { probability: None, ..Self::yes_no(verdict) }
    }
}

impl<V: Copy + Into<Self>> From<Alarmed<V>> for Answer {
    #[inline]
    fn from(verdict: Alarmed<V>) -> Self {
        Self { alarm: verdict.alarm(), ..(*verdict).into() }
    }
}

impl Answer {
    #[inline]
    fn yes_no(verdict: impl Level) -> Self {
        let (positive, score, probability) = verdict.parts();
        Self {
            class: positive.into(),
            score,
            probability: Some(probability),
            chances: Vec::new(),
            level: verdict.level(),
            alarm: false,
        }
    }

    #[inline]
    pub fn chance_of(&self, class: u8) -> f32 {
        let of_side = |positive: f32| if class == 1 { positive } else { 1.0 - positive };
        self.chances
            .get(usize::from(class))
            .copied()
            .or(self.probability.map(of_side))
            .unwrap_or(1.0)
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
            $crate::model::Device::Classes($model) => $body,
            $crate::model::Device::Anomaly($model) => $body,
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
    /// The classifier alone, without any windows before it or stage after it.
    pub fn load(file: &'a [u8]) -> Result<Self, LoadError> {
        let sections = Sections::find(file, None)?;
        match sections.head.fixed {
            _ if sections.has(tag::CLASSES) => {
                sections.load_beside(Stages::TAGS).map(Self::Classes)
            }
            _ if sections.has(tag::CENTRES) => {
                sections.load_beside(Stages::TAGS).map(Self::Anomaly)
            }
            true => sections.load_beside(Stages::TAGS).map(Self::Fixed),
            false => sections.load_beside(Stages::TAGS).map(Self::Float),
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
        Ok(on_model!(self, model => on_row!(readings, row => model.predict_row(row)?.into())))
    }

    pub fn reasons<const K: usize>(&self, readings: Readings) -> Result<Vec<Reason>, InputError> {
        let reasons =
            on_model!(self, model => on_row!(readings, row => model.reasons_row::<K>(row)));
        Ok(reasons?.to_vec())
    }

    /// For each weighted bit, the share of rows that set it, in ten-thousandths.
    pub fn shares(&self, frame: &Frame, row_weights: &[f32]) -> Vec<u16> {
        let features = self.features();
        let mut sums = vec![0.0; features.bits + features.rules.len()];
        if !sums.is_empty() {
            self.each_row(frame, &Bits::all(frame.rows), |at, readings| {
                let add = |bit: usize| sums[bit] += f64::from(row_weights[at].abs());
                on_row!(readings, row => features.each_active(row, add));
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
    pub fn each_row(&self, frame: &Frame, chosen: &Bits, visit: impl FnMut(usize, Readings)) {
        self.each_row_as(false, frame, chosen, visit);
    }

    /// The same, where `floats` rules the other forms out.
    pub fn each_row_as(
        &self,
        floats: bool,
        frame: &Frame,
        chosen: &Bits,
        mut visit: impl FnMut(usize, Readings),
    ) {
        let (is_binary, inputs) = (!floats && self.features().binary, frame.inputs);
        match &frame.cells {
            Cells::Sparse(rows, _) if is_binary => {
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
                    Some(bits) if is_binary => {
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
    /// Rows that are a power of two apart would evict each other from the cache.
    const PADDING: usize = 16;
    let (width, stride) = (columns.len(), columns.len() + PADDING);
    let mut tile = vec![0.0; rows.min(64) * stride];
    for (start, &word) in (0..rows).step_by(64).zip(&chosen.0).filter(|(_, word)| **word != 0) {
        for (input, column) in columns.iter().enumerate() {
            let slots = tile.chunks_exact_mut(stride).map(|row| &mut row[input]);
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
            .for_each(|row| visit(start + row, Readings::Floats(&tile[row * stride..][..width])));
    }
}
