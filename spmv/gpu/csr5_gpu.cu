// The conversion from CSR, with its choices, and the operator's methods.
#include "spmv/gpu/csr5_gpu.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "spmv/gpu/matrix.cuh"

static int64_t tile_size(const Tiles &a) {
    return (int64_t)WARP * a.sigma;
}

static double coded_tile_bytes(const Tiles &a, ColumnCoding coding) {
    return 4.0 * WARP * code_words(a.sigma, coding) +
           (is_narrow(coding) ? base_count(coding) * sizeof(int) : 0);
}

static void describe_layout(Csr5Gpu *m) {
    const Tiles &a = m->tiles;
    const int value_bits = 8 * (int)value_bytes(a);
    const double descriptor = sizeof(TilePtr) + WARP * sizeof(unsigned);
    m->base.bytes_read = a.count * (coded_tile_bytes(a, a.coding) + descriptor) +
                         (double)a.nnz * value_bits / 8 + m->misfits * coded_tile_bytes(a, CODING_PLAIN);
    char detail[40] = "";
    if (a.hubs)
        snprintf(detail, sizeof detail, " with %s hubs", grouped(a.hubs).text);
    else if (100 * (int64_t)m->misfits >= a.count && m->misfits)
        snprintf(detail, sizeof detail, " in %.0f%% of tiles", 100 - 100.0 * m->misfits / a.count);
    snprintf(m->statistics.layout, sizeof m->statistics.layout, "%d-bit columns%s%s, %d-bit values",
             code_bits(a.coding), a.coding == CODING_PATCHES ? " with patches" : "", detail, value_bits);
}

static void multiply(Operator *base, const Product *product) {
    Csr5Gpu *m = (Csr5Gpu *)base;
    if (base->precision == PRECISION_COMPLEX)
        multiply_complex(m, product);
    else
        (base->precision == PRECISION_SINGLE ? multiply_single : multiply_double)(m, product);
}

static void *allocate_values(Csr5Gpu *m, bool narrow) {
    return device_alloc(m->base.device, m->tiles.count * tile_size(m->tiles),
                        narrow ? sizeof(float) : precision_bytes(full_precision(m->base.precision)));
}

static bool lost_digits(const Csr5Gpu *m, const Census &census) {
    return census.values[m->values_turn].inexact && m->tiles.narrow_values &&
           m->base.precision == PRECISION_DOUBLE;
}

static void widen_values(Csr5Gpu *m, void *wide, const double *values, double *diagonal) {
    if (!wide)
        return;
    device_free(m->base.device, m->tiles.values);
    m->tiles.values = wide;
    m->tiles.narrow_values = false;
    store_values(m, values, diagonal);
}

static double set_values(Operator *base, const double *values, double *diagonal) {
    Csr5Gpu *m = (Csr5Gpu *)base;
    store_values(m, values, diagonal);
    const Census census = read_census(m);
    double largest;
    memcpy(&largest, &census.values[m->values_turn].largest_bits, sizeof largest);
    if (lost_digits(m, census)) {
        widen_values(m, allocate_values(m, false), values, diagonal);
        multiply(base, nullptr);
        describe_layout(m);
        base->revision++;
        device_wait(base->device);
    }
    return largest;
}

static void export_csr(Operator *base, Csr *csr) {
    Csr5Gpu *m = (Csr5Gpu *)base;
    device_copy(base->device, csr->row_start, m->row_start, ((size_t)base->rows + 1) * sizeof(int64_t));
    export_columns(m, csr->column);
    export_values(m, csr->value);
}

static void destroy(Operator *base) {
    Csr5Gpu *m = (Csr5Gpu *)base;
    const Tiles &a = m->tiles;
    device_free_each(base->device, a.tile_ptr, a.values, a.codes, a.plain_columns, a.hub_columns,
                     a.empty_rows, a.filled_rows, m->row_start, m->census, m->spread.carries, m->spread.hub_x,
                     m->stretches.ends);
    free(m);
}

static const EntryAccess ENTRIES = {write_residual, set_values, export_diagonal, export_csr};

// A conversion in progress.
struct Conversion {
    Csr5Gpu *m;
    Csr *csr;
    bool adopts;
    StageClock clock;

    void lap(double *stage) { end_stage_in(&clock, stage); }
};

// The L1 cache limits a product by the lines that each gather of x touches. When sigma fits a stencil's row,
// neighbouring lanes are at the same point of neighbouring rows, and read x side by side. Otherwise short
// tiles keep a gather close together, and tall ones spread their descriptors over more entries.
static int sigma_for(Csr5Gpu *m) {
    const int64_t nnz = m->base.nnz;
    if (nnz < (1 << 19))
        return 4; // many tiles, to fill the card
    const int usual = usual_row_length(m);
    if (m->tiles.is_complex)
        return usual == 7 ? 7 : 8;
    if (usual == 5 || usual == 10)
        return 10;
    if (usual == 7 || usual == 14)
        return 14;
    return usual == 27 || (nnz >= (1 << 22) && nnz >= 24 * (int64_t)m->base.rows) ? 16 : 8;
}

// The coding that leaves the sampled tiles smallest. Patches are credited with their cheaper gathers.
static ColumnCoding best_coding(const Tiles &a, const Census &census, int samples) {
    constexpr double PATCH_CREDIT_BYTES = 192;
    const double plain = coded_tile_bytes(a, CODING_PLAIN);
    ColumnCoding best = CODING_PLAIN;
    double least = 0.9 * plain;
    for (int i = 0; i < NARROW_CODINGS && samples; i++) {
        const ColumnCoding coding = (ColumnCoding)(CODING_WINDOWS + i);
        const double bytes = coded_tile_bytes(a, coding) +
                             plain * (samples - census.sampled_fit[i]) / samples -
                             (coding == CODING_PATCHES ? PATCH_CREDIT_BYTES : 0);
        if (supports(a.is_complex, a.sigma, coding) && census.sampled_fit[i] > 0 && bytes < least) {
            least = bytes;
            best = coding;
        }
    }
    return best;
}

// Builds tile_ptr and tile_desc for one sigma, and chooses the coding.
static Census lay_out(Conversion &c, int sigma) {
    Csr5Gpu *m = c.m;
    Device *device = m->base.device;
    Tiles &a = m->tiles;
    device_free(device, a.tile_ptr);
    a.sigma = m->statistics.sigma = sigma;
    a.coding = CODING_PLAIN;
    a.count = (int)divide_up(a.nnz, tile_size(a));
    a.tile_ptr = (TilePtr *)device_alloc(device, a.count, sizeof(TilePtr) + WARP * 2 * sizeof(unsigned));
    if (!a.tile_ptr)
        return {};
    a.tile_desc = (unsigned *)(a.tile_ptr + a.count);
    a.on_diagonal = a.tile_desc + (size_t)a.count * WARP;
    c.lap(&m->statistics.conversion.allocation);
    find_tile_rows(m);
    c.lap(&m->statistics.conversion.tile_ptr);
    describe_tiles(m);
    c.lap(&m->statistics.conversion.tile_desc);
    const int samples = sample_tiles(m, c.csr);
    const Census census = read_census(m);
    a.coding = best_coding(a, census, samples);
    c.lap(&m->statistics.conversion.transpose);
    return census;
}

// Takes over one of the CSR's arrays, to be transposed in place, or returns NULL if they are only borrowed.
template <typename Item>
static Item *inherit(const Conversion &c, Item *&array) {
    Item *taken = c.adopts ? array : nullptr;
    array = c.adopts ? nullptr : array;
    return taken;
}

// The blocks fill a whole number of waves. Runs are long enough that their ends cost little, and short enough
// that the part of x in use stays in the cache. A block with a hub table must first fill it, so those are
// few.
static void spread_work(Csr5Gpu *m, int most_rows) {
    constexpr int64_t HUB_WAVES = 4, MOST_LANE_ENTRIES = 512;
    Device *device = m->base.device;
    const Tiles &a = m->tiles;
    Spread &s = m->spread;
    s.threads = product_threads(a.coding);
    s.staged_rows = most_rows;
    const int64_t warps = s.threads / WARP, multiprocessors = device->gpu.multiprocessors;
    const int registers = lane_registers(a.sigma, precision_bytes(m->base.precision), value_bytes(a));
    const int64_t wave = multiprocessors * product_blocks(registers, a.coding, a.is_complex) * warps;
    const int64_t x_bytes = m->base.rows * (int64_t)precision_bytes(m->base.precision);
    const int64_t x_in_use = (int64_t)device->gpu.cache_bytes / (a.is_complex ? 6 : 3);
    const int64_t waves =
        a.hubs ? HUB_WAVES
               : max64(divide_up(a.nnz, wave * WARP * MOST_LANE_ENTRIES), divide_up(x_bytes, x_in_use));
    s.run = (int)max64(1, divide_up(a.count, max64(1, waves) * wave));
    const int64_t for_empty_rows =
        min64(divide_up(a.empty_count, 4 * (int64_t)s.threads), 4 * multiprocessors);
    s.blocks = (int)max64(1, max64(divide_up(a.count, warps * s.run), for_empty_rows));
    const int64_t slots = block_slots(a.is_complex) * (int64_t)s.blocks;
    s.carries = (Slot *)device_alloc(device, slots + s.blocks, sizeof(Slot));
    if (a.hubs)
        s.hub_x = device_alloc(device, a.hubs, precision_bytes(m->base.precision));
    if (!device_ok(device))
        return;
    s.sums = s.carries + precision_parts(m->base.precision) * (size_t)s.blocks;
    s.first_block = (int *)(s.carries + slots);
    prepare_blocks(m);
}

// All that needs no count from these kernels is queued behind them, ahead of the one wait.
static void fill_tiles(Conversion &c, const int *hub_codes, int most_rows) {
    Csr5Gpu *m = c.m;
    Device *device = m->base.device;
    Tiles &a = m->tiles;
    const Csr csr = *c.csr;
    const auto wide_values = [&] { return c.adopts ? inherit(c, c.csr->value) : allocate_values(m, false); };
    const size_t coded_bytes = (size_t)coded_tile_bytes(a, a.coding);
    a.codes = (unsigned *)(c.adopts && !is_narrow(a.coding) ? inherit(c, c.csr->column)
                                                            : device_alloc(device, a.count, coded_bytes));
    a.values = a.narrow_values ? allocate_values(m, true) : wide_values();
    if (!device_ok(device))
        return;
    a.bases = (int *)a.codes + (size_t)a.count * WARP * code_words(a.sigma, a.coding);
    c.lap(&m->statistics.conversion.allocation);

    encode_columns(m, &csr, hub_codes);
    store_values(m, csr.value, nullptr);
    c.lap(&m->statistics.conversion.transpose);
    spread_work(m, most_rows);
    if (m->base.precision != PRECISION_SINGLE)
        cut_stretches(m);
    c.lap(&m->statistics.conversion.tile_ptr);

    const Census census = read_census(m);
    m->full_diagonal = census.diagonal_entries == (unsigned long long)csr.rows;
    m->misfits = census.misfits;
    if (m->misfits) {
        a.plain_columns = (unsigned *)device_alloc(device, m->misfits * tile_size(a), sizeof(unsigned));
        store_misfits(m, &csr);
    }
    if (lost_digits(m, census))
        widen_values(m, wide_values(), csr.value, nullptr);
    c.lap(&m->statistics.conversion.transpose);
}

static void convert(Conversion &c, const OperatorOptions *options) {
    Csr5Gpu *m = c.m;
    Device *device = m->base.device;
    Tiles &a = m->tiles;
    const int64_t offsets = (int64_t)c.csr->rows + 1;
    m->census = (Census *)device_alloc(device, 1, sizeof(Census));
    m->row_start = inherit(c, c.csr->row_start);
    if (!c.adopts) {
        m->row_start = (int64_t *)device_alloc(device, offsets, sizeof(int64_t));
        device_copy(device, m->row_start, c.csr->row_start, (size_t)offsets * sizeof(int64_t));
    }

    Census census = lay_out(c, options->sigma ? options->sigma : sigma_for(m));
    const auto coding = [&] { return options->coding == CODING_AUTO ? a.coding : options->coding; };
    if (!options->sigma &&
        (!supports(a.is_complex, a.sigma, coding()) || (!is_among<4, 8>(a.sigma) && !is_narrow(coding()))))
        census = lay_out(c, 8); // it suits every coding
    a.coding = supports(a.is_complex, a.sigma, coding()) ? coding() : CODING_PLAIN;
    a.narrow_values = m->base.precision == PRECISION_SINGLE || (!a.is_complex && !census.sampled_inexact);
    if (census.empty_rows) {
        list_empty_rows(m, census.empty_rows);
        c.lap(&m->statistics.conversion.tile_desc);
    }

    int *hub_codes = nullptr;
    if (a.coding == CODING_HUBS || (a.coding == CODING_PLAIN && options->coding == CODING_AUTO &&
                                    supports(a.is_complex, a.sigma, CODING_HUBS))) {
        hub_codes = choose_hubs(m, c.csr, a.coding == CODING_HUBS);
        a.coding = hub_codes ? CODING_HUBS : CODING_PLAIN;
        c.lap(&m->statistics.conversion.transpose);
    }
    fill_tiles(c, hub_codes, census.most_rows);
    device_free(device, hub_codes);
    multiply(&m->base, nullptr);
    describe_layout(m);
    c.lap(&m->statistics.conversion.allocation);
}

static void check_sigma(Device *device, int sigma, bool is_complex) {
    char known[64] = "";
    for (const int *supported = csr5_sigmas(device, is_complex); *supported; supported++) {
        if (sigma == 0 || sigma == *supported)
            return;
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%d", *known ? ", " : "", *supported);
    }
    fail(&device->error, STATUS_BAD_ARGUMENT, "sigma is %d, but %son the GPU it must be one of %s", sigma,
         is_complex ? "for complex values " : "", known);
}

Operator *csr5_gpu_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options) {
    check_sigma(device, options->sigma, a->is_complex);
    Csr5Gpu *m = device_ok(device) ? (Csr5Gpu *)host_zeroed(&device->error, 1, sizeof *m) : nullptr;
    if (m) {
        m->base = operator_base(device, a, options);
        m->base.apply = multiply;
        m->base.destroy = destroy;
        m->base.entries = &ENTRIES;
        m->base.csr5 = &m->statistics;
        m->statistics.omega = WARP;
        m->statistics.node_size = 1;
        m->tiles.columns = a->columns;
        m->tiles.nnz = a->nnz;
        m->tiles.is_complex = a->is_complex;
        Conversion conversion = {m, a, adopt, start_stage_clock(device, options)};
        convert(conversion, options);
    }
    if (adopt)
        csr_device_free(device, a);
    if (m && !device_ok(device))
        destroy(&m->base);
    return device_ok(device) ? &m->base : nullptr;
}

const Tiles *csr5_gpu_tiles(const Operator *a) {
    return a->apply == multiply ? &((const Csr5Gpu *)a)->tiles : nullptr;
}
