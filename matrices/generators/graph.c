// From a rule for each row's neighbours to a graph Laplacian.
#include "matrices/generators/kinds.h"
#include "matrices/rows.h"
#include "matrices/team.h"
#include "runtime/memory.h"

enum { GRAIN = 4096 };

bool build_pattern(RowPattern *pattern, const void *shape, int threads, CsrPart *a, Error *error) {
    Csr *own = &a->own;
    if (!(own->row_start = host_alloc(error, (int64_t)own->rows + 1, sizeof *own->row_start)))
        return false;
#pragma omp parallel for num_threads(team_granted(threads, own->rows, GRAIN))
    for (int32_t i = 0; i < own->rows; i++)
        own->row_start[i + 1] = pattern(shape, a->first_row + i, NULL, 0);
    own->nnz = offsets_from_lengths(own->row_start, own->rows, threads);
    if (a->columns > MAX_DIMENSION)
        a->wide_column = host_alloc(error, own->nnz, sizeof *a->wide_column);
    else
        own->column = host_alloc(error, own->nnz, sizeof *own->column);
    if ((!a->wide_column && !own->column) ||
        !(own->value = host_alloc(error, own->nnz, precision_bytes(csr_precision(own)))))
        return false;
#pragma omp parallel for num_threads(team_granted(threads, own->rows, GRAIN))
    for (int32_t i = 0; i < own->rows; i++)
        pattern(shape, a->first_row + i, a, own->row_start[i]);
    return true;
}

double edge_weight(int64_t i, int64_t j) {
    return 0.5 + random_uniform(SEED_WEIGHTS, ((uint64_t)min64(i, j) << 32) + (uint64_t)max64(i, j));
}

static void set_laplacian_row(const CsrPart *a, int32_t i) {
    const Csr *own = &a->own;
    int64_t row = a->first_row + i, diagonal = 0;
    double degree = 0;
    for (int64_t k = own->row_start[i]; k < own->row_start[i + 1]; k++) {
        if (part_column(a, k) == row) {
            diagonal = k;
            continue;
        }
        double weight = edge_weight(row, part_column(a, k));
        own->value[k] = -weight;
        degree += weight;
    }
    own->value[diagonal] = degree + 1e-4;
}

void set_laplacian_values(const CsrPart *a, int threads) {
    const Csr *own = &a->own;
    int team = team_size(threads, own->rows, GRAIN);
#pragma omp parallel for num_threads(threads_granted(team, 4 * own->nnz))
    for (int part = 0; part < team; part++)
        for (int32_t i = balanced_row(own, part, team), end = balanced_row(own, part + 1, team); i < end; i++)
            set_laplacian_row(a, i);
}
