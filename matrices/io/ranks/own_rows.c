#include "matrices/io/ranks/own_rows.h"

#include "runtime/memory.h"

#include <stdlib.h>

// Wide columns get short numbers while the rows are sorted, in the same order: first those before the rank's
// own rows, then those rows, then the rest.
typedef struct {
    int64_t *outside; // ascending; NULL where the columns are not wide
    int64_t count, before;
    int64_t first_own, own;
} ColumnNumbers;

static int compare_columns(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static bool is_own(const ColumnNumbers *numbers, int64_t column) {
    return column >= numbers->first_own && column < numbers->first_own + numbers->own;
}

static int32_t short_column(const ColumnNumbers *numbers, int64_t column) {
    if (is_own(numbers, column))
        return (int32_t)(numbers->before + column - numbers->first_own);
    const int64_t *found =
        bsearch(&column, numbers->outside, (size_t)numbers->count, sizeof column, compare_columns);
    return (int32_t)(found - numbers->outside + (column < numbers->first_own ? 0 : numbers->own));
}

static int64_t long_column(const ColumnNumbers *numbers, int32_t column) {
    if (!numbers->outside)
        return column;
    if (column >= numbers->before && column < numbers->before + numbers->own)
        return numbers->first_own + column - numbers->before;
    return numbers->outside[column < numbers->before ? column : column - numbers->own];
}

static bool list_outside_columns(const Triplets *entries, ColumnNumbers *numbers, Error *error) {
    int64_t *outside = numbers->outside = host_alloc(error, entries->count, sizeof *outside), found = 0;
    if (!outside)
        return false;
    for (int64_t k = 0; k < entries->count; k++)
        if (!is_own(numbers, entries->wide[k].column))
            outside[found++] = entries->wide[k].column;
    qsort(outside, (size_t)found, sizeof *outside, compare_columns);
    for (int64_t k = 0; k < found; k++) {
        if (k > 0 && outside[k] == outside[k - 1])
            continue;
        numbers->before += outside[k] < numbers->first_own;
        outside[numbers->count++] = outside[k];
    }
    return numbers->count + numbers->own <= MAX_DIMENSION ||
           fail(error, STATUS_NO_MEMORY, "a rank's rows reach more than %" PRId64 " columns; use more ranks",
                MAX_DIMENSION);
}

// Counts the rows from the rank's first, and shortens the columns.
static bool number_locally(Deal *deal, ColumnNumbers *numbers) {
    Triplets *own = &deal->own;
    if (deal->wide &&
        (!list_outside_columns(own, numbers, deal->error) || !triplets_reserve(own, own->count, deal->error)))
        return false;
    for (int64_t k = 0; k < own->count; k++) {
        own->row[k] = (int32_t)(position_of(own, k).row - numbers->first_own);
        if (deal->wide)
            own->column[k] = short_column(numbers, own->wide[k].column);
    }
    free(own->wide);
    own->wide = NULL;
    return true;
}

static bool restore_columns(const ColumnNumbers *numbers, CsrPart *a, Error *error) {
    const int32_t *column = a->own.column;
    const bool wide = a->columns > MAX_DIMENSION;
    if (wide && !(a->wide_column = host_alloc(error, a->own.nnz, sizeof *a->wide_column)))
        return false;
    for (int64_t k = 0; numbers->outside && k < a->own.nnz; k++)
        part_set_column(a, k, long_column(numbers, column[k]));
    a->own.columns = wide ? 0 : (int32_t)a->columns;
    if (wide) {
        free(a->own.column);
        a->own.column = NULL;
    }
    return true;
}

// A rank's rows of the stored entries and of their transpose, which are merged into the matrix.
typedef struct {
    const Reader *reader;
    const Deal *deal;
    const ColumnNumbers *numbers;
    Mirror mirror;
    Csr stored, turned;
    int64_t pairs;
} TriangleMerge;

static bool refuse_pair(const TriangleMerge *merge, int32_t row, int64_t stored, int64_t turned) {
    const Triplets *entries = &merge->deal->own;
    const int32_t column = merge->stored.column[stored];
    int64_t first = 0;
    while (entries->row[first] != row || entries->column[first] != column)
        first++;
    const WidePosition at = {merge->numbers->first_own + row, long_column(merge->numbers, column)};
    return refuse_unequal_pair(merge->reader, merge->deal->line[first], merge->mirror, at,
                               csr_value(&merge->stored, stored), csr_value(&merge->turned, turned));
}

// Of a pair, the entry below the diagonal counts.
static bool merge_row(TriangleMerge *merge, int32_t i, Csr *a) {
    const Csr *stored = &merge->stored, *turned = &merge->turned;
    int64_t s = stored->row_start[i], t = turned->row_start[i];
    while (s < stored->row_start[i + 1] || t < turned->row_start[i + 1]) {
        const int32_t next_stored = s < stored->row_start[i + 1] ? stored->column[s] : INT32_MAX;
        const int32_t next_turned = t < turned->row_start[i + 1] ? turned->column[t] : INT32_MAX;
        const bool upper_of_pair = next_stored == next_turned &&
                                   long_column(merge->numbers, next_stored) > merge->numbers->first_own + i;
        const Complex value = upper_of_pair || next_turned < next_stored
                                  ? mirror_image(merge->mirror, csr_value(turned, t))
                                  : csr_value(stored, s);
        if (upper_of_pair && !matches_image(csr_value(stored, s), value))
            return refuse_pair(merge, i, s, t);
        merge->pairs += upper_of_pair;
        a->column[a->nnz] = (int32_t)min64(next_stored, next_turned);
        set_value(a->value, a->is_complex, a->nnz++, value);
        s += next_stored <= next_turned;
        t += next_turned <= next_stored;
    }
    a->row_start[i + 1] = a->nnz;
    return true;
}

// The images follow the first `stored` entries.
static bool merge_triangles(TriangleMerge *merge, int64_t stored, Csr *a) {
    const Reader *reader = merge->reader;
    const Triplets *all = &merge->deal->own;
    const int32_t rows = (int32_t)merge->numbers->own;
    const Triplets given = {stored, .row = all->row, all->column, all->value, .is_complex = all->is_complex};
    const Triplets images = {all->count - stored, .row = all->row + stored, all->column + stored,
                             all->value + stored * value_parts(all->is_complex),
                             .is_complex = all->is_complex};
    bool ok = triplets_copy_to_csr(given, rows, 0, reader->threads, &merge->stored, reader->error) &&
              triplets_copy_to_csr(images, rows, 0, reader->threads, &merge->turned, reader->error) &&
              csr_alloc_like(
                  a, (Csr){rows, 0, merge->stored.nnz + merge->turned.nnz, .is_complex = all->is_complex},
                  reader->error);
    if (ok)
        a->row_start[0] = a->nnz = 0;
    for (int32_t i = 0; ok && i < rows; i++)
        ok = merge_row(merge, i, a);
    csr_free(&merge->stored);
    csr_free(&merge->turned);
    const int64_t pairs = ranks_sum(merge->deal->ranks, reader->error, merge->pairs);
    if (reader->error->status != STATUS_OK)
        return false;
    warn_of_pairs(reader, pairs);
    return true;
}

bool assemble_dealt(const Reader *reader, Deal *deal, FileShape shape, bool both_triangles, CsrPart *a) {
    Error *error = reader->error;
    const int64_t stored = deal->own.count;
    ColumnNumbers numbers = {.first_own = deal_first_row(deal), .own = deal_own_rows(deal)};
    *a = (CsrPart){.first_row = numbers.first_own, .rows = shape.rows, .columns = shape.columns};
    if (!both_triangles) {
        free(deal->line);
        deal->line = NULL;
    }
    TriangleMerge merge = {reader, deal, &numbers, .mirror = shape.mirror};
    const bool ok = (shape.mirror == MIRROR_NONE ||
                     deal_images(deal, both_triangles ? MIRROR_SYMMETRIC : shape.mirror)) &&
                    number_locally(deal, &numbers) &&
                    (both_triangles ? merge_triangles(&merge, stored, &a->own)
                                    : triplets_to_csr(&deal->own, (int32_t)numbers.own, 0, MIRROR_NONE,
                                                      reader->threads, &a->own, error));
    triplets_free(&deal->own);
    if (ok && restore_columns(&numbers, a, error))
        check_sums(reader, a);
    free(numbers.outside);
    a->nnz = ranks_sum(deal->ranks, error, a->own.nnz);
    return error->status == STATUS_OK;
}
