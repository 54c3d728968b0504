// An R-MAT graph: Chakrabarti, Zhan and Faloutsos, "R-MAT: A Recursive Model for Graph Mining", SDM 2004.
#include "matrices/generators/kinds.h"
#include "matrices/team.h"
#include "matrices/triplets.h"

enum { EDGES_A_ROW = 12, BATCH_EDGES = 1 << 18 };

// At each level the edge falls into one of four quadrants, with probabilities 0.57, 0.19, 0.19 and 0.05.
static void draw_edge(int64_t edge, int scale, int32_t *row, int32_t *column) {
    int32_t i = 0, j = 0;
    for (int level = 0; level < scale; level++) {
        double u = random_uniform(SEED_EDGES, (uint64_t)(edge * scale + level));
        i = 2 * i + (u > 0.76);
        j = 2 * j + ((u > 0.57) ^ (u > 0.76) ^ (u > 0.95));
    }
    *row = i;
    *column = j;
}

// Fills `edges` from number `first` on. The diagonal comes before the random ones.
static void draw_edges(int scale, int64_t first, int threads, const Triplets *edges) {
    const int64_t rows = INT64_C(1) << scale;
#pragma omp parallel for num_threads(team_granted(threads, edges->count, 1 << 14))
    for (int64_t k = 0; k < edges->count; k++) {
        if (first + k < rows)
            edges->row[k] = edges->column[k] = (int32_t)(first + k);
        else
            draw_edge(first + k - rows, scale, &edges->row[k], &edges->column[k]);
        edges->value[k] = 0;
    }
}

static void keep_if_own(const CsrPart *a, int64_t row, int32_t column, Triplets *kept) {
    if (row < a->first_row || row >= a->first_row + a->own.rows)
        return;
    kept->row[kept->count] = (int32_t)(row - a->first_row);
    kept->column[kept->count] = column;
    kept->value[kept->count++] = 0;
}

// An edge may fall into any row, so a rank must draw them all.
static bool draw_own_edges(int scale, int64_t count, int threads, const CsrPart *a, Triplets *kept,
                           Error *error) {
    Triplets batch = {0};
    bool ok = triplets_reserve(&batch, min64(count, BATCH_EDGES), error);
    for (int64_t first = 0; ok && first < count; first += batch.count) {
        batch.count = min64(count - first, BATCH_EDGES);
        draw_edges(scale, first, threads, &batch);
        ok = triplets_reserve(kept, kept->count + 2 * batch.count, error);
        for (int64_t k = 0; ok && k < batch.count; k++) {
            keep_if_own(a, batch.row[k], batch.column[k], kept);
            keep_if_own(a, batch.column[k], batch.row[k], kept);
        }
    }
    triplets_free(&batch);
    return ok;
}

bool generate_powerlaw(Geometry geometry, int threads, CsrPart *a, Error *error) {
    const int64_t count = a->rows * (EDGES_A_ROW + 1);
    const bool whole = a->own.rows == a->rows;
    Triplets edges = {.count = whole ? count : 0};
    bool ok = whole ? triplets_reserve(&edges, count, error)
                    : draw_own_edges(geometry.size, count, threads, a, &edges, error);
    if (ok && whole)
        draw_edges(geometry.size, 0, threads, &edges);
    ok = ok && triplets_to_csr(&edges, a->own.rows, a->own.columns, whole ? MIRROR_SYMMETRIC : MIRROR_NONE,
                               threads, &a->own, error);
    triplets_free(&edges);
    if (ok)
        set_laplacian_values(a, threads);
    return ok;
}
