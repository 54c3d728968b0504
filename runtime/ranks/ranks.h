// What the processes of a distributed solve do together, on the host. NULL stands for a process on its own.
//
// A call that takes an Error is collective unless it says otherwise, and begins with ranks_agree(). So a rank
// that has failed may skip any number of them: its next one meets whichever the others have reached, and
// gives them its error. From then on they all do nothing and return false, as a device's calls do. Code must
// keep two rules:
//
//   - Whether a collective call is made depends only on errors, and on values that are the same on every
//     rank.
//   - ranks_agree() comes before an error is forgotten, before the work whose errors will be, and at the end
//     of a public call.
#pragma once

#include "runtime/error.h"
#include "runtime/ranks/messenger.h"

BEGIN_C

static inline int own_rank(const Ranks *ranks) {
    return ranks ? ranks->rank : 0;
}

static inline int rank_count(const Ranks *ranks) {
    return ranks ? ranks->count : 1;
}

// Gives all ranks the error of the lowest that failed, where a cancellation yields to any other. Returns
// whether there is none.
bool ranks_agree(Ranks *ranks, Error *error);

// In place. Every rank gets the same bits.
bool ranks_reduce(Ranks *ranks, Error *error, void *values, int count, ItemType type, Combination how);

// After a failure these return the rank's own value.
int64_t ranks_sum(Ranks *ranks, Error *error, int64_t value);
int64_t ranks_least(Ranks *ranks, Error *error, int64_t value);
int64_t ranks_most(Ranks *ranks, Error *error, int64_t value);
double ranks_total(Ranks *ranks, Error *error, double value);
double ranks_largest(Ranks *ranks, Error *error, double value); // no value may be NaN
bool ranks_any(Ranks *ranks, Error *error, bool value);

bool ranks_broadcast(Ranks *ranks, Error *error, int root, void *data, size_t bytes);

// For free(): entry r is the sum of `own` over the ranks before r, up to r = the count. NULL on failure.
int64_t *ranks_offsets(Ranks *ranks, Error *error, int64_t own);

// The rank whose share of such offsets holds `index`. Not collective.
int rank_holding(const int64_t *offsets, int ranks, int64_t index);

// Items on the host, for or from each rank: rank r's are from start[r] up to start[r + 1].
typedef struct {
    int64_t *start;
    void *items;
} Parcels;

// Each allocates `in`, and leaves it zeroed on failure. The second gives every rank the items of all.
bool ranks_exchange(Ranks *ranks, Error *error, Parcels out, size_t item_bytes, Parcels *in);
bool ranks_gather(Ranks *ranks, Error *error, const void *items, int64_t count, size_t item_bytes,
                  Parcels *in);
void parcels_free(Parcels *parcels);

// For free(): where the items from each rank will start, given where those for each rank do. NULL on failure.
int64_t *ranks_incoming_starts(Ranks *ranks, Error *error, const int64_t *out_start);

// An exchange into an `in` that exists, where both sides know the counts. Other work may go on between its
// start and its finish, but no other collective call.
bool ranks_start_exchange(Ranks *ranks, Error *error, Parcels out, size_t item_bytes, Parcels in);
bool ranks_finish_exchange(Ranks *ranks, Error *error);

// Gives each rank the warnings of all, in the order of the ranks.
void ranks_share_warnings(Ranks *ranks, Error *error, Warnings *warnings);

// The rest is not collective.

// While steady, reductions and exchanges skip their agreement, which would double an iteration's messages.
// The ranks must have agreed just before. If one fails even so, the others give up on it, and the ranks are
// broken for good.
void ranks_set_steady(Ranks *ranks, const Error *error, bool steady);

// Whether another rank has failed, and waits. Long work should then end, with STATUS_CANCELLED.
bool ranks_alarmed(Ranks *ranks);

// For a loop that waits on other ranks; start it zeroed. It rests a little, and returns false once waiting is
// in vain.
typedef struct {
    int64_t turns;
    double started, alarmed_at;
} Patience;

bool ranks_keep_waiting(Ranks *ranks, Error *error, Patience *patience);

// Fails unless a caller's handle, which may be NULL, can be used. Returns it, or NULL for a single rank.
Ranks *ranks_of_caller(Ranks *given, Error *error);

END_C
