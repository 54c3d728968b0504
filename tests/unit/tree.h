// Trees of files in the tests' folder.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// Writes `text` to test_path(name), and makes the folders on the way.
void tree_write(const char *name, const char *text);

END_C
