#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/amg/hierarchy.h"
#include "tests/ranks/multigrid_trial.h"
#include "tests/ranks/rank_trial.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"
#include "tests/unit/precond/amg/cantilever.h"
#include "tests/unit/solver/boundary_systems.h"

static const Level *levels_of(const MultigridTrial *trial) {
    CHECK_THAT(trial->m->apply, "%s", trial->m->description);
    return ((const Hierarchy *)trial->m)->levels;
}

static void check_symmetric(const MultigridTrial *trial) {
    double *x = trial_random_vector(trial, 2), *y = trial_random_vector(trial, 3);
    double *mx = trial_random_vector(trial, 0), *my = trial_random_vector(trial, 0);
    trial_apply(trial, x, mx);
    trial_apply(trial, y, my);
    const double xx = trial_dot(trial, x, mx), yy = trial_dot(trial, y, my),
                 skew = trial_dot(trial, x, my) - trial_dot(trial, y, mx);
    const bool single = ((const Hierarchy *)trial->m)->precision == PRECISION_SINGLE;
    CHECK_THAT(xx > 0 && yy > 0 && fabs(skew) <= (single ? 1e-5 : 1e-11) * sqrt(xx * yy),
               "%g beside %g and %g", skew, xx, yy);
    free(x), free(y), free(mx), free(my);
}

// The largest difference between their results, over the largest entry.
static double difference_of_cycles(const MultigridTrial *first, const MultigridTrial *second, double factor) {
    double *x = trial_random_vector(first, 4), *y = trial_random_vector(first, 4), most = 0, size = 0;
    trial_apply(first, x, x);
    trial_apply(second, y, y);
    for (int32_t i = 0; i < first->share.count; i++) {
        CHECK(isfinite(x[i]) && isfinite(y[i]));
        most = fmax(most, fabs(x[i] - factor * y[i]));
        size = fmax(size, fabs(x[i]));
    }
    free(x), free(y);
    return ranks_largest(world(), &first->device->error, most) /
           ranks_largest(world(), &first->device->error, size);
}

static void check_growth(Device *device, MultigridProblem problem, int node_size) {
    const int alone = iterations_alone(problem);
    for (Sharing sharing = EVEN_SHARES; sharing < SHARINGS; sharing++) {
        MultigridTrial trial;
        trial_open(&trial, device, problem, share_of(problem.a->rows, node_size, sharing));
        CHECK(levels_of(&trial)->border.nodes);
        if (problem.shape != SHAPE_ANY)
            check_symmetric(&trial);
        const int shared = trial_iterations(&trial, NULL);
        CHECK_THAT(4 * shared <= 5 * alone, "%d iterations, and %d alone, with\n%s", shared, alone,
                   trial.m->description);
        trial_close(&trial);
    }
}

static MultigridProblem with_rotations(const Cantilever *bar) {
    return (MultigridProblem){&bar->a, SHAPE_DEFINITE, .coordinates = bar->coordinates,
                              .dimensions = bar->dimensions};
}

TEST_ON_RANKS(multigrid_iterations_hold_on_diffusion) {
    skip_if_emulated(device);
    Csr matrices[] = {amg_generated("poisson3d:40"), amg_generated("mesh3d:24"),
                      amg_plane((AmgPlane){.size = 90, .fixed_boundary = true, .anisotropy = 100}),
                      amg_plane((AmgPlane){.size = 60, .fixed_boundary = true, .hubs = 2}),
                      amg_in_mixed_units(amg_generated("poisson2d:60"))};
    for (size_t m = 0; m < sizeof matrices / sizeof *matrices; m++) {
        check_growth(device, (MultigridProblem){&matrices[m], .shape = SHAPE_DEFINITE}, 1);
        csr_free(&matrices[m]);
    }
}

TEST_ON_RANKS(multigrid_iterations_hold_on_elasticity) {
    skip_if_emulated(device);
    Cantilever bar = cantilever_make((CantileverShape){3, 36, 6, .jitter = 0.3});
    check_growth(device, (MultigridProblem){&bar.a, .shape = SHAPE_DEFINITE}, 3);
    check_growth(device, with_rotations(&bar), 3);
    cantilever_free(&bar);
}

static void check_same_cycle(Device *device, MultigridProblem problem, int node_size) {
    Device *lone = device_open_cpu(1, &(Error){0});
    MultigridTrial alone, shared;
    trial_open(&alone, lone, problem, (Share){0, problem.a->rows});
    trial_open(&shared, device, problem, share_of(problem.a->rows, node_size, UNEVEN_SHARES));
    double *expected = trial_random_vector(&alone, 6), *found = trial_random_vector(&shared, 6);
    trial_apply(&alone, expected, expected);
    trial_apply(&shared, found, found);
    const double size = sqrt(trial_dot(&alone, expected, expected));
    for (int32_t i = 0; i < shared.share.count; i++)
        CHECK_THAT(fabs(found[i] - expected[shared.share.first + i]) <= 1e-9 * size,
                   "row %d of\n%s\nbeside\n%s", shared.share.first + i, shared.m->description,
                   alone.m->description);
    free(expected), free(found);
    trial_close(&alone);
    trial_close(&shared);
    device_close(lone);
}

// In a shuffled mesh most links cross a border.
static void check_same_cycles(Device *device, MeshShape mesh_shape, CantileverShape bar_shape) {
    Csr mesh = shuffled_mesh(mesh_shape, NULL);
    Cantilever bar = cantilever_make(bar_shape);
    check_same_cycle(device, (MultigridProblem){&mesh, .shape = SHAPE_DEFINITE}, 1);
    check_same_cycle(device, with_rotations(&bar), 3);
    csr_free(&mesh);
    cantilever_free(&bar);
}

TEST_ON_RANKS(multigrid_has_the_cycle_of_one_process_on_small_systems) {
    check_same_cycles(device, (MeshShape){7, 6, 5, .node_size = 1},
                      (CantileverShape){3, 16, 2, .jitter = 0.3});
}

TEST_ON_RANKS(multigrid_has_the_cycle_of_one_process_on_several_shared_levels) {
    skip_if_emulated(device);
    check_same_cycles(device, (MeshShape){36, 32, 28, .node_size = 1},
                      (CantileverShape){3, 48, 7, .jitter = 0.3});
}

// The ghosts lack unknowns, and the borders cut nodes.
TEST_ON_RANKS(multigrid_keeps_near_null_vectors_on_ragged_nodes) {
    skip_if_emulated(device);
    const CantileverShape shapes[] = {{3, 31, 6, .jitter = 0.3, .rollers = 7},
                                      {2, 91, 16, .drops_zeros = true}};
    for (int s = 0; s < 2; s++) {
        Cantilever bar = cantilever_make(shapes[s]);
        check_growth(device,
                     (MultigridProblem){&bar.a, SHAPE_DEFINITE, .near_null = bar.rigid_body_modes,
                                        .near_null_count = bar.modes},
                     1);
        cantilever_free(&bar);
    }
}

// Rows read a far row that doesn't read them, so ranks are read by others that they know nothing of.
static Csr with_one_sided_links(Csr a) {
    for (int32_t row = a.rows / 2; row < a.rows; row += 7)
        a.column[a.row_start[row]] = row % (a.rows / 8);
    return a;
}

TEST_ON_RANKS(multigrid_iterations_hold_without_symmetry) {
    skip_if_emulated(device);
    Csr matrices[] = {amg_plane((AmgPlane){.size = 70, .fixed_boundary = true, .convection = 0.1}),
                      amg_plane((AmgPlane){.size = 70, .fixed_boundary = true, .convection = 10}),
                      with_one_sided_links(amg_generated("poisson2d:70")), amg_generated("poisson2d:70")};
    const Csr *scaled = &matrices[3];
    for (int32_t row = 0; row < scaled->rows; row++)
        for (int64_t k = scaled->row_start[row]; k < scaled->row_start[row + 1]; k++)
            scaled->value[k] *= (row % 5 ? 1 : -1) * (1 + 9 * test_uniform(&(uint64_t){(uint64_t)row}));
    for (int m = 0; m < 4; m++) {
        check_growth(device, (MultigridProblem){&matrices[m], .shape = SHAPE_ANY}, 1);
        csr_free(&matrices[m]);
    }
}

// x' A x, for x on the device
static double energy_on(const MultigridTrial *trial, Operator *a, const double *x) {
    Device *device = trial->device;
    const size_t bytes = (size_t)a->rows * sizeof *x;
    double *y = device_alloc(device, a->rows, sizeof *y), *host = malloc(2 * bytes + 1), sum = 0;
    operator_multiply(a, &(Product){.alpha = 1, .x = x, .y = y});
    CHECK(host && device_download(device, host, x, bytes) &&
          device_download(device, host + a->rows, y, bytes));
    for (int32_t i = 0; i < a->rows; i++)
        sum += host[i] * host[a->rows + i];
    device_free(device, y);
    free(host);
    return ranks_total(device->ranks, &device->error, sum);
}

// z' (R A P) z = (P z)' A (P z) fails if a rank has missed any row of another.
TEST_ON_RANKS(multigrid_forms_the_galerkin_product_across_ranks) {
    skip_if_emulated(device);
    Csr a = with_one_sided_links(amg_generated("poisson3d:36"));
    MultigridTrial trial;
    trial_open(&trial, device, (MultigridProblem){&a, .shape = SHAPE_ANY},
               share_of(a.rows, 1, UNEVEN_SHARES));
    const Level *level = levels_of(&trial);
    CHECK_THAT(level[1].border.nodes && level->coarsening.smoothing != SMOOTH_NO_LINKS, "%s",
               trial.m->description);
    double *random = trial_random_vector(&trial, 5);
    device_upload(device, level[1].z, random, (size_t)level[1].rows * sizeof *random);
    operator_multiply(level->prolongation, &(Product){.alpha = 1, .x = level[1].z, .y = level->work[0]});
    const double fine = energy_on(&trial, level->a, level->work[0]),
                 coarse = energy_on(&trial, level[1].a, level[1].z);
    CHECK_THAT(fabs(fine - coarse) <= 1e-12 * fine, "%.17g and %.17g", fine, coarse);
    free(random);
    trial_close(&trial);
    csr_free(&a);
}

// Four times the matrix has the same aggregates, and exactly a quarter of the cycle.
static void check_update(Device *device, MultigridProblem problem, Csr *a, int node_size) {
    const Share share = share_of(a->rows, node_size, UNEVEN_SHARES);
    MultigridTrial first, second;
    trial_open(&first, device, problem, share);
    trial_open(&second, device, problem, share);
    CHECK(difference_of_cycles(&first, &second, 1) == 0);
    if (problem.shape != SHAPE_ANY)
        check_symmetric(&first);
    const Level before = *levels_of(&second);
    amg_times(4, *a);
    trial_update(&second, a);
    const Level *after = levels_of(&second);
    CHECK(after->border.nodes == before.border.nodes && after->restriction == before.restriction);
    CHECK(difference_of_cycles(&first, &second, 4) <= 1e-12);
    trial_close(&first);
    trial_close(&second);
}

// Small enough for the emulator. The last two are gathered from level 0 on.
TEST_ON_RANKS(multigrid_repeats_and_updates_on_small_systems) {
    const CantileverShape shapes[] = {{2, 30, 4, .jitter = 0.3}, {2, 6, 3, .jitter = 0.3}};
    const char *const grids[] = {"poisson2d:18", "poisson2d:2"};
    for (int k = 0; k < 2; k++) {
        Cantilever bar = cantilever_make(shapes[k]);
        Csr grid = amg_generated(grids[k]);
        check_update(device, with_rotations(&bar), &bar.a, 2);
        check_update(device, (MultigridProblem){&grid, .shape = SHAPE_DEFINITE}, &grid, 1);
        cantilever_free(&bar);
        csr_free(&grid);
    }
    Csr flow =
        with_one_sided_links(amg_plane((AmgPlane){.size = 16, .fixed_boundary = true, .convection = 0.1}));
    check_update(device, (MultigridProblem){&flow, .shape = SHAPE_ANY}, &flow, 1);
    csr_free(&flow);
}

TEST_ON_RANKS(multigrid_repeats_and_updates_on_several_shared_levels) {
    skip_if_emulated(device);
    Csr grid = amg_generated("poisson3d:36");
    Cantilever bar = cantilever_make((CantileverShape){3, 48, 8, .jitter = 0.3});
    check_update(device, (MultigridProblem){&grid, .shape = SHAPE_DEFINITE}, &grid, 1);
    check_update(device, with_rotations(&bar), &bar.a, 3);
    csr_free(&grid);
    cantilever_free(&bar);
}

TEST_ON_RANKS(multigrid_inverts_a_small_system_and_leaves_a_dominant_one_to_jacobi) {
    Csr small = amg_generated("poisson2d:9"), dominant = amg_plane((AmgPlane){.size = 20, .shift = 100});
    CHECK(iterations_on_ranks(device, (MultigridProblem){&small, .shape = SHAPE_DEFINITE},
                              share_of(small.rows, 1, UNEVEN_SHARES)) == 1);
    MultigridTrial trial;
    trial_open(&trial, device, (MultigridProblem){&dominant, .shape = SHAPE_DEFINITE},
               share_of(dominant.rows, 1, UNEVEN_SHARES));
    CHECK(trial.m->inverse_diagonal);
    trial_close(&trial);
    csr_free(&small);
    csr_free(&dominant);
}

// The last rank has only rows that are left to the smoother, and so no aggregates.
TEST_ON_RANKS(multigrid_bears_a_rank_without_aggregates) {
    Csr a = amg_generated("poisson2d:20");
    const Share share = share_of(a.rows, 1, EVEN_SHARES);
    for (int32_t row = a.rows / 2 - 1; row < a.rows; row++)
        a.value[find_entry(&a, row, row)] *= 100;
    const MultigridProblem problem = {&a, .shape = SHAPE_DEFINITE};
    CHECK(4 * iterations_on_ranks(device, problem, share) <= 5 * iterations_alone(problem));
    csr_free(&a);
}

static void check_solve(RankTrial *trial, cgsolve_options alone, cgsolve_options shared) {
    const int iterations = iterations_of(&trial->whole, alone);
    CHECK(rank_trial_run(trial, shared) == CGSOLVE_CONVERGED);
    CHECK_THAT(4 * trial->whole.result.iterations <= 5 * iterations, "%d iterations, and %d alone",
               (int)trial->whole.result.iterations, iterations);
    amg_times(2, trial->whole.a);
    CHECK(!rank_trial_set_values(trial) && !rank_trial_solve(trial, NULL));
    CHECK(trial->whole.result.reason == CGSOLVE_CONVERGED &&
          4 * trial->whole.result.iterations <= 5 * iterations);
}

TEST_ON_DEVICES(multigrid_serves_every_method_on_ranks) {
    skip_if_emulated(device);
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        SolveTrial whole = solve_trial_open(amg_plane((AmgPlane){.size = 50, .fixed_boundary = true}));
        impose_boundary(&whole, 50, (Boundary){BY_ROW, 1, 1});
        RankTrial trial = rank_trial_open(whole, 1, UNEVEN_SHARES);
        cgsolve_options options = amg_options(device, method);
        check_solve(&trial, options, options);
        options.precision = CGSOLVE_PRECISION_MIXED;
        check_solve(&trial, options, options);
        rank_trial_close(&trial);
    }
}

// Rank 1 takes a few nodes, too few to show their size.
TEST_ON_DEVICES(multigrid_takes_the_coordinates_of_each_ranks_ragged_nodes) {
    skip_if_emulated(device);
    Cantilever bar = cantilever_make((CantileverShape){3, 30, 5, .jitter = 0.3, .rollers = 50});
    Share nodes = share_of(bar.nodes, 1, UNEVEN_SHARES), rows = {0};
    const int32_t rank = own_rank(world()), few = (int32_t)min64(15, nodes.first + nodes.count);
    if (rank == 0 && rank_count(world()) > 1)
        nodes.count -= few;
    if (rank == 1)
        nodes = (Share){nodes.first - few, few};
    for (int32_t row = 0; row < bar.a.rows; row++) {
        rows.first += bar.slot[row] / 3 < nodes.first;
        rows.count += bar.slot[row] / 3 >= nodes.first && bar.slot[row] / 3 < nodes.first + nodes.count;
    }
    double *own = malloc(3 * (size_t)nodes.count * sizeof *own + 1);
    CHECK(own);
    for (int64_t d = 0; d < 3; d++)
        memcpy(own + d * nodes.count, bar.coordinates + d * bar.nodes + nodes.first,
               (size_t)nodes.count * sizeof *own);
    const cgsolve_options alone = with_coordinates(amg_options(device, CGSOLVE_METHOD_CG), &bar);
    cgsolve_options shared = alone;
    shared.coordinates = own;
    shared.nodes = nodes.count;
    RankTrial trial = {cantilever_trial(&bar), .share = rows};
    trial.rows = rows_of(&trial.whole.a, rows);
    check_solve(&trial, alone, shared);
    rank_trial_close(&trial);
    cantilever_free(&bar);
    free(own);
}
