//! A model as plain values: the one form that the host describes, costs and exports.

use infer_core::anomaly::{Axis, PLACE_BITS};
use infer_core::format::Kind;
use infer_core::learn::{Anchor, Belief, Pace, Run};
use infer_core::{After, Fixed, FixedTerm, FloatHead, IntegerHead, Limit, Rule, Term, Test};

use super::{Fan, Network, Windowing};
use crate::text;

#[derive(Debug, Clone, PartialEq)]
pub struct Decoded {
    pub kind: Kind,
    pub fixed: bool,
    pub fingerprint: u32,
    pub limits: Vec<Limit>,
    pub bits: BitBlock,
    /// A probit's ramps, or the sums of named classes.
    pub network: Option<Network>,
    pub body: Body,
    /// The stage whose features are the inputs of all the above, and the one that follows them.
    pub windows: Option<Windowing>,
    pub after: After,
}

/// What gives the verdict.
#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    YesNo(YesNo),
    /// With each rule's edges.
    Classes(Vec<Fan>),
    Centres(Centres),
}

/// What an anomaly model takes for normal.
#[derive(Debug, Clone, PartialEq)]
pub struct Centres {
    pub threshold: i32,
    pub count: usize,
    pub axes: Vec<Axis>,
    /// Input after input, each centre's place.
    pub places: Vec<i8>,
}

/// A model's readings, and the bits made from them: binary inputs, and then rules.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BitBlock {
    pub inputs: usize,
    /// Whether every input is a bit that is never missing.
    pub binary: bool,
    pub optional: Vec<u16>,
    /// The binary inputs that have a weight.
    pub bit_inputs: Vec<u16>,
    pub rules: Vec<Rule>,
}

/// The sums that give a yes or a no.
#[derive(Debug, Clone, PartialEq)]
pub struct YesNo {
    pub dense: Dense,
    /// Each dense term's input.
    pub term_inputs: Vec<u16>,
    /// One for each bit and rule, in units of 2^−`shift`.
    pub weights: Vec<i32>,
    /// Whether the weights take four bytes.
    pub wide: bool,
    pub shift: u8,
    pub learning: Option<Learning>,
}

/// The head and the dense terms, in the model's arithmetic.
#[derive(Debug, Clone, PartialEq)]
pub enum Dense {
    Float(FloatHead, Vec<Term>),
    Fixed(IntegerHead, Vec<FixedTerm>),
}

/// The state of a `--learnable` model.
#[derive(Debug, Clone, PartialEq)]
pub struct Learning {
    /// How many rows have changed the model.
    pub rows: u32,
    /// Files from the first release have no run, and for probit no pace.
    pub run: Option<Run>,
    pub pace: Option<Pace>,
    pub state: LearningState,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LearningState {
    Probit { drift: f32, beliefs: Vec<Belief>, anchors: Vec<Anchor> },
    Winnow { ladder: Vec<i16>, rungs: Vec<u8>, shares: [Vec<u8>; 2] },
}

impl Decoded {
    /// What the summary calls its algorithm.
    pub fn kind_name(&self) -> &'static str {
        if matches!(self.body, Body::Centres(_)) { "anomaly" } else { super::kind_name(self.kind) }
    }

    /// Whether it has state, and so depends on the order of its rows.
    pub fn is_stream(&self) -> bool {
        self.windows.is_some() || self.after != After::Nothing
    }

    /// The words of that state.
    pub fn words(&self) -> usize {
        self.windows.as_ref().map_or(0, |windowing| windowing.stage().words()) + self.after.words()
    }

    /// The readings in a row or a sample.
    pub fn readings(&self) -> usize {
        self.windows.as_ref().map_or(self.bits.inputs, |windowing| windowing.frame.channels.into())
    }

    /// The bias, where there is one, and the threshold, on the scale of the score.
    pub fn bias_and_threshold(&self) -> [f64; 2] {
        match &self.body {
            Body::YesNo(scorer) => scorer.bias_and_threshold(),
            Body::Classes(_) => [0.0; 2],
            Body::Centres(centres) => {
                [0.0, f64::from(centres.threshold) / f64::from(1 << PLACE_BITS)]
            }
        }
    }

    pub fn scorer(&self) -> Option<&YesNo> {
        if let Body::YesNo(scorer) = &self.body { Some(scorer) } else { None }
    }

    pub fn learning(&self) -> Option<&Learning> {
        self.scorer()?.learning.as_ref()
    }

    pub fn classes(&self) -> usize {
        self.network.as_ref().map_or(0, |network| network.outputs).max(2)
    }

    /// Makes the class positive above `score`, as the device shows it.
    pub fn set_threshold(&mut self, score: f32) {
        if let Body::Centres(centres) = &mut self.body {
            centres.threshold = integer_threshold(score, PLACE_BITS as u8);
        }
        let Body::YesNo(scorer) = &mut self.body else { return };
        let shift = scorer.score_shift();
        match &mut scorer.dense {
            Dense::Float(FloatHead::Probit { threshold, .. }, _) => *threshold = score,
            Dense::Float(FloatHead::Winnow(head), _) | Dense::Fixed(head, _) => {
                head.threshold = integer_threshold(score, shift)
            }
        }
    }
}

impl BitBlock {
    /// The count of bits and rules.
    pub fn count(&self) -> usize {
        self.bit_inputs.len() + self.rules.len()
    }

    /// A list of inputs as a device holds it: empty when it names them all.
    pub fn listed<'a>(&self, inputs: &'a [u16]) -> &'a [u16] {
        if inputs.len() == self.inputs { &[] } else { inputs }
    }

    pub fn tests_levels(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.test(), Some(Test::Is | Test::IsNot)))
    }
}

impl YesNo {
    /// The head of a model that sums integers.
    pub fn integer_head(&self) -> Option<IntegerHead> {
        match self.dense {
            Dense::Float(FloatHead::Probit { .. }, _) => None,
            Dense::Float(FloatHead::Winnow(head), _) | Dense::Fixed(head, _) => Some(head),
        }
    }

    /// An integer sum counts units of 2 to the minus this.
    fn score_shift(&self) -> u8 {
        if self.integer_head().is_some_and(|head| head.link.is_some()) {
            self.shift
        } else {
            Fixed::SHIFT
        }
    }

    /// The bias and the threshold, on the scale of the score.
    pub fn bias_and_threshold(&self) -> [f64; 2] {
        let head = match self.dense {
            Dense::Float(FloatHead::Probit { bias, threshold }, _) => {
                return [bias, threshold].map(text::widened);
            }
            Dense::Float(FloatHead::Winnow(head), _) | Dense::Fixed(head, _) => head,
        };
        let shift = self.score_shift();
        [head.bias, head.threshold].map(|sum| text::widened(sum as f32 / (1u32 << shift) as f32))
    }

    /// Each dense term's centre, and its weight per unit of the reading.
    pub fn slopes(&self) -> Vec<(f64, f64)> {
        let of_float = |term: &Term| (text::widened(term.centre), text::widened(term.weight));
        let of_fixed = |term: &FixedTerm| {
            let (scale, boost) = (i32::from(term.scale), i32::from(term.boost));
            let exponent = scale + boost - i32::from(FixedTerm::PRODUCT_SHIFT + Fixed::SHIFT);
            (libm::scalbn(term.centre.into(), -scale), libm::scalbn(term.weight.into(), exponent))
        };
        match &self.dense {
            Dense::Float(_, terms) => terms.iter().map(of_float).collect(),
            Dense::Fixed(_, terms) => terms.iter().map(of_fixed).collect(),
        }
    }

    /// What `bit` adds to the score.
    pub fn weight(&self, bit: usize) -> f64 {
        libm::scalbn(self.weights[bit].into(), -i32::from(self.shift))
    }
}

/// The largest sum whose score, as an `f32`, is at most `threshold`.
fn integer_threshold(threshold: f32, shift: u8) -> i32 {
    /// More than the sums that round to one `f32`.
    const SEARCHED: i32 = 256;
    let units = (1u32 << shift) as f32;
    let above = (f64::from(threshold.next_up()) * f64::from(units)).ceil() as i32;
    let mut sums = above.saturating_sub(SEARCHED)..=above;
    sums.rfind(|&sum| sum as f32 / units <= threshold).unwrap_or(i32::MIN)
}
