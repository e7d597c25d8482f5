//! The ops that compute some chosen features, with the work that they share done once.

use infer_core::window::{Feature, Frame, HEADER_WORDS, MAX_FEATURES, Measure, Op, Step};

use super::bank::{Bank, Candidate, FLOOR_SHARE};
use super::sources::Source;
use crate::model::Windowing;
use crate::schema::{Form, Schema};

/// The step whose word a candidate reads, unless that is its source's own.
pub fn step(candidate: &Candidate) -> Option<Step> {
    match (candidate.tone, candidate.measure) {
        (Some(tone), _) => Some(Step::Resonate { gain: tone.gain, shift: tone.shift }),
        (_, Measure::Last) => None,
        (_, Measure::Min) => Some(Step::Min),
        (_, Measure::Max) => Some(Step::Max),
        _ => Some(Step::Sum),
    }
}

pub fn source_step(source: Source, scale: u8) -> Step {
    if source.scale.more > 0 { Step::Magnitude { scale } } else { Step::Channel { scale } }
}

/// The bits to drop from the sums of some candidates that read one word.
fn shift(alike: &[&Candidate], frame: Frame, form: Form) -> u8 {
    let most = match alike[0].measure {
        // A mean never leaves its source's range, and a new energy may be some times the highest.
        Measure::Mean => f64::from(frame.block) * f64::from(frame.blocks) * f64::from(i16::MAX),
        Measure::Energy => {
            alike.iter().fold(0.0, |peak: f64, candidate| peak.max(candidate.peak))
                * if form == Form::Anomaly { 16.0 } else { 2.0 }
        }
        _ => 0.0,
    };
    (0..24).find(|shift| most <= f64::from(i16::MAX) * f64::from(1 << shift)).unwrap_or(24)
}

struct Program {
    ops: Vec<Op>,
    words: usize,
}

impl Program {
    /// Returns the step's word.
    fn push(&mut self, step: Step) -> Option<u8> {
        let word = u8::try_from(self.words).ok().filter(|_| self.ops.len() < u8::MAX.into())?;
        self.ops.push(Op::new(word, step));
        self.words += step.words();
        Some(word)
    }

    /// Has each decimation since `first` pass over all that follows it.
    fn end_source(&mut self, first: usize) {
        for (skip, op) in (0..).zip(self.ops[first..].iter_mut().rev()) {
            if let Step::Decimate { by, level, .. } = op.step() {
                *op = Op::new(op.word() as u8, Step::Decimate { by, level, skip });
            }
        }
    }
}

/// `None` if they are more than the format holds.
pub fn build(
    schema: &Schema,
    sources: &[Source],
    bank: &Bank,
    chosen: &[usize],
) -> Option<Windowing> {
    let mut chosen: Vec<&Candidate> = chosen.iter().map(|&at| &bank.candidates[at]).collect();
    chosen.sort_by_key(|candidate| {
        (candidate.source, candidate.tone, candidate.measure, candidate.span)
    });
    let (mut program, mut scales, mut features) =
        (Program { ops: Vec::new(), words: HEADER_WORDS }, Vec::new(), Vec::new());
    for of_source in chosen.chunk_by(|a, b| a.source == b.source) {
        let (source, first, mut reached) = (sources[of_source[0].source], program.ops.len(), 0);
        let own_word = program.push(source_step(source, scales.len() as u8))?;
        scales.push(source.scale);
        for alike in of_source.chunk_by(|a, b| (a.tone, a.measure) == (b.tone, b.measure)) {
            if let Some(level) =
                alike[0].tone.map(|tone| tone.level).filter(|&level| level > reached)
            {
                program.push(Step::Decimate { by: level - reached, level, skip: 0 })?;
                reached = level;
            }
            let word = step(alike[0]).map_or(Some(own_word), |step| program.push(step))?;
            let shift = shift(alike, bank.frame, schema.target.form);
            for candidate in alike {
                let floor =
                    libm::scalbn(candidate.mean / FLOOR_SHARE, -i32::from(shift)).round().max(1.0);
                features.push(Feature::new(
                    word,
                    candidate.measure,
                    candidate.span,
                    shift,
                    floor as u8,
                ));
            }
        }
        program.end_source(first);
    }
    let channels = schema.inputs.len() as u16;
    (features.len() <= MAX_FEATURES).then(|| Windowing {
        frame: Frame { channels, slots: program.words as u16, ..bank.frame },
        optional: (0..channels)
            .filter(|&channel| schema.inputs[usize::from(channel)].optional)
            .collect(),
        limits: schema.limits.clone(),
        scales,
        ops: program.ops,
        features,
    })
}
