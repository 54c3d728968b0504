// A caller never sees that a solver has moved its rows to other ranks.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "solver/driver/solver.h"
#include "tests/ranks/rank_trial.h"
#include "tests/unit/solver/driver/mesh_system.h"

enum { NODES = 14 * 12 * 12 };

static RankTrial scattered(int node_size, double *coordinates) {
    const Csr a = shuffled_mesh((MeshShape){14, 12, 12, .node_size = node_size}, coordinates);
    return rank_trial_open(solve_trial_open(a), node_size, UNEVEN_SHARES);
}

static cgsolve_options loose_options(const Device *device) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-2;
    return options;
}

static cgsolve_layout layout_of_trial(const RankTrial *trial) {
    cgsolve_layout layout = {.size = sizeof layout};
    CHECK(cgsolve_solver_layout(trial->whole.solver, &layout));
    return layout;
}

typedef struct {
    double *x;
    size_t bytes;
} ShownX;

static int keep_x(const cgsolve_progress *progress, void *data) {
    const ShownX *shown = data;
    memcpy(shown->x, progress->x, shown->bytes);
    return 0;
}

TEST_ON_DEVICES(moved_rows_are_solved_in_the_callers_order) {
    RankTrial trial = scattered(1, NULL);
    cgsolve_options options = loose_options(device);
    options.reorder = CGSOLVE_REORDER_OFF;
    CHECK(!rank_trial_create(&trial, options));
    const cgsolve_layout given = layout_of_trial(&trial);

    double x[NODES];
    ShownX shown = {x, (size_t)trial.share.count * sizeof *x};
    options.reorder = CGSOLVE_REORDER_AUTO;
    options.monitor = keep_x;
    options.monitor_data = &shown;
    options.monitor_x = 1;
    CHECK(rank_trial_run(&trial, options) == CGSOLVE_CONVERGED);
    const cgsolve_layout moved = layout_of_trial(&trial);
    CHECK(!given.repartitioned && moved.repartitioned && moved.halo_rows < 3 * 12 * 12 * world()->count &&
          moved.fewest_rows > 0);
    CHECK(memcmp(x, trial.whole.x + trial.share.first, shown.bytes) == 0);

    double guess[NODES];
    CHECK(!rank_trial_solve(&trial, memcpy(guess, trial.whole.x, sizeof guess)) &&
          trial.whole.result.iterations == 0);
    for (int32_t i = 0; i < NODES; i++)
        trial.whole.a.value[find_entry(&trial.whole.a, i, i)] *= 2 + i % 5;
    CHECK(!rank_trial_set_values(&trial) && !rank_trial_solve(&trial, NULL) &&
          trial.whole.result.reason == CGSOLVE_CONVERGED);
    rank_trial_close(&trial);
}

TEST_ON_GPU(moved_rows_take_vectors_on_the_gpu) {
    RankTrial trial = scattered(1, NULL);
    CHECK(rank_trial_run(&trial, loose_options(device)) == CGSOLVE_CONVERGED);
    const size_t bytes = (size_t)trial.share.count * sizeof(double);
    double x[NODES],
        *vector = device_uploaded(device, trial.whole.b + trial.share.first, trial.share.count, sizeof *x);
    CHECK(device_wait(device) &&
          !cgsolve_solve(trial.whole.solver, vector, NULL, vector, CGSOLVE_GPU, NULL, NULL));
    CHECK(device_download(device, x, vector, bytes) &&
          memcmp(x, trial.whole.x + trial.share.first, bytes) == 0);
    device_free(device, vector);
    rank_trial_close(&trial);
}

#define CHECK_REFUSED(call, words)                                                                           \
    CHECK_THAT((call) != CGSOLVE_OK && strstr(trial.error.message, words), "%s", trial.error.message)

TEST_ON_DEVICES(moved_rows_keep_the_callers_numbers_in_messages) {
    RankTrial trial = scattered(1, NULL);
    Csr *a = &trial.whole.a;
    cgsolve_options options = loose_options(device);
    options.method = CGSOLVE_METHOD_CG;
    CHECK(!rank_trial_create(&trial, options) && layout_of_trial(&trial).repartitioned);
    for (int32_t i = 1500; i < 1520; i++)
        trial.whole.b[i] = NAN;
    CHECK_REFUSED(rank_trial_solve(&trial, NULL), "entry 1501 of b is not finite (nan)");
    for (int32_t i = 1500; i < 1520; i++)
        trial.whole.b[i] = 1;

    const double last = a->value[a->nnz - 1];
    a->value[a->nnz - 1] = NAN;
    CHECK_REFUSED(rank_trial_set_values(&trial), "] is NaN (on rank");
    a->value[a->nnz - 1] = last;

    for (int32_t i = 700; i < 720; i++)
        clear_row_and_column(a, i);
    CHECK(!rank_trial_set_values(&trial) && solve_trial_warns(&trial.whole, "first in row 701"));
    CHECK_REFUSED(rank_trial_solve(&trial, NULL), "row 701 of the matrix is empty");

    char words[64];
    const int64_t changed = a->row_start[4] - 1;
    a->value[changed] += 1;
    (void)snprintf(words, sizeof words, "but A(4,%d) =", a->column[changed] + 1);
    CHECK_REFUSED(rank_trial_create(&trial, options), words);
    rank_trial_close(&trial);
}

// For free(): a share of each column.
static double *share_of_columns(const double *whole, int32_t rows, Share share, int columns) {
    double *part = malloc(((size_t)share.count * columns + 1) * sizeof *part);
    CHECK(part);
    for (int c = 0; c < columns; c++)
        memcpy(part + c * share.count, whole + c * rows + share.first, (size_t)share.count * sizeof *part);
    return part;
}

static void check_followed(const Solver *solver, const double *held, const double *whole, int rows_each,
                           int columns) {
    const int32_t count = solver->a->rows / rows_each, whole_count = 3 * NODES / rows_each;
    double *found = malloc(((size_t)count * columns + 1) * sizeof *found);
    CHECK(found && device_download(solver->device, found, held, (size_t)count * columns * sizeof *found));
    for (int c = 0; c < columns; c++)
        for (int32_t i = 0; i < count; i++)
            CHECK(found[c * count + i] ==
                  whole[c * whole_count + halo_callers_number(solver->halo, i * rows_each) / rows_each]);
    free(found);
}

TEST_ON_DEVICES(moved_rows_take_their_hints_along) {
    static double coordinates[3 * NODES], near_null[2 * 3 * NODES];
    RankTrial trial = scattered(3, coordinates);
    for (int i = 0; i < 2 * 3 * NODES; i++)
        near_null[i] = i;
    const Share nodes = {trial.share.first / 3, trial.share.count / 3};
    double *own_coordinates = share_of_columns(coordinates, NODES, nodes, 3),
           *own_near_null = share_of_columns(near_null, 3 * NODES, trial.share, 2);
    cgsolve_options options = loose_options(device);
    if (nodes.count > 0) {
        options.coordinates = own_coordinates;
        options.nodes = nodes.count;
        options.dimensions = 3;
        options.near_null = own_near_null;
        options.near_null_count = 2;
    }
    CHECK_THAT(!rank_trial_create(&trial, options), "%s", trial.error.message);
    const Solver *solver = trial.whole.solver;
    CHECK(layout_of_trial(&trial).repartitioned && 3 * solver->hints.nodes == solver->a->rows);
    check_followed(solver, solver->hints.coordinates, coordinates, 3, 3);
    check_followed(solver, solver->hints.near_null, near_null, 1, 2);

    if (nodes.count > 0 && nodes.first + nodes.count == NODES)
        own_coordinates[nodes.count - 1] = NAN;
    CHECK_REFUSED(rank_trial_create(&trial, options), "row 2016, column 1 of the coordinates");
    free(own_coordinates);
    free(own_near_null);
    rank_trial_close(&trial);
}
