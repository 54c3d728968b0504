#include "matrices/rows.h"

#include "matrices/team.h"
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
} Entries;

static void insertion_sort(Entries row, int64_t length) {
    for (int64_t k = 1; k < length; k++) {
        int32_t column = row.column[k];
        double value = row.value[k];
        int64_t to = k;
        for (; to > 0 && row.column[to - 1] > column; to--) {
            row.column[to] = row.column[to - 1];
            row.value[to] = row.value[to - 1];
        }
        row.column[to] = column;
        row.value[to] = value;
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
    merge_sort((Entries){row.column + half, row.value + half}, length - half, spare);
    memcpy(spare.column, row.column, (size_t)half * sizeof *row.column);
    memcpy(spare.value, row.value, (size_t)half * sizeof *row.value);
    for (int64_t left = 0, right = half, to = 0; left < half; to++) {
        bool from_right = right < length && row.column[right] < spare.column[left];
        row.column[to] = from_right ? row.column[right] : spare.column[left];
        row.value[to] = from_right ? row.value[right++] : spare.value[left++];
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
        if (row.column[k] == row.column[last]) {
            row.value[last] += row.value[k];
        } else {
            row.column[++last] = row.column[k];
            row.value[last] = row.value[k];
        }
    }
    for (int64_t k = last + 1; k < length; k++)
        row.column[k] = MERGED;
    return length - last - 1;
}

// Returns the number of slots that merging emptied.
static int64_t sort_rows(const Csr *a, int32_t first, int32_t end, Error *error) {
    Entries spare = {0};
    int64_t room = 0, merged = 0;
    for (int32_t i = first; i < end; i++) {
        int64_t start = a->row_start[i], length = a->row_start[i + 1] - start;
        Entries row = {a->column + start, a->value + start};
        if (increases(row.column, length))
            continue;
        if (length > INSERTION_LENGTH && (!spare.value || length / 2 > room)) {
            free(spare.value);
            room = length / 2;
            if (!(spare.value = host_alloc(error, room, sizeof(double) + sizeof(int32_t))))
                break;
            spare.column = (int32_t *)(spare.value + room);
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
    if (!csr_alloc(&tight, a->rows, a->columns, nnz, error))
        return false;
#pragma omp parallel for num_threads(threads_granted(team, a->nnz))
    for (int32_t i = 0; i < a->rows; i++)
        tight.row_start[i + 1] = kept_length(a, i);
    offsets_from_lengths(tight.row_start, a->rows, team);
#pragma omp parallel for num_threads(threads_granted(team, a->nnz)) schedule(dynamic, 4096)
    for (int32_t i = 0; i < a->rows; i++) {
        int64_t to = tight.row_start[i], from = a->row_start[i];
        size_t length = (size_t)(tight.row_start[i + 1] - to);
        memcpy(tight.column + to, a->column + from, length * sizeof *a->column);
        memcpy(tight.value + to, a->value + from, length * sizeof *a->value);
    }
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
