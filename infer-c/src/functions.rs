//! The exported functions, once for each arithmetic, so that firmware links only the one it calls.

use super::*;

/// Checks a model's CRC, input fingerprint and self-test, and borrows its bytes.
/// On failure `model` is left as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_load(
    model: *mut infer_model,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
) -> infer_status {
    status(|| unsafe {
        put(model, Float::MARK, Loaded::<Float>::accept(items(bytes, size)?, fingerprint)?)
    })
}

/// Classifies `count` raw readings. A missing one is NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_predict(
    model: *const infer_model,
    readings: *const f32,
    count: usize,
    verdict: *mut infer_verdict,
) -> infer_status {
    status(|| unsafe {
        answer(&*held::<_, Loaded<Float>>(model, Float::MARK)?, readings, count, verdict)
    })
}

/// Writes the largest contributions to the score, at most 8, and their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_reasons(
    model: *const infer_model,
    readings: *const f32,
    count: usize,
    reasons: *mut infer_reason,
    capacity: usize,
    found: *mut usize,
) -> infer_status {
    status(|| unsafe {
        reasons_of::<Float>(model, items(readings, count)?, reasons, capacity, found)
    })
}

/// Starts learning in `buffer`, which holds a model fitted with `--learnable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_learner_init(
    learner: *mut infer_learner,
    buffer: *mut u8,
    size: usize,
) -> infer_status {
    status(|| unsafe {
        put(
            learner,
            Float::MARK + 1,
            Learning::<Float>::new(slice::from_raw_parts_mut(checked(buffer)?, size))?,
        )
    })
}

/// Moves the weights towards `label` for these readings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_learn(
    learner: *mut infer_learner,
    readings: *const f32,
    count: usize,
    label: bool,
) -> infer_status {
    status(|| unsafe {
        Ok((*held::<_, Learning<Float>>(learner, Float::MARK + 1)?)
            .learn(items(readings, count)?, label)
            .map(drop)?)
    })
}

/// Classifies with the model as it now stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_learner_predict(
    learner: *const infer_learner,
    readings: *const f32,
    count: usize,
    verdict: *mut infer_verdict,
) -> infer_status {
    status(|| unsafe {
        let model = (*held::<_, Learning<Float>>(learner, Float::MARK + 1)?).model();
        answer(&model.ok_or(infer_status::Malformed)?, readings, count, verdict)
    })
}

/// Makes the buffer an ordinary model file again, and returns its size; 0 for a bad learner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_learner_save(learner: *mut infer_learner) -> usize {
    unsafe {
        held::<_, Learning<Float>>(learner, Float::MARK + 1)
            .map_or(0, |learner| (*learner).save().len())
    }
}

/// `infer_load` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_load(
    model: *mut infer_model,
    bytes: *const u8,
    size: usize,
    fingerprint: u32,
) -> infer_status {
    status(|| unsafe {
        put(model, Fixed::MARK, Loaded::<Fixed>::accept(items(bytes, size)?, fingerprint)?)
    })
}

/// `infer_predict` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_predict(
    model: *const infer_model,
    readings: *const f32,
    count: usize,
    verdict: *mut infer_verdict,
) -> infer_status {
    status(|| unsafe {
        answer(&*held::<_, Loaded<Fixed>>(model, Fixed::MARK)?, readings, count, verdict)
    })
}

/// `infer_reasons` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_reasons(
    model: *const infer_model,
    readings: *const f32,
    count: usize,
    reasons: *mut infer_reason,
    capacity: usize,
    found: *mut usize,
) -> infer_status {
    status(|| unsafe {
        reasons_of::<Fixed>(model, items(readings, count)?, reasons, capacity, found)
    })
}

/// `infer_learner_init` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_learner_init(
    learner: *mut infer_learner,
    buffer: *mut u8,
    size: usize,
) -> infer_status {
    status(|| unsafe {
        put(
            learner,
            Fixed::MARK + 1,
            Learning::<Fixed>::new(slice::from_raw_parts_mut(checked(buffer)?, size))?,
        )
    })
}

/// `infer_learn` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_learn(
    learner: *mut infer_learner,
    readings: *const f32,
    count: usize,
    label: bool,
) -> infer_status {
    status(|| unsafe {
        Ok((*held::<_, Learning<Fixed>>(learner, Fixed::MARK + 1)?)
            .learn(items(readings, count)?, label)
            .map(drop)?)
    })
}

/// `infer_learner_predict` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_learner_predict(
    learner: *const infer_learner,
    readings: *const f32,
    count: usize,
    verdict: *mut infer_verdict,
) -> infer_status {
    status(|| unsafe {
        let model = (*held::<_, Learning<Fixed>>(learner, Fixed::MARK + 1)?).model();
        answer(&model.ok_or(infer_status::Malformed)?, readings, count, verdict)
    })
}

/// `infer_learner_save` for a fixed-point model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn infer_fixed_learner_save(learner: *mut infer_learner) -> usize {
    unsafe {
        held::<_, Learning<Fixed>>(learner, Fixed::MARK + 1)
            .map_or(0, |learner| (*learner).save().len())
    }
}
