//! Terms of the raw readings, and the matrices that the fits work on.

mod base;
pub mod cuts;
mod kernels;
mod matrix;
mod slope;

use std::hash::{Hash, Hasher};

pub use base::{THERMOMETER, input_terms, probit_terms, textbook_terms, thermometer, winnow_terms};
use infer_core::Test;
pub use matrix::{ActiveRows, Design};
pub use slope::slope;

use crate::table::{Bits, Frame};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Condition {
    pub input: usize,
    pub test: Test,
    /// Never NaN or −0.
    pub cut: f32,
}

impl Eq for Condition {}

impl Hash for Condition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.input, self.test, self.cut.to_bits()).hash(state);
    }
}

impl Condition {
    pub fn new(input: usize, test: Test, cut: f32) -> Self {
        Self { input, test, cut: cut + 0.0 }
    }

    /// The condition that holds for every other reading that is present.
    pub fn opposite(self) -> Option<Self> {
        let test = match self.test {
            Test::Above => Test::AtMost,
            Test::AtMost => Test::Above,
            Test::Is => Test::IsNot,
            Test::IsNot => Test::Is,
            Test::Missing => return None,
        };
        Some(Self { test, ..self })
    }

    /// A vectorised twin of `infer_core::Rule::holds`; a property test holds the two equal.
    pub fn rows(self, frame: &Frame) -> Bits {
        let Self { input, cut, .. } = self;
        match self.test {
            Test::Above => frame.rows_where(input, |x| x > cut),
            Test::AtMost => frame.rows_where(input, |x| x <= cut),
            Test::Is => frame.rows_where(input, |x| x == cut),
            Test::IsNot => frame.rows_where(input, |x| x != cut && !x.is_nan()),
            Test::Missing => frame.rows_where(input, f32::is_nan),
        }
    }
}

/// The rows in which all `conditions` hold.
pub fn rule_rows(conditions: &[Condition], frame: &Frame) -> Bits {
    conditions
        .iter()
        .fold(Bits::all(frame.rows), |rows, condition| rows.and(&condition.rows(frame)))
}

/// Something that a model can give a weight.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// `(reading - centre) * scale`, or 0 for a missing reading.
    Slope { input: usize, centre: f32, scale: f64 },
    /// A binary input, as it is.
    Bit(usize),
    /// 1 where every condition holds.
    Rule(Vec<Condition>),
}

impl Term {
    pub fn when(input: usize, test: Test, cut: f32) -> Self {
        Self::Rule(vec![Condition::new(input, test, cut)])
    }

    /// The first input that it reads.
    pub fn input(&self) -> usize {
        match self {
            Self::Slope { input, .. } | Self::Bit(input) => *input,
            Self::Rule(conditions) => conditions[0].input,
        }
    }

    /// None, unless it is a rule.
    pub fn conditions(&self) -> &[Condition] {
        if let Self::Rule(conditions) = self { conditions } else { &[] }
    }

    pub fn centre(&self) -> f32 {
        if let Self::Slope { centre, .. } = self { *centre } else { 0.0 }
    }

    /// What a fitted weight is multiplied by to be in the column's own units.
    pub fn scale(&self) -> f64 {
        if let Self::Slope { scale, .. } = self { *scale } else { 1.0 }
    }
}
