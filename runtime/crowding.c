#include "runtime/crowding.h"

#include <math.h>

enum {
    LONG_WORK = 1 << 23, // outlasts a time slice
    MOST_SETBACKS = 4,   // each quadruples the pause before more threads are tried
};
static const double TOLERATED_WAITING = 0.3, FIRST_PAUSE_SECONDS = 0.015;

void crowding_update(Crowding *crowding, int size, double waiting, double now) {
    if (size > 1 && waiting > TOLERATED_WAITING) {
        const int fewer = (int)fmax(1, size - ceil(waiting - TOLERATED_WAITING));
        crowding->free_cores = crowding->free_cores ? (int)min64(crowding->free_cores, fewer) : fewer;
        crowding->setbacks += crowding->setbacks < MOST_SETBACKS;
        crowding->retry_at = now + ldexp(FIRST_PAUSE_SECONDS, 2 * (crowding->setbacks - 1));
    } else if (now >= crowding->retry_at) {
        crowding->setbacks -= crowding->setbacks > 0 && size > 1 && !crowding->free_cores;
        crowding->free_cores = 0;
    }
}

int crowding_allows(const Crowding *crowding, int wanted, int64_t work) {
    if (crowding->free_cores == 0 || crowding->free_cores >= wanted)
        return wanted;
    if (2 * crowding->free_cores > wanted)
        return crowding->free_cores;
    // A long region gains from a share of every busy core. A short one goes alone, and not with a few,
    // because OpenMP would end the other threads and have to start them again.
    return work >= LONG_WORK ? wanted : 1;
}
