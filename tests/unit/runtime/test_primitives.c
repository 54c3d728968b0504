#include <stdlib.h>

#include "runtime/primitives.h"
#include "tests/unit/test.h"

enum { MOST = 70001 };
static const int64_t COUNTS[] = {0, 1, 2, 255, 1000, MOST};
static const int64_t *const COUNTS_END = COUNTS + sizeof COUNTS / sizeof *COUNTS;

static void *to_device(Device *device, const void *host, int64_t count, size_t size) {
    void *block = device_alloc(device, count, size);
    device_upload(device, block, host, (size_t)count * size);
    return block;
}

static void take_back(Device *device, void *host, void *block, int64_t count, size_t size) {
    CHECK(device_download(device, host, block, (size_t)count * size));
    device_free(device, block);
}

TEST_ON_DEVICES(scans_give_the_sum_of_earlier_values) {
    static int32_t narrow[MOST], narrow_sums[MOST];
    static int64_t wide[MOST], wide_sums[MOST];
    uint64_t seed = 1;
    for (int64_t i = 0; i < MOST; i++) {
        narrow[i] = (int32_t)(test_random(&seed) % 1000) - 300;
        wide[i] = (int64_t)(test_random(&seed) >> 24);
    }
    for (const int64_t *count = COUNTS; count < COUNTS_END; count++) {
        int32_t *narrow_block = to_device(device, narrow, *count, sizeof *narrow);
        int64_t *wide_block = to_device(device, wide, *count, sizeof *wide);
        exclusive_scan32(device, narrow_block, *count);
        exclusive_scan64(device, wide_block, *count);
        take_back(device, narrow_sums, narrow_block, *count, sizeof *narrow);
        take_back(device, wide_sums, wide_block, *count, sizeof *wide);
        for (int64_t i = 0; i < *count; i++) {
            CHECK(narrow_sums[i] == (i ? narrow_sums[i - 1] + narrow[i - 1] : 0));
            CHECK(wide_sums[i] == (i ? wide_sums[i - 1] + wide[i - 1] : 0));
        }
    }
}

// The payload is each key's first place, which shows both that it moved along and that ties kept their order.
static void check_sort(Device *device, int64_t count, int key_bits, size_t payload_bytes, uint64_t varying) {
    static uint64_t keys[MOST], sorted[MOST];
    static int32_t narrow[MOST];
    static int64_t wide[MOST];
    uint64_t seed = (uint64_t)count + (uint64_t)key_bits;
    for (int64_t i = 0; i < count; i++) {
        keys[i] = test_random(&seed) & varying;
        wide[i] = narrow[i] = (int32_t)i;
    }
    void *places = payload_bytes == 4 ? (void *)narrow : (void *)wide;
    uint64_t *key_block = to_device(device, keys, count, sizeof *keys);
    void *payload = payload_bytes ? to_device(device, places, count, payload_bytes) : NULL;
    sort_by_key(device, key_block, key_bits, payload, payload_bytes, count);
    take_back(device, sorted, key_block, count, sizeof *keys);
    take_back(device, places, payload, count, payload_bytes);

    const uint64_t mask = UINT64_MAX >> (64 - key_bits);
    uint64_t checksum = 0;
    for (int64_t i = 0, previous = -1; i < count; i++) {
        const int64_t place = payload_bytes == 4 ? narrow[i] : wide[i];
        CHECK(i == 0 || (sorted[i - 1] & mask) <= (sorted[i] & mask));
        CHECK(i == 0 || (sorted[i - 1] & mask) < (sorted[i] & mask) || previous < place);
        CHECK(!payload_bytes || sorted[i] == keys[place]);
        checksum += sorted[i] - keys[i];
        previous = place;
    }
    CHECK(checksum == 0);
}

TEST_ON_DEVICES(sort_is_stable_and_reads_only_the_low_bits) {
    for (const int64_t *count = COUNTS; count < COUNTS_END; count++) {
        check_sort(device, *count, 3, 4, UINT64_MAX);
        check_sort(device, *count, 13, 8, UINT64_MAX);
        check_sort(device, *count, 64, 0, UINT64_MAX);
        check_sort(device, *count, 48, 8, 0xff00000f00U);
    }
}
