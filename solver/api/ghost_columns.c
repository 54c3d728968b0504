#include <inttypes.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "solver/api/ghost_columns_loops.h"

static int32_t low_ghosts(const Halo *halo) {
    return (int32_t)halo->ghost_start[own_rank(halo->device->ranks)];
}

static void check_shape(Device *device, const cgsolve_sparse *input) {
    const int64_t rows = ranks_sum(device->ranks, &device->error, input->rows);
    if (rows != input->columns)
        fail(&device->error, STATUS_BAD_INPUT,
             "the ranks have %" PRId64 " rows in all, but the matrix has %" PRId64
             " columns; a system needs a square one, and each rank's rows keep the columns of the whole",
             rows, input->columns);
}

static void check_columns(Error *error, GlobalColumns columns, int64_t count) {
    for (int64_t k = 0; k < columns.count && error->status == STATUS_OK; k++) {
        const int64_t column =
            columns.wide ? ((const int64_t *)columns.numbers)[k] : ((const int32_t *)columns.numbers)[k];
        if (column < columns.base || column - columns.base >= count)
            fail(error, STATUS_BAD_INPUT,
                 "a column index is out of range: column[%" PRId64 "] is %" PRId64
                 ", but the matrix has %" PRId64 " columns, counted from %" PRId64,
                 k, column, count, columns.base);
    }
}

static void number_in_global_order(const Halo *halo, int32_t *column, int64_t count) {
    const int32_t own = halo->own, low = low_ghosts(halo);
    for (int64_t k = 0; k < count; k++)
        if (column[k] < own + low)
            column[k] += column[k] < own ? low : -own;
}

Halo *find_ghost_columns(Device *device, const cgsolve_sparse *input, int32_t *column) {
    Error *error = &device->error;
    GlobalColumns given = {input->column, input->nnz, input->index_base, input->column_type == CGSOLVE_INT64};
    const size_t size = given.wide ? sizeof(int64_t) : sizeof(int32_t);
    void *downloaded = NULL;
    check_shape(device, input);
    if (input->memory == CGSOLVE_GPU) {
        given.numbers = downloaded = host_alloc(error, given.count, size);
        device_download(device, downloaded, input->column, (size_t)given.count * size);
    }
    int32_t *local = device->is_gpu ? host_alloc(error, given.count, sizeof *local) : column;
    check_columns(error, given, input->columns);
    Halo *halo = device_ok(device) ? halo_of_columns(device, (int32_t)input->rows, given, local) : NULL;
    if (halo)
        number_in_global_order(halo, local, given.count);
    device_upload(device, column, local, (size_t)given.count * sizeof *local);
    free(downloaded);
    if (local != column)
        free(local);
    return halo;
}

RowTurns put_ghosts_last(Device *device, const Halo *halo, Csr *a) {
    RowTurns turns = {0};
    GhostTurning job = {*a, low_ghosts(halo), halo->own, .turns = NULL};
    job.turns_before = device_alloc(device, (int64_t)a->rows + 1, sizeof *job.turns_before);
    mark_turning_rows(device, (int64_t)a->rows + 1, job);
    exclusive_scan32(device, job.turns_before, (int64_t)a->rows + 1);
    if (device_ok(device))
        device_download(device, &turns.count, job.turns_before + a->rows, sizeof turns.count);
    job.turns = turns.turns = device_alloc(device, turns.count, sizeof *turns.turns);
    list_turning_rows(device, a->rows, job);
    turn_rows(device, turns.count, job);
    number_own_columns_first(device, job.low_ghosts ? a->nnz : 0, job);
    device_free(device, job.turns_before);
    return turns;
}

void turn_values(Device *device, RowTurns turns, Csr values) {
    turn_rows(device, turns.count, (GhostTurning){.matrix = values, .turns = turns.turns});
}
