// The rules that hold on either device: sticky errors and the account of memory.
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/backend.h"
#include "runtime/memory.h"
#include "runtime/ranks/collectives.h"
#include "runtime/threads.h"

static const Backend *backend(const Device *device) {
    return device->state->backend;
}

Device *device_create(const Backend *kind, int threads, Error *error) {
    Device *device = host_zeroed(error, 1, sizeof *device);
    struct DeviceState *state = host_zeroed(error, 1, sizeof *state);
    if (!device || !state) {
        free(device);
        free(state);
        return NULL;
    }
    state->backend = kind;
    device->state = state;
    device->threads = threads_or_all(threads);
    return device;
}

void device_close(Device *device) {
    if (!device)
        return;
    backend(device)->close(device);
    ranks_release(device->ranks);
    free(device->state->blocks);
    free(device->state);
    free(device);
}

void device_enter(Device *device, bool ordered, void *caller_stream) {
    device->error.status = STATUS_OK;
    device->error.message[0] = '\0';
    backend(device)->enter(device, ordered, caller_stream);
}

void device_leave(Device *device) {
    backend(device)->leave(device);
}

void device_hand_over(Device *device, void *caller_stream) {
    if (device_ok(device))
        backend(device)->hand_over(device, caller_stream);
}

bool device_wait(Device *device) {
    if (device_ok(device))
        backend(device)->wait(device);
    return device_ok(device);
}

static bool make_room_in_account(Device *device) {
    struct DeviceState *state = device->state;
    if (state->block_count < state->block_capacity)
        return true;
    const int64_t capacity = max64(64, 2 * state->block_capacity);
    HeldBlock *blocks = host_resize(&device->error, state->blocks, capacity, sizeof *blocks);
    if (!blocks)
        return false;
    state->blocks = blocks;
    state->block_capacity = capacity;
    return true;
}

void *device_alloc(Device *device, int64_t count, size_t size) {
    size_t bytes = 0;
    if (!device_ok(device) || !array_bytes(&device->error, count, size, &bytes) ||
        !make_room_in_account(device))
        return NULL;
    void *block = backend(device)->allocate(device, bytes ? bytes : 1);
    if (!block)
        return NULL;
    device->state->blocks[device->state->block_count++] = (HeldBlock){block, bytes};
    device->bytes_held += bytes;
    if (device->bytes_held > device->bytes_peak)
        device->bytes_peak = device->bytes_held;
    return block;
}

void *device_zeroed(Device *device, int64_t count, size_t size) {
    void *block = device_alloc(device, count, size);
    if (block)
        device_fill(device, block, 0, (size_t)count * size);
    return block;
}

void *device_uploaded(Device *device, const void *host, int64_t count, size_t size) {
    void *block = device_alloc(device, count, size);
    device_upload(device, block, host, (size_t)count * size);
    return block;
}

void device_free(Device *device, void *block) {
    if (!block)
        return;
    struct DeviceState *state = device->state;
    int64_t at = state->block_count - 1; // temporaries are the newest
    while (at >= 0 && state->blocks[at].start != block)
        at--;
    if (at < 0) {
        fail(&device->error, STATUS_DEVICE, "internal error: freed a block that the device doesn't hold");
        return;
    }
    device->bytes_held -= state->blocks[at].bytes;
    state->block_count--;
    memmove(state->blocks + at, state->blocks + at + 1,
            (size_t)(state->block_count - at) * sizeof(HeldBlock));
    backend(device)->release(device, block);
}

void device_trim(Device *device) {
    backend(device)->trim(device);
}

size_t device_memory_limit(const Device *device) {
    return device->is_gpu ? device->gpu.memory_bytes : host_memory_limit();
}

bool device_require(Device *device, size_t bytes, const char *purpose) {
    // Asking the system costs more than a small allocation, which reports its own failure.
    if (!device_ok(device) || bytes < (size_t)16 << 20)
        return device_ok(device);
    const size_t free_bytes = backend(device)->free_bytes(device);
    if (bytes > free_bytes)
        fail_for_memory(&device->error, backend(device)->memory_name, purpose, bytes, free_bytes);
    return device_ok(device);
}

int device_locate(Device *device, const void *pointer) {
    return device->is_gpu && device_ok(device) ? backend(device)->locate(device, pointer) : HOST_MEMORY;
}

void *device_pinned_alloc(Device *device, size_t bytes) {
    return device_ok(device) ? backend(device)->allocate_pinned(device, bytes ? bytes : 1) : NULL;
}

void device_pinned_free(Device *device, void *block) {
    if (block)
        backend(device)->release_pinned(device, block);
}

void device_fill(Device *device, void *block, int byte, size_t bytes) {
    if (device_ok(device) && bytes)
        backend(device)->fill(device, block, byte, bytes);
}

void device_copy(Device *device, void *to, const void *from, size_t bytes) {
    if (device_ok(device) && bytes && to != from)
        backend(device)->copy(device, to, from, bytes);
}

void device_upload(Device *device, void *to, const void *host, size_t bytes) {
    if (device_ok(device) && bytes && to != host)
        backend(device)->upload(device, to, host, bytes);
}

bool device_download(Device *device, void *host, const void *from, size_t bytes) {
    if (device_ok(device) && bytes && host != from)
        backend(device)->download(device, host, from, bytes);
    return device_ok(device);
}

Marker *marker_create(Device *device, bool timed) {
    return device_ok(device) ? backend(device)->marker_create(device, timed) : NULL;
}

void marker_destroy(Device *device, Marker *marker) {
    if (marker)
        backend(device)->marker_destroy(device, marker);
}

void marker_record(Device *device, Marker *marker) {
    if (device_ok(device))
        backend(device)->marker_record(device, marker);
}

bool marker_wait(Device *device, Marker *marker) {
    if (device_ok(device))
        backend(device)->marker_wait(device, marker);
    return device_ok(device);
}

double marker_seconds(Device *device, Marker *from, Marker *to) {
    return marker_wait(device, to) ? backend(device)->marker_seconds(device, from, to) : 0;
}
