// Builds CSR5 from CSR.
#include <stdio.h>
#include <stdlib.h>

#include "matrices/search.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "spmv/cpu/format.h"

const int *csr5_cpu_sigmas(void) {
    static const int sigmas[] = {3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18,
                                 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 0};
    return sigmas;
}

static void destroy_cpu_csr5(Operator *a) {
    CpuCsr5 *m = (CpuCsr5 *)a;
    device_free_each(a->device, m->tile_ptr, m->tile_desc, m->empty_offset, m->empty_start, m->column,
                     m->value, m->results, m->stretch_ends);
    free(m);
}

static const EntryAccess ENTRIES = {csr5_cpu_residual, csr5_cpu_set_values, csr5_cpu_diagonal,
                                    csr5_cpu_export};

static void find_first_rows(const CpuCsr5 *m, int64_t chunk, const void *context) {
    const Csr *a = context;
    int32_t row = row_holding(a->row_start, a->rows, first_tile_of(m, chunk) * tile_entries(m));
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        while (a->row_start[row + 1] <= tile * tile_entries(m))
            row++;
        m->tile_ptr[tile] = tile == 0 ? 0 : (uint32_t)row;
    }
}

// Sets the bit flags, and counts the offsets that tiles with empty rows will need.
static void flag_row_ends(const CpuCsr5 *m, int64_t chunk, const void *context) {
    const Csr *a = context;
    int64_t offsets = 0;
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        const int32_t first = first_row_of(m, tile), last = first_row_of(m, tile + 1);
        int ended = 0;
        for (int32_t row = first; row < last; row++) {
            const int64_t entry = a->row_start[row + 1] - 1;
            if (entry < a->row_start[row])
                continue;
            m->tile_desc[entry / 8] |= 1U << (entry % 8);
            ended++;
        }
        if (ended < last - first)
            offsets += ended;
    }
    m->empty_start[chunk] = offsets;
}

static void list_empty_offsets(const CpuCsr5 *m, int64_t chunk, const void *context) {
    const Csr *a = context;
    int32_t *offset = m->empty_offset + m->empty_start[chunk];
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        if (!(m->tile_ptr[tile] & HAS_EMPTY_ROWS))
            continue;
        const int32_t first = first_row_of(m, tile), last = first_row_of(m, tile + 1);
        for (int32_t row = first; row < last; row++)
            if (a->row_start[row] < a->row_start[row + 1])
                *offset++ = row - first;
    }
}

static bool describe_tiles(CpuCsr5 *m, const Csr *a) {
    for_each_chunk(m, flag_row_ends, a);
    // On one thread, because a mark changes a word that the tile before reads.
    for (int64_t tile = 0; tile < m->tiles; tile++)
        if (rows_ending_in(m, tile) < first_row_of(m, tile + 1) - first_row_of(m, tile))
            m->tile_ptr[tile] |= HAS_EMPTY_ROWS;
    exclusive_scan64(m->base.device, m->empty_start, m->chunks + 1);
    m->empty_offset = device_alloc(m->base.device, m->empty_start[m->chunks], sizeof *m->empty_offset);
    if (!device_ok(m->base.device))
        return false;
    for_each_chunk(m, list_empty_offsets, a);
    return true;
}

// Takes over those arrays of an adopted matrix that can be transposed in place.
static bool allocate_tiles(CpuCsr5 *m, Csr *a, bool adopt) {
    Device *device = m->base.device;
    m->tile_ptr = device_alloc(device, m->tiles + 1, sizeof *m->tile_ptr);
    m->tile_desc = device_zeroed(device, m->tiles * m->statistics.sigma + (int64_t)sizeof(uint64_t), 1);
    m->empty_start = device_zeroed(device, m->chunks + 1, sizeof *m->empty_start);
    m->results = device_alloc(device, m->chunks, sizeof *m->results);
    m->stretch_ends = device_alloc(device, m->chunks, sizeof *m->stretch_ends);
    if (adopt) {
        m->column = a->column;
        a->column = NULL;
    } else {
        m->column = device_alloc(device, a->nnz, sizeof *m->column);
    }
    if (adopt && m->base.precision != PRECISION_SINGLE) {
        m->value = a->value;
        a->value = NULL;
    } else {
        m->value = device_alloc(device, a->nnz, precision_bytes(m->base.precision));
    }
    return device_ok(device);
}

static void report_layout(CpuCsr5 *m, int64_t shifted_tiles) {
    const size_t value_bytes = precision_bytes(m->base.precision);
    const int64_t columns = m->base.nnz - shifted_tiles * (OMEGA - 1) * m->statistics.sigma;
    const int64_t indices = columns + m->tiles + m->empty_start[m->chunks];
    m->base.bytes_read =
        (double)m->base.nnz * ((double)value_bytes + 1.0 / 8) + (double)indices * sizeof(int32_t);
    char shared[48] = "";
    if (shifted_tiles > 0)
        (void)snprintf(shared, sizeof shared, " (shared by the lanes in %.0f%% of tiles)",
                       100.0 * (double)shifted_tiles / (double)m->tiles);
    (void)snprintf(m->statistics.layout, sizeof m->statistics.layout, "32-bit columns%s, %d-bit values",
                   shared, 8 * (int)value_bytes);
}

static bool convert_to_tiles(CpuCsr5 *m, Csr *a, bool adopt, StageClock *clock) {
    const Csr source = *a;
    ConversionSeconds *seconds = &m->statistics.conversion;
    if (!allocate_tiles(m, a, adopt))
        return false;
    end_stage_in(clock, &seconds->allocation);

    for_each_chunk(m, find_first_rows, &source);
    m->tile_ptr[m->tiles] = (uint32_t)source.rows;
    end_stage_in(clock, &seconds->tile_ptr);

    if (!describe_tiles(m, &source))
        return false;
    end_stage_in(clock, &seconds->tile_desc);

    report_layout(m, csr5_cpu_set_columns(m, source.column));
    csr5_cpu_set_values(&m->base, source.value, NULL);
    end_stage_in(clock, &seconds->transpose);
    return true;
}

static CpuCsr5 *new_cpu_csr5(Device *device, const Csr *a, const OperatorOptions *options) {
    if (options->sigma != 0 && (options->sigma < MIN_SIGMA || options->sigma > MAX_SIGMA))
        fail(&device->error, STATUS_BAD_ARGUMENT, "sigma is %d, but on the CPU it must be from %d to %d",
             options->sigma, MIN_SIGMA, MAX_SIGMA);
    if (!device_ok(device))
        return NULL;
    const int sigma = options->sigma ? options->sigma : csr5_cpu_choose_sigma(a);
    CpuCsr5 *m = host_zeroed(&device->error, 1, sizeof *m);
    if (!m)
        return NULL;
    m->base = operator_base(device, a, options);
    m->base.apply = csr5_cpu_multiply;
    m->base.destroy = destroy_cpu_csr5;
    m->base.entries = &ENTRIES;
    m->base.csr5 = &m->statistics;
    m->statistics = (Csr5Statistics){.omega = OMEGA, .sigma = sigma, .node_size = 1};
    m->tiles = divide_up(a->nnz, tile_entries(m));
    m->whole_tiles = a->nnz / tile_entries(m);
    m->tiles_a_chunk = CHUNK_ENTRIES / tile_entries(m);
    m->chunks = max64(1, divide_up(m->tiles, m->tiles_a_chunk));
    for (int k = 0; k < tile_entries(m); k++)
        m->place[k] = (uint8_t)(k % sigma * OMEGA + k / sigma);
    csr5_cpu_choose_simd(&m->base);
    return m;
}

Operator *csr5_cpu_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options) {
    CpuCsr5 *m = new_cpu_csr5(device, a, options);
    StageClock clock = start_stage_clock(device, options);
    const bool converted = m && convert_to_tiles(m, a, adopt, &clock);
    if (adopt)
        csr_device_free(device, a);
    if (!converted) {
        operator_destroy((Operator *)m);
        return NULL;
    }
    return &m->base;
}
