//! Keeps a run of one class's labels from undoing what the model knows of the other.

use crate::format::record;

record! {
    /// The current run of like labels, and how each class's rows move the doubt. A rare class is
    /// often missed, so by one rate for both a run of it would look like drift.
    pub struct Run {
        /// Its label, 0 or 1.
        pub label: u8,
        /// Its rows so far, which stop counting at 255.
        pub rows: u8,
        /// How hard its steps have pulled, in 16ths of a full step.
        pub pulled: u8,
        /// Counts rows of any label, and wraps.
        pub tick: u8,
        /// A trace of the last row that counted. One that leaves the same is no news.
        pub trace: u32,
        /// What a mistake on a negative row adds to the doubt.
        pub negative_rise: u32,
        /// What a right answer there takes from it.
        pub negative_fall: u32,
        /// The same for a positive row.
        pub positive_rise: u32,
        /// The same for a positive row.
        pub positive_fall: u32,
    }
}

/// How a row may move the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Licence {
    Free,
    /// Only in a way that leaves the other class where it is.
    Anchored,
    None,
}

impl Run {
    /// After so many like labels, nothing more is known of the other class, and learning stops.
    const MOST_ROWS: u8 = 96;
    /// A run pulls freely by this much, which lets the bias follow a shift.
    const FREE_PULL: u8 = 2 * Self::FULL_STEP;
    pub(super) const FULL_STEP: u8 = 16;

    /// Before any label. The other class has not been seen, so the first run has no free steps.
    pub const fn first(negative: [u32; 2], positive: [u32; 2]) -> Self {
        let ([negative_rise, negative_fall], [positive_rise, positive_fall]) = (negative, positive);
        Self {
            label: 2,
            rows: 0,
            pulled: u8::MAX,
            tick: 0,
            trace: u32::MAX,
            negative_rise,
            negative_fall,
            positive_rise,
            positive_fall,
        }
    }

    /// The doubt's rise and fall for a row with this label.
    #[inline(always)]
    pub(super) fn evidence(&self, label: bool) -> [u32; 2] {
        match label {
            false => [self.negative_rise, self.negative_fall],
            true => [self.positive_rise, self.positive_fall],
        }
    }

    /// Takes note of a label.
    #[inline(always)]
    pub(super) fn admit(&mut self, label: bool) -> Licence {
        if self.label == u8::from(!label) {
            (self.rows, self.pulled, self.trace) = (0, 0, u32::MAX);
        }
        self.label = label.into();
        self.tick = self.tick.wrapping_add(1);
        self.rows = self.rows.saturating_add(1);
        match (self.rows, self.pulled) {
            (..=Self::MOST_ROWS, ..Self::FREE_PULL) => Licence::Free,
            (..=Self::MOST_ROWS, _) => Licence::Anchored,
            _ => Licence::None,
        }
    }

    /// Whether rows of this run still say something of their class.
    #[inline(always)]
    pub(super) fn is_short(self) -> bool {
        self.rows <= Self::MOST_ROWS
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, pull: u8) {
        self.pulled = self.pulled.saturating_add(pull);
    }
}
