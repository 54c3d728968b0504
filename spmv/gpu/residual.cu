// The compensated residual, from the tiles. A warp sums one stretch of them, as it would in a product.
#include "spmv/gpu/matrix.cuh"
#include "spmv/gpu/segmented_sum.cuh"

// A lane's first row may have begun in earlier lanes, so it waits for the segmented sum.
template <typename Value, int SIGMA, ColumnCoding CODING>
static __global__ __launch_bounds__(TILE_THREADS) void sum_stretches(Tiles a, Residual residual,
                                                                     Stretches stretches) {
    const int lane = (int)threadIdx.x % WARP;
    residual.is_complex = IS_COMPLEX_TYPE<Value>; // for the compiler to fold
    FOR_EACH_TILE (stretch, stretches.count) {
        StretchEnds *ends = stretches.ends + stretch;
        Compensated sum = {};
        bool has_head = false;
        for (int t = stretch * stretches.tiles; t < min((stretch + 1) * stretches.tiles, a.count); t++) {
            const TilePtr tile = a.tile_ptr[t];
            const unsigned desc = a.tile_desc[(size_t)t * WARP + lane];
            LaneValues<Value, SIGMA> values;
            values.load(a.values, t);
            int column[SIGMA];
            decode_columns<SIGMA, CODING>(a, t, tile.plain, desc, column);
            Widened<Value> x[SIGMA];
#pragma unroll
            for (int i = 0; i < SIGMA; i++)
                x[i] = load_read_only((const Widened<Value> *)residual.x + column[i]);

            const auto finish = [&](int segment, Compensated total) {
                finish_residual(residual, row_of(a, tile, segment), total);
            };
            Compensated first = {};
            int segment = y_offset(desc);
#pragma unroll
            for (int i = 0; i < SIGMA; i++) {
                if constexpr (IS_COMPLEX_TYPE<Value>)
                    sum += compensated_part(values.get(i), x[i], residual.part);
                else
                    sum += compensated_product(values.get(i), x[i]);
                if (!(desc >> i & 1))
                    continue;
                if (segment == y_offset(desc))
                    first = sum;
                else
                    finish(segment, sum);
                segment++;
                sum = {};
            }
            first += segmented_sum(sum, bit_flag(desc) != 0);
            if (bit_flag(desc) && !has_head && y_offset(desc) == 0) {
                ends->head_row = tile.first_row;
                ends->head = first;
            } else if (bit_flag(desc)) {
                finish(y_offset(desc), first);
            }
            has_head |= tile.rows > 0;
            const Compensated open = {__shfl_sync(ALL_LANES, sum.sum, WARP - 1),
                                      __shfl_sync(ALL_LANES, sum.lost, WARP - 1),
                                      __shfl_sync(ALL_LANES, sum.slack, WARP - 1)};
            sum = lane == 0 ? open : Compensated{};
        }
        if (lane == 0)
            ends->open = sum;
        if (lane == 0 && !has_head)
            ends->head_row = -1;
    }
}

static __global__ void finish_other_rows(Tiles a, Residual residual, Stretches stretches) {
    const int64_t i = thread_index();
    if (i < stretches.count)
        join_stretches(stretches.ends, i, residual);
    if (i < a.empty_count)
        finish_residual(residual, a.empty_rows[i], Compensated{});
}

// Short stretches while that fills more of the card, and then longer ones, which leave fewer ends to store.
void cut_stretches(Csr5Gpu *m) {
    constexpr int MOST_TILES = 16;
    Device *device = m->base.device;
    Stretches &s = m->stretches;
    s.tiles = (int)min64(MOST_TILES, 1 + m->tiles.count / (2 * TILE_WARPS * device->gpu.multiprocessors));
    s.count = (int)divide_up(m->tiles.count, s.tiles);
    s.ends = (StretchEnds *)device_alloc(device, s.count, sizeof(StretchEnds));
}

void write_residual(Operator *base, Residual residual) {
    const Csr5Gpu *m = (Csr5Gpu *)base;
    const Tiles &a = m->tiles;
    with_value_type(a, [&](auto zero) {
        using Value = decltype(zero);
        with_shape_for<Value>(a, [&](auto shape) {
            launch(base->device, sum_stretches<Value, decltype(shape)::sigma, decltype(shape)::coding>,
                   tile_blocks(base->device, m->stretches.count), TILE_THREADS, 0, a, residual, m->stretches);
        });
    });
    launch(base->device, finish_other_rows, divide_up(max64(m->stretches.count, a.empty_count), 128), 128, 0,
           a, residual, m->stretches);
}
