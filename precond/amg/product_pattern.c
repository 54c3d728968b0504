#include "precond/amg/product_pattern.h"

#include <string.h>

#include "runtime/primitives.h"
#include "runtime/threads.h"

enum { SLOTS = 1 << LARGEST_TABLE_BITS, ROWS_A_TASK = 256 };

// Of the left matrix, between two chances to cancel.
enum { SLICE_ENTRIES = 1 << 21 };

typedef struct {
    int count;
    int32_t column[SLOTS];
    int64_t found[SLOTS]; // a column, above its slot
} RowTable;

// Returns false where the row is too long.
static inline bool gather_row(const SparseProduct *job, int32_t row, RowTable *table) {
    const Csr left = job->left;
    const Csr right = job->right;
    for (int64_t k = left.row_start[row]; k < left.row_start[row + 1]; k++) {
        const int64_t end = right.row_start[left.column[k] + 1];
        for (int64_t at = right.row_start[left.column[k]]; at < end; at++) {
            const int32_t column = right.column[at];
            int slot = first_slot(column, LARGEST_TABLE_BITS);
            while (table->column[slot] != column && table->column[slot] != EMPTY_SLOT)
                slot = (slot + 1) % SLOTS;
            if (table->column[slot] == EMPTY_SLOT) {
                if (table->count == table_capacity(LARGEST_TABLE_BITS))
                    return false;
                table->column[slot] = column;
                table->found[table->count++] = (int64_t)column * SLOTS + slot;
            }
        }
    }
    return true;
}

static void shell_sort(int64_t *items, int count) {
    int gap = 1;
    while (gap < count / 9)
        gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int k = gap; k < count; k++) {
            const int64_t item = items[k];
            int at = k;
            for (; at >= gap && items[at - gap] > item; at -= gap)
                items[at] = items[at - gap];
            items[at] = item;
        }
    }
}

static void write_row(RowTable *table, const Csr *result, int32_t row) {
    shell_sort(table->found, table->count);
    for (int k = 0; k < table->count; k++)
        result->column[result->row_start[row] + k] = (int32_t)(table->found[k] / SLOTS);
}

static void empty_table(RowTable *table) {
    for (; table->count > 0; table->count--)
        table->column[table->found[table->count - 1] % SLOTS] = EMPTY_SLOT;
}

// Fills rows of `result`, or measures them where that is NULL. Returns whether they all fit the table.
static bool gather_slice(const Device *device, const SparseProduct *job, int32_t first, int32_t end,
                         int64_t *lengths, const Csr *result) {
    bool fit = true;
#pragma omp parallel reduction(&& : fit) num_threads(threads_granted(end - first > 4 * ROWS_A_TASK ? device->threads : 1, 16 * (job->left.row_start[end] - job->left.row_start[first])))
    {
        RowTable table;
        table.count = 0;
        memset(table.column, EMPTY_SLOT, sizeof table.column);
#pragma omp for schedule(dynamic, ROWS_A_TASK)
        for (int32_t row = first; row < end; row++) {
            if (!fit || !row_is_wanted(job->wanted, row))
                continue;
            fit = gather_row(job, row, &table);
            if (result)
                write_row(&table, result, row);
            else
                lengths[row] = table.count;
            empty_table(&table);
        }
    }
    return fit;
}

static bool gather_rows(Device *device, const SparseProduct *job, int64_t *lengths, const Csr *result) {
    const int32_t rows = job->left.rows;
    const int64_t slice = divide_up(rows, 1 + job->left.nnz / SLICE_ENTRIES);
    for (int64_t first = 0; first < rows; first += slice)
        if (!device_goes_on(device) ||
            !gather_slice(device, job, (int32_t)first, (int32_t)min64(first + slice, rows), lengths, result))
            return false;
    return true;
}

bool product_pattern(Device *device, const SparseProduct *job, Csr *result) {
    *result = (Csr){0};
#ifdef CGSOLVE_CUDA
    if (device->is_gpu)
        return product_pattern_on_gpu(device, job, result);
#endif
    int64_t *lengths = row_lengths_alloc(device, job->left.rows);
    if (!device_ok(device) || !gather_rows(device, job, lengths, NULL)) {
        device_free(device, lengths);
        return false;
    }
    if (pattern_from_row_lengths(device, lengths, job->left.rows, job->right.columns, job->most_nonzeros,
                                 result) &&
        !gather_rows(device, job, NULL, result))
        csr_device_free(device, result);
    return result->column != NULL;
}
