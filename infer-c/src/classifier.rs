//! Any kind of model behind one set of calls: named classes, anomalies, and models on a stream.
//! Each kind has its own loader, so that firmware links only the kinds that it names.

use core::slice;

use infer_core::format::Stage;
use infer_core::storage::Encoded;
use infer_core::{
    Alarmed, AnomalyModel, ClassModel, ClassVerdict, Classifier, FixedModel, Model, Outcome,
    Pushed, Reason, Stages, Streamed,
};

use super::{
    Fallible, bad_input, checked, held, infer_reason, infer_status, items, put, status,
    write_reasons,
};

const MARK: usize = 0x30;

/// A loaded model of any kind. It points into its bytes and its words of state, which must stay.
#[repr(C)]
pub struct infer_classifier {
    opaque: [usize; 80],
}

#[repr(C)]
pub struct infer_outcome {
    /// The class; 1 for positive or anomaly.
    pub index: u32,
    pub score: f32,
    /// Of the positive class, or of the best of named classes; 0 for an anomaly model.
    pub probability: f32,
    /// Whether an alarm starts here.
    pub alarm: bool,
    /// After `INFER_STATUS_MISSING` or `INFER_STATUS_OUT_OF_RANGE`, the input at fault, or else -1.
    pub bad_input: i32,
}

/// What a caller asks of a model.
enum Call<'a> {
    Floats(&'a [f32]),
    Shorts(&'a [i16]),
    Finish,
}

/// cbindgen:ignore
type Reasons = heapless::Vec<Reason, 8>;

/// What an `infer_classifier` holds. All but the model is the same for every kind.
#[repr(C)]
struct Running<M> {
    call: unsafe fn(*mut Running<()>, Call, *mut infer_outcome, *mut f32) -> Fallible<()>,
    explain: unsafe fn(*mut Running<()>, &[f32]) -> Fallible<Reasons>,
    words: &'static mut [i32],
    stages: Stages<'static, Encoded>,
    model: M,
}

trait Chances {
    /// Writes each named class's probability.
    unsafe fn write(&self, _: *mut f32) {}
}

impl<V> Chances for Alarmed<V> {}

impl<const SUMS: usize> Chances for ClassVerdict<SUMS> {
    unsafe fn write(&self, first: *mut f32) {
        self.probabilities()
            .enumerate()
            .for_each(|(class, chance)| unsafe { first.add(class).write(chance) });
    }
}

trait Kind: Stage<'static> + Classifier<Verdict: Streamed<Output: Chances>> {}
impl<M: Stage<'static> + Classifier<Verdict: Streamed<Output: Chances>>> Kind for M {}

unsafe fn call<M: Kind>(
    running: *mut Running<()>,
    call: Call,
    outcome: *mut infer_outcome,
    probabilities: *mut f32,
) -> Fallible<()> {
    let (Running { words, stages, model, .. }, outcome) =
        (unsafe { &mut *running.cast::<Running<M>>() }, checked(outcome)?);
    let pushed: Pushed<M> = match call {
        Call::Floats(readings) => stages.push(model, words, readings),
        Call::Shorts(readings) => stages.push(model, words, readings),
        Call::Finish => stages.finish(model, words),
    };
    let verdict = match pushed {
        Ok(verdict) => verdict.ok_or(infer_status::Wait)?,
        Err(error) => {
            let (score, probability, bad_input) = (f32::NAN, f32::NAN, bad_input(error));
            unsafe {
                outcome.write(infer_outcome {
                    index: 0,
                    score,
                    probability,
                    alarm: false,
                    bad_input,
                })
            };
            return Err(error.into());
        }
    };
    let ((_, score, probability), alarm) = (verdict.parts(), verdict.starts_alarm());
    unsafe {
        outcome.write(infer_outcome {
            index: verdict.index() as u32,
            score,
            probability,
            alarm,
            bad_input: -1,
        })
    };
    if !probabilities.is_null() {
        unsafe { verdict.write(probabilities) };
    }
    Ok(())
}

unsafe fn explain<M: Kind>(running: *mut Running<()>, readings: &[f32]) -> Fallible<Reasons> {
    let Running { words, stages, model, .. } = unsafe { &*running.cast::<Running<M>>() };
    Ok(if stages.parts().0.is_some() {
        stages.reasons(model, words)
    } else {
        infer_core::reasons(model, readings)?
    })
}

unsafe fn load<M: Kind>(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    status(|| unsafe {
        let words =
            if count == 0 { &mut [] } else { slice::from_raw_parts_mut(checked(words)?, count) };
        let (stages, model) = Stages::load::<M>(items(bytes, size)?, Some(fingerprint), words)?;
        put(
            classifier,
            MARK,
            Running { call: call::<M>, explain: explain::<M>, words, stages, model },
        )
    })
}

unsafe fn running(classifier: *const infer_classifier) -> Fallible<*mut Running<()>> {
    unsafe { held(classifier, MARK) }
}

unsafe fn ask(
    classifier: *mut infer_classifier,
    call: Call,
    outcome: *mut infer_outcome,
    probabilities: *mut f32,
) -> Fallible<()> {
    unsafe {
        running(classifier)
            .and_then(|running| ((*running).call)(running, call, outcome, probabilities))
    }
}

/// Checks a model of up to 64 named classes, and borrows its bytes and `count` words of state,
/// which it clears. A model with no state needs none. On failure `classifier` is left as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_load_classes(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    unsafe { load::<ClassModel>(classifier, bytes, size, fingerprint, words, count) }
}

/// The same for up to 255 classes, with more stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_load_many_classes(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    unsafe { load::<ClassModel<255>>(classifier, bytes, size, fingerprint, words, count) }
}

/// The same for an anomaly model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_load_anomaly(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    unsafe { load::<AnomalyModel>(classifier, bytes, size, fingerprint, words, count) }
}

/// The same for a float yes/no model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_load_float(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    unsafe { load::<Model>(classifier, bytes, size, fingerprint, words, count) }
}

/// The same for a fixed-point yes/no model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_load_fixed(
    classifier: *mut infer_classifier,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
    words: *mut i32,
    count: usize,
) -> infer_status {
    unsafe { load::<FixedModel>(classifier, bytes, size, fingerprint, words, count) }
}

/// Takes one row or sample. Between a window's hops it returns `INFER_STATUS_WAIT`.
/// `probabilities` is null, or has room for each named class's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classify(
    classifier: *mut infer_classifier,
    readings: *const f32,
    count: usize,
    outcome: *mut infer_outcome,
    probabilities: *mut f32,
) -> infer_status {
    status(|| unsafe {
        ask(classifier, Call::Floats(items(readings, count)?), outcome, probabilities)
    })
}

/// The same, on whole numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classify_i16(
    classifier: *mut infer_classifier,
    readings: *const i16,
    count: usize,
    outcome: *mut infer_outcome,
    probabilities: *mut f32,
) -> infer_status {
    status(|| unsafe {
        ask(classifier, Call::Shorts(items(readings, count)?), outcome, probabilities)
    })
}

/// Ends a take, and resets. If it was shorter than the window, this gives the verdict on it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_finish(
    classifier: *mut infer_classifier,
    outcome: *mut infer_outcome,
    probabilities: *mut f32,
) -> infer_status {
    status(|| unsafe { ask(classifier, Call::Finish, outcome, probabilities) })
}

/// Forgets every sample.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_reset(classifier: *mut infer_classifier) -> infer_status {
    status(|| unsafe { running(classifier).map(|running| (*running).words.fill(0)) })
}

/// As `infer_reasons`. A model with windows explains its latest verdict, and ignores the readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_classifier_reasons(
    classifier: *const infer_classifier,
    readings: *const f32,
    count: usize,
    reasons: *mut infer_reason,
    capacity: usize,
    found: *mut usize,
) -> infer_status {
    status(|| unsafe {
        let running = running(classifier)?;
        write_reasons(
            &((*running).explain)(running, items(readings, count)?)?,
            reasons,
            capacity,
            found,
        )
    })
}
