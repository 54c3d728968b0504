#include "runtime/primitives.h"

#include <string.h>

#include "runtime/backend.h"
#include "runtime/threads.h"

enum { PARALLEL_COUNT = 1 << 16, MAX_PARTS = 64, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

// Work is cut into one part a thread, and the result doesn't depend on the cut.
static int count_parts(const Device *device, int64_t count) {
    return count < PARALLEL_COUNT ? 1 : (int)min64(device->threads, MAX_PARTS);
}

static int64_t part_start(int64_t count, int parts, int part) {
    return min64(count, divide_up(count, parts) * part);
}

// Unsigned, so that a sum may wrap as it does on the GPU.
PORTABLE uint64_t load_item(const void *items, size_t bytes, int64_t i) {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    memcpy(bytes == sizeof wide ? (void *)&wide : (void *)&narrow, (const char *)items + i * bytes, bytes);
    return wide | narrow;
}

PORTABLE void store_item(void *items, size_t bytes, int64_t i, uint64_t wide) {
    const uint32_t narrow = (uint32_t)wide;
    memcpy((char *)items + i * bytes, bytes == sizeof wide ? (const void *)&wide : (const void *)&narrow,
           bytes);
}

// Returns `sum` plus the range's values, and replaces them by their prefix sums if `write`.
PORTABLE uint64_t scan_items(void *values, size_t bytes, int64_t start, int64_t end, uint64_t sum,
                             bool write) {
    for (int64_t i = start; i < end; i++) {
        const uint64_t value = load_item(values, bytes, i);
        if (write)
            store_item(values, bytes, i, sum);
        sum += value;
    }
    return sum;
}

static uint64_t scan_range(void *values, size_t bytes, int64_t start, int64_t end, uint64_t sum, bool write) {
    return bytes == 4 ? scan_items(values, 4, start, end, sum, write)
                      : scan_items(values, 8, start, end, sum, write);
}

static void scan_on_cpu(const Device *device, void *values, size_t bytes, int64_t count) {
    const int parts = count_parts(device, count);
    if (parts == 1) {
        scan_range(values, bytes, 0, count, 0, true);
        return;
    }
    uint64_t sums[MAX_PARTS];
    for (int write = 0; write <= 1; write++) {
#pragma omp parallel for num_threads(threads_granted(device->threads, count))
        for (int part = 0; part < parts; part++)
            sums[part] = scan_range(values, bytes, part_start(count, parts, part),
                                    part_start(count, parts, part + 1), write ? sums[part] : 0, write);
        scan_range(sums, sizeof *sums, 0, parts, 0, true);
    }
}

typedef struct {
    uint64_t *keys;
    void *payload;
} Records;

typedef struct {
    Records from, to;
    size_t payload_bytes; // 0 for none
    int64_t count;
    int parts, shift;
    uint64_t mask;
    int64_t (*places)[DIGITS]; // for each part
} RadixPass;

static void count_digits(const RadixPass pass, int part) {
    int64_t *counts = pass.places[part];
    memset(counts, 0, DIGITS * sizeof *counts);
    const int64_t end = part_start(pass.count, pass.parts, part + 1);
    for (int64_t i = part_start(pass.count, pass.parts, part); i < end; i++)
        counts[pass.from.keys[i] >> pass.shift & pass.mask]++;
}

// Turns counts into first places. Returns false if all keys share the digit, so that nothing need move.
static bool place_digits(const RadixPass pass) {
    int64_t place = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        const int64_t first = place;
        for (int part = 0; part < pass.parts; part++) {
            const int64_t count = pass.places[part][digit];
            pass.places[part][digit] = place;
            place += count;
        }
        if (place - first == pass.count)
            return false;
    }
    return true;
}

static void move_records(const RadixPass pass, int part) {
    int64_t *places = pass.places[part];
    const int64_t end = part_start(pass.count, pass.parts, part + 1);
    for (int64_t i = part_start(pass.count, pass.parts, part); i < end; i++) {
        const int64_t place = places[pass.from.keys[i] >> pass.shift & pass.mask]++;
        pass.to.keys[place] = pass.from.keys[i];
        if (pass.payload_bytes == 4)
            store_item(pass.to.payload, 4, place, load_item(pass.from.payload, 4, i));
        else if (pass.payload_bytes == 8)
            store_item(pass.to.payload, 8, place, load_item(pass.from.payload, 8, i));
    }
}

static void run_parts(const Device *device, const RadixPass pass, void (*step)(RadixPass, int)) {
#pragma omp parallel for num_threads(threads_granted(pass.parts > 1 ? device->threads : 1, 4 * pass.count))
    for (int part = 0; part < pass.parts; part++)
        step(pass, part);
}

static void sort_on_cpu(Device *device, Records records, int key_bits, size_t payload_bytes, int64_t count) {
    const Records spare = {device_alloc(device, count, sizeof(uint64_t)),
                           device_alloc(device, count, payload_bytes)};
    RadixPass pass = {.from = records, .to = spare, .payload_bytes = payload_bytes, .count = count};
    pass.parts = count_parts(device, count);
    pass.places = device_alloc(device, pass.parts, sizeof *pass.places);
    for (; device_ok(device) && pass.shift < key_bits; pass.shift += DIGIT_BITS) {
        pass.mask = ((uint64_t)1 << min64(DIGIT_BITS, key_bits - pass.shift)) - 1;
        run_parts(device, pass, count_digits);
        if (!place_digits(pass))
            continue;
        run_parts(device, pass, move_records);
        const Records sorted = pass.to;
        pass.to = pass.from;
        pass.from = sorted;
    }
    device_copy(device, records.keys, pass.from.keys, (size_t)count * sizeof(uint64_t));
    device_copy(device, records.payload, pass.from.payload, (size_t)count * payload_bytes);
    device_free(device, pass.places);
    device_free(device, spare.payload);
    device_free(device, spare.keys);
}

static void scan(Device *device, void *values, size_t bytes, int64_t count) {
    if (!device_ok(device) || count <= 0)
        return;
#ifdef CGSOLVE_CUDA
    if (device->is_gpu) {
        scan_on_gpu(device, values, bytes, count);
        return;
    }
#endif
    scan_on_cpu(device, values, bytes, count);
}

void exclusive_scan32(Device *device, int32_t *values, int64_t count) {
    scan(device, values, sizeof *values, count);
}

void exclusive_scan64(Device *device, int64_t *values, int64_t count) {
    scan(device, values, sizeof *values, count);
}

void sort_by_key(Device *device, uint64_t *keys, int key_bits, void *payload, size_t payload_bytes,
                 int64_t count) {
    if (!device_ok(device) || count <= 1 || key_bits <= 0)
        return;
    if (!payload)
        payload_bytes = 0;
#ifdef CGSOLVE_CUDA
    if (device->is_gpu) {
        sort_on_gpu(device, keys, key_bits, payload, payload_bytes, count);
        return;
    }
#endif
    sort_on_cpu(device, (Records){keys, payload}, key_bits, payload_bytes, count);
}
