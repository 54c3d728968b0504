// Files that all ranks see, and comparisons with what one process makes of them.
#pragma once

#include "solver/cgsolve.h"
#include "tests/ranks/world.h"
#include "tests/unit/matrices/io/file_samples.h"

// In rank 0's folder. Valid until the next call.
const char *common_path(const char *name);

const char *save_for_all(Bytes file, const char *name);

// The ranks must read what one process does, but for the limit on the size, which is higher on ranks.
// Returns whether the file was accepted.
bool check_read(const char *path, Reader settings);

// Through the public calls. Returns the status of the first that failed.
cgsolve_status read_inspect_and_write(const char *path, cgsolve_ranks *ranks, const char *output,
                                      cgsolve_matrix_info *info, cgsolve_error *error);
