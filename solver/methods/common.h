// Steps that serve every method.
#pragma once

#include "solver/methods/scalars.h"

STEP(no_step) {
    (void)row;
}

STEP(zero_correction) {
    zero(row, CORRECTION);
}

SCHEDULE(clear_correction) {
    SWEEP(ALWAYS, FORWARD, no_scalars, zero_correction, NO_SUM);
}

// A product's sums, where the operator doesn't take them itself. Its y is given as Q, and its w as R.
STEP(product_dot) {
    form(row, PRODUCT_DOT, R, Q);
}

STEP(product_dots) {
    dot(row, PRODUCT_DOT, R, Q);
    dot(row, PRODUCT_SQUARE, Q, Q);
}

SCHEDULE(sum_product_dot) {
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, product_dot, SUM(no_scalars));
}

SCHEDULE(sum_product_dots) {
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, product_dots, SUM(no_scalars));
}
