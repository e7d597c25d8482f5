//! Learning on the device, in a copy of the model's own bytes.

mod balance;
mod online;
mod pace;
mod probit;
mod shares;
mod winnow;

use core::marker::PhantomData;
use core::ops::Range;

pub use balance::Run;
pub use online::OnlineWinnow;
pub use pace::Pace;
pub use probit::{Anchor, Belief, pull};
pub use winnow::RUNGS;

use crate::format::{self, Head, Kind, Record, Sections, tag};
use crate::storage::Encoded;
use crate::{
    Arithmetic, Features, Float, InputError, Limit, Limited, Limits, LoadError, Outcome, Ramped,
    Row, Rule, Scorer, YesNoModel,
};

/// What one labelled row did to the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Lesson {
    /// The weights moved.
    Learned,
    /// The row called for no step: the model makes no more mistakes than when it was fitted, or
    /// was right by a safe margin, or has seen only this class for too long.
    Known,
    /// A reading lay over ten standard deviations from its centre, so probit left the row out.
    Wild,
}

/// A model that follows labelled rows. It owns or borrows a buffer that holds a `model.bin`
/// fitted with `--learnable`, and needs no other memory.
///
/// The threshold keeps its value while the weights move, so a false-alarm or recall guarantee
/// lapses with the first row learned. So does the calibration of Winnow's probability.
///
/// ```
/// # fn main() -> Result<(), Box<dyn core::error::Error>> {
/// # const BYTES: [u8; 88] = *include_bytes!("../../examples/model.bin");
/// let mut learner: infer_core::Learner<_> = infer_core::Learner::new(BYTES)?;
/// learner.learn(&[71.5, 1480.0], true)?;
/// let verdict = learner.predict(&[70.0, 1500.0])?;
/// let model_bin: &[u8] = learner.save();
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Learner<B, A = Float> {
    buffer: B,
    length: usize,
    head: Head,
    /// Where the scorer's sections lie, by tag.
    spans: [Range<usize>; tag::LIMITS as usize + 1],
    state: Range<usize>,
    self_test: Range<usize>,
    balance: Range<usize>,
    arithmetic: PhantomData<A>,
}

/// The most that each of `count` weights may weigh.
fn share_of_range(count: usize) -> i32 {
    i32::MAX / (count as i32).max(1)
}

/// A learnable model, split into what learning reads and what it writes.
struct Parts<'a> {
    features: Features<'a, Encoded>,
    term_inputs: &'a [[u8; 2]],
    terms: &'a mut [[u8; 8]],
    weights: &'a mut [u8],
    rows_learned: u32,
    /// The learning section, after that count.
    state: &'a mut [u8],
    /// Empty in a file from the first release, which then learns without it.
    balance: &'a mut [u8],
    bias: &'a mut u32,
    shift: u8,
}

impl<B: AsRef<[u8]> + AsMut<[u8]>, A: Arithmetic> Learner<B, A> {
    /// Takes over a buffer that starts with a model file, to teach its primary model.
    ///
    /// # Errors
    /// As [`Model::load`](crate::Model::load), and [`LoadError::NotLearnable`].
    pub fn new(buffer: B) -> Result<Self, LoadError> {
        let sections = Sections::find(buffer.as_ref(), None)?;
        let model = match sections.load::<Limited<Scorer<A, Encoded>, Encoded>>() {
            Err(LoadError::WrongType) => return Err(LoadError::NotLearnable),
            model => model?,
        };
        let head = sections.head;
        let bits = model.features.bits + model.features.rules.len();
        let state =
            sections.payload(tag::LEARNING).get(u32::BYTES..).ok_or(LoadError::NotLearnable)?;
        // While each weight keeps to its share of the range, no steps can make a sum overflow.
        let is_winnow = head.kind == Kind::Winnow;
        let most = share_of_range(bits + usize::from(is_winnow)).unsigned_abs();
        let is_light = |weight: i32| weight.unsigned_abs() <= most;
        let balance = sections.payload(tag::BALANCE);
        let sound = match head.kind {
            Kind::Winnow => {
                !sections.has(tag::WIDE_WEIGHTS)
                    && is_light(head.bias as i32)
                    && winnow::is_sound(state, balance, bits, is_light)
            }
            Kind::Probit if A::FIXED => return Err(LoadError::NotLearnable),
            Kind::Probit => {
                !sections.has(tag::NARROW_WEIGHTS)
                    && probit::is_sound(state, balance, model.terms.len() + bits)
            }
        };
        if !sound || !(0..bits).all(|bit| is_light(model.weights.get(bit))) {
            return Err(LoadError::Malformed);
        }
        Ok(Self {
            length: sections.file.len(),
            head,
            spans: core::array::from_fn(|tag| sections.span(tag as u8)),
            state: sections.span(tag::LEARNING),
            self_test: sections.span(tag::SELF_TEST),
            balance: sections.span(tag::BALANCE),
            buffer,
            arithmetic: PhantomData,
        })
    }

    /// The model as it now stands. It is `None` only if the buffer's `AsRef` changes its answer.
    pub fn model(&self) -> Option<YesNoModel<'_, A>> {
        let payload = |tag| self.buffer.as_ref().get(self.span(tag)).unwrap_or(&[]);
        let limits = format::table::<Limit>(payload(tag::LIMITS))?;
        Some(Limited::new(limits, Ramped::new(Scorer::view(&self.head, payload)?, &[])))
    }

    /// Classifies raw readings with the model as it now stands.
    ///
    /// # Errors
    /// As [`Scorer::predict`].
    pub fn predict(&self, readings: &[f32]) -> Result<A::Verdict, InputError> {
        self.model().ok_or(InputError::Corrupted)?.predict(readings)
    }

    /// Moves the weights towards `label` for these readings. Each step is bounded.
    ///
    /// # Errors
    /// As [`Scorer::predict`]; the model is then unchanged.
    pub fn learn(&mut self, readings: &[f32], label: bool) -> Result<Lesson, InputError> {
        self.learn_row(readings, label)
    }

    /// [`Learner::learn`] for any form of [`Row`].
    ///
    /// # Errors
    /// As [`Scorer::predict`]; the model is then unchanged.
    pub fn learn_row<R: Row + ?Sized>(
        &mut self,
        row: &R,
        label: bool,
    ) -> Result<Lesson, InputError> {
        let model = self.model().ok_or(InputError::Corrupted)?;
        let bits = model.features.bits;
        let lesson = if A::FIXED || self.head.kind == Kind::Winnow {
            row.fits(model.features.inputs, model.features.binary)?;
            let sum = {
                let row = model.limits.on(row);
                model.features.check(&row)?;
                model.weight_sum(self.head.bias as i32, &row)
            };
            let (parts, limits) = self.parts(bits).ok_or(InputError::Corrupted)?;
            winnow::learn(parts, &limits.on(row), sum, label)
        } else {
            let score = model.predict_row(row)?.score();
            let (parts, limits) = self.parts(bits).ok_or(InputError::Corrupted)?;
            probit::learn(parts, &limits.on(row), score, label)
        };
        if let (Lesson::Learned, Some((count, _))) = (lesson, self.section()) {
            *count = u32::from_le_bytes(*count).saturating_add(1).to_le_bytes();
        }
        Ok(lesson)
    }

    /// Brings the self-test and the checksum up to date, and returns the start of the buffer:
    /// an ordinary `model.bin`, from which learning can resume.
    pub fn save(&mut self) -> &[u8] {
        let is_plain_float = !A::FIXED && self.span(tag::LIMITS).is_empty();
        let digests = |model: YesNoModel<A>| {
            (model.digest(), if is_plain_float { model.digest_with_phi() } else { model.digest() })
        };
        let (steady, in_head) = self.model().map_or((0, 0), digests);
        self.head.digest = in_head;
        let span = self.span(tag::HEAD);
        let file = self.buffer.as_mut().get_mut(..self.length).unwrap_or(&mut []);
        if let Some(start) = file.get_mut(span).and_then(<[u8]>::first_chunk_mut) {
            *start = self.head.start();
        }
        if let Some(own) = file.get_mut(self.self_test.clone()).and_then(<[u8]>::first_chunk_mut) {
            *own = steady.encode();
        }
        format::seal(file);
        file
    }

    fn span(&self, tag: u8) -> Range<usize> {
        self.spans.get(usize::from(tag)).cloned().unwrap_or(0..0)
    }

    /// The learning section: the count of rows learned, and the rest.
    fn section(&mut self) -> Option<(&mut [u8; 4], &mut [u8])> {
        self.buffer.as_mut().get_mut(self.state.clone())?.split_first_chunk_mut()
    }

    fn parts(&mut self, bits: usize) -> Option<(Parts<'_>, Limits<'_, Encoded>)> {
        let weights = match self.head.kind {
            Kind::Winnow => tag::NARROW_WEIGHTS,
            Kind::Probit => tag::WIDE_WEIGHTS,
        };
        let tags =
            [tag::BIT_INPUTS, tag::RULES, tag::TERM_INPUTS, tag::TERMS, weights, tag::LIMITS];
        let [a, b, c, d, e, f] = tags.map(|tag| self.span(tag));
        let spans = [a, b, c, d, e, f, self.state.clone(), self.balance.clone()];
        let [bit_inputs, rules, term_inputs, terms, weights, limits, state, balance] =
            self.buffer.as_mut().get_disjoint_mut(spans).ok()?;
        let (head, (count, state)) = (&mut self.head, state.split_first_chunk_mut()?);
        let parts = Parts {
            features: Features {
                inputs: head.inputs as usize,
                binary: head.binary,
                optional: &[],
                bits,
                bit_inputs: u16::split(bit_inputs).0,
                rules: Rule::split(rules).0,
            },
            term_inputs: u16::split(term_inputs).0,
            terms: terms.as_chunks_mut().0,
            weights,
            rows_learned: u32::from_le_bytes(*count),
            state,
            balance,
            bias: &mut head.bias,
            shift: head.shift,
        };
        Some((parts, Limits::new(Limit::split(limits).0)))
    }
}
