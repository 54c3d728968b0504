// How tiles store their columns, and the sigma that lets them store the fewest.
#include "matrices/search.h"
#include "runtime/atomic.h"
#include "runtime/hash.h"
#include "spmv/cpu/format.h"

enum { SIGMA_SAMPLES = 256 };

static bool lanes_shift_by_one(const int32_t *column, int sigma) {
    for (int k = sigma; k < OMEGA * sigma; k++)
        if (column[k] - 1 != column[k - sigma])
            return false;
    return true;
}

int csr5_cpu_choose_sigma(const Csr *a) {
    int votes[MAX_SIGMA + 1] = {0};
    for (uint64_t sample = 1; sample <= SIGMA_SAMPLES && a->nnz > MAX_TILE; sample++) {
        const double fraction = (double)(golden_steps(sample) >> 11) * 0x1p-53;
        const int64_t entry = (int64_t)(fraction * (double)(a->nnz - MAX_TILE));
        const int32_t row = row_holding(a->row_start, a->rows, entry);
        const int64_t length = a->row_start[row + 1] - a->row_start[row];
        if (length >= MIN_SIGMA && length <= MAX_SIGMA &&
            lanes_shift_by_one(a->column + entry, (int)length) && ++votes[length] > SIGMA_SAMPLES / 3)
            return (int)length;
    }
    return MAX_SIGMA;
}

static bool is_shifted(const CpuCsr5 *m, int64_t tile, const int32_t *column) {
    const int sigma = m->statistics.sigma;
    const uint8_t *flags = m->tile_desc + tile * sigma;
    const uint64_t ends = lane_flags(flags, 0, sigma);
    if (tile == m->whole_tiles || (m->tile_ptr[tile] & HAS_EMPTY_ROWS) || ends == 0 || (ends & (ends - 1)))
        return false;
    for (int lane = 1; lane < OMEGA; lane++)
        if (lane_flags(flags, lane, sigma) != ends)
            return false;
    return lanes_shift_by_one(column, sigma);
}

typedef struct {
    const int32_t *column;
    int64_t *shifted_tiles;
} NewColumns;

static void pack_columns(const CpuCsr5 *m, int64_t chunk, const void *context) {
    const NewColumns *source = context;
    const int sigma = m->statistics.sigma;
    int32_t *stored = m->column + first_tile_of(m, chunk) * tile_entries(m);
    int64_t shifted_tiles = 0;
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        const int32_t *column = source->column + tile * tile_entries(m);
        if (is_shifted(m, tile, column)) {
            memmove(stored, column, sigma * sizeof *column);
            stored[0] = ~stored[0];
            stored += sigma;
            shifted_tiles++;
            continue;
        }
        const int count = entries_in(m, tile);
        int32_t transposed[MAX_TILE];
        for (int k = 0; k < count; k++)
            transposed[place_in(m, tile, k)] = column[k];
        memcpy(stored, transposed, count * sizeof *column);
        stored += count;
    }
    atomic_add64(source->shifted_tiles, shifted_tiles);
}

int64_t csr5_cpu_set_columns(const CpuCsr5 *m, const int32_t *column) {
    int64_t shifted_tiles = 0;
    for_each_chunk(m, pack_columns, &(NewColumns){column, &shifted_tiles});
    return shifted_tiles;
}

const int32_t *csr5_cpu_unpack_columns(const CpuCsr5 *m, int64_t tile, const int32_t *stored,
                                       int32_t *column) {
    const int sigma = m->statistics.sigma, count = entries_in(m, tile);
    if (stored[0] >= 0) {
        for (int k = 0; k < count; k++)
            column[k] = stored[place_in(m, tile, k)];
        return stored + count;
    }
    for (int lane = 0; lane < OMEGA; lane++)
        for (int step = 0; step < sigma; step++)
            column[lane * sigma + step] = (step == 0 ? ~stored[0] : stored[step]) + lane;
    return stored + sigma;
}
