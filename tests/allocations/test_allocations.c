#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "matrices/search.h"
#include "runtime/backend.h"
#include "solver/driver/solver.h"
#include "tests/allocations/failures.h"
#include "tests/unit/matrices/shuffled_mesh.h"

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

static void timing_life(void) {
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    if (!ran_out(cgsolve_time_spmv(&grid.a, &options, &timing, &error)))
        CHECK_THAT(timing.csr5_seconds > 0 && timing.wrong_rows == 0, "%s: the timing is wrong", trial);
}

static void operator_life(void) {
    cgsolve_operator *op = NULL;
    if (ran_out(cgsolve_operator_create(&grid.a, &options, &op, &error)))
        return;
    INSIST(cgsolve_operator_set_values(op, grid.values, CGSOLVE_HOST, &error));
    grid.b[0] = 0;
    INSIST(cgsolve_operator_multiply(op, 1, grid.x, 0, grid.b, CGSOLVE_HOST, &error));
    CHECK_THAT(api_residual(&grid) < 1e-14, "%s: the product is wrong", trial);
    cgsolve_operator_destroy(op);
}

TEST_ON_DEVICES(products_survive_each_failed_allocation) {
    start(device, 12);
    memcpy(grid.x, grid.b, sizeof grid.x);
    fail_everywhere(device, "operator", operator_life);
    fail_everywhere(device, "timing", timing_life);
}

static const char *input_path, *output_path;

static void matrix_life(void) {
    cgsolve_matrix *matrix = NULL;
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    INSIST(cgsolve_matrix_read(input_path, NULL, &matrix, &error));
    INSIST(cgsolve_matrix_inspect(matrix, 1, &info, &error));
    CHECK_THAT(info.symmetric && info.positive_diagonals > 1, "%s: the matrix is wrong", trial);
    INSIST(cgsolve_matrix_write(matrix, output_path, 1, &error));
    cgsolve_matrix_destroy(matrix);
}

static void vectors_life(void) {
    cgsolve_vectors *vectors = NULL;
    INSIST(cgsolve_vectors_write(output_path, grid.b, 3, 2, 1, &error));
    INSIST(cgsolve_vectors_read(output_path, 3, NULL, &vectors, &error));
    CHECK_THAT(cgsolve_vectors_columns(vectors) == 2 && cgsolve_vectors_values(vectors)[4] == grid.b[4],
               "%s: the vectors are wrong", trial);
    cgsolve_vectors_destroy(vectors);
}

// `mode` is zlib's.
static void fail_reading(const char *name, const char *mode, const char *text) {
    input_path = test_path(name);
    gzFile file = gzopen(input_path, mode);
    CHECK(file && gzputs(file, text) > 0 && gzclose(file) == Z_OK);
    fail_each_allocation(name, ON_HOST, matrix_life);
}

TEST_ON_CPU(files_survive_each_failed_allocation) {
    start(device, 3);
    output_path = test_path("out.mtx");
    const char *market =
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 4\n2 2 1\n2 1 1\n1 1 3\n2 2 2\n";
    fail_reading("plain.mtx", "wT", market);
    fail_reading("packed.mtx.gz", "w", market);
    fail_reading("dense.mtx", "wT", "%%MatrixMarket matrix array real general\n2 2\n3\n1\n1\n3\n");
    fail_reading("triplets.txt", "wT", "1 1 3.5\n2 1 1.5\n1 2 1.5\n2 2 3.5\n");
    fail_reading("boeing.rsa", "wT",
                 "Title\n             3             1             1             1\n"
                 "RSA                        2             2             3             0\n"
                 "(3I2)           (3I2)           (3F4.1)\n 1 3 4\n 1 2 2\n 3.0 1.0 3.0\n");
    const char *generated[] = {"gen:grid2d:3", "gen:powerlaw:4", "gen:mesh3d:20"};
    for (int i = 0; i < 3; i++)
        fail_each_allocation(input_path = generated[i], ON_HOST, matrix_life);
    const char *vectors[] = {"x.mtx", "x.npy", "x.csv"};
    for (int i = 0; i < 3; i++)
        fail_each_allocation(output_path = test_path(vectors[i]), ON_HOST, vectors_life);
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

static Csr mesh;
static Device *mesh_device;

// A device's own list of blocks appears with its first allocation, and must not count as a leak.
static void use_for_mesh(Device *device) {
    mesh_device = device;
    device_free(device, device_alloc(device, 1, 1));
}

static void renumbering_life(void) {
    Device *device = mesh_device;
    Csr a = {0}, restored = {0};
    Renumbering renumbering = {0};
    if (csr_upload(device, &mesh, &a))
        renumbering = renumber_regardless(device, &a, &options);
    CHECK_THAT(device_ok(device) == (renumbering.old_row != NULL), "%s", trial);
    if (device_ok(device))
        matrix_in_old_order(device, &renumbering, &a, &restored);
    renumbering_free(device, &renumbering);
    csr_device_free(device, &a);
    csr_device_free(device, &restored);
    device->error.status = STATUS_OK;
}

TEST_ON_DEVICES(renumbering_survives_each_failed_allocation) {
    start(device, 2);
    mesh = shuffled_mesh((MeshShape){6, 6, 5, 3, .ragged = true}, NULL);
    use_for_mesh(device);
    options.block_size = 3;
    options.nodes = 180;
    fail_everywhere(device, "renumbering", renumbering_life);
    csr_free(&mesh);
}

// New values first ask for a diagonal apart, and then for both triangles.
static void triangle_life(void) {
    Device *device = mesh_device;
    const OperatorOptions halved = {.node_size = 3, .triangle = TRIANGLE_WHERE_POSSIBLE};
    Csr a = {0};
    Operator *op = csr_upload(device, &mesh, &a) ? csr5_adopt(device, &a, &halved) : NULL;
    double *values = device_uploaded(device, mesh.value, mesh.nnz, sizeof *values);
    const int64_t changed[] = {find_entry(&mesh, 0, 0), mesh.row_start[mesh.rows - 1]};
    const bool made = op && device_ok(device);
    for (int step = 0; step < 2 && made; step++) {
        const double penalty = 1e30;
        device_upload(device, values + changed[step], &penalty, sizeof penalty);
        operator_set_values(op, values, NULL);
        if (!device_ok(device)) {
            device->error.status = STATUS_OK;
            operator_set_values(op, values, NULL);
        }
        CHECK_THAT(device_ok(device) && op->csr5->one_triangle == (step == 0), "%s", trial);
    }
    device_free(device, values);
    operator_destroy(op);
    device->error.status = STATUS_OK;
}

TEST_ON_GPU(one_triangle_survives_each_failed_allocation) {
    start(device, 2);
    mesh = shuffled_mesh((MeshShape){3, 3, 3, .node_size = 3}, NULL);
    use_for_mesh(device);
    fail_everywhere(device, "one triangle", triangle_life);
    csr_free(&mesh);
}

static int ignore_progress(const cgsolve_progress *progress, void *data) {
    (void)progress, (void)data;
    return 0;
}

static void renumbered_solver_life(void) {
    const cgsolve_sparse input = {.size = sizeof input,
                                  .rows = mesh.rows,
                                  .columns = mesh.rows,
                                  .nnz = mesh.nnz,
                                  .row = mesh.row_start,
                                  .column = mesh.column,
                                  .values = mesh.value,
                                  .format = CGSOLVE_CSR,
                                  .row_type = CGSOLVE_INT64};
    cgsolve_solver *solver = NULL;
    if (ran_out(cgsolve_solver_create(&input, &options, &solver, &error)))
        return;
    CHECK(solver->renumbering.old_row);
    INSIST(cgsolve_solver_set_values(solver, mesh.value, CGSOLVE_HOST, &error));
    double *x = calloc((size_t)mesh.rows, sizeof *x);
    INSIST(cgsolve_solve(solver, mesh.value, NULL, x, CGSOLVE_HOST, NULL, &error));
    free(x);
    cgsolve_solver_destroy(solver);
}

TEST_ON_CPU(a_renumbered_solver_survives_each_failed_allocation) {
    start(device, 2);
    mesh = shuffled_mesh((MeshShape){(int32_t)renumbering_floor(device).rows, 1, 1, .node_size = 1}, NULL);
    options.precond = CGSOLVE_PRECOND_JACOBI;
    options.max_iterations = 1;
    options.near_null = mesh.value;
    options.near_null_count = options.monitor_x = 1;
    options.monitor = ignore_progress;
    fail_everywhere(device, "a renumbered solver", renumbered_solver_life);
    csr_free(&mesh);
}
