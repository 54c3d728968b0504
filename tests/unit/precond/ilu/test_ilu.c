// The incomplete factorisation as a linear operator on each device.
#include <math.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/test.h"

static double defect(Device *device, Csr a, PreconditionerShape shape, Precision precision, int effort) {
    Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, shape, precision, .effort = effort});
    const double found = probe_defect(&probe);
    probe_close(&probe);
    return found;
}

static void check_inverts(Device *device, Csr a, PreconditionerShape shape) {
    const double found = defect(device, a, shape, PRECISION_DOUBLE, 3);
    CHECK_THAT(found < 1e-8, "the defect is %g on %d rows", found, a.rows);
}

static Csr poisson(int32_t size) {
    return amg_plane((AmgPlane){.size = size, .fixed_boundary = true});
}

TEST_ON_DEVICES(ilu_at_full_effort_inverts_hard_matrices) {
    check_inverts(device, hard_whirl(20, 500), SHAPE_ANY);
    check_inverts(device, hard_stokes(10), SHAPE_ANY);
    check_inverts(device, hard_scrambled(hard_stokes(10), 3, 1), SHAPE_ANY);
    check_inverts(device, amg_plane((AmgPlane){.size = 25, .shift = -1, .hubs = 2}), SHAPE_ANY);
    check_inverts(device, amg_in_mixed_units(poisson(15)), SHAPE_DEFINITE);
    check_inverts(device, amg_times(-1, poisson(15)), SHAPE_DEFINITE);
    for (int seed = 0; seed < 12; seed++)
        check_inverts(device, hard_random(1 + 3 * seed * seed, 1 + seed % 5, seed), SHAPE_ANY);
}

TEST_ON_DEVICES(ilu_takes_any_magnitude) {
    for (int exponent = -300; exponent <= 300; exponent += 600) {
        check_inverts(device, amg_times(pow(10, exponent), hard_random(40, 3, 1)), SHAPE_ANY);
        check_inverts(device, amg_times(pow(10, exponent), poisson(6)), SHAPE_DEFINITE);
    }
}

TEST_ON_DEVICES(ilu_solves_consistent_singular_systems) {
    const double rank_one[] = {1, 0, 2, 0, 0, 0, 2, 0, 4}, no_matching[] = {0, 1, 0, 0, 2, 0, 1, 1, 1};
    const double zero[] = {0, 0, 0, 0};
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_POSITIVE; shape++) {
        check_inverts(device, amg_plane((AmgPlane){.size = 8, .copies = 3}), shape);
        check_inverts(device, hard_from_rows(3, rank_one), shape);
        check_inverts(device, hard_from_rows(2, zero), shape);
    }
    check_inverts(device, hard_from_rows(3, no_matching), SHAPE_ANY);
}

TEST_ON_DEVICES(ilu_takes_a_subnormal_row_or_column_as_empty) {
    const double t = 5e-324, both[] = {2, 1, 0, 1, 3, t, 0, t, 0};
    const double row[] = {2, 1, 0, 1, 3, 0, 0, t, 0}, column[] = {2, 1, 0, 1, 3, t, 0, 0, 0};
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_POSITIVE; shape++)
        check_inverts(device, hard_from_rows(3, both), shape);
    check_inverts(device, hard_from_rows(3, row), SHAPE_ANY);
    check_inverts(device, hard_from_rows(3, column), SHAPE_ANY);
}

// No scaling or matching can see that the second pivot will cancel.
TEST_ON_DEVICES(ilu_exchanges_a_pivot_that_cancels) {
    const double entries[] = {1, 1, 0, 1, 1, 1, 0, 1, 1};
    Probe probe = probe_open(device, hard_from_rows(3, entries), (ProbeChoice){.create = ilu_create});
    CHECK(probe_defect(&probe) < 1e-14);
    CHECK_THAT(strstr(probe.m->description, "1 columns exchanged"), "%s", probe.m->description);
    probe_close(&probe);
}

TEST_ON_DEVICES(ilu_improves_with_effort) {
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_DEFINITE; shape++) {
        double before = 0.1;
        for (int effort = 0; effort < 3; effort++) {
            const double now = defect(device, poisson(40), shape, PRECISION_DOUBLE, effort);
            CHECK_THAT(now < before / 4, "effort %d takes the defect from %g to %g", effort, before, now);
            before = now;
        }
    }
}

TEST_ON_DEVICES(ilu_works_in_single) {
    CHECK(defect(device, hard_whirl(12, 5), SHAPE_ANY, PRECISION_SINGLE, 3) < 1e-5);
    CHECK(defect(device, poisson(12), SHAPE_DEFINITE, PRECISION_SINGLE, 3) < 1e-5);
}

static void check_definite(Device *device, Csr a, PreconditionerShape shape, int effort, double sign) {
    const Precision precision = effort == 1 ? PRECISION_SINGLE : PRECISION_DOUBLE;
    Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, shape, precision, .effort = effort});
    probe_check_definite(&probe, sign);
    probe_close(&probe);
}

TEST_ON_DEVICES(ilu_is_symmetric_and_definite_for_cg_and_minres) {
    for (int effort = 0; effort < 3; effort++) {
        check_definite(device, amg_in_mixed_units(poisson(7)), SHAPE_DEFINITE, effort, 1);
        check_definite(device, amg_times(-1, poisson(6)), SHAPE_DEFINITE, effort, -1);
        check_definite(device, amg_times(-1, poisson(6)), SHAPE_POSITIVE, effort, 1);
        check_definite(device, amg_plane((AmgPlane){.size = 6}), SHAPE_DEFINITE, effort, 1);
        check_definite(device, hard_stokes(4), SHAPE_POSITIVE, effort, 1);
        for (PreconditionerShape shape = SHAPE_DEFINITE; shape <= SHAPE_POSITIVE; shape++)
            check_definite(device, amg_plane((AmgPlane){.size = 6, .shift = -1.3}), shape, effort, 1);
    }
    check_definite(device, poisson(14), SHAPE_DEFINITE, 0, 1); // drops enough to be stored in single
    check_definite(device, hard_whirl(6, 3), SHAPE_DEFINITE, 0, 1);
}

// With M = L |D| L^T, the eigenvalues of M^-1 A are 1 and -1, so its square is the identity.
static void check_reflects(Device *device, Csr a) {
    enum { MOST_ROWS = 200 };
    Probe probe = probe_open(device, a, (ProbeChoice){ilu_create, SHAPE_POSITIVE, .effort = 3});
    double x[3][MOST_ROWS] = {{0}};
    CHECK(a.rows <= MOST_ROWS);
    for (int32_t i = 0; i < a.rows; i++)
        x[0][i] = sin(i);
    for (int step = 1; step <= 2; step++) {
        for (int32_t i = 0; i < a.rows; i++)
            for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++)
                x[step][i] += a.value[at] * x[step - 1][a.column[at]];
        probe_apply(&probe, x[step], false);
    }
    for (int32_t i = 0; i < a.rows; i++)
        CHECK_THAT(fabs(x[2][i] - x[0][i]) < 1e-6, "%g became %g", x[0][i], x[2][i]);
    probe_close(&probe);
}

TEST_ON_DEVICES(ilu_for_minres_keeps_the_negative_pivots) {
    check_reflects(device, hard_stokes(8));
    check_reflects(device, amg_plane((AmgPlane){.size = 10, .shift = -0.7}));
}

static Csr repeatable_matrix(void) {
    return hard_scrambled(hard_whirl(40, 20), 1, 5);
}

TEST_ON_DEVICES(ilu_repeats_to_the_bit) {
    probe_check_repeatable(device, repeatable_matrix, (ProbeChoice){.create = ilu_create});
    probe_check_repeatable(device, repeatable_matrix,
                           (ProbeChoice){ilu_create, .precision = PRECISION_SINGLE});
}
