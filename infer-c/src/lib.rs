//! `infer-core` for C. Every pointer must be valid for the size given with it, and a model or
//! learner must have been set up successfully, or be all zeros. Null pointers are refused.

#![no_std]
#![expect(non_camel_case_types, reason = "these are the names that C sees")]

mod classifier;
mod functions;

use core::slice;

use infer_core::{
    Arithmetic, Fixed, Float, InputError, Learner, LoadError, Outcome, Reason, YesNoModel,
};

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum infer_status {
    Ok = 0,
    /// A null pointer, or a model that is not loaded in this function's arithmetic.
    BadArgument = 1,
    NotAModel = 2,
    /// The model needs a newer library.
    Version = 3,
    Truncated = 4,
    Checksum = 5,
    Malformed = 6,
    /// Use the `infer_fixed_` functions for a fixed-point model, and the others for a float one.
    WrongArithmetic = 7,
    /// The fingerprint differs.
    WrongInputs = 8,
    SelfTest = 9,
    NotLearnable = 10,
    /// The count of readings is not the model's.
    Length = 11,
    /// A reading is NaN, and the model has no rule for that.
    Missing = 12,
    /// A reading is infinite, or too large for the model's arithmetic.
    OutOfRange = 13,
    /// The model is of a type that another of the loaders takes.
    WrongType = 14,
    /// The model needs more words of state, or has more classes than its loader takes.
    TooLarge = 15,
    /// No error: a stream has no verdict yet.
    Wait = 16,
}

/// A loaded model. It points into the bytes that it was loaded from, which must stay as they are.
#[repr(C)]
pub struct infer_model {
    opaque: [usize; 30],
}

/// A model that learns, in a buffer that the caller owns and must otherwise leave alone.
#[repr(C)]
pub struct infer_learner {
    opaque: [usize; 40],
}

#[repr(C)]
pub struct infer_verdict {
    pub score: f32,
    pub probability: f32,
    pub positive: bool,
    /// After `INFER_STATUS_MISSING` or `INFER_STATUS_OUT_OF_RANGE`, the input at fault, or else -1.
    pub bad_input: i32,
}

#[repr(C)]
pub struct infer_reason {
    /// The term's number in `trainer inspect`.
    pub term: u32,
    pub input: u16,
    pub contribution: f32,
}

impl From<LoadError> for infer_status {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::NotAModel => Self::NotAModel,
            LoadError::Version { .. } | LoadError::UnknownSection { .. } => Self::Version,
            LoadError::Truncated { .. } => Self::Truncated,
            LoadError::Checksum => Self::Checksum,
            LoadError::WrongArithmetic => Self::WrongArithmetic,
            LoadError::WrongInputs => Self::WrongInputs,
            LoadError::SelfTest => Self::SelfTest,
            LoadError::NotLearnable => Self::NotLearnable,
            LoadError::WrongType => Self::WrongType,
            LoadError::TooLarge { .. } => Self::TooLarge,
            _ => Self::Malformed,
        }
    }
}

impl From<InputError> for infer_status {
    fn from(error: InputError) -> Self {
        match error {
            InputError::Length { .. } => Self::Length,
            InputError::Missing { .. } => Self::Missing,
            _ => Self::OutOfRange,
        }
    }
}

/// What the opaque structs hold: a mark that says what was put there, and then that.
#[repr(C)]
struct Marked<T>(usize, T);

/// An arithmetic, and the mark of its models; a learner's is one more.
trait Mark: Arithmetic {
    const MARK: usize;
}
impl Mark for Float {
    const MARK: usize = 0x10;
}
impl Mark for Fixed {
    const MARK: usize = 0x20;
}

type Loaded<A> = YesNoModel<'static, A>;
type Learning<A> = Learner<&'static mut [u8], A>;
type Fallible<T> = Result<T, infer_status>;

fn status(work: impl FnOnce() -> Fallible<()>) -> infer_status {
    work().err().unwrap_or(infer_status::Ok)
}

fn checked<T>(pointer: *const T) -> Fallible<*mut T> {
    if pointer.is_null() { Err(infer_status::BadArgument) } else { Ok(pointer.cast_mut()) }
}

unsafe fn put<P, T>(place: *mut P, mark: usize, value: T) -> Fallible<()> {
    const { assert!(size_of::<Marked<T>>() <= size_of::<P>()) };
    const { assert!(align_of::<T>() <= align_of::<P>()) };
    unsafe { checked(place)?.cast::<Marked<T>>().write(Marked(mark, value)) };
    Ok(())
}

unsafe fn held<P, T>(place: *const P, mark: usize) -> Fallible<*mut T> {
    let place = checked(place)?.cast::<Marked<T>>();
    if unsafe { (*place).0 } == mark {
        Ok(unsafe { &raw mut (*place).1 })
    } else {
        Err(infer_status::BadArgument)
    }
}

unsafe fn items<'a, T>(first: *const T, count: usize) -> Fallible<&'a [T]> {
    Ok(unsafe { slice::from_raw_parts(checked(first)?, count) })
}

fn bad_input(error: InputError) -> i32 {
    match error {
        InputError::Missing { input } | InputError::OutOfRange { input } => input.into(),
        _ => -1,
    }
}

/// One copy of the kernels serves every caller.
#[inline(never)]
unsafe fn answer<A: Mark>(
    model: &Loaded<A>,
    readings: *const f32,
    count: usize,
    verdict: *mut infer_verdict,
) -> Fallible<()> {
    let result = model.predict(unsafe { items(readings, count) }?);
    let (positive, score, probability) = result.map_or((false, f32::NAN, f32::NAN), Outcome::parts);
    let bad_input = result.err().map_or(-1, bad_input);
    unsafe { checked(verdict)?.write(infer_verdict { score, probability, positive, bad_input }) };
    Ok(result.map(drop)?)
}

unsafe fn reasons_of<A: Mark>(
    model: *const infer_model,
    readings: &[f32],
    reasons: *mut infer_reason,
    capacity: usize,
    found: *mut usize,
) -> Fallible<()> {
    unsafe {
        let top = (*held::<_, Loaded<A>>(model, A::MARK)?).reasons::<8>(readings)?;
        write_reasons(&top, reasons, capacity, found)
    }
}

unsafe fn write_reasons(
    top: &[Reason],
    reasons: *mut infer_reason,
    capacity: usize,
    found: *mut usize,
) -> Fallible<()> {
    unsafe {
        for (index, reason) in top.iter().take(capacity).enumerate() {
            checked(reasons)?.add(index).write(infer_reason {
                term: reason.term,
                input: reason.input,
                contribution: reason.contribution,
            });
        }
        checked(found)?.write(top.len().min(capacity));
    }
    Ok(())
}

/// Nothing in the library panics, but a static library must name a handler.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
