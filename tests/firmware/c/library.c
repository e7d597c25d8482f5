/* Replays rows.bin through the C library, as src/lib.rs describes. With learned.bin it also learns
 * from the rows, and must arrive at those bytes. API gives each function its prefix. */
#include <stdio.h>
#include <string.h>

#include "infer.h"
#include "m.h"

enum { REFUSED = 256, REASONS = 3 };

static struct {
    float readings[M_INPUTS];
    uint32_t label, expected[3];
} row;

static bool is_expected(infer_status status, const infer_verdict *verdict) {
    uint32_t found[3] = {REFUSED, 0, 0};
    if (status == INFER_STATUS_OK) {
        found[0] = verdict->positive;
        memcpy(&found[1], &verdict->score, sizeof(float));
        memcpy(&found[2], &verdict->probability, sizeof(float));
    }
    return memcmp(found, row.expected, sizeof found) == 0;
}

/* Prints the first row's reasons, for run.py to compare with `predict --explain`. */
static bool explain(const infer_model *model) {
    infer_reason reasons[REASONS];
    size_t count;
    if (API(reasons)(model, row.readings, M_INPUTS, reasons, REASONS, &count) != INFER_STATUS_OK) return false;
    for (size_t at = 0; at < count; at++) printf("reason %ld\n", (long)(reasons[at].contribution * 1e4f));
    return true;
}

static bool learn(FILE *rows, FILE *expected) {
    static uint8_t state[sizeof m_model];
    infer_learner learner;
    memcpy(state, m_model, sizeof state);
    if (API(learner_init)(&learner, state, sizeof state) != INFER_STATUS_OK) return false;
    while (fread(&row, sizeof row, 1, rows) == 1) API(learn)(&learner, row.readings, M_INPUTS, row.label != 0);
    if (API(learner_save)(&learner) != sizeof state) return false;
    for (size_t at = 0; at < sizeof state; at++)
        if (fgetc(expected) != state[at]) return false;
    return puts("the learned state matches") >= 0;
}

int main(void) {
    FILE *rows = fopen("rows.bin", "rb"), *learned = fopen("learned.bin", "rb");
    infer_model model;
    infer_verdict verdict;
    int count = 0;
    if (API(load)(&model, m_model, sizeof m_model, M_FINGERPRINT) != INFER_STATUS_OK) return 1;
    for (; fread(&row, sizeof row, 1, rows) == 1; count++) {
        if (!is_expected(API(predict)(&model, row.readings, M_INPUTS, &verdict), &verdict)) return 2;
        if (count == 0 && !explain(&model)) return 3;
    }
    printf("%d rows match\n", count);
    rewind(rows);
    return learned && !learn(rows, learned) ? 4 : 0;
}
