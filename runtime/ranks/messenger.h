// The few things that ranks need from MPI. mpi/ supplies them, so that the library itself never links it.
#pragma once

#include "runtime/portable.h"

BEGIN_C

typedef enum { ITEM_INT64, ITEM_DOUBLE, ITEM_FLOAT } ItemType;
typedef enum { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } Combination;

// What is abandoned on one channel leaves the other in order.
typedef enum { CHANNEL_CONTROL, CHANNEL_DATA, CHANNELS } Channel;

// Grows with any change to the struct below, which two libraries share.
enum { RANKS_REVISION = 1 };

enum { STAGED_SUMS = 256 };

typedef struct cgsolve_ranks Ranks;

// The first four only start their work, which is complete once `is_done` says so.
typedef struct {
    void (*send)(Ranks *ranks, int to, const void *data, size_t bytes); // these two use CHANNEL_DATA
    void (*receive)(Ranks *ranks, int from, void *data, size_t bytes);
    void (*reduce)(Ranks *ranks, Channel channel, void *values, int count, ItemType type, Combination how);
    void (*all_to_all)(Ranks *ranks, const int64_t *out, int64_t *in); // one for each rank, on CHANNEL_DATA
    bool (*is_done)(Ranks *ranks, Channel channel);
    void (*abandon_data)(Ranks *ranks);

    // An alarm reaches every other rank, whatever that is doing, and stays until it is cleared.
    void (*raise_alarm)(Ranks *ranks);
    bool (*is_alarmed)(Ranks *ranks);
    void (*clear_alarms)(Ranks *ranks, int64_t from_others);

    void (*destroy)(Ranks *ranks);
} Messenger;

// The first member of the messenger's own struct.
struct cgsolve_ranks {
    int revision;
    const Messenger *messenger;
    int rank, count;
    int place;        // among the ranks on this machine
    int core_sharers; // ranks that may run on this one's cores, itself included
    int64_t machine;  // the lowest rank on it

    // The library's, and zero at first.
    int holders; // besides the last
    bool steady; // see ranks_set_steady()
    bool broken; // data was abandoned, so nothing more can be exchanged
    struct Nccl *nccl;
    double staged_sums[STAGED_SUMS]; // here they outlive a reduction that is abandoned
};

END_C
