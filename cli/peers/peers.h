/* The other processes of a command. cgsolve links alone.c, which has none, and cgsolve-mpi links mpi.c.
 * Only rank 0 speaks. The calls below the first group are collective, and for the main thread. */
#ifndef CLI_PEERS_PEERS_H
#define CLI_PEERS_PEERS_H

#include "solver/cgsolve.h"

#include <stdbool.h>

bool peers_use_mpi(void); /* even if there is only one rank */
int peers_rank(void);
int peers_count(void);
cgsolve_ranks *peers_handle(void); /* for the library's options; NULL without MPI */

void peers_start(void);

/* After a step that may have failed on some ranks only. Returns an exit status that is the same on all, and
 * rank 0 has then passed on the complaint of the lowest. */
int peers_agree(int status);

/* In place. Where another rank has given up, these end the program. */
typedef enum { PEERS_SUM, PEERS_LEAST, PEERS_MOST, PEERS_SUM_BEFORE } peers_reduction;
void peers_reduce(int64_t *values, int count, peers_reduction reduction);
double peers_largest(double value);

/* Ends the program on all ranks, from wherever the others are. It allocates nothing. */
_Noreturn void peers_give_up(const char *message);

/* Returns the gravest of the ranks' exit statuses. Only peers_stop() follows, but both may be repeated. */
int peers_finish(int status);
void peers_stop(void);

static inline int64_t peers_combine(int64_t value, peers_reduction reduction) {
    peers_reduce(&value, 1, reduction);
    return value;
}

static inline bool peers_any(bool value) {
    return peers_combine(value, PEERS_MOST);
}

static inline const char *program_name(void) {
    return peers_use_mpi() ? "cgsolve-mpi" : "cgsolve";
}

#endif
