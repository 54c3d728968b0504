// Where a file's bytes go. A regular file is written under a temporary name beside it and renamed when it is
// complete. Devices, pipes and open descriptors are written directly.
#pragma once

#include "runtime/error.h"

#include <limits.h>

typedef struct {
    const char *name; // for messages
    Error *error;
    int descriptor;
    char target[PATH_MAX];    // the path with its symbolic links followed; empty when writing directly
    char temporary[PATH_MAX]; // beside the target
} Destination;

// "-" is standard output. Close it only if it opened. A `trial` only finds out whether it would open, and
// must be closed as incomplete.
bool destination_open(Destination *destination, const char *path, bool trial, Error *error);
bool destination_write(Destination *destination, const void *bytes, size_t count);

// Puts the file in its place if it is `complete`, and otherwise removes it. Returns whether it is in place.
bool destination_close(Destination *destination, bool complete);
