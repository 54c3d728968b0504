// A caller's operator and preconditioner, on host and on device arrays.
#include <math.h>
#include <string.h>

#include "tests/unit/solver/api/api_system.h"

// It stands for `system`'s matrix, or for a preconditioner of it.
typedef struct {
    ApiSystem system;
    cgsolve_operator *product; // for device arrays
    int calls, failing_call;
    uint64_t noise; // unless 0, each call scales each row anew
} Own;

static int multiply_on_host(const double *x, double *y, void *stream, void *data) {
    Own *own = data;
    const ApiSystem *system = &own->system;
    CHECK(!stream && x != y);
    memset(y, 0, (size_t)system->a.rows * sizeof *y);
    for (int64_t k = 0; k < system->a.nnz; k++)
        y[system->row[k]] += system->values[k] * x[system->column[k]];
    return ++own->calls == own->failing_call ? 7 : 0;
}

static int multiply_on_gpu(const double *x, double *y, void *stream, void *data) {
    Own *own = data;
    cgsolve_error error;
    CHECK(stream);
    CHECK_OK(cgsolve_operator_set_stream(own->product, stream, &error));
    CHECK_OK(cgsolve_operator_multiply(own->product, 1, x, 0, y, CGSOLVE_GPU, &error));
    return ++own->calls == own->failing_call ? 7 : 0;
}

static int divide_by_diagonal(const double *r, double *z, void *stream, void *data) {
    Own *own = data;
    const ApiSystem *system = &own->system;
    CHECK(!stream);
    for (int64_t k = 0; k < system->a.nnz; k++)
        if (system->row[k] == system->column[k])
            z[system->row[k]] =
                r[system->row[k]] / system->values[k] * (own->noise ? 0.5 + test_uniform(&own->noise) : 1);
    return ++own->calls == own->failing_call ? 7 : 0;
}

static cgsolve_callback callback_for(Own *own, cgsolve_apply apply) {
    return (cgsolve_callback){sizeof(cgsolve_callback), own->system.a.rows, apply, own,
                              .memory = apply == multiply_on_gpu ? CGSOLVE_GPU : CGSOLVE_HOST};
}

static cgsolve_attempt last_attempt(const cgsolve_solver *solver, const cgsolve_result *result) {
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    CHECK(cgsolve_solver_attempt(solver, result->attempts - 1, &attempt));
    return attempt;
}

static cgsolve_result solve_with_entries(ApiSystem *system, const cgsolve_options *options) {
    cgsolve_solver *solver;
    cgsolve_error error;
    CHECK_OK(cgsolve_solver_create(&system->a, options, &solver, &error));
    const cgsolve_result result = api_check_solves(solver, system);
    cgsolve_solver_destroy(solver);
    return result;
}

TEST_ON_DEVICES(an_operator_takes_the_iterations_of_its_matrix) {
    Own own = {0};
    cgsolve_error error;
    cgsolve_options options = api_options(device);
    api_make_system(&own.system, 9);
    CHECK_OK(cgsolve_operator_create(&own.system.a, &options, &own.product, &error));
    options.precond = CGSOLVE_PRECOND_NONE;
    for (int kind = 0; kind < (device->is_gpu ? 3 : 1); kind++) {
        options.blas = kind == 2 ? CGSOLVE_BLAS_CUBLAS : CGSOLVE_BLAS_FUSED;
        for (options.method = CGSOLVE_METHOD_CG; cgsolve_method_name(options.method); options.method++) {
            const cgsolve_callback a = callback_for(&own, kind ? multiply_on_gpu : multiply_on_host);
            cgsolve_solver *solver;
            own.calls = 0;
            CHECK_OK(cgsolve_solver_create_matrix_free(&a, &options, &solver, &error));
            CHECK(own.calls == 0);
            const int64_t iterations = api_check_solves(solver, &own.system).iterations;
            const int64_t products = (options.method == CGSOLVE_METHOD_BICGSTAB ? 2 : 1) * iterations + 1;
            CHECK_THAT(own.calls == products, "%d calls for %d products", own.calls, (int)products);
            CHECK(iterations == solve_with_entries(&own.system, &options).iterations);
            cgsolve_solver_destroy(solver);
        }
    }
    cgsolve_operator_destroy(own.product);
}

TEST_ON_DEVICES(auto_takes_cg_only_where_both_callbacks_are_symmetric) {
    Own own = {0};
    cgsolve_error error;
    api_make_system(&own.system, 7);
    for (int symmetric = 0; symmetric < 8; symmetric++) {
        cgsolve_callback a = callback_for(&own, multiply_on_host), m = callback_for(&own, divide_by_diagonal);
        const bool has_entries = symmetric & 4;
        a.symmetric = symmetric & 1;
        m.symmetric = symmetric & 2;
        cgsolve_options options = api_options(device);
        options.preconditioner = &m;
        cgsolve_solver *solver;
        CHECK_OK(has_entries ? cgsolve_solver_create(&own.system.a, &options, &solver, &error)
                             : cgsolve_solver_create_matrix_free(&a, &options, &solver, &error));
        const bool cg = (has_entries || a.symmetric) && m.symmetric;
        memset(&m, 0, sizeof m);
        const cgsolve_result result = api_check_solves(solver, &own.system);
        const cgsolve_attempt last = last_attempt(solver, &result);
        CHECK(result.attempts == 1 && last.precond == CGSOLVE_PRECOND_CALLBACK);
        CHECK(last.method == (cg ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_BICGSTAB));
        cgsolve_solver_destroy(solver);
        options = api_options(device);
        options.method = last.method;
        CHECK(result.iterations == solve_with_entries(&own.system, &options).iterations);
    }
}

// Plain GMRES forms x with yet another M, so its recurrence lies and it must restart.
TEST_ON_DEVICES(only_flexible_gmres_follows_a_preconditioner_that_varies) {
    Own own = {.noise = 1};
    cgsolve_error error;
    api_make_system(&own.system, 9);
    for (int varies = 0; varies < 2; varies++) {
        cgsolve_callback m = callback_for(&own, divide_by_diagonal);
        m.varies = varies;
        cgsolve_options options = api_options(device);
        options.preconditioner = &m;
        options.method = varies ? CGSOLVE_METHOD_AUTO : CGSOLVE_METHOD_GMRES;
        options.max_iterations = 40;
        cgsolve_solver *solver;
        cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
        CHECK_OK(cgsolve_solver_create(&own.system.a, &options, &solver, &error));
        CHECK_OK(cgsolve_solve(solver, own.system.b, NULL, own.system.x, CGSOLVE_HOST, &result, &error));
        const cgsolve_attempt last = last_attempt(solver, &result);
        CHECK(fabs(result.relative_residual / api_residual(&own.system) - 1) < 1e-4);
        CHECK((result.reason == CGSOLVE_CONVERGED) == varies);
        CHECK(varies ? last.method == CGSOLVE_METHOD_FGMRES && last.restarts == 0
                     : !!strstr(result.advice, "fgmres"));
        cgsolve_solver_destroy(solver);
    }
}

// The second matrix is indefinite, so that its later calls fall in a second attempt.
TEST_ON_DEVICES(a_callback_that_fails_ends_the_solve_and_leaves_the_solver_usable) {
    for (int indefinite = 0; indefinite < 2; indefinite++) {
        Own a = {0}, m = {0};
        cgsolve_error error;
        api_make_system(&a.system, 3);
        m.system = a.system;
        a.system.values[0] *= indefinite ? -1 : 1;
        cgsolve_callback products = callback_for(&a, multiply_on_host),
                         inverse = callback_for(&m, divide_by_diagonal);
        products.symmetric = inverse.symmetric = 1;
        cgsolve_options options = api_options(device);
        options.preconditioner = &inverse;
        cgsolve_solver *solver;
        CHECK_OK(cgsolve_solver_create_matrix_free(&products, &options, &solver, &error));
        CHECK(api_check_solves(solver, &a.system).attempts == 1 + indefinite);
        cgsolve_solver_destroy(solver);
        const int products_made = a.calls, calls = a.calls + m.calls;
        for (int call = 1; call <= calls; call++) {
            Own *failing = call <= products_made ? &a : &m;
            a.calls = m.calls = 0;
            failing->failing_call = failing == &a ? call : call - products_made;
            CHECK_OK(cgsolve_solver_create_matrix_free(&products, &options, &solver, &error));
            CHECK_FAILS(cgsolve_solve(solver, a.system.b, NULL, a.system.x, CGSOLVE_HOST, NULL, &error),
                        CGSOLVE_CALLBACK_FAILED,
                        failing == &a ? "operator's callback returned 7"
                                      : "preconditioner's callback returned 7");
            CHECK(failing->calls == failing->failing_call);
            failing->failing_call = 0;
            api_check_solves(solver, &a.system);
            cgsolve_solver_destroy(solver);
        }
    }
}

TEST_ON_DEVICES(an_operator_may_change_between_solves_and_is_never_trusted_to_be_finite) {
    Own own = {0};
    cgsolve_error error;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    api_make_system(&own.system, 5);
    const cgsolve_callback a = callback_for(&own, multiply_on_host);
    const cgsolve_options options = api_options(device);
    cgsolve_solver *solver;
    CHECK_OK(cgsolve_solver_create_matrix_free(&a, &options, &solver, &error));
    api_check_solves(solver, &own.system);
    api_scale_values(&own.system, -1e20);
    api_check_solves(solver, &own.system);
    own.system.values[3] = NAN;
    CHECK_OK(cgsolve_solve(solver, own.system.b, NULL, own.system.x, CGSOLVE_HOST, &result, &error));
    CHECK(result.reason == CGSOLVE_NOT_FINITE && own.system.x[0] == 0 && !strstr(result.advice, "--precond"));
    cgsolve_solver_destroy(solver);
}

static int mix_with_next_row(const double *r, double *z, void *stream, void *data) {
    const int64_t rows = ((Own *)data)->system.a.rows;
    (void)stream;
    for (int64_t i = 0; i < rows; i++)
        z[i] = r[i] + 0.25 * ((i ? r[i - 1] : 0) + (i + 1 < rows ? r[i + 1] : 0));
    return 0;
}

TEST_ON_DEVICES(a_callers_preconditioner_leaves_settled_rows_alone) {
    Own own = {0};
    api_make_system(&own.system, 9);
    for (int64_t k = 0; k < own.system.a.nnz; k++)
        if (own.system.row[k] % 9 == 0)
            own.system.values[k] = own.system.row[k] == own.system.column[k];
    cgsolve_callback m = callback_for(&own, mix_with_next_row);
    cgsolve_options options = api_options(device);
    options.preconditioner = &m;
    options.method = CGSOLVE_METHOD_CG;
    CHECK(solve_with_entries(&own.system, &options).settled_rows == 9);
    for (int row = 0; row < 81; row += 9)
        CHECK(own.system.x[row] == own.system.b[row]);
}

TEST_ON_CPU(callbacks_that_cannot_serve_are_refused_by_name) {
    Own own = {0};
    cgsolve_error error;
    cgsolve_solver *solver;
    api_make_system(&own.system, 3);
#define CHECK_REFUSED(change, words)                                                                         \
    do {                                                                                                     \
        cgsolve_callback a = callback_for(&own, multiply_on_host), m = a;                                    \
        cgsolve_options options = api_options(device);                                                       \
        options.preconditioner = &m;                                                                         \
        change;                                                                                              \
        CHECK_FAILS(cgsolve_solver_create_matrix_free(&a, &options, &solver, &error), CGSOLVE_BAD_ARGUMENT,  \
                    words);                                                                                  \
    } while (0)
    CHECK_REFUSED(a.apply = NULL, "the operator's apply is NULL");
    CHECK_REFUSED(a.rows = -1, "the operator's rows is -1");
    CHECK_REFUSED(a.varies = 1, "only a preconditioner may vary");
    CHECK_REFUSED(m.size = 0, "CGSOLVE_INIT");
    CHECK_REFUSED(m.rows = 4, "the preconditioner has 4 rows, but the system has 9");
    CHECK_REFUSED(m.memory = CGSOLVE_GPU, "takes GPU arrays, but the handle runs on the CPU");
    CHECK_REFUSED((m.varies = 1, options.method = CGSOLVE_METHOD_CG), "use fgmres");
    CHECK_REFUSED(options.precond = CGSOLVE_PRECOND_ILU, "but a preconditioner of your own is given");
    CHECK_REFUSED((options.preconditioner = NULL, options.precond = CGSOLVE_PRECOND_CALLBACK),
                  "but no preconditioner");
    CHECK_REFUSED((options.preconditioner = NULL, options.precond = CGSOLVE_PRECOND_JACOBI),
                  "jacobi needs the matrix's entries");
    CHECK_REFUSED(options.precision = CGSOLVE_PRECISION_MIXED, "work in double");
    CHECK_REFUSED(options.near_null = own.system.b, "need the matrix's entries");
    CHECK_FAILS(cgsolve_solver_create_matrix_free(NULL, NULL, &solver, &error), CGSOLVE_BAD_ARGUMENT,
                "is NULL");
    const cgsolve_callback a = callback_for(&own, multiply_on_host);
    CHECK_OK(cgsolve_solver_create_matrix_free(&a, NULL, &solver, &error));
    CHECK_FAILS(cgsolve_solver_set_values(solver, own.system.values, CGSOLVE_HOST, &error),
                CGSOLVE_BAD_ARGUMENT, "no values to set");
    cgsolve_solver_destroy(solver);
}
