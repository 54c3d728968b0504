/* A single process, without MPI. */
#include "cli/peers/peers.h"

#include "cli/system/process.h"

#include <stdlib.h>

bool peers_use_mpi(void) {
    return false;
}

int peers_rank(void) {
    return 0;
}

int peers_count(void) {
    return 1;
}

cgsolve_ranks *peers_handle(void) {
    return NULL;
}

void peers_start(void) {}

int peers_agree(int status) {
    return status;
}

void peers_reduce(int64_t *values, int count, peers_reduction reduction) {
    for (int i = 0; i < count && reduction == PEERS_SUM_BEFORE; i++)
        values[i] = 0;
}

double peers_largest(double value) {
    return value;
}

void peers_give_up(const char *message) {
    fprintf(stderr, "cgsolve: %s\n", message);
    _Exit(EXIT_FAILED);
}

int peers_finish(int status) {
    return status;
}

void peers_stop(void) {}
