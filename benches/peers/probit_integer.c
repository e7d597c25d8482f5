/* A probit in integers: straight-line, one 32-bit multiply a term, and no check of any input.
 * z counts 2^-Z_BITS, and the probability 2^-16. */
#include <string.h>

#include "model.h"

#if FROM_FLOAT
typedef float reading;

static inline int32_t scaled(float x, int scale) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    int32_t magnitude = (bits << 8 | 1u << 31) >> (158 - scale - (bits << 1 >> 24));
    int32_t sign = (int32_t)bits >> 31;
    return (magnitude ^ sign) - sign;
}
#else
typedef int16_t reading;
#define scaled(x, scale) (x)
#endif

static inline uint32_t phi(int32_t z) {
    uint32_t position = (z >> (Z_BITS - 16)) + (11 << 15);
    if (position >= 11 << 16) return z < 0 ? 0 : 0xffff;
    const uint16_t *knot = &PHI[position >> 11];
    return knot[0] + ((knot[1] - knot[0]) * (position & 0x7ff) >> 11);
}

uint32_t entry(const reading *x) {
    uint32_t z = BIAS;
#if DUAL_MULTIPLY
#pragma GCC unroll 256
    for (int i = 0; i < INPUTS; i += 2) {
        int32_t two;
        memcpy(&two, &x[i], sizeof two);
        z = __builtin_arm_smlad(two, (uint32_t)WEIGHTS[i + 1] << 16 | (uint16_t)WEIGHTS[i], z);
    }
#else
#pragma GCC unroll 256
    for (int i = 0; i < INPUTS; i++) z += (uint32_t)WEIGHTS[i] * scaled(x[i], SCALES[i]);
#endif
    return PROBABILITY ? phi(z) : (int32_t)z > 0;
}
