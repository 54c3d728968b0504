// The part of kernel.h for node tiles. A tile has one lane, and a thread takes the rows that end in it whole.

// A missing entry is held as a zero, which must not turn an x that isn't finite into NaN.
static TARGET void NAMED(sum_without_zeros)(int size, const NodeTiles *a, int64_t node, const Real *x,
                                            Real *sum) {
    memset(sum, 0, size * sizeof *sum);
    for (int64_t place = a->held_start[node]; place < a->held_start[node + 1]; place++) {
        const Real *block = (const Real *)a->values + place * size * size;
        const int64_t leading = (int64_t)(a->columns[place] & ~ROW_END) * size;
        for (int e = 0; e < size * size; e++)
            sum[e % size] += block[e] != 0 ? block[e] * x[leading + e / size] : 0;
    }
}

// Each entry of a block has a sum of its own, so that none waits for another.
INLINED void NAMED(sum_node)(int size, const NodeTiles *a, int64_t node, const Real *x, Real *sum) {
    const int64_t end = a->held_start[node + 1];
    const int parts = size == LARGEST_TILE_NODE ? 2 : size;
    Real part[LARGEST_TILE_NODE][LARGEST_TILE_NODE] = {{0}}, all = 0;
    for (int64_t place = a->held_start[node]; place < end; place++) {
        const Real *block = (const Real *)a->values + place * size * size;
        const Real *factor = x + (int64_t)(a->columns[place] & ~ROW_END) * size;
        UNROLLED
        for (int line = 0; line < size * size; line += 64 / (int)sizeof(Real))
            __builtin_prefetch(block + PREFETCH_ENTRIES + line);
        UNROLLED
        for (int e = 0; e < size * size; e++)
            part[e / size % parts][e % size] += block[e] * factor[e / size];
    }
    UNROLLED
    for (int p = 0; p < size; p++) {
        sum[p] = part[0][p];
        UNROLLED
        for (int q = 1; q < parts; q++)
            sum[p] += part[q][p];
        all += sum[p];
    }
    if (all != all)
        NAMED(sum_without_zeros)(size, a, node, x, sum);
}

INLINED void NAMED(multiply_node_tile)(int size, const NodeOperator *m, int64_t tile,
                                       const Product *product) {
    const NodeTiles *a = &m->tiles;
    ProductSums sums = {0};
    Real staged[STAGED_ROWS];
    for (int64_t first = a->first_node[tile]; first < a->first_node[tile + 1]; first += STAGED_ROWS / size) {
        const int count = (int)min64(STAGED_ROWS / size, a->first_node[tile + 1] - first);
        int rows = 0;
        for (int i = 0; i < count; i++, rows += size)
            NAMED(sum_node)(size, a, first + i, product->x, staged + rows);
        NAMED(finish_rows)(product, (int32_t)(first * size), staged, rows, &sums);
    }
    ((ProductSums *)m->scratch)[tile] = sums;
}

static TARGET void NAMED(multiply_any_node_tile)(const NodeOperator *m, int64_t tile,
                                                 const Product *product) {
    WITH_NODE_SIZE(m->tiles.size, NAMED(multiply_node_tile), m, tile, product);
}

static void NAMED(multiply_nodes)(const NodeOperator *m, const Product *product) {
    const int64_t tiles = m->tiles.count;
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_granted(tiles < PARALLEL_CHUNKS ? 1 : m->base.device->threads, m->base.nnz))
    for (int64_t tile = 0; tile < tiles; tile++)
        NAMED(multiply_any_node_tile)(m, tile, product);
    if (!product->sums)
        return;
    ProductSums sums = {0};
    for (const ProductSums *part = m->scratch, *end = part + tiles; part < end; part++) {
        sums.with_y += part->with_y;
        sums.y_y += part->y_y;
    }
    hand_over_sums(sums, m->base.precision, product->sums);
}
