/* Replays the rows of rows.h, laid out as src/lib.rs describes, through a standalone header. It is
 * also valid C++. STREAM, PACKED, ALARM and FLOAT say what the model is. */
#include "m.h"
#include "twin.h"

static const uint32_t rows[][M_INPUTS + 4] M_FLASH = {
#include "rows.h"
};
enum { LAST = 1, CUT = 2, NONE = 256 };

#if STREAM
static m_stream stream;
#define CALL(form, readings) m_push##form(&stream, readings, &verdict)
#else
#define CALL(form, readings) m_predict##form(readings, &verdict)
#endif

static float readings[M_INPUTS];
static int16_t shorts[M_INPUTS];
static m_verdict verdict;

/* Fills the readings in, and says whether they are all int16_t. */
static int fill(unsigned row) {
    int are_short = 1;
    for (int input = 0; input < M_INPUTS; input++) {
        float reading = readings[input] = m_float(M_READ(uint32_t, rows[row][input]));
        shorts[input] = (int16_t)(reading > -32768.0f && reading < 32768.0f ? reading : 0.0f);
        are_short &= (float)shorts[input] == reading;
    }
    return are_short;
}

static int classify(unsigned row) {
    int are_short = fill(row);
#if PACKED
    uint32_t words[(M_INPUTS + 31) / 32] = {0};
    for (int input = 0; input < M_INPUTS; input++) words[input / 32] |= (uint32_t)shorts[input] << input % 32;
    if (row % 3 == 0) return m_predict_bits(words, &verdict);
#endif
    return are_short && row % 2 ? CALL(_i16, shorts) : CALL(, readings);
}

static int matches(unsigned row) {
    const uint32_t *expected = &rows[row][M_INPUTS + 1];
    int has_verdict = classify(row) == M_OK;
    uint32_t index;
#if STREAM
    uint32_t mark = M_READ(uint32_t, rows[row][M_INPUTS]);
    if (mark == LAST) has_verdict |= m_finish(&stream, &verdict) == M_OK;
    if (mark == CUT) m_reset(&stream);
#endif
    if (!has_verdict) return M_READ(uint32_t, expected[0]) == NONE;
    index = (uint32_t)verdict.index;
#if ALARM
    index += verdict.alarm ? 512u : 0u;
#endif
    if (index != M_READ(uint32_t, expected[0]) || m_bits(verdict.score) != M_READ(uint32_t, expected[1])) return 0;
#if FLOAT
    /* The host prints the probability from libm, and this is the one from the table. */
    float gap = verdict.probability - m_float(M_READ(uint32_t, expected[2]));
    return gap < 6e-7f && gap > -6e-7f;
#else
    return m_bits(verdict.probability) == M_READ(uint32_t, expected[2]);
#endif
}

int main(void) {
    for (unsigned row = 0; row < sizeof rows / sizeof *rows; row++)
        if (!matches(row)) return 1;
    return 0;
}
