// A caller's function from one vector to another, which stands for a matrix or a preconditioner.
#pragma once

#include "runtime/device.h"

BEGIN_C

typedef struct {
    int (*apply)(const double *x, double *y, void *stream, void *data); // NULL where there is none
    void *data;
    const char *role; // for messages
    int64_t rows;
    Precision precision; // double or complex
    bool on_host;
    bool armed;      // until then, calls do nothing: the caller expects them only within a solve
    double *staging; // pinned room for x and y, where a GPU's vectors go to the host
} Callback;

// Completes a callback whose first six members are set.
void callback_open(Device *device, Callback *callback);
void callback_close(Device *device, Callback *callback);

// x and y are distinct, and on the device. Where `skip` isn't NULL, this waits for it, and calls nothing if
// it is set. It can't be captured in a graph.
void callback_run(Device *device, const Callback *callback, const double *x, double *y, const int *skip);

END_C
