// Where rows go, and that the matrix is the same there.
#include <stdlib.h>
#include <string.h>

#include "matrices/generate.h"
#include "matrices/redistribution.h"
#include "matrices/search.h"
#include "tests/allocations/ledger.h"
#include "tests/ranks/world.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"

static const GivenNodes UNKNOWN_NODES = {0, -1};

typedef struct {
    bool moved;
    int64_t halo;
    double imbalance;
    double *owner; // of each row, for free()
} MoveOutcome;

static int64_t sum_of(int64_t own) {
    return ranks_sum(world(), &(Error){0}, own);
}

static void check_same_matrix(Device *device, const Csr *whole, const Csr *on_device, const Halo *halo) {
    Csr a;
    CHECK(csr_download(device, on_device, &a) && a.rows == halo->own &&
          a.columns == halo->own + halo->ghosts);
    CHECK(halo_global_count(halo) == whole->rows && a.row_start[a.rows] == a.nnz);
    for (int32_t i = 0; i < a.rows; i++) {
        const int64_t row = halo_callers_number(halo, i);
        CHECK(i == 0 || halo_callers_number(halo, i - 1) < row);
        CHECK(length_of_row(&a, i) == length_of_row(whole, row));
        for (int64_t k = a.row_start[i]; k < a.row_start[i + 1]; k++) {
            const int64_t entry = find_entry(whole, row, halo_callers_number(halo, a.column[k]));
            CHECK(entry >= 0 && whole->value[entry] == a.value[k]);
            CHECK(k == a.row_start[i] || a.column[k - 1] < a.column[k]);
        }
    }
    csr_free(&a);
}

static MoveOutcome try_moving(Device *device, const Csr *whole, Share share, GivenNodes nodes) {
    Csr a;
    Halo *halo = upload_share(device, whole, share, share, &a);
    MoveOutcome outcome = {.owner = calloc((size_t)whole->rows, sizeof(double))};
    Redistribution plan = redistribute(device, &a, &halo, nodes);
    CHECK_THAT(device_agree(device) && outcome.owner, "%s", device->error.message);
    check_same_matrix(device, whole, &a, halo);
    outcome.moved = rows_have_moved(&plan);
    outcome.halo = sum_of(halo->ghosts);
    outcome.imbalance = (double)ranks_most(world(), &device->error, a.nnz + 4 * a.rows) * world()->count /
                        (double)(whole->nnz + 4 * whole->rows);
    for (int32_t i = 0; i < a.rows; i++)
        outcome.owner[halo_callers_number(halo, i)] = world()->rank;
    ranks_reduce(world(), &device->error, outcome.owner, whole->rows, ITEM_DOUBLE, REDUCE_SUM);
    redistribution_free(&plan);
    halo_destroy(halo);
    csr_device_free(device, &a);
    return outcome;
}

// Uses up `whole`.
static bool moves(Device *device, Csr whole, Sharing sharing) {
    const MoveOutcome outcome = try_moving(device, &whole, share_of(whole.rows, 1, sharing), UNKNOWN_NODES);
    free(outcome.owner);
    csr_free(&whole);
    return outcome.moved;
}

// Against the slabs of the same mesh in its own order, which a good cut doesn't exceed by much. Uses up
// `whole`.
static void check_compact(Device *device, Csr whole, Share share, int64_t face) {
    const MoveOutcome outcome = try_moving(device, &whole, share, UNKNOWN_NODES);
    const int64_t slabs = 2 * face * (world()->count - 1);
    CHECK_THAT(outcome.moved && outcome.halo < 1.3 * (double)slabs && outcome.imbalance < 1.05,
               "halo %lld for %lld of slabs, imbalance %g", (long long)outcome.halo, (long long)slabs,
               outcome.imbalance);
    free(outcome.owner);
    csr_free(&whole);
}

static Csr generated(const char *name) {
    Csr a;
    CHECK(generate_named_matrix(name, 1, &a, &(Error){0}));
    return a;
}

static Csr scattered_mesh(void) {
    return shuffled_mesh((MeshShape){30, 16, 16, .node_size = 1}, NULL);
}

// Uses up `a`.
static Csr filtered(Csr a, bool (*keeps)(int32_t row, int32_t column)) {
    int64_t k = 0;
    a.nnz = 0;
    for (int32_t i = 0; i < a.rows; i++) {
        for (; k < a.row_start[i + 1]; k++) {
            a.column[a.nnz] = a.column[k];
            a.value[a.nnz] = a.value[k];
            a.nnz += keeps(i, a.column[k]);
        }
        a.row_start[i + 1] = a.nnz;
    }
    return a;
}

static bool in_lower_triangle(int32_t row, int32_t column) {
    return column <= row;
}

static bool outside_boundary_rows(int32_t row, int32_t column) {
    return row % 7 != 0 || (row == column && row % 2 == 0);
}

static bool within_pieces(int32_t row, int32_t column) {
    return row % 5 == column % 5;
}

// Uses up `a`, whose last row and column become full.
static Csr with_hub(Csr a) {
    Csr b;
    const int32_t hub = a.rows - 1;
    CHECK(csr_alloc(&b, a.rows, a.rows, a.nnz + 2 * a.rows, &(Error){0}));
    b.nnz = b.row_start[0] = 0;
    for (int32_t i = 0; i < a.rows; i++) {
        for (int64_t k = a.row_start[i]; i < hub && k < entries_from(&a, i, hub); k++)
            b.column[b.nnz++] = a.column[k];
        for (int32_t column = i < hub ? hub : 0; column <= hub; column++)
            b.column[b.nnz++] = column;
        b.row_start[i + 1] = b.nnz;
    }
    for (int64_t k = 0; k < b.nnz; k++)
        b.value[k] = (double)k;
    csr_free(&a);
    return b;
}

TEST_ON_RANKS(partition_makes_a_scattered_mesh_compact) {
    const int32_t rows = 30 * 16 * 16;
    for (Sharing sharing = EVEN_SHARES; sharing < SHARINGS; sharing++)
        check_compact(device, scattered_mesh(), share_of(rows, 1, sharing), 16 * 16);
    check_compact(device, scattered_mesh(), (Share){0, world()->rank == 1 ? rows : 0}, 16 * 16);
}

TEST_ON_RANKS(partition_copes_with_odd_patterns) {
    const Share share = share_of(30 * 16 * 16, 1, EVEN_SHARES);
    check_compact(device, filtered(scattered_mesh(), in_lower_triangle), share, 16 * 16);
    check_compact(device, filtered(scattered_mesh(), outside_boundary_rows), share, 16 * 16);
    check_compact(device, filtered(scattered_mesh(), within_pieces), share, 16 * 16);
    check_compact(device, with_hub(scattered_mesh()), share, 16 * 16 + 30 * 16 * 16 / 2 / world()->count);
}

TEST_ON_RANKS(partition_moves_rows_only_where_that_pays) {
    CHECK(!moves(device, generated("poisson3d:30"), EVEN_SHARES));
    CHECK(!moves(device, shuffled_mesh((MeshShape){8, 8, 8, .node_size = 1}, NULL), UNEVEN_SHARES));
    CHECK(!moves(device, hard_random(8000, 20, 1), EVEN_SHARES));

    Csr grid = generated("poisson3d:30");
    const MoveOutcome evened =
        try_moving(device, &grid, share_of(grid.rows, 1, UNEVEN_SHARES), UNKNOWN_NODES);
    CHECK(evened.moved && evened.imbalance < 1.01);
    for (int32_t i = 1; i < grid.rows; i++)
        CHECK(evened.owner[i - 1] <= evened.owner[i]);
    free(evened.owner);
    csr_free(&grid);
}

static bool without_some_couplings(int32_t row, int32_t column) {
    return row % 3 == column % 3 || (row + column) % 5 != 0;
}

TEST_ON_RANKS(partition_keeps_nodes_whole) {
    const MeshShape shapes[] = {{11, 11, 11, .node_size = 2},
                                {11, 11, 7, .node_size = 3},
                                {11, 7, 7, .node_size = 6},
                                {7, 7, 7, .node_size = 3, .ordered = true},
                                {11, 11, 7, .node_size = 3, .ragged = true},
                                {11, 11, 7, .node_size = 3, .seed = 1}};
    for (int trial = 0; trial < 6 * SHARINGS; trial++) {
        const int s = trial / SHARINGS;
        const Sharing sharing = trial % SHARINGS;
        Csr full = shuffled_mesh(shapes[s], NULL), a = shuffled_mesh(shapes[s], NULL);
        a = shapes[s].seed ? filtered(a, without_some_couplings) : a;
        MoveOutcome outcome = try_moving(device, &a, share_of(a.rows, 1, sharing), UNKNOWN_NODES);
        for (int32_t i = 1; i < a.rows; i++) {
            const int32_t *row = full.column + full.row_start[i],
                          *before = full.column + full.row_start[i - 1];
            const bool same_node = length_of_row(&full, i) == row - before &&
                                   memcmp(row, before, (size_t)(row - before) * sizeof *row) == 0;
            CHECK_THAT(!same_node || outcome.owner[i] == outcome.owner[i - 1], "shape %d, row %d", s, i);
        }
        CHECK(shapes[s].ordered || (outcome.moved && outcome.halo < a.rows / 4 * (world()->count - 1)));
        free(outcome.owner);
        csr_free(&full);
        csr_free(&a);
    }
}

TEST_ON_RANKS(partition_keeps_given_blocks_whole_and_repeats) {
    Csr a = shuffled_mesh((MeshShape){30, 16, 16, .node_size = 1, .run = 5}, NULL);
    const Share share = share_of(a.rows, 1, UNEVEN_SHARES);
    const MoveOutcome first = try_moving(device, &a, share, (GivenNodes){7, -1}),
                      second = try_moving(device, &a, share, (GivenNodes){7, -1});
    CHECK(first.moved);
    for (int32_t i = 0; i < a.rows; i++)
        CHECK(first.owner[i] == first.owner[i - i % 7] && first.owner[i] == second.owner[i]);
    free(first.owner);
    free(second.owner);
    csr_free(&a);
}

// Each failure comes 1 / `sparseness` later than the last, or at the next allocation. Uses up `whole`.
static void fail_allocations(Device *device, Csr whole, int node_size, int64_t sparseness) {
    const Share share = share_of(whole.rows, 1, EVEN_SHARES);
    const bool is_last = world()->rank == world()->count - 1;
    device_free(device, device_alloc(device, 1, 1)); // its list of blocks stays
    const int live = ledger_live_blocks();
    bool struck = true;
    for (int64_t skipped = 0; struck; skipped += 1 + skipped / sparseness) {
        Csr a;
        Halo *halo = upload_share(device, &whole, share, share, &a);
        if (is_last)
            ledger_plan_failure(device->is_gpu ? ON_GPU : ON_HOST, skipped);
        Redistribution plan = redistribute(device, &a, &halo, (GivenNodes){node_size, -1});
        const bool worked = device_agree(device);
        struck = sum_of(ledger_end_plan() && is_last);
        CHECK_THAT(worked ? rows_have_moved(&plan) : device->error.status == STATUS_NO_MEMORY, "%s",
                   device->error.message);
        device->error = (Error){0};
        redistribution_free(&plan);
        halo_destroy(halo);
        csr_device_free(device, &a);
        CHECK_THAT(ledger_live_blocks() == live, "allocation %lld leaks", (long long)skipped);
    }
    csr_free(&whole);
}

// The first matrix moves only to make a node whole. Bisection allocates thousands of times, in a few places.
TEST_ON_RANKS(partition_shares_a_failed_allocation) {
    fail_allocations(device, shuffled_mesh((MeshShape){23, 1, 1, .node_size = 6}, NULL), 6, INT64_MAX);
    if (!device->is_gpu)
        fail_allocations(device, filtered(scattered_mesh(), outside_boundary_rows), 0, 4);
}
