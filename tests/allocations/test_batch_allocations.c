#include <string.h>

#include "solver/engines/batch/batch.h"
#include "tests/allocations/failures.h"

enum { SYSTEMS = 3, SIDE = 3, ROWS = SIDE * SIDE, NNZ = 5 * ROWS - 4 * SIDE };

static Device *engines_device;

static void batch_life(void) {
    double values[SYSTEMS][NNZ], b[SYSTEMS][ROWS], x[SYSTEMS][ROWS];
    cgsolve_reason reason[SYSTEMS];
    for (int i = 0; i < SYSTEMS; i++) {
        memcpy(values[i], grid.values, sizeof *values);
        memcpy(b[i], grid.b, sizeof *b);
    }
    const cgsolve_systems systems = {
        .size = sizeof systems, .count = SYSTEMS, .values = values, .b = *b, .x = *x, .reason = reason};
    cgsolve_batch *batch = NULL;
    if (ran_out(cgsolve_batch_create(&grid.a, &options, &batch, &error)))
        return;
    INSIST(cgsolve_batch_solve(batch, &systems, &error));
    for (int i = 0; i < SYSTEMS; i++) {
        memcpy(grid.x, x[i], sizeof *x);
        CHECK(reason[i] == CGSOLVE_CONVERGED && api_residual(&grid) <= 1.0001 * options.tol);
    }
    cgsolve_batch_destroy(batch);
}

static void logging_engine_life(void) {
    Device *device = engines_device;
    const Csr on_host = {1, 1, 1, (int64_t[]){0, 1}, (int32_t[]){0}, .value = (double[]){2}};
    Csr a;
    BatchEngine *engine = csr_upload(device, &on_host, &a) ? batch_engine_create(device, &a) : NULL;
    double *x = device_alloc(device, 1, sizeof *x);
    const BatchJob job = {
        .count = 1, .values = a.value, .b = a.value, .x = x, .max_iterations = 5, .log_room = 4};
    const BatchStep *steps = engine && batch_engine_run(engine, &job) ? batch_engine_steps(engine) : NULL;
    CHECK(steps ? steps[0].residual == 2 && steps[1].true_residual == 0
                : device->error.status == STATUS_NO_MEMORY);
    device->error = (Error){0};
    batch_engine_destroy(engine);
    csr_device_free(device, &a);
    device_free(device, x);
}

TEST_ON_DEVICES(a_batch_on_every_engine_survives_each_failed_allocation) {
    start(device, SIDE);
    fail_everywhere(device, "a batch", batch_life);
    engines_device = device;
    logging_engine_life(); // after which the device's own account has room
    fail_everywhere(device, "the batch engine's log", logging_engine_life);
    options.resident = CGSOLVE_RESIDENT_OFF;
    options.near_null = grid.b;
    options.near_null_count = 1;
    fail_everywhere(device, "a batch one by one", batch_life);
}
