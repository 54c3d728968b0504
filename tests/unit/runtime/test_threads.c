#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/crowding.h"
#include "runtime/threads.h"
#include "tests/unit/test.h"

static const int64_t SHORT = 1000, LONG = 1000000000;

TEST(crowding_leaves_out_as_many_threads_as_wait) {
    Crowding crowding = {0};
    crowding_update(&crowding, 16, 0.1, 0);
    CHECK(crowding_allows(&crowding, 16, SHORT) == 16);
    crowding_update(&crowding, 16, 2, 0);
    CHECK(crowding_allows(&crowding, 16, SHORT) == 14 && crowding_allows(&crowding, 16, LONG) == 14);
    CHECK(crowding_allows(&crowding, 4, SHORT) == 4);
    crowding_update(&crowding, 14, 7, 0);
    CHECK(crowding_allows(&crowding, 16, SHORT) == 1 && crowding_allows(&crowding, 16, LONG) == 16);
}

TEST(crowding_retries_rarely_but_recovers) {
    enum { REVIEWS = 1000 }; // of 10 ms
    Crowding crowding = {0};
    int crowded = 0, alone = 0;
    for (int i = 0; i < 2 * REVIEWS; i++) {
        const int size = crowding_allows(&crowding, 2, SHORT);
        const bool busy = i < REVIEWS;
        crowded += busy && size == 2;
        alone += !busy && size == 1;
        crowding_update(&crowding, size, busy ? 0.5 * size : 0, 0.01 * i);
    }
    CHECK_THAT(crowded < REVIEWS / 40 && alone < 100, "%d crowded, %d alone", crowded, alone);
    CHECK(crowding.setbacks == 0);
}

// The members of a region of `size`, by the system's numbers.
static void list_members(int size, pid_t *members) {
#pragma omp parallel num_threads(size)
    members[omp_get_thread_num()] = (pid_t)syscall(SYS_gettid);
}

TEST(threads_on_one_core_are_cut_to_one) {
    if (access("/proc/thread-self/schedstat", R_OK) != 0)
        test_skip("the system doesn't tell how long threads wait");
    char *policy = getenv("OMP_WAIT_POLICY");
    policy = policy ? strdup(policy) : NULL;
    unsetenv("OMP_WAIT_POLICY");
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_getaffinity(0, sizeof all, &all);
    pid_t members[2] = {0};
    list_members(2, members);
    for (int i = 0; i < 2; i++)
        sched_setaffinity(members[i], sizeof one, &one);

    int size = 2;
    for (int regions = 0; regions < 1000 && size > 1; regions++) {
        size = threads_granted(2, SHORT);
#pragma omp parallel num_threads(size)
        for (const double until = clock_seconds() + 0.005; clock_seconds() < until;) {
        }
    }

    for (int i = 0; i < 2; i++)
        sched_setaffinity(members[i], sizeof all, &all);
    const bool policy_was_set = policy;
    if (policy)
        setenv("OMP_WAIT_POLICY", policy, 1);
    free(policy);
    CHECK(size == 1 && threads_granted(2, LONG) == 2);
    while (policy_was_set && threads_granted(2, SHORT) == 1) // later tests are to have their threads
        usleep(1000);
}

TEST(threads_inside_a_callers_region_stay_alone) {
    int most = 0;
#pragma omp parallel num_threads(2) reduction(max : most)
    most = threads_granted(4, LONG);
    CHECK(most == 1 && threads_granted(4, LONG) == 4);
}
