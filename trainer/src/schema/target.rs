//! What a model predicts.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Target {
    pub column: String,
    /// As the training file spelt them. A class's id is its place here, so that for a yes or a
    /// no the negative one is first.
    pub classes: Vec<String>,
    /// Whether every value but the positive one is negative.
    pub against_rest: bool,
    /// How many inputs came before it in the training file.
    pub position: usize,
}

impl Target {
    pub fn yes_no(column: &str, negative: &str, positive: &str) -> Self {
        let classes = vec![negative.into(), positive.into()];
        Self { column: column.into(), classes, against_rest: false, position: 0 }
    }

    /// The negative and the positive class.
    pub fn sides(&self) -> [&str; 2] {
        [&self.classes[0], &self.classes[1]]
    }
}
