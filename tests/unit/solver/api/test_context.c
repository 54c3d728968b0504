#include <string.h>

#include "tests/unit/solver/api/api_system.h"

TEST_ON_DEVICES(a_context_changes_no_result) {
    ApiSystem alone, lent;
    api_make_system(&alone, 8);
    api_make_system(&lent, 8);
    memcpy(lent.b, alone.b, sizeof lent.b);
    cgsolve_options options = api_options(device);
    cgsolve_solver *solver;
    cgsolve_error error;
    CHECK_OK(cgsolve_solver_create(&alone.a, &options, &solver, &error));
    const cgsolve_result expected = api_check_solves(solver, &alone);
    cgsolve_solver_destroy(solver);

    cgsolve_device_info info = CGSOLVE_INIT(cgsolve_device_info);
    CHECK_OK(cgsolve_context_create(&options, &info, &options.context, &error));
    CHECK(info.device == options.device);
    cgsolve_context_warm_up(options.context, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        CHECK_FAILS(cgsolve_solver_create(NULL, &options, &solver, &error), CGSOLVE_BAD_ARGUMENT, "NULL");
        CHECK_OK(cgsolve_solver_create(&lent.a, &options, &solver, &error));
        const cgsolve_result result = api_check_solves(solver, &lent);
        cgsolve_solver_destroy(solver);
        CHECK(result.iterations == expected.iterations && result.residual == expected.residual);
        CHECK(result.device_bytes == expected.device_bytes); // so the warm-up left nothing behind
    }
    cgsolve_context_destroy(options.context);
}

TEST_ON_DEVICES(the_layout_found_is_the_solvers) {
    ApiSystem system;
    api_make_system(&system, 8);
    cgsolve_options options = api_options(device);
    cgsolve_layout found = CGSOLVE_INIT(cgsolve_layout), held = CGSOLVE_INIT(cgsolve_layout);
    cgsolve_solver *solver;
    cgsolve_error error;
    CHECK_OK(cgsolve_find_layout(&system.a, &options, &found, &error));
    CHECK_OK(cgsolve_solver_create(&system.a, &options, &solver, &error));
    CHECK(cgsolve_solver_layout(solver, &held) && !cgsolve_solver_layout(NULL, &held));
    cgsolve_solver_destroy(solver);
    CHECK(held.omega > 1 && held.node_size >= 1 && memcmp(&found, &held, sizeof held) == 0);

    CHECK_FAILS(cgsolve_find_layout(NULL, &options, &found, &error), CGSOLVE_BAD_ARGUMENT, "NULL");
    CHECK_FAILS(cgsolve_find_layout(&system.a, &options, NULL, &error), CGSOLVE_BAD_ARGUMENT, "layout");
    options.storage = (cgsolve_storage)2;
    CHECK_FAILS(cgsolve_find_layout(&system.a, &options, &found, &error), CGSOLVE_BAD_ARGUMENT, "storage");
    options.reorder = (cgsolve_reorder)2;
    CHECK_FAILS(cgsolve_find_layout(&system.a, &options, &found, &error), CGSOLVE_BAD_ARGUMENT, "reorder");
}
