// Writes and reads the entries of a finished CSR5 matrix.
#include "runtime/atomic.h"
#include "spmv/cpu/visit.h"
#include "spmv/power_of_two.h"

// Without its sign, a double orders as its bits do, and NaN comes above infinity.
static uint64_t magnitude_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1 >> 1;
}

typedef struct {
    const double *values;
    PowerOfTwo factor;
    int64_t *largest_bits;
} NewValues;

// Goes through a copy of each tile, since the source may be the destination.
PORTABLE void transpose_parts(const CpuCsr5 *m, int64_t chunk, const NewValues *source, int parts) {
    const int size = tile_entries(m);
    int64_t largest = 0;
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        const int count = entries_in(m, tile);
        double transposed[2 * MAX_TILE];
        for (int k = 0; k < count * parts; k++) {
            const double value = source->values[tile * size * parts + k];
            largest = max64(largest, (int64_t)magnitude_bits(value));
            transposed[place_in(m, tile, k / parts) * parts + k % parts] = times_power(value, source->factor);
        }
        for (int k = 0; k < count * parts; k++)
            store_real(m->value, m->base.precision, tile * size * parts + k, transposed[k]);
    }
    atomic_max64(source->largest_bits, largest);
}

static void transpose_values(const CpuCsr5 *m, int64_t chunk, const void *source) {
    if (m->base.precision == PRECISION_COMPLEX)
        transpose_parts(m, chunk, source, 2);
    else
        transpose_parts(m, chunk, source, 1);
}

double csr5_cpu_set_values(Operator *a, const double *values, double *diagonal) {
    int64_t largest_bits = 0;
    const NewValues source = {values, power_of_two(a->scale_exponent), &largest_bits};
    for_each_chunk((CpuCsr5 *)a, transpose_values, &source);
    if (diagonal)
        csr5_cpu_diagonal(a, diagonal);
    double largest;
    memcpy(&largest, &largest_bits, sizeof largest);
    return largest;
}

static void copy_if_diagonal(const CpuCsr5 *m, TileEntry entry, const void *diagonal) {
    if (entry.column == entry.row)
        store_scalar((void *)diagonal, full_precision(m->base.precision), entry.row,
                     load_scalar(m->value, m->base.precision, entry.place));
}

static void copy_chunk_diagonal(const CpuCsr5 *m, int64_t chunk, const void *diagonal) {
    visit_entries(m, chunk, diagonal, copy_if_diagonal);
}

void csr5_cpu_diagonal(Operator *a, double *diagonal) {
    device_fill(a->device, diagonal, 0, a->rows * precision_bytes(full_precision(a->precision)));
    for_each_chunk((CpuCsr5 *)a, copy_chunk_diagonal, diagonal);
}

static void export_entry(const CpuCsr5 *m, TileEntry entry, const void *context) {
    const Csr *csr = context;
    csr->column[entry.index] = entry.column;
    store_scalar(csr->value, csr_precision(csr), entry.index,
                 load_scalar(m->value, m->base.precision, entry.place));
    if (ends_row(m, entry.index))
        csr->row_start[entry.row + 1] = entry.index + 1;
}

static void export_chunk(const CpuCsr5 *m, int64_t chunk, const void *csr) {
    visit_entries(m, chunk, csr, export_entry);
}

void csr5_cpu_export(Operator *a, Csr *csr) {
    memset(csr->row_start, 0, ((size_t)a->rows + 1) * sizeof *csr->row_start);
    for_each_chunk((CpuCsr5 *)a, export_chunk, csr);
    // An empty row ends where the one before it does.
    for (int32_t row = 0; row < a->rows; row++)
        csr->row_start[row + 1] = max64(csr->row_start[row + 1], csr->row_start[row]);
}
