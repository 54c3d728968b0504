#include "tests/unit/hard_systems.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/triplets.h"
#include "precond/shapes.h"
#include "tests/unit/test.h"

static void put(Triplets *t, int32_t row, int32_t column, double value) {
    Error error = {0};
    if (t->count == t->capacity)
        CHECK(triplets_reserve(t, 2 * t->capacity + 64, &error));
    t->row[t->count] = row;
    t->column[t->count] = column;
    t->value[t->count] = value;
    t->count += value != 0;
}

static Csr assembled(Triplets *t, int32_t n, Mirror mirror) {
    Error error = {0};
    Csr a = {0};
    CHECK(triplets_to_csr(t, n, n, mirror, 1, &a, &error));
    return a;
}

Csr hard_from_rows(int32_t n, const double *entries) {
    Triplets t = {0};
    for (int32_t k = 0; k < n * n; k++)
        put(&t, k / n, k % n, entries[k]);
    return assembled(&t, n, MIRROR_NONE);
}

Csr hard_whirl(int32_t size, double peclet) {
    Triplets t = {0};
    for (int32_t i = 0; i < size * size; i++) {
        const int32_t place[2] = {i % size, i / size}, stride[2] = {1, size};
        const double x = (2.0 * place[0] + 1) / size - 1, y = (2.0 * place[1] + 1) / size - 1;
        const double wind[2] = {peclet * y * (1 - x * x), -peclet * x * (1 - y * y)};
        put(&t, i, i, 4);
        for (int axis = 0; axis < 2; axis++) {
            if (place[axis] > 0)
                put(&t, i, i - stride[axis], -1 - wind[axis]);
            if (place[axis] < size - 1)
                put(&t, i, i + stride[axis], -1 + wind[axis]);
        }
    }
    return assembled(&t, size * size, MIRROR_NONE);
}

Csr hard_stokes(int32_t size) {
    Triplets t = {0};
    const int32_t cells = size * size;
    for (int32_t i = 0; i < 2 * cells; i++) {
        const int32_t cell = i % cells, stride = i < cells ? 1 : size;
        put(&t, i, i, 4);
        if (cell % size > 0)
            put(&t, i, i - 1, -1);
        if (cell >= size)
            put(&t, i, i - size, -1);
        put(&t, 2 * cells + cell, i, 1);
        if (cell / stride % size < size - 1)
            put(&t, 2 * cells + cell + stride, i, -1);
    }
    return assembled(&t, 3 * cells, MIRROR_SYMMETRIC);
}

static int32_t *shuffled(int32_t n, uint64_t *state) {
    int32_t *order = calloc((size_t)n, sizeof *order);
    CHECK(order);
    for (int32_t i = 0; i < n; i++) {
        const uint64_t other = test_random(state) % ((uint64_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

Csr hard_random(int32_t n, int per_row, uint64_t seed) {
    Triplets t = {0};
    int32_t *partner = shuffled(n, &seed);
    for (int32_t i = 0; i < n; i++) {
        put(&t, i, partner[i], 0.5 + test_uniform(&seed));
        for (int k = 1; k < per_row; k++) {
            const int32_t column = (int32_t)(test_random(&seed) % (uint64_t)n);
            put(&t, i, column, 2 * test_uniform(&seed) - 1);
        }
    }
    free(partner);
    return assembled(&t, n, MIRROR_NONE);
}

Csr hard_scrambled(Csr a, double orders, uint64_t seed) {
    Triplets t = {0};
    const int32_t n = a.rows;
    int32_t *row = shuffled(n, &seed), *column = shuffled(n, &seed);
    for (int32_t i = 0; i < n; i++) {
        const double row_exponent = test_uniform(&seed);
        for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++) {
            const double exponent = row_exponent - (double)column[a.column[at]] / n;
            put(&t, row[i], column[a.column[at]], a.value[at] * pow(10, orders * exponent));
        }
    }
    free(row);
    free(column);
    csr_free(&a);
    return assembled(&t, n, MIRROR_NONE);
}

Csr hard_with_phases(Csr a, PreconditionerShape shape, double most) {
    Complex *turned = calloc((size_t)a.nnz + 1, sizeof *turned);
    CHECK(turned);
    for (int32_t i = 0; i < a.rows; i++) {
        for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++) {
            const int32_t j = a.column[at];
            uint64_t state = shape != SHAPE_ANY && j < i ? (uint64_t)j << 32 | i : (uint64_t)i << 32 | j;
            const double side = shape_is_hermitian(shape) ? (i < j) - (j < i) : 1;
            const double angle = side * most * (2 * test_uniform(&state) - 1);
            turned[at] = a.value[at] * complex_of(cos(angle), sin(angle));
        }
    }
    free(a.value);
    a.value = (double *)turned;
    a.is_complex = true;
    return a;
}
