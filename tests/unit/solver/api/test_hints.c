// The caller's hints: checked, and copied from either memory.
#include <math.h>
#include <string.h>

#include "solver/driver/solver.h"
#include "tests/unit/solver/api/api_system.h"

enum { SIDE = 4, ROWS = SIDE * SIDE };

static ApiSystem grid;

TEST_ON_DEVICES(hints_are_copied_from_the_devices_memory) {
    cgsolve_error error;
    cgsolve_solver *solver = NULL;
    cgsolve_options options = api_options(device);
    double given[ROWS], held[ROWS];
    for (int i = 0; i < ROWS; i++)
        given[i] = i;
    api_make_system(&grid, SIDE);
    double *lent = device_uploaded(device, given, ROWS, sizeof *lent);
    options.coordinates = options.near_null = lent;
    options.nodes = ROWS / 2;
    options.dimensions = 2;
    options.near_null_count = 1;
    options.hint_memory = device->is_gpu ? CGSOLVE_GPU : CGSOLVE_HOST;
    options.stream = device->stream;
    CHECK_OK(cgsolve_solver_create(&grid.a, &options, &solver, &error));
    device_fill(device, lent, 0, sizeof given);
    device_free(device, lent);
    const double *copies[] = {solver->hints.coordinates, solver->hints.near_null};
    for (int c = 0; c < 2; c++) {
        CHECK(device_download(solver->device, held, copies[c], sizeof held));
        for (int i = 0; i < ROWS; i++)
            CHECK(held[i] == given[i]);
    }
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(faulty_hints_are_refused) {
    cgsolve_error error;
    cgsolve_solver *solver = NULL;
    cgsolve_options options = api_options(device);
    const double vector[ROWS] = {[6] = INFINITY};
    const uint8_t marks[ROWS] = {[2] = 7};
    api_make_system(&grid, SIDE);
    options.near_null_count = 1;
    CHECK_FAILS(cgsolve_solver_create(&grid.a, &options, &solver, &error), CGSOLVE_BAD_ARGUMENT, "NULL");
    options.near_null = vector;
    CHECK_FAILS(cgsolve_solver_create(&grid.a, &options, &solver, &error), CGSOLVE_BAD_INPUT, "row 7");
    options.constraints = marks;
    CHECK_FAILS(cgsolve_solver_create(&grid.a, &options, &solver, &error), CGSOLVE_BAD_INPUT, "entry 3");
}

TEST_ON_DEVICES(a_kept_preconditioner_still_solves_the_new_values) {
    cgsolve_error error;
    cgsolve_options options = api_options(device);
    options.keep_precond = 1;
    for (options.precond = CGSOLVE_PRECOND_JACOBI; options.precond <= CGSOLVE_PRECOND_AMG;
         options.precond++) {
        cgsolve_solver *solver = NULL;
        api_make_system(&grid, API_MOST_SIDE);
        CHECK_OK(cgsolve_solver_create(&grid.a, &options, &solver, &error));
        api_check_solves(solver, &grid);
        api_scale_values(&grid, 0.9);
        CHECK_OK(cgsolve_solver_set_values(solver, grid.values, CGSOLVE_HOST, &error));
        CHECK(api_check_solves(solver, &grid).new_setup_seconds == 0);
        cgsolve_solver_destroy(solver);
    }
}
