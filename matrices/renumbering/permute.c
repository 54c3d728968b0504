// Moves matrices and vectors between the two orders of a Renumbering.
#include "matrices/renumbering/permute_loops.h"
#include "runtime/primitives.h"

Renumbering renumbering_of_nodes(Device *device, int32_t rows, const Nodes *nodes, int32_t *old_node) {
    NodeExpansion job = {.order = {.rows = rows, .nodes = nodes->count}, .nodes = *nodes};
    job.order.old_node = old_node;
    job.order.old_row = device_alloc(device, rows, sizeof *job.order.old_row);
    job.order.new_row = device_alloc(device, rows, sizeof *job.order.new_row);
    if (nodes->first_row) {
        job.first_new_row = device_alloc(device, nodes->count, sizeof *job.first_new_row);
        measure_moved_nodes(device, nodes->count, job);
        exclusive_scan32(device, job.first_new_row, nodes->count);
    }
    list_rows_of_moved_nodes(device, nodes->count, job);
    device_free(device, job.first_new_row);
    return job.order;
}

void renumbering_free(Device *device, Renumbering *renumbering) {
    device_free_each(device, renumbering->old_row, renumbering->new_row, renumbering->old_node,
                     renumbering->old_start, renumbering->new_start, renumbering->rank);
    *renumbering = (Renumbering){0};
}

// One or two items for each lane, where lanes_for() would leave it six or more.
static int wide_lanes(const Device *device, int64_t rows, int64_t items) {
    return lanes_for(device, rows, 6 * items);
}

static void move_entries(Device *device, MatrixMove job) {
    job.lanes = wide_lanes(device, job.order.rows, job.order.nnz);
    move_ranked_entries(device, (int64_t)job.order.rows * job.lanes, job);
}

bool matrix_in_new_order(Device *device, Renumbering *renumbering, const Csr *a, int node_size,
                         Csr *renumbered) {
    const int64_t rows = a->rows;
    renumbering->nnz = a->nnz;
    renumbering->is_complex = a->is_complex;
    renumbering->old_start = device_alloc(device, rows + 1, sizeof *renumbering->old_start);
    renumbering->new_start = device_alloc(device, rows, sizeof *renumbering->new_start);
    renumbering->rank = device_alloc(device, a->nnz, sizeof *renumbering->rank);
    MatrixMove job = {.order = *renumbering,
                      .from = *a,
                      .lanes = wide_lanes(device, rows, a->nnz / node_size),
                      .node_size = node_size};
    csr_device_alloc_like(device, &job.to, *a);
    job.new_column = device_alloc(device, a->nnz, sizeof *job.new_column);

    device_copy(device, renumbering->old_start, a->row_start, (size_t)(rows + 1) * sizeof *a->row_start);
    measure_moved_rows(device, rows + 1, job);
    exclusive_scan64(device, job.to.row_start, rows + 1);
    locate_moved_rows(device, rows, job);
    renumber_columns(device, a->nnz, job);
    rank_moved_entries(device, rows * job.lanes, job);
    move_entries(device, job);

    device_free(device, job.new_column);
    if (!device_ok(device))
        csr_device_free(device, &job.to);
    *renumbered = job.to;
    return device_ok(device);
}

bool matrix_in_old_order(Device *device, const Renumbering *renumbering, const Csr *a, Csr *restored) {
    Renumbering inverse = {.rows = a->rows, .old_row = renumbering->new_row, .new_row = renumbering->old_row};
    matrix_in_new_order(device, &inverse, a, 1, restored);
    device_free_each(device, inverse.old_start, inverse.new_start, inverse.rank);
    return device_ok(device);
}

void values_to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to) {
    move_entries(device, (MatrixMove){.order = *renumbering, .from.value = (double *)from, .to.value = to});
}

void to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to,
                  int64_t count) {
    move_vector_entries(device, count,
                        count == renumbering->rows ? (VectorMove){renumbering->old_row, from, to, 1}
                                                   : (VectorMove){renumbering->old_node, from, to,
                                                                  (int)(count / renumbering->nodes)});
}

static void move_vector(Device *device, const Renumbering *renumbering, const int32_t *source,
                        const double *from, double *to) {
    const int parts = 1 + renumbering->is_complex;
    move_vector_entries(device, (int64_t)renumbering->rows * parts, (VectorMove){source, from, to, parts});
}

void vector_to_new_order(Device *device, const Renumbering *renumbering, const double *from, double *to) {
    move_vector(device, renumbering, renumbering->old_row, from, to);
}

void to_old_order(Device *device, const Renumbering *renumbering, const double *from, double *to) {
    move_vector(device, renumbering, renumbering->new_row, from, to);
}

void renumber_row_facts(Device *device, const Renumbering *renumbering, RowFacts *rows) {
    if (!renumbering->old_row || (!rows->traits && !rows->largest))
        return;
    const RowFacts moved = {
        rows->traits ? device_alloc(device, renumbering->rows, sizeof *rows->traits) : NULL,
        rows->largest ? device_alloc(device, renumbering->rows, sizeof *rows->largest) : NULL};
    move_row_facts(device, renumbering->rows, (RowFactsMove){renumbering->old_row, *rows, moved});
    device_free_each(device, rows->traits, rows->largest);
    *rows = moved;
}
