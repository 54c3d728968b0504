#include "tests/allocations/failures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

ApiSystem grid;
cgsolve_options options;
cgsolve_error error;
char trial[256];

bool ran_out(cgsolve_status status) {
    CHECK_THAT(status == CGSOLVE_OK || (status == CGSOLVE_NO_MEMORY && strstr(error.message, "memory")),
               "%s: status %d: %s", trial, status, error.message);
    return status != CGSOLVE_OK;
}

void fail_each_allocation(const char *name, Place place, void (*scenario)(void)) {
    const int live = ledger_live_blocks();
    int64_t skipped = 0;
    for (bool failed = true; failed; skipped++) {
        (void)snprintf(trial, sizeof trial, "%s, %s allocation %" PRId64, name,
                       place == ON_GPU ? "GPU" : "host", skipped);
        ledger_plan_failure(place, skipped);
        scenario();
        failed = ledger_end_plan();
        CHECK_THAT(ledger_live_blocks() == live, "%s: %d blocks leaked", trial, ledger_live_blocks() - live);
    }
    CHECK_THAT(skipped > 1, "%s: nothing was allocated", name);
}

void fail_everywhere(const Device *device, const char *name, void (*scenario)(void)) {
    fail_each_allocation(name, ON_HOST, scenario);
    if (device->is_gpu)
        fail_each_allocation(name, ON_GPU, scenario);
}

void start(const Device *device, int side) {
    ledger_end_plan();
    api_make_system(&grid, side);
    options = api_options(device);
    options.tol = 1e-3;
}
