/* One sum and one step of Winnow, with a byte for each bit and the label after them. */
#include "model.h"

int entry(const uint8_t *x) {
    int32_t sum = 0;
    for (int i = 0; i < INPUTS; i++)
        if (x[i]) sum += WEIGHTS[i];
    if (x[INPUTS]) {
        for (int i = 0; i < INPUTS; i++)
            if (x[i]) WEIGHTS[i] <<= 1;
    } else {
        for (int i = 0; i < INPUTS; i++)
            if (x[i]) WEIGHTS[i] >>= 1;
    }
    return sum > INPUTS << 9;
}
