// Finds rows and entries in CSR, on either device.
#pragma once

#include "matrices/csr.h"

PORTABLE int64_t length_of_row(const Csr *a, int64_t row) {
    return a->row_start[row + 1] - a->row_start[row];
}

// The row that holds `entry`.
PORTABLE int32_t row_holding(const int64_t *row_start, int32_t rows, int64_t entry) {
    int32_t low = 0, high = rows;
    while (high - low > 1) {
        const int32_t middle = low + (high - low) / 2;
        if (row_start[middle] <= entry)
            low = middle;
        else
            high = middle;
    }
    return low;
}

// The row's last entry that is not beyond `column`, or else the row's start. The search has no branch to
// mispredict.
PORTABLE int64_t entry_up_to(const Csr *a, int64_t row, int64_t column) {
    int64_t at = a->row_start[row];
    for (int64_t count = a->row_start[row + 1] - at; count > 1; count -= count / 2)
        at += a->column[at + count / 2] <= column ? count / 2 : 0;
    return at;
}

// Where the row's entries from `column` on begin.
PORTABLE int64_t entries_from(const Csr *a, int64_t row, int64_t column) {
    const int64_t at = entry_up_to(a, row, column);
    return at + (at < a->row_start[row + 1] && a->column[at] < column);
}

// The entry's place, or -1.
PORTABLE int64_t find_entry(const Csr *a, int64_t row, int64_t column) {
    const int64_t at = entry_up_to(a, row, column);
    return at < a->row_start[row + 1] && a->column[at] == column ? at : -1;
}

// Both give 0 for an absent entry. The first is for a real matrix.
PORTABLE double entry_at(const Csr *a, int64_t row, int64_t column) {
    const int64_t at = find_entry(a, row, column);
    return at < 0 ? 0 : a->value[at];
}

PORTABLE Complex scalar_at(const Csr *a, int64_t row, int64_t column) {
    const int64_t at = find_entry(a, row, column);
    return at < 0 ? complex_of(0, 0) : csr_value(a, at);
}
