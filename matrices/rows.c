#include "matrices/rows.h"

#include "matrices/team.h"
#include "matrices/values.h"
#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

enum { GRAIN = 1 << 16, MAX_PARTS = 256, INSERTION_LENGTH = 32, MERGED = -1 };

int64_t offsets_from_lengths(int64_t *row_start, int32_t rows, int threads) {
    int parts = (int)min64(team_size(threads, rows, GRAIN), MAX_PARTS);
    int64_t before[MAX_PARTS + 1] = {0};
#pragma omp parallel for num_threads(threads_granted(parts, rows))
    for (int part = 0; part < parts; part++) {
        int64_t sum = 0, end = share_start(rows, part + 1, parts);
        for (int64_t i = share_start(rows, part, parts); i < end; i++)
            sum += row_start[i + 1];
        before[part + 1] = sum;
    }
    for (int part = 0; part < parts; part++)
        before[part + 1] += before[part];
#pragma omp parallel for num_threads(threads_granted(parts, rows))
    for (int part = 0; part < parts; part++) {
        int64_t sum = before[part], end = share_start(rows, part + 1, parts);
        for (int64_t i = share_start(rows, part, parts); i < end; i++)
            row_start[i + 1] = sum += row_start[i + 1];
    }
    row_start[0] = 0;
    return before[parts];
}

// An entry and a row each count as one unit of work.
int32_t balanced_row(const Csr *a, int64_t part, int64_t parts) {
    const int64_t work = share_start(a->nnz + a->rows, part, parts);
    int32_t low = 0, high = a->rows;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (a->row_start[middle] + middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    int32_t *column;
    double *value;
    bool is_complex;
} Entries;

static inline Entries skip_entries(Entries row, int64_t k) {
    return (Entries){row.column + k, row.value + k * value_parts(row.is_complex), row.is_complex};
}

static inline void copy_entry(Entries to, int64_t k, Entries from, int64_t j) {
    to.column[k] = from.column[j];
    set_value(to.value, to.is_complex, k, get_value(from.value, to.is_complex, j));
}

static void copy_entries(Entries to, Entries from, int64_t count) {
    memcpy(to.column, from.column, (size_t)count * sizeof *to.column);
    memcpy(to.value, from.value, (size_t)count * value_bytes(to.is_complex));
}

static Entries entries_of_row(const Csr *a, int32_t i) {
    return skip_entries((Entries){a->column, a->value, a->is_complex}, a->row_start[i]);
}

static void insertion_sort(Entries row, int64_t length) {
    for (int64_t k = 1; k < length; k++) {
        const int32_t column = row.column[k];
        const Complex value = get_value(row.value, row.is_complex, k);
        int64_t to = k;
        for (; to > 0 && row.column[to - 1] > column; to--)
            copy_entry(row, to, row, to - 1);
        row.column[to] = column;
        set_value(row.value, row.is_complex, to, value);
    }
}

// Stable. `spare` holds half the row.
static void merge_sort(Entries row, int64_t length, Entries spare) { // NOLINT(misc-no-recursion)
    if (length <= INSERTION_LENGTH) {
        insertion_sort(row, length);
        return;
    }
    int64_t half = length / 2;
    merge_sort(row, half, spare);
    merge_sort(skip_entries(row, half), length - half, spare);
    copy_entries(spare, row, half);
    for (int64_t left = 0, right = half, to = 0; left < half; to++) {
        if (right < length && row.column[right] < spare.column[left])
            copy_entry(row, to, row, right++);
        else
            copy_entry(row, to, spare, left++);
    }
}

static bool increases(const int32_t *column, int64_t length) {
    int disorder = 0;
    for (int64_t k = 1; k < length; k++)
        disorder |= column[k] <= column[k - 1];
    return !disorder;
}

// Sums equal columns of a sorted row, and marks the slots left over at its end. Returns their number.
static int64_t merge_duplicates(Entries row, int64_t length) {
    int64_t last = 0;
    for (int64_t k = 1; k < length; k++) {
        if (row.column[k] == row.column[last])
            set_value(row.value, row.is_complex, last,
                      get_value(row.value, row.is_complex, last) + get_value(row.value, row.is_complex, k));
        else
            copy_entry(row, ++last, row, k);
    }
    for (int64_t k = last + 1; k < length; k++)
        row.column[k] = MERGED;
    return length - last - 1;
}

// Returns the number of slots that merging emptied.
static int64_t sort_rows(const Csr *a, int32_t first, int32_t end, Error *error) {
    Entries spare = {.is_complex = a->is_complex};
    int64_t room = 0, merged = 0;
    for (int32_t i = first; i < end; i++) {
        int64_t length = a->row_start[i + 1] - a->row_start[i];
        Entries row = entries_of_row(a, i);
        if (increases(row.column, length))
            continue;
        if (length > INSERTION_LENGTH && (!spare.value || length / 2 > room)) {
            free(spare.value);
            room = length / 2;
            if (!(spare.value = host_alloc(error, room, value_bytes(a->is_complex) + sizeof(int32_t))))
                break;
            spare.column = (int32_t *)(spare.value + room * value_parts(a->is_complex));
        }
        merge_sort(row, length, spare);
        merged += merge_duplicates(row, length);
    }
    free(spare.value);
    return merged;
}

static int64_t kept_length(const Csr *a, int32_t i) {
    int64_t end = a->row_start[i + 1];
    while (end > a->row_start[i] && a->column[end - 1] == MERGED)
        end--;
    return end - a->row_start[i];
}

static bool close_gaps(Csr *a, int64_t nnz, int team, Error *error) {
    Csr tight;
    if (!csr_alloc_like(&tight, (Csr){a->rows, a->columns, nnz, .is_complex = a->is_complex}, error))
        return false;
#pragma omp parallel for num_threads(threads_granted(team, a->nnz))
    for (int32_t i = 0; i < a->rows; i++)
        tight.row_start[i + 1] = kept_length(a, i);
    offsets_from_lengths(tight.row_start, a->rows, team);
#pragma omp parallel for num_threads(threads_granted(team, a->nnz)) schedule(dynamic, 4096)
    for (int32_t i = 0; i < a->rows; i++)
        copy_entries(entries_of_row(&tight, i), entries_of_row(a, i),
                     tight.row_start[i + 1] - tight.row_start[i]);
    csr_free(a);
    *a = tight;
    return true;
}

bool sort_and_merge_rows(Csr *a, int threads, Error *error) {
    int team = team_size(threads, a->nnz, GRAIN), parts = team == 1 ? 1 : 8 * team;
    int64_t merged = 0;
    bool ok = true;
#pragma omp parallel for num_threads(threads_granted(team, 4 * a->nnz)) schedule(dynamic) reduction(+ : merged) reduction(&& : ok)
    for (int part = 0; part < parts; part++) {
        Error own = {0};
        merged += sort_rows(a, balanced_row(a, part, parts), balanced_row(a, part + 1, parts), &own);
        ok = ok && own.status == STATUS_OK;
    }
    if (!ok)
        return fail(error, STATUS_NO_MEMORY, "out of host memory while sorting the rows of the matrix");
    return merged == 0 || close_gaps(a, a->nnz - merged, team, error);
}
