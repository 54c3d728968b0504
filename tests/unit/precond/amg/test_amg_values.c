// Multigrid on scaled rows and on new values, through the public calls.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "matrices/search.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/precond/amg/cantilever.h"

static const CantileverShape BAR = {2, 40, 9, .jitter = 0.3};

static SolveTrial bar_trial(CantileverShape shape) {
    Cantilever bar = cantilever_make(shape);
    const SolveTrial trial = cantilever_trial(&bar);
    cantilever_free(&bar);
    return trial;
}

static void scale_row(SolveTrial *trial, int32_t row, double factor) {
    for (int64_t k = trial->a.row_start[row]; k < trial->a.row_start[row + 1]; k++)
        trial->a.value[k] *= factor;
    trial->b[row] *= factor;
}

static void scale_rows_at_random(SolveTrial *trial, uint64_t seed) {
    for (int32_t i = 0; i < trial->a.rows; i++)
        scale_row(trial, i, pow(10, 4 * test_uniform(&seed) - 2));
}

static void check_about_as_many(const SolveTrial *trial, int iterations, int expected) {
    CHECK_THAT(iterations <= expected * 4 / 3 + 2, "%d iterations, against %d\n%s", iterations, expected,
               trial->last.precond_description);
}

TEST_ON_DEVICES(amg_is_not_upset_by_rows_of_different_scales) {
    SolveTrial trials[] = {solve_trial_open(amg_generated("poisson2d:40")),
                           solve_trial_open(amg_generated("mesh3d:11")), bar_trial(BAR)};
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_BICGSTAB);
    for (SolveTrial *trial = trials; trial < trials + 3; trial++) {
        const int clean = iterations_of(trial, options);
        scale_rows_at_random(trial, 1);
        check_about_as_many(trial, iterations_of(trial, options), clean);
        solve_trial_close(trial);
    }
}

// The first and the last line of the grid. With `identity`, their rows only impose a value.
static void check_negated_boundary(const Device *device, bool identity) {
    enum { SIZE = 40 };
    SolveTrial trial = solve_trial_open(amg_generated("poisson2d:40"));
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_BICGSTAB);
    const int clean = iterations_of(&trial, options);
    for (int32_t place = 0; place < 2 * SIZE; place++) {
        const int32_t row = place < SIZE ? place : SIZE * (SIZE - 2) + place;
        for (int64_t k = trial.a.row_start[row]; identity && k < trial.a.row_start[row + 1]; k++)
            trial.a.value[k] = trial.a.column[k] == row;
        scale_row(&trial, row, -1);
    }
    check_about_as_many(&trial, iterations_of(&trial, options), clean);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(amg_is_not_upset_by_boundary_rows_of_the_other_sign) {
    check_negated_boundary(device, false);
    check_negated_boundary(device, true);
}

// The description without its times.
typedef struct {
    char text[2048];
} LevelTable;

static LevelTable levels_of(const SolveTrial *trial) {
    LevelTable table;
    const char *text = trial->last.precond_description, *end = strstr(text, "operator complexity");
    CHECK_THAT(end && strstr(text, "aggregation"), "%s", text);
    (void)snprintf(table.text, sizeof table.text, "%.*s", (int)(end - text), text);
    return table;
}

static void check_solves_again(SolveTrial *trial, int expected) {
    const cgsolve_reason reason = solve_trial_again(trial, NULL);
    CHECK_THAT(reason == CGSOLVE_CONVERGED, "%s", cgsolve_reason_name(reason));
    check_about_as_many(trial, (int)trial->result.iterations, expected);
}

// Gives the solver the trial's present values.
static void check_update(SolveTrial *trial, cgsolve_options options) {
    const LevelTable before = levels_of(trial);
    SolveTrial fresh = *trial;
    fresh.solver = NULL;
    const int expected = iterations_of(&fresh, options);
    cgsolve_solver_destroy(fresh.solver);
    cgsolve_error error;
    CHECK_THAT(solve_trial_set_values(trial, &error) == CGSOLVE_OK, "%s", error.message);
    check_solves_again(trial, expected);
    CHECK_THAT(strcmp(before.text, levels_of(trial).text) == 0, "%s became\n%s", before.text,
               trial->last.precond_description);
}

static void take_values_of(SolveTrial *trial, CantileverShape shape) {
    Cantilever bar = cantilever_make(shape);
    CHECK(bar.a.nnz == trial->a.nnz);
    memcpy(trial->a.value, bar.a.value, (size_t)bar.a.nnz * sizeof(double));
    cantilever_free(&bar);
}

static void check_updates(cgsolve_options options, CantileverShape shape, bool hinted) {
    Cantilever bar = cantilever_make(shape);
    SolveTrial trial = cantilever_trial(&bar);
    options = !hinted         ? options
              : shape.rollers ? with_near_null(options, bar.rigid_body_modes, bar.modes)
                              : with_coordinates(options, &bar);
    iterations_of(&trial, options);
    const cgsolve_result first = trial.result;
    CHECK(solve_trial_set_values(&trial, NULL) == CGSOLVE_OK);
    solve_trial_again(&trial, NULL);
    CHECK(trial.result.iterations == first.iterations && trial.result.residual == first.residual);
    amg_times(1e5, trial.a);
    check_update(&trial, options);
    shape.contrast = 3; // on a regular mesh, this fills zeros in
    take_values_of(&trial, shape);
    check_update(&trial, options);
    amg_times(-1, trial.a);
    check_update(&trial, options);
    solve_trial_close(&trial);
    cantilever_free(&bar);
}

TEST_ON_DEVICES(amg_follows_new_values_on_every_engine) {
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.precond = CGSOLVE_PRECOND_AMG;
        options.threads = 1;
        options.tol = 1e-7;
        options.method = CGSOLVE_METHOD_CG;
        check_updates(options, (CantileverShape){.dimensions = 2, .length = 24, .width = 7}, false);
        check_updates(options, (CantileverShape){.dimensions = 3, .length = 8, .width = 3}, true);
        options.method = CGSOLVE_METHOD_MINRES;
        check_updates(options, (CantileverShape){3, 8, 3, .jitter = 0.3, .rollers = 4}, true);
    }
}

TEST_ON_DEVICES(amg_follows_zeros_that_become_couplings) {
    SolveTrial trial = solve_trial_open(amg_generated("box3d:9"));
    Csr full = amg_generated("box3d:9");
    for (int32_t i = 0; i < full.rows; i++) { // moves every fifth coupling to the diagonal
        int64_t diagonal = 0;
        double moved = 0;
        for (int64_t k = full.row_start[i]; k < full.row_start[i + 1]; k++) {
            if (full.column[k] == i) {
                diagonal = k;
            } else if ((full.column[k] + i) % 5 == 0) {
                moved += full.value[k];
                trial.a.value[k] = 0;
            }
        }
        trial.a.value[diagonal] += moved;
    }
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
    iterations_of(&trial, options);
    memcpy(trial.a.value, full.value, (size_t)full.nnz * sizeof(double));
    check_update(&trial, options);
    csr_free(&full);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(amg_on_scaled_rows_follows_a_new_sign) {
    SolveTrial trial = solve_trial_open(amg_generated("poisson2d:40"));
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_BICGSTAB);
    scale_rows_at_random(&trial, 1);
    iterations_of(&trial, options);
    amg_times(-1, trial.a);
    check_update(&trial, options);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(amg_on_scaled_rows_follows_new_scales) {
    SolveTrial trial = solve_trial_open(amg_generated("poisson2d:40"));
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_BICGSTAB);
    scale_rows_at_random(&trial, 1);
    iterations_of(&trial, options);
    scale_rows_at_random(&trial, 2);
    check_update(&trial, options);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(amg_in_single_precision_takes_numbers_beyond_its_range) {
    skip_if_emulated(device);
    SolveTrial trial = solve_trial_open(amg_generated("box3d:28"));
    cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
    options.tol = 1e-4;
    const int plain = iterations_of(&trial, options);
    CHECK_THAT(strstr(trial.last.precond_description, "single precision"), "%s",
               trial.last.precond_description);
    amg_times(1e-60, trial.a);
    for (int32_t i = 0; i < trial.a.rows; i++)
        trial.b[i] *= 1e-60;
    CHECK(solve_trial_set_values(&trial, NULL) == CGSOLVE_OK);
    check_solves_again(&trial, plain);
    for (int32_t i = 0; i < trial.a.rows; i += 97) // penalties, which no common factor brings into range
        trial.a.value[find_entry(&trial.a, i, i)] *= 1e50;
    CHECK(solve_trial_set_values(&trial, NULL) == CGSOLVE_OK);
    check_solves_again(&trial, plain + 2);
    solve_trial_close(&trial);
}
