// Where a file's bytes go. A regular file is written under a temporary name beside it and renamed when it is
// complete. Devices, pipes and open descriptors are written directly.
#pragma once

#include "runtime/ranks/ranks.h"

#include <limits.h>

// What every stage of a write shares.
typedef struct {
    int threads; // 0: all cores
    // May be NULL. It is called on the caller's thread, also while a pipe is blocked. Nonzero cancels.
    int (*progress)(int64_t done, int64_t total, void *data);
    void *progress_data;
    Error *error;
    Ranks *ranks; // may be NULL; otherwise the write is collective
} Writer;

typedef struct {
    const char *name; // for messages
    const Writer *writer;
    int64_t done, total; // for the progress; whoever writes keeps them
    bool can_block;
    bool replaces; // a failure leaves the path as it was
    int descriptor;
    char target[PATH_MAX];    // the path with its symbolic links followed; empty when writing directly
    char temporary[PATH_MAX]; // beside the target
} Destination;

// Whether the path would be written directly.
bool destination_is_stream(const char *path);

// "-" is standard output. Close it only if it opened. A `trial` only finds out whether it would open, and
// must be closed as incomplete.
bool destination_open(Destination *destination, const char *path, bool trial, const Writer *writer);
bool destination_write(Destination *destination, const void *bytes, size_t count);

// Records that the caller gave up. Returns false.
bool destination_cancel(const Destination *destination);

// For a rank that doesn't open the path itself. It may join the temporary file of the one that does, which
// gives false, and no error, if that can't be reached from here.
Destination destination_named(const char *path, const Writer *writer);
bool destination_join(Destination *destination, const char *temporary);
bool destination_seek(const Destination *destination, int64_t position);

// Puts the file in its place if it is `complete`, and otherwise removes it. Returns whether it is in place.
bool destination_close(Destination *destination, bool complete);
