/* The C firmware to copy: load a model, classify, explain, and learn. It is also valid C++. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "infer.h"
#include "pump.h"

static unsigned long bits(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

int main(void) {
    static uint8_t state[sizeof pump_model];
    infer_model model;
    infer_learner learner;
    infer_verdict verdict;
    infer_reason reasons[3];
    size_t count;
    float readings[PUMP_INPUTS];

    readings[PUMP_MODE] = PUMP_MODE_BOOST;
    readings[PUMP_ADC] = 8388660.0f;
    readings[PUMP_TEMP] = NAN;
    readings[PUMP_VIB] = 1.2f;
    readings[PUMP_CUR] = 2040.0f;

    if (infer_load(&model, pump_model, sizeof pump_model, PUMP_FINGERPRINT) != INFER_STATUS_OK) return 1;
    if (infer_predict(&model, readings, PUMP_INPUTS, &verdict) != INFER_STATUS_OK) return 2;
    printf("%d %08lx %08lx\n", verdict.positive, bits(verdict.score), bits(verdict.probability));

    if (infer_reasons(&model, readings, PUMP_INPUTS, reasons, 3, &count) != INFER_STATUS_OK) return 3;
    if (count > 0) printf("top reason: input %u\n", (unsigned)reasons[0].input);

    /* Only a model fitted with --learnable can learn. */
    memcpy(state, pump_model, sizeof state);
    if (infer_learner_init(&learner, state, sizeof state) != INFER_STATUS_OK) return 0;
    if (infer_learn(&learner, readings, PUMP_INPUTS, false) != INFER_STATUS_OK) return 4;
    if (infer_learner_predict(&learner, readings, PUMP_INPUTS, &verdict) != INFER_STATUS_OK) return 5;
    printf("after learning: %08lx, %u bytes to save\n", bits(verdict.score), (unsigned)infer_learner_save(&learner));
    return 0;
}
