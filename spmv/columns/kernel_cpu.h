// One tile of the product for several columns. This is a template: the including file defines Real and
// NAMED(name).

// A row's entries of all the columns.
typedef Real NAMED(Bundle)
    __attribute__((vector_size(sizeof(Real) << LEAST_WIDTH_BITS), aligned(sizeof(Real)), may_alias));

PORTABLE void NAMED(multiply_nodes)(int size, const NodeTiles *a, int64_t tile, const Product *product) {
    const NAMED(Bundle) *x = product->x, *z = product->z, *add = product->add;
    const Real *scale = product->scale, alpha = (Real)product->alpha, beta = (Real)product->beta;
    NAMED(Bundle) *y = product->y;
    for (int64_t node = a->first_node[tile]; node < a->first_node[tile + 1]; node++) {
        NAMED(Bundle) sum[3] = {{0}};
        for (int64_t place = a->held_start[node]; place < a->held_start[node + 1]; place++) {
            const Real *block = (const Real *)a->values + place * size * size;
            const int64_t leading = (int64_t)(a->columns[place] & ~ROW_END) * size;
            UNROLLED
            for (int e = 0; e < size * size; e++)
                sum[e % size] += block[e] * x[leading + e / size];
        }
        UNROLLED
        for (int p = 0; p < size; p++) {
            const int64_t row = node * size + p;
            NAMED(Bundle) value = alpha * sum[p];
            if (beta != 0)
                value += beta * z[row];
            if (scale)
                value *= scale[row];
            if (add)
                value += add[row];
            y[row] = value;
        }
    }
}

FOR_EACH_ISA static void NAMED(multiply_tile)(const NodeTiles *a, int64_t tile, const Product *product) {
    if (a->size == 1)
        NAMED(multiply_nodes)(1, a, tile, product);
    else if (a->size == 2)
        NAMED(multiply_nodes)(2, a, tile, product);
    else
        NAMED(multiply_nodes)(3, a, tile, product);
}

#undef Real
#undef NAMED
