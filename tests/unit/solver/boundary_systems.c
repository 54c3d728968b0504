#include "tests/unit/solver/boundary_systems.h"

static bool on_boundary(int32_t point, int32_t size) {
    return point < size || point % size == 0;
}

static double boundary_value(int32_t point) {
    return 1 + point % 7 / 7.0;
}

void impose_boundary(SolveTrial *trial, int32_t size, Boundary boundary) {
    const Csr *a = &trial->a;
    for (int32_t i = 0; i < a->rows; i++) {
        trial->b[i] = on_boundary(i, size) ? 0 : boundary.unit * trial->b[i];
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            const int32_t j = a->column[k];
            const bool replaced = on_boundary(i, size)
                                      ? boundary.how >= BY_ROW
                                      : on_boundary(j, size) && boundary.how == BY_ROW_AND_COLUMN;
            const double mass = i == j ? 1 : boundary.how == BY_MASS_PENALTY ? 0.25 : 0;
            const double added = on_boundary(i, size) && on_boundary(j, size) ? boundary.weight * mass : 0;
            a->value[k] = (replaced ? 0 : boundary.unit * a->value[k]) + added;
            trial->b[i] += added * boundary_value(j);
        }
    }
}
