// How a long step tells the caller where it is, and learns that it should stop.
#pragma once

#include "runtime/error.h"

BEGIN_C

typedef struct {
    int (*report)(const char *step, double done, void *data); // may be NULL; nonzero cancels
    void *data;
    double due;       // the time of the next report; if negative, every call is passed on
    const char *step; // of the last call
    double done;
} Progress;

// Call it at least ten times a second; it reads the clock, and passes few of the calls on. `step` is a phrase
// such as "ordering", and `done` its share from 0 to 1. Returns false, with STATUS_CANCELLED, once the caller
// cancels, and after any other failure. A NULL `progress` never cancels.
bool progress_goes_on(Progress *progress, const char *step, double done, Error *error);

END_C
