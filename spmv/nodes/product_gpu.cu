// The product of node tiles on the GPU. It goes as the scalar one does (spmv/gpu/product.cuh), with a sum
// for each of a node's rows. Ballots give what a scalar tile has in its descriptor.
#include "spmv/gpu/row_writer.cuh"
#include "spmv/nodes/lane_blocks.cuh"

enum { THREADS = 256, WARPS = THREADS / WARP, LONGEST_RUN = 6 };

// A lane takes 128 to 288 bytes of values.
template <typename RealType, int SIZE>
struct NodeShape {
    typedef RealType Real;
    static constexpr bool SINGLE = sizeof(Real) == sizeof(float);
    static constexpr int size = SIZE, sigma = SIZE == 6   ? 1
                                              : SIZE == 2 ? 4
                                                          : (SIZE == 3 ? 2 : 1) * (SINGLE ? 2 : 1);
    static constexpr int blocks_at_once = SIZE == 6 && !SINGLE ? 2 : 3;
    typedef LaneBlocks<Real, SIZE, sigma> Blocks;
};

// A warp takes `run` consecutive tiles, and a block the runs of its warps.
struct NodeSpread {
    int blocks, run;
    Slot *carries; // one for each block and each of a node's rows
    Slot *sums;    // two for each block
};

template <typename Real, int SIZE>
struct NodeSum {
    Real row[SIZE];

    __device__ __forceinline__ void operator+=(const NodeSum &more) {
#pragma unroll
        for (int p = 0; p < SIZE; p++)
            row[p] += more.row[p];
    }
};

template <typename Real, int SIZE>
static __device__ __forceinline__ NodeSum<Real, SIZE> from_earlier_lane(NodeSum<Real, SIZE> sum,
                                                                        int distance) {
#pragma unroll
    for (int p = 0; p < SIZE; p++)
        sum.row[p] = from_earlier_lane(sum.row[p], distance);
    return sum;
}

// A warp's place in shared memory.
template <typename Shape>
struct NodeRoom {
    NodeSum<typename Shape::Real, Shape::size> staged[WARP * Shape::sigma]; // the nodes that end in the tile
    RunEnds<typename Shape::Real> ends[Shape::size];                        // of the run so far
};

// Stages the sums of the nodes that end in tile t, and returns how many do. The columns were loaded a tile
// ahead, so the gathers of x go out with the values. It calls `meanwhile` once all are on their way.
template <typename Shape, typename Action>
static __device__ __forceinline__ int sum_tile(const NodeTiles &a, int t, const unsigned *column,
                                               const typename Shape::Real *x, NodeRoom<Shape> &room,
                                               Action meanwhile) {
    typedef typename Shape::Real Real;
    constexpr int SIZE = Shape::size, SIGMA = Shape::sigma;
    const int lane = (int)threadIdx.x % WARP;
    typename Shape::Blocks own;
    own.load(a, t);
    Real gathered[SIGMA][SIZE];
    int ended_before = 0, ended = 0;
    unsigned flags = 0;
#pragma unroll
    for (int i = 0; i < SIGMA; i++) {
#pragma unroll
        for (int q = 0; q < SIZE; q++)
            gathered[i][q] = __ldg(x + node_in(column[i]) * SIZE + q);
        const unsigned ends = __ballot_sync(ALL_LANES, column[i] & ROW_END);
        ended_before += __popc(ends & ((1U << lane) - 1));
        ended += __popc(ends);
        flags |= (column[i] & ROW_END ? 1U : 0U) << i;
    }
    meanwhile(ended);
    __syncwarp();

    NodeSum<Real, SIZE> sum, *next = room.staged + ended_before;
#pragma unroll
    for (int p = 0; p < SIZE; p++)
        sum.row[p] = lane == 0 ? room.ends[p].open : 0;
#pragma unroll
    for (int i = 0; i < SIGMA; i++) {
#pragma unroll
        for (int e = 0; e < SIZE * SIZE; e++) // a missing entry must not turn an x that isn't finite into NaN
            if (const Real value = own.at(i, e % SIZE, e / SIZE); value != 0)
                sum.row[e % SIZE] += value * gathered[i][e / SIZE];
        if (flags >> i & 1) {
            *next++ = sum;
            sum = {};
        }
    }
    const NodeSum<Real, SIZE> handed = segmented_sum(sum, flags != 0);
    if (flags)
        room.staged[ended_before] += handed;
    __syncwarp();
#pragma unroll
    for (int p = 0; p < SIZE; p++)
        if (lane == WARP - 1)
            room.ends[p].open = sum.row[p];
    return ended;
}

// Writes the rows that end in the run, but for the first node's, which are left to calibration.
template <typename Shape>
static __device__ __forceinline__ void multiply_run(const NodeTiles &a, int first, int last,
                                                    NodeRoom<Shape> &room,
                                                    RowWriter<typename Shape::Real> &writer) {
    typedef typename Shape::Real Real;
    constexpr int SIZE = Shape::size;
    const int lane = (int)threadIdx.x % WARP;
    const Real *staged = room.staged->row;
    unsigned column[Shape::sigma];
    Shape::Blocks::load_columns(a, first, column);
    int first_row = a.first_node[first] * SIZE;
    bool has_head = false;
#pragma unroll 1
    for (int t = first; t < last; t++) {
        const int rows = SIZE * sum_tile(a, t, column, (const Real *)writer.p.x, room, [&](int ended) {
                             if (t + 1 < last)
                                 Shape::Blocks::load_columns(a, t + 1, column);
                             writer.prefetch_rows(first_row, ended * SIZE);
                         });
        const bool takes_head = !has_head && rows > 0;
        if (takes_head && lane < SIZE) {
            room.ends[lane].head_row = first_row + lane;
            room.ends[lane].head = staged[lane];
        }
#pragma unroll 1
        for (int row = lane + (takes_head ? SIZE : 0); row < rows; row += WARP)
            writer.write(first_row + row, staged[row]);
        has_head |= takes_head;
        first_row += rows;
    }
}

template <typename Shape>
static __global__
__launch_bounds__(THREADS, Shape::blocks_at_once) void node_product(const __grid_constant__ NodeTiles a,
                                                                    const __grid_constant__ NodeSpread spread,
                                                                    const __grid_constant__ Product product) {
    typedef typename Shape::Real Real;
    __shared__ NodeRoom<Shape> rooms[WARPS];
    const int lane = (int)threadIdx.x % WARP, warp = (int)threadIdx.x / WARP,
              block_tiles = WARPS * spread.run;
    const int first = (int)blockIdx.x * block_tiles + warp * spread.run,
              last = min(first + spread.run, (int)a.count);
    follow_earlier_kernel();
    if (product.skip && *product.skip)
        return;
    const int64_t first_place = a.held_start[a.first_node[blockIdx.x * block_tiles]];
    RowWriter<Real> writer = {product, 0, 0};
    if (lane < Shape::size)
        rooms[warp].ends[lane] = {-1, 0, 0};
    if (first < last)
        multiply_run(a, first, last, rooms[warp], writer);
    __syncthreads();
    if (warp < Shape::size)
        calibrate(spread.carries + (size_t)warp * gridDim.x,
                  (int)(first_place / (WARP * Shape::sigma)) / block_tiles,
                  lane < WARPS ? rooms[lane].ends[warp] : RunEnds<Real>{-1, 0, 0}, writer);
    if (product.sums)
        sum_over_grid(writer.dot, writer.square, spread.sums, product.sums);
}

template <typename Action>
static void with_shape(const NodeTiles &a, Action action) {
#define IN_EITHER_PRECISION(size, ...)                                                                       \
    (a.precision == PRECISION_SINGLE ? action(NodeShape<float, size>()) : action(NodeShape<double, size>()))
    WITH_NODE_SIZE(a.size, IN_EITHER_PRECISION, );
}

// The blocks fill a whole number of waves.
static NodeSpread spread_of(const NodeOperator *m) {
    const NodeTiles &a = m->tiles;
    int64_t wave = (int64_t)m->base.device->gpu.multiprocessors * WARPS;
    with_shape(a, [&](auto shape) { wave *= shape.blocks_at_once; });
    const int run = (int)divide_up(a.count, divide_up(a.count, wave * LONGEST_RUN) * wave);
    const int blocks = (int)divide_up(a.count, (int64_t)WARPS * run);
    Slot *slots = (Slot *)m->scratch;
    return {blocks, run, slots, slots ? slots + (size_t)a.size * blocks : nullptr};
}

static void shape_tiles(NodeTiles *a) {
    with_shape(*a, [&](auto shape) { decltype(shape)::Blocks::shape(a); });
}

static void *create_slots(const NodeOperator *m) {
    return slots_create(m->base.device, (int64_t)(m->tiles.size + 2) * spread_of(m).blocks);
}

static void multiply(Operator *base, const Product *product) {
    const NodeOperator *m = (NodeOperator *)base;
    const NodeSpread spread = spread_of(m);
    with_shape(m->tiles, [&](auto shape) {
        launch_as(base->device, LAUNCH_CHAINED, node_product<decltype(shape)>, spread.blocks, THREADS, 0,
                  m->tiles, spread, *product);
    });
}

const NodeKernel node_kernel_gpu = {shape_tiles, create_slots, multiply};
