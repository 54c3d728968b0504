#pragma once

#include <math.h>
#include <string.h>

#include "matrices/entries.h"
#include "matrices/inspect.h"

// What assembling an entry from a few thousand terms can lose, relative to the terms.
#define INSPECT_ROUNDING 1e-12

enum { SPAN_ENTRIES = 256, GROUP_ROWS = 256, BALANCE_SLOTS = 4096 };

// A balanced row's sum is under this share of its diagonal. One that sums to zero keeps at most the second
// share of its magnitudes, which is what adding them up can lose.
#define BALANCE 0.1
#define ZERO_SUM 1e-14

typedef struct {
    double sum, largest, signed_sum[2]; // the last by parts
    bool imaginary;                     // an entry isn't real
} Magnitudes;

// Each `first` is INT64_MAX where there is none. Ranks combine each group of members in one way.
typedef struct {
    int64_t rows, nnz, positive, negative, dominant, empty;
    int64_t boundary, positive_isolated, negative_isolated, balanced, zero_sum;
    int64_t top, top_resisting, in_gap; // rows, by their size beside the largest entry
    int64_t inexact, isolated_read;     // not 0 where such a pair exists
    int64_t imaginary;                  // or an entry that isn't real
    int64_t longest_column;             // over several ranks, a bound

    int64_t longest, largest_bits; // magnitudes and their bits sort alike

    int64_t smallest_bits, first_zero_diagonal, first_empty;

    int64_t first_unequal;
    int64_t unpaired; // entries whose mirror image isn't stored
    int64_t unequal_row, unequal_column;
    double unequal_value[2], unequal_mirror[2];
} RowTotals;

typedef struct {
    Csr matrix;
    Csr mirror_rows;   // of the ghosts, where the matrix is one rank's rows
    Magnitudes *spans; // of each aligned run of SPAN_ENTRIES that lies within one row
    double *row_largest;
    uint8_t *row_traits;
    RowTotals *totals;
    int64_t *balance; // shares of `unpaired`, which spread the atomics
    int32_t *column_length;
    int64_t per_turn;
    bool both_ways; // compare every entry, and not only one of each pair
    bool unconjugated;
} Inspection;

LOOP_FUNCTION void add_magnitudes(Magnitudes *total, Magnitudes part) {
    total->sum += part.sum;
    total->largest = part.largest > total->largest ? part.largest : total->largest;
    total->signed_sum[0] += part.signed_sum[0];
    total->signed_sum[1] += part.signed_sum[1];
    total->imaginary |= part.imaginary;
}

LOOP_FUNCTION Magnitudes magnitudes_of_entry(Complex value) {
    const double size = magnitude_of(value);
    const Magnitudes entry = {
        size, size, {real_part(value), imaginary_part(value)}, imaginary_part(value) != 0};
    return entry;
}

LOOP_FUNCTION void add_entry_magnitudes(Magnitudes *total, const Csr *matrix, int64_t begin, int64_t end) {
    if (matrix->is_complex)
        for (int64_t k = begin; k < end; k++)
            add_magnitudes(total, magnitudes_of_entry(csr_value(matrix, k)));
    else // with a constant for the compiler to fold
        for (int64_t k = begin; k < end; k++)
            add_magnitudes(total, magnitudes_of_entry(complex_of(matrix->value[k], -0.0)));
}

LOOP(inspect_spans, Inspection) {
    const int64_t begin = i * SPAN_ENTRIES, end = begin + SPAN_ENTRIES;
    if (a.matrix.row_start[row_holding(a.matrix.row_start, a.matrix.rows, begin) + 1] < end)
        return;
    Magnitudes total = {0, 0, {0, 0}, false};
    add_entry_magnitudes(&total, &a.matrix, begin, end);
    a.spans[i] = total;
}

LOOP_FUNCTION double signed_magnitude_of(Complex value) {
    return copysign(magnitude_of(value), real_part(value) != 0 ? real_part(value) : imaginary_part(value));
}

LOOP_FUNCTION void raise_flag(int64_t *flag) {
    if (!first_so_far(flag))
        atomic_max64(flag, 1);
}

LOOP(inspect_rows, Inspection) {
    const int64_t begin = a.matrix.row_start[i], end = a.matrix.row_start[i + 1];
    int64_t k = min64(divide_up(begin, SPAN_ENTRIES) * SPAN_ENTRIES, end);
    Magnitudes total = {0, 0, {0, 0}, false};
    add_entry_magnitudes(&total, &a.matrix, begin, k);
    for (; k + SPAN_ENTRIES <= end; k += SPAN_ENTRIES)
        add_magnitudes(&total, a.spans[k / SPAN_ENTRIES]);
    add_entry_magnitudes(&total, &a.matrix, k, end);

    const double diagonal = signed_magnitude_of(scalar_at(&a.matrix, i, i));
    const double row_sum = magnitude_of(complex_of(total.signed_sum[0], total.signed_sum[1]));
    const bool dominant = fabs(diagonal) >= total.sum * (0.5 - INSPECT_ROUNDING);
    a.row_largest[i] = total.largest;
    if (total.imaginary)
        raise_flag(&a.totals->imaginary);
    const bool boundary = diagonal != 0 && total.sum - fabs(diagonal) <= BOUNDARY_COUPLING * fabs(diagonal);
    bool isolated = boundary && total.sum == fabs(diagonal);
    for (k = begin; k < end && isolated; k++)
        isolated = csr_value(&a.matrix, k) == 0 || a.matrix.column[k] == i;
    const bool balanced = row_sum < BALANCE * fabs(diagonal);
    const bool zero_sum = row_sum <= ZERO_SUM * total.sum;
    a.row_traits[i] = (uint8_t)((diagonal > 0 ? ROW_POSITIVE : 0) | (diagonal < 0 ? ROW_NEGATIVE : 0) |
                                (dominant ? ROW_DOMINANT : 0) | (total.largest == 0 ? ROW_EMPTY : 0) |
                                (boundary ? ROW_BOUNDARY : 0) | (isolated ? ROW_ISOLATED : 0) |
                                (balanced ? ROW_BALANCED : 0) | (zero_sum ? ROW_ZERO_SUM : 0));
}

LOOP(inspect_totals, Inspection) {
    int64_t positive = 0, negative = 0, dominant = 0, empty = 0, longest = 0, largest_bits = 0;
    int64_t boundary = 0, positive_isolated = 0, negative_isolated = 0, smallest_bits = INT64_MAX;
    int64_t first_zero_diagonal = INT64_MAX, first_empty = INT64_MAX, balanced = 0, zero_sum = 0;
    for (int64_t row = i * GROUP_ROWS; row < min64((i + 1) * GROUP_ROWS, a.matrix.rows); row++) {
        const int traits = a.row_traits[row];
        const double largest = a.row_largest[row];
        int64_t bits;
        memcpy(&bits, &largest, sizeof bits);
        positive += (traits & ROW_POSITIVE) != 0;
        negative += (traits & ROW_NEGATIVE) != 0;
        dominant += (traits & ROW_DOMINANT) != 0;
        empty += largest == 0;
        balanced += (traits & ROW_BALANCED) != 0;
        zero_sum += (traits & ROW_ZERO_SUM) != 0;
        boundary += (traits & ROW_BOUNDARY) != 0;
        positive_isolated += traits & ROW_ISOLATED && traits & ROW_POSITIVE;
        negative_isolated += traits & ROW_ISOLATED && traits & ROW_NEGATIVE;
        smallest_bits = largest > 0 ? min64(smallest_bits, bits) : smallest_bits;
        longest = max64(longest, length_of_row(&a.matrix, row));
        largest_bits = max64(largest_bits, bits);
        if (!(traits & (ROW_POSITIVE | ROW_NEGATIVE)) && row < a.matrix.columns)
            first_zero_diagonal = min64(first_zero_diagonal, row);
        if (largest == 0)
            first_empty = min64(first_empty, row);
    }
    atomic_add64(&a.totals->positive, positive);
    atomic_add64(&a.totals->negative, negative);
    atomic_add64(&a.totals->dominant, dominant);
    atomic_add64(&a.totals->empty, empty);
    atomic_add64(&a.totals->balanced, balanced);
    atomic_add64(&a.totals->zero_sum, zero_sum);
    if (boundary) {
        atomic_add64(&a.totals->boundary, boundary);
        atomic_add64(&a.totals->positive_isolated, positive_isolated);
        atomic_add64(&a.totals->negative_isolated, negative_isolated);
    }
    note_first(&a.totals->smallest_bits, smallest_bits);
    atomic_max64(&a.totals->longest, longest);
    atomic_max64(&a.totals->largest_bits, largest_bits);
    note_first(&a.totals->first_zero_diagonal, first_zero_diagonal);
    note_first(&a.totals->first_empty, first_empty);
}

LOOP_FUNCTION double share_of_largest(const Inspection *a, int64_t row) {
    double largest;
    memcpy(&largest, &a->totals->largest_bits, sizeof largest);
    return a->row_largest[row] / largest;
}

LOOP(inspect_scales, Inspection) {
    int64_t top = 0, in_gap = 0;
    for (int64_t row = i * GROUP_ROWS; row < min64((i + 1) * GROUP_ROWS, a.matrix.rows); row++) {
        const double share = share_of_largest(&a, row);
        top += share > PENALTY_SPREAD;
        in_gap += share > PENALTY_GAP && share <= PENALTY_SPREAD;
    }
    atomic_add64(&a.totals->top, top);
    atomic_add64(&a.totals->in_gap, in_gap);
}

// A penalty resists a constant, which a stiff material doesn't.
LOOP(inspect_resistance, Inspection) {
    if (share_of_largest(&a, i) <= PENALTY_SPREAD)
        return;
    Complex sum = 0;
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++)
        sum += csr_value(&a.matrix, k);
    if (magnitude_of(sum) > a.row_largest[i] / 2)
        atomic_add64(&a.totals->top_resisting, 1);
}

LOOP(inspect_mark_penalties, Inspection) {
    const int traits = a.row_traits[i];
    if (share_of_largest(&a, i) <= PENALTY_SPREAD || traits & ROW_BOUNDARY ||
        !(traits & (ROW_POSITIVE | ROW_NEGATIVE)))
        return;
    a.row_traits[i] = (uint8_t)(traits | ROW_BOUNDARY);
    atomic_add64(&a.totals->boundary, 1);
}

// An entry is judged against its two rows and not against itself, since a tiny one is often all that is left
// of terms that cancelled. The geometric mean bounds such terms in any matrix that is a sum of squares.
// Lesser differences are only noted.
LOOP_FUNCTION bool differs(const Inspection *a, int32_t row, int32_t other, Complex value, Complex mirror) {
    mirror = a->unconjugated ? mirror : conjugate(mirror);
    if (value == mirror || magnitude_of(value - mirror) <=
                               INSPECT_ROUNDING * sqrt(a->row_largest[row]) * sqrt(a->row_largest[other]))
        return false;
    raise_flag(&a->totals->inexact);
    if (nearly_equal(value, mirror, fmin(a->row_largest[row], a->row_largest[other])))
        return false;
    const bool isolated = (a->row_traits[row] | a->row_traits[other]) & ROW_ISOLATED;
    if (isolated)
        raise_flag(&a->totals->isolated_read);
    return !isolated;
}

// Of a pair, the entry in the longer row compares, since it has less to search.
LOOP_FUNCTION bool leads_pair(const Csr *matrix, int32_t row, int32_t other) {
    return 2 * length_of_row(matrix, row) + (row > other) > 2 * length_of_row(matrix, other);
}

// Returns whether it is stored.
LOOP_FUNCTION bool find_mirror(const Inspection *a, int32_t row, int32_t other, Complex *value) {
    const bool is_ghost = other >= a->matrix.rows;
    const int64_t place = is_ghost ? find_entry(&a->mirror_rows, other - a->matrix.rows, row)
                                   : find_entry(&a->matrix, other, row);
    *value = place < 0  ? complex_of(0, 0)
             : is_ghost ? csr_value(&a->mirror_rows, place)
                        : csr_value(&a->matrix, place);
    return place >= 0;
}

LOOP(inspect_mirrors, Inspection) {
    const int64_t begin = i * a.per_turn, end = min64(begin + a.per_turn, a.matrix.nnz);
    if (begin > first_so_far(&a.totals->first_unequal))
        return;
    int32_t row = row_holding(a.matrix.row_start, a.matrix.rows, begin);
    int64_t unpaired = 0;
    for (int64_t k = begin; k < end; k++) {
        while (a.matrix.row_start[row + 1] <= k)
            row++;
        const int32_t other = a.matrix.column[k];
        if (other != row && !a.both_ways && !leads_pair(&a.matrix, row, other)) {
            unpaired++;
            continue;
        }
        const Complex value = csr_value(&a.matrix, k);
        Complex mirror = value;
        if (other != row)
            unpaired += find_mirror(&a, row, other, &mirror) ? -1 : 1; // a mirror image counted itself above
        if (differs(&a, row, other, value, mirror))
            note_first(&a.totals->first_unequal, k);
    }
    if (unpaired)
        atomic_add64(a.balance + i % BALANCE_SLOTS, unpaired);
}

LOOP(inspect_balance, Inspection) {
    if (a.balance[i])
        atomic_add64(&a.totals->unpaired, a.balance[i]);
}

LOOP(inspect_count_columns, Inspection) {
    atomic_add32(a.column_length + a.matrix.column[i], 1);
}

LOOP(inspect_longest_column, Inspection) {
    int64_t longest = 0;
    for (int64_t column = i * GROUP_ROWS; column < min64((i + 1) * GROUP_ROWS, a.matrix.columns); column++)
        longest = max64(longest, a.column_length[column]);
    atomic_max64(&a.totals->longest_column, longest);
}

// Has one turn.
LOOP(inspect_first_unequal, Inspection) {
    RowTotals *totals = a.totals + i;
    if (totals->first_unequal == INT64_MAX)
        return;
    totals->unequal_row = row_holding(a.matrix.row_start, a.matrix.rows, totals->first_unequal);
    totals->unequal_column = a.matrix.column[totals->first_unequal];
    const Complex value = csr_value(&a.matrix, totals->first_unequal);
    Complex mirror;
    find_mirror(&a, (int32_t)totals->unequal_row, (int32_t)totals->unequal_column, &mirror);
    totals->unequal_value[0] = real_part(value);
    totals->unequal_value[1] = imaginary_part(value);
    totals->unequal_mirror[0] = real_part(mirror);
    totals->unequal_mirror[1] = imaginary_part(mirror);
}
