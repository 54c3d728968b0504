// What kernels assume about warps, blocks and grids. Passing on a card and in the emulator shows that the two
// agree.
#include "runtime/gpu.cuh"
#include "tests/unit/test.h"

enum { THREADS = 96, BLOCKS = 4, ALL_THREADS = THREADS * BLOCKS };

// Runs a kernel that writes one number for each thread, and compares them with `expected`.
template <typename Expected>
static void check_kernel(Device *device, void (*kernel)(int64_t *), Expected expected,
                         size_t shared_bytes = 0, bool cooperative = false) {
    int64_t found[ALL_THREADS];
    int64_t *results = (int64_t *)device_zeroed(device, ALL_THREADS + 1, sizeof(int64_t));
    launch_as(device, cooperative ? LAUNCH_COOPERATIVE : LAUNCH_PLAIN, kernel, BLOCKS, THREADS, shared_bytes,
              results);
    CHECK(device_download(device, found, results, sizeof found));
    device_free(device, results);
    for (int i = 0; i < ALL_THREADS; i++)
        CHECK_THAT(found[i] == (int64_t)expected(i), "thread %d got %ld", i, (long)found[i]);
}

static __device__ int thread_number() {
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

static __global__ void shuffle(int64_t *results) {
    const int i = thread_number();
    const int64_t up = __shfl_up_sync(ALL_LANES, i, 3, 16);
    const int64_t down = (int64_t)__shfl_down_sync(ALL_LANES, (double)i, 5);
    const int64_t across = (int64_t)__shfl_xor_sync(ALL_LANES, (float)i, 9);
    results[i] = up | down << 10 | across << 20 | __shfl_sync(ALL_LANES, (long long)i << 40, 39, 8);
}

TEST_ON_GPU(shuffles_stay_within_their_width) {
    check_kernel(device, shuffle, [](int64_t i) {
        return (i % 16 < 3 ? i : i - 3) | (i % WARP < 27 ? i + 5 : i) << 10 | (i ^ 9) << 20 | (i | 7) << 40;
    });
}

static __global__ void vote_in_halves(int64_t *results) {
    const int i = thread_number();
    if (i % WARP < 16)
        results[i] = __ballot_sync(0xffffU, i % 2) + __all_sync(0xffffU, i % 2) + __any_sync(0xffffU, i % 2);
    else
        results[i] = __match_any_sync(0xffff0000U, i / 4);
}

TEST_ON_GPU(halves_of_a_warp_vote_apart) {
    check_kernel(device, vote_in_halves,
                 [](int i) { return i % WARP < 16 ? 0xaaabU : 0xfU << i % WARP / 4 * 4; });
}

static __global__ void reverse_in_block(int64_t *results) {
    __shared__ int numbers[THREADS];
    numbers[threadIdx.x] = thread_number();
    const int thirds = __syncthreads_count(threadIdx.x % 3 == 0);
    results[thread_number()] = numbers[THREADS - 1 - threadIdx.x] * 100 + thirds;
}

TEST_ON_GPU(a_barrier_publishes_shared_memory) {
    check_kernel(device, reverse_in_block, [](int i) {
        return (i / THREADS * THREADS + THREADS - 1 - i % THREADS) * 100 + THREADS / 3;
    });
}

// Each block waits for all others, then reads the next one's number. The last result counts arrivals.
static __global__ void meet_in_grid(int64_t *results) {
    DYNAMIC_SHARED(bytes);
    int64_t *next = (int64_t *)bytes;
    volatile int64_t *board = results;
    if (threadIdx.x == 0) {
        *next = (int64_t)((blockIdx.x + 1) % BLOCKS) * THREADS;
        board[thread_number()] = blockIdx.x + 1;
        __threadfence();
        atomicAdd((unsigned long long *)results + ALL_THREADS, 1ULL);
        while (board[ALL_THREADS] < BLOCKS)
            __nanosleep(0);
        __threadfence();
    }
    __syncthreads();
    if (threadIdx.x > 0)
        results[thread_number()] = board[*next];
}

TEST_ON_GPU(blocks_of_a_cooperative_grid_meet) {
    if (!device->gpu.cooperative)
        test_skip("the card has no cooperative launch");
    allow_all_shared_memory(device, meet_in_grid);
    const size_t shared_bytes = device->gpu.multiprocessors >= BLOCKS ? device->gpu.shared_bytes : 8;
    check_kernel(
        device, meet_in_grid, [](int i) { return (i / THREADS + (i % THREADS > 0)) % BLOCKS + 1; },
        shared_bytes, true);
}
