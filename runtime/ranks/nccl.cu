// Sums go on the device's stream. An exchange branches off it, so that it overlaps with the local product.
#include "runtime/ranks/nccl.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <initializer_list>

#include "runtime/gpu_state.cuh"
#include "runtime/memory.h"

// These have been the same throughout NCCL 2, so no header is needed to build.
enum { NCCL_BYTES = 0, NCCL_FLOAT = 7, NCCL_DOUBLE = 8, NCCL_SUM = 0 };
struct NcclId {
    char bytes[128];
};

struct NcclFunctions {
    int (*ncclGetUniqueId)(NcclId *);
    int (*ncclCommInitRank)(void **, int, NcclId, int);
    int (*ncclCommDestroy)(void *);
    int (*ncclCommAbort)(void *);
    int (*ncclGroupStart)();
    int (*ncclGroupEnd)();
    int (*ncclAllReduce)(const void *, void *, size_t, int, int, void *, cudaStream_t);
    int (*ncclSend)(const void *, size_t, int, int, void *, cudaStream_t);
    int (*ncclRecv)(void *, size_t, int, int, void *, cudaStream_t);
    const char *(*ncclGetErrorString)(int);
};

// clang-format off
#define NCCL_FUNCTIONS(X)                                                                                    \
    X(ncclGetUniqueId) X(ncclCommInitRank) X(ncclCommDestroy) X(ncclCommAbort) X(ncclGroupStart)             \
    X(ncclGroupEnd) X(ncclAllReduce) X(ncclSend) X(ncclRecv) X(ncclGetErrorString)
// clang-format on

struct Nccl : NcclFunctions {
    void *communicator; // NULL once it is aborted
    int gpu_index;
    cudaStream_t branch;
    cudaEvent_t fork, join;
};

static bool nccl_succeeded(const Nccl *nccl, Error *error, int status, const char *action) {
    return status == 0 || fail(error, STATUS_DEVICE, "NCCL failed to %s: %s; NCCL_DEBUG=WARN tells more",
                               action, nccl->ncclGetErrorString(status));
}

#define FUNCTION_NAME(name) #name,
#define FIND_FUNCTION(name) nccl->name = (decltype(nccl->name))dlsym(library, #name);

static void load_nccl(Nccl *nccl, Error *error) {
    const char *const functions[] = {NCCL_FUNCTIONS(FUNCTION_NAME) nullptr};
    if (void *library = load_library(error, "nccl", 2, functions)) {
        NCCL_FUNCTIONS(FIND_FUNCTION)
    }
}

// NCCL refuses that, unless NCCL_HOSTID makes the ranks seem to be on different machines.
static void refuse_shared_cards(Device *device, Error *error) {
    struct Card {
        int64_t machine;
        char bus[32];
    } own = {getenv("NCCL_HOSTID") ? -1 - device->ranks->rank : device->ranks->machine, ""};
    (void)CUDA_CALL(device, cudaDeviceGetPCIBusId(own.bus, sizeof own.bus, device->gpu.index));
    Parcels all;
    if (!ranks_gather(device->ranks, error, &own, 1, sizeof own, &all))
        return;
    for (int r = 0; r < device->ranks->rank; r++)
        if (memcmp((const Card *)all.items + r, &own, sizeof own) == 0)
            fail(error, STATUS_DEVICE, "ranks %d and %d share a GPU", r, device->ranks->rank);
    parcels_free(&all);
}

static void create_branch(Device *device, Nccl *nccl) {
    int least = 0, greatest = 0; // the few blocks of an exchange must not queue behind the product's
    if (CUDA_CALL(device, cudaDeviceGetStreamPriorityRange(&least, &greatest)))
        (void)CUDA_CALL(device, cudaStreamCreateWithPriority(&nccl->branch, cudaStreamNonBlocking, greatest));
    nccl->fork = (cudaEvent_t)marker_create(device, false);
    nccl->join = (cudaEvent_t)marker_create(device, false);
}

static bool initialise(Device *device, Nccl *nccl, Error *error) {
    Ranks *ranks = device->ranks;
    NcclId id = {};
    refuse_shared_cards(device, error);
    if (!ranks_agree(ranks, error))
        return false;
    load_nccl(nccl, error);
    if (ranks->rank == 0 && error->status == STATUS_OK)
        nccl_succeeded(nccl, error, nccl->ncclGetUniqueId(&id), "start");
    if (ranks_broadcast(ranks, error, 0, &id, sizeof id))
        nccl_succeeded(nccl, error,
                       nccl->ncclCommInitRank(&nccl->communicator, ranks->count, id, ranks->rank), "connect");
    return ranks_agree(ranks, error);
}

Nccl *nccl_connect(Device *device, Error *why_not) {
    Ranks *ranks = device->ranks;
    if (ranks->nccl) {
        if (!ranks_any(ranks, &device->error, ranks->nccl->gpu_index != device->gpu.index))
            return ranks->nccl;
        fail(why_not, STATUS_DEVICE, "these ranks are connected through other GPUs");
        return nullptr;
    }
    Nccl *nccl = (Nccl *)host_zeroed(&device->error, 1, sizeof *nccl);
    if (nccl) {
        nccl->gpu_index = device->gpu.index;
        create_branch(device, nccl);
    }
    if (device_agree(device) && nccl && initialise(device, nccl, why_not))
        return ranks->nccl = nccl;
    nccl_destroy(nccl, true);
    return nullptr;
}

void nccl_destroy(Nccl *nccl, bool broken) {
    if (!nccl)
        return;
    if (nccl->communicator)
        (broken ? nccl->ncclCommAbort : nccl->ncclCommDestroy)(nccl->communicator);
    if (nccl->branch)
        (void)cudaStreamDestroy(nccl->branch);
    for (cudaEvent_t event : {nccl->fork, nccl->join})
        if (event)
            (void)cudaEventDestroy(event);
    free(nccl);
}

void nccl_sum(Device *device, void *values, int count, Precision precision) {
    const Nccl *nccl = device->nccl;
    const int type = precision == PRECISION_SINGLE ? NCCL_FLOAT : NCCL_DOUBLE;
    nccl_succeeded(
        nccl, &device->error,
        nccl->ncclAllReduce(values, values, count, type, NCCL_SUM, nccl->communicator, stream_of(device)),
        "sum");
}

static void order_streams(Device *device, cudaStream_t first, cudaEvent_t event, cudaStream_t second) {
    if (CUDA_CALL(device, cudaEventRecord(event, first)))
        (void)CUDA_CALL(device, cudaStreamWaitEvent(second, event, 0));
}

void nccl_start_exchange(Device *device, const Exchange *exchange) {
    const Nccl *nccl = device->nccl;
    const auto check = [&](int status) {
        return nccl_succeeded(nccl, &device->error, status, "exchange rows");
    };
    const size_t size = exchange->item_bytes;
    const Parcels &out = exchange->out, &in = exchange->in;
    order_streams(device, stream_of(device), nccl->fork, nccl->branch);
    if (!device_ok(device) || !check(nccl->ncclGroupStart()))
        return;
    for (int r = 0; r < device->ranks->count; r++) {
        if (const size_t count = out.start[r + 1] - out.start[r])
            check(nccl->ncclSend((char *)out.items + out.start[r] * size, count * size, NCCL_BYTES, r,
                                 nccl->communicator, nccl->branch));
        if (const size_t count = in.start[r + 1] - in.start[r])
            check(nccl->ncclRecv((char *)in.items + in.start[r] * size, count * size, NCCL_BYTES, r,
                                 nccl->communicator, nccl->branch));
    }
    check(nccl->ncclGroupEnd());
}

void nccl_finish_exchange(Device *device) {
    order_streams(device, device->nccl->branch, device->nccl->join, stream_of(device));
}

void nccl_wait(Device *device, void *event) {
    Nccl *nccl = device->nccl;
    Patience patience = {};
    while (nccl->communicator && (event ? cudaEventQuery((cudaEvent_t)event)
                                        : cudaStreamQuery(stream_of(device))) == cudaErrorNotReady) {
        if (!ranks_keep_waiting(device->ranks, &device->error, &patience)) {
            nccl->ncclCommAbort(nccl->communicator);
            nccl->communicator = nullptr;
        }
    }
}
