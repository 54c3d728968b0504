// Finding the nodes of a matrix, and what nodes and hints do for a solve.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/amg/nodes.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/precond/amg/cantilever.h"

static CantileverShape slender(int dimensions) {
    return (CantileverShape){dimensions, dimensions == 3 ? 24 : 64, dimensions == 3 ? 3 : 7, .jitter = 0.3};
}

static Nodes nodes_of(Device *device, const Csr *a, int size) {
    Csr uploaded = {0};
    CHECK(csr_upload(device, a, &uploaded));
    const Nodes nodes = nodes_find(device, &uploaded, size);
    csr_device_free(device, &uploaded);
    return nodes;
}

static void check_nodes(Device *device, CantileverShape shape, int given_size) {
    Cantilever bar = cantilever_make(shape);
    Nodes nodes = nodes_of(device, &bar.a, given_size);
    CHECK_THAT(nodes.size == bar.dimensions && nodes.count == bar.nodes && !nodes.slot == !shape.rollers,
               "%d nodes of %d%s, for %d of %d with %d rollers", nodes.count, nodes.size,
               nodes.slot ? " in slots" : "", bar.nodes, bar.dimensions, shape.rollers);
    if (nodes.slot) {
        int32_t *slot = calloc((size_t)bar.a.rows, sizeof *slot);
        CHECK(slot && device_download(device, slot, nodes.slot, (size_t)bar.a.rows * sizeof *slot));
        for (int32_t i = 0; i < bar.a.rows; i++)
            CHECK_THAT(slot[i] == bar.slot[i], "row %d has slot %d, not %d", i, slot[i], bar.slot[i]);
        free(slot);
    }
    nodes_free(device, &nodes);
    cantilever_free(&bar);
}

// Uses up `a`.
static int node_size_of(Device *device, Csr a, int given_size) {
    Nodes nodes = nodes_of(device, &a, given_size);
    const int size = nodes.size;
    CHECK(!nodes.slot && nodes.count * size == a.rows);
    nodes_free(device, &nodes);
    csr_free(&a);
    return size;
}

TEST_ON_DEVICES(amg_finds_nodes_with_or_without_their_zeros) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        CantileverShape shape = {dimensions, 10, dimensions == 3 ? 5 : 20, .jitter = 0.3};
        check_nodes(device, shape, 0);
        shape.jitter = 0;
        check_nodes(device, shape, 0);
        shape.drops_zeros = true;
        check_nodes(device, shape, 0);
    }
}

// Six rollers leave a multiple of either size.
TEST_ON_DEVICES(amg_finds_nodes_that_lost_an_unknown) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        CantileverShape shape = slender(dimensions);
        for (shape.rollers = 1; shape.rollers <= 11; shape.rollers += 5)
            check_nodes(device, shape, 0);
    }
}

TEST_ON_DEVICES(amg_finds_nodes_without_their_zeros_and_one_unknown) {
    for (int dimensions = 2; dimensions <= 3; dimensions++)

        check_nodes(
            device,
            (CantileverShape){dimensions, 10, dimensions == 3 ? 5 : 20, .drops_zeros = true, .rollers = 1},
            0);
}

TEST_ON_DEVICES(amg_finds_no_nodes_in_scalar_matrices) {
    const char *names[] = {"poisson2d:30", "poisson2d:6",  "poisson3d:12", "poisson3d:6",
                           "grid2d:30",    "grid3d:6",     "box3d:12",     "box3d:6",
                           "mesh3d:12",    "convdiff3d:6", "powerlaw:10"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        CHECK_THAT(node_size_of(device, amg_generated(names[k]), 0) == 1, "%s", names[k]);
    CHECK(node_size_of(device, amg_plane((AmgPlane){.size = 30, .hubs = 6}), 0) == 1);
    CHECK(node_size_of(device, amg_plane((AmgPlane){.size = 30, .anisotropy = 1e3}), 0) == 1);
}

TEST_ON_DEVICES(amg_takes_a_given_block_size) {
    CHECK(node_size_of(device, amg_generated("poisson2d:30"), 4) == 4);
    CHECK(node_size_of(device, amg_generated("poisson2d:30"), MOST_NODE_SIZE) == MOST_NODE_SIZE);
    CHECK(node_size_of(device, amg_generated("poisson2d:30"), 7) == 1); // 900 rows
    CHECK(node_size_of(device, amg_generated("block3d:4"), 1) == 1);
    CantileverShape shape = slender(3);
    check_nodes(device, shape, 3);
    shape.rollers = 5;
    check_nodes(device, shape, 3);
}

TEST_ON_DEVICES(amg_keeps_a_given_block_size_in_step_after_lost_unknowns) {
    CantileverShape shape = slender(3);
    shape.rollers = 6;
    check_nodes(device, shape, 3);
}

static void check_hints_pay(const Device *device, CantileverShape shape) {
    Cantilever bar = cantilever_make(shape);
    SolveTrial trial = cantilever_trial(&bar);
    cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
    const int by_nodes = iterations_of(&trial, options);
    const int by_vectors = iterations_of(&trial, with_near_null(options, bar.rigid_body_modes, bar.modes));
    const int by_coordinates = iterations_of(&trial, with_coordinates(options, &bar));
    options.block_size = 1;
    const int by_scalars = iterations_of(&trial, options);
    CHECK_THAT(by_coordinates <= 30 && 3 * by_coordinates <= 2 * by_nodes && 4 * by_nodes <= 3 * by_scalars &&
                   abs(by_vectors - by_coordinates) <= 3,
               "%d iterations by scalars, %d by nodes, %d with coordinates and %d with vectors", by_scalars,
               by_nodes, by_coordinates, by_vectors);
    solve_trial_close(&trial);
    cantilever_free(&bar);
}

TEST_ON_DEVICES(amg_gains_from_nodes_and_again_from_rotations) {
    skip_if_emulated(device);
    check_hints_pay(device, slender(2));
    check_hints_pay(device, (CantileverShape){3, 24, 3, .drops_zeros = true});
    check_hints_pay(device, (CantileverShape){3, 24, 3, .jitter = 0.3, .rollers = 2});
}

TEST_ON_DEVICES(amg_refuses_coordinates_of_other_nodes_than_it_finds) {
    Cantilever bar = cantilever_make((CantileverShape){2, 14, 5, .jitter = 0.3, .rollers = 3});
    const cgsolve_sparse a = public_view(&bar.a);
    cgsolve_options options = with_coordinates(amg_options(device, CGSOLVE_METHOD_CG), &bar);
    for (options.nodes = bar.nodes - 1; options.nodes <= bar.nodes; options.nodes++) {
        cgsolve_solver *solver = NULL;
        cgsolve_error error = {0};
        cgsolve_solver_create(&a, &options, &solver, &error);
        CHECK_THAT(options.nodes == bar.nodes ? solver && !cgsolve_solver_warning(solver, 0)
                                              : strstr(error.message, "no multiple") != NULL,
                   "%s", error.message);
        cgsolve_solver_destroy(solver);
    }
    cantilever_free(&bar);
}

TEST_ON_DEVICES(amg_ignores_the_origin_and_the_unit_of_coordinates) {
    skip_if_emulated(device);
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        Cantilever bar = cantilever_make(slender(dimensions));
        SolveTrial trial = cantilever_trial(&bar);
        const cgsolve_options options = with_coordinates(amg_options(device, CGSOLVE_METHOD_CG), &bar);
        const int plain = iterations_of(&trial, options);
        const double moves[][2] = {{1, 1e9}, {1e-18, 0}, {1e27, 0}}; // one after the other
        for (size_t m = 0; m < sizeof moves / sizeof *moves; m++) {
            for (int32_t k = 0; k < bar.nodes * dimensions; k++)
                bar.coordinates[k] = bar.coordinates[k] * moves[m][0] + moves[m][1];
            CHECK_THAT(iterations_of(&trial, options) <= plain + 2, "move %d: %d iterations, against %d",
                       (int)m, (int)trial.result.iterations, plain);
        }
        solve_trial_close(&trial);
        cantilever_free(&bar);
    }
}

TEST_ON_DEVICES(amg_is_no_worse_for_collinear_or_equal_coordinates) {
    skip_if_emulated(device);
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        Cantilever bar = cantilever_make(slender(dimensions));
        SolveTrial trial = cantilever_trial(&bar);
        const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
        const int without = iterations_of(&trial, options);
        for (int slope = 1; slope >= 0; slope--) {
            for (int32_t k = 0; k < bar.nodes * dimensions; k++)
                bar.coordinates[k] = 0.1 + slope * 0.3 * (k % bar.nodes);
            CHECK_THAT(iterations_of(&trial, with_coordinates(options, &bar)) <= without * 5 / 4,
                       "%d iterations, against %d", (int)trial.result.iterations, without);
        }
        solve_trial_close(&trial);
        cantilever_free(&bar);
    }
}

TEST_ON_DEVICES(amg_passes_over_dependent_and_zero_vectors) {
    Cantilever bar = cantilever_make(slender(2));
    SolveTrial trial = cantilever_trial(&bar);
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
    const int64_t rows = trial.a.rows;
    const double *modes = bar.rigid_body_modes;
    const double mixes[][3] = {{0, 0, 0}, {1, 0, 0},       {-3, 0, 0}, {0, 1, 0},
                               {0, 0, 1}, {0.1, 0.7, 1.3}, {0, 0, 0}};
    const int count = sizeof mixes / sizeof *mixes;
    double *vectors = calloc((size_t)(count * rows), sizeof *vectors);
    CHECK(vectors);
    for (int v = 0; v < count; v++)
        for (int64_t i = 0; i < rows; i++)
            for (int m = 0; m < 3; m++)
                vectors[v * rows + i] += mixes[v][m] * modes[m * rows + i];
    const int clean = iterations_of(&trial, with_near_null(options, modes, 3));
    CHECK_THAT(iterations_of(&trial, with_near_null(options, vectors, count)) <= clean * 3 / 2,
               "%d iterations, against %d", (int)trial.result.iterations, clean);
    iterations_of(&trial, with_near_null(options, vectors, 1)); // the smoother is all that is left
    free(vectors);
    solve_trial_close(&trial);
    cantilever_free(&bar);
}

TEST_ON_CPU(amg_advises_coordinates_only_where_they_are_missing) {
    Cantilever bar =
        cantilever_make((CantileverShape){.dimensions = 2, .length = 40, .width = 8, .jitter = 0.2});
    const cgsolve_options options = amg_options(device, CGSOLVE_METHOD_CG);
    SolveTrial trial = cantilever_trial(&bar);
    iterations_of(&trial, options);
    CHECK_THAT(strstr(trial.result.advice, "--coordinates"), "%s", trial.result.advice);
    iterations_of(&trial, with_coordinates(options, &bar));
    CHECK_THAT(!trial.result.advice[0], "%s", trial.result.advice);
    solve_trial_close(&trial);
    cantilever_free(&bar);
}
