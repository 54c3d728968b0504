// Several columns and callbacks, with memory that runs out.
#include <string.h>

#include "tests/allocations/failures.h"

enum { COLUMNS = 5 };

static int64_t width, widest, narrowest;

static void note_width(int64_t column, const cgsolve_result *result, void *solver) {
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    CHECK(result->reason == CGSOLVE_CONVERGED && cgsolve_solver_attempt(solver, 0, &attempt));
    if (column == 1) {
        widest = max64(widest, attempt.width);
        narrowest = min64(narrowest, attempt.width);
    }
}

static void columns_life(void) {
    static double b[COLUMNS * API_MOST_ROWS], x[COLUMNS * API_MOST_ROWS];
    const int64_t rows = grid.a.rows;
    cgsolve_solver *solver = NULL;
    if (ran_out(cgsolve_solver_create(&grid.a, &options, &solver, &error)))
        return;
    for (int c = 0; c < COLUMNS; c++)
        memcpy(b + c * rows, grid.b, (size_t)rows * sizeof *b);
    memset(x, 0, sizeof x);
    const cgsolve_columns columns = {sizeof columns, COLUMNS, b, .x = x, .solved = note_width, solver, width};
    INSIST(cgsolve_solve_columns(solver, &columns, &error));
    for (int c = 0; c < COLUMNS; c++) {
        memcpy(grid.x, x + c * rows, (size_t)rows * sizeof *x);
        CHECK_THAT(api_residual(&grid) <= 1.0001 * options.tol, "%s: column %d", trial, c);
    }
    cgsolve_solver_destroy(solver);
}

// Where the group doesn't fit, a narrower one takes the columns, or they go one by one.
static void check_columns(const Device *device, cgsolve_precond precond, int64_t asked, int64_t most) {
    start(device, precond == CGSOLVE_PRECOND_AMG ? API_MOST_SIDE : 3);
    options.precond = precond;
    width = asked;
    widest = 0;
    narrowest = INT64_MAX;
    fail_everywhere(device, "columns", columns_life);
    CHECK_THAT(widest == most && narrowest == (most == 8 ? 4 : 1), "from %d to %d at once", (int)narrowest,
               (int)widest);
}

TEST_ON_DEVICES(columns_with_jacobi_survive_each_failed_allocation) {
    check_columns(device, CGSOLVE_PRECOND_JACOBI, 0, COLUMNS);
    check_columns(device, CGSOLVE_PRECOND_JACOBI, 8, device->is_gpu ? 8 : 4);
}

TEST_ON_DEVICES(columns_with_multigrid_survive_each_failed_allocation) {
    check_columns(device, CGSOLVE_PRECOND_AMG, 4, 4);
}

static int copy_vector(const double *x, double *y, void *stream, void *data) {
    (void)stream, (void)data;
    memcpy(y, x, (size_t)grid.a.rows * sizeof *y);
    return 0;
}

static void callbacks_life(void) {
    const cgsolve_callback identity = {sizeof identity, grid.a.rows, .apply = copy_vector};
    cgsolve_options with_m = options;
    with_m.preconditioner = &identity;
    cgsolve_solver *solver = NULL;
    if (ran_out(cgsolve_solver_create_matrix_free(&identity, &with_m, &solver, &error)))
        return;
    grid.x[1] = 0;
    INSIST(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, NULL, &error));
    CHECK(grid.x[1] == grid.b[1]);
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(callbacks_survive_each_failed_allocation) {
    start(device, 3);
    fail_everywhere(device, "callbacks", callbacks_life);
}
