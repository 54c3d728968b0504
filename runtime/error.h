// Failures and warnings. The library never prints: it hands these to its caller.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// The values match cgsolve_status, but for the last, which no public call returns.
typedef enum {
    STATUS_OK,
    STATUS_BAD_ARGUMENT,
    STATUS_BAD_INPUT,
    STATUS_NO_MEMORY,
    STATUS_DEVICE,
    STATUS_OUTPUT,
    STATUS_CALLBACK,
    STATUS_CANCELLED,
} Status;

typedef struct {
    Status status;
    char message[1024];
    bool shared; // every rank has this failure
} Error;

// Records a failure unless one is recorded already, since the first names the cause. Returns false.
bool fail(Error *error, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

enum { MAX_WARNINGS = 8 };

typedef struct {
    int count;
    char text[MAX_WARNINGS][512];
} Warnings;

// Adds a warning unless the list is NULL, is full or has the same text.
void add_warning(Warnings *warnings, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A count as descriptions print it, such as 1,234,567. It is not negative.
typedef struct {
    char text[28];
} GroupedCount;
GroupedCount grouped(int64_t count);

END_C
