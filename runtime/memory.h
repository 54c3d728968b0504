// Host allocation, checked for overflow. Release with free().
#pragma once

#include "runtime/error.h"

BEGIN_C

// These return NULL only on failure, which they record. A count of 0 is valid.
void *host_alloc(Error *error, int64_t count, size_t size);
void *host_zeroed(Error *error, int64_t count, size_t size);

// As realloc: on failure the old block stays valid.
void *host_resize(Error *error, void *block, int64_t count, size_t size);

// Aligned to 64 bytes.
void *host_aligned(Error *error, int64_t count, size_t size);

// Sets `bytes` to count * size, or fails if no machine could hold that.
bool array_bytes(Error *error, int64_t count, size_t size, size_t *bytes);

// The most that the process may ever hold: the machine's memory, or less under a cgroup or ulimit. It doesn't
// vary with what is in use, so a decision that rests on it repeats.
size_t host_memory_limit(void);

// What the process could still take, as far as the system tells. SIZE_MAX if it doesn't.
size_t host_free_bytes(void);

// Records that `bytes` of the memory called `kind` were needed. `purpose` may be NULL. Returns false.
bool fail_for_memory(Error *error, const char *kind, const char *purpose, size_t bytes, size_t free_bytes);

// The same, for host memory that the system has refused.
bool fail_for_refusal(Error *error, const char *purpose, size_t bytes);

// Fails unless `bytes` more fit. The system grants more than it has, and kills the process that uses it.
bool host_require(Error *error, size_t bytes, const char *purpose);

// memcpy on up to `threads` threads.
void host_copy(void *to, const void *from, size_t bytes, int threads);

END_C
