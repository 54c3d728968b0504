#include "cli/system/process.h"

#include "cli/peers/peers.h"
#include "cli/system/console.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* timeout(1) sends its signal twice, so a quick repeat isn't the user insisting. */
#define SECONDS_BEFORE_INSISTING 1.0

/* For the ranks to notice a signal and end together. After that, the launcher ends the others. */
#define SECONDS_TO_END_TOGETHER 3

static struct timespec started;
static atomic_int interrupts, allowed_interrupts;
static atomic_bool has_deadline;
static _Atomic double interrupted_at;

double process_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - started.tv_sec) + 1e-9 * (double)(now.tv_nsec - started.tv_nsec);
}

static void end_at_once(int signal_number) {
    (void)signal_number;
    console_clear_status();
    _exit(EXIT_INTERRUPTED);
}

static void on_interrupt(int signal_number) {
    if (interrupts > 0 && process_seconds() - interrupted_at <= SECONDS_BEFORE_INSISTING)
        return;
    if (interrupts >= allowed_interrupts)
        end_at_once(signal_number);
    if (has_deadline)
        alarm(SECONDS_TO_END_TOGETHER);
    interrupted_at = process_seconds();
    interrupts++;
}

void process_start(void) {
    clock_gettime(CLOCK_MONOTONIC, &started);
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL); /* how a batch system ends a job */
    signal(SIGXFSZ, SIG_IGN);          /* a file size limit then fails the write, like a full disk */
    signal(SIGPIPE, SIG_IGN);          /* and so does a closed pipe, which must not cost the other outputs */
}

void process_pass_on_interrupts(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_at_once}, NULL);
    has_deadline = true;
    process_allow_interrupts(1);
}

void process_defer_interrupts(void) {
    if (atomic_exchange(&has_deadline, false))
        alarm(0);
    process_allow_interrupts(1);
}

void process_allow_interrupts(int count) {
    allowed_interrupts = count;
}

int process_interrupts(void) {
    return interrupts;
}

double process_interrupt_seconds(void) {
    return interrupted_at;
}

bool process_interrupted(void) {
    return interrupts > 0;
}

static bool wants_clean_exit(void) {
#ifdef __SANITIZE_ADDRESS__
    return true;
#else
    return getenv("CGSOLVE_CLEAN_EXIT") != NULL;
#endif
}

int process_finish(int status) {
    console_clear_status();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (status != EXIT_FAILED)
            status = complain(EXIT_FAILED, "can't write to standard output: %s", strerror(errno));
        clearerr(stdout);
    }
    status = peers_finish(status);
    /* MPICH takes leave of its launcher in an exit handler, and is killed without that. */
    if (wants_clean_exit() || peers_use_mpi())
        return status;
    _exit(status);
}
