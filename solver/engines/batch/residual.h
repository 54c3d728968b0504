// A batch's norms and true residuals, from the caller's own values.
#pragma once

#include "solver/engines/batch/slot.h"
#include "spmv/compensated.h"

SLOT_FUNCTION void add_to_norm(Row *squares, double value) {
    squares->value[Q] = value;
    norm(squares, Q);
}

SLOT_FUNCTION double finish_norm(const Row *squares) {
    State s = {0};
    UNROLLED
    for (int i = 0; i < MAX_SUMS; i++)
        s.sum[i] = squares->sum[i];
    slot_sums(s.sum);
    return total_norm(&s);
}

// |b - Ax| from compensated sums, or NaN where x isn't finite. `r`, which may be NULL, gets the vector.
SLOT_FUNCTION double verified_residual(const BatchSystem *system, const double *x, double *r) {
    Row squares = {0};
    slot_barrier();
    FOR_EACH_OWN_ROW (i) {
        Compensated sum = {0, 0, 0};
        FOR_EACH_ENTRY (k, i)
            sum = compensated_add(sum, compensated_product(system->value[k], x[system->launch->column[k]]));
        const double residual = compensated_residual(system->b[i], sum);
        add_to_norm(&squares, is_finite(x[i]) ? residual : NAN); // perhaps no row reads it
        if (r)
            r[i] = residual;
    }
    return finish_norm(&squares);
}

// Subnormal norms have so few digits that their rounding counts.
SLOT_FUNCTION bool meets_goal(const State *s, double residual) {
    return residual == 0 || (is_finite(residual) && residual + 0x1p-1073 <= residual_goal(s));
}

// Whether a residual is no more than rounding the terms of Ax would leave.
SLOT_FUNCTION bool is_rounding(const BatchSystem *system, const double *x, double residual) {
    Row squares = {0};
    slot_barrier();
    FOR_EACH_OWN_ROW (i)
        FOR_EACH_ENTRY (k, i)
            add_to_norm(&squares, system->value[k] * x[system->launch->column[k]]);
    return residual <= 4 * DBL_EPSILON * finish_norm(&squares);
}
