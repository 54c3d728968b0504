// Numbers from the kernel's text files, under /proc and /sys.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// The number in `column`, from 0, after `label` at the start of a line of folder/name. -1 where there is
// none, as for "max". Allocates nothing, since a thread's first malloc reserves 64 MB of address space.
int64_t system_number(const char *folder, const char *name, const char *label, int column);

END_C
