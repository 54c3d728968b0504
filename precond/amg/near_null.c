#include "precond/amg/near_null.h"

#include "precond/amg/ghosts.h"
#include "precond/amg/near_null_loops.h"

static int rigid_body_count(const Halo *halo, const Nodes *nodes, const ProblemHints *hints) {
    const int rotations = hints->dimensions == 3 ? 3 : 1;
    if (!hints->coordinates || !on_every_rank(halo, hints->nodes == nodes->count) ||
        nodes->size < hints->dimensions)
        return 0;
    const int count = nodes->size == hints->dimensions + rotations ? nodes->size : nodes->size + rotations;
    return count <= MOST_NEAR_NULL ? count : 0;
}

// On the device. All ranks must rotate about the same point.
static double *first_node_of_all(const Halo *halo, const ProblemHints *hints) {
    Device *device = halo->device;
    const int holder = rank_holding(halo->first, rank_count(device->ranks), 0);
    double point[3] = {0};
    for (int64_t d = 0; d < hints->dimensions && own_rank(device->ranks) == holder; d++)
        device_download(device, &point[d], hints->coordinates + d * hints->nodes, sizeof *point);
    ranks_broadcast(device->ranks, &device->error, holder, point, sizeof point);
    return device_uploaded(device, point, 1, sizeof point);
}

NearNull near_null_of(const Operator *a, const Nodes *nodes, const ProblemHints *hints) {
    Device *device = a->device;
    const int count = hints->near_null ? hints->near_null_count : rigid_body_count(a->halo, nodes, hints);
    if (count == 0)
        return (NearNull){nodes->size, NULL};
    const NearNull vectors = {
        count, device_zeroed(device, (int64_t)nodes->count * nodes->size * count, sizeof(double))};
    double *origin = a->halo && !hints->near_null ? first_node_of_all(a->halo, hints) : NULL;
    (hints->near_null ? amg_copy_near_null : amg_make_rigid_body_modes)(
        device, a->rows,
        (HintedVectors){*hints, *nodes, a->rows, vectors, origin ? origin : hints->coordinates,
                        origin ? 1 : hints->nodes});
    device_free(device, origin);
    return vectors;
}

static Csr members_of(Device *device, int32_t nodes, const Aggregates *aggregates) {
    BlockCsr membership = {{.rows = nodes, .columns = aggregates->count + 1, .nnz = nodes}, 1, 1};
    membership.csr.row_start = device_alloc(device, (int64_t)nodes + 1, sizeof(int64_t));
    membership.csr.column = device_alloc(device, nodes, sizeof(int32_t));
    amg_list_memberships(device, (int64_t)nodes + 1, (Membership){aggregates->of_row, membership.csr});
    const BlockCsr members = transposed_pattern(device, &membership);
    csr_device_free(device, &membership.csr);
    return members.csr;
}

NearNull near_null_coarsen(Device *device, NearNull fine, int32_t nodes, int node_size,
                           const Aggregates *aggregates, double **inverses) {
    if (!fine.values)
        return fine;
    const int64_t entries = (int64_t)aggregates->count * fine.count * fine.count;
    AggregateVectors job = {
        .fine = fine, .node_size = node_size, .members = members_of(device, nodes, aggregates)};
    job.coarse = (NearNull){fine.count, device_alloc(device, entries, sizeof(double))};
    job.inverses = *inverses = device_alloc(device, entries, sizeof(double));
    amg_form_gram_matrices(device, entries, job);
    amg_factor_gram_matrices(device, aggregates->count, job);
    csr_device_free(device, &job.members);
    return job.coarse;
}
