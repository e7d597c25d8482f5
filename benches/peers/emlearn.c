/* A model that emlearn wrote into model.h under the name "peer". */
#include "model.h"

int entry(const READING *x) { return peer_predict(x, INPUTS); }
