// The part of kernel.h that sums the rows of one tile. `carry` is the sum so far of the row that is open.

#define WIDTH ((int)(VECTOR_BYTES / sizeof(Scalar)))
#define ELEMENTS (WIDTH * REALS) // of a Vector
#define PARTS (OMEGA / WIDTH)
#define Vector NAMED(Vector)
#define VectorBits NAMED(VectorBits)

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef RealBits VectorBits __attribute__((vector_size(VECTOR_BYTES)));

INLINED Vector NAMED(load)(const Scalar *from) {
    Vector loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

// Rounds as product_of() does.
INLINED Vector NAMED(times)(Vector a, Vector b) {
#if IS_COMPLEX && VECTOR_BYTES == 32
    return (Vector){a[0], a[0], a[2], a[2]} * b +
           (Vector){a[1], a[1], a[3], a[3]} * (Vector){b[1], b[0], b[3], b[2]} * (Vector){-1, 1, -1, 1};
#elif IS_COMPLEX
    return a[0] * b + a[1] * (Vector){b[1], b[0]} * (Vector){-1, 1};
#else
    return a * b;
#endif
}

// Plain loads, which measured faster than the gather instructions.
INLINED Vector NAMED(gather)(const Scalar *x, const int32_t *column) {
    Vector gathered = {0};
#pragma GCC unroll 8
    for (int e = 0; e < ELEMENTS; e++)
        gathered[e] = ((const Real *)&x[column[e / REALS]])[e % REALS];
    return gathered;
}

// A step of complex values fills two cache lines.
INLINED void NAMED(prefetch_step)(const Scalar *value) {
    __builtin_prefetch(value + PREFETCH_ENTRIES);
    if (IS_COMPLEX)
        __builtin_prefetch(value + PREFETCH_ENTRIES + OMEGA / 2);
}

INLINED VectorBits NAMED(flags_of_lanes)(const uint8_t *flags, int first_lane, int sigma) {
    VectorBits ends = {0};
#pragma GCC unroll 8
    for (int e = 0; e < ELEMENTS; e++)
        ends[e] = (RealBits)lane_flags(flags, first_lane + e / REALS, sigma);
    return ends;
}

// Each lane sums its entries, starting anew after the end of a row. `running` gets the sum at every entry,
// laid out as the tile is, and then what each lane has left over.
INLINED void NAMED(sum_lanes)(const Scalar *value, const int32_t *column, const uint8_t *flags,
                              const Scalar *x, int sigma, Scalar *running) {
    Vector sum[PARTS];
    VectorBits ends[PARTS];
#pragma GCC unroll 8
    for (int part = 0; part < PARTS; part++) {
        sum[part] = (Vector){0};
        ends[part] = NAMED(flags_of_lanes)(flags, part * WIDTH, sigma);
    }
    for (int step = 0; step < sigma; step++, value += OMEGA, column += OMEGA, running += OMEGA) {
        NAMED(prefetch_step)(value);
        __builtin_prefetch(column + PREFETCH_ENTRIES);
#pragma GCC unroll 8
        for (int part = 0; part < PARTS; part++) {
            const int lane = part * WIDTH;
            const Vector total =
                sum[part] + NAMED(times)(NAMED(load)(value + lane), NAMED(gather)(x, column + lane));
            memcpy(running + lane, &total, sizeof total);
            sum[part] = (Vector)((VectorBits)total & ((ends[part] & 1) - 1));
            ends[part] >>= 1;
        }
    }
    memcpy(running, sum, sizeof sum);
}

// The segmented sum across lanes: a lane's first row gets what the lanes before it left over.
INLINED void NAMED(join_lanes)(const uint8_t *flags, int sigma, Scalar *running, Scalar *carry) {
#pragma GCC unroll 8
    for (int lane = 0; lane < OMEGA; lane++) {
        const int first_end = __builtin_ctzll(lane_flags(flags, lane, sigma) | (uint64_t)1 << sigma);
        running[first_end * OMEGA + lane] += *carry;
        *carry = running[sigma * OMEGA + lane];
    }
}

// Returns how many rows end in the tile.
INLINED int NAMED(sum_plain_tile)(const CpuCsr5 *m, const Scalar *value, const int32_t *column,
                                  const uint8_t *flags, const Scalar *x, int sigma, Scalar *carry,
                                  Scalar *sums) {
    _Alignas(64) Scalar running[MAX_TILE + OMEGA];
    NAMED(sum_lanes)(value, column, flags, x, sigma, running);
    NAMED(join_lanes)(flags, sigma, running, carry);
    int count = 0;
    for (int first = 0; first < OMEGA * sigma; first += 64)
        for (uint64_t ends = read_flags(flags, first, min64(64, OMEGA * sigma - first)); ends;
             ends &= ends - 1)
            sums[count++] = running[m->place[first + __builtin_ctzll(ends)]];
    return count;
}

// Adds one step of a shifted tile to the lanes' sums.
INLINED void NAMED(add_step)(const Scalar *value, const Scalar *x, Vector *sum) {
    NAMED(prefetch_step)(value);
#pragma GCC unroll 8
    for (int part = 0; part < PARTS; part++, value += WIDTH, x += WIDTH)
        sum[part] += NAMED(times)(NAMED(load)(value), NAMED(load)(x));
}

// OMEGA rows end in it.
INLINED void NAMED(sum_shifted_tile)(const Scalar *value, const int32_t *column, const uint8_t *flags,
                                     const Scalar *x, int sigma, Scalar *carry, Scalar *sums) {
    const int64_t last = __builtin_ctzll(read_flags(flags, 0, MAX_SIGMA));
    Vector ended[PARTS] = {0}, begun[PARTS] = {0};
    NAMED(add_step)(value, x + ~column[0], ended);
    for (int64_t step = 1; step <= last; step++)
        NAMED(add_step)(value + step * OMEGA, x + column[step], ended);
    for (int64_t step = last + 1; step < sigma; step++)
        NAMED(add_step)(value + step * OMEGA, x + column[step], begun);
#pragma GCC unroll 8
    for (int part = 0; part < PARTS; part++, sums += WIDTH) {
        Vector before = {0};
#pragma GCC unroll 8
        for (int e = 0; e < ELEMENTS; e++)
            before[e] = e < REALS ? ((Real *)carry)[e] : begun[part][e - REALS];
#pragma GCC unroll 2
        for (int e = 0; e < REALS; e++)
            ((Real *)carry)[e] = begun[part][ELEMENTS - REALS + e];
        before += ended[part];
        memcpy(sums, &before, sizeof before);
    }
}

// Returns how many rows end in it.
INLINED int NAMED(sum_tail)(const CpuCsr5 *m, const int32_t *column, const Scalar *x, Scalar carry,
                            Scalar *sums) {
    int count = 0;
    for (int64_t entry = m->whole_tiles * tile_entries(m); entry < m->base.nnz; entry++) {
        carry += (Scalar)product_of(((const Scalar *)m->value)[entry], x[*column++]);
        if (ends_row(m, entry)) {
            sums[count++] = carry;
            carry = 0;
        }
    }
    return count;
}
