#include "runtime/ranks/agreement.h"
#include "runtime/ranks/nccl.h"

#ifdef CGSOLVE_CUDA
#define WITH_NCCL(call) call
#else
#define WITH_NCCL(call) (void)0
#endif

static void choose_transport(Device *device, Transport transport) {
    Error *error = &device->error, why_not = {0};
    const int64_t gpus = ranks_sum(device->ranks, error, device->is_gpu);
    if (gpus > 0 && gpus < device->ranks->count)
        fail(error, STATUS_DEVICE, "only %lld of the %d ranks have a GPU; choose the device cpu or gpu",
             (long long)gpus, device->ranks->count);
    if (transport == TRANSPORT_MPI || !device_ok(device))
        return;
    if (device->is_gpu)
        WITH_NCCL(device->nccl = nccl_connect(device, &why_not));
    else
        fail(&why_not, STATUS_DEVICE, "the ranks run on the CPU");
    if (!device->nccl && transport == TRANSPORT_NCCL)
        fail(error, STATUS_DEVICE, "NCCL can't be used: %s", why_not.message);
}

void device_join(Device *device, Ranks *ranks, Transport transport) {
    device->ranks = ranks;
    if (!ranks)
        return;
    ranks->holders++;
    choose_transport(device, transport);
}

void ranks_release(Ranks *ranks) {
    if (!ranks || ranks->holders-- > 0)
        return;
    WITH_NCCL(nccl_destroy(ranks->nccl, ranks->broken));
    ranks->messenger->destroy(ranks);
}

void device_sum_over_ranks(Device *device, void *values, int count, Precision precision) {
    if (precision == PRECISION_COMPLEX) {
        count *= 2;
        precision = PRECISION_DOUBLE;
    }
    if (device->nccl && ready_for_data(device->ranks, &device->error))
        WITH_NCCL(nccl_sum(device, values, count, precision));
    if (device->nccl || !device->ranks)
        return;
    const size_t size = precision_bytes(precision);
    for (int first = 0; first < count; first += STAGED_SUMS) {
        const int piece = (int)min64(STAGED_SUMS, count - first);
        char *place = (char *)values + (size_t)first * size;
        void *staged = device->ranks->staged_sums;
        device_download(device, staged, place, (size_t)piece * size);
        ranks_reduce(device->ranks, &device->error, staged, piece,
                     precision == PRECISION_SINGLE ? ITEM_FLOAT : ITEM_DOUBLE, REDUCE_SUM);
        device_upload(device, place, staged, (size_t)piece * size);
    }
}

static size_t all_bytes(const Device *device, Parcels parcels, size_t item_bytes) {
    return (size_t)parcels.start[rank_count(device->ranks)] * item_bytes;
}

void device_start_exchange(Device *device, const Exchange *exchange) {
    Parcels out = exchange->out, in = exchange->in;
    if (device->nccl) {
        if (ready_for_data(device->ranks, &device->error))
            WITH_NCCL(nccl_start_exchange(device, exchange));
        return;
    }
    if (device->is_gpu) {
        device_copy(device, exchange->staged_out, out.items, all_bytes(device, out, exchange->item_bytes));
        device_wait(device);
        out.items = exchange->staged_out;
        in.items = exchange->staged_in;
    }
    ranks_start_exchange(device->ranks, &device->error, out, exchange->item_bytes, in);
}

void device_finish_exchange(Device *device, const Exchange *exchange) {
    if (device->nccl)
        WITH_NCCL(nccl_finish_exchange(device));
    else if (ranks_finish_exchange(device->ranks, &device->error) && device->is_gpu)
        device_copy(device, exchange->in.items, exchange->staged_in,
                    all_bytes(device, exchange->in, exchange->item_bytes));
}
