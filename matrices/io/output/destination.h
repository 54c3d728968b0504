// Where a file's bytes go. A regular file is written under a temporary name beside it and renamed when it is
// complete. Devices, pipes and open descriptors are written directly.
#pragma once

#include "runtime/error.h"

#include <limits.h>

// What every stage of a write shares.
typedef struct {
    int threads; // 0: all cores
    // May be NULL. It is called on the caller's thread, also while a pipe is blocked. Nonzero cancels.
    int (*progress)(int64_t done, int64_t total, void *data);
    void *progress_data;
    Error *error;
} Writer;

typedef struct {
    const char *name; // for messages
    const Writer *writer;
    int64_t done, total; // for the progress; whoever writes keeps them
    bool can_block;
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

// Puts the file in its place if it is `complete`, and otherwise removes it. Returns whether it is in place.
bool destination_close(Destination *destination, bool complete);
