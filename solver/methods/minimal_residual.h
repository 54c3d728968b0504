// One step along M^-1 r, of the length that leaves the least residual. It finishes a near miss.
#pragma once

#include "solver/methods/common.h"

static const ScalarId DESCENT_LENGTH = OWN_SCALAR(0);

// length = q.r / q.q, once z = M^-1 r and q = A z
SCALARS(mr_step_length) {
    const Scalar length = conjugate(total(s, PRODUCT_DOT)) / total_real(s, PRODUCT_SQUARE);
    set(s, DESCENT_LENGTH, is_finite(magnitude_of(length)) ? length : 0);
}

// d += length z,  r -= length q
STEP(mr_descend) {
    axpy(row, CORRECTION, DESCENT_LENGTH, DESCENT_DIRECTION);
    axmy(row, R, DESCENT_LENGTH, Q);
}

SCHEDULE(mr_step) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, no_step, DESCENT_DIRECTION, R, no_step, NO_SUM);
    SUMMED_PRODUCT(Q, DESCENT_DIRECTION, R, DOT_AND_SQUARE);
    SWEEP(WHILE_RUNNING, BACKWARD, mr_step_length, mr_descend, NO_SUM);
}
