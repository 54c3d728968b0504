#include "tests/unit/solver/solve_trial.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/exact.h"

bool engine_options(const Device *device, int index, cgsolve_options *options) {
    cgsolve_options_init(options);
    options->device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    options->precond = CGSOLVE_PRECOND_JACOBI;
    options->resident = index == 0 ? CGSOLVE_RESIDENT_AUTO : CGSOLVE_RESIDENT_OFF;
    options->blas = index == 2 ? CGSOLVE_BLAS_CUBLAS : CGSOLVE_BLAS_FUSED;
    options->spmv = index == 3 ? CGSOLVE_SPMV_CUSPARSE : CGSOLVE_SPMV_CSR5;
    return index < (device->is_gpu ? 4 : 1);
}

SolveTrial solve_trial_open(Csr a) {
    const size_t size = (size_t)a.rows * precision_bytes(csr_precision(&a));
    SolveTrial trial = {.a = a, .b = malloc(size), .x = malloc(size)};
    CHECK(trial.b && trial.x);
    uint64_t seed = 7;
    for (int i = 0; i < a.rows << a.is_complex; i++)
        trial.b[i] = test_uniform(&seed);
    return trial;
}

void solve_trial_close(SolveTrial *trial) {
    cgsolve_solver_destroy(trial->solver);
    csr_free(&trial->a);
    free(trial->b);
    free(trial->x);
}

cgsolve_sparse public_view(const Csr *a) {
    return (cgsolve_sparse){.size = sizeof(cgsolve_sparse),
                            .rows = a->rows,
                            .columns = a->columns,
                            .nnz = a->nnz,
                            .row = a->row_start,
                            .row_type = CGSOLVE_INT64,
                            .column = a->column,
                            .values = a->value,
                            .value_type = a->is_complex ? CGSOLVE_COMPLEX128 : CGSOLVE_FLOAT64};
}

void check_reported_residual(const SolveTrial *trial) {
    const Csr *a = &trial->a;
    long double residual = 0, terms = 0;
    for (int i = 0; i < a->rows << a->is_complex; i++) {
        CHECK_THAT(isfinite(trial->x[i]), "x[%d] = %g", i, trial->x[i]);
        const ExactRow row = exact_row(a, i, trial->x, trial->b[i]);
        residual += row.residual * row.residual;
        terms += row.terms * row.terms;
    }
    const long double exact = sqrtl(residual), blur = 4e-16L * sqrtl(terms),
                      reported = trial->result.residual;
    CHECK_THAT(fabsl(exact - reported) <= 1e-6L * exact + blur, "reported %Lg, exact %Lg", reported, exact);

    // However large the blur, it may neither make a success nor flatter a failure.
    const long double goal = fmax(trial->tol * trial->result.b_norm, trial->atol);
    const long double most =
        trial->result.reason == CGSOLVE_CONVERGED ? goal : 1.125L * fmaxl(reported, goal);
    CHECK_THAT(exact <= most * (1 + 1e-12L) + 0x1p-110L * sqrtl(terms),
               "%s at %Lg, but exactly %Lg, for a goal of %Lg", cgsolve_reason_name(trial->result.reason),
               reported, exact, goal);
}

cgsolve_reason solve_trial_again(SolveTrial *trial, const double *x0) {
    cgsolve_error error;
    trial->result.size = sizeof trial->result;
    trial->last.size = sizeof trial->last;
    trial->history.size = sizeof trial->history;
    CHECK_THAT(!cgsolve_solve(trial->solver, trial->b, x0, trial->x, CGSOLVE_HOST, &trial->result, &error),
               "%s", error.message);
    CHECK(cgsolve_solver_attempt(trial->solver, trial->result.attempts - 1, &trial->last));
    CHECK(cgsolve_solver_history(trial->solver, &trial->history));
    CHECK(trial->history.count == trial->result.iterations + 1);
    check_reported_residual(trial);
    return trial->result.reason;
}

cgsolve_reason solve_trial_run(SolveTrial *trial, const cgsolve_options *options) {
    const cgsolve_sparse view = public_view(&trial->a);
    cgsolve_error error;
    cgsolve_solver_destroy(trial->solver);
    CHECK_THAT(!cgsolve_solver_create(&view, options, &trial->solver, &error), "%s", error.message);
    trial->tol = options->tol;
    trial->atol = options->atol;
    const cgsolve_reason reason = solve_trial_again(trial, NULL);
    const bool meets = trial->result.residual <= fmax(options->tol * trial->result.b_norm, options->atol);
    CHECK_THAT(reason != CGSOLVE_CONVERGED || meets, "converged at %g", trial->result.relative_residual);
    return reason;
}

cgsolve_status solve_trial_set_values(SolveTrial *trial, cgsolve_error *error) {
    return cgsolve_solver_set_values(trial->solver, trial->a.value, CGSOLVE_HOST, error);
}

bool solve_trial_warns(const SolveTrial *trial, const char *words) {
    for (int i = 0; cgsolve_solver_warning(trial->solver, i); i++)
        if (strstr(cgsolve_solver_warning(trial->solver, i), words))
            return true;
    return false;
}

// `rows` has n + 1 entries to a row, the last from b. It leaves the solution there.
static void eliminate(long double complex *rows, size_t n) {
    const size_t width = n + 1;
    for (size_t j = 0; j < n; j++) {
        size_t pivot = j;
        for (size_t i = j; i < n; i++)
            pivot = cabsl(rows[i * width + j]) > cabsl(rows[pivot * width + j]) ? i : pivot;
        const long double complex divisor = rows[pivot * width + j];
        for (size_t c = j; c <= n; c++) {
            const long double complex entry = rows[pivot * width + c];
            rows[pivot * width + c] = rows[j * width + c];
            rows[j * width + c] = entry / divisor;
        }
        for (size_t i = 0; i < n; i++) {
            const long double complex factor = i <= j ? 0 : rows[i * width + j];
            for (size_t c = j; c <= n && factor != 0; c++)
                rows[i * width + c] -= factor * rows[j * width + c];
        }
    }
    for (size_t j = n; j-- > 0;)
        for (size_t i = 0; i < j; i++)
            rows[i * width + n] -= rows[i * width + j] * rows[j * width + n];
}

double solve_trial_error(const SolveTrial *trial) {
    const size_t n = (size_t)trial->a.rows;
    const Precision precision = csr_precision(&trial->a);
    long double complex *rows = calloc(n * (n + 1), sizeof *rows);
    long double error = 0, largest = 0;
    CHECK(rows);
    for (size_t i = 0; i < n; i++) {
        for (int64_t k = trial->a.row_start[i]; k < trial->a.row_start[i + 1]; k++)
            rows[i * (n + 1) + (size_t)trial->a.column[k]] = csr_value(&trial->a, k);
        rows[i * (n + 1) + n] = load_scalar(trial->b, precision, (int64_t)i);
        long double scale = LDBL_MIN; // pivoting needs rows of one size
        for (size_t j = 0; j < n; j++)
            scale = fmaxl(scale, cabsl(rows[i * (n + 1) + j]));
        for (size_t j = 0; j <= n; j++)
            rows[i * (n + 1) + j] /= scale;
    }
    eliminate(rows, n);
    for (size_t i = 0; i < n; i++) {
        error = fmaxl(error, cabsl(rows[i * (n + 1) + n] - load_scalar(trial->x, precision, (int64_t)i)));
        largest = fmaxl(largest, cabsl(rows[i * (n + 1) + n]));
    }
    free(rows);
    return (double)(error / largest);
}
