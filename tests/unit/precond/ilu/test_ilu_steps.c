// The steps of the incomplete factorisation, on the host.
#include <math.h>
#include <stdlib.h>

#include "precond/ilu/arithmetic/arithmetic.h"
#include "precond/ilu/elimination_tree.h"
#include "precond/ilu/factors.h"
#include "precond/ilu/ordering.h"
#include "precond/ilu/scaling.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/test.h"

enum { MOST_ROWS = 4096 };

typedef struct {
    int32_t source[MOST_ROWS];
    double scale[MOST_ROWS];
} Side;

static Arrangement untouched(Side *side) {
    for (int32_t i = 0; i < MOST_ROWS; i++) {
        side->source[i] = i;
        side->scale[i] = 1;
    }
    return (Arrangement){side->source, side->scale};
}

static void check_permutation(const int32_t *order, int32_t n) {
    bool seen[MOST_ROWS] = {false};
    for (int32_t k = 0; k < n; k++) {
        CHECK_THAT(order[k] >= 0 && order[k] < n && !seen[order[k]], "order[%d] is %d", k, order[k]);
        seen[order[k]] = true;
    }
}

// A diagonal of about 1 with nothing much larger beside it proves that no permutation has a larger product.
TEST(matching_makes_the_diagonal_largest) {
    for (int seed = 0; seed < 30; seed++) {
        Watch watch = {.error = &(Error){0}};
        Side row_side, column_side;
        Arrangement rows = untouched(&row_side), columns = untouched(&column_side);
        Csr a = hard_scrambled(hard_random(10 + 20 * seed, 2 + seed % 6, seed), 8, seed), b = {0};
        int64_t visits = 0;
        CHECK(match_large_entries(&a, &rows, &columns, &visits, &watch));
        CHECK(seed < 5 || visits > 0);
        check_permutation(columns.source, a.rows);
        CHECK(rearranged_copy(&a, &rows, &columns, &b, &watch));
        int32_t diagonals = 0;
        for (int32_t i = 0; i < b.rows; i++) {
            for (int64_t at = b.row_start[i]; at < b.row_start[i + 1]; at++) {
                CHECK_THAT(fabs(b.value[at]) < 1.5, "seed %d leaves %g", seed, b.value[at]);
                diagonals += b.column[at] == i && fabs(fabs(b.value[at]) - 1) < 0.05;
            }
        }
        CHECK_THAT(diagonals == b.rows, "seed %d matches %d of %d", seed, diagonals, b.rows);
        csr_free(&a);
        csr_free(&b);
    }
}

TEST(matching_keeps_the_diagonal_of_a_convection_matrix) {
    Watch watch = {.error = &(Error){0}};
    Side row_side, column_side;
    Arrangement rows = untouched(&row_side), columns = untouched(&column_side);
    Csr a = hard_whirl(20, 100);
    CHECK(match_large_entries(&a, &rows, &columns, &(int64_t){0}, &watch));
    for (int32_t i = 0; i < a.rows; i++)
        CHECK(columns.source[i] == i);
    csr_free(&a);
}

// Returns the visits that it took, for each entry.
static double order_by_degree(const Csr *a, int32_t *order) {
    Watch watch = {.error = &(Error){0}};
    Adjacency graph;
    int64_t visits = 0;
    CHECK(adjacency_of(a, &graph, &watch) && minimum_degree_order(&graph, order, &visits, &watch));
    adjacency_free(&graph);
    return (double)visits / (double)a->nnz;
}

// The entries of the complete lower factor in the minimum degree order. Uses up `a`.
static int64_t fill_after_ordering(Csr a) {
    Watch watch = {.error = &(Error){0}};
    Side side;
    Arrangement order = untouched(&side);
    Csr b = {0};
    Triangles t = {0};
    const EliminationRules complete = {0};
    CHECK(a.rows <= MOST_ROWS);
    order_by_degree(&a, order.source);
    check_permutation(order.source, a.rows);
    CHECK(rearranged_copy(&a, &order, &order, &b, &watch));
    CHECK(REAL_ILU.incomplete_ldl(&b, &complete, KIND_DEFINITE, &t, &watch) == ELIMINATED);
    const int64_t entries = t.lower.nnz;
    csr_free(&t.lower);
    csr_free(&t.upper);
    csr_free(&b);
    csr_free(&a);
    return entries;
}

TEST(minimum_degree_beats_a_band_and_puts_dense_rows_last) {
    const int64_t points = 3600, band = 60 * points;
    const int64_t plain = fill_after_ordering(amg_plane((AmgPlane){.size = 60, .shift = 1}));
    CHECK_THAT(plain < band / 3, "%lld entries", (long long)plain);
    const int64_t with_hubs = fill_after_ordering(amg_plane((AmgPlane){.size = 60, .shift = 1, .hubs = 2}));
    CHECK_THAT(with_hubs == plain + 2 * points + 3, "%lld entries", (long long)with_hubs);
}

TEST(minimum_degree_leaves_no_fill_in_a_tree) {
    enum { N = 200 };
    double *entries = calloc((size_t)N * N, sizeof *entries);
    CHECK(entries);
    uint64_t state = 3;
    for (int i = 0; i < N; i++) {
        const int parent = i > 0 ? (int)(test_random(&state) % i) : 0;
        entries[i * N + parent] = entries[parent * N + i] = -1;
        entries[i * N + i] = N;
    }
    CHECK(fill_after_ordering(hard_from_rows(N, entries)) == 2 * N - 1);
    free(entries);
}

TEST(minimum_degree_orders_any_pattern) {
    for (int seed = 0; seed < 60; seed++) {
        int32_t order[MOST_ROWS];
        Csr a = hard_random(1 + seed * seed / 2, 1 + seed % 9, seed);
        order_by_degree(&a, order);
        check_permutation(order, a.rows);
        csr_free(&a);
    }
}

// With no limits this graph takes over 100 visits an entry, and its factor has 27.8 million entries.
TEST(minimum_degree_is_near_linear_on_a_graph_with_hubs) {
    Watch watch = {.error = &(Error){0}};
    Csr a = amg_generated("powerlaw:16");
    int32_t *order = calloc((size_t)a.rows, sizeof *order);
    CHECK(order);
    const double visits = order_by_degree(&a, order);
    CHECK_THAT(visits < 40, "%g visits an entry", visits);
    Adjacency graph;
    EliminationTree tree;
    CHECK(adjacency_of(&a, &graph, &watch) && elimination_tree_of(&graph, order, &tree, &watch));
    CHECK_THAT(tree.entries < 29000000, "%lld entries", (long long)tree.entries);
    elimination_tree_free(&tree);
    adjacency_free(&graph);
    free(order);
    csr_free(&a);
}

// Against elimination on a dense pattern, in an order that is no postorder to begin with.
TEST(the_elimination_tree_counts_the_fill_exactly) {
    enum { N = 90 };
    for (int seed = 0; seed < 40; seed++) {
        Watch watch = {.error = &(Error){0}};
        Csr a = hard_random(1 + seed * (N - 1) / 39, 1 + seed % 3, seed);
        Side side;
        int32_t *order = untouched(&side).source, place[N];
        Adjacency graph;
        EliminationTree tree;
        CHECK(adjacency_of(&a, &graph, &watch) && elimination_tree_of(&graph, order, &tree, &watch));
        check_permutation(order, a.rows);
        bool filled[N][N] = {{false}};
        for (int32_t k = 0; k < a.rows; k++)
            place[order[k]] = k;
        for (int32_t i = 0; i < a.rows; i++)
            for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++)
                filled[place[i]][place[a.column[at]]] = filled[place[a.column[at]]][place[i]] = true;
        int64_t entries = 0, work = 0;
        for (int32_t k = 0; k < a.rows; k++) {
            int32_t count = 1, parent = -1;
            for (int32_t i = a.rows - 1; i > k; i--) {
                count += filled[i][k];
                parent = filled[i][k] ? i : parent;
                for (int32_t j = k + 1; j <= i; j++) {
                    filled[i][j] |= filled[i][k] && filled[j][k];
                    work += filled[i][k] && filled[j][k];
                }
            }
            CHECK_THAT(tree.count[k] == count && tree.parent[k] == parent, "seed %d, column %d", seed, k);
            CHECK(tree.ancestors[k] == (parent < 0 ? 0 : tree.ancestors[parent] + 1));
            entries += count;
        }
        CHECK(tree.entries == entries && tree.work == (double)work);
        elimination_tree_free(&tree);
        adjacency_free(&graph);
        csr_free(&a);
    }
}

// Returns the share of `most_cost` that a try spends.
static double share_spent(const Csr *arranged, const Analysis *analysis, int64_t most_cost,
                          Elimination wanted, int64_t *cost) {
    Watch watch = {.error = &(Error){0}};
    const EliminationRules rules = {1e-5, 0, 1e-13, INT64_MAX, INT64_MAX, most_cost, &analysis->tree, 0};
    Triangles t = {0};
    CHECK(REAL_ILU.incomplete_ldl(arranged, &rules, KIND_DEFINITE, &t, &watch) == wanted);
    csr_free(&t.lower);
    csr_free(&t.upper);
    *cost = t.cost;
    return (double)t.cost / (double)most_cost;
}

TEST(a_try_that_is_heading_past_its_cap_ends_early) {
    const char *const names[] = {"poisson2d:100", "powerlaw:12"};
    for (int k = 0; k < 2; k++) {
        Watch watch = {.error = &(Error){0}};
        Analysis analysis = {0};
        Csr a = amg_generated(names[k]), arranged = {0};
        CHECK(analyse_matrix(&analysis, &a, SHAPE_DEFINITE, &arranged, &watch));
        int64_t needed, cost;
        share_spent(&arranged, &analysis, INT64_MAX, ELIMINATED, &needed);
        share_spent(&arranged, &analysis, needed, ELIMINATED, &cost);
        const double share = share_spent(&arranged, &analysis, needed / 8, TOO_MUCH_FILL, &cost);
        CHECK_THAT(share < 0.7, "%s spends %g of its cap", names[k], share);
        analysis_free(&analysis);
        csr_free(&arranged);
        csr_free(&a);
    }
}

// An expander has no good order, and without a dominant diagonal its fill doesn't decay.
TEST_ON_CPU(ilu_caps_the_fill) {
    Probe probe = probe_open(device, hard_random(3000, 6, 1), (ProbeChoice){.create = jacobi_create});
    Watch watch = {.error = &device->error};
    Analysis analysis = {0};
    Csr arranged = {0};
    IluFactors f = {0};
    CHECK(analyse_matrix(&analysis, &probe.a, SHAPE_ANY, &arranged, &watch));
    CHECK(ilu_factorise(&arranged, &analysis, &(PreconditionerSetup){.a = probe.op}, NULL, &f, &watch));
    CHECK(f.triangles.lower.nnz + f.triangles.upper.nnz <= f.rules.most_entries);
    CHECK(f.rules.most_entries < 20 * probe.a.nnz);
    CHECK_THAT(f.rules.drop > 0.01, "the cap did not bind: %g", f.rules.drop);
    ilu_factors_free(&f);
    analysis_free(&analysis);
    csr_free(&arranged);
    probe_close(&probe);
}
