#include "tests/allocations/ledger.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/device.h"

enum { MOST_BLOCKS = 1 << 16 };

typedef struct {
    const void *block;
    Place place;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry live[MOST_BLOCKS];
static int live_count;
static int64_t allocations, countdown = -1;
static Place failing_place;

void ledger_plan_failure(Place place, int64_t skipped) {
    failing_place = place;
    countdown = skipped;
}

bool ledger_end_plan(void) {
    const bool happened = countdown < 0;
    countdown = -1;
    return happened;
}

int64_t ledger_allocations(void) {
    return allocations;
}

int ledger_live_blocks(void) {
    return live_count;
}

static bool is_doomed(Place place) {
    pthread_mutex_lock(&lock);
    allocations++;
    const bool doomed = place == failing_place && countdown >= 0 && countdown-- == 0;
    pthread_mutex_unlock(&lock);
    return doomed;
}

static void *enter_block(void *block, Place place) {
    pthread_mutex_lock(&lock);
    if (live_count == MOST_BLOCKS)
        abort();
    if (block)
        live[live_count++] = (Entry){block, place};
    pthread_mutex_unlock(&lock);
    return block;
}

static void strike_block(const void *block, Place place) {
    pthread_mutex_lock(&lock);
    int at = live_count - 1;
    while (at >= 0 && (live[at].block != block || live[at].place != place))
        at--;
    if (at >= 0)
        live[at] = live[--live_count];
    pthread_mutex_unlock(&lock);
}

// A count that can't be met takes the allocator's own way of failing.
static int64_t host_count(int64_t count) {
    return is_doomed(ON_HOST) ? -1 : count;
}

static Device *charged(Device *device) {
    if (device->is_gpu && device_ok(device) && is_doomed(ON_GPU))
        fail(&device->error, STATUS_NO_MEMORY, "out of memory on the GPU, as the test planned");
    return device;
}

// Declares the real function as real_NAME, and starts the definition of what stands in for it.
#define WRAP(Result, name, ...)                                                                              \
    Result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                \
    Result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                             \
    Result wrapped_##name(__VA_ARGS__)

WRAP(void *, host_alloc, Error *error, int64_t count, size_t size) {
    return enter_block(real_host_alloc(error, host_count(count), size), ON_HOST);
}

WRAP(void *, host_zeroed, Error *error, int64_t count, size_t size) {
    return enter_block(real_host_zeroed(error, host_count(count), size), ON_HOST);
}

WRAP(void *, host_aligned, Error *error, int64_t count, size_t size) {
    return enter_block(real_host_aligned(error, host_count(count), size), ON_HOST);
}

WRAP(void *, host_resize, Error *error, void *block, int64_t count, size_t size) {
    strike_block(block, ON_HOST);
    void *resized = real_host_resize(error, block, host_count(count), size);
    enter_block(resized ? resized : block, ON_HOST);
    return resized;
}

WRAP(void, free, void *block) {
    strike_block(block, ON_HOST);
    real_free(block);
}

// A CPU device's blocks are entered here too, since closing a device hides what was not freed.
WRAP(void *, device_alloc, Device *device, int64_t count, size_t size) {
    return enter_block(real_device_alloc(charged(device), count, size), ON_GPU);
}

WRAP(void *, device_zeroed, Device *device, int64_t count, size_t size) {
    return enter_block(real_device_zeroed(charged(device), count, size), ON_GPU);
}

WRAP(void *, device_uploaded, Device *device, const void *host, int64_t count, size_t size) {
    return enter_block(real_device_uploaded(charged(device), host, count, size), ON_GPU);
}

WRAP(void *, device_pinned_alloc, Device *device, size_t bytes) {
    return enter_block(real_device_pinned_alloc(charged(device), bytes), ON_GPU);
}

WRAP(void, device_free, Device *device, void *block) {
    strike_block(block, ON_GPU);
    real_device_free(device, block);
}

WRAP(void, device_pinned_free, Device *device, void *block) {
    strike_block(block, ON_GPU);
    real_device_pinned_free(device, block);
}
