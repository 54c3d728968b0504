// Solvers, with memory that runs out, and what they hold from one solve to the next.
#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "runtime/backend.h"
#include "tests/allocations/failures.h"

static void insist_on_x(cgsolve_solver *solver) {
    INSIST(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, NULL, &error));
    CHECK_THAT(api_residual(&grid) <= 1.0001 * options.tol, "%s: the residual is %g", trial,
               api_residual(&grid));
}

static void solver_life(void) {
    cgsolve_solver *solver = NULL;
    if (ran_out(cgsolve_solver_create(&grid.a, &options, &solver, &error)))
        return;
    insist_on_x(solver);
    api_scale_values(&grid, grid.values[0] < 12 ? 2 : 0.5);
    INSIST(cgsolve_solver_set_values(solver, grid.values, CGSOLVE_HOST, &error));
    insist_on_x(solver);
    cgsolve_solver_destroy(solver);
}

// Only schur needs a hint, since the grid has no zero on its diagonal.
static void give_hints(void) {
    static const uint8_t marks[API_MOST_ROWS] = {[3] = 1, [4] = 1, [12] = 1};
    const bool needed = options.precond == CGSOLVE_PRECOND_SCHUR;
    options.constraints = needed ? marks : NULL;
    options.near_null = needed ? grid.b : NULL;
    options.near_null_count = needed;
}

TEST_ON_DEVICES(every_method_survives_each_failed_allocation) {
    start(device, 5);
    for (options.method = 0; cgsolve_method_name(options.method); options.method++)
        fail_everywhere(device, cgsolve_method_name(options.method), solver_life);
}

TEST_ON_DEVICES(every_preconditioner_survives_each_failed_allocation) {
    for (cgsolve_precond precond = CGSOLVE_PRECOND_NONE; cgsolve_precond_name(precond); precond++) {
        start(device, precond == CGSOLVE_PRECOND_AMG ? API_MOST_SIDE : 5); // large enough to be coarsened
        options.precond = precond;
        give_hints();
        fail_everywhere(device, cgsolve_precond_name(precond), solver_life);
    }
    start(device, 5);
    options.precond = CGSOLVE_PRECOND_ILU;
    grid.values[2] = -2;
    fail_everywhere(device, "nonsymmetric ilu", solver_life);
}

enum { CHAIN_NODES = 82 }; // just enough to be coarsened

// Nodes of two unknowns along a zigzag, with coordinates. A `rough` chain has none, its first node has lost
// an unknown, and its rows differ in scale.
static void make_chain(bool rough) {
    static double coordinates[2][CHAIN_NODES];
    const int rows = 2 * CHAIN_NODES - rough;
    grid.a.rows = grid.a.columns = rows;
    grid.a.nnz = 0;
    for (int i = 0; i < rows; i++) {
        const int node = (i + rough) / 2;
        coordinates[0][node] = node;
        coordinates[1][node] = node % 2;
        for (int64_t j = max64(0, 2 * node - 2 - rough); j < min64(rows, 2 * node + 4 - rough); j++) {
            grid.row[grid.a.nnz] = i;
            grid.column[grid.a.nnz] = (int32_t)j;
            grid.values[grid.a.nnz++] =
                (rough && i % 2 ? 30 : 1) * ((j + rough) / 2 == node ? 2.01 : -1) * ((i + j) % 2 ? 1 : 4);
        }
    }
    options.coordinates = rough ? NULL : coordinates[0];
    options.nodes = rough ? 0 : CHAIN_NODES;
    options.dimensions = rough ? 0 : 2;
}

static void check_described(const char *words) {
    cgsolve_solver *solver = NULL;
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    CHECK_OK(cgsolve_solver_create(&grid.a, &options, &solver, &error));
    insist_on_x(solver);
    CHECK(cgsolve_solver_attempt(solver, 0, &attempt));
    CHECK_THAT(strstr(attempt.precond_description, words), "%s", attempt.precond_description);
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(multigrid_on_nodes_survives_each_failed_allocation) {
    for (int rough = 0; rough < 2; rough++) {
        start(device, API_MOST_SIDE);
        options.precond = CGSOLVE_PRECOND_AMG;
        make_chain(rough);
        check_described(rough ? "some taken out\nrows are scaled" : "keep 3 near-null vectors");
        check_described("dense inverse");
        fail_everywhere(device, rough ? "amg on a rough chain" : "amg with coordinates", solver_life);
    }
}

TEST_ON_DEVICES(every_engine_survives_each_failed_allocation) {
    start(device, 5);
    options.precision = CGSOLVE_PRECISION_MIXED;
    options.profile = 1;
    options.resident = CGSOLVE_RESIDENT_OFF;
    fail_everywhere(device, "mixed and profiled", solver_life);
    if (!device->is_gpu)
        return;
    start(device, 5);
    options.blas = CGSOLVE_BLAS_CUBLAS;
    options.spmv = CGSOLVE_SPMV_CUSPARSE;
    fail_everywhere(device, "cuBLAS and cuSPARSE", solver_life);
}

// Where a stronger attempt doesn't fit, the solve keeps the x that it has and says why it stopped.
static void climbing_life(void) {
    cgsolve_solver *solver = NULL;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    if (ran_out(cgsolve_solver_create(&grid.a, &options, &solver, &error)))
        return;
    INSIST(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, &result, &error));
    bool warned = false;
    for (int i = 0; cgsolve_solver_warning(solver, i); i++)
        warned |= strstr(cgsolve_solver_warning(solver, i), "memory") != NULL;
    CHECK_THAT(result.reason == CGSOLVE_CONVERGED ? result.attempts > 1 : warned, "%s: %s after %d attempts",
               trial, cgsolve_reason_name(result.reason), result.attempts);
    insist_on_x(solver);
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(stronger_attempts_survive_each_failed_allocation) {
    start(device, 4);
    for (int64_t k = 0; k < grid.a.nnz; k++) // skew-symmetric, on which BiCGSTAB breaks down
        grid.values[k] = ((grid.row[k] > grid.column[k]) - (grid.row[k] < grid.column[k])) *
                         (1.0 + grid.row[k] * grid.column[k] % 7);
    fail_everywhere(device, "auto", climbing_life);
}

enum { ROD_ROWS = 2000 }; // enough for a faster plan to overtake Jacobi

static struct {
    int32_t row[3 * ROD_ROWS], column[3 * ROD_ROWS];
    double values[3 * ROD_ROWS], b[ROD_ROWS], x[ROD_ROWS];
    int resumed_solves;
} rod;

static void overtaking_life(void) {
    cgsolve_solver *solver = NULL;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    cgsolve_attempt first = CGSOLVE_INIT(cgsolve_attempt), second = first;
    if (ran_out(cgsolve_solver_create(&grid.a, &options, &solver, &error)))
        return;
    INSIST(cgsolve_solve(solver, rod.b, NULL, rod.x, CGSOLVE_HOST, &result, &error));
    CHECK(cgsolve_solver_attempt(solver, 0, &first) && cgsolve_solver_attempt(solver, 1, &second));
    CHECK_THAT(result.reason == CGSOLVE_CONVERGED, "%s: %s after %d attempts", trial,
               cgsolve_reason_name(result.reason), result.attempts);
    rod.resumed_solves += first.overtaken && second.precond == CGSOLVE_PRECOND_JACOBI;
    cgsolve_solver_destroy(solver);
}

TEST_ON_CPU(an_overtaken_attempt_resumes_where_the_faster_one_does_not_fit) {
    start(device, 2);
    grid.a.rows = grid.a.columns = ROD_ROWS;
    grid.a.row = rod.row;
    grid.a.column = rod.column;
    grid.a.values = rod.values;
    grid.a.nnz = 0;
    for (int32_t i = 0; i < ROD_ROWS; i++) {
        rod.b[i] = i % 7;
        for (int32_t j = i - (i > 0); j <= i + (i + 1 < ROD_ROWS); j++) {
            rod.row[grid.a.nnz] = i;
            rod.column[grid.a.nnz] = j;
            rod.values[grid.a.nnz++] = i == j ? 2 : -1;
        }
    }
    fail_everywhere(device, "overtaken", overtaking_life);
    CHECK(rod.resumed_solves > 0);
}

TEST_ON_DEVICES(a_repeated_solve_allocates_nothing) {
    start(device, 12);
    options = api_options(device);
    for (options.method = 0; cgsolve_method_name(options.method); options.method++) {
        for (options.precond = 0; cgsolve_precond_name(options.precond); options.precond++) {
            if (options.precond == CGSOLVE_PRECOND_SCHUR &&
                (options.method == CGSOLVE_METHOD_CG || options.method == CGSOLVE_METHOD_COCG))
                continue; // refused
            cgsolve_solver *solver = NULL;
            give_hints();
            CHECK_OK(cgsolve_solver_create(&grid.a, &options, &solver, &error));
            api_check_solves(solver, &grid);
            const int64_t before = ledger_allocations();
            api_check_solves(solver, &grid);
            CHECK_THAT(ledger_allocations() == before, "%s with %s allocated",
                       cgsolve_method_name(options.method), cgsolve_precond_name(options.precond));
            cgsolve_solver_destroy(solver);
        }
    }
}

static void create_solve_destroy(int rounds) {
    for (int round = 0; round < rounds; round++) {
        cgsolve_solver *solver = NULL;
        CHECK_OK(cgsolve_solver_create(&grid.a, &options, &solver, &error));
        insist_on_x(solver);
        cgsolve_solver_destroy(solver);
    }
}

// Beyond the ledger, this asks the heap and the card, which also see what CUDA holds for us.
TEST_ON_DEVICES(a_thousand_rounds_leave_memory_level) {
    start(device, 3);
    create_solve_destroy(20);
    const Backend *backend = device->state->backend;
    const int live = ledger_live_blocks();
    const int64_t heap = (int64_t)mallinfo2().uordblks, room = (int64_t)backend->free_bytes(device);
    create_solve_destroy(1000);
    const int64_t heap_growth = (int64_t)mallinfo2().uordblks - heap;
    const int64_t card_growth = device->is_gpu ? room - (int64_t)backend->free_bytes(device) : 0;
    CHECK(ledger_live_blocks() == live);
    CHECK_THAT(heap_growth < (device->is_gpu ? 1 << 20 : 1 << 14), "the heap grew by %" PRId64, heap_growth);
    CHECK_THAT(card_growth < 8 << 20, "the card's use grew by %" PRId64, card_growth);
}
