// The product of one triangle of node tiles. Each block adds to its own rows and to its mirror image's.
//
// Rows are summed in fixed point, by integer atomics, so their bits don't depend on the order. The unit
// follows from bounds on x and on a row's magnitudes. The first kernel bounds x and clears the sums, the
// second multiplies, and the third turns the sums into y.
#include "spmv/gpu/row_writer.cuh"
#include "spmv/nodes/lane_blocks.cuh"

enum { TILE_THREADS = 128, TILE_WARPS = TILE_THREADS / WARP, ROW_THREADS = 512, ROW_LOADS = 5 };

typedef unsigned long long FixedSum;

// The high words of x's largest magnitude. The third kernel reads the second, so that it may clear the first.
struct BoundOnX {
    int found, kept;
};

struct Triangle {
    NodeTiles tiles;
    int rows;
    const int64_t *largest_row_bits;
    const double *diagonal; // where it is summed apart
    BoundOnX *bound;
    FixedSum
        *sums; // for each row; in y itself where that is no input, which keeps one vector less in the cache
    Slot *slots;
};

// Exponents that bound x and the rows. Each factor is in two parts, since the whole may be outside double's
// range.
struct FixedPoint {
    static constexpr int BIAS = 1023, FRACTION_BITS = 20;
    int x_exponent, row_exponent;

    static __device__ __forceinline__ int exponent_above(int high_word) {
        return (high_word >> FRACTION_BITS) - BIAS + 1;
    }
    static __device__ __forceinline__ double power(int exponent) {
        return __hiloint2double((exponent + BIAS) << FRACTION_BITS, 0);
    }

    __device__ __forceinline__ FixedPoint(const Triangle &a, int largest_x)
        : x_exponent(exponent_above(largest_x)),
          row_exponent(exponent_above((int)(*a.largest_row_bits >> 32))) {}

    __device__ __forceinline__ double scaled(double x) const { return x * power(-min(x_exponent, BIAS - 1)); }

    // Of a sum of products with scaled entries of x.
    __device__ __forceinline__ FixedSum to_fixed(double sum) const {
        return (FixedSum)__double2ll_rn(sum * power(FIXED_POINT_BITS - row_exponent));
    }

    // An x that is too large to bound, or isn't finite, gives NaN.
    __device__ __forceinline__ double to_double(FixedSum sum) const {
        return (double)(long long)sum * power(row_exponent - FIXED_POINT_BITS) *
               (x_exponent < BIAS ? power(x_exponent) : NAN);
    }
};

static __global__ __launch_bounds__(ROW_THREADS) void open_sums(const __grid_constant__ Triangle a,
                                                                const double *__restrict__ x,
                                                                const int *skip) {
    __shared__ int block_largest;
    const int64_t stride = (int64_t)gridDim.x * ROW_THREADS;
    if (threadIdx.x == 0)
        block_largest = 0;
    follow_earlier_kernel();
    if (skip && *skip)
        return;
    int largest = 0;
    for (int64_t first = thread_index(); first < a.rows; first += 2 * ROW_LOADS * stride) {
#pragma unroll
        for (int j = 0; j < 2 * ROW_LOADS; j++)
            largest = max(largest, __double2hiint(x[min64(first + j * stride, a.rows - 1)]) & INT32_MAX);
#pragma unroll
        for (int j = 0; j < 2 * ROW_LOADS; j++)
            if (first + j * stride < a.rows)
                a.sums[first + j * stride] = 0;
    }
    for (int distance = WARP / 2; distance; distance /= 2)
        largest = max(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        atomicMax(&block_largest, largest);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicMax(&a.bound->found, block_largest);
}

// What a warp's lanes add to the sums. It passes through shared memory, so that a node's terms go out in one
// request. The last place is for the row that began in an earlier tile.
template <int SIZE>
struct OutgoingTerms {
    double term[(WARP + 1) * SIZE];
    int node[WARP];
};

// Leaves in the first lane of each row the sum over the row's lanes. `ends` has the lanes that end one.
template <int SIZE>
static __device__ __forceinline__ void sum_towards_first_lane(double (&sum)[SIZE], unsigned ends) {
    ends |= 1U << (WARP - 1);
    const int reach = __ffs((int)(ends >> threadIdx.x % WARP)) - 1;
    unsigned gaps = ~ends; // runs of at least `distance` lanes that end no row
    for (int distance = 1; gaps; gaps &= gaps >> distance, distance *= 2) {
#pragma unroll
        for (int p = 0; p < SIZE; p++) {
            const double later = __shfl_down_sync(ALL_LANES, sum[p], distance);
            if (distance <= reach)
                sum[p] += later;
        }
    }
}

// A warp takes one tile. A row begins with its diagonal block, which has no mirror image, so that lane sends
// the row's own sum.
template <int SIZE>
static __global__ __launch_bounds__(TILE_THREADS,
                                    SIZE == 6   ? 3
                                    : SIZE == 4 ? 6
                                                : 8) void triangle_product(const __grid_constant__ Triangle a,
                                                                           const double *x, const int *skip) {
    __shared__ OutgoingTerms<SIZE> rooms[TILE_WARPS];
    OutgoingTerms<SIZE> &room = rooms[threadIdx.x / WARP];
    const int lane = (int)threadIdx.x % WARP, t = (int)(thread_index() / WARP);
    follow_earlier_kernel();
    if ((skip && *skip) || t >= a.tiles.count)
        return;
    unsigned column;
    LaneBlocks<double, SIZE, 1> own;
    own.load_columns(a.tiles, t, &column);
    const int first_node = a.tiles.first_node[t];
    own.load(a.tiles, t);
    const FixedPoint unit(a, a.bound->found);
    const unsigned ends = __ballot_sync(ALL_LANES, column & ROW_END);
    const int other = node_in(column), node = first_node + __popc(ends & ((1U << lane) - 1));
    const bool is_padding = node == a.tiles.pattern.rows, is_diagonal = other == node;
    double of_other[SIZE], of_node[SIZE], direct[SIZE] = {}, mirrored[SIZE] = {};
#pragma unroll
    for (int p = 0; p < SIZE; p++) {
        of_other[p] = __ldg(x + other * SIZE + p);
        of_node[p] = __ldg(x + (is_padding ? 0 : node) * SIZE + p);
    }
    __syncwarp(); // no load moves past it, so all are in flight together

#pragma unroll
    for (int e = 0; e < SIZE * SIZE; e++) {
        const int p = e % SIZE, q = e / SIZE;
        const double value = p == q && is_diagonal && a.diagonal ? 0 : own.at(0, p, q);
        direct[p] += value * unit.scaled(of_other[q]);
        mirrored[q] += value * unit.scaled(of_node[p]);
    }
    sum_towards_first_lane(direct, ends);
#pragma unroll
    for (int p = 0; p < SIZE; p++) {
        room.term[lane * SIZE + p] = is_diagonal ? direct[p] : mirrored[p];
        if (lane == 0)
            room.term[WARP * SIZE + p] = is_diagonal ? 0 : direct[p];
    }
    room.node[lane] = is_padding ? -1 : other;
    __syncwarp();
#pragma unroll
    for (int j = 0; j < SIZE; j++) {
        const int at = j * WARP + lane, to = room.node[at / SIZE];
        if (to >= 0)
            atomicAdd(a.sums + (to * SIZE + at % SIZE), unit.to_fixed(room.term[at]));
    }
    if (lane < SIZE)
        atomicAdd(a.sums + (first_node * SIZE + lane), unit.to_fixed(room.term[WARP * SIZE + lane]));
    if (thread_index() == 0)
        a.bound->kept = a.bound->found;
}

// It runs backward, and so starts on the rows that the cache still holds.
static __global__ __launch_bounds__(ROW_THREADS, 2) void close_sums(const __grid_constant__ Triangle a,
                                                                    const __grid_constant__ Product p) {
    const int64_t stride = (int64_t)gridDim.x * ROW_THREADS;
    follow_earlier_kernel();
    if (p.skip && *p.skip)
        return;
    const FixedPoint unit(a, a.bound->kept);
    if (thread_index() == 0)
        a.bound->found = 0;
    RowWriter<double> writer = {p, 0, 0};
    for (int64_t first = a.rows - 1 - thread_index(); first >= 0; first -= ROW_LOADS * stride) {
        FixedSum sum[ROW_LOADS];
        double apart[ROW_LOADS], with[ROW_LOADS];
#pragma unroll
        for (int j = 0; j < ROW_LOADS; j++) {
            const int64_t row = j * stride <= first ? first - j * stride : first;
            sum[j] = a.sums[row];
            apart[j] = a.diagonal ? a.diagonal[row] * ((const double *)p.x)[row] : 0;
            with[j] = p.sums ? ((const double *)p.dot_with)[row] : 0;
        }
#pragma unroll
        for (int j = 0; j < ROW_LOADS; j++)
            if (const int row = (int)(first - j * stride); j * stride <= first)
                writer.store(row, writer.finished(row, unit.to_double(sum[j]) + apart[j]), with[j]);
    }
    if (p.sums)
        sum_over_grid(writer.dot, writer.square, a.slots, p.sums);
}

static int64_t row_blocks(const NodeOperator *m) {
    return min64(divide_up(m->base.rows, ROW_THREADS), 2 * (int64_t)m->base.device->gpu.multiprocessors);
}

#define SHAPE_FOR(size, tiles) LaneBlocks<double, size, 1>::shape(tiles)

static void shape_tiles(NodeTiles *a) {
    WITH_NODE_SIZE(a->size, SHAPE_FOR, a);
}

// Two slots for each block, the bound on x, and sums for a product whose y is one of its inputs.
static void *create_scratch(const NodeOperator *m) {
    Device *device = m->base.device;
    const int64_t slots = 2 * row_blocks(m);
    Slot *scratch = slots_create(device, slots + 1 + m->base.rows);
    if (scratch)
        device_fill(device, scratch + slots, 0, sizeof(BoundOnX));
    return scratch;
}

#define KERNEL_FOR(size, ...) triangle_product<size>

static void multiply(Operator *base, const Product *p) {
    const NodeOperator *m = (NodeOperator *)base;
    Device *device = base->device;
    Slot *slots = (Slot *)m->scratch, *after_slots = slots + 2 * row_blocks(m);
    const bool y_is_read = p->y == p->add || p->y == p->dot_with || (p->y == p->z && p->beta != 0);
    const Triangle a = {.tiles = m->tiles,
                        .rows = base->rows,
                        .largest_row_bits = &m->census->largest_row_bits[m->diagonal != nullptr],
                        .diagonal = m->diagonal,
                        .bound = (BoundOnX *)after_slots,
                        .sums = y_is_read ? after_slots + 1 : (FixedSum *)p->y,
                        .slots = slots};
    const double *x = (const double *)p->x;
    launch_as(device, LAUNCH_CHAINED, open_sums, row_blocks(m), ROW_THREADS, 0, a, x, p->skip);
    launch_as(device, LAUNCH_CHAINED, WITH_NODE_SIZE(a.tiles.size, KERNEL_FOR, ),
              divide_up(a.tiles.count, TILE_WARPS), TILE_THREADS, 0, a, x, p->skip);
    launch_as(device, LAUNCH_CHAINED, close_sums, row_blocks(m), ROW_THREADS, 0, a, *p);
}

const NodeKernel triangle_kernel_gpu = {shape_tiles, create_scratch, multiply};
