/* An application that has its own uses for sinf, sqrtf and memcpy, with or without the library. */
#include <math.h>
#include <string.h>

#include "infer.h"

int main(void) {
    static volatile float angle = 1.0f;
    static volatile size_t count = 4;
    static char from[64], to[64];
#ifdef WITH_LIBRARY
    static infer_model model;
    infer_load(&model, (const uint8_t *)from, count, 0);
#endif
    memcpy(to, from, count);
    return sinf(angle) > sqrtf(angle) || to[0];
}
