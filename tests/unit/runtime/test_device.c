#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "tests/unit/runtime/device_test_loops.h"
#include "tests/unit/test.h"

// Checks the error, and clears it as the next public call would.
static void expect_error(Device *device, Status status, const char *words) {
    CHECK(device->error.status == status);
    CHECK_THAT(strstr(device->error.message, words), "no \"%s\" in the message", words);
    device_leave(device);
    device_enter(device, false, NULL);
}

static int64_t read_value(Device *device, const int64_t *at) {
    int64_t value = -1;
    device_download(device, &value, at, sizeof value);
    return value;
}

TEST(the_first_failure_is_kept) {
    Error error = {0};
    CHECK(!fail(&error, STATUS_BAD_INPUT, "line %d", 3));
    CHECK(!fail(&error, STATUS_OUTPUT, "later"));
    CHECK(error.status == STATUS_BAD_INPUT && strcmp(error.message, "line 3") == 0);
}

TEST(warnings_are_distinct_and_bounded) {
    Warnings warnings = {0};
    for (int i = 0; i < 4 * MAX_WARNINGS; i++)
        add_warning(&warnings, "number %d", i / 2);
    CHECK(warnings.count == MAX_WARNINGS && strcmp(warnings.text[1], "number 1") == 0);
}

TEST(host_allocation_refuses_overflow_and_keeps_the_old_block) {
    Error error = {0};
    char *block = host_zeroed(&error, 0, 8);
    CHECK(block && (block = host_resize(&error, block, 3, 1)));
    memcpy(block, "ab", 3);
    const bool refused = !host_resize(&error, block, INT64_MAX / 4, 8) && !host_alloc(&error, -1, 1);
    const bool kept = strcmp(block, "ab") == 0;
    free(block);
    CHECK(refused && kept && error.status == STATUS_NO_MEMORY);
}

TEST_ON_DEVICES(the_device_accounts_for_its_memory) {
    void *blocks[200];
    for (int i = 0; i < 200; i++) {
        blocks[i] = device_alloc(device, i, 2);
        CHECK(blocks[i] && (uintptr_t)blocks[i] % 64 == 0);
    }
    for (int i = 0; i < 200; i += 2)
        device_free(device, blocks[i]);
    device_trim(device);
    CHECK(device->bytes_held == 20000 && device->bytes_peak == 39800);
    for (int i = 1; i < 200; i += 2)
        device_free(device, blocks[i]);
}

TEST_ON_DEVICES(errors_stick_until_the_next_entry) {
    int64_t *value = device_zeroed(device, 1, sizeof *value);
    CHECK(!device_alloc(device, INT64_MAX, 8));
    CHECK(!device_alloc(device, 1, 1) && !marker_create(device, false) && !device_wait(device));
    device_fill(device, value, 1, sizeof *value);
    CHECK(read_value(device, value) == -1);
    expect_error(device, STATUS_NO_MEMORY, "can't hold");
    CHECK(read_value(device, value) == 0);
    device_free(device, value);
}

TEST_ON_DEVICES(a_requirement_names_the_bytes_needed_and_free) {
    CHECK(device_require(device, (size_t)20 << 20, "a little"));
    CHECK(!device_require(device, (size_t)1 << 50, "the matrix"));
    CHECK(strstr(device->error.message, " free") && !strstr(device->error.message, "unknown"));
    expect_error(device, STATUS_NO_MEMORY, "for the matrix: 1125899906842624 bytes");
}

// The name lets `make sanitize-gpu` leave it out: the sanitizer reports every failed CUDA call.
TEST_ON_GPU(provoked_exhaustion_leaves_the_gpu_usable) {
    CHECK(!device_alloc(device, 2, device->gpu.memory_bytes));
    expect_error(device, STATUS_NO_MEMORY, "out of memory on the GPU");
    int64_t *values = device_zeroed(device, 2, sizeof *values);
    add_multiples(device, 2, (AddMultiples){values, 7});
    CHECK(read_value(device, values + 1) == 7);
    device_free(device, values);
}

// The sizes take each of the GPU's paths: staged, plain, around the ring and beyond, and the ring again.
TEST_ON_DEVICES(copies_of_every_size_arrive_and_free_their_source) {
    static const int64_t COUNTS[] = {0, 1, 32768, 32769, (21 << 17) + 3, 4 << 17};
    for (size_t trial = 0; trial < sizeof COUNTS / sizeof *COUNTS; trial++) {
        const int64_t count = COUNTS[trial];
        const size_t bytes = (size_t)count * sizeof(int64_t);
        int64_t *host = host_alloc(&device->error, count, sizeof *host);
        int64_t *first = device_alloc(device, count, sizeof *host);
        int64_t *second = device_alloc(device, count, sizeof *host);
        CHECK(device_ok(device));
        for (int64_t i = 0; i < count; i++)
            host[i] = i + count;
        device_upload(device, first, host, bytes);
        memset(host, 0, bytes);
        device_copy(device, second, first, bytes);
        device_fill(device, first, 0, bytes);
        CHECK(device_download(device, host, second, bytes));
        for (int64_t i = 0; i < count; i++)
            CHECK_THAT(host[i] == i + count, "item %ld of %ld", (long)i, (long)count);
        CHECK(count == 0 || read_value(device, first + count - 1) == 0);
        free(host);
        device_free(device, first);
        device_free(device, second);
    }
}

TEST_ON_DEVICES(small_uploads_in_a_row_keep_apart) {
    enum { PIECES = 40, PIECE = 5001 };
    static int64_t piece[PIECE], all[PIECES][PIECE];
    int64_t *block = device_alloc(device, PIECES, sizeof piece);
    for (int64_t i = 0; i < PIECES; i++) {
        piece[0] = piece[PIECE - 1] = i;
        device_upload(device, block + i * PIECE, piece, sizeof piece);
    }
    CHECK(device_download(device, all, block, sizeof all));
    for (int64_t i = 0; i < PIECES; i++)
        CHECK(all[i][0] == i && all[i][PIECE - 1] == i);
    device_free(device, block);
}

TEST_ON_DEVICES(an_upload_has_read_pinned_memory_on_return) {
    const size_t bytes = 1 << 20;
    int64_t *pinned = device_pinned_alloc(device, bytes), *block = device_alloc(device, 1, bytes);
    CHECK(device_ok(device));
    memset(pinned, 0, bytes);
    device_upload(device, block, pinned, bytes);
    memset(pinned, 1, bytes);
    CHECK(read_value(device, block) == 0);
    device_pinned_free(device, pinned);
    device_free(device, block);
}

TEST_ON_DEVICES(loops_take_every_turn_once) {
    const int64_t count = 20001;
    int64_t *totals = device_zeroed(device, 3, sizeof *totals);
    gather_turns(device, count, (GatherTurns){totals});
    CHECK(read_value(device, totals) == count * (count - 1) / 2);
    CHECK(read_value(device, totals + 1) == 1 - count && read_value(device, totals + 2) == count - 1);
    device_free(device, totals);
}

TEST_ON_DEVICES(a_marker_follows_the_work_before_it) {
    int64_t *values = device_zeroed(device, 1000, sizeof *values), *pinned = device_pinned_alloc(device, 8);
    Marker *start = marker_create(device, true), *end = marker_create(device, true);
    marker_record(device, start);
    add_multiples(device, 1000, (AddMultiples){values, 2});
    device_copy(device, pinned, values + 999, 8);
    marker_record(device, end);
    CHECK(marker_wait(device, end) && *pinned == 1998);
    CHECK(marker_seconds(device, start, end) > 0);
    marker_destroy(device, start);
    marker_destroy(device, end);
    device_pinned_free(device, pinned);
    device_free(device, values);
}

// Returns the second of two numbers, to which each of three launches adds `step`.
static int64_t replay_three_times(Device *device, int64_t step) {
    int64_t *values = device_zeroed(device, 2, sizeof *values), *pinned = device_pinned_alloc(device, 8);
    Marker *done = marker_create(device, false);
    graph_begin(device);
    add_multiples(device, 2, (AddMultiples){values, step});
    device_copy(device, pinned, values + 1, 8);
    marker_record(device, done);
    Graph *graph = graph_end(device);
    for (int i = 0; i < 3; i++)
        graph_launch(device, graph);
    const int64_t result = marker_wait(device, done) ? *pinned : -1;
    graph_destroy(device, graph);
    marker_destroy(device, done);
    device_pinned_free(device, pinned);
    device_free(device, values);
    return result;
}

TEST_ON_GPU(a_graph_replays_and_survives_a_failed_capture) {
    graph_begin(device);
    CHECK(!device_alloc(device, 1, 1));
    CHECK(!graph_end(device));
    expect_error(device, STATUS_DEVICE, "while a graph is captured");
    CHECK(replay_three_times(device, 5) == 15);
}

static void *replay_on_own_device(void *sum) {
    Error error = {0};
    Device *device = device_open_gpu(0, 1, &error);
    for (int round = 0; device && round < 10; round++) {
        device_enter(device, false, NULL);
        *(int64_t *)sum += replay_three_times(device, 1);
        device_leave(device);
    }
    device_close(device);
    return NULL;
}

TEST_ON_GPU(separate_devices_work_from_separate_threads) {
    pthread_t threads[3];
    int64_t sums[3] = {0};
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(threads + i, NULL, replay_on_own_device, sums + i) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    CHECK(sums[0] == 30 && sums[1] == 30 && sums[2] == 30);
}

TEST_ON_GPU(work_is_ordered_with_a_callers_stream) {
    Error error = {0};
    Device *caller = device_open_gpu(0, 1, &error);
    CHECK_THAT(caller, "%s", error.message);
    enum { COUNT = 100000 };
    int64_t *values = device_zeroed(caller, COUNT, sizeof *values);
    add_multiples(caller, COUNT, (AddMultiples){values, 1});
    device_enter(device, true, caller->stream);
    CHECK(read_value(device, values + COUNT - 1) == COUNT - 1);
    add_multiples(device, COUNT, (AddMultiples){values, -1});
    device_hand_over(device, caller->stream);
    device_leave(device);
    CHECK(read_value(caller, values + COUNT - 1) == 0);
    device_close(caller);
}

TEST_ON_GPU(the_card_describes_itself) {
    const GpuFacts *gpu = &device->gpu;
    CHECK(device->name[0] && gpu->capability >= 50 && gpu->multiprocessors > 0);
    CHECK(gpu->shared_bytes >= 48 << 10 && gpu->cache_bytes > 0 && gpu->memory_bytes > gpu->cache_bytes);
}

TEST(a_missing_gpu_is_an_error_with_a_reason) {
    Error error = {0};
    CHECK(!device_open_gpu(1000, 1, &error));
    CHECK(error.status == STATUS_DEVICE && error.message[0]);
}
