// Systems on which rounding flatters the residual: none may count as solved unless it is.
// solve_trial_run() checks every success and every residual in quadruple precision.
#include <math.h>
#include <stdlib.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

// In double, 3 x rounds to exactly 1 for the x nearest a third, though it is 2^-54 short.
TEST_ON_DEVICES(a_residual_that_only_rounds_to_zero_is_no_success) {
    SolveTrial trial = solve_trial_open(hard_from_rows(1, (const double[]){3}));
    trial.b[0] = 1;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-17;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_STAGNATED && trial.result.residual == 0x1p-54);
    trial.b[0] = 6;
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.x[0] == 2);
    solve_trial_close(&trial);
}

// The identity, with a spring between unknowns `at` and `at` + 1, and a definite coupling of the last two.
static Csr with_spring(int rows, int at, double stiffness, double coupling) {
    double *entries = calloc((size_t)rows * (size_t)rows, sizeof *entries);
    CHECK(entries);
    for (int i = 0; i < rows; i++)
        entries[i * rows + i] = 1;
    for (int i = at; i <= at + 1; i++)
        for (int j = at; j <= at + 1; j++)
            entries[i * rows + j] += i == j ? stiffness : -stiffness;
    const int last = rows - 1;
    entries[last * rows + last - 1] = entries[(last - 1) * rows + last] = coupling;
    entries[(last - 1) * rows + last - 1] += coupling * coupling;
    const Csr a = hard_from_rows(rows, entries);
    free(entries);
    return a;
}

// The spring's ends are near 1/2, so its force moves in steps of 0.0017. None is within 1e-4 of what b needs,
// but the terms of A x round more coarsely still.
TEST_ON_CPU(rounding_in_two_rows_of_many_is_no_success) {
    for (int at = 0; at < 16; at++) {
        SolveTrial trial = solve_trial_open(with_spring(300, at, 3e13, 0));
        trial.b[at] = 1;
        trial.b[at + 1] = 0;
        cgsolve_options options;
        engine_options(device, 0, &options);
        CHECK_THAT(solve_trial_run(&trial, &options) != CGSOLVE_CONVERGED, "spring at %d", at);
        solve_trial_close(&trial);
    }
}

// The differences are exact, so the spring's force has no cancellation in it.
static double spring_residual(const SolveTrial *trial, int at, double stiffness) {
    const double *x = trial->x, force = stiffness * (x[at] - x[at + 1]), rest = (1 + stiffness) - stiffness;
    return hypot(trial->b[at] - rest * x[at] - force, trial->b[at + 1] - rest * x[at + 1] + force);
}

TEST_ON_DEVICES(a_stiff_spring_never_flatters_the_residual) {
    enum { ROWS = 300 };
    uint64_t seed = 5;
    for (int round = 0; round < 24; round++) {
        const int at = (int)(test_random(&seed) % (ROWS - 4));
        const double stiffness = pow(10, 9 + 5 * test_uniform(&seed));
        SolveTrial trial = solve_trial_open(with_spring(ROWS, at, stiffness, round % 2 ? 2 : 0));
        for (int i = at; i <= at + 1; i++) // a force that the rounded terms can meet exactly
            trial.b[i] = floor(8 * trial.b[i]) / 8;
        cgsolve_options options;
        engine_options(device, 0, &options);
        options.method = CGSOLVE_METHOD_CG;
        options.max_iterations = 40;
        if (solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED)
            CHECK_THAT(spring_residual(&trial, at, stiffness) <= options.tol * trial.result.b_norm,
                       "round %d", round);
        solve_trial_close(&trial);
    }
}

// Two huge, nearly equal unknowns pull on every other row, in opposite directions: row i is
// pull * (x0 - x1) + x_i.
static Csr with_two_dense_columns(int32_t rows, double x_size) {
    Csr a;
    Error error = {0};
    CHECK(csr_alloc(&a, rows, rows, 3 * (int64_t)rows - 4, &error));
    uint64_t seed = 9;
    int64_t k = 0;
    for (int32_t i = 0; i < rows; i++) {
        a.row_start[i] = k;
        const double pull = 0.5 + test_uniform(&seed) / 2;
        for (int32_t j = 0; j < 2 && i >= 2; j++, k++)
            a.column[k] = j, a.value[k] = j ? -pull : pull;
        a.column[k] = i;
        a.value[k++] = i < 2 ? 1 / x_size : 1;
    }
    a.row_start[rows] = k;
    return a;
}

// No row is long and no entry large, but every row rounds the same two huge unknowns.
TEST_ON_CPU(rounding_in_dense_columns_is_no_success) {
    enum { ROWS = 200000 };
    const double x_size = 0x1p30;
    SolveTrial trial = solve_trial_open(with_two_dense_columns(ROWS, x_size));
    trial.b[0] = 1.1;
    trial.b[1] = 1.1 + 0.3 / x_size;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.precond = CGSOLVE_PRECOND_ILU;
    options.method = CGSOLVE_METHOD_GMRES;
    options.tol = 0;
    options.atol = 5.2e-6;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    solve_trial_close(&trial);
}

// A graph Laplacian plus the identity, in which the last node is tied to every other.
static Csr star(int32_t rows, uint64_t seed) {
    Csr a;
    Error error = {0};
    const int64_t hub = rows - 1;
    CHECK(csr_alloc(&a, rows, rows, 3 * hub + 1, &error));
    double hub_diagonal = 1;
    for (int64_t i = 0; i < hub; i++) {
        const double weight = 0.5 + test_uniform(&seed);
        a.row_start[i] = 2 * i;
        a.column[2 * i] = a.column[2 * hub + i] = (int32_t)i;
        a.column[2 * i + 1] = (int32_t)hub;
        a.value[2 * i] = 1 + weight;
        a.value[2 * i + 1] = a.value[2 * hub + i] = -weight;
        hub_diagonal += weight;
    }
    a.row_start[hub] = 2 * hub;
    a.row_start[rows] = a.nnz;
    a.column[3 * hub] = (int32_t)hub;
    a.value[3 * hub] = hub_diagonal;
    return a;
}

// Half of the nodes push the hub and half pull it, so its row sums far more than its own x shows.
TEST_ON_CPU(rounding_in_a_balanced_hub_is_no_success) {
    enum { ROWS = 20000 };
    int successes = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        SolveTrial trial = solve_trial_open(star(ROWS, seed));
        for (int i = 0; i < ROWS; i++)
            trial.b[i] = (i < ROWS / 2 ? 1 : -1) * (1 + trial.b[i] / 8);
        cgsolve_options options;
        engine_options(device, 0, &options);
        options.tol = 8e-15;
        options.max_iterations = 100;
        successes += solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED;
        solve_trial_close(&trial);
    }
    CHECK(successes > 0);
}

// Every addition in the last row rounds the same way.
TEST_ON_DEVICES(rounding_that_adds_up_along_a_row_is_no_success) {
    enum { ROWS = 2001 };
    Csr a;
    CHECK(csr_alloc(&a, ROWS, ROWS, 2 * ROWS - 1, &device->error));
    for (int k = 0; k < a.nnz; k++) {
        a.row_start[min64(k, ROWS)] = k < ROWS ? k : a.nnz;
        a.column[k] = k < ROWS - 1 ? k : k - (ROWS - 1);
        a.value[k] = k < ROWS - 1 ? 1 : 0.9;
    }
    SolveTrial trial = solve_trial_open(a);
    for (int i = 0; i < ROWS; i++)
        trial.b[i] = i < ROWS - 1 ? 1 : 0.9 * ROWS;
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.tol = 2e-15;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    }
    solve_trial_close(&trial);
}

// Beside its huge diagonal, the first row's lack of symmetry looks like rounding. Its terms move in steps of
// 1e-8.
TEST_ON_DEVICES(rounding_in_a_nearly_symmetric_matrix_is_no_success) {
    SolveTrial trial =
        solve_trial_open(hard_from_rows(3, (const double[]){1e40, 9e7, -9e7, 0, 1, 0, 0, 0, 1}));
    trial.b[0] = 0;
    trial.b[1] = 0.7;
    trial.b[2] = 0.7 + 1e-13;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-10;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    solve_trial_close(&trial);
}

// There is no solution, but beside an x this large even twice the precision loses b.
TEST_ON_DEVICES(a_huge_x_in_the_null_space_is_no_success) {
    SolveTrial trial =
        solve_trial_open(hard_from_rows(3, (const double[]){10, -3, -7, -3, 14, -11, -7, -11, 18}));
    trial.b[0] = 1;
    trial.b[1] = -1;
    trial.b[2] = 0;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.max_iterations = 10;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    trial.b[1] = 0;
    for (int power = 10; power <= 70; power += 6) {
        const double huge = 1.7 * pow(10, power);
        CHECK(solve_trial_again(&trial, (const double[]){huge, huge, huge}) != CGSOLVE_CONVERGED);
        CHECK_THAT(trial.result.residual >= 1 / sqrt(3) / 1.125, "from %g", huge);
    }
    solve_trial_close(&trial);
}

// b has 11 bits, and no x gives it to more.
TEST_ON_DEVICES(a_residual_that_underflows_is_no_success) {
    SolveTrial trial = solve_trial_open(hard_from_rows(1, (const double[]){0.3}));
    trial.b[0] = 1e-320;
    cgsolve_options options;
    engine_options(device, 0, &options);
    cgsolve_sparse view = public_view(&trial.a);
    trial.result.size = sizeof trial.result;
    CHECK(!cgsolve_solver_create(&view, &options, &trial.solver, NULL));
    CHECK(!cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, &trial.result, NULL));
    CHECK(trial.result.reason != CGSOLVE_CONVERGED && trial.result.residual > 0);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(compensated_sums_take_no_more_memory) {
    SolveTrial trial = solve_trial_open(amg_generated("convdiff3d:5"));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_BICGSTAB;
    options.tol = 1e-2;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    const int64_t without_doubt = trial.result.device_bytes;
    options.tol = 1e-18;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_STAGNATED);
    CHECK(trial.result.device_bytes == without_doubt);
    solve_trial_close(&trial);
}
