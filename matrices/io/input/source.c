#include "matrices/io/input/source.h"

#include "runtime/memory.h"

const char *const COMPRESSION_SUFFIXES[] = {".gz", ".xz", ".bz2", ".zst", ".lz4", ".z", NULL};

int64_t source_read(Source *source, void *to, int64_t room) {
    int64_t got = min64(room, source->ahead_end - source->ahead_at);
    memmove(to, source->ahead + source->ahead_at, (size_t)got);
    source->ahead_at += (int)got;
    while (got < room && !source->ended) {
        int64_t more = source->produce(source, (char *)to + got, room - got);
        source->failed = more < 0;
        if (source->failed)
            return -1;
        source->ended = more == 0;
        source->produced += more;
        got += more;
    }
    return got;
}

int64_t source_skip(Source *source, int64_t bytes) {
    char discarded[1 << 14];
    int64_t skipped = 0, got = 1;
    while (skipped < bytes && got > 0) {
        if ((got = source_read(source, discarded, min64(bytes - skipped, sizeof discarded))) < 0)
            return -1;
        skipped += got;
    }
    return skipped;
}

bool source_peek(Source *source, Span *start) {
    int64_t got = source_read(source, source->ahead, PEEK_BYTES);
    source->ahead_at = 0;
    source->ahead_end = (int)max64(got, 0);
    *start = (Span){source->ahead, source->ahead + source->ahead_end};
    return got >= 0;
}

// Measured against the file itself, so that one stream inside another gains nothing.
int64_t inflation_limit(const Source *source) {
    const Source *file = source;
    while (file->inner)
        file = file->inner;
    return FREE_INFLATED_BYTES + BYTES_A_VECTOR_ROW * source->reader->vector_rows +
           MAX_INFLATION * file->produced;
}

bool check_inflation(Source *source, int64_t bytes, const char *what) {
    Source *file = source;
    while (file->inner)
        file = file->inner;
    file->inflated += bytes;
    return file->inflated <= inflation_limit(source) ||
           refuse(source->reader, 0,
                  "%s expands beyond the limit of %d times its size; if that is real, decompress it first",
                  what, MAX_INFLATION);
}

bool source_hold(Source *source, int64_t most, HeldBytes *held) {
    held->size = 0;
    return source_hold_more(source, most, held);
}

bool source_hold_more(Source *source, int64_t most, HeldBytes *held) {
    enum { FIRST_BYTES = 256, STEP_BYTES = 1 << 24 };
    Error *error = source->reader->error;
    for (int64_t got = 1; got > 0; held->size += got) {
        if (!held->data || (held->size == held->capacity && held->size < most)) {
            int64_t capacity = min64(2 * held->capacity + FIRST_BYTES, most);
            char *grown = host_require(error, (size_t)(capacity - held->size), "the file's data")
                              ? host_resize(error, held->data, capacity, 1)
                              : NULL;
            if (!grown)
                return false;
            held->data = grown;
            held->capacity = capacity;
        }
        int64_t room = min64(min64(held->capacity, most) - held->size, STEP_BYTES);
        if ((got = source_read(source, held->data + held->size, room)) < 0)
            return false;
    }
    return true;
}

static int64_t produce_from_memory(Source *source, char *to, int64_t room) {
    int64_t got = min64(room, source->size - source->produced);
    if (got > 0)
        memcpy(to, ((MemorySource *)source)->bytes + source->produced, (size_t)got);
    return got;
}

MemorySource memory_source(Span bytes, const Reader *reader, Source *origin) {
    return (MemorySource){
        {.produce = produce_from_memory, .reader = reader, .inner = origin, .size = span_length(bytes)},
        bytes.start};
}
