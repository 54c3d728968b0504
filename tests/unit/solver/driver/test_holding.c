// The new order itself: what it does to a matrix, and when it is taken.
#include <stdlib.h>
#include <string.h>

#include "matrices/renumbering/locality.h"
#include "matrices/search.h"
#include "solver/driver/holding.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"
#include "tests/unit/solver/api/api_system.h"

static void *fetched(Device *device, const void *array, int64_t count, size_t size) {
    void *host = malloc((size_t)count * size + 1);
    CHECK(array && host && device_download(device, host, array, (size_t)count * size));
    return host;
}

static void check_is_permuted(Device *device, const Csr *on_device, const Csr *given,
                              const int32_t *old_row) {
    Csr a;
    CHECK(csr_download(device, on_device, &a) && a.nnz == given->nnz && a.row_start[a.rows] == a.nnz);
    for (int32_t row = 0; row < a.rows; row++) {
        CHECK(length_of_row(&a, row) == length_of_row(given, old_row ? old_row[row] : row));
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++) {
            const int64_t at = old_row ? find_entry(given, old_row[row], old_row[a.column[k]]) : k;
            CHECK(k == a.row_start[row] || a.column[k] > a.column[k - 1]);
            CHECK(at >= 0 && a.value[k] == given->value[at] && (old_row || a.column[k] == given->column[k]));
        }
    }
    csr_free(&a);
}

// Returns the old row of each new row.
static int32_t *check_renumbers(Device *device, const Csr *given, int block_size) {
    cgsolve_options options = api_options(device);
    options.block_size = block_size;
    Csr a, restored;
    CHECK(csr_upload(device, given, &a));
    Renumbering renumbering = renumber_regardless(device, &a, &options);
    int32_t *old_row = fetched(device, renumbering.old_row, a.rows, sizeof *old_row);
    int32_t *new_row = fetched(device, renumbering.new_row, a.rows, sizeof *new_row);
    for (int32_t row = 0; row < a.rows; row++)
        CHECK(old_row[new_row[row]] == row);
    check_is_permuted(device, &a, given, old_row);

    CHECK(matrix_in_old_order(device, &renumbering, &a, &restored));
    check_is_permuted(device, &restored, given, NULL);
    device_fill(device, a.value, 0, (size_t)a.nnz * sizeof *a.value);
    values_to_new_order(device, &renumbering, restored.value, a.value);
    check_is_permuted(device, &a, given, old_row);

    free(new_row);
    csr_device_free(device, &restored);
    csr_device_free(device, &a);
    renumbering_free(device, &renumbering);
    return old_row;
}

// Drops entries at random, and every seventh row whole.
static void thin_out(Csr *a, double kept, uint64_t seed) {
    int64_t k = a->nnz = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        for (; k < a->row_start[row + 1]; k++)
            if (row % 7 && test_uniform(&seed) < kept) {
                a->column[a->nnz] = a->column[k];
                a->value[a->nnz++] = a->value[k];
            }
        a->row_start[row + 1] = a->nnz;
    }
}

TEST_ON_DEVICES(renumbering_permutes_any_pattern) {
    const MeshShape shapes[] = {{1, 1, 1, .node_size = 1},   {17, 1, 1, .node_size = 1},
                                {700, 1, 1, .node_size = 1}, {25, 21, 1, .node_size = 2},
                                {9, 8, 7, .node_size = 1},   {6, 6, 5, .node_size = 3},
                                {4, 3, 3, .node_size = 6}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        Csr a = shuffled_mesh(shapes[s], NULL);
        free(check_renumbers(device, &a, 0));
        const double kept[] = {0.95, 0.1, 0};
        for (int k = 0; k < 3; k++) {
            thin_out(&a, kept[k], s);
            free(check_renumbers(device, &a, shapes[s].node_size));
        }
        csr_free(&a);
    }
    Csr random = hard_random(400, 70, 1);
    free(check_renumbers(device, &random, 0));
    csr_free(&random);
}

TEST_ON_DEVICES(renumbering_keeps_nodes_whole) {
    for (int variant = 0; variant < 4; variant++) {
        const bool ragged = variant & 1;
        Csr a = shuffled_mesh((MeshShape){7, 6, 6, 3, .ragged = ragged}, NULL);
        int32_t *old_row = check_renumbers(device, &a, variant & 2 ? 3 : 0), runs = 0;
        for (int32_t row = 0; row < a.rows; row++) {
            const int32_t old = old_row[row];
            const bool continues = old > 0 && length_of_row(&a, old) == length_of_row(&a, old - 1) &&
                                   !memcmp(a.column + a.row_start[old], a.column + a.row_start[old - 1],
                                           (size_t)length_of_row(&a, old) * sizeof *a.column);
            const bool follows = row > 0 && old_row[row - 1] == old - 1;
            CHECK(follows || !continues);
            runs += !follows;
        }
        CHECK(runs > 200);
        free(old_row);
        csr_free(&a);
    }
}

TEST_ON_DEVICES(renumbering_is_the_same_on_any_device_and_threads) {
    Error error = {0};
    Csr a = shuffled_mesh((MeshShape){device->is_gpu ? 10 : 120, 16, 16, .node_size = 1}, NULL);
    int32_t *own = check_renumbers(device, &a, 0);
    for (int threads = 1; threads <= 3; threads += 2) {
        Device *cpu = device_open_cpu(threads, &error);
        int32_t *other = check_renumbers(cpu, &a, 0);
        CHECK(!memcmp(own, other, (size_t)a.rows * sizeof *own));
        free(other);
        device_close(cpu);
    }
    free(own);
    csr_free(&a);
}

TEST_ON_CPU(renumbering_gathers_the_reads_of_a_shuffled_mesh) {
    const MeshShape shapes[] = {{40, 40, 40, .node_size = 1},
                                {250, 250, 1, .node_size = 1},
                                {300000, 1, 1, .node_size = 1},
                                {24, 24, 24, .node_size = 3}};
    const cgsolve_options options = api_options(device);
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        Csr given = shuffled_mesh(shapes[s], NULL), a;
        const Renumbering none = {0};
        CHECK(csr_upload(device, &given, &a));
        Renumbering renumbering = renumber_regardless(device, &a, &options);
        const Locality before = sample_locality(device, &given, &none),
                       after = sample_locality(device, &a, &none);
        CHECK(sample_locality(device, &given, &renumbering).lines == after.lines);
        CHECK_THAT(3 * after.lines < before.lines, "shape %zu: %d lines, from %d", s, after.lines,
                   before.lines);
        renumbering_free(device, &renumbering);
        csr_device_free(device, &a);
        csr_free(&given);
    }
}

static bool is_renumbered(Device *device, const Csr *given, const CsrFacts *facts,
                          const cgsolve_options *options) {
    Csr a;
    CHECK(csr_upload(device, given, &a));
    Renumbering renumbering = renumber_for_solves(device, &a, facts, options);
    const bool taken = renumbering.old_row != NULL;
    if (!taken)
        check_is_permuted(device, &a, given, NULL);
    renumbering_free(device, &renumbering);
    csr_device_free(device, &a);
    return taken;
}

// As in a refined mesh, a few neighbouring rows read together, and the next few far away.
TEST_ON_CPU(renumbering_is_taken_where_only_short_runs_of_rows_are_neighbours) {
    const int32_t length = (int32_t)renumbering_floor(device).rows / 1024;
    const cgsolve_options options = api_options(device);
    Csr mesh = shuffled_mesh((MeshShape){length, 32, 32, 1, .run = 4}, NULL);
    CHECK(is_renumbered(device, &mesh, &(CsrFacts){.longest_row = 15, .balanced_rows = mesh.rows}, &options));
    csr_free(&mesh);
}

TEST_ON_DEVICES(renumbering_is_taken_only_where_it_pays) {
    const RenumberingFloor least = renumbering_floor(device);
    const int32_t length = (int32_t)max64(least.rows, least.nnz / 12) / 400 + 1;
    const cgsolve_options options = api_options(device);
    Csr mesh = shuffled_mesh((MeshShape){length, 20, 20, .node_size = 1}, NULL);
    Csr grid = shuffled_mesh((MeshShape){length, 20, 20, 1, .ordered = true}, NULL);
    Csr small = shuffled_mesh((MeshShape){length / 2, 20, 20, .node_size = 1}, NULL),
        random = hard_random(mesh.rows, 14, 1);
    const CsrFacts facts = {.longest_row = 15, .balanced_rows = mesh.rows};
    CHECK(is_renumbered(device, &mesh, &facts, &options));
    CHECK(!is_renumbered(device, &grid, &facts, &options));
    CHECK(!is_renumbered(device, &small, &facts, &options));
    CHECK(!is_renumbered(device, &random, &facts, &options));

    CsrFacts unfit[] = {facts, facts, facts};
    unfit[0].balanced_rows = 0;
    unfit[1].zero_diagonals = 1;
    unfit[2].longest_row = LONGEST_RENUMBERED_ROW + 1;
    cgsolve_options forbidding[] = {options, options, options};
    forbidding[0].reorder = CGSOLVE_REORDER_OFF;
    forbidding[1].precond = CGSOLVE_PRECOND_ILU;
    forbidding[2].precond = CGSOLVE_PRECOND_BLOCK_JACOBI;
    for (int k = 0; k < 3; k++)
        CHECK(!is_renumbered(device, &mesh, &unfit[k], &options) &&
              !is_renumbered(device, &mesh, &facts, &forbidding[k]));
    csr_free(&mesh);
    csr_free(&grid);
    csr_free(&small);
    csr_free(&random);
}
