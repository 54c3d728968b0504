// Each rank reads its own rows of an object in a PETSc binary file. formats/petsc_binary.c has the layout.
#include "matrices/io/formats/petsc.h"
#include "matrices/io/ranks/own_rows.h"
#include "matrices/io/ranks/shared_read.h"
#include "runtime/memory.h"

#include <stdlib.h>

enum { BATCH_NUMBERS = 1 << 17 };

static const NumberType PETSC_SCALAR = {'f', sizeof(double), true};

// A rank's run of one of the file's arrays, which it reads a batch at a time.
typedef struct {
    SharedRead *read;
    int64_t first, end; // in the array
    HeldBytes held;
    NumberArray batch;
} ArrayRun;

static ArrayRun start_run(SharedRead *read, int64_t position, NumberType type, int64_t first, int64_t count) {
    read->part_start = position + first * type.bytes;
    file_source_select(&read->file, read->part_start, read->part_start + count * type.bytes);
    return (ArrayRun){read, first, first + count, .batch = {.type = type, .before = first}};
}

// Returns false, and frees the run, at its end or after any failure.
static bool next_batch(ArrayRun *run) {
    const Reader *reader = &run->read->reader;
    const NumberType type = run->batch.type;
    const int64_t before = run->batch.before + run->batch.count,
                  count = min64(run->end - before, BATCH_NUMBERS);
    if (count == 0 || reader->error->status != STATUS_OK ||
        !source_hold(&run->read->file.source, count * type.bytes, &run->held) ||
        (run->held.size < count * type.bytes && !refuse_short_petsc(reader))) {
        free(run->held.data);
        return false;
    }
    run->batch = packed_array(type, run->held.data, count);
    run->batch.before = before;
    return true;
}

static bool check_file_reaches(const SharedRead *read, int64_t end) {
    return end <= read->file_bytes || refuse_short_petsc(&read->reader);
}

// Notes whether the `count` values at `position` are complex. Returns where they end.
static int64_t measure_values(SharedRead *read, NumberType integer, int64_t position, int64_t count) {
    const int64_t bytes = count * PETSC_SCALAR.bytes, end = position + bytes;
    Span next;
    read->part_start = end;
    const bool go_on = end < read->file_bytes && file_source_select(&read->file, end, read->file_bytes) &&
                       source_peek(&read->file.source, &next) &&
                       petsc_values_go_on(&read->reader, integer, next);
    read->object.is_complex = read->deal.is_complex = read->deal.own.is_complex = go_on;
    return go_on ? end + bytes : end;
}

static bool read_values(SharedRead *read, int64_t position, int64_t first, int64_t count, double *values) {
    const bool is_complex = read->object.is_complex;
    const int64_t parts = value_parts(is_complex);
    for (ArrayRun run = start_run(read, position, PETSC_SCALAR, first * parts, count * parts);
         next_batch(&run);) {
        NumberArray batch = packed_values(PETSC_SCALAR, run.batch.real, run.batch.count / parts, is_complex);
        batch.before = run.batch.before / parts;
        take_values(&read->reader, &batch, values + (batch.before - first) * parts);
    }
    return read->reader.error->status == STATUS_OK;
}

// Returns where the object ends.
static int64_t read_dense_rows(SharedRead *read, NumberType integer, int64_t position) {
    const SharedObject object = read->object;
    const int64_t rows = deal_own_rows(&read->deal), count = rows * object.columns;
    const int64_t end = measure_values(read, integer, position, object.rows * object.columns);
    const bool is_complex = read->object.is_complex;
    Dense *own = &read->slots[object.slot].dense;
    Error *error = read->reader.error;
    if (check_file_reaches(read, end) &&
        host_require(error, (size_t)count * value_bytes(is_complex), "the file's values") &&
        dense_alloc(own, object.columns, rows, is_complex, error) &&
        read_values(read, position, deal_first_row(&read->deal) * object.columns, count, own->values))
        dense_transpose(own, error);
    return end;
}

// For free(): the starts of the own rows, from 0.
static int64_t *read_row_starts(SharedRead *read, const ReadOrder *order) {
    const int64_t first = deal_first_row(&read->deal), rows = deal_own_rows(&read->deal);
    int64_t *starts = host_zeroed(read->reader.error, rows + 1, sizeof *starts), i = 0;
    for (ArrayRun run = start_run(read, order->position, order->integer, first, rows);
         starts && next_batch(&run);) {
        for (int64_t k = 0; k < run.batch.count; k++, i++)
            starts[i + 1] = petsc_next_start(starts[i], &run.batch, k);
    }
    return starts;
}

static void read_pattern(SharedRead *read, ArrayRun run, const int64_t *starts) {
    Triplets *own = &read->deal.own;
    const int64_t first_row = deal_first_row(&read->deal);
    for (int64_t row = 0, column = 0; next_batch(&run);) {
        for (int64_t k = 0; k < run.batch.count &&
                            take_wide_index(&read->reader, &run.batch, k, 0, read->object.columns, &column);
             k++) {
            while (starts[row + 1] <= own->count)
                row++;
            if (own->wide) {
                own->wide[own->count++] = (WidePosition){first_row + row, column};
            } else {
                own->row[own->count] = (int32_t)(first_row + row);
                own->column[own->count++] = (int32_t)column;
            }
        }
    }
}

// `first_entry` has each rank's. As in one process, a wrong index is named before any wrong value.
static int64_t read_entries(SharedRead *read, const ReadOrder *order, const int64_t *starts,
                            const int64_t *first_entry) {
    const Reader *reader = &read->reader;
    const int rank = own_rank(read->ranks);
    const int64_t first = first_entry[rank], count = first_entry[rank + 1] - first;
    const int64_t total = first_entry[rank_count(read->ranks)];
    const int64_t indices = order->position + read->object.rows * order->integer.bytes;
    const int64_t values = indices + total * order->integer.bytes,
                  end = measure_values(read, order->integer, values, total);
    const FileShape shape = {.rows = read->object.rows, .columns = read->object.columns};
    Triplets *own = &read->deal.own;
    if (!check_petsc_entries(reader, total, read->object.nnz) || !check_file_reaches(read, end) ||
        !(read->deal.wide ? triplets_reserve_wide(own, count, reader->error)
                          : reserve_entries(reader, own, count)))
        return end;
    read_pattern(read, start_run(read, indices, order->integer, first, count), starts);
    if (ranks_agree(read->ranks, reader->error) && read_values(read, values, first, count, own->value) &&
        ranks_agree(read->ranks, reader->error) && check_density(reader, shape, total))
        assemble_own_rows(read, &(ReadOrder){.shape = shape});
    return end;
}

static int64_t read_sparse_rows(SharedRead *read, const ReadOrder *order) {
    if (!check_file_reaches(read, order->position + read->object.rows * order->integer.bytes))
        return 0;
    int64_t *starts = read_row_starts(read, order);
    int64_t *first_entry =
        ranks_offsets(read->ranks, read->reader.error, starts ? starts[deal_own_rows(&read->deal)] : 0);
    const int64_t end = starts && first_entry ? read_entries(read, order, starts, first_entry) : 0;
    free(first_entry);
    free(starts);
    return end;
}

int64_t read_own_petsc_rows(SharedRead *read, const ReadOrder *order) {
    return read->object.dense ? read_dense_rows(read, order->integer, order->position)
                              : read_sparse_rows(read, order);
}

bool share_petsc_object(Source *source, const Reader *reader, NumberType integer, SharedObject *object) {
    SharedRead *read = reader->shared;
    ReadOrder order = {ORDER_READ_PETSC, .integer = integer, .position = source_position(source)};
    const bool begun =
        begin_object(read, *object, &(Layout){.wide = reader->wide_indices}) && give_order(read, &order);
    const int64_t end = begun ? read_own_petsc_rows(read, &order) : 0;
    *object = read->object;
    return end_order(read) && file_source_select((FileSource *)source, end, read->file_bytes);
}

bool test_triangle(SharedRead *read, const ReadOrder *order) {
    return hold_as_sparse(read, order->object) &&
           is_block_upper_triangular(&read->slots[order->object.slot].sparse, read->ranks,
                                     read->reader.error);
}

bool is_shared_block_upper_triangular(const Reader *reader, SharedObject object) {
    ReadOrder order = {ORDER_TEST_TRIANGLE, .object = object};
    const bool triangular = give_order(reader->shared, &order) && test_triangle(reader->shared, &order);
    return end_order(reader->shared) && triangular;
}
