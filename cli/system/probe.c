#include "cli/system/probe.h"

#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <time.h>

/* A process can't end while the driver is starting. Most refusals come sooner than this, and never wake it.
 */
#define HEAD_START_NANOSECONDS 5000000L
#define NANOSECONDS 1000000000L

static int is_awaited(void *data) {
    device_probe *probe = data;
    return probe->awaited;
}

static void find_device(device_probe *probe) {
    probe->failed =
        cgsolve_context_create(&probe->options, &probe->info, &probe->context, &probe->error) != CGSOLVE_OK;
}

static void *find_device_shortly(void *data) {
    device_probe *probe = data;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += HEAD_START_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    sem_timedwait(&probe->needed, &until);
    find_device(probe);
    if (probe->warms_up)
        cgsolve_context_warm_up(probe->context, is_awaited, probe);
    return NULL;
}

void probe_start(device_probe *probe, const cgsolve_options *options, bool warms_up) {
    probe->options = *options;
    probe->warms_up = warms_up;
    probe->info.size = sizeof probe->info;
    probe->running = options->device != CGSOLVE_DEVICE_CPU && sem_init(&probe->needed, 0, 0) == 0 &&
                     pthread_create(&probe->thread, NULL, find_device_shortly, probe) == 0;
    if (!probe->running)
        find_device(probe);
}

static void join(device_probe *probe) {
    if (!probe->running)
        return;
    probe->awaited = true;
    sem_post(&probe->needed);
    pthread_join(probe->thread, NULL);
    sem_destroy(&probe->needed);
    probe->running = false;
}

void probe_release(device_probe *probe) {
    join(probe);
    cgsolve_context_destroy(probe->context);
    probe->context = NULL;
}

int probe_finish(device_probe *probe) {
    join(probe);
    return peers_agree(probe->failed ? complain_of(&probe->error, NULL) : EXIT_DONE);
}
