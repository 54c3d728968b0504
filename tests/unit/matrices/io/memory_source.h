// Reads a file that is held in memory. The fuzz targets use this too.
#pragma once

#include "matrices/io/read.h"

static inline bool read_from_memory(const void *bytes, int64_t size, const Reader *reader, Content *content) {
    MemorySource memory = memory_source((Span){bytes, (const char *)bytes + size}, reader, NULL);
    *content = (Content){0};
    return read_source(&memory.source, reader, content);
}
