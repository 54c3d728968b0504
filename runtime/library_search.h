// Where a copy of one of NVIDIA's shared libraries may lie.
#pragma once

#include "runtime/portable.h"

BEGIN_C

typedef struct {
    const char *soname;  // libcusparse.so.12
    const char *name;    // cusparse, which is its folder in a wheel for CUDA 12
    int cuda_major;      // later wheels share one folder, such as cu13
    const char *toolkit; // the library folder of the toolkit that built us
    bool (*accept)(const char *path, void *context);
    void *context;
} LibrarySearch;

// Offers paths for dlopen to `accept`, best first, until it takes one. Returns whether it did.
bool search_for_library(const LibrarySearch *search);

END_C
