/* Finds the device on a second thread, so that starting the GPU and loading its kernels overlap the reading.
 */
#ifndef CLI_SYSTEM_PROBE_H
#define CLI_SYSTEM_PROBE_H

#include "solver/cgsolve.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    cgsolve_options options;
    cgsolve_device_info info;
    cgsolve_context *context; /* for the options of what follows */
    cgsolve_error error;
    atomic_bool failed, awaited;
    bool warms_up, running;
    pthread_t thread;
    sem_t needed;
} device_probe;

void probe_start(device_probe *probe, const cgsolve_options *options, bool warms_up);

/* Waits for the answer, on every rank. Returns an exit status, having complained if it isn't 0. */
int probe_finish(device_probe *probe);

/* Joins the thread if it still runs, and closes the device. Takes a zeroed probe too. */
void probe_release(device_probe *probe);

#endif
