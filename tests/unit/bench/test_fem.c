#include "tests/unit/test.h"

#include "bench/fem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// At size 4 the bar is 24 x 8 x 4 cubes, and each of its three holes takes 12 x 4.
static const char *const NAMES[] = {"fem-poisson-p1:4", "fem-poisson-p2:4", "fem-elasticity-p1:4",
                                    "fem-elasticity-p2:4"};
enum { KINDS = 4, CUBES = 24 * 8 * 4 - 3 * 12 * 4 };

static FemSystem made(const char *name, int threads) {
    Error error = {0};
    FemSystem system;
    CHECK_THAT(make_fem_system(name, threads, &system, &error), "%s", error.message);
    return system;
}

static void release(FemSystem *system) {
    csr_free(&system->a);
    free(system->b);
    free(system->coordinates);
}

static int unknowns_of(const FemSystem *system) {
    return system->a.rows / system->nodes;
}

static double coordinate(const FemSystem *system, int32_t row, int d) {
    return system->coordinates[d * system->nodes + row / unknowns_of(system)];
}

static double entry(const Csr *a, int32_t row, int32_t column) {
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
        if (a->column[k] == column)
            return a->value[k];
    return NAN;
}

typedef double Field(const FemSystem *system, int32_t row, int which);

static double product(const FemSystem *system, int32_t row, Field *field, int which) {
    double sum = 0;
    for (int64_t k = system->a.row_start[row]; k < system->a.row_start[row + 1]; k++)
        sum += system->a.value[k] * field(system, system->a.column[k], which);
    return sum;
}

// Translations, then rotations.
static double rigid_mode(const FemSystem *system, int32_t row, int mode) {
    const int d = row % unknowns_of(system), axis = mode % 3;
    if (mode < 3 || d == axis)
        return mode == d;
    return (d == (axis + 1) % 3 ? -1 : 1) * coordinate(system, row, 3 - axis - d);
}

static double power_of_x(const FemSystem *system, int32_t row, int power) {
    return row % unknowns_of(system) == 0 ? pow(coordinate(system, row, 0), power) : 0;
}

TEST(fem_matrices_are_sorted_and_symmetric) {
    for (int kind = 0; kind < KINDS; kind++) {
        FemSystem system = made(NAMES[kind], 1);
        const Csr *a = &system.a;
        for (int32_t row = 0; row < a->rows; row++) {
            CHECK(entry(a, row, row) > 0);
            for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
                CHECK(k == a->row_start[row] || a->column[k - 1] < a->column[k]);
                CHECK(entry(a, a->column[k], row) == a->value[k]);
            }
        }
        release(&system);
    }
}

TEST(fem_matrices_annihilate_rigid_modes_away_from_the_held_face) {
    for (int kind = 0; kind < KINDS; kind++) {
        FemSystem system = made(NAMES[kind], 1);
        for (int mode = 0; mode < (unknowns_of(&system) == 1 ? 1 : 6); mode++) {
            double near = 0;
            for (int32_t row = 0; row < system.a.rows; row++) {
                const double force = fabs(product(&system, row, rigid_mode, mode));
                CHECK(coordinate(&system, row, 0) < 1.25 || force < 1e-11);
                near += force;
            }
            CHECK(near > 1);
        }
        release(&system);
    }
}

// Elements that overlap, are inverted or don't conform would leave a force at some inner node.
TEST(fem_matrices_pass_the_patch_test) {
    for (int kind = 0; kind < KINDS; kind++) {
        FemSystem system = made(NAMES[kind], 1);
        const int unknowns = unknowns_of(&system);
        const double stiffness = unknowns == 1 ? 1 : 0.7 / (1.3 * 0.4);
        double energy = 0;
        int inner = 0;
        for (int32_t row = 0; row < system.a.rows; row++) {
            const double x = coordinate(&system, row, 0), y = coordinate(&system, row, 1),
                         z = coordinate(&system, row, 2), force = product(&system, row, power_of_x, 1);
            energy += force * power_of_x(&system, row, 1);
            if (x == 24 || y == 0 || y == 8 || z == 0 || z == 4 || hypot(fmod(x, 8) - 4, y - 4) < 2.5)
                continue;
            inner++;
            CHECK(fabs(force) < 1e-11);
            // Quadratic elements also hold x^2, which a uniform load balances.
            if (strstr(NAMES[kind], "p2") && row % unknowns == 0) {
                const double load = unknowns == 1 ? system.b[row] : -system.b[row + 1];
                CHECK(fabs(product(&system, row, power_of_x, 2) + 2 * stiffness * load) < 1e-10);
            }
        }
        CHECK(inner > 100);
        // The holes' walls are jittered.
        CHECK(fabs(energy / stiffness / CUBES - 1) < 0.01);
        release(&system);
    }
}

TEST(fem_systems_ignore_the_thread_count) {
    FemSystem one = made("fem-elasticity-p2:5", 1), many = made("fem-elasticity-p2:5", 3);
    CHECK(one.a.nnz == many.a.nnz);
    for (int64_t k = 0; k < one.a.nnz; k++)
        CHECK(one.a.column[k] == many.a.column[k] && one.a.value[k] == many.a.value[k]);
    release(&one);
    release(&many);
}

TEST(fem_refuses_bad_names) {
    static const char *const bad[] = {"fem-poisson-p3:4", "fem-poisson-p1:", "fem-poisson-p1:0",
                                      "fem-poisson-p1:4x", "fem-poisson-p1:201"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        Error error = {0};
        FemSystem system;
        CHECK(!make_fem_system(bad[i], 1, &system, &error) && error.status == STATUS_BAD_ARGUMENT);
    }
}
