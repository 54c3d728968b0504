#include "tests/unit/precond/amg/amg_systems.h"

#include <math.h>

#include "matrices/generate.h"
#include "matrices/triplets.h"
#include "tests/unit/test.h"

Csr amg_generated(const char *name) {
    Csr a = {0};
    Error error = {0};
    CHECK_THAT(generate_named_matrix(name, 1, &a, &error), "%s", error.message);
    return a;
}

static void add_entry(Triplets *entries, int32_t row, int32_t column, double value) {
    CHECK(entries->count < entries->capacity);
    entries->row[entries->count] = row;
    entries->column[entries->count] = column;
    entries->value[entries->count++] = value;
}

static void couple(Triplets *entries, int32_t row, int32_t column, double weight) {
    add_entry(entries, row, row, weight);
    add_entry(entries, row, column, -weight);
}

static void add_stencil(Triplets *entries, const AmgPlane *plane, int32_t point) {
    add_entry(entries, point, point, plane->shift);
    for (int side = 0; side < 4; side++) {
        const int32_t stride = side < 2 ? 1 : plane->size;
        const int32_t step = side % 2 ? 1 : -1;
        const int32_t place = point / stride % plane->size + step;
        const double diffusion = side >= 2 && plane->anisotropy > 0 ? 1 / plane->anisotropy : 1;
        const double weight = diffusion + (step < 0 ? plane->convection : 0);
        if (place >= 0 && place < plane->size)
            couple(entries, point, point + step * stride, weight);
        else if (plane->fixed_boundary)
            add_entry(entries, point, point, weight);
    }
}

Csr amg_plane(AmgPlane plane) {
    const int32_t points = plane.size * plane.size * (plane.copies > 0 ? plane.copies : 1);
    const int32_t rows = points + plane.hubs + plane.constraints;
    Error error = {0};
    Triplets entries = {0};
    CHECK(triplets_reserve(&entries, (int64_t)rows * (9 + 4 * plane.hubs), &error));
    for (int32_t point = 0; point < points; point++) {
        add_stencil(&entries, &plane, point);
        for (int32_t hub = points; hub < points + plane.hubs; hub++) {
            couple(&entries, point, hub, 1e-3);
            couple(&entries, hub, point, 1e-3);
        }
    }
    for (int32_t k = 0; k < plane.constraints; k++) {
        const int32_t point = k * (points / plane.constraints);
        add_entry(&entries, rows - 1 - k, point, 1);
        add_entry(&entries, point, rows - 1 - k, 1);
    }
    Csr a = {0};
    CHECK_THAT(triplets_to_csr(&entries, rows, rows, MIRROR_NONE, 1, &a, &error), "%s", error.message);
    return a;
}

Csr amg_times(double factor, Csr a) {
    for (int64_t k = 0; k < a.nnz; k++)
        a.value[k] *= factor;
    return a;
}

static double unit_of(int32_t row) {
    uint64_t state = (uint64_t)row;
    return pow(10, 4 * test_uniform(&state));
}

Csr amg_in_mixed_units(Csr a) {
    for (int32_t i = 0; i < a.rows; i++)
        for (int64_t k = a.row_start[i]; k < a.row_start[i + 1]; k++)
            a.value[k] *= unit_of(i) * unit_of(a.column[k]);
    return a;
}
