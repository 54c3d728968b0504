// Preloaded, it fails one calloc() of FAILING_COUNT items: the one after FAILING_SKIPS others of that count.
#include <stdlib.h>

void *__libc_calloc(size_t count, size_t size); // NOLINT(bugprone-reserved-identifier)

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void *calloc(size_t count, size_t size) {
    static long seen;
    return (long)count == setting("FAILING_COUNT") && seen++ == setting("FAILING_SKIPS")
               ? NULL
               : __libc_calloc(count, size);
}
