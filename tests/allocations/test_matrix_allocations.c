// Products, renumbering and one triangle, with memory that runs out.
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "solver/driver/solver.h"
#include "tests/allocations/failures.h"
#include "tests/unit/matrices/shuffled_mesh.h"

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
