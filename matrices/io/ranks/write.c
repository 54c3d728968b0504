#include "matrices/io/ranks/write.h"

#include "matrices/team.h"
#include "runtime/memory.h"

#include <stdlib.h>

typedef struct {
    const Document *document;
    const Writer *callers;
    Writer writer; // whose progress function wraps the caller's
    Destination destination;
    bool open;
    bool alone;          // rank 0 is at work on the file, and the others wait for it
    int64_t *first_item; // of each rank in a run, and then the count of all
    int64_t own;         // items in a run
    int64_t done;        // of all items, where they go through rank 0
} SharedWrite;

static int64_t all_items(const SharedWrite *write) {
    return write->first_item[rank_count(write->writer.ranks)] * write->document->runs;
}

static int ask_caller(const SharedWrite *write, int64_t done) {
    const Writer *callers = write->callers;
    return callers->progress && callers->progress(done, all_items(write), callers->progress_data);
}

static int report_progress(int64_t done, int64_t total, void *data) {
    const SharedWrite *write = data;
    const Writer *writer = &write->writer;
    if (write->alone) // a pipe may block for ever, and any rank must be able to give up
        return ask_caller(write, write->done) || !ranks_any(writer->ranks, writer->error, true) ||
               !ranks_agree(writer->ranks, writer->error);
    if (ranks_alarmed(writer->ranks))
        return !fail(writer->error, STATUS_CANCELLED, "another rank has failed");
    return ask_caller(write, (int64_t)((double)done / (double)max64(total, 1) * (double)all_items(write)));
}

// Every rank calls this once rank 0 has done what it does alone.
static bool wait_for_rank_0(SharedWrite *write) {
    const Writer *writer = &write->writer;
    write->alone = false;
    while (ranks_any(writer->ranks, writer->error, false)) {
        if (ask_caller(write, write->done))
            destination_cancel(&write->destination);
        ranks_agree(writer->ranks, writer->error);
    }
    return writer->error->status == STATUS_OK;
}

static int64_t bytes_of_items(const SharedWrite *write, int64_t first, int64_t end) {
    const Document *document = write->document;
    const int parts = team_size(write->writer.threads, end - first, BLOCK_ITEMS);
    const size_t room = (size_t)min64(end - first, BLOCK_ITEMS) * document->item_room;
    char *buffers = host_alloc(write->writer.error, parts, room);
    int64_t bytes = 0;
    if (!buffers)
        return 0;
#pragma omp parallel for num_threads(threads_granted(parts, 64 * (end - first))) reduction(+ : bytes)
    for (int part = 0; part < parts; part++) {
        char *buffer = buffers + (size_t)part * room;
        const int64_t stop = first + share_start(end - first, part + 1, parts);
        for (int64_t at = first + share_start(end - first, part, parts); at < stop; at += BLOCK_ITEMS)
            bytes += document->format(document->data, at, min64(at + BLOCK_ITEMS, stop), buffer) - buffer;
    }
    free(buffers);
    return bytes;
}

// A run is formatted twice, to measure it and to write it, so that its text is never held.
static void write_together(SharedWrite *write) {
    Ranks *ranks = write->writer.ranks;
    Error *error = write->writer.error;
    Document own = *write->document;
    own.header_bytes = own_rank(ranks) == 0 ? own.header_bytes : 0;
    for (int64_t run = 0, position = 0; run < own.runs && error->status == STATUS_OK; run++) {
        const int64_t first = run * write->own, end = first + write->own;
        int64_t *start =
            ranks_offsets(ranks, error, (int64_t)own.header_bytes + bytes_of_items(write, first, end));
        if (start && destination_seek(&write->destination, position + start[own_rank(ranks)]))
            write_items(&own, first, end, &write->destination);
        position += start ? start[rank_count(ranks)] : 0;
        own.header_bytes = 0;
        free(start);
    }
}

// Rank 0 gets the text of the items from `first` up to `end` of one run. `scratch` has room for a block.
static bool collect_text(const SharedWrite *write, int64_t run, int64_t first, int64_t end, char *scratch,
                         Parcels *text) {
    Ranks *ranks = write->writer.ranks;
    const int64_t own_first = write->first_item[own_rank(ranks)], before = run * write->own - own_first;
    const int64_t from = max64(first, own_first), to = min64(end, own_first + write->own);
    const char *filled =
        from < to ? write->document->format(write->document->data, before + from, before + to, scratch)
                  : scratch;
    int64_t *start = host_zeroed(write->writer.error, rank_count(ranks) + 1, sizeof *start);
    for (int r = 1; start && r <= rank_count(ranks); r++)
        start[r] = filled - scratch;
    const bool ok = ranks_exchange(ranks, write->writer.error, (Parcels){start, scratch}, 1, text);
    free(start);
    return ok;
}

// The next block's, which may span several runs. Returns the end of rank 0's text.
static char *collect_block(SharedWrite *write, char *scratch, char *to) {
    const int ranks = rank_count(write->writer.ranks);
    const int64_t run_items = write->first_item[ranks],
                  end = min64(write->done + BLOCK_ITEMS, all_items(write));
    while (write->done < end) {
        const int64_t first = write->done % run_items, count = min64(run_items - first, end - write->done);
        Parcels text;
        if (!collect_text(write, write->done / run_items, first, first + count, scratch, &text))
            break;
        to = mempcpy(to, text.items, (size_t)text.start[ranks]);
        parcels_free(&text);
        write->done += count;
    }
    return to;
}

static void write_through_rank_0(SharedWrite *write, bool packed) {
    const Document *document = write->document;
    Error *error = write->writer.error;
    const size_t room =
        document->header_bytes + (size_t)min64(all_items(write), BLOCK_ITEMS) * document->item_room;
    char *block = host_alloc(error, 2, room);
    if (!block)
        return;
    char *after_header = mempcpy(block, document->header, document->header_bytes);
    do {
        const char *end = collect_block(write, block + room, write->done == 0 ? after_header : block);
        write->alone = own_rank(write->writer.ranks) == 0;
        if (write->alone && error->status == STATUS_OK)
            write_block((Span){block, end}, packed, &write->destination);
    } while (wait_for_rank_0(write) && write->done < all_items(write));
    free(block);
}

// Returns whether all ranks have the file open.
static bool open_file(SharedWrite *write, const char *path, bool packed) {
    const Writer *writer = &write->writer;
    const bool leads = write->alone = own_rank(writer->ranks) == 0;
    write->destination = destination_named(path, writer);
    write->open = leads && destination_open(&write->destination, path, false, writer);
    char temporary[PATH_MAX];
    memcpy(temporary, write->destination.temporary, sizeof temporary);
    if (!wait_for_rank_0(write) ||
        !ranks_broadcast(writer->ranks, writer->error, 0, temporary, sizeof temporary))
        return false;
    write->destination.replaces = temporary[0] != '\0';
    if (!temporary[0] || packed)
        return false;
    write->open = leads || destination_join(&write->destination, temporary);
    return !ranks_any(writer->ranks, writer->error, !write->open) && writer->error->status == STATUS_OK;
}

bool write_document_on_ranks(const char *path, const Document *document, const Writer *writer) {
    Ranks *ranks = writer->ranks;
    const bool packed = span_ends_with(span_of(path), ".gz");
    SharedWrite write = {document, writer, .writer = *writer, .own = document->items / document->runs};
    write.writer.progress = report_progress;
    write.writer.progress_data = &write;
    if (!(write.first_item = ranks_offsets(ranks, writer->error, write.own)))
        return false;
    if (open_file(&write, path, packed))
        write_together(&write);
    else if (writer->error->status == STATUS_OK)
        write_through_rank_0(&write, packed);
    // A network's file system may take the bytes, or refuse them, only when the file is closed.
    if (write.open && own_rank(ranks) > 0)
        destination_close(&write.destination, true);
    const bool complete = ranks_agree(ranks, writer->error);
    if (write.open && own_rank(ranks) == 0)
        destination_close(&write.destination, complete);
    free(write.first_item);
    return ranks_agree(ranks, writer->error);
}
