// The steps of the incomplete factorisation, on the host.
#include <math.h>
#include <stdlib.h>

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
        Error error = {0};
        Side row_side, column_side;
        Arrangement rows = untouched(&row_side), columns = untouched(&column_side);
        Csr a = hard_scrambled(hard_random(10 + 20 * seed, 2 + seed % 6, seed), 8, seed), b = {0};
        CHECK(match_large_entries(&a, &rows, &columns, &error));
        check_permutation(columns.source, a.rows);
        CHECK(rearranged_copy(&a, &rows, &columns, &b, &error));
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
    Error error = {0};
    Side row_side, column_side;
    Arrangement rows = untouched(&row_side), columns = untouched(&column_side);
    Csr a = hard_whirl(20, 100);
    CHECK(match_large_entries(&a, &rows, &columns, &error));
    for (int32_t i = 0; i < a.rows; i++)
        CHECK(columns.source[i] == i);
    csr_free(&a);
}

// The entries of the complete lower factor in the minimum degree order. Uses up `a`.
static int64_t fill_after_ordering(Csr a) {
    Error error = {0};
    Side side;
    Arrangement order = untouched(&side);
    Csr b = {0};
    Triangles t = {0};
    const EliminationRules complete = {.most_entries = INT64_MAX, .most_work = INT64_MAX};
    CHECK(a.rows <= MOST_ROWS && minimum_degree_order(&a, order.source, &error));
    check_permutation(order.source, a.rows);
    CHECK(rearranged_copy(&a, &order, &order, &b, &error));
    CHECK(incomplete_ldl(&b, &complete, true, &t, &error) == ELIMINATED);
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
        Error error = {0};
        int32_t order[MOST_ROWS];
        Csr a = hard_random(1 + seed * seed / 2, 1 + seed % 9, seed);
        CHECK(minimum_degree_order(&a, order, &error));
        check_permutation(order, a.rows);
        csr_free(&a);
    }
}

// An expander has no good order, and without a dominant diagonal its fill doesn't decay.
TEST_ON_CPU(ilu_caps_the_fill) {
    Probe probe = probe_open(device, hard_random(3000, 6, 1), (ProbeChoice){.create = jacobi_create});
    IluFactors f = {0};
    CHECK(ilu_factorise(&probe.a, &(PreconditionerSetup){.a = probe.op, .facts = &probe.facts}, &f,
                        &device->error));
    CHECK(f.triangles.lower.nnz + f.triangles.upper.nnz <= f.rules.most_entries);
    CHECK(f.rules.most_entries < 20 * probe.a.nnz);
    CHECK_THAT(f.rules.drop > 0.01, "the cap did not bind: %g", f.rules.drop);
    ilu_factors_free(&f);
    probe_close(&probe);
}
