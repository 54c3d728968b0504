// What a file's name promises about its content.
#pragma once

#include "runtime/error.h"

// The values match cgsolve_content.
typedef enum {
    OUTPUT_ANY,
    OUTPUT_VECTORS,
    OUTPUT_MATRIX,
    OUTPUT_CSV,
    OUTPUT_SVG,
    OUTPUT_HTML,
    OUTPUT_KINDS
} OutputKind;

// Refuses a suffix that names another format or compression than would be written. An unknown one passes,
// and so do the names of pipes, devices and descriptors.
bool check_suffix(const char *path, OutputKind kind, Error *error);
