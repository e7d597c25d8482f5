/* A model in C firmware with no library. It is also valid C++. */
#include <math.h>
#include <stdio.h>

#include "pump.h"

int main(void) {
    float readings[PUMP_INPUTS];
    pump_verdict verdict;
    int status;

    readings[PUMP_MODE] = PUMP_MODE_BOOST;
    readings[PUMP_ADC] = 8388660.0f;
    readings[PUMP_TEMP] = NAN;
    readings[PUMP_VIB] = 1.2f;
    readings[PUMP_CUR] = 2040.0f;

    status = pump_predict(readings, &verdict);
    if (status == PUMP_OK) printf("fault: %d, p = %d%%\n", verdict.index, (int)(100 * verdict.probability));
    if (status < 0) printf("input %d is bad\n", PUMP_BAD_INPUT(status));
    return status;
}
