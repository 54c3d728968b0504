// Reads a file that is held in memory. The fuzz targets use this too.
#pragma once

#include "matrices/io/read.h"

typedef struct {
    Source source;
    const char *bytes;
} MemorySource;

static inline int64_t produce_from_memory(Source *source, char *to, int64_t room) {
    int64_t got = min64(room, source->size - source->produced);
    if (got > 0)
        memcpy(to, ((MemorySource *)source)->bytes + source->produced, (size_t)got);
    return got;
}

static inline bool read_from_memory(const void *bytes, int64_t size, const Reader *reader, Content *content) {
    MemorySource memory = {{.produce = produce_from_memory, .reader = reader, .size = size}, bytes};
    *content = (Content){0};
    return read_source(&memory.source, reader, content);
}
