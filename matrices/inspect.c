#include "matrices/inspect.h"

#include "matrices/inspect_loops.h"

static int32_t row_or_none(int64_t first) {
    return first == INT64_MAX ? -1 : (int32_t)first;
}

static CsrFacts facts_from(const Csr *a, const RowTotals *totals, bool mirrored) {
    CsrFacts facts = {
        .symmetric = a->rows == a->columns && !totals->inexact,
        .nearly_symmetric = a->rows == a->columns && totals->first_unequal == INT64_MAX,
        .unequal_row = totals->unequal_row,
        .unequal_column = totals->unequal_column,
        .unequal_value = totals->unequal_value,
        .unequal_mirror = totals->unequal_mirror,
        .positive_diagonals = (int32_t)totals->positive,
        .negative_diagonals = (int32_t)totals->negative,
        .zero_diagonals = (int32_t)(min64(a->rows, a->columns) - totals->positive - totals->negative),
        .first_zero_diagonal = row_or_none(totals->first_zero_diagonal),
        .dominant_rows = (int32_t)totals->dominant,
        .empty_rows = (int32_t)totals->empty,
        .first_empty_row = row_or_none(totals->first_empty),
        .balanced_rows = (int32_t)totals->balanced,
        .zero_sum_rows = (int32_t)totals->zero_sum,
        .longest_row = totals->longest,
        .longest_column = mirrored ? totals->longest : totals->longest_column,
        .boundary_rows = (int32_t)totals->boundary,
        .positive_isolated = (int32_t)totals->positive_isolated,
        .negative_isolated = (int32_t)totals->negative_isolated,
        .isolated_rows_are_read = totals->isolated_read && totals->first_unequal == INT64_MAX,
    };
    memcpy(&facts.largest_magnitude, &totals->largest_bits, sizeof facts.largest_magnitude);
    if (facts.largest_magnitude > 0)
        memcpy(&facts.smallest_row, &totals->smallest_bits, sizeof facts.smallest_row);
    return facts;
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
    if (!proved) {
        work.both_ways = true;
        inspect_mirrors(device, turns, work);
        inspect_first_unequal(device, 1, work);
    }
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
static void find_penalised_rows(Device *device, Inspection work, RowTotals *totals) {
    inspect_scales(device, divide_up(work.matrix.rows, GROUP_ROWS), work);
    if (!device_download(device, totals, work.totals, sizeof *totals) || totals->in_gap ||
        2 * totals->top > work.matrix.rows)
        return;
    inspect_resistance(device, work.matrix.rows, work);
    if (!device_download(device, totals, work.totals, sizeof *totals) ||
        3 * totals->top_resisting < totals->top)
        return;
    inspect_mark_penalties(device, work.matrix.rows, work);
    device_download(device, totals, work.totals, sizeof *totals);
}

bool csr_inspect_rows(Device *device, const Csr *a, CsrFacts *facts, RowFacts *rows) {
    RowTotals totals = {.smallest_bits = INT64_MAX,
                        .first_zero_diagonal = INT64_MAX,
                        .first_empty = INT64_MAX,
                        .first_unequal = INT64_MAX,
                        .unequal_row = -1,
                        .unequal_column = -1};
    const int64_t spans = a->nnz / SPAN_ENTRIES;
    Inspection work = {.matrix = *a, .per_turn = entries_per_turn(device)};
    work.spans = device_alloc(device, spans, sizeof *work.spans);
    work.row_largest = device_alloc(device, a->rows, sizeof *work.row_largest);
    work.row_traits = device_alloc(device, a->rows, sizeof *work.row_traits);
    work.totals = device_uploaded(device, &totals, 1, sizeof totals);

    inspect_spans(device, spans, work);
    inspect_rows(device, a->rows, work);
    inspect_totals(device, divide_up(a->rows, GROUP_ROWS), work);
    const bool mirrored = a->rows == a->columns && compare_mirrors(device, work);
    if (!mirrored)
        measure_columns(device, work);
    device_download(device, &totals, work.totals, sizeof totals);
    const CsrFacts so_far = facts_from(a, &totals, mirrored);
    if (rows_differ_widely(&so_far))
        find_penalised_rows(device, work, &totals);
    if (device_ok(device))
        *facts = facts_from(a, &totals, mirrored);

    *rows = (RowFacts){work.row_traits, work.row_largest};
    device_free_each(device, work.spans, work.totals);
    return device_ok(device);
}

bool csr_inspect(Device *device, const Csr *a, CsrFacts *facts) {
    RowFacts rows;
    csr_inspect_rows(device, a, facts, &rows);
    device_free_each(device, rows.traits, rows.largest);
    return device_ok(device);
}

CsrFacts facts_without_isolated_rows(const CsrFacts *facts) {
    CsrFacts rest = *facts;
    const int32_t isolated = facts->positive_isolated + facts->negative_isolated;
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
