#include "matrices/inspect.h"

#include "matrices/inspect_loops.h"
#include "matrices/mirror_rows.h"

static int64_t row_or_none(int64_t first) {
    return first == INT64_MAX ? -1 : first;
}

static CsrFacts facts_from(int64_t columns, const RowTotals *totals, bool mirrored) {
    CsrFacts facts = {
        .rows = totals->rows,
        .nnz = totals->nnz,
        .has_imaginary_parts = totals->imaginary != 0,
        .symmetric = totals->rows == columns && !totals->inexact,
        .nearly_symmetric = totals->rows == columns && totals->first_unequal == INT64_MAX,
        .unequal_row = totals->unequal_row,
        .unequal_column = totals->unequal_column,
        .unequal_value = {totals->unequal_value[0], totals->unequal_value[1]},
        .unequal_mirror = {totals->unequal_mirror[0], totals->unequal_mirror[1]},
        .positive_diagonals = totals->positive,
        .negative_diagonals = totals->negative,
        .zero_diagonals = min64(totals->rows, columns) - totals->positive - totals->negative,
        .first_zero_diagonal = row_or_none(totals->first_zero_diagonal),
        .dominant_rows = totals->dominant,
        .empty_rows = totals->empty,
        .first_empty_row = row_or_none(totals->first_empty),
        .balanced_rows = totals->balanced,
        .zero_sum_rows = totals->zero_sum,
        .longest_row = totals->longest,
        .longest_column = mirrored ? totals->longest : totals->longest_column,
        .boundary_rows = totals->boundary,
        .positive_isolated = totals->positive_isolated,
        .negative_isolated = totals->negative_isolated,
        .isolated_rows_are_read = totals->isolated_read && totals->first_unequal == INT64_MAX,
    };
    memcpy(&facts.largest_magnitude, &totals->largest_bits, sizeof facts.largest_magnitude);
    if (facts.largest_magnitude > 0)
        memcpy(&facts.smallest_row, &totals->smallest_bits, sizeof facts.smallest_row);
    return facts;
}

#define MEMBERS(first, next) (int)((offsetof(RowTotals, next) - offsetof(RowTotals, first)) / sizeof(int64_t))

static int64_t global_or_none(const Halo *halo, int64_t row) {
    return row == INT64_MAX ? row : halo_callers_number(halo, (int32_t)row);
}

static void combine_over_ranks(const Halo *halo, RowTotals *totals) {
    Ranks *ranks = halo->device->ranks;
    Error *error = &halo->device->error;
    totals->first_zero_diagonal = global_or_none(halo, totals->first_zero_diagonal);
    totals->first_empty = global_or_none(halo, totals->first_empty);
    ranks_reduce(ranks, error, &totals->rows, MEMBERS(rows, longest), ITEM_INT64, REDUCE_SUM);
    ranks_reduce(ranks, error, &totals->longest, MEMBERS(longest, smallest_bits), ITEM_INT64, REDUCE_MAX);
    ranks_reduce(ranks, error, &totals->smallest_bits, MEMBERS(smallest_bits, first_unequal), ITEM_INT64,
                 REDUCE_MIN);
    const bool unequal = totals->first_unequal != INT64_MAX;
    if (unequal) {
        totals->unequal_row = global_or_none(halo, totals->unequal_row);
        totals->unequal_column = global_or_none(halo, totals->unequal_column);
    }
    const int64_t own = unequal ? totals->unequal_row : INT64_MAX, first = ranks_least(ranks, error, own);
    if (first < INT64_MAX)
        ranks_broadcast(ranks, error, (int)ranks_most(ranks, error, own == first ? own_rank(ranks) : 0),
                        &totals->first_unequal, sizeof *totals - offsetof(RowTotals, first_unequal));
}

// Those of the whole matrix.
static bool fetch_totals(Device *device, const Halo *halo, const Inspection *work, RowTotals *totals) {
    if (device_download(device, totals, work->totals, sizeof *totals) && halo)
        combine_over_ranks(halo, totals);
    return device_ok(device);
}

static void compare_every_entry(Device *device, Inspection work) {
    work.both_ways = true;
    inspect_mirrors(device, divide_up(work.matrix.nnz, work.per_turn), work);
    inspect_first_unequal(device, 1, work);
}

static void compare_across_ranks(Device *device, const Halo *halo, Inspection work) {
    work.balance = device_zeroed(device, BALANCE_SLOTS, sizeof *work.balance);
    if (fetch_mirror_rows(device, &work.matrix, halo, &work.mirror_rows) &&
        halo_share(halo, work.row_largest, sizeof *work.row_largest) && halo_share(halo, work.row_traits, 1))
        compare_every_entry(device, work);
    csr_device_free(device, &work.mirror_rows);
    device_free(device, work.balance);
}

// Comparing one entry of each pair proves a matrix symmetric, in its pattern too, if that leaves no entry
// unpaired. Returns whether it does. Otherwise the first difference may be among those passed over.
static bool compare_mirrors(Device *device, Inspection work) {
    const int64_t turns = divide_up(work.matrix.nnz, work.per_turn), slots = min64(turns, BALANCE_SLOTS);
    work.balance = device_zeroed(device, slots, sizeof *work.balance);
    inspect_mirrors(device, turns, work);
    inspect_balance(device, slots, work);
    RowTotals totals;
    const bool proved = device_download(device, &totals, work.totals, sizeof totals) && !totals.unpaired &&
                        totals.first_unequal == INT64_MAX;
    if (!proved)
        compare_every_entry(device, work);
    device_free(device, work.balance);
    return proved;
}

static void measure_columns(Device *device, Inspection work) {
    work.column_length = device_zeroed(device, work.matrix.columns, sizeof *work.column_length);
    inspect_count_columns(device, work.matrix.nnz, work);
    inspect_longest_column(device, divide_up(work.matrix.columns, GROUP_ROWS), work);
    device_free(device, work.column_length);
}

// A boundary is the smaller part of a mesh.
static void find_penalised_rows(Device *device, const Halo *halo, Inspection work, RowTotals *totals) {
    device_upload(device, &work.totals->largest_bits, &totals->largest_bits, sizeof totals->largest_bits);
    inspect_scales(device, divide_up(work.matrix.rows, GROUP_ROWS), work);
    if (!fetch_totals(device, halo, &work, totals) || totals->in_gap || 2 * totals->top > totals->rows)
        return;
    inspect_resistance(device, work.matrix.rows, work);
    if (!fetch_totals(device, halo, &work, totals) || 3 * totals->top_resisting < totals->top)
        return;
    inspect_mark_penalties(device, work.matrix.rows, work);
    fetch_totals(device, halo, &work, totals);
}

static bool inspect_against_transpose(Device *device, const Csr *a, const Halo *halo, bool unconjugated,
                                      CsrFacts *facts, RowFacts *rows) {
    RowTotals totals = {.rows = a->rows,
                        .nnz = a->nnz,
                        .smallest_bits = INT64_MAX,
                        .first_zero_diagonal = INT64_MAX,
                        .first_empty = INT64_MAX,
                        .first_unequal = INT64_MAX,
                        .unequal_row = -1,
                        .unequal_column = -1};
    const int64_t spans = a->nnz / SPAN_ENTRIES, known_rows = halo ? a->columns : a->rows;
    const int64_t columns = halo ? halo_global_count(halo) : a->columns;
    Inspection work = {.matrix = *a, .per_turn = entries_per_turn(device), .unconjugated = unconjugated};
    work.spans = device_alloc(device, spans, sizeof *work.spans);
    work.row_largest = device_alloc(device, known_rows, sizeof *work.row_largest);
    work.row_traits = device_alloc(device, known_rows, sizeof *work.row_traits);
    work.totals = device_uploaded(device, &totals, 1, sizeof totals);

    inspect_spans(device, spans, work);
    inspect_rows(device, a->rows, work);
    inspect_totals(device, divide_up(a->rows, GROUP_ROWS), work);
    if (halo)
        compare_across_ranks(device, halo, work);
    const bool mirrored = !halo && a->rows == a->columns && compare_mirrors(device, work);
    if (!mirrored)
        measure_columns(device, work);
    fetch_totals(device, halo, &work, &totals);
    const CsrFacts so_far = facts_from(columns, &totals, mirrored);
    if (device_ok(device) && rows_differ_widely(&so_far))
        find_penalised_rows(device, halo, work, &totals);
    if (device_ok(device)) {
        *facts = facts_from(columns, &totals, mirrored);
        facts->is_complex = a->is_complex;
        facts->unconjugated = unconjugated;
    }

    if (rows)
        *rows = (RowFacts){work.row_traits, work.row_largest};
    else
        device_free_each(device, work.row_traits, work.row_largest);
    device_free_each(device, work.spans, work.totals);
    return device_ok(device);
}

static int degree_of_symmetry(const CsrFacts *facts) {
    return facts->symmetric + facts->nearly_symmetric;
}

// A lightly damped complex symmetric matrix is nearly Hermitian too, so the closer of the two counts.
bool csr_inspect_rows(Device *device, const Csr *a, const Halo *halo, CsrFacts *facts, RowFacts *rows) {
    CsrFacts plain;
    if (!inspect_against_transpose(device, a, halo, false, facts, rows) || !a->is_complex ||
        facts->symmetric || !inspect_against_transpose(device, a, halo, true, &plain, NULL))
        return device_ok(device);
    if (degree_of_symmetry(&plain) > degree_of_symmetry(facts))
        *facts = plain;
    facts->plain_row = plain.unequal_row;
    facts->plain_column = plain.unequal_column;
    return device_ok(device);
}

bool csr_inspect(Device *device, const Csr *a, CsrFacts *facts) {
    return csr_inspect_rows(device, a, NULL, facts, NULL);
}

// The facts that count once the isolated rows are settled.
static CsrFacts facts_without_isolated_rows(const CsrFacts *facts) {
    CsrFacts rest = *facts;
    const int64_t isolated = facts->positive_isolated + facts->negative_isolated;
    rest.positive_diagonals -= facts->positive_isolated;
    rest.negative_diagonals -= facts->negative_isolated;
    *(diagonal_is_mostly_negative(&rest) ? &rest.negative_diagonals : &rest.positive_diagonals) += isolated;
    return rest;
}

bool isolated_rows_spoil_symmetry(const CsrFacts *facts) {
    const CsrFacts rest = facts_without_isolated_rows(facts);
    const bool all_isolated = facts->positive_diagonals + facts->negative_diagonals ==
                              facts->positive_isolated + facts->negative_isolated;
    return facts->nearly_symmetric &&
           (facts->isolated_rows_are_read ||
            (!all_isolated && diagonal_is_one_signed(&rest) && !diagonal_is_one_signed(facts)));
}

CsrFacts facts_for_methods(const CsrFacts *facts, bool settled) {
    CsrFacts met = settled ? facts_without_isolated_rows(facts) : *facts;
    met.nearly_symmetric &= settled || !facts->isolated_rows_are_read;
    return met;
}
