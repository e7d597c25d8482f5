/* One call of a standalone header. CALL takes ELEMENTs, and RESULT is the type of the verdict's FIELD. */
#include "m.h"

#if STREAM
static m_stream stream;
#define STATE &stream,
#else
#define STATE
#endif

RESULT entry(const ELEMENT *readings) {
    m_verdict verdict;
    return CALL(STATE readings, &verdict) == M_OK ? (RESULT)verdict.FIELD : 256;
}
