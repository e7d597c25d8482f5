/* Winnow's sum on packed bits, without tables: by the bits that are set, or by testing each. */
#include "model.h"

static inline int lowest(uint32_t word) {
#ifdef __ARM_FEATURE_CLZ
    return __builtin_ctz(word);
#else
    return DE_BRUIJN[(word & -word) * 0x077cb531u >> 27];
#endif
}

int entry(const uint32_t *words) {
    int32_t sum = BIAS;
#if SET_BITS
#pragma GCC unroll 8
    for (int at = 0; at < INPUTS; at += 32)
        for (uint32_t word = words[at / 32]; word; word &= word - 1) sum += WEIGHTS[at + lowest(word)];
#else
#pragma GCC unroll 256
    for (int at = 0; at < INPUTS; at++)
        if (words[at / 32] >> at % 32 & 1) sum += WEIGHTS[at];
#endif
    return sum > 0;
}
