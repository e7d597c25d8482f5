//! A model's windows as plain values.

use infer_core::storage::Native;
use infer_core::window::{Feature, Frame, Op, Step, Windows};
use infer_core::{Limit, Scale};

#[derive(Debug, Clone, PartialEq)]
pub struct Windowing {
    pub frame: Frame,
    /// The channels that may be missing, and the codes that mean so.
    pub optional: Vec<u16>,
    pub limits: Vec<Limit>,
    pub scales: Vec<Scale>,
    pub ops: Vec<Op>,
    pub features: Vec<Feature>,
}

/// An op, and what the ones before it have made of its value.
#[derive(Debug, Clone, Copy)]
pub struct Traced {
    pub op: Op,
    pub source: Scale,
    /// It runs once in 2 to this power of samples.
    pub level: u8,
}

impl Windowing {
    pub fn stage(&self) -> Windows<'_, Native<0>> {
        Windows::new(
            self.frame,
            &self.optional,
            &self.limits,
            &self.scales,
            &self.ops,
            &self.features,
        )
    }

    /// In samples.
    pub fn window(&self) -> usize {
        usize::from(self.frame.block) * usize::from(self.frame.blocks)
    }

    pub fn hop(&self) -> usize {
        usize::from(self.frame.block) * usize::from(self.frame.hop)
    }

    pub fn traced(&self) -> Vec<Traced> {
        let (mut source, mut reached) = (Scale::new(0, 0, 0, 0), 0);
        let trace = |&op: &Op| {
            if let Step::Channel { scale } | Step::Magnitude { scale } = op.step() {
                (source, reached) =
                    (self.scales.get(usize::from(scale)).copied().unwrap_or(source), 0);
            }
            let traced = Traced { op, source, level: reached };
            if let Step::Decimate { level, .. } = op.step() {
                reached = level;
            }
            traced
        };
        self.ops.iter().map(trace).collect()
    }

    /// The op that each feature reads. `None` if one reads none.
    pub fn origins(&self) -> Option<Vec<Traced>> {
        let traced = self.traced();
        let origin = |feature: &Feature| {
            traced.iter().find(|traced| traced.op.word() == feature.word()).copied()
        };
        self.features.iter().map(origin).collect()
    }
}
