#include "precond/amg/sparse_product.h"

#include <string.h>

#include "runtime/primitives.h"
#include "runtime/threads.h"

enum { SLOTS = 1 << LARGEST_TABLE_BITS, ROWS_A_TASK = 256 };

typedef struct {
    int count;
    int32_t column[SLOTS];
    double sum[SLOTS];
    int64_t found[SLOTS]; // a column, above its slot
} RowTable;

int64_t *row_lengths_alloc(Device *device, int32_t rows) {
    return device_zeroed(device, (int64_t)rows + 1, sizeof(int64_t));
}

bool csr_from_row_lengths(Device *device, int64_t *lengths, int32_t rows, int32_t columns,
                          int64_t most_nonzeros, Csr *result) {
    *result = (Csr){0};
    int64_t nnz = 0;
    exclusive_scan64(device, lengths, (int64_t)rows + 1);
    const bool allocated = device_ok(device) && device_download(device, &nnz, lengths + rows, sizeof nnz) &&
                           nnz <= most_nonzeros && csr_device_alloc(device, result, 0, columns, nnz);
    // The scanned lengths become the offsets, since a copy would add to the set-up's peak.
    device_free(device, allocated ? result->row_start : lengths);
    if (allocated) {
        result->rows = rows;
        result->row_start = lengths;
    }
    return allocated;
}

// Returns false where the row is too long.
static inline bool gather_row(const SparseProduct *job, int32_t row, bool with_sums, RowTable *table) {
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
                table->sum[slot] = 0;
                table->found[table->count++] = (int64_t)column * SLOTS + slot;
            }
            if (with_sums)
                table->sum[slot] += left.value[k] * right.value[at];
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
    for (int k = 0; k < table->count; k++) {
        result->column[result->row_start[row] + k] = (int32_t)(table->found[k] / SLOTS);
        result->value[result->row_start[row] + k] = table->sum[table->found[k] % SLOTS];
    }
}

static void empty_table(RowTable *table) {
    for (; table->count > 0; table->count--)
        table->column[table->found[table->count - 1] % SLOTS] = EMPTY_SLOT;
}

static const int64_t ROW_WORK = 256; // products in a typical row

static int threads_worth_waking(const Device *device, const SparseProduct *job) {
    return job->left.rows > 4 * ROWS_A_TASK ? device->threads : 1;
}

// Fills `result`, or measures its rows where that is NULL. Returns whether they all fit the table.
static bool gather_rows(Device *device, const SparseProduct *job, int64_t *lengths, const Csr *result) {
    bool fit = true;
#pragma omp parallel reduction(&& : fit) \
    num_threads(threads_granted(threads_worth_waking(device, job), ROW_WORK * job->left.rows))
    {
        RowTable table;
        table.count = 0;
        memset(table.column, EMPTY_SLOT, sizeof table.column);
#pragma omp for schedule(dynamic, ROWS_A_TASK)
        for (int32_t row = 0; row < job->left.rows; row++) {
            if (!fit || !row_is_wanted(job->wanted, row))
                continue;
            if (result) {
                gather_row(job, row, true, &table);
                write_row(&table, result, row);
            } else {
                fit = gather_row(job, row, false, &table);
                lengths[row] = table.count;
            }
            empty_table(&table);
        }
    }
    return fit;
}

bool sparse_product(Device *device, const SparseProduct *job, Csr *result) {
    *result = (Csr){0};
#ifdef CGSOLVE_CUDA
    if (device->is_gpu)
        return sparse_product_on_gpu(device, job, result);
#endif
    int64_t *lengths = row_lengths_alloc(device, job->left.rows);
    if (!device_ok(device) || !gather_rows(device, job, lengths, NULL)) {
        device_free(device, lengths);
        return false;
    }
    return csr_from_row_lengths(device, lengths, job->left.rows, job->right.columns, job->most_nonzeros,
                                result) &&
           gather_rows(device, job, NULL, result);
}
