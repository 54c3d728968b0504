#include "solver/driver/holding.h"

#include "matrices/renumbering/clusters.h"
#include "matrices/renumbering/locality.h"
#include "precond/amg/nodes.h"

// A GPU gains from where the resident engine no longer holds the system, and a CPU from where x outgrows a
// core's cache.
enum { GPU_NNZ_PER_MULTIPROCESSOR = 30000, CPU_LEAST_ROWS = 1 << 18 };

// The matrix is held twice while it is renumbered, in so many bytes a real entry.
static const double BYTES_PER_ENTRY = 26, BYTES_PER_ROW = 64, SHARE_OF_MEMORY = 0.5;

// With fewer balanced rows, as in a mass matrix, a solve ends before renumbering has paid.
static const double BALANCED_SHARE = 0.5;

// A GPU streams the entries past its cache, so what counts there is the lines of x for each entry: under 0.06
// on grids, and 0.04 with a mesher's nodes of three. A CPU waits for each line, so what counts is how many of
// its 16 entries are used: 4 to 6 in a mesher's order, and over 7 in ours.
static const double GPU_SCATTERED_LINES = 0.075, CPU_SCATTERED_USE = 7;

// A new order is taken if it leaves at most this share of the lines to read.
static const double GPU_LINES_LEFT = 0.7, CPU_LINES_LEFT = 0.5;

RenumberingFloor renumbering_floor(const Device *device) {
    return device->is_gpu
               ? (RenumberingFloor){.nnz = (int64_t)GPU_NNZ_PER_MULTIPROCESSOR * device->gpu.multiprocessors}
               : (RenumberingFloor){.rows = CPU_LEAST_ROWS};
}

// Block-Jacobi's blocks, ILU's factors, a saddle point's split and a callback all rest on the caller's order.
static bool options_allow_renumbering(const cgsolve_options *options) {
    return options->reorder == CGSOLVE_REORDER_AUTO && options->spmv != CGSOLVE_SPMV_CUSPARSE &&
           !options->constraints && options->precond != CGSOLVE_PRECOND_BLOCK_JACOBI &&
           options->precond != CGSOLVE_PRECOND_ILU && options->precond != CGSOLVE_PRECOND_SCHUR &&
           options->precond != CGSOLVE_PRECOND_CALLBACK;
}

static bool may_pay(const Device *device, const Csr *a, const CsrFacts *facts) {
    const RenumberingFloor least = renumbering_floor(device);
    if (a->rows != a->columns || a->nnz < least.nnz || a->rows < least.rows ||
        facts->longest_row > LONGEST_RENUMBERED_ROW || facts->zero_diagonals > facts->empty_rows ||
        facts->balanced_rows < BALANCED_SHARE * a->rows)
        return false;
    const size_t memory = device_memory_limit(device);
    const double entry = BYTES_PER_ENTRY + (a->is_complex ? sizeof(Complex) : 0);
    return entry * (double)a->nnz + BYTES_PER_ROW * a->rows <= SHARE_OF_MEMORY * (double)memory;
}

static bool is_scattered(const Device *device, Locality locality) {
    return device->is_gpu ? locality.lines > GPU_SCATTERED_LINES * locality.entries
                          : locality.columns < CPU_SCATTERED_USE * locality.lines;
}

static bool gathers_reads(Device *device, const Csr *a, const Renumbering *renumbering, Locality before) {
    const double left = device->is_gpu ? GPU_LINES_LEFT : CPU_LINES_LEFT;
    return sample_locality(device, a, renumbering).lines <= left * before.lines;
}

// As multigrid will take it. The options' hints are not checked yet.
static int given_node_size(int64_t rows, int64_t nodes, const cgsolve_options *options) {
    int64_t size = options->block_size;
    if (!size && nodes > 0)
        size = rows % nodes == 0 ? rows / nodes : options->dimensions;
    return size > 0 && size <= MOST_NODE_SIZE ? (int)size : 0;
}

// Block-Jacobi's blocks, which may be larger than any node, stay whole too.
Redistribution redistribute_for_solves(Device *device, Csr *a, Halo **halo, const cgsolve_options *options) {
    if (options->reorder != CGSOLVE_REORDER_AUTO || !device_ok(device))
        return (Redistribution){0};
    const int64_t nodes = ranks_sum(device->ranks, &device->error, max64(options->nodes, 0));
    const int size =
        options->block_size ? options->block_size : given_node_size(halo_global_count(*halo), nodes, options);
    return redistribute(device, a, halo, (GivenNodes){size, nodes > 0 ? max64(options->nodes, 0) : -1});
}

// The rows that stay together: multigrid's nodes, or the tiles' blocks where those are made of whole nodes.
static Nodes nodes_to_keep(Device *device, const Csr *a, const cgsolve_options *options) {
    const Nodes nodes = nodes_find(device, a, given_node_size(a->rows, options->nodes, options));
    const int block = nodes.first_row || !device_ok(device) ? 1 : csr5_node_size(device, a);
    const bool in_blocks = block > nodes.size && block % nodes.size == 0 && a->rows % block == 0;
    return in_blocks ? (Nodes){.size = block, .count = a->rows / block} : nodes;
}

static bool coordinates_can_follow(const Csr *a, const Nodes *nodes, const cgsolve_options *options) {
    return options->nodes <= 0 || options->nodes == nodes->count ||
           (!nodes->first_row && options->nodes % nodes->count == 0 && a->rows % options->nodes == 0);
}

// Uneven nodes are told from runs of like rows, and a new neighbour can prolong a run.
static bool nodes_are_found_again(Device *device, const Csr *renumbered, const Nodes *nodes) {
    Nodes found = nodes_find(device, renumbered, nodes->size);
    const bool same = device_ok(device) && found.count == nodes->count;
    nodes_free(device, &found);
    return same;
}

// `before` is NULL to take any order.
static Renumbering renumber(Device *device, Csr *a, const cgsolve_options *options, const Locality *before) {
    Renumbering renumbering = {0};
    Csr renumbered = {0};
    Nodes nodes = nodes_to_keep(device, a, options);
    bool taken = device_ok(device) && coordinates_can_follow(a, &nodes, options);
    if (taken)
        renumbering = renumbering_of_nodes(device, a->rows, &nodes, order_by_clusters(device, a, &nodes));
    taken = taken && (!before || gathers_reads(device, a, &renumbering, *before)) &&
            matrix_in_new_order(device, &renumbering, a, nodes.size, &renumbered) &&
            (!nodes.first_row || options->nodes <= 0 || nodes_are_found_again(device, &renumbered, &nodes));
    nodes_free(device, &nodes);
    csr_device_free(device, taken ? a : &renumbered);
    if (taken)
        *a = renumbered;
    else
        renumbering_free(device, &renumbering);
    return renumbering;
}

Renumbering renumber_for_solves(Device *device, Csr *a, const CsrFacts *facts,
                                const cgsolve_options *options) {
    const Renumbering none = {0};
    if (!device_ok(device) || !options_allow_renumbering(options) || !may_pay(device, a, facts))
        return none;
    const Locality before = sample_locality(device, a, &none);
    return is_scattered(device, before) ? renumber(device, a, options, &before) : none;
}

Renumbering renumber_regardless(Device *device, Csr *a, const cgsolve_options *options) {
    return renumber(device, a, options, NULL);
}

OperatorOptions tiling_for_solves(const CsrFacts *facts, const cgsolve_options *options) {
    const bool halves = options->storage == CGSOLVE_STORAGE_AUTO && facts->symmetric;
    return (OperatorOptions){.triangle = halves ? TRIANGLE_WHERE_IT_PAYS : TRIANGLE_NEVER,
                             .sigma = options->sigma,
                             .cusparse = options->spmv == CGSOLVE_SPMV_CUSPARSE};
}
