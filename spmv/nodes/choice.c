// Where node tiles and one triangle pay. It follows from the matrix and the device's facts, never from a
// timing.
#include "spmv/nodes/choice_loops.h"
#include "spmv/nodes/node_tiles.h"

// For a nonzero in double. Scalar tiles take 10 to 12.5, and gather x more often.
static const double MOST_BYTES = 11;

// Shorter rows fill no blocks but those of a chain, and aren't worth the sample's wait.
enum { SHORTEST_MEAN_ROW = 8 };

// Below these, a GPU's resident engine may want scalar tiles, and the sample costs a CPU more than it saves.
enum { ENTRIES_OF_A_MULTIPROCESSOR = 1 << 14, LEAST_CPU_ENTRIES = 1 << 18 };

// One triangle saves half of each row, and costs two more passes over the vectors.
enum { SHORTEST_MEAN_HALVED_ROW = 20 };

int csr5_node_size(Device *device, const Csr *a) {
    if (a->is_complex || a->rows == 0 || a->nnz < SHORTEST_MEAN_ROW * (int64_t)a->rows)
        return 1;
    BlockFill fill[TILE_NODE_SIZES];
    const FillSample sample = {*a, device_zeroed(device, 1, sizeof fill),
                               lanes_for(device, 1, LONGEST_NODE_ROW)};
    sample_block_fill(
        device, (int64_t)TILE_NODE_SIZES * SAMPLED_NODES * tile_node_size(TILE_NODE_SIZES - 1) * sample.lanes,
        sample);
    const bool sampled = device_download(device, fill, sample.fill, sizeof fill);
    device_free(device, sample.fill);
    int best = 1;
    double least = MOST_BYTES;
    for (int i = 0; i < TILE_NODE_SIZES && sampled; i++) {
        const int size = tile_node_size(i);
        const double bytes = (double)fill[i].blocks * (sizeof(double) * size * size + sizeof(int32_t));
        if (bytes < least * (double)fill[i].entries) {
            least = bytes / (double)fill[i].entries;
            best = size;
        }
    }
    return best;
}

// Unlike scalar tiles, they can't take the place of the values that they are made from.
static bool has_room(const Device *device, const Csr *a) {
    return 3 * (sizeof *a->value + sizeof *a->column) * (size_t)a->nnz < device_memory_limit(device);
}

int node_size_for(Device *device, const Csr *a, const OperatorOptions *options) {
    if (a->is_complex)
        return 1;
    if (options->node_size) {
        for (int i = TILE_NODE_SIZES - 1; i >= 0; i--)
            if (options->node_size % tile_node_size(i) == 0 && a->rows > 0 && a->columns > 0)
                return tile_node_size(i);
        return 1;
    }
    const int64_t least = device->is_gpu ? (int64_t)ENTRIES_OF_A_MULTIPROCESSOR * device->gpu.multiprocessors
                                         : LEAST_CPU_ENTRIES;
    const bool may_pay =
        !options->sigma && options->coding == CODING_AUTO && a->nnz > least && has_room(device, a);
    return may_pay ? csr5_node_size(device, a) : 1;
}

bool triangle_is_worth_trying(const Device *device, const Csr *a, const OperatorOptions *options) {
    const bool possible = device->is_gpu && options->precision == PRECISION_DOUBLE && a->rows == a->columns &&
                          options->scale_exponent == 0;
    const bool pays = sizeof(double) * (size_t)a->nnz > 2 * device->gpu.cache_bytes &&
                      a->nnz >= SHORTEST_MEAN_HALVED_ROW * (int64_t)a->rows;
    return possible && (options->triangle == TRIANGLE_WHERE_POSSIBLE ||
                        (options->triangle == TRIANGLE_WHERE_IT_PAYS && pays));
}
