// From a rule for each row's neighbours to a graph Laplacian.
#include "matrices/generators/kinds.h"
#include "matrices/rows.h"
#include "matrices/team.h"
#include "runtime/memory.h"

enum { GRAIN = 4096 };

bool build_pattern(RowPattern *pattern, const void *shape, int32_t rows, int threads, Csr *a, Error *error) {
    *a = (Csr){.rows = rows, .columns = rows};
    if (!(a->row_start = host_alloc(error, (int64_t)rows + 1, sizeof *a->row_start)))
        return false;
#pragma omp parallel for num_threads(team_granted(threads, rows, GRAIN))
    for (int32_t i = 0; i < rows; i++)
        a->row_start[i + 1] = pattern(shape, i, NULL);
    a->nnz = offsets_from_lengths(a->row_start, rows, threads);
    if (!(a->column = host_alloc(error, a->nnz, sizeof *a->column)) ||
        !(a->value = host_alloc(error, a->nnz, sizeof *a->value))) {
        csr_free(a);
        return false;
    }
#pragma omp parallel for num_threads(team_granted(threads, rows, GRAIN))
    for (int32_t i = 0; i < rows; i++)
        pattern(shape, i, a->column + a->row_start[i]);
    return true;
}

static double edge_weight(int32_t i, int32_t j) {
    return 0.5 + random_uniform(SEED_WEIGHTS, (uint64_t)min64(i, j) << 32 | (uint64_t)max64(i, j));
}

static void set_laplacian_row(const Csr *a, int32_t i) {
    int64_t diagonal = 0;
    double degree = 0;
    for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
        if (a->column[k] == i) {
            diagonal = k;
            continue;
        }
        double weight = edge_weight(i, a->column[k]);
        a->value[k] = -weight;
        degree += weight;
    }
    a->value[diagonal] = degree + 1e-4;
}

void set_laplacian_values(const Csr *a, int threads) {
    int team = team_size(threads, a->rows, GRAIN);
#pragma omp parallel for num_threads(threads_granted(team, 4 * a->nnz))
    for (int part = 0; part < team; part++)
        for (int32_t i = balanced_row(a, part, team), end = balanced_row(a, part + 1, team); i < end; i++)
            set_laplacian_row(a, i);
}
