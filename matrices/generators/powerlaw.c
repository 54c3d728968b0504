// An R-MAT graph: Chakrabarti, Zhan and Faloutsos, "R-MAT: A Recursive Model for Graph Mining", SDM 2004.
#include "matrices/generators/kinds.h"
#include "matrices/team.h"
#include "matrices/triplets.h"

enum { EDGES_A_ROW = 12 };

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

bool generate_powerlaw(Geometry geometry, int threads, Csr *a, Error *error) {
    int32_t rows = geometry.rows;
    Triplets edges = {.count = (int64_t)rows * (EDGES_A_ROW + 1)};
    if (!triplets_reserve(&edges, edges.count, error)) {
        triplets_free(&edges);
        return false;
    }
#pragma omp parallel for num_threads(team_granted(threads, edges.count, 1 << 14))
    for (int64_t k = 0; k < edges.count; k++) {
        if (k < rows)
            edges.row[k] = edges.column[k] = (int32_t)k;
        else
            draw_edge(k - rows, geometry.size, &edges.row[k], &edges.column[k]);
        edges.value[k] = 0;
    }
    if (!triplets_to_csr(&edges, rows, rows, MIRROR_SYMMETRIC, threads, a, error))
        return false;
    set_laplacian_values(a, threads);
    return true;
}
