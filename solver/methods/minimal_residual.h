// One step along M^-1 r, of the length that leaves the least residual. It finishes a near miss.
#pragma once

#include "solver/methods/common.h"

static const ScalarId MR_LENGTH = OWN_SCALAR(0);

// length = q.r / q.q, once z = M^-1 r and q = A z
SCALARS(mr_step_length) {
    const Scalar length = conjugate(total(s, PRODUCT_DOT)) / total_real(s, PRODUCT_SQUARE);
    set(s, MR_LENGTH, is_finite(magnitude_of(length)) ? length : 0);
}

// d += length z,  r -= length q
STEP(mr_descend) {
    axpy(row, CORRECTION, MR_LENGTH, MR_DIRECTION);
    axmy(row, R, MR_LENGTH, Q);
}

SCHEDULE(mr_step) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, no_step, MR_DIRECTION, R, no_step, NO_SUM);
    SUMMED_PRODUCT(Q, MR_DIRECTION, R, DOT_AND_SQUARE);
    SWEEP(WHILE_RUNNING, BACKWARD, mr_step_length, mr_descend, NO_SUM);
}
