// Walks a chunk's entries in CSR order.
#pragma once

#include "spmv/cpu/format.h"

typedef struct {
    int64_t index; // in CSR order
    int64_t place; // in the tiles
    int32_t row, column;
} TileEntry;

PORTABLE void visit_entries(const CpuCsr5 *m, int64_t chunk, const void *context,
                            void (*visit)(const CpuCsr5 *m, TileEntry entry, const void *context)) {
    const int32_t *offset = m->empty_offset + m->empty_start[chunk];
    const int32_t *stored = m->column + first_tile_of(m, chunk) * tile_entries(m);
    for (int64_t tile = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1); tile < end; tile++) {
        const int64_t first = tile * tile_entries(m);
        const int32_t first_row = first_row_of(m, tile);
        const int ends = rows_ending_in(m, tile), count = entries_in(m, tile);
        const bool has_empty_rows = m->tile_ptr[tile] & HAS_EMPTY_ROWS;
        int32_t column[MAX_TILE];
        stored = csr5_cpu_unpack_columns(m, tile, stored, column);
        for (int k = 0, segment = 0; k < count; k++) {
            const int64_t index = first + k;
            const int32_t row = segment == ends ? first_row_of(m, tile + 1)
                                                : first_row + (has_empty_rows ? offset[segment] : segment);
            visit(m, (TileEntry){index, first + place_in(m, tile, k), row, column[k]}, context);
            segment += ends_row(m, index);
        }
        if (has_empty_rows)
            offset += ends;
    }
}
