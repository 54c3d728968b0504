#include "runtime/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/cgroup.h"
#include "runtime/system_file.h"
#include "runtime/threads.h"

enum { ALIGNMENT = 64, HUGE_PAGE_THRESHOLD = 4 << 20, PARALLEL_BYTES = 1 << 20 };

bool array_bytes(Error *error, int64_t count, size_t size, size_t *bytes) {
    if (count >= 0 && !__builtin_mul_overflow((size_t)count, size, bytes) && *bytes <= PTRDIFF_MAX)
        return true;
    return fail(error, STATUS_NO_MEMORY, "out of memory: can't hold %" PRId64 " items of %zu bytes", count,
                size);
}

// From a file of /proc that counts in kilobytes.
static int64_t listed_bytes(const char *name, const char *label, int64_t otherwise) {
    const int64_t kilobytes = system_number("/proc", name, label, 0);
    return kilobytes < 0 ? otherwise : 1024 * kilobytes;
}

static int64_t process_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur
                                                                          : INT64_MAX;
}

size_t host_memory_limit(void) {
    const int64_t physical = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return (size_t)min64(min64(physical > 0 ? physical : INT64_MAX, cgroup_memory("").limit),
                         min64(process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)));
}

size_t host_free_bytes(void) {
    enum { NEVER_OVERCOMMIT = 2 };
    const int64_t unknown = INT64_MAX / 2;
    const GroupMemory group = cgroup_memory("");
    int64_t bytes = min64(listed_bytes("meminfo", "MemAvailable:", unknown), group.unused);
    bytes = min64(bytes + listed_bytes("meminfo", "SwapFree:", 0), group.unused_with_swap);
    bytes = min64(bytes, process_limit(RLIMIT_AS) - listed_bytes("self/status", "VmSize:", 0));
    bytes = min64(bytes, process_limit(RLIMIT_DATA) - listed_bytes("self/status", "VmData:", 0));
    if (system_number("/proc/sys/vm", "overcommit_memory", "", 0) == NEVER_OVERCOMMIT)
        bytes = min64(bytes, listed_bytes("meminfo", "CommitLimit:", unknown) -
                                 listed_bytes("meminfo", "Committed_AS:", 0));
    return bytes >= unknown ? SIZE_MAX : (size_t)max64(bytes, 0);
}

static void describe_bytes(char *text, size_t capacity, size_t bytes) {
    if (bytes < 1000000)
        snprintf(text, capacity, "%zu bytes", bytes);
    else if (bytes < 1000000000)
        snprintf(text, capacity, "%zu bytes (%.1f MB)", bytes, (double)bytes / 1e6);
    else
        snprintf(text, capacity, "%zu bytes (%.1f GB)", bytes, (double)bytes / 1e9);
}

bool fail_for_memory(Error *error, const char *kind, const char *purpose, size_t bytes, size_t free_bytes) {
    char needed[64], left[64] = "an unknown amount";
    describe_bytes(needed, sizeof needed, bytes);
    if (free_bytes != SIZE_MAX)
        describe_bytes(left, sizeof left, free_bytes);
    return fail(error, STATUS_NO_MEMORY, "out of memory on the %s%s%s: %s needed, %s free", kind,
                purpose ? " for " : "", purpose ? purpose : "", needed, left);
}

bool fail_for_refusal(Error *error, const char *purpose, size_t bytes) {
    const size_t free_bytes = host_free_bytes(); // if that is enough, a limit that we can't see is the cause
    return fail_for_memory(error, "host", purpose, bytes, free_bytes < bytes ? free_bytes : SIZE_MAX);
}

bool host_require(Error *error, size_t bytes, const char *purpose) {
    enum { NOT_WORTH_ASKING = 64 << 20 };
    const size_t free_bytes = bytes > NOT_WORTH_ASKING ? host_free_bytes() : SIZE_MAX;
    return bytes <= free_bytes || fail_for_memory(error, "host", purpose, bytes, free_bytes);
}

// Huge pages spare most page faults when a large array is first written, and most TLB misses afterwards.
static void ask_for_huge_pages(char *block, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), offset = (uintptr_t)block % page;
    // Whole pages around the block: advice on a part would split the mapping, which realloc then can't move.
    (void)madvise(block - offset, bytes + offset, MADV_HUGEPAGE);
}

static void *checked(Error *error, void *block, size_t bytes) {
    if (!block)
        fail_for_refusal(error, NULL, bytes);
    else if (bytes >= HUGE_PAGE_THRESHOLD)
        ask_for_huge_pages(block, bytes);
    return block;
}

void *host_alloc(Error *error, int64_t count, size_t size) {
    size_t bytes = 0;
    return array_bytes(error, count, size, &bytes) ? checked(error, malloc(bytes ? bytes : 1), bytes) : NULL;
}

void *host_zeroed(Error *error, int64_t count, size_t size) {
    size_t bytes = 0;
    return array_bytes(error, count, size, &bytes) ? checked(error, calloc(bytes ? bytes : 1, 1), bytes)
                                                   : NULL;
}

void *host_resize(Error *error, void *block, int64_t count, size_t size) {
    size_t bytes = 0;
    if (!array_bytes(error, count, size, &bytes))
        return NULL;
    return checked(error, realloc(block, bytes ? bytes : 1), bytes);
}

void *host_aligned(Error *error, int64_t count, size_t size) {
    size_t bytes = 0;
    if (!array_bytes(error, count, size, &bytes))
        return NULL;
    // Unlike aligned_alloc this takes the exact size, so that AddressSanitizer sees the smallest overrun.
    void *block = NULL;
    return checked(error, posix_memalign(&block, ALIGNMENT, bytes ? bytes : 1) == 0 ? block : NULL, bytes);
}

void host_copy(void *to, const void *from, size_t bytes, int threads) {
    if (threads == 1 || bytes < PARALLEL_BYTES) {
        memcpy(to, from, bytes);
        return;
    }
    const size_t share = (size_t)divide_up((int64_t)bytes, (int64_t)threads * ALIGNMENT) * ALIGNMENT;
#pragma omp parallel for num_threads(threads_granted(threads, (int64_t)bytes / 8))
    for (size_t start = 0; start < bytes; start += share)
        memcpy((char *)to + start, (const char *)from + start, bytes - start < share ? bytes - start : share);
}
