// The Messenger on MPI. Its communicators keep MPI's default of ending the job on an error in MPI itself.
#include "mpi/messenger.h"

#include <sched.h>
#include <stdlib.h>

// MPI counts in int, so a long message goes in pieces. No process holds more than the spare ones can carry.
enum { PIECE_BYTES = 1 << 30, SPARE_REQUESTS = 1 << 14 };
enum { DATA_TAG, ALARM_TAG };

typedef struct {
    MPI_Request *requests;
    bool *receives;
    int count;
} Pending;

typedef struct {
    Ranks base;
    MPI_Comm communicator[CHANNELS];
    Pending data, alarms;
    MPI_Request control;
} MpiRanks;

static MpiRanks *own(Ranks *ranks) {
    return (MpiRanks *)ranks;
}

static MPI_Request *next_request(Pending *pending, bool receives) {
    pending->receives[pending->count] = receives;
    return &pending->requests[pending->count++];
}

static void start_send(Ranks *ranks, int to, const void *data, size_t bytes) {
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Isend((const char *)data + at, (int)min64(PIECE_BYTES, (int64_t)(bytes - at)), MPI_BYTE, to,
                  DATA_TAG, own(ranks)->communicator[CHANNEL_DATA], next_request(&own(ranks)->data, false));
}

static void start_receive(Ranks *ranks, int from, void *data, size_t bytes) {
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        MPI_Irecv((char *)data + at, (int)min64(PIECE_BYTES, (int64_t)(bytes - at)), MPI_BYTE, from, DATA_TAG,
                  own(ranks)->communicator[CHANNEL_DATA], next_request(&own(ranks)->data, true));
}

static void start_reduce(Ranks *ranks, Channel channel, void *values, int count, ItemType type,
                         Combination how) {
    const MPI_Datatype types[] = {
        [ITEM_INT64] = MPI_INT64_T, [ITEM_DOUBLE] = MPI_DOUBLE, [ITEM_FLOAT] = MPI_FLOAT};
    const MPI_Op operations[] = {[REDUCE_SUM] = MPI_SUM, [REDUCE_MIN] = MPI_MIN, [REDUCE_MAX] = MPI_MAX};
    MPI_Iallreduce(
        MPI_IN_PLACE, values, count, types[type], operations[how], own(ranks)->communicator[channel],
        channel == CHANNEL_CONTROL ? &own(ranks)->control : next_request(&own(ranks)->data, false));
} // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): is_done() ends the request

static void start_all_to_all(Ranks *ranks, const int64_t *out, int64_t *in) {
    MPI_Ialltoall(out, 1, MPI_INT64_T, in, 1, MPI_INT64_T, own(ranks)->communicator[CHANNEL_DATA],
                  next_request(&own(ranks)->data, false));
}

static bool has_ended(MPI_Request *request) {
    int ended = 0;
    MPI_Test(request, &ended, MPI_STATUS_IGNORE);
    return ended;
}

static bool all_have_ended(Pending *pending) {
    while (pending->count > 0 && has_ended(&pending->requests[pending->count - 1]))
        pending->count--;
    return pending->count == 0;
}

static bool is_done(Ranks *ranks, Channel channel) {
    return channel == CHANNEL_CONTROL ? has_ended(&own(ranks)->control) : all_have_ended(&own(ranks)->data);
}

// Only a receive can be cancelled. The others never meet their match.
static void abandon_data(Ranks *ranks) {
    Pending *data = &own(ranks)->data;
    for (int i = 0; i < data->count; i++) {
        if (data->receives[i] && !has_ended(&data->requests[i])) {
            MPI_Cancel(&data->requests[i]);
            MPI_Request_free(&data->requests[i]);
        }
    }
    data->count = 0;
}

static void raise_alarm(Ranks *ranks) {
    for (int r = 0; r < ranks->count; r++)
        if (r != ranks->rank)
            MPI_Isend(NULL, 0, MPI_BYTE, r, ALARM_TAG, own(ranks)->communicator[CHANNEL_CONTROL],
                      next_request(&own(ranks)->alarms, false));
}

static bool is_alarmed(Ranks *ranks) {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, own(ranks)->communicator[CHANNEL_CONTROL], &found,
               MPI_STATUS_IGNORE);
    return found;
}

// The barrier keeps a later alarm from being taken for one of these.
static void clear_alarms(Ranks *ranks, int64_t from_others) {
    MPI_Comm control = own(ranks)->communicator[CHANNEL_CONTROL];
    for (int64_t i = 0; i < from_others; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALARM_TAG, control, MPI_STATUS_IGNORE);
    while (!all_have_ended(&own(ranks)->alarms))
        sched_yield();
    MPI_Barrier(control);
}

static bool pending_alloc(Pending *pending, int capacity) {
    pending->requests = calloc((size_t)capacity, sizeof(MPI_Request));
    pending->receives = calloc((size_t)capacity, sizeof(bool));
    return pending->requests && pending->receives;
}

static void free_memory(MpiRanks *ranks) {
    if (!ranks)
        return;
    free(ranks->data.requests);
    free(ranks->data.receives);
    free(ranks->alarms.requests);
    free(ranks->alarms.receives);
    free(ranks);
}

// Broken ranks stay as they are, since MPI may still refer to them.
static void destroy(Ranks *ranks) {
    int finalised = 0;
    MPI_Finalized(&finalised);
    if (ranks->broken)
        return;
    for (int channel = 0; channel < CHANNELS && !finalised; channel++)
        MPI_Comm_free(&own(ranks)->communicator[channel]);
    free_memory(own(ranks));
}

static const Messenger MPI_MESSENGER = {start_send,   start_receive, start_reduce, start_all_to_all, is_done,
                                        abandon_data, raise_alarm,   is_alarmed,   clear_alarms,     destroy};

static void find_machine(Ranks *ranks, MPI_Comm communicator) {
    MPI_Comm machine;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, ranks->rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &ranks->place);
    ranks->machine = ranks->rank;
    MPI_Bcast(&ranks->machine, 1, MPI_INT64_T, 0, machine);

    cpu_set_t cores;
    int users[CPU_SETSIZE];
    const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = !known || CPU_ISSET(core, &cores);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (!known || CPU_ISSET(core, &cores))
            ranks->core_sharers = (int)max64(ranks->core_sharers, users[core]);
    MPI_Comm_free(&machine);
}

Ranks *messenger_create(MPI_Comm communicator) {
    Ranks base = {.revision = RANKS_REVISION, .messenger = &MPI_MESSENGER};
    MPI_Comm_rank(communicator, &base.rank);
    MPI_Comm_size(communicator, &base.count);
    MpiRanks *ranks = calloc(1, sizeof *ranks);
    int allocated = ranks && pending_alloc(&ranks->data, 2 * base.count + SPARE_REQUESTS) &&
                    pending_alloc(&ranks->alarms, base.count);
    MPI_Allreduce(MPI_IN_PLACE, &allocated, 1, MPI_INT, MPI_MIN, communicator);
    if (!allocated || !ranks) {
        free_memory(ranks);
        return NULL;
    }
    ranks->base = base;
    for (int channel = 0; channel < CHANNELS; channel++) {
        MPI_Comm_dup(communicator, &ranks->communicator[channel]);
        MPI_Comm_set_errhandler(ranks->communicator[channel], MPI_ERRORS_ARE_FATAL);
    }
    find_machine(&ranks->base, ranks->communicator[CHANNEL_CONTROL]);
    return &ranks->base;
}
