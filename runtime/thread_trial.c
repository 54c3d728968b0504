#include "runtime/thread_trial.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    pthread_t thread;
    pid_t id;
    pthread_rwlock_t *gate;
} Trial;

// A number and perhaps a unit, which is otherwise K. 0 for the system's default.
static size_t openmp_stack_bytes(void) {
    const char *text = getenv("OMP_STACKSIZE"), *units = "BKMG";
    if (!text && !(text = getenv("GOMP_STACKSIZE")))
        return 0;
    char *end = NULL;
    const size_t number = strtoul(text, &end, 10);
    end += strspn(end, " \t");
    const char *unit = strchr(units, *end ? toupper((unsigned char)*end) : 'K');
    return unit ? number << 10 * (unit - units) : 0;
}

int threads_that_fit(void) {
    enum { USUAL_STACK_BYTES = 8 << 20, ARENA_BYTES = 64 << 20 }; // malloc reserves an arena for each thread
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return INT_MAX;
    const size_t stack = openmp_stack_bytes(), each = (stack ? stack : USUAL_STACK_BYTES) + ARENA_BYTES;
    return (int)min64(1 + (int64_t)(space.rlim_cur / 4 / each), INT_MAX);
}

static void *wait_at_gate(void *data) {
    Trial *trial = data;
    trial->id = (pid_t)syscall(SYS_gettid);
    pthread_rwlock_rdlock(trial->gate);
    pthread_rwlock_unlock(trial->gate);
    return NULL;
}

// A thread still counts against the limits for a moment after it is joined. Under a debugger it may linger.
static void wait_until_gone(const Trial *trial) {
    enum { MOST_LOOKS = 1000, PAUSE_MICROSECONDS = 10 };
    pthread_join(trial->thread, NULL);
    for (int looks = 0; looks < MOST_LOOKS && sched_getscheduler(trial->id) >= 0; looks++)
        usleep(PAUSE_MICROSECONDS);
}

int threads_that_start(int wanted) {
    Trial *trials = calloc((size_t)wanted, sizeof *trials);
    pthread_attr_t attributes;
    if (!trials || pthread_attr_init(&attributes) != 0) {
        free(trials);
        return 0;
    }
    pthread_attr_setstacksize(&attributes, openmp_stack_bytes()); // too small a size leaves the default
    pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
    pthread_rwlock_wrlock(&gate);
    int started = 0;
    for (; started < wanted; started++) {
        trials[started].gate = &gate;
        if (pthread_create(&trials[started].thread, &attributes, wait_at_gate, &trials[started]) != 0)
            break;
    }
    pthread_rwlock_unlock(&gate);
    for (int i = 0; i < started; i++)
        wait_until_gone(&trials[i]);
    pthread_attr_destroy(&attributes);
    free(trials);
    return started;
}
