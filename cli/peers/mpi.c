/* The ranks of MPI_COMM_WORLD. Like the library's collective calls, each of these begins with an agreement,
 * which is where a rank that gives up meets the others. */
#include "cli/peers/peers.h"

#include "cli/system/console.h"
#include "cli/system/process.h"
#include "mpi/cgsolve_mpi.h"

#include <stdlib.h>
#include <string.h>

static cgsolve_ranks *everyone;
static int rank, count = 1;
static bool finished;

bool peers_use_mpi(void) {
    return true;
}

int peers_rank(void) {
    return rank;
}

int peers_count(void) {
    return count;
}

cgsolve_ranks *peers_handle(void) {
    return everyone;
}

static void say(const char *message) {
    console_clear_status();
    if (rank == 0)
        fprintf(stderr, "cgsolve: %s\n", message);
}

static _Noreturn void end_after(const cgsolve_error *failure) {
    say(failure->message);
    int status = peers_finish(EXIT_FAILED);
    peers_stop();
    exit(status);
}

void peers_start(void) {
    int provided;
    cgsolve_error error;
    process_pass_on_interrupts();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    if (cgsolve_mpi_ranks_create(MPI_COMM_WORLD, &everyone, &error) != CGSOLVE_OK)
        end_after(&error);
}

int peers_agree(int status) {
    cgsolve_error error = {status == EXIT_DONE      ? CGSOLVE_OK
                           : status == EXIT_REFUSED ? CGSOLVE_BAD_INPUT
                                                    : CGSOLVE_DEVICE_FAILED,
                           ""};
    snprintf(error.message, sizeof error.message, "%s", console_last_complaint());
    if (cgsolve_ranks_agree(everyone, &error) == CGSOLVE_OK)
        return EXIT_DONE;
    return status ? exit_status_of(error.status) : complain_of(&error, NULL);
}

static void meet(void) {
    cgsolve_error error = {0};
    if (cgsolve_ranks_agree(everyone, &error) != CGSOLVE_OK)
        end_after(&error);
}

void peers_reduce(int64_t *values, int length, peers_reduction reduction) {
    const MPI_Op operations[] = {[PEERS_SUM] = MPI_SUM, [PEERS_LEAST] = MPI_MIN, [PEERS_MOST] = MPI_MAX};
    meet();
    if (reduction != PEERS_SUM_BEFORE) {
        MPI_Allreduce(MPI_IN_PLACE, values, length, MPI_INT64_T, operations[reduction], MPI_COMM_WORLD);
        return;
    }
    MPI_Exscan(MPI_IN_PLACE, values, length, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        memset(values, 0, (size_t)length * sizeof *values);
}

double peers_largest(double value) {
    meet();
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

void peers_give_up(const char *message) {
    cgsolve_error error = {CGSOLVE_NO_MEMORY, ""};
    snprintf(error.message, sizeof error.message, "%s", message);
    if (!finished)
        cgsolve_ranks_agree(everyone, &error);
    end_after(&error);
}

int peers_finish(int status) {
    static const int BY_GRAVITY[] = {EXIT_DONE, EXIT_UNSOLVED, EXIT_INTERRUPTED, EXIT_REFUSED, EXIT_FAILED};
    if (finished)
        return status;
    finished = true;
    /* A rank that gives up only now comes here afterwards. */
    for (cgsolve_error error = {0}; cgsolve_ranks_agree(everyone, &error) == CGSOLVE_NO_MEMORY;
         error.status = CGSOLVE_OK) {
        if (status != EXIT_FAILED && status != EXIT_REFUSED)
            say(error.message);
        status = EXIT_FAILED;
    }
    int gravity = 0;
    while (gravity < COUNT_OF(BY_GRAVITY) - 1 && BY_GRAVITY[gravity] != status)
        gravity++;
    MPI_Allreduce(MPI_IN_PLACE, &gravity, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return BY_GRAVITY[gravity];
}

void peers_stop(void) {
    int stopped = 0;
    MPI_Finalized(&stopped);
    if (stopped)
        return;
    cgsolve_ranks_destroy(everyone);
    MPI_Finalize();
}
