/* Winnow's sum on packed bits, looked up BITS at a time. */
#include "model.h"

int entry(const uint32_t *words) {
    int32_t sum = BIAS;
#pragma GCC unroll 256
    for (int at = 0; at < INPUTS; at += BITS)
        sum += TABLES[(at / BITS << BITS) + (words[at / 32] >> at % 32 & ((1 << BITS) - 1))];
    return sum > 0;
}
