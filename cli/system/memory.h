/* Allocation for the program itself. It never returns NULL: running out ends the program with a message. */
#ifndef CLI_SYSTEM_MEMORY_H
#define CLI_SYSTEM_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void *must_allocate(size_t count, size_t size); /* zeroed */
void *must_resize(void *block, size_t count, size_t size);
void *must_copy(const void *block, size_t count, size_t size);
char *must_print(const char *format, ...) PRINTF_LIKE(1);
char *must_vprint(const char *format, va_list arguments);

/* Adds to a string from must_print(), or starts one at NULL. */
void must_append(char **text, const char *format, ...) PRINTF_LIKE(2);

#endif
