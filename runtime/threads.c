// OpenMP keeps a pool of threads for each thread that calls it, whichever handle that call is for. So what we
// know of a pool belongs to the calling thread too.
#include "runtime/threads.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/cgroup.h"
#include "runtime/clock.h"
#include "runtime/crowding.h"
#include "runtime/system_file.h"
#include "runtime/thread_trial.h"

static const double REVIEW_SECONDS = 0.01, LIMIT_SECONDS = 1;

// A limit that is dear to find, and is trusted for LIMIT_SECONDS.
typedef struct {
    int threads;
    double until;
} Limit;

typedef struct {
    int size;          // with the calling thread
    pid_t last_member; // OpenMP ends this one first
    Limit quota, startable;
    Crowding crowding;
    double waited; // by its members in all, at the last roll call; NAN once that is stale
    double reviewed_at;
    int widest; // team since that review
} Pool;

static _Thread_local Pool pool;

int threads_or_all(int threads) {
    if (threads > 0)
        return threads;
    if (getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    if (clock_seconds() >= pool.quota.until)
        pool.quota = (Limit){cgroup_cores(""), clock_seconds() + LIMIT_SECONDS};
    return (int)min64(omp_get_max_threads(), pool.quota.threads);
}

// Brings the pool to `size`, and asks each member how long it has been ready to run but without a core.
static void call_roll(int size) {
    int64_t nanoseconds = 0;
    pid_t last = 0;
#pragma omp parallel num_threads(size) reduction(+ : nanoseconds)
    {
        nanoseconds += max64(0, system_number("/proc/thread-self", "schedstat", "", 1));
        if (omp_get_thread_num() == omp_get_num_threads() - 1)
            last = (pid_t)syscall(SYS_gettid);
    }
    pool.size = size;
    pool.last_member = last;
    pool.waited = 1e-9 * (double)nanoseconds;
}

// The caller's own regions, and the pause before a fork, end threads without our knowledge.
static int running_threads(void) {
    return pool.size > 1 && sched_getscheduler(pool.last_member) >= 0 ? pool.size : 1;
}

static int start_team(int size, double now) {
    const int running = running_threads();
    if (now < pool.startable.until)
        size = (int)min64(size, pool.startable.threads);
    if (size > running)
        size = (int)min64(size, max64(running, threads_that_fit()));
    if (size > running) {
        // One to spare. Where threads are that scarce, half of the room is left for data and for others.
        const int possible = running + threads_that_start(size - running + 1);
        if (possible <= size) {
            size = (int)max64(running, possible / 2);
            pool.startable = (Limit){size, now + LIMIT_SECONDS};
        }
    }
    if (size > 1 && (size != running || isnan(pool.waited)))
        call_roll(size);
    return size;
}

static void review(void) {
    const bool adapts = !getenv("OMP_WAIT_POLICY"); // or the user has said how threads are to wait
    const double before = pool.waited;
    if (adapts && pool.widest > 1 && running_threads() > 1)
        call_roll(pool.size);
    else if (adapts)
        pool.waited = NAN;
    const double now = clock_seconds(), waited = isnan(pool.waited - before) ? 0 : pool.waited - before;
    crowding_update(&pool.crowding, pool.widest, waited / (now - pool.reviewed_at), now);
    pool.reviewed_at = now;
    pool.widest = 1;
}

int threads_granted(int wanted, int64_t work) {
    if (wanted <= 1 || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    const double now = clock_seconds();
    if (now >= pool.reviewed_at + REVIEW_SECONDS)
        review();
    wanted = crowding_allows(&pool.crowding, wanted, work);
    const int size = wanted > 1 ? start_team(wanted, now) : 1;
    pool.widest = (int)max64(pool.widest, size);
    return size;
}
