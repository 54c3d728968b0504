#include "matrices/io/output/document.h"

#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { ROUND_BLOCKS = 16, GZIP_FRAME_BYTES = 32 };

typedef struct {
    const Document *document;
    int64_t first, end;            // of the items
    size_t text_room, packed_room; // for each block; the second is 0 without gzip
} BlockPlan;

static bool start_gzip(z_stream *stream, int level) {
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    return deflateInit2(stream, level, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) ==
           Z_OK;
}

// Each block is a gzip member of its own, and members may follow one another. Empty if memory is short.
static Span compress_block(Span text, char *to, size_t room) {
    z_stream stream = {.next_in = (const unsigned char *)text.start,
                       .avail_in = (unsigned)span_length(text),
                       .next_out = (unsigned char *)to,
                       .avail_out = (unsigned)room};
    if (!start_gzip(&stream, Z_BEST_SPEED))
        return (Span){to, to};
    bool finished = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    deflateEnd(&stream);
    return (Span){to, finished ? to + stream.total_out : to};
}

static Span make_block(const BlockPlan *plan, int64_t block, char *buffer) {
    const Document *document = plan->document;
    size_t header_bytes = block == 0 ? document->header_bytes : 0;
    memcpy(buffer, document->header, header_bytes);
    int64_t first = plan->first + block * BLOCK_ITEMS, end = min64(first + BLOCK_ITEMS, plan->end);
    Span text = {buffer, document->format(document->data, first, end, buffer + header_bytes)};
    return plan->packed_room ? compress_block(text, buffer + plan->text_room, plan->packed_room) : text;
}

static bool write_made(Span block, bool packed, Destination *destination) {
    if (packed && block.start == block.end)
        return fail(destination->writer->error, STATUS_NO_MEMORY, "out of host memory while compressing");
    return destination_write(destination, block.start, (size_t)span_length(block));
}

bool write_block(Span text, bool packed, Destination *destination) {
    if (!packed)
        return write_made(text, false, destination);
    size_t room = compressBound((size_t)span_length(text)) + GZIP_FRAME_BYTES;
    char *buffer = host_alloc(destination->writer->error, 1, room);
    bool ok = buffer && write_made(compress_block(text, buffer, room), true, destination);
    free(buffer);
    return ok;
}

static bool write_round(const BlockPlan *plan, const Span *blocks, int64_t count, Destination *destination) {
    for (int64_t k = 0; k < count; k++) {
        if (!write_made(blocks[k], plan->packed_room > 0, destination))
            return false;
        destination->done = min64(destination->done + BLOCK_ITEMS, destination->total);
    }
    return true;
}

static int threads_wanted(const Destination *destination, int64_t blocks) {
    return team_size(destination->writer->threads, min64(blocks, ROUND_BLOCKS), 1);
}

// Two sets of buffers take turns: the caller's thread writes a round of blocks while the others make the
// next.
static bool write_blocks(const BlockPlan *plan, int64_t blocks, char *buffers, Destination *destination) {
    Span made[2][ROUND_BLOCKS];
    bool ok = true;
    for (int64_t first = 0, waiting = 0, set = 0; ok && (first < blocks || waiting > 0); set = !set) {
        int64_t count = min64(ROUND_BLOCKS, blocks - first);
#pragma omp parallel num_threads(threads_granted(threads_wanted(destination, blocks), plan->text_room *count))
        {
#pragma omp master
            ok = write_round(plan, made[!set], waiting, destination);
#pragma omp for schedule(dynamic) nowait
            for (int64_t k = 0; k < count; k++) {
                size_t buffer = (size_t)(set * ROUND_BLOCKS + k) * (plan->text_room + plan->packed_room);
                made[set][k] = make_block(plan, first + k, buffers + buffer);
            }
        }
        first += count;
        waiting = count;
    }
    return ok;
}

static bool write_range(const Document *document, int64_t first, int64_t end, bool packed,
                        Destination *destination) {
    BlockPlan plan = {document, first, end,
                      document->header_bytes + (size_t)min64(end - first, BLOCK_ITEMS) * document->item_room,
                      0};
    if (packed)
        plan.packed_room = compressBound(plan.text_room) + GZIP_FRAME_BYTES;
    int64_t blocks = max64(1, divide_up(end - first, BLOCK_ITEMS));
    char *buffers = host_alloc(destination->writer->error, min64(blocks, 2 * (int64_t)ROUND_BLOCKS),
                               plan.text_room + plan.packed_room);
    destination->done = first;
    destination->total = document->items;
    bool ok = buffers && write_blocks(&plan, blocks, buffers, destination);
    free(buffers);
    return ok;
}

bool write_items(const Document *document, int64_t first, int64_t end, Destination *destination) {
    return write_range(document, first, end, false, destination);
}

bool write_document(const char *path, const Document *document, const Writer *writer) {
    bool packed = span_ends_with(span_of(path), ".gz");
    Destination destination;
    return destination_open(&destination, path, false, writer) &&
           destination_close(&destination, write_range(document, 0, document->items, packed, &destination));
}

typedef struct {
    Destination destination;
    z_stream gzip; // has no state unless it is used
} PrintedFile;

static bool write_piece(PrintedFile *file, const char *bytes, size_t count, int flush) {
    if (!file->gzip.state)
        return destination_write(&file->destination, bytes, count);
    unsigned char packed[BUFSIZ];
    file->gzip.next_in = (const unsigned char *)bytes;
    file->gzip.avail_in = (unsigned)count;
    do {
        file->gzip.next_out = packed;
        file->gzip.avail_out = sizeof packed;
        deflate(&file->gzip, flush);
        if (!destination_write(&file->destination, packed, sizeof packed - file->gzip.avail_out))
            return false;
    } while (file->gzip.avail_out == 0);
    return true;
}

// In pieces, because zlib counts in 32 bits.
static ssize_t take_printed(void *data, const char *bytes, size_t count) {
    PrintedFile *file = data;
    for (size_t at = 0; at < count; at += BUFSIZ) {
        int64_t piece = min64((int64_t)(count - at), BUFSIZ);
        if (file->destination.writer->error->status != STATUS_OK ||
            !write_piece(file, bytes + at, (size_t)piece, Z_NO_FLUSH))
            return 0;
        file->destination.done += piece;
    }
    return (ssize_t)count;
}

bool write_printed(const char *path, void (*print)(FILE *, const void *), const void *data,
                   const Writer *writer) {
    Error *error = writer->error;
    PrintedFile file = {0};
    if (!destination_open(&file.destination, path, false, writer))
        return false;
    bool ready = !span_ends_with(span_of(path), ".gz") || start_gzip(&file.gzip, Z_DEFAULT_COMPRESSION);
    FILE *stream = ready ? fopencookie(&file, "w", (cookie_io_functions_t){.write = take_printed}) : NULL;
    if (stream)
        print(stream, data);
    else
        fail(error, STATUS_NO_MEMORY, "out of host memory while writing");
    bool ok =
        stream && fclose(stream) == 0 && error->status == STATUS_OK && write_piece(&file, NULL, 0, Z_FINISH);
    deflateEnd(&file.gzip);
    return destination_close(&file.destination, ok);
}
