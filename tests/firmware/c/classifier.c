/* Replays rows.bin through an infer_classifier, as src/lib.rs describes. */
#include <stdio.h>
#include <string.h>

#include "infer.h"
#include "m.h"

enum { NONE = 256, ALARM = 512, REASONS = 3 };

static struct {
    float readings[M_INPUTS];
    uint32_t mark, expected[3];
} row;

static void note(infer_status status, const infer_outcome *outcome, uint32_t *found) {
    if (status != INFER_STATUS_OK) return;
    found[0] = outcome->index + (outcome->alarm ? (uint32_t)ALARM : 0u);
    memcpy(&found[1], &outcome->score, sizeof(float));
    memcpy(&found[2], &outcome->probability, sizeof(float));
}

/* Prints a verdict's reasons, for run.py to compare with `predict --explain`. */
static bool explain(const infer_classifier *classifier) {
    infer_reason reasons[REASONS];
    size_t count;
    if (infer_classifier_reasons(classifier, row.readings, M_INPUTS, reasons, REASONS, &count) != INFER_STATUS_OK) return false;
    for (size_t at = 0; at < count; at++) printf("reason %ld\n", (long)(reasons[at].contribution * 1e4f));
    return true;
}

int main(void) {
    static int32_t words[M_WORDS];
    static float probabilities[256];
    FILE *rows = fopen("rows.bin", "rb");
    infer_classifier classifier;
    infer_outcome outcome;
    int count = 0, verdicts = 0;
    if (M_LOAD(&classifier, m_model, sizeof m_model, M_FINGERPRINT, words, M_WORDS) != INFER_STATUS_OK) return 1;
    for (; fread(&row, sizeof row, 1, rows) == 1; count++) {
        uint32_t found[3] = {NONE, 0, 0};
        note(infer_classify(&classifier, row.readings, M_INPUTS, &outcome, probabilities), &outcome, found);
        if (found[0] != NONE && verdicts++ == 0 && !explain(&classifier)) return 3;
#ifdef NAMED
        if (found[0] != NONE && probabilities[outcome.index] != outcome.probability) return 4;
#endif
        if (row.mark) note(infer_classifier_finish(&classifier, &outcome, NULL), &outcome, found);
        if (memcmp(found, row.expected, sizeof found) != 0) return 2;
    }
    printf("%d rows match\n", count);
    return 0;
}
