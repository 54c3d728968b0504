// Device arrays on a caller's stream. The test's own device plays the caller.
#include <string.h>

#include "tests/unit/solver/api/api_system.h"

#ifdef CGSOLVE_EMULATED
enum { BALLAST_BYTES = 64 }; // the emulator holds a stream's work back by itself
#else
enum { BALLAST_BYTES = 1 << 28 };
#endif

typedef struct {
    Device *device;
    ApiSystem host, *staged, *live;
    void *ballast;
    cgsolve_sparse a; // in `live`
    cgsolve_options options;
} Caller;

static Caller caller;
static cgsolve_error error;

// Spoils the live arrays now, and mends them only after much other work on the stream.
static void produce_late(void) {
    Device *device = caller.device;
    device_upload(device, caller.staged, &caller.host, sizeof(ApiSystem));
    device_fill(device, caller.live, 0xff, sizeof(ApiSystem));
    CHECK(device_wait(device));
    for (int i = 0; i < 200; i++)
        device_fill(device, caller.ballast, i, BALLAST_BYTES);
    device_copy(device, caller.live, caller.staged, sizeof(ApiSystem));
}

static void start_caller(Device *device) {
    caller = (Caller){.device = device,
                      .staged = device_alloc(device, 1, sizeof(ApiSystem)),
                      .live = device_alloc(device, 1, sizeof(ApiSystem)),
                      .ballast = device_alloc(device, BALLAST_BYTES, 1),
                      .options = api_options(device)};
    CHECK(device_ok(device));
    caller.options.stream = device->stream;
    api_make_system(&caller.host, 12);
    caller.a = caller.host.a;
    caller.a.row = caller.live->row;
    caller.a.column = caller.live->column;
    caller.a.values = caller.live->values;
    caller.a.memory = CGSOLVE_GPU;
    produce_late();
}

static void end_caller(void) {
    device_free(caller.device, caller.staged);
    device_free(caller.device, caller.live);
    device_free(caller.device, caller.ballast);
}

TEST_ON_GPU(api_solver_waits_for_the_callers_stream) {
    start_caller(device);
    cgsolve_solver *solver = NULL;
    CHECK_OK(cgsolve_solver_create(&caller.a, &caller.options, &solver, &error));
    for (int round = 0; round < 2; round++) {
        produce_late();
        CHECK_OK(cgsolve_solve(solver, caller.live->b, NULL, caller.live->x, CGSOLVE_GPU, NULL, &error));
        CHECK(device_download(device, caller.host.x, caller.live->x, sizeof caller.host.x));
        CHECK(api_residual(&caller.host) < 1.0001e-8);
        api_scale_values(&caller.host, 5);
        produce_late();
        CHECK_OK(cgsolve_solver_set_values(solver, caller.live->values, CGSOLVE_GPU, &error));
    }
    cgsolve_solver_destroy(solver);
    end_caller();
}

TEST_ON_GPU(api_product_is_ordered_on_the_callers_stream) {
    start_caller(device);
    cgsolve_operator *op = NULL;
    caller.options.stream = NULL;
    CHECK_OK(cgsolve_operator_create(&caller.host.a, &caller.options, &op, &error));
    CHECK_OK(cgsolve_operator_set_stream(op, device->stream, &error));
    memcpy(caller.host.x, caller.host.b, sizeof caller.host.x);
    for (int round = 0; round < 2; round++) {
        produce_late();
        CHECK_OK(cgsolve_operator_multiply(op, 1, caller.live->x, 0, caller.live->b, CGSOLVE_GPU, &error));
        CHECK(device_download(device, caller.host.b, caller.live->b, sizeof caller.host.b));
        CHECK(api_residual(&caller.host) < 1e-14);
        api_scale_values(&caller.host, 5);
        produce_late();
        CHECK_OK(cgsolve_operator_set_values(op, caller.live->values, CGSOLVE_GPU, &error));
    }
    cgsolve_operator_destroy(op);
    end_caller();
}
