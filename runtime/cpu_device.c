// The host as a device. Its work is complete once issued.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/backend.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

struct Marker {
    double seconds;
};

static void nothing_to_do(Device *device) {
    (void)device;
}

static void hand_over(Device *device, void *caller_stream) {
    (void)device, (void)caller_stream;
}

static void enter(Device *device, bool ordered, void *caller_stream) {
    (void)device, (void)ordered, (void)caller_stream;
}

static void release_all(Device *device) {
    for (int64_t i = 0; i < device->state->block_count; i++)
        free(device->state->blocks[i].start);
}

static void *allocate(Device *device, size_t bytes) {
    return host_aligned(&device->error, 1, bytes);
}

static void release(Device *device, void *block) {
    (void)device;
    free(block);
}

static size_t free_bytes(Device *device) {
    (void)device;
    return host_free_bytes();
}

static void fill(Device *device, void *block, int byte, size_t bytes) {
    const size_t piece = (size_t)2 << 20;
    if (device->threads == 1 || bytes < 2 * piece) {
        memset(block, byte, bytes);
        return;
    }
#pragma omp parallel for num_threads(threads_granted(device->threads, (int64_t)bytes / 8))
    for (size_t start = 0; start < bytes; start += piece)
        memset((char *)block + start, byte, bytes - start < piece ? bytes - start : piece);
}

static void copy(Device *device, void *to, const void *from, size_t bytes) {
    host_copy(to, from, bytes, device->threads);
}

static Marker *create_marker(Device *device, bool timed) {
    (void)timed;
    return host_zeroed(&device->error, 1, sizeof(Marker));
}

static void destroy_marker(Device *device, Marker *marker) {
    release(device, marker);
}

static void record_marker(Device *device, Marker *marker) {
    (void)device;
    marker->seconds = clock_seconds();
}

static void await_marker(Device *device, Marker *marker) {
    (void)device, (void)marker;
}

static double seconds_between(Device *device, Marker *from, Marker *to) {
    (void)device;
    return to->seconds - from->seconds;
}

static const Backend CPU_BACKEND = {
    .memory_name = "host",
    .close = release_all,
    .enter = enter,
    .leave = nothing_to_do,
    .hand_over = hand_over,
    .wait = nothing_to_do,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate,
    .release_pinned = release,
    .trim = nothing_to_do,
    .free_bytes = free_bytes,
    .fill = fill,
    .copy = copy,
    .upload = copy,
    .download = copy,
    .marker_create = create_marker,
    .marker_destroy = destroy_marker,
    .marker_record = record_marker,
    .marker_wait = await_marker,
    .marker_seconds = seconds_between,
};

static void read_processor_name(char *name, size_t capacity) {
    snprintf(name, capacity, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0) {
            snprintf(name, capacity, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
            break;
        }
    }
    fclose(file);
}

Device *device_open_cpu(int threads, Error *error) {
    Device *device = device_create(&CPU_BACKEND, threads, error);
    if (device)
        read_processor_name(device->name, sizeof device->name);
    return device;
}
