/* A probit for a float unit: straight-line, with Phi from a table, and no check of any input.
 * The centres are not const, or -Ofast would fold them into the bias and lose their digits. */
#include "model.h"

static inline float phi(float z) {
    float position = (z + 5.5f) * 32;
    if (position < 0) return 0;
    if (position >= 352) return 1;
    int knot = position;
    return PHI[knot] + (PHI[knot + 1] - PHI[knot]) * (position - knot);
}

static inline float score(const float *x) {
    float z = BIAS;
#pragma GCC unroll 256
    for (int i = 0; i < INPUTS; i++) z += WEIGHTS[i] * (x[i] - CENTRES[i]);
    return z;
}

#if PROBABILITY
float entry(const float *x) { return phi(score(x)); }
#else
int entry(const float *x) { return score(x) > 0; }
#endif
