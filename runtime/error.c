#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fail(Error *error, Status status, const char *format, ...) {
    if (error->status != STATUS_OK)
        return false;
    error->status = status;
    error->shared = false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

void add_warning(Warnings *warnings, const char *format, ...) {
    if (!warnings || warnings->count == MAX_WARNINGS)
        return;
    char *text = warnings->text[warnings->count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof warnings->text[0], format, arguments);
    va_end(arguments);
    for (int i = 0; i < warnings->count; i++)
        if (strcmp(warnings->text[i], text) == 0)
            return;
    warnings->count++;
}

GroupedCount grouped(int64_t count) {
    GroupedCount all;
    (void)snprintf(all.text, sizeof all.text, count < 1000 ? "%.21s%d" : "%.21s,%03d",
                   count < 1000 ? "" : grouped(count / 1000).text, (int)(count % 1000));
    return all;
}
