#include "matrices/io/ranks/shared_read.h"

#include "runtime/memory.h"

#include <stdlib.h>
#include <sys/stat.h>

bool give_order(SharedRead *read, ReadOrder *order) {
    read->together = true;
    return ranks_broadcast(read->ranks, read->reader.error, 0, order, sizeof *order);
}

// Otherwise a later refusal by rank 0 would hide an earlier one by another rank.
bool end_order(SharedRead *read) {
    read->together = false;
    return ranks_agree(read->ranks, read->reader.error);
}

// A single row may stand for a vector, which is shared out only once it is a column.
bool is_read_shared(const Reader *reader, int64_t rows, int64_t columns, bool dense) {
    return reader->shared && rows > 1 &&
           (columns <= MOST_SHARED_VECTORS || (!dense && (!reader->vector_rows || rows == columns)));
}

int64_t most_shared_rows(const Reader *reader) {
    return most_rows_on(rank_count(reader->shared->ranks));
}

// Zeros for anything but a regular file.
static FileIdentity identity_of(const char *path) {
    struct stat file;
    if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return (FileIdentity){0};
    return (FileIdentity){(int64_t)file.st_ino, file.st_size, file.st_mtim.tv_sec};
}

void open_own_file(SharedRead *read, const ReadOrder *order) {
    const FileIdentity own = identity_of(read->reader.path);
    Reader tentative = read->reader;
    tentative.error = &(Error){0};
    FileSource file;
    const bool opened =
        memcmp(&own, &order->file, sizeof own) == 0 && file_source_open(&file, read->reader.path, &tentative);
    if (opened) {
        read->file = file;
        read->file.source.reader = &read->reader;
    }
    read->file_bytes = order->file.size;
    read->access = ranks_any(read->ranks, read->reader.error, !opened) ? FILE_STREAMED : FILE_ON_ALL_RANKS;
}

bool ranks_can_open(const Reader *reader, const Source *source) {
    SharedRead *read = reader->shared;
    if (source->inner || !reader->path || !source->size)
        return false;
    if (read->access == FILE_UNTRIED) {
        ReadOrder order = {ORDER_OPEN, .file = identity_of(reader->path)};
        if (order.file.size == source->size && give_order(read, &order)) {
            open_own_file(read, &order);
            end_order(read);
        }
    }
    return read->access == FILE_ON_ALL_RANKS && reader->error->status == STATUS_OK;
}

// Vectors follow the caller's rows. So does a shorter table, in proportion, which keeps nodes with their
// rows.
static int64_t first_row_for(const SharedRead *read, int64_t rows, int rank) {
    const int ranks = rank_count(read->ranks);
    const int64_t wanted = read->reader.vector_rows;
    if (!read->wanted || rows > wanted)
        return first_row_of_rank(rows, rank, ranks);
    return (int64_t)(((__int128)read->wanted[rank] * rows + wanted - 1) / wanted);
}

void start_object(SharedRead *read, const ReadOrder *order) {
    const int ranks = rank_count(read->ranks);
    read->object = order->object;
    read->layout = order->layout;
    read->dealt = read->next_line = 0;
    part_free(&read->slots[order->object.slot].sparse);
    dense_free(&read->slots[order->object.slot].dense);
    deal_free(&read->deal);
    read->deal = (Deal){read->ranks, read->reader.error, .wide = order->layout.wide,
                        .is_complex = order->object.is_complex,
                        .first_row = host_alloc(read->reader.error, ranks + 1, sizeof(int64_t))};
    for (int r = 0; read->deal.first_row && r <= ranks; r++)
        read->deal.first_row[r] = first_row_for(read, order->object.rows, r);
}

bool begin_object(SharedRead *read, SharedObject object, const Layout *layout) {
    ReadOrder order = {ORDER_BEGIN, object, .layout = *layout};
    order.layout.wide = !object.dense && (layout->wide || max64(object.rows, object.columns) > MAX_DIMENSION);
    if (give_order(read, &order))
        start_object(read, &order);
    return end_order(read);
}

bool hold_as_sparse(SharedRead *read, SharedObject object) {
    OwnRows *own = &read->slots[object.slot];
    Error *error = read->reader.error;
    if (!own->dense.values)
        return true;
    int64_t *first_row = ranks_offsets(read->ranks, error, own->dense.rows);
    own->sparse = (CsrPart){.rows = object.rows, .columns = object.columns};
    if (first_row && dense_to_csr(&own->dense, &own->sparse.own, error))
        own->sparse.first_row = first_row[own_rank(read->ranks)];
    free(first_row);
    dense_free(&own->dense);
    own->sparse.nnz = ranks_sum(read->ranks, error, own->sparse.own.nnz);
    return error->status == STATUS_OK;
}

bool hold_as_dense(SharedRead *read, SharedObject object) {
    OwnRows *own = &read->slots[object.slot];
    const bool ok = own->dense.values || dense_from_csr(&own->sparse.own, &own->dense, read->reader.error);
    part_free(&own->sparse);
    return ok;
}
