// zip archives and the compressed streams other than gzip, through libarchive.
#pragma once

#include "matrices/io/input/source.h"

typedef struct {
    const char *magic;
    const char *name; // such as "xz"
    int filter;       // libarchive's code; 0 for zip
} Packing;

// NULL if the bytes begin no such thing.
const Packing *packing_of(Span start);

static inline bool is_zip(const Packing *packing) {
    return packing && packing->filter == 0;
}

// NULL on failure. Closing NULL is harmless.
Unpacker *unpacker_open(Source *packed, const Packing *packing, const Reader *reader);
void unpacker_close(Unpacker *unpacker);

// Skips the rest of `member`, which starts zeroed, and moves it to the next file. A compressed stream has
// one. Returns false at the end and on failure, which it records.
bool unpacker_next(Unpacker *unpacker, Member *member);
