//! The state from which a device goes on learning.

use infer_core::format::Head;
use infer_core::learn::{Anchor, Belief, Pace, RUNGS, Run};

use super::draft::Slope;
use super::{Learning, LearningState, Mistakes, Stats};

/// The log of the factor between rungs, far from zero.
const RATE: f64 = 0.035;
/// Winnow learns from a row until its z is this far on the right side.
const MARGIN: f64 = 1.0;
/// The log-odds at which a model is taken to be stale; chance seldom gets there in a million rows.
const EVIDENCE: f64 = 8.0;
/// About the most that one of Winnow's steps may move a row's z.
const MOST_STEP: f64 = 1.0;
/// The variance that each of probit's standardised weights gains per row, with up to 16 terms.
/// More follows a change sooner, and wanders further without one.
const DRIFT: f64 = 3e-5;

/// How the device's doubt rises with a mistake and falls with a right answer: the log-odds of a
/// clearly worse share of mistakes against the usual one, where `Pace::STALE` stands for
/// `EVIDENCE`.
fn evidence(mistakes: f64) -> [u32; 2] {
    let usual = mistakes.clamp(0.005, 0.5);
    let worse = usual + (usual / 4.0).max(0.02);
    [worse / usual, (1.0 - usual) / (1.0 - worse)]
        .map(|odds| (libm::log(odds) / EVIDENCE * f64::from(Pace::STALE)) as u32)
}

fn pace(mistakes: Mistakes) -> Pace {
    let [rise, fall] = evidence(mistakes.in_all);
    Pace { doubt: 0, rise, fall, margin: i32::MAX, stride_bits: 0 }
}

fn first_run(mistakes: Mistakes) -> Option<Run> {
    let [negative, positive] = mistakes.by_class.map(evidence);
    Some(Run::first(negative, positive))
}

/// The weights that Winnow climbs through on the device: even steps near zero, and even factors
/// far from it.
pub struct Ladder {
    size: f64,
    pub shift: u8,
}

impl Ladder {
    const MIDDLE: f64 = (RUNGS / 2) as f64;

    pub fn new(weights: &[f64], bias: f64) -> Self {
        let largest = weights.iter().chain([&bias]).fold(4.0, |top: f64, w| top.max(w.abs()));
        // The top rung leaves room for any one bit to decide the class.
        let top = 1.5 * largest;
        // Any set of bits, all on the top rung, must sum within an i32.
        let most = f64::from(i16::MAX).min(f64::from(i32::MAX) / (weights.len() + 2) as f64);
        let shift = (libm::frexp(most / top).1 - 1).clamp(0, Head::MAX_SHIFT.into());
        Self { size: top / libm::sinh(Self::MIDDLE * RATE), shift: shift as u8 }
    }

    fn rung(&self, weight: f64) -> u8 {
        (Self::MIDDLE + libm::asinh(weight / self.size) / RATE).round() as u8
    }

    fn weight(&self, rung: u8) -> i16 {
        let exact = self.size * libm::sinh((f64::from(rung) - Self::MIDDLE) * RATE);
        libm::scalbn(exact, self.shift.into()).round() as i16
    }

    /// The stored weight that is nearest to `weight`.
    pub fn nearest(&self, weight: f64) -> i32 {
        self.weight(self.rung(weight)).into()
    }

    /// The distance between the rungs around `weight`.
    fn gap(&self, weight: f64) -> f64 {
        RATE * libm::hypot(self.size, weight)
    }
}

pub fn winnow(ladder: &Ladder, weights: &[f64], bias: f64, stats: Stats) -> Learning {
    let gaps: f64 = weights.iter().map(|&weight| ladder.gap(weight)).sum();
    let step = stats.set_bits * gaps / weights.len().max(1) as f64 + ladder.gap(bias);
    let pace = Pace {
        margin: libm::scalbn(MARGIN, ladder.shift.into()) as i32,
        stride_bits: libm::log2(step / MOST_STEP).ceil().clamp(0.0, 16.0) as u32,
        ..pace(stats.mistakes)
    };
    let state = LearningState::Winnow {
        shares: [(); 2].map(|()| vec![0; weights.len()]),
        ladder: (0..RUNGS as u8).map(|rung| ladder.weight(rung)).collect(),
        rungs: weights.iter().chain([&bias]).map(|&weight| ladder.rung(weight)).collect(),
    };
    Learning { rows: 0, run: first_run(stats.mistakes), pace: Some(pace), state }
}

/// Gives each of probit's weights a variance, and the drift that keeps it from closing up.
pub fn probit(slopes: &[Slope], bits: usize, stats: Stats) -> Learning {
    let drift = DRIFT * (17.0 / (slopes.len() + bits + 1).max(17) as f64).powi(2);
    let variance = (drift / 0.25).sqrt() as f32;
    let scales = slopes.iter().map(|slope| slope.scale).chain(std::iter::repeat_n(1.0, bits + 1));
    let beliefs = scales.map(|scale| Belief { variance, scale: (scale as f32).min(f32::MAX) });
    let anchors = vec![Anchor { negative: 0.0, positive: 0.0 }; slopes.len() + bits + 1];
    let state = LearningState::Probit { drift: drift as f32, beliefs: beliefs.collect(), anchors };
    Learning { rows: 0, run: first_run(stats.mistakes), pace: Some(pace(stats.mistakes)), state }
}
