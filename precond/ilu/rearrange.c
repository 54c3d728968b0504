#include "precond/ilu/rearrange.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"

bool arrangement_alloc(Arrangement *arrangement, int32_t n, Error *error) {
    arrangement->source = host_alloc(error, n, sizeof *arrangement->source);
    arrangement->scale = host_alloc(error, n, sizeof *arrangement->scale);
    return arrangement->source && arrangement->scale;
}

void arrangement_free(Arrangement *arrangement) {
    free(arrangement->source);
    free(arrangement->scale);
    *arrangement = (Arrangement){0};
}

bool rearranged_copy(const Csr *a, const Arrangement *rows, const Arrangement *columns, Csr *b,
                     Watch *watch) {
    watch_begin(watch, "permuting", 1);
    int32_t *place = host_alloc(watch->error, a->rows, sizeof *place);
    if (watch_ok(watch) && csr_alloc_like(b, *a, watch->error)) {
        for (int32_t k = 0; k < a->rows; k++)
            place[columns->source[k]] = k;
        int64_t count = b->row_start[0] = 0;
        for (int32_t k = 0; k < a->rows; k++) {
            const int32_t i = rows->source[k];
            if (!watch_goes_on(watch, 1 + a->row_start[i + 1] - a->row_start[i], k, a->rows))
                break;
            for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
                b->column[count] = place[a->column[at]];
                const Complex value = csr_value(a, at);
                store_scalar(b->value, csr_precision(a), count,
                             value * rows->scale[i] * columns->scale[a->column[at]]);
                count += value != 0;
            }
            b->row_start[k + 1] = count;
        }
        b->nnz = count;
    }
    free(place);
    return watch_ok(watch);
}

bool transposed_copy(const Csr *a, Csr *t, Watch *watch) {
    watch_begin(watch, "transposing", 2);
    if (!watch_ok(watch) || !csr_alloc_like(t, *a, watch->error))
        return false;
    // next[j] runs from the start of row j to its end, which is where row j + 1 starts.
    int64_t *next = t->row_start + 1, start = 0;
    memset(t->row_start, 0, ((size_t)a->rows + 1) * sizeof *t->row_start);
    for (int32_t i = 0; watch_matrix(watch, a, i); i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            next[a->column[at]]++;
    for (int32_t j = 0; j < a->rows; j++) {
        const int64_t length = next[j];
        next[j] = start;
        start += length;
    }
    for (int32_t i = 0; watch_matrix(watch, a, i); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            const int64_t to = next[a->column[at]]++;
            t->column[to] = i;
            store_scalar(t->value, csr_precision(a), to, csr_value(a, at));
        }
    }
    return watch_ok(watch);
}

bool reorder_indices(int32_t *items, const int32_t *order, int32_t count, Error *error) {
    int32_t *old = host_alloc(error, count, sizeof *old);
    if (!old)
        return false;
    memcpy(old, items, (size_t)count * sizeof *old);
    for (int32_t k = 0; k < count; k++)
        items[k] = old[order[k]];
    free(old);
    return true;
}
