// The compensated residual, from the tiles. Each chunk is one stretch.
#include "spmv/cpu/visit.h"

typedef struct {
    Residual residual;
    StretchEnds *ends;
} ChunkSum;

PORTABLE void add_entry(const CpuCsr5 *m, TileEntry entry, const void *context) {
    const ChunkSum *chunk = context;
    StretchEnds *ends = chunk->ends;
    ends->open =
        compensated_add(ends->open, residual_term(chunk->residual, m->value, entry.place, entry.column));
    if (!ends_row(m, entry.index))
        return;
    if (ends->head_row < 0) {
        ends->head_row = entry.row;
        ends->head = ends->open;
    } else {
        finish_residual(chunk->residual, entry.row, ends->open);
    }
    ends->open = (Compensated){0};
}

PORTABLE void sum_chunk_of(const CpuCsr5 *m, int64_t chunk, Residual residual, bool is_complex) {
    residual.is_complex = is_complex; // for the compiler to fold
    const int32_t first = chunk_first_row(m, chunk), end = chunk_first_row(m, chunk + 1);
    for (int64_t row = first; row < end; row++) // for those that are empty
        finish_residual(residual, row, (Compensated){0});
    StretchEnds ends = {.head_row = -1};
    visit_entries(m, chunk, &(ChunkSum){residual, &ends}, add_entry);
    m->stretch_ends[chunk] = ends;
}

static void sum_chunk(const CpuCsr5 *m, int64_t chunk, const void *context) {
    const Residual *residual = context;
    if (residual->is_complex)
        sum_chunk_of(m, chunk, *residual, true);
    else
        sum_chunk_of(m, chunk, *residual, false);
}

void csr5_cpu_residual(Operator *a, Residual residual) {
    const CpuCsr5 *m = (CpuCsr5 *)a;
    for_each_chunk(m, sum_chunk, &residual);
    for (int64_t chunk = 0; chunk < m->chunks; chunk++)
        join_stretches(m->stretch_ends, chunk, residual);
}
