#include "matrices/io/ranks/read.h"

#include "matrices/generate.h"
#include "matrices/io/ranks/shared_read.h"
#include "matrices/io/read.h"
#include "runtime/clock.h"
#include "runtime/memory.h"

#include <stdlib.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_POLLS = 0.05;

static bool ask_caller(const SharedRead *read, int64_t bytes, int64_t total) {
    const Reader *callers = &read->callers;
    return !callers->progress || !callers->progress(bytes, total, callers->progress_data) ||
           refuse(&read->reader, 0, "reading was cancelled");
}

// The other ranks keep pace, so a rank's own part stands for the whole file.
static int report_part(SharedRead *read, int64_t position, int64_t end) {
    if (ranks_alarmed(read->ranks))
        return !fail(read->reader.error, STATUS_CANCELLED, "another rank has failed");
    const double done =
        (double)max64(position - read->part_start, 0) / (double)max64(end - read->part_start, 1);
    return !ask_caller(read, (int64_t)(done * (double)read->file_bytes), read->file_bytes);
}

static int report_progress(int64_t bytes, int64_t total, void *data) {
    SharedRead *read = data;
    if (read->together)
        return report_part(read, bytes, total);
    if (!ask_caller(read, bytes, total))
        return true;
    if (clock_seconds() < read->polled_at + SECONDS_BETWEEN_POLLS)
        return false;
    read->polled_at = clock_seconds();
    give_order(read, &(ReadOrder){ORDER_POLL, .file.size = total, .position = bytes});
    return !end_order(read);
}

// Rank r gets the items of rank 0 from start[r] up to start[r + 1].
static void *scatter_items(const SharedRead *read, int64_t *start, void *items, size_t size) {
    Parcels in;
    ranks_exchange(read->ranks, read->reader.error, (Parcels){start, items}, size, &in);
    free(in.start);
    return in.items;
}

// `whole` is empty on all ranks but 0, whose row starts become the rows' lengths.
static void scatter_sparse(SharedRead *read, const Csr *whole) {
    Error *error = read->reader.error;
    const int ranks = rank_count(read->ranks);
    const Deal *deal = &read->deal;
    CsrPart *a = &read->slots[read->object.slot].sparse;
    *a = (CsrPart){.own = {.rows = (int32_t)deal_own_rows(deal),
                           .columns = (int32_t)read->object.columns,
                           .is_complex = read->object.is_complex},
                   .first_row = deal_first_row(deal),
                   read->object.rows,
                   read->object.columns,
                   read->object.nnz};
    int64_t *first_entry = host_zeroed(error, ranks + 1, sizeof *first_entry);
    if (!first_entry)
        return;
    for (int r = 0; whole->row_start && r <= ranks; r++)
        first_entry[r] = whole->row_start[deal->first_row[r]];
    for (int32_t i = 0; whole->row_start && i < whole->rows; i++)
        whole->row_start[i] = whole->row_start[i + 1] - whole->row_start[i];
    int64_t *lengths = scatter_items(read, whole->row_start ? deal->first_row : first_entry, whole->row_start,
                                     sizeof *lengths);
    a->own.column = scatter_items(read, first_entry, whole->column, sizeof *whole->column);
    a->own.value = scatter_items(read, first_entry, whole->value, value_bytes(a->own.is_complex));
    a->own.row_start = host_zeroed(error, (int64_t)a->own.rows + 1, sizeof *a->own.row_start);
    for (int32_t i = 0; lengths && a->own.row_start && i < a->own.rows; i++)
        a->own.row_start[i + 1] = a->own.nnz += lengths[i];
    free(lengths);
    free(first_entry);
}

static void scatter(SharedRead *read, const Csr *sparse, Dense *dense) {
    if (!read->object.dense) {
        scatter_sparse(read, sparse);
        return;
    }
    Triplets values = {.count = dense->rows * dense->columns, .value = dense->values};
    *dense = (Dense){0};
    if (deal_values(&read->deal, &values, 0))
        assemble_own_rows(read, &(ReadOrder){0});
}

// On rank 0: shares out one of the two, which it had to read whole.
static SharedObject share_whole(SharedRead *read, const Csr *sparse, Dense *dense, ObjectSlot slot) {
    const SharedObject object =
        dense->values
            ? (SharedObject){dense->rows, dense->columns, 0, true, slot, dense->is_complex}
            : (SharedObject){sparse->rows, sparse->columns, sparse->nnz, false, slot, sparse->is_complex};
    if (begin_object(read, object, &(Layout){0}) && give_order(read, &(ReadOrder){.kind = ORDER_SCATTER}))
        scatter(read, sparse, dense);
    end_order(read);
    return object;
}

// Rank 0 reads, and then gives the order that it returns.
static ReadOrder lead(SharedRead *read, const char *path, Content *content) {
    ReadOrder last = {.kind = ORDER_FINISH};
    Content found;
    if (!read_path(path, &read->reader, &found))
        return last;
    last.object =
        found.shared.rows ? found.shared : share_whole(read, &found.sparse, &found.dense, SLOT_MAIN);
    last.rhs = found.rhs.values ? share_whole(read, &found.sparse, &found.rhs, SLOT_RHS) : found.shared_rhs;
    memcpy(content->format, found.format, sizeof found.format);
    content->ambiguous = found.ambiguous;
    content_free(&found);
    give_order(read, &last);
    return last;
}

static void carry_out(SharedRead *read, const ReadOrder *order) {
    switch (order->kind) {
    case ORDER_POLL:
        ask_caller(read, order->position, order->file.size);
        break;
    case ORDER_OPEN:
        open_own_file(read, order);
        break;
    case ORDER_BEGIN:
        start_object(read, order);
        break;
    case ORDER_PARSE:
        parse_own_part(read, order, NULL, NULL);
        break;
    case ORDER_DEAL:
        deal_body(read, NULL, order->entries);
        break;
    case ORDER_ASSEMBLE:
        assemble_own_rows(read, order);
        break;
    case ORDER_READ_PETSC:
        read_own_petsc_rows(read, order);
        break;
    case ORDER_TEST_TRIANGLE:
        test_triangle(read, order);
        break;
    case ORDER_SCATTER:
        scatter(read, &(Csr){0}, &(Dense){0});
        break;
    case ORDER_FINISH:
        break;
    }
}

// Returns the last order.
static ReadOrder follow(SharedRead *read) {
    ReadOrder order = {0};
    while (give_order(read, &order) && order.kind != ORDER_FINISH) {
        carry_out(read, &order);
        end_order(read);
    }
    return order;
}

static void take_dense(SharedRead *read, SharedObject object, Dense *dense) {
    if (!object.rows || !hold_as_dense(read, object))
        return;
    *dense = read->slots[object.slot].dense;
    read->slots[object.slot].dense = (Dense){0};
    narrow_vectors(dense, read->ranks, read->reader.error);
}

static void take_results(SharedRead *read, const ReadOrder *last, CsrPart *a, Content *content) {
    Error *error = read->reader.error;
    Warnings unwanted = {0}, *warnings = read->reader.warnings ? read->reader.warnings : &unwanted;
    if (!ranks_broadcast(read->ranks, error, 0, content, sizeof *content) || // which has no arrays yet
        !ranks_broadcast(read->ranks, error, 0, warnings, sizeof *warnings))
        return;
    if (read->wanted) {
        take_dense(read, last->object, &content->dense);
    } else if (hold_as_sparse(read, last->object)) {
        *a = read->slots[last->object.slot].sparse;
        read->slots[last->object.slot].sparse = (CsrPart){0};
        narrow_matrix(&a->own, read->ranks, error);
        take_dense(read, last->rhs, &content->rhs);
    }
}

static void read_file_on_ranks(Ranks *ranks, const char *path, const Reader *reader, const int64_t *wanted,
                               CsrPart *a, Content *content) {
    char first_file[PATH_MAX];
    SharedRead read = {ranks,
                       reader_of_file(reader, path, first_file),
                       *reader,
                       wanted,
                       .polled_at = clock_seconds(),
                       .file.descriptor = -1};
    read.reader.shared = &read;
    read.reader.progress = report_progress;
    read.reader.progress_data = &read;
    const ReadOrder last = own_rank(ranks) == 0 ? lead(&read, path, content) : follow(&read);
    take_results(&read, &last, a, content);
    if (read.file.descriptor >= 0)
        close(read.file.descriptor);
    deal_free(&read.deal);
    for (int slot = 0; slot < SLOTS; slot++) {
        part_free(&read.slots[slot].sparse);
        dense_free(&read.slots[slot].dense);
    }
}

// A fault in the input is the input's, whichever rank came upon it.
static bool agree_on_result(Ranks *ranks, Error *error, Content *content) {
    if (ranks_agree(ranks, error))
        return true;
    char *remark = strrchr(error->message, '(');
    if (error->status == STATUS_BAD_INPUT && remark && span_starts_with(span_of(remark), "(on rank "))
        remark[-1] = '\0';
    content_free(content);
    return false;
}

bool read_matrix_on_ranks(Ranks *ranks, const char *path, const Reader *reader, CsrPart *a,
                          Content *content) {
    const char *generator = generator_named_by(path);
    *a = (CsrPart){0};
    *content = (Content){0};
    if (generator) {
        describe(content, "generated");
        if (generate_named_rows(generator, own_rank(ranks), rank_count(ranks), reader->threads, a,
                                reader->error))
            check_generated(path, reader, &a->own);
        a->nnz = ranks_sum(ranks, reader->error, a->own.nnz);
    } else {
        read_file_on_ranks(ranks, path, reader, NULL, a, content);
    }
    if (agree_on_result(ranks, reader->error, content))
        return true;
    part_free(a);
    return false;
}

bool read_vectors_on_ranks(Ranks *ranks, const char *path, const Reader *reader, Content *content) {
    const int64_t own_rows = reader->vector_rows;
    int64_t *first_row = ranks_offsets(ranks, reader->error, own_rows);
    Reader whole = *reader;
    whole.vector_rows = first_row ? first_row[rank_count(ranks)] : 0;
    *content = (Content){0};
    if (first_row && names_generated_vector(path))
        generate_vector(path, reader, first_row[own_rank(ranks)], own_rows, &content->dense);
    else if (first_row)
        read_file_on_ranks(ranks, path, &whole, first_row, &(CsrPart){0}, content);
    free(first_row);
    return agree_on_result(ranks, reader->error, content);
}
