// That the emulator catches what it promises to, and the runtime on machines that only it can imitate.
#ifdef CGSOLVE_EMULATED

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/libraries.cuh"
#include "tests/unit/emulation/setting.cuh"
#include "tests/unit/test.h"

enum Mistake {
    OVERRUN,
    MISALIGNED,
    SHARED_OVERRUN,
    SPLIT_BARRIER,
    FOREIGN_MASK,
    ENDLESS_SPIN,
    RACE,
    HOST_ACCESS
};

static __global__ void make_mistake(Mistake mistake, double *x) {
    DYNAMIC_SHARED(bytes);
    if (mistake == OVERRUN)
        x[threadIdx.x + 1] = 0;
    if (mistake == MISALIGNED)
        *(double2 *)(x + 1) = make_double2(0, 0);
    if (mistake == SHARED_OVERRUN)
        bytes[threadIdx.x + 1] = 0;
    if (mistake == RACE)
        bytes[threadIdx.x] = bytes[threadIdx.x ^ 1];
    if (mistake == SPLIT_BARRIER)
        threadIdx.x == 0 ? __syncthreads() : __syncwarp();
    if (mistake == FOREIGN_MASK)
        __syncwarp(1);
    if (mistake == ENDLESS_SPIN)
        for (;;)
            __nanosleep(0);
}

// In a child process, since a report ends it. A sanitizer's build words some reports in its own way.
static void expect_report(Device *device, Mistake mistake, double *x, const char *words,
                          const char *other_words) {
    FILE *log = tmpfile();
    CHECK(log);
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {};
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(fileno(log), STDERR_FILENO);
        setenv("CGSOLVE_EMULATED_PATIENCE", "0", 1);
        setenv("PATH", "", 1); // a backtrace without addr2line is quicker
        if (mistake == HOST_ACCESS)
            *(volatile double *)x = 0;
        launch(device, make_mistake, 1, WARP, WARP, mistake, x);
        _exit(!device_wait(device));
    }
    int status = 0;
    char report[1024] = "";
    waitpid(child, &status, 0);
    rewind(log);
    report[fread(report, 1, sizeof report - 1, log)] = '\0';
    fclose(log);
    CHECK_THAT(status != 0 && (strstr(report, words) || (other_words && strstr(report, other_words))),
               "expected \"%s\", not: %s", words, report);
}

TEST_ON_GPU(the_emulator_reports_mistakes) {
    double *x = (double *)device_alloc(device, WARP, sizeof(double));
    expect_report(device, OVERRUN, x, "outside any allocation", "use-after-poison");
    expect_report(device, MISALIGNED, x, "misaligned", NULL);
    expect_report(device, SHARED_OVERRUN, x, "beyond its shared memory", "use-after-poison");
    expect_report(device, SPLIT_BARRIER, x, "deadlock: of block 0", NULL);
    expect_report(device, FOREIGN_MASK, x, "missing from its own mask", NULL);
    expect_report(device, ENDLESS_SPIN, x, "deadlock: threads have spun", NULL);
    expect_report(device, HOST_ACCESS, x, "the host touched device memory", NULL);
#ifndef __SANITIZE_ADDRESS__
    expect_report(device, RACE, x, "a race", NULL);
    double on_host[WARP + 1];
    expect_report(device, OVERRUN, on_host, "host memory", NULL);
#endif
    device_free(device, x);
}

static __global__ void read_fresh_memory(double *x) {
    DYNAMIC_SHARED(bytes);
    __shared__ volatile double fixed[2];
    x[0] = isnan(x[0]) + isnan(*(double *)bytes) + isnan(fixed[threadIdx.x]);
    fixed[threadIdx.x] = *(double *)bytes = 0;
}

TEST_ON_GPU(the_emulator_poisons_fresh_memory) {
    for (int round = 0; round < 2; round++) {
        double *x = (double *)device_alloc(device, 1, sizeof(double)), poisoned = 0;
        launch(device, read_fresh_memory, 1, 1, sizeof(double), x);
        CHECK(device_download(device, &poisoned, x, sizeof poisoned) && poisoned == 3);
        device_free(device, x);
    }
}

static __global__ void do_nothing() {}

static bool launches(Device *device, bool cooperative, int blocks, int threads, size_t shared_bytes) {
    launch_as(device, cooperative ? LAUNCH_COOPERATIVE : LAUNCH_PLAIN, do_nothing, blocks, threads,
              shared_bytes);
    const bool succeeded = device_wait(device);
    device->error.status = STATUS_OK;
    return succeeded;
}

static void check_launch_limits(const char *capability, size_t shared_bytes, int blocks_of_512) {
    const Setting card("CGSOLVE_EMULATED_CAPABILITY", capability);
    Error error = {};
    Device *device = device_open_gpu(0, 1, &error);
    CHECK(device && device->gpu.shared_bytes == shared_bytes);
    const int most_blocks = blocks_of_512 * device->gpu.multiprocessors;
    CHECK(launches(device, true, most_blocks, 512, 0) && !launches(device, true, most_blocks + 1, 512, 0));
    allow_all_shared_memory(device, do_nothing);
    CHECK(launches(device, false, 1, 1, shared_bytes) && !launches(device, false, 1, 1, shared_bytes + 1));
    device_close(device);
}

TEST_ON_GPU(the_emulator_keeps_launch_limits) {
    CHECK(launches(device, false, 1, 1024, 48 << 10) && !launches(device, false, 1, 1025, 0));
    CHECK(!launches(device, false, 1, 1, 49 << 10));
    check_launch_limits("75", 64 << 10, 2);
    check_launch_limits("86", 99 << 10, 3);
    check_launch_limits("90", 227 << 10, 4);
}

static Device *open_with(const char *variable, const char *value, int index, Error *error) {
    const Setting setting(variable, value);
    return device_open_gpu(index, 1, error);
}

static void expect_refusal(const char *variable, const char *value, int index, const char *words) {
    Error error = {};
    CHECK(!open_with(variable, value, index, &error));
    CHECK_THAT(error.status == STATUS_DEVICE && strstr(error.message, words), "%s", error.message);
}

TEST_ON_GPU(each_unusable_machine_has_its_own_message) {
    expect_refusal("CGSOLVE_EMULATED_DRIVER", "0", 0, "no NVIDIA driver");
    expect_refusal("CGSOLVE_EMULATED_DRIVER", "12040", 0, "supports CUDA 12.4");
    expect_refusal("CGSOLVE_EMULATED_GPUS", "0", 0, "no NVIDIA GPU");
    expect_refusal("CGSOLVE_EMULATED_GPUS", "2", 2, "there is no GPU 2");
    expect_refusal("CGSOLVE_EMULATED_CAPABILITY", "61", 0, "(sm_61) is too old");
    setenv("CGSOLVE_EMULATED_LIBRARIES", "0", 1);
    const bool loaded = device_cublas(device);
    unsetenv("CGSOLVE_EMULATED_LIBRARIES");
    CHECK(!loaded && strstr(device->error.message, "can't load libcublas.so.13"));
    device->error.status = STATUS_OK;
    CHECK(device_cublas(device));
}

// As when a later card compiles the PTX of CUDA_ARCH="90 80". The emulator faults on a launch that wouldn't
// wait.
TEST_ON_GPU(dependent_launch_follows_the_code_and_not_the_card) {
    const Setting card("CGSOLVE_EMULATED_CAPABILITY", "120"), code("CGSOLVE_EMULATED_CODE", "80");
    Error error = {};
    Device *later = device_open_gpu(0, 1, &error);
    CHECK(later && later->gpu.capability == 120 && later->gpu.code_capability == 80);
    launch_as(later, LAUNCH_CHAINED, do_nothing, 1, 1, 0);
    CHECK(device_wait(later));
    device_close(later);
}

TEST_ON_GPU(a_card_without_pools_works) {
    Error error = {};
    Device *plain = open_with("CGSOLVE_EMULATED_POOLS", "0", 0, &error);
    CHECK(plain);
    int64_t *block = (int64_t *)device_zeroed(plain, 1, sizeof(int64_t)), value = 1;
    device_download(plain, &value, block, sizeof value);
    device_free(plain, block);
    CHECK(device_wait(plain) && value == 0);
    device_close(plain);
}

TEST_ON_GPU(leaving_restores_the_threads_gpu) {
    Error error = {};
    int inside = -1, outside = -1;
    setenv("CGSOLVE_EMULATED_GPUS", "2", 1);
    Device *second = device_open_gpu(1, 1, &error);
    if (second) {
        device_enter(second, false, NULL);
        cudaGetDevice(&inside);
        device_leave(second);
    }
    device_close(second);
    unsetenv("CGSOLVE_EMULATED_GPUS");
    cudaGetDevice(&outside);
    CHECK(inside == 1 && outside == 0);
}

#endif
