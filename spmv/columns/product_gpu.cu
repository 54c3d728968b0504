// The product for several columns on the GPU. A team of threads takes a tile, each thread 16 bytes of the
// columns, so that one gather reads a whole line of x.
//
// A team writes the rows that end in its tile. A tile in which none ends is an inner one: an earlier pass
// leaves its sum as a carry, so that no team walks a long row.
#include "runtime/overlap.cuh"
#include "spmv/columns/columns.h"
#include "spmv/nodes/format.h"

enum { THREADS = 256, LINE_BYTES = 128 };

// Tall tiles even out the teams' work, but there must be enough of them to fill the card.
enum { LEAST_SIGMA_BITS = 4, MOST_SIGMA_BITS = 6, ENOUGH_TILES = 1 << 15 };

namespace {

template <typename Item, int COUNT>
struct alignas(COUNT * sizeof(Item) % 16 == 0  ? 16
               : COUNT * sizeof(Item) % 8 == 0 ? 8
                                               : 4) Items {
    Item at[COUNT];
};

template <typename Real, int SIZE>
struct TileTeam {
    static constexpr int OWN_COLUMNS = 16 / sizeof(Real);
    static constexpr int AT_ONCE = SIZE == 1 ? 4 : 2; // blocks, whose gathers are in flight together
    typedef Items<Real, OWN_COLUMNS> Bundle;

    const NodeTiles &a;
    const Product &product;
    int member_bits, member;
    int node;
    Bundle sum[SIZE];

    __device__ __forceinline__ int64_t own(int64_t row) const { return (row << member_bits) + member; }

    __device__ __forceinline__ void add(Bundle &to, Real factor, const Bundle &from) const {
#pragma unroll
        for (int c = 0; c < OWN_COLUMNS; c++)
            to.at[c] = fma(factor, from.at[c], to.at[c]);
    }

    __device__ __forceinline__ void end_node() {
#pragma unroll
        for (int p = 0; p < SIZE; p++) {
            const int64_t row = (int64_t)node * SIZE + p;
            Bundle term = {}, value = product.add ? ((const Bundle *)product.add)[own(row)] : Bundle{};
            if (product.beta != 0)
                add(term, (Real)product.beta, Bundle(((const Bundle *)product.z)[own(row)]));
            add(term, (Real)product.alpha, sum[p]);
            add(value, product.scale ? ((const Real *)product.scale)[row] : 1, term);
            ((Bundle *)product.y)[own(row)] = value;
            sum[p] = {};
        }
        node++;
    }

    // The places count from `origin`, a multiple of AT_ONCE, so that loads are aligned. The column words come
    // a step ahead.
    __device__ __forceinline__ void add_blocks(int64_t origin, int begin, int end) {
        const auto *words = (const Items<uint32_t, AT_ONCE> *)a.columns + origin / AT_ONCE;
        const auto *values = (const Items<Real, AT_ONCE * SIZE * SIZE> *)a.values + origin / AT_ONCE;
        auto coming = *words++;
#pragma unroll 1
        for (int first = 0; first < end; first += AT_ONCE) {
            const auto word = coming;
            Bundle gathered[AT_ONCE][SIZE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
#pragma unroll
                for (int q = 0; q < SIZE; q++)
                    gathered[k][q] = ((const Bundle *)product.x)[own((word.at[k] & ~ROW_END) * SIZE + q)];
            const auto value = *values++;
            if (first + AT_ONCE < end)
                coming = *words++;
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                if (first + k < begin || first + k >= end)
                    continue;
#pragma unroll
                for (int e = 0; e < SIZE * SIZE; e++)
                    add(sum[e % SIZE], value.at[k * SIZE * SIZE + e], gathered[k][e / SIZE]);
                if (word.at[k] & ROW_END)
                    end_node();
            }
        }
    }

    __device__ __forceinline__ void prefetch_tile(const void *array, int64_t tile, int block_bytes) const {
        const int bytes = block_bytes << a.sigma_bits;
        for (int offset = member * LINE_BYTES; offset < bytes; offset += LINE_BYTES << member_bits)
            prefetch((const char *)array + tile * bytes + offset);
    }
};

} // namespace

template <typename Real, int SIZE>
static __global__ __launch_bounds__(THREADS, SIZE == 1 ? 4 : 2) void columns_product(
    const __grid_constant__ NodeTiles a, const __grid_constant__ Product product, int member_bits,
    void *carries, bool inner_pass) {
    typedef TileTeam<Real, SIZE> OwnTeam;
    typedef typename OwnTeam::Bundle Bundle;
    const int64_t tile = thread_index() >> member_bits;
    follow_earlier_kernel();
    if (tile >= a.count || (product.skip && *product.skip))
        return;
    const int node = a.first_node[tile], next_node = a.first_node[tile + 1];
    if (inner_pass != (node == next_node))
        return;
    OwnTeam team = {a, product, member_bits, (int)threadIdx.x & ((1 << member_bits) - 1), node, {}};
    team.prefetch_tile(a.columns, tile, sizeof *a.columns);
    team.prefetch_tile(a.values, tile, SIZE * SIZE * sizeof(Real));
    const int64_t start = inner_pass ? tile << a.sigma_bits : a.held_start[node];
    const int64_t end = inner_pass ? (tile + 1) << a.sigma_bits : a.held_start[next_node];
    const int64_t first_inner = (start + (1 << a.sigma_bits) - 1) >> a.sigma_bits;
#pragma unroll 4
    for (int64_t inner = first_inner; inner < tile; inner++)
#pragma unroll
        for (int p = 0; p < SIZE; p++)
            team.add(team.sum[p], 1, Bundle(((const Bundle *)carries)[team.own(inner * SIZE + p)]));

    // The blocks before the inner tiles, if there are any, and then the rest.
    const bool skips = first_inner < tile;
#pragma unroll 1
    for (int part = !skips; part < 2; part++) {
        const int64_t from = part && skips ? tile << a.sigma_bits : start,
                      to = part ? end : first_inner << a.sigma_bits;
        const int64_t origin = from & -OwnTeam::AT_ONCE;
        team.add_blocks(origin, (int)(from - origin), (int)(to - origin));
    }
#pragma unroll
    for (int p = 0; p < SIZE && inner_pass; p++)
        ((Bundle *)carries)[team.own(tile * SIZE + p)] = team.sum[p];
}

static __global__ void find_inner_tile(NodeTiles a, int *found) {
    const int64_t tile = thread_index();
    if (tile < a.count && a.first_node[tile] == a.first_node[tile + 1])
        *found = 1;
}

static void shape_tiles(NodeTiles *a) {
    a->sigma_bits = MOST_SIGMA_BITS - (a->size > 1);
    while (a->sigma_bits > LEAST_SIGMA_BITS && a->pattern.nnz >> a->sigma_bits < ENOUGH_TILES)
        a->sigma_bits--;
}

// NULL where no tile is an inner one.
static void *create_carries(const NodeOperator *m) {
    Device *device = m->base.device;
    const NodeTiles &a = m->tiles;
    int found = 0, *on_device = (int *)device_zeroed(device, 1, sizeof found);
    launch(device, find_inner_tile, divide_up(a.count, THREADS), THREADS, 0, a, on_device);
    device_download(device, &found, on_device, sizeof found);
    device_free(device, on_device);
    return found ? device_alloc(device, a.count * a.size << m->base.width_bits, precision_bytes(a.precision))
                 : nullptr;
}

template <typename Real>
static void multiply_in(const NodeOperator *m, const Product *product) {
    const NodeTiles &a = m->tiles;
    const auto kernel = a.size == 1   ? columns_product<Real, 1>
                        : a.size == 2 ? columns_product<Real, 2>
                                      : columns_product<Real, 3>;
    const int member_bits = m->base.width_bits - __builtin_ctz(TileTeam<Real, 1>::OWN_COLUMNS);
    for (int inner_pass = m->scratch != nullptr; inner_pass >= 0; inner_pass--)
        launch_as(m->base.device, LAUNCH_CHAINED, kernel, divide_up(a.count << member_bits, THREADS), THREADS,
                  0, a, *product, member_bits, m->scratch, inner_pass != 0);
}

static void multiply(Operator *base, const Product *product) {
    (base->precision == PRECISION_SINGLE ? multiply_in<float> : multiply_in<double>)((NodeOperator *)base,
                                                                                     product);
}

const NodeKernel columns_kernel_gpu = {shape_tiles, create_carries, multiply};
