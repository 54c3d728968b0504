// The product over one chunk. This is a template: the including file defines Real, RealBits (an unsigned
// integer as wide), IS_COMPLEX, VECTOR_BYTES, TARGET (the attribute that selects an instruction set) and
// NAMED(name).
#include "spmv/cpu/format.h"

#define INLINED static inline __attribute__((always_inline)) TARGET
#define STAGED_ROWS 256

// An entry, and a sum of many.
#if IS_COMPLEX
#define Scalar Complex
#define WideScalar Complex
#else
#define Scalar Real
#define WideScalar double
#endif
#define REALS (IS_COMPLEX ? 2 : 1) // in an entry

// The work between tiles makes the processor's own prefetching lose its stride.
#define PREFETCH_ENTRIES 512
#define PREFETCH_ROWS 64

#include "spmv/cpu/kernel_rows.h"
#include "spmv/cpu/kernel_tiles.h"
#if !IS_COMPLEX
#include "spmv/cpu/kernel_nodes.h"
#endif

// Returns the sum so far of the row that the chunk leaves open.
INLINED Scalar NAMED(multiply_tiles)(const CpuCsr5 *m, int64_t chunk, int sigma, RowBuffer *stage) {
    const int64_t first = first_tile_of(m, chunk), end = first_tile_of(m, chunk + 1),
                  size = (int64_t)OMEGA * sigma;
    const int32_t *empty_offset = m->empty_offset + m->empty_start[chunk], *column = m->column + first * size;
    const uint8_t *flags = m->tile_desc + first * sigma;
    const Scalar *x = stage->product->x, *value = (const Scalar *)m->value + first * size;
    Scalar carry = 0;
    for (int64_t tile = first; tile < end; tile++, value += size, flags += sigma) {
        Scalar *sums = stage->sum + stage->count;
        if (column[0] < 0) {
            __builtin_prefetch((Scalar *)stage->product->y + stage->row + stage->count + PREFETCH_ROWS, 1);
            NAMED(sum_shifted_tile)(value, column, flags, x, sigma, &carry, sums);
            NAMED(accept_rows)(stage, OMEGA);
            column += sigma;
            continue;
        }
        const int count = tile < m->whole_tiles
                              ? NAMED(sum_plain_tile)(m, value, column, flags, x, sigma, &carry, sums)
                              : NAMED(sum_tail)(m, column, x, carry, sums);
        column += size;
        if (m->tile_ptr[tile] & HAS_EMPTY_ROWS) {
            NAMED(spread_rows)(stage, empty_offset, count, first_row_of(m, tile + 1));
            empty_offset += count;
        } else {
            NAMED(accept_rows)(stage, count);
        }
    }
    return carry;
}

static TARGET void NAMED(multiply_chunk)(const CpuCsr5 *m, int64_t chunk, const void *product) {
    ChunkResult result = {0};
    RowBuffer stage;
    stage.count = 0;
    stage.row = chunk_first_row(m, chunk);
    stage.keeps_head = chunk > 0;
    stage.product = product;
    stage.result = &result;
    // The usual sigma gets code of its own.
    result.carry = m->statistics.sigma == MAX_SIGMA
                       ? NAMED(multiply_tiles)(m, chunk, MAX_SIGMA, &stage)
                       : NAMED(multiply_tiles)(m, chunk, m->statistics.sigma, &stage);
    NAMED(stage_empty_rows)(&stage, chunk_first_row(m, chunk + 1));
    NAMED(flush)(&stage);
    m->results[chunk] = result;
}

// Finishes the row with which each chunk began, and adds up the chunks' sums, in order.
static TARGET void NAMED(multiply)(const CpuCsr5 *m, const Product *product) {
    for_each_chunk(m, NAMED(multiply_chunk), product);
    ProductSums sums = m->results[0].sums;
    Complex carry = m->results[0].carry;
    for (int64_t chunk = 1; chunk < m->chunks; chunk++) {
        const ChunkResult *result = &m->results[chunk];
        const int32_t row = chunk_first_row(m, chunk);
        if (row < chunk_first_row(m, chunk + 1)) {
            Scalar sum = (Scalar)(carry + result->head);
            NAMED(finish_rows)(product, row, &sum, 1, &sums);
            carry = 0;
        }
        carry += result->carry;
        sums.with_y += result->sums.with_y;
        sums.y_y += result->sums.y_y;
    }
    if (product->sums)
        hand_over_sums(sums, m->base.precision, product->sums);
}

#undef Scalar
#undef WideScalar
#undef IS_COMPLEX
#undef Real
#undef RealBits
#undef VECTOR_BYTES
#undef NAMED
