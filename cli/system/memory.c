#include "cli/system/memory.h"

#include "cli/peers/peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *present(void *block) {
    if (!block)
        peers_give_up("out of memory");
    return block;
}

void *must_allocate(size_t count, size_t size) {
    return present(calloc(count ? count : 1, size));
}

void *must_resize(void *block, size_t count, size_t size) {
    return present(reallocarray(block, count ? count : 1, size));
}

void *must_copy(const void *block, size_t count, size_t size) {
    void *copy = must_allocate(count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

char *must_vprint(const char *format, va_list arguments) {
    char *text = NULL;
    return present(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vprint(format, arguments);
    va_end(arguments);
    return text;
}

void must_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *tail = must_vprint(format, arguments);
    va_end(arguments);
    char *whole = must_print("%s%s", *text ? *text : "", tail);
    free(tail);
    free(*text);
    *text = whole;
}
