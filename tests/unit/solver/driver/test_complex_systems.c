// What the driver and the public calls do with complex systems.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "solver/driver/solver.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"
#include "tests/unit/solver/api/api_system.h"
#include "tests/unit/solver/boundary_systems.h"

static Csr plane(int32_t size) {
    return amg_plane((AmgPlane){.size = size, .fixed_boundary = true});
}

static cgsolve_options options_for(const Device *device) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    return options;
}

static void check_refused(const Csr *a, cgsolve_options options, cgsolve_status status, const char *words) {
    const cgsolve_sparse view = public_view(a);
    cgsolve_solver *solver;
    cgsolve_error error;
    CHECK_FAILS(cgsolve_solver_create(&view, &options, &solver, &error), status, words);
}

TEST_ON_DEVICES(the_method_follows_the_kind_of_a_complex_matrix_through_new_values) {
    const struct {
        double angle;
        PreconditionerShape shape;
        cgsolve_method method;
    } kinds[] = {{0.5, SHAPE_DEFINITE, CGSOLVE_METHOD_CG},
                 {0.5, SHAPE_SYMMETRIC, CGSOLVE_METHOD_COCG},
                 {0.5, SHAPE_ANY, CGSOLVE_METHOD_BICGSTAB},
                 {1e-7, SHAPE_SYMMETRIC, CGSOLVE_METHOD_COCG},
                 {0, SHAPE_ANY, CGSOLVE_METHOD_CG}};
    SolveTrial trial = solve_trial_open(hard_with_phases(plane(4), SHAPE_ANY, 0.5));
    const cgsolve_options options = options_for(device);
    solve_trial_run(&trial, &options);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        csr_free(&trial.a);
        trial.a = hard_with_phases(plane(4), kinds[i].shape, kinds[i].angle);
        CHECK(!solve_trial_set_values(&trial, NULL) && solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED);
        CHECK_THAT(trial.last.method == kinds[i].method && trial.result.attempts == 1, "kind %zu", i);
    }
    solve_trial_close(&trial);
}

TEST_ON_CPU(the_warning_of_unused_hints_is_about_the_present_values) {
    SolveTrial trial = solve_trial_open(hard_with_phases(plane(4), SHAPE_DEFINITE, 0));
    cgsolve_options options = options_for(device);
    options.precond = CGSOLVE_PRECOND_AUTO;
    options.near_null = trial.b;
    options.near_null_count = 1;
    solve_trial_run(&trial, &options);
    for (int is_real = 0; is_real < 2; is_real++) {
        csr_free(&trial.a);
        trial.a = hard_with_phases(plane(4), SHAPE_DEFINITE, is_real ? 0 : 0.5);
        CHECK(!solve_trial_set_values(&trial, NULL));
        CHECK(solve_trial_warns(&trial, "don't take a complex matrix") == !is_real);
    }
    solve_trial_close(&trial);
}

TEST_ON_CPU(either_name_of_cg_takes_the_form_that_suits) {
    for (int i = 0; i < 3; i++) {
        SolveTrial trial = solve_trial_open(
            i == 2 ? plane(4) : hard_with_phases(plane(4), i ? SHAPE_DEFINITE : SHAPE_SYMMETRIC, 0.5));
        cgsolve_options options = options_for(device);
        options.method = i ? CGSOLVE_METHOD_COCG : CGSOLVE_METHOD_CG;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
        CHECK(trial.last.method == (i ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_COCG));
        solve_trial_close(&trial);
    }
}

TEST_ON_DEVICES(what_takes_no_complex_values_is_refused_by_name) {
    Csr a = hard_with_phases(plane(3), SHAPE_SYMMETRIC, 0.5);
    const cgsolve_options usual = options_for(device);
    cgsolve_options options = usual;
    for (options.precond = CGSOLVE_PRECOND_AMG; options.precond <= CGSOLVE_PRECOND_SCHUR; options.precond++)
        check_refused(&a, options, CGSOLVE_BAD_INPUT, cgsolve_precond_name(options.precond));
    for (options = usual, options.precision = CGSOLVE_PRECISION_SINGLE;
         cgsolve_precision_name(options.precision); options.precision++)
        check_refused(&a, options, CGSOLVE_BAD_ARGUMENT, cgsolve_precision_name(options.precision));
    options = usual;
    options.method = CGSOLVE_METHOD_MINRES;
    check_refused(&a, options, CGSOLVE_BAD_INPUT,
                  "minres needs a Hermitian matrix, but this one is complex symmetric");
    const cgsolve_sparse view = public_view(&a);
    cgsolve_batch *batch;
    cgsolve_error error;
    CHECK_FAILS(cgsolve_batch_create(&view, &usual, &batch, &error), CGSOLVE_BAD_ARGUMENT,
                "a batch doesn't take complex");

    options.method = CGSOLVE_METHOD_CG;
    store_scalar(a.value, PRECISION_COMPLEX, 1, complex_of(1, -2));
    check_refused(&a, options, CGSOLVE_BAD_INPUT, "i isn't real, and A(1,2) differs from A(2,1);");
    store_scalar(a.value, PRECISION_COMPLEX, 0, 4);
    check_refused(&a, options, CGSOLVE_BAD_INPUT,
                  "Hermitian or a complex symmetric matrix, but A(1,2) = 1-2i and A(2,1)");
    a.value[3] = NAN;
    check_refused(&a, usual, CGSOLVE_BAD_INPUT, "values[1] is NaN");
    csr_free(&a);
}

TEST_ON_DEVICES(a_general_complex_matrix_is_refused_with_a_fault_of_each_symmetry) {
    Csr a = hard_with_phases(hard_from_rows(3, (const double[]){4, 1, 0, 1, 4, 1, 0, 2, 4}), SHAPE_ANY, 0);
    a.value[3] = a.value[5] = 1;
    cgsolve_options options = options_for(device);
    options.method = CGSOLVE_METHOD_COCG;
    check_refused(&a, options, CGSOLVE_BAD_INPUT, "1+1i aren't conjugates, and A(2,3) differs from A(3,2);");
    options.method = CGSOLVE_METHOD_MINRES;
    check_refused(&a, options, CGSOLVE_BAD_INPUT, "A(1,2) = 1+1i and A(2,1) = 1+1i aren't conjugates;");
    csr_free(&a);
}

TEST_ON_DEVICES(a_bad_imaginary_part_of_b_is_named) {
    SolveTrial trial = solve_trial_open(
        hard_with_phases(hard_from_rows(3, (const double[]){1, 0, 0, 0, 2, 0, 0, 0, 0}), SHAPE_ANY, 1));
    const cgsolve_options options = options_for(device);
    cgsolve_error error;
    trial.b[4] = trial.b[5] = 0;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    trial.b[5] = 3;
    CHECK_FAILS(cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, NULL, &error),
                CGSOLVE_BAD_INPUT, "row 3 of the matrix is empty but b is 0+3i");
    memcpy(trial.b + 2, (const double[]){1, INFINITY, 0, 0}, 2 * sizeof(Complex));
    CHECK_FAILS(cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, NULL, &error),
                CGSOLVE_BAD_INPUT, "entry 2 of b is not finite (1+infi)");
    solve_trial_close(&trial);
}

// As many iterations as for a real b show that multigrid got both parts.
TEST_ON_DEVICES(a_real_matrix_keeps_its_preconditioners_for_complex_vectors) {
    for (int saddle = 0; saddle < 2; saddle++) {
        SolveTrial real = solve_trial_open(saddle ? hard_stokes(4) : plane(20));
        SolveTrial trial =
            solve_trial_open(hard_with_phases(saddle ? hard_stokes(4) : plane(20), SHAPE_ANY, 0));
        cgsolve_options options = options_for(device);
        options.precond = saddle ? CGSOLVE_PRECOND_SCHUR : CGSOLVE_PRECOND_AMG;
        options.method = saddle ? CGSOLVE_METHOD_GMRES : CGSOLVE_METHOD_AUTO;
        trial.tol = options.tol = 1e-5;
        for (int32_t i = 0; i < real.a.rows; i++) {
            real.b[i] *= entry_at(&real.a, i, i) != 0;
            store_scalar(trial.b, PRECISION_COMPLEX, i, real.b[i] * complex_of(0.6, -0.8));
        }
        CHECK(solve_trial_run(&real, &options) == CGSOLVE_CONVERGED);
        options.complex_vectors = 1;
        const cgsolve_sparse view = public_view(&real.a);
        CHECK(!cgsolve_solver_create(&view, &options, &trial.solver, NULL));
        for (int round = 0; round < 2; round++) {
            CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED);
            CHECK(trial.result.iterations == real.result.iterations && trial.last.precond == options.precond);
            amg_times(4, real.a);
            for (int64_t k = 0; k < csr_value_count(&trial.a); k++)
                trial.a.value[k] *= 4;
            CHECK(!cgsolve_solver_set_values(trial.solver, real.a.value, CGSOLVE_HOST, NULL));
        }
        solve_trial_close(&real);
        solve_trial_close(&trial);
    }
}

// A penalty of any phase must not hide the other rows, and a replaced row must not cost the symmetry.
TEST_ON_DEVICES(complex_boundary_rows_are_settled) {
    for (Imposition how = BY_PENALTY; how <= BY_ROW_AND_COLUMN; how++) {
        for (int hermitian = 0; hermitian <= (how >= BY_ROW); hermitian++) {
            SolveTrial real = solve_trial_open(plane(7));
            impose_boundary(&real, 7, (Boundary){how, how == BY_MASS_PENALTY ? 1e12 : 1e20, 1});
            SolveTrial trial =
                solve_trial_open(hard_with_phases(real.a, hermitian ? SHAPE_DEFINITE : SHAPE_SYMMETRIC, 0.3));
            real.a = (Csr){0};
            for (int32_t i = 0; i < trial.a.rows; i++)
                store_scalar(trial.b, PRECISION_COMPLEX, i, real.b[i] * complex_of(cos(i), sin(i)));
            store_scalar(trial.a.value, PRECISION_COMPLEX, 0, csr_value(&trial.a, 0) * complex_of(0, 1));
            const cgsolve_options options = options_for(device);
            CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.settled_rows == 13);
            CHECK_THAT(solve_trial_error(&trial) < 1e-6, "imposition %d: %g", how, solve_trial_error(&trial));
            CHECK(trial.last.method == (hermitian ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_COCG));
            solve_trial_close(&real);
            solve_trial_close(&trial);
        }
    }
}

TEST_ON_DEVICES(a_complex_net_source_is_named) {
    Csr a = hard_with_phases(amg_plane((AmgPlane){.size = 4}), SHAPE_ANY, 0);
    for (int64_t k = 0; k < a.nnz; k++)
        store_scalar(a.value, PRECISION_COMPLEX, k, csr_value(&a, k) * complex_of(1, -3));
    SolveTrial trial = solve_trial_open(a);
    for (int32_t i = 0; i < a.rows; i++)
        store_scalar(trial.b, PRECISION_COMPLEX, i, complex_of(i % 2 ? 1 : -1, i == 0 ? 8 : 0));
    cgsolve_options options = options_for(device);
    options.max_iterations = 30;
    CHECK(solve_trial_run(&trial, &options) != CGSOLVE_CONVERGED);
    CHECK_THAT(strstr(trial.result.advice, "its mean, 0+0.5i,"), "%s", trial.result.advice);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(complex_columns_are_solved_each_as_alone) {
    enum { ROWS = 16, COLUMNS = 5 };
    SolveTrial trial = solve_trial_open(hard_with_phases(plane(4), SHAPE_DEFINITE, 1));
    const cgsolve_options options = options_for(device);
    solve_trial_run(&trial, &options);
    double b[COLUMNS][2 * ROWS], x[COLUMNS][2 * ROWS];
    uint64_t seed = 1;
    for (int k = 0; k < COLUMNS * 2 * ROWS; k++)
        b[k / (2 * ROWS)][k % (2 * ROWS)] = test_uniform(&seed);
    const cgsolve_columns columns = {sizeof columns, COLUMNS, b[0], .x = x[0], .width = 4};
    CHECK(!cgsolve_solve_columns(trial.solver, &columns, NULL));
    for (int c = 0; c < COLUMNS; c++) {
        memcpy(trial.b, b[c], sizeof b[c]);
        CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED);
        for (int i = 0; i < 2 * ROWS; i++)
            CHECK(trial.x[i] == x[c][i]);
    }
    solve_trial_close(&trial);
}

static int multiply(const double *x, double *y, void *stream, void *data) {
    const Csr *a = data;
    (void)stream;
    for (int32_t i = 0; i < a->rows; i++) {
        Complex sum = 0;
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++)
            sum += csr_value(a, k) * load_scalar(x, PRECISION_COMPLEX, a->column[k]);
        store_scalar(y, PRECISION_COMPLEX, i, sum);
    }
    return 0;
}

static int halve(const double *r, double *z, void *stream, void *data) {
    (void)stream;
    for (int32_t i = 0; i < 2 * ((const Csr *)data)->rows; i++)
        z[i] = r[i] / 2;
    return 0;
}

TEST_ON_DEVICES(complex_callbacks_take_the_iterations_of_their_matrix) {
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        SolveTrial trial = solve_trial_open(hard_with_phases(plane(3), method_of(method)->shape, 0.5));
        cgsolve_options options = options_for(device);
        options.method = method;
        options.precond = CGSOLVE_PRECOND_NONE;
        options.tol = 1e-4;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
        const int64_t iterations = trial.result.iterations;
        const cgsolve_callback a = {sizeof a, trial.a.rows, multiply, &trial.a, .memory = CGSOLVE_HOST};
        const cgsolve_callback m = {sizeof m, trial.a.rows, halve, &trial.a, .symmetric = 1};
        options.precond = CGSOLVE_PRECOND_CALLBACK;
        options.preconditioner = &m;
        options.complex_vectors = 1;
        cgsolve_solver_destroy(trial.solver);
        CHECK(!cgsolve_solver_create_matrix_free(&a, &options, &trial.solver, NULL));
        CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.result.iterations == iterations);
        solve_trial_close(&trial);
    }
}

TEST_ON_GPU(a_renumbered_complex_system_keeps_the_callers_order) {
    const int32_t length = (int32_t)divide_up(renumbering_floor(device).nnz / 12 * 21 / 20, 144);
    const Csr mesh = shuffled_mesh((MeshShape){length, 12, 12, .node_size = 1}, NULL);
    SolveTrial trial = solve_trial_open(hard_with_phases(mesh, SHAPE_DEFINITE, 0.2));
    cgsolve_options options = options_for(device);
    options.tol = 0.3;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.solver->renumbering.old_row);
    for (int64_t k = 0; k < trial.a.nnz; k++)
        trial.a.value[2 * k + 1] *= -1;
    CHECK(!solve_trial_set_values(&trial, NULL) && solve_trial_again(&trial, trial.x) == CGSOLVE_CONVERGED);
    solve_trial_close(&trial);
}

// solve_trial_run() checks each result in quadruple precision. The springs put the tolerance near the
// rounding.
TEST_ON_DEVICES(complex_springs_never_flatter_the_residual) {
    uint64_t seed = 11;
    int converged = 0;
    const int rounds = device->is_gpu ? 16 : 400;
    for (int round = 0; round < rounds; round++) {
        SolveTrial trial =
            solve_trial_open(hard_with_phases(plane(3), round % 2 ? SHAPE_SYMMETRIC : SHAPE_ANY, 1));
        const double size = pow(10, 5 + 6 * test_uniform(&seed)), angle = 7 * test_uniform(&seed);
        const int32_t at = 3 * (int32_t)(test_random(&seed) % 3);
        for (int corner = 0; corner < 4; corner++)
            ((Complex *)trial.a.value)[find_entry(&trial.a, at + corner / 2, at + corner % 2)] +=
                (corner % 3 ? -size : size) * complex_of(cos(angle), sin(angle));
        cgsolve_options options;
        engine_options(device, device->is_gpu ? round / 2 % 4 : 0, &options);
        options.max_iterations = 40;
        converged += solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED;
        solve_trial_close(&trial);
    }
    CHECK_THAT(converged > 0 && converged < rounds, "%d converged", converged);
}
