// tile_ptr and tile_desc: where the rows lie in the tiles.
#include "matrices/search.h"
#include "runtime/hash.h"
#include "runtime/primitives.h"
#include "spmv/gpu/matrix.cuh"

// One warp: each lane takes a row at random, and a length that most of them share wins.
static __global__ void vote_on_row_length(const int64_t *row_start, int rows, int *usual) {
    const int row = sampled_place(threadIdx.x, rows);
    const int length = (int)min64(row_start[row + 1] - row_start[row], 1 << 20);
    const unsigned majority =
        __ballot_sync(ALL_LANES, __popc(__match_any_sync(ALL_LANES, length)) > WARP / 2);
    if ((int)threadIdx.x == max(__ffs((int)majority) - 1, 0))
        *usual = majority ? length : 0;
}

int usual_row_length(Csr5Gpu *m) {
    launch(m->base.device, vote_on_row_length, 1, WARP, 0, m->row_start, m->base.rows, &m->census->usual_row);
    int usual = 0;
    device_download(m->base.device, &usual, &m->census->usual_row, sizeof usual);
    return usual;
}

// Clearing here spares two fills, each of which holds up a small matrix's conversion as long as a kernel.
static __global__ void search_first_rows(Tiles a, const int64_t *row_start, int rows, Census *census) {
    const int64_t t = thread_index();
    if (t == 0)
        *census = {};
    if (t >= a.count)
        return;
    for (int64_t piece = t; piece < (int64_t)a.count * (WARP / 4); piece += a.count)
        ((uint4 *)a.tile_desc)[piece] = make_uint4(0, 0, 0, 0);
    a.tile_ptr[t] = TilePtr{row_holding(row_start, rows, t * WARP * a.sigma), 0, -1, -1};
}

void find_tile_rows(Csr5Gpu *m) {
    launch(m->base.device, search_first_rows, m->tiles.count / 128 + 1, 128, 0, m->tiles, m->row_start,
           m->base.rows, m->census);
}

static __global__ void flag_row_ends(Tiles a, const int64_t *row_start, int rows, Census *census) {
    const int64_t row = thread_index();
    follow_earlier_kernel();
    const bool empty = row < rows && row_start[row] == row_start[row + 1];
    if (row < rows && !empty) {
        const int64_t last = row_start[row + 1] - 1;
        atomicOr(a.tile_desc + (last / a.sigma), 1U << (last % a.sigma));
    }
    const int empties = __syncthreads_count(empty);
    if (empties && threadIdx.x == 0)
        atomicAdd(&census->empty_rows, empties);
}

static __global__ void count_row_ends(Tiles a, Census *census) {
    const int lane = (int)threadIdx.x % WARP;
    int most = 0;
    follow_earlier_kernel();
    FOR_EACH_TILE (t, a.count) {
        unsigned *desc = a.tile_desc + (size_t)t * WARP + lane;
        const int own = __popc(*desc);
        int ended = own;
        for (int distance = 1; distance < WARP; distance *= 2) {
            const int earlier = __shfl_up_sync(ALL_LANES, ended, distance);
            ended += lane >= distance ? earlier : 0;
        }
        *desc |= (unsigned)(ended - own) << FLAG_BITS;
        if (lane == WARP - 1)
            a.tile_ptr[t].rows = ended;
        most = max(most, ended);
    }
    if (lane == WARP - 1 && most > *(volatile int *)&census->most_rows)
        atomicMax(&census->most_rows, most);
}

void describe_tiles(Csr5Gpu *m) {
    Device *device = m->base.device;
    const Tiles &a = m->tiles;
    launch_as(device, LAUNCH_CHAINED, flag_row_ends, divide_up(m->base.rows, 256), 256, 0, a, m->row_start,
              m->base.rows, m->census);
    launch_as(device, LAUNCH_CHAINED, count_row_ends, tile_blocks(device, a.count), TILE_THREADS, 0, a,
              m->census);
}

static __global__ void mark_filled_rows(const int64_t *row_start, int rows, int *rank) {
    const int64_t row = thread_index();
    if (row < rows)
        rank[row] = row_start[row] != row_start[row + 1];
}

static __global__ void sort_out_rows(Tiles a, const int64_t *row_start, int rows, const int *rank) {
    const int64_t row = thread_index();
    if (row >= rows)
        return;
    if (row_start[row] != row_start[row + 1])
        a.filled_rows[rank[row]] = (int)row;
    else
        a.empty_rows[row - rank[row]] = (int)row;
}

static __global__ void mark_tiles_with_gaps(Tiles a, int filled, const int *rank) {
    const int64_t t = thread_index();
    if (t >= a.count)
        return;
    const TilePtr tile = a.tile_ptr[t];
    const int first = rank[tile.first_row], last = min(first + tile.rows, filled - 1);
    if (a.filled_rows[last] - tile.first_row != last - first)
        a.tile_ptr[t].empty_offset = first;
}

void list_empty_rows(Csr5Gpu *m, int count) {
    Device *device = m->base.device;
    Tiles &a = m->tiles;
    const int rows = m->base.rows, filled = rows - count;
    a.empty_count = count;
    a.empty_rows = (int *)device_alloc(device, count, sizeof(int));
    a.filled_rows = (int *)device_alloc(device, filled, sizeof(int));
    int *rank = (int *)device_alloc(device, rows, sizeof(int));
    launch(device, mark_filled_rows, divide_up(rows, 256), 256, 0, m->row_start, rows, rank);
    exclusive_scan32(device, rank, rows);
    launch(device, sort_out_rows, divide_up(rows, 256), 256, 0, a, m->row_start, rows, rank);
    launch(device, mark_tiles_with_gaps, divide_up(a.count, 256), 256, 0, a, filled, rank);
    device_free(device, rank);
}

static __global__ void start_blocks(Tiles a, Spread spread, const int64_t *row_start) {
    const int64_t block = thread_index(), tiles = (int64_t)spread.run * (spread.threads / WARP);
    follow_earlier_kernel();
    if (block >= spread.blocks)
        return;
    for (int i = 0; i < block_slots(a.is_complex); i++)
        spread.carries[i * (int64_t)spread.blocks + block] = EMPTY_SLOT; // the sums follow
    const int64_t t = block * tiles;
    spread.first_block[block] =
        (int)(t < a.count ? row_start[a.tile_ptr[t].first_row] / (tiles * WARP * a.sigma) : block);
}

void prepare_blocks(Csr5Gpu *m) {
    launch_as(m->base.device, LAUNCH_CHAINED, start_blocks, divide_up(m->spread.blocks, 128), 128, 0,
              m->tiles, m->spread, m->row_start);
}
