//! What each column means: which is the label, which are inputs, and of what kind.

mod bind;
mod clock;
mod finder;
mod ids;
mod infer;
mod kind;
pub mod label;
mod plan;
mod positions;
mod survey;
mod target;

pub use bind::{Binding, Bound};
pub use clock::{Clock, Unit};
pub use finder::Finder;
pub use ids::{IdName, id_name};
pub use infer::{Inferred, LeftOut, Surveyed};
use infer_core::Limit;
pub use plan::{Choices, Plan, Use};
pub use survey::{Survey, Tallies};
pub use target::{Form, Judge, Labels, MAX_CLASSES, Target, UNLABELLED};

/// The most levels in one category.
pub const MAX_LEVELS: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    pub target: Target,
    pub inputs: Vec<Input>,
    /// More spellings of a missing reading.
    pub missing: Vec<String>,
    /// What is done to wild readings, in the fit and on the device.
    pub limits: Vec<Limit>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub kind: InputKind,
    /// Whether the model has a rule for a missing reading.
    pub optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum InputKind {
    Number,
    Bit,
    /// The levels, in the order of their codes.
    Category(Vec<String>),
}

impl Input {
    /// A reading as a file would spell it.
    pub fn spell(&self, reading: f32) -> String {
        match &self.kind {
            _ if reading.is_nan() => "(blank)".into(),
            InputKind::Category(levels) => {
                levels.get(reading as usize).cloned().unwrap_or("(other)".into())
            }
            _ => crate::text::exact(reading),
        }
    }
}

impl InputKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Bit => "bit",
            Self::Category(_) => "category",
        }
    }

    pub fn levels(&self) -> &[String] {
        if let Self::Category(levels) = self { levels } else { &[] }
    }
}

impl Schema {
    pub fn new(target: Target, inputs: Vec<Input>) -> Self {
        Self { target, inputs, missing: Vec::new(), limits: Vec::new() }
    }

    /// The names that a header should hold.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.inputs.iter().map(|input| &input.name).chain([&self.target.column]).cloned()
    }

    /// Whether every input is a bit that is never missing.
    pub fn is_binary(&self) -> bool {
        self.inputs.iter().all(|input| input.kind == InputKind::Bit && !input.optional)
    }
}
