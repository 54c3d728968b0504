// Libraries that are loaded only when a file needs them, so that neither a build nor a link does.
#pragma once

#include "matrices/io/input/reader.h"

typedef struct {
    const char *name;
    const char *debian, *fedora; // its packages
    const char *const *files;    // to try in turn, ending with NULL
    const char *const *symbols;  // ending with NULL
} OptionalLibrary;

// Fills `functions`, a struct with a function pointer for each symbol, in order. Returns a handle for
// dlclose(), or NULL after refusing the file, which is `what`, such as "a zip archive".
void *load_optional_library(const OptionalLibrary *library, void *functions, const Reader *reader,
                            const char *what);
