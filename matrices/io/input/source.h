// Streams of bytes. Wrappers stack: a file may hold gzip, which holds a tar archive, which holds UTF-16.
// No parser ever seeks back, so pipes work like files.
#pragma once

#include "matrices/io/input/reader.h"
#include "matrices/io/text/span.h"

#include <zlib.h>

enum { PEEK_BYTES = 1024 };

// The first member of each kind of source.
typedef struct Source {
    // Gives some bytes, 0 at the end, or -1 after recording an error.
    int64_t (*produce)(struct Source *self, char *to, int64_t room);
    const Reader *reader;
    struct Source *inner; // NULL for the file itself
    int64_t size;         // 0 where unknown
    int64_t produced;
    int64_t inflated; // of the file itself: by all the compressed streams in it
    bool ended, failed;
    int ahead_at, ahead_end;
    char ahead[PEEK_BYTES];
} Source;

// Gives fewer bytes than `room` only at the end, and -1 on failure.
int64_t source_read(Source *source, void *to, int64_t room);

// How many bytes have been read.
static inline int64_t source_position(const Source *source) {
    return source->produced - (source->ahead_end - source->ahead_at);
}

// Discards up to `bytes`. Returns how many, or -1.
int64_t source_skip(Source *source, int64_t bytes);

// Shows the next PEEK_BYTES, and leaves them to be read.
bool source_peek(Source *source, Span *start);

// What a file's bytes may have expanded to, once `source` has come this far.
int64_t inflation_limit(const Source *source);

// Counts `bytes` more of decompressed data against that. `what` is like "the gzip stream".
bool check_inflation(Source *source, int64_t bytes, const char *what);

// The suffixes of compressed files, ending with NULL.
extern const char *const COMPRESSION_SUFFIXES[];

typedef struct {
    char *data;
    int64_t size, capacity;
} HeldBytes;

// Reads up to `most` bytes in place of those held. Room grows with the bytes that come. free() the data in
// any case.
bool source_hold(Source *source, int64_t most, HeldBytes *held);

// The same after those held, until there are `most` in all.
bool source_hold_more(Source *source, int64_t most, HeldBytes *held);

static inline Span held_span(const HeldBytes *held) {
    return (Span){held->data, held->data + held->size};
}

typedef struct {
    Source source;
    const char *bytes;
} MemorySource;

// `origin`, which may be NULL, is where the bytes came from. Its limits go on counting.
MemorySource memory_source(Span bytes, const Reader *reader, Source *origin);

typedef struct Unpacker Unpacker;

enum { MEMBER_NAME_ROOM = 1024 };

// The bytes of one file in an archive.
typedef struct {
    Source source;
    char name[MEMBER_NAME_ROOM];
    Unpacker *unpacker; // NULL in a tar archive
} Member;

typedef struct {
    Source source;
    int descriptor;
    bool bounded; // it ends at its size, whatever follows
} FileSource;

// "-" is standard input. If it opened, close() the descriptor afterwards.
bool file_source_open(FileSource *file, const char *path, const Reader *reader);

// For a regular file whose parts ranks share: gives only the bytes from `first` up to `end` from now on.
bool file_source_select(FileSource *file, int64_t first, int64_t end);

typedef struct {
    Source source;
    z_stream stream;
    bool between_members;
    unsigned char input[1 << 15];
} GzipSource;

// If it opened, inflateEnd() the stream afterwards.
bool gzip_source_open(GzipSource *gzip, Source *inner, const Reader *reader);

static inline uint64_t unsigned_at(const void *at, int bytes, bool big_endian) {
    uint64_t bits = 0;
    for (int k = 0; k < bytes; k++)
        bits = bits << 8 | ((const unsigned char *)at)[big_endian ? k : bytes - 1 - k];
    return bits;
}

typedef struct {
    int width; // of a code unit in bytes; 1 for ASCII and UTF-8
    bool big_endian;
    int mark_bytes; // of the byte-order mark
} Encoding;

Encoding detect_encoding(Span start);

// UTF-16 or UTF-32 as single bytes. Characters outside ASCII become '?', but for the minus sign.
typedef struct {
    Source source;
    Encoding encoding;
} WideSource;

void wide_source_open(WideSource *wide, Source *inner, Encoding encoding, const Reader *reader);
