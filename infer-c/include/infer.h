/* Generated from infer-c/src/lib.rs by cbindgen. Do not edit. */

#ifndef INFER_H
#define INFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum infer_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  INFER_STATUS_OK = 0,
  /**
   * A null pointer, or a model that is not loaded in this function's arithmetic.
   */
  INFER_STATUS_BAD_ARGUMENT = 1,
  INFER_STATUS_NOT_A_MODEL = 2,
  /**
   * The model needs a newer library.
   */
  INFER_STATUS_VERSION = 3,
  INFER_STATUS_TRUNCATED = 4,
  INFER_STATUS_CHECKSUM = 5,
  INFER_STATUS_MALFORMED = 6,
  /**
   * Use the `infer_fixed_` functions for a fixed-point model, and the others for a float one.
   */
  INFER_STATUS_WRONG_ARITHMETIC = 7,
  /**
   * The fingerprint differs.
   */
  INFER_STATUS_WRONG_INPUTS = 8,
  INFER_STATUS_SELF_TEST = 9,
  INFER_STATUS_NOT_LEARNABLE = 10,
  /**
   * The count of readings is not the model's.
   */
  INFER_STATUS_LENGTH = 11,
  /**
   * A reading is NaN, and the model has no rule for that.
   */
  INFER_STATUS_MISSING = 12,
  /**
   * A reading is infinite, or too large for the model's arithmetic.
   */
  INFER_STATUS_OUT_OF_RANGE = 13,
  /**
   * The model is of a type that another of the loaders takes.
   */
  INFER_STATUS_WRONG_TYPE = 14,
  /**
   * The model needs more words of state, or has more classes than its loader takes.
   */
  INFER_STATUS_TOO_LARGE = 15,
  /**
   * No error: a stream has no verdict yet.
   */
  INFER_STATUS_WAIT = 16,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum infer_status infer_status;
#else
typedef int32_t infer_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A loaded model of any kind. It points into its bytes and its words of state, which must stay.
 */
typedef struct infer_classifier {
  size_t opaque[80];
} infer_classifier;

typedef struct infer_outcome {
  /**
   * The class; 1 for positive or anomaly.
   */
  uint32_t index;
  float score;
  /**
   * Of the positive class, or of the best of named classes; 0 for an anomaly model.
   */
  float probability;
  /**
   * Whether an alarm starts here.
   */
  bool alarm;
  /**
   * After `INFER_STATUS_MISSING` or `INFER_STATUS_OUT_OF_RANGE`, the input at fault, or else -1.
   */
  int32_t bad_input;
} infer_outcome;

typedef struct infer_reason {
  /**
   * The term's number in `trainer inspect`.
   */
  uint32_t term;
  uint16_t input;
  float contribution;
} infer_reason;

/**
 * A loaded model. It points into the bytes that it was loaded from, which must stay as they are.
 */
typedef struct infer_model {
  size_t opaque[30];
} infer_model;

typedef struct infer_verdict {
  float score;
  float probability;
  bool positive;
  /**
   * After `INFER_STATUS_MISSING` or `INFER_STATUS_OUT_OF_RANGE`, the input at fault, or else -1.
   */
  int32_t bad_input;
} infer_verdict;

/**
 * A model that learns, in a buffer that the caller owns and must otherwise leave alone.
 */
typedef struct infer_learner {
  size_t opaque[40];
} infer_learner;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Checks a model of up to 64 named classes, and borrows its bytes and `count` words of state,
 * which it clears. A model with no state needs none. On failure `classifier` is left as it was.
 */
infer_status infer_classifier_load_classes(struct infer_classifier *classifier,
                                           const uint8_t *bytes,
                                           size_t size,
                                           uint32_t fingerprint,
                                           int32_t *words,
                                           size_t count);

/**
 * The same for up to 255 classes, with more stack.
 */
infer_status infer_classifier_load_many_classes(struct infer_classifier *classifier,
                                                const uint8_t *bytes,
                                                size_t size,
                                                uint32_t fingerprint,
                                                int32_t *words,
                                                size_t count);

/**
 * The same for an anomaly model.
 */
infer_status infer_classifier_load_anomaly(struct infer_classifier *classifier,
                                           const uint8_t *bytes,
                                           size_t size,
                                           uint32_t fingerprint,
                                           int32_t *words,
                                           size_t count);

/**
 * The same for a float yes/no model.
 */
infer_status infer_classifier_load_float(struct infer_classifier *classifier,
                                         const uint8_t *bytes,
                                         size_t size,
                                         uint32_t fingerprint,
                                         int32_t *words,
                                         size_t count);

/**
 * The same for a fixed-point yes/no model.
 */
infer_status infer_classifier_load_fixed(struct infer_classifier *classifier,
                                         const uint8_t *bytes,
                                         size_t size,
                                         uint32_t fingerprint,
                                         int32_t *words,
                                         size_t count);

/**
 * Takes one row or sample. Between a window's hops it returns `INFER_STATUS_WAIT`.
 * `probabilities` is null, or has room for each named class's.
 */
infer_status infer_classify(struct infer_classifier *classifier,
                            const float *readings,
                            size_t count,
                            struct infer_outcome *outcome,
                            float *probabilities);

/**
 * The same, on whole numbers.
 */
infer_status infer_classify_i16(struct infer_classifier *classifier,
                                const int16_t *readings,
                                size_t count,
                                struct infer_outcome *outcome,
                                float *probabilities);

/**
 * Ends a take, and resets. If it was shorter than the window, this gives the verdict on it.
 */
infer_status infer_classifier_finish(struct infer_classifier *classifier,
                                     struct infer_outcome *outcome,
                                     float *probabilities);

/**
 * Forgets every sample.
 */
infer_status infer_classifier_reset(struct infer_classifier *classifier);

/**
 * As `infer_reasons`. A model with windows explains its latest verdict, and ignores the readings.
 */
infer_status infer_classifier_reasons(const struct infer_classifier *classifier,
                                      const float *readings,
                                      size_t count,
                                      struct infer_reason *reasons,
                                      size_t capacity,
                                      size_t *found);

/**
 * Checks a model's CRC, input fingerprint and self-test, and borrows its bytes.
 * On failure `model` is left as it was.
 */
infer_status infer_load(struct infer_model *model,
                        const uint8_t *bytes,
                        size_t size,
                        uint32_t fingerprint);

/**
 * Classifies `count` raw readings. A missing one is NaN.
 */
infer_status infer_predict(const struct infer_model *model,
                           const float *readings,
                           size_t count,
                           struct infer_verdict *verdict);

/**
 * Writes the largest contributions to the score, at most 8, and their number.
 */
infer_status infer_reasons(const struct infer_model *model,
                           const float *readings,
                           size_t count,
                           struct infer_reason *reasons,
                           size_t capacity,
                           size_t *found);

/**
 * Starts learning in `buffer`, which holds a model fitted with `--learnable`.
 */
infer_status infer_learner_init(struct infer_learner *learner, uint8_t *buffer, size_t size);

/**
 * Moves the weights towards `label` for these readings.
 */
infer_status infer_learn(struct infer_learner *learner,
                         const float *readings,
                         size_t count,
                         bool label);

/**
 * Classifies with the model as it now stands.
 */
infer_status infer_learner_predict(const struct infer_learner *learner,
                                   const float *readings,
                                   size_t count,
                                   struct infer_verdict *verdict);

/**
 * Makes the buffer an ordinary model file again, and returns its size; 0 for a bad learner.
 */
size_t infer_learner_save(struct infer_learner *learner);

/**
 * `infer_load` for a fixed-point model.
 */
infer_status infer_fixed_load(struct infer_model *model,
                              const uint8_t *bytes,
                              size_t size,
                              uint32_t fingerprint);

/**
 * `infer_predict` for a fixed-point model.
 */
infer_status infer_fixed_predict(const struct infer_model *model,
                                 const float *readings,
                                 size_t count,
                                 struct infer_verdict *verdict);

/**
 * `infer_reasons` for a fixed-point model.
 */
infer_status infer_fixed_reasons(const struct infer_model *model,
                                 const float *readings,
                                 size_t count,
                                 struct infer_reason *reasons,
                                 size_t capacity,
                                 size_t *found);

/**
 * `infer_learner_init` for a fixed-point model.
 */
infer_status infer_fixed_learner_init(struct infer_learner *learner, uint8_t *buffer, size_t size);

/**
 * `infer_learn` for a fixed-point model.
 */
infer_status infer_fixed_learn(struct infer_learner *learner,
                               const float *readings,
                               size_t count,
                               bool label);

/**
 * `infer_learner_predict` for a fixed-point model.
 */
infer_status infer_fixed_learner_predict(const struct infer_learner *learner,
                                         const float *readings,
                                         size_t count,
                                         struct infer_verdict *verdict);

/**
 * `infer_learner_save` for a fixed-point model.
 */
size_t infer_fixed_learner_save(struct infer_learner *learner);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* INFER_H */
