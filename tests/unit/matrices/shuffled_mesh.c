#include "tests/unit/matrices/shuffled_mesh.h"

#include <stdlib.h>

#include "tests/unit/test.h"

enum { MOST_NEIGHBOURS = 15 };

static int compare_nodes(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

// Itself among them, in ascending order.
static int list_neighbours(MeshShape shape, int32_t point, const int32_t *node_at, int32_t *to) {
    int count = 0;
    for (int step = -7; step <= 7; step++) {
        const int sign = step < 0 ? -1 : 1, axes = abs(step);
        const int32_t x = point % shape.x + sign * (axes & 1),
                      y = point / shape.x % shape.y + sign * (axes >> 1 & 1),
                      z = point / shape.x / shape.y + sign * (axes >> 2);
        if (x >= 0 && x < shape.x && y >= 0 && y < shape.y && z >= 0 && z < shape.z)
            to[count++] = node_at[x + shape.x * (y + shape.y * z)];
    }
    qsort(to, (size_t)count, sizeof *to, compare_nodes);
    return count;
}

// Unlike components are coupled weakly, so that each translation is nearly a null vector.
static void add_row(Csr *a, int32_t row, int32_t node, const int32_t *neighbours, int count,
                    const int32_t *first_row) {
    int64_t diagonal = 0;
    double sum = 0;
    for (int n = 0; n < count; n++)
        for (int32_t column = first_row[neighbours[n]]; column < first_row[neighbours[n] + 1]; column++) {
            uint64_t pair = (uint64_t)min64(row, column) << 32 | (uint64_t)max64(row, column);
            const bool alike = column - first_row[neighbours[n]] == row - first_row[node];
            const double weight = column == row ? 0 : (1 + test_uniform(&pair)) * (alike ? 1 : 1e-3);
            diagonal = column == row ? a->nnz : diagonal;
            sum += weight;
            a->column[a->nnz] = column;
            a->value[a->nnz++] = -weight;
        }
    a->value[diagonal] = node % 4 ? sum : 4 * sum + 1;
    a->row_start[row + 1] = a->nnz;
}

Csr shuffled_mesh(MeshShape shape, double *coordinates) {
    const int32_t nodes = shape.x * shape.y * shape.z;
    int32_t *point_of = calloc(3 * (size_t)nodes + 1, sizeof *point_of);
    CHECK(point_of);
    int32_t *node_at = point_of + nodes, *first_row = node_at + nodes;
    const int32_t run = shape.run ? shape.run : 1;
    for (int32_t node = 0, other = 0; node < nodes; node++) {
        other = shape.ordered ? node
                : node % run  ? other + 1
                              : (int32_t)(test_random(&shape.seed) % (uint64_t)(node / run + 1)) * run;
        point_of[node] = point_of[other];
        point_of[other] = node;
        first_row[node + 1] = first_row[node] + shape.node_size - (shape.ragged && node % 16 == 5);
    }
    for (int32_t node = 0; node < nodes; node++) {
        const int32_t point = point_of[node],
                      at[] = {point % shape.x, point / shape.x % shape.y, point / shape.x / shape.y};
        node_at[point] = node;
        for (int axis = 0; axis < 3 && coordinates; axis++)
            coordinates[(int64_t)axis * nodes + node] = at[axis];
    }
    Csr a;
    Error error = {0};
    const int32_t rows = first_row[nodes];
    CHECK(csr_alloc(&a, rows, rows, (int64_t)rows * MOST_NEIGHBOURS * shape.node_size, &error));
    a.nnz = a.row_start[0] = 0;
    for (int32_t node = 0; node < nodes; node++) {
        int32_t neighbours[MOST_NEIGHBOURS];
        const int count = list_neighbours(shape, point_of[node], node_at, neighbours);
        for (int32_t row = first_row[node]; row < first_row[node + 1]; row++)
            add_row(&a, row, node, neighbours, count, first_row);
    }
    free(point_of);
    return a;
}
