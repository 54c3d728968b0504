// The block preconditioner: its algebra on small systems, and its iterations on larger ones.
#include <stdlib.h>
#include <string.h>

#include "precond/schur/schur.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/solver/solve_trial.h"

// Scales F, whose diagonal and other entries have a factor each, in a matrix from hard_stokes().
static void scale_leading(Csr *a, double diagonal, double others) {
    const int32_t leading = a->rows / 3 * 2;
    for (int32_t i = 0; i < leading; i++)
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1] && a->column[k] < leading; k++)
            a->value[k] *= a->column[k] == i ? diagonal : others;
}

static Csr flow(int32_t size, double diagonal, double others) {
    Csr a = hard_stokes(size);
    scale_leading(&a, diagonal, others);
    return a;
}

static Csr darcy(void) {
    return flow(14, 1, 0.1);
}

static Preconditioner *schur_with_jacobi(const PreconditionerSetup *setup) {
    return schur_create_with(setup, jacobi_create);
}

TEST_ON_DEVICES(schur_for_minres_is_symmetric_and_positive) {
    const ProbeChoice choice = {schur_create, .shape = SHAPE_POSITIVE};
    const int32_t size = device->is_gpu ? 5 : 14;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int viscous = 0; viscous <= 1; viscous++) {
            Probe probe = probe_open(device, flow(size, sign, viscous ? sign : 0.1 * sign), choice);
            probe_check_definite(&probe, 1);
            CHECK(viscous || ((Schur *)probe.m)->constraint.m);
            probe_close(&probe);
        }
    }
}

TEST_ON_DEVICES(schur_repeats_to_the_bit_and_honours_skip) {
    probe_check_repeatable(device, darcy, (ProbeChoice){schur_create, .shape = SHAPE_ANY});
    probe_check_repeatable(device, darcy,
                           (ProbeChoice){schur_create, SHAPE_POSITIVE, .precision = PRECISION_SINGLE});
}

TEST_ON_DEVICES(schur_finds_constraints_between_the_other_rows) {
    const double entries[] = {0, 1, 0, 0, 3, 1, 2, 0, 0, 0, 0, 0, 4, 2, 0, 0, 0, 2, 0, 0, 3, 0, 0, 0, 1};
    Probe probe =
        probe_open(device, hard_from_rows(5, entries), (ProbeChoice){schur_create, .shape = SHAPE_ANY});
    double z[] = {19, 0, 0, 3, 0}; // S is diag(9.5, 1), and F is diagonal, so only the damping is inexact
    const double expected[] = {-2, 1, 1.5, -3, 6};
    probe_apply(&probe, z, false);
    for (int i = 0; i < 5; i++)
        CHECK_THAT(fabs(z[i] - SCHUR_DAMPING * expected[i]) < 1e-12, "z[%d] is %g", i, z[i]);
    probe_close(&probe);
}

TEST_ON_DEVICES(an_updated_schur_equals_a_new_one) {
    const ProbeChoice choice = {schur_with_jacobi, .shape = SHAPE_ANY};
    Probe updated = probe_open(device, flow(4, 1, 1), choice),
          fresh = probe_open(device, flow(4, 3.3, 0.7), choice);
    double *values = device_uploaded(device, fresh.a.value, fresh.a.nnz, sizeof *values), z[2][48];
    operator_set_values(updated.op, values, NULL);
    updated.m->update(updated.m, &(PreconditionerSetup){updated.op, &fresh.facts, .shape = SHAPE_ANY});
    for (int i = 0; i < 48; i++)
        z[0][i] = z[1][i] = sin(i + 1);
    probe_apply(&updated, z[0], false);
    probe_apply(&fresh, z[1], false);
    for (int i = 0; i < 48; i++)
        CHECK(z[0][i] == z[1][i]);
    device_free(device, values);
    probe_close(&updated);
    probe_close(&fresh);
}

static void check_iterations(Csr a, cgsolve_options options, int64_t most) {
    SolveTrial trial = solve_trial_open(a);
    options.precond = CGSOLVE_PRECOND_SCHUR;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    CHECK_THAT(trial.result.iterations <= most, "%s took %d iterations", cgsolve_method_name(options.method),
               (int)trial.result.iterations);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(schur_solves_with_each_method_and_engine) {
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        for (options.method = CGSOLVE_METHOD_BICGSTAB; options.method <= CGSOLVE_METHOD_MINRES;
             options.method++)
            check_iterations(flow(6, 1, 1), options, 80);
        options.method = CGSOLVE_METHOD_AUTO;
        options.precision = CGSOLVE_PRECISION_MIXED;
        check_iterations(flow(6, 1, 0.1), options, 80);
    }
}

TEST_ON_DEVICES(schur_updates_its_multigrid_for_a_new_viscosity) {
    cgsolve_options options;
    CHECK(engine_options(device, 0, &options));
    options.method = CGSOLVE_METHOD_GMRES;
    options.precond = CGSOLVE_PRECOND_SCHUR;
    options.tol = 1e-4;
    SolveTrial trial = solve_trial_open(flow(10, 1, 1));
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    scale_leading(&trial.a, 1100, 1000);
    CHECK(solve_trial_set_values(&trial, NULL) == CGSOLVE_OK);
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.result.attempts == 1);
    const int64_t updated = trial.result.iterations;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    CHECK_THAT(updated <= trial.result.iterations + 2, "%d iterations, against %d", (int)updated,
               (int)trial.result.iterations);
    solve_trial_close(&trial);
}

TEST_ON_CPU(schur_needs_few_iterations_at_any_size_and_viscosity) {
    cgsolve_options options;
    CHECK(engine_options(device, 0, &options));
    options.method = CGSOLVE_METHOD_GMRES;
    for (int32_t size = 20; size <= 80; size *= 4) {
        check_iterations(flow(size, 1, 1), options, 60);
        check_iterations(flow(size, 1e3, 1e3), options, 60);
        check_iterations(flow(size, 1.01, 1), options, 60);
        check_iterations(flow(size, -1, -0.1), options, 60);
    }
}
