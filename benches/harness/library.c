/* One verdict through the C library. LOAD and PREDICT name its functions. */
#include "infer.h"
#include "m.h"

static infer_model model;

int setup(void) { return LOAD(&model, m_model, sizeof m_model, M_FINGERPRINT) == INFER_STATUS_OK; }

float entry(const float *readings) {
    infer_verdict verdict;
    PREDICT(&model, readings, M_INPUTS, &verdict);
    return verdict.probability;
}
