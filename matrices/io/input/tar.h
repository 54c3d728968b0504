// Walks the regular files of a tar archive: ustar, with GNU's and POSIX's long names and large sizes.
#pragma once

#include "matrices/io/input/source.h"

bool is_tar(Span start);

// Skips the rest of `member`, which starts zeroed, and moves it to the next. Returns false at the end and on
// failure, which it records in `reader`.
bool tar_next(Source *archive, const Reader *reader, Member *member);
