// The part of kernel.h that turns the sums of rows into y.

#define RowBuffer NAMED(RowBuffer)

// The sums of consecutive rows wait here, so that the rest of the Product runs as vector loops.
typedef struct {
    Scalar sum[STAGED_ROWS + MAX_TILE];
    int count;
    int32_t row;     // of sum[0]
    bool keeps_head; // the next row is left to calibration
    const Product *product;
    ChunkResult *result;
} RowBuffer;

INLINED WideScalar NAMED(dot)(const Scalar *a, const Scalar *b, int count, bool conjugated) {
    WideScalar lanes[OMEGA] = {0}, sum = 0;
    int i = 0;
    for (; i + OMEGA <= count; i += OMEGA) {
#pragma GCC unroll 8
        for (int lane = 0; lane < OMEGA; lane++)
            lanes[lane] += product_of(conjugated ? conjugate(a[i + lane]) : a[i + lane], b[i + lane]);
    }
    for (; i < count; i++)
        sum += product_of(conjugated ? conjugate(a[i]) : a[i], b[i]);
#pragma GCC unroll 8
    for (int lane = 0; lane < OMEGA; lane++)
        sum += lanes[lane];
    return sum;
}

// Turns the sums of `count` rows into y. It overwrites `sum`.
static TARGET void NAMED(finish_rows)(const Product *p, int32_t row, Scalar *sum, int count,
                                      ProductSums *sums) {
    const Real alpha = (Real)p->alpha, beta = (Real)p->beta;
    if (p->beta != 0) {
        const Scalar *z = (const Scalar *)p->z + row;
#pragma omp simd
        for (int i = 0; i < count; i++)
            sum[i] = alpha * sum[i] + beta * z[i];
    } else if (p->alpha != 1) {
#pragma omp simd
        for (int i = 0; i < count; i++)
            sum[i] *= alpha;
    }
    if (p->scale) {
        const Scalar *scale = (const Scalar *)p->scale + row;
#pragma omp simd
        for (int i = 0; i < count; i++)
            sum[i] = (Scalar)product_of(sum[i], scale[i]);
    }
    if (p->add) {
        const Scalar *add = (const Scalar *)p->add + row;
#pragma omp simd
        for (int i = 0; i < count; i++)
            sum[i] += add[i];
    }
    if (p->sums) {
        if (p->dot_with && IS_COMPLEX && !p->unconjugated)
            sums->with_y += NAMED(dot)((const Scalar *)p->dot_with + row, sum, count, true);
        else if (p->dot_with)
            sums->with_y += NAMED(dot)((const Scalar *)p->dot_with + row, sum, count, false);
        sums->y_y += (double)NAMED(dot)(sum, sum, count, true);
    }
    memcpy((Scalar *)p->y + row, sum, count * sizeof *sum);
}

static TARGET void NAMED(flush)(RowBuffer *stage) {
    if (stage->count == 0)
        return;
    const int kept = stage->keeps_head;
    if (kept)
        stage->result->head = stage->sum[0];
    NAMED(finish_rows)
    (stage->product, stage->row + kept, stage->sum + kept, stage->count - kept, &stage->result->sums);
    stage->row += stage->count;
    stage->count = 0;
    stage->keeps_head = false;
}

// Takes in the sums that have just been put at the end of the stage.
INLINED void NAMED(accept_rows)(RowBuffer *stage, int count) {
    stage->count += count;
    if (stage->count >= STAGED_ROWS)
        NAMED(flush)(stage);
}

INLINED void NAMED(stage_row)(RowBuffer *stage, Scalar sum) {
    stage->sum[stage->count] = sum;
    NAMED(accept_rows)(stage, 1);
}

INLINED void NAMED(stage_empty_rows)(RowBuffer *stage, int32_t up_to_row) {
    while (stage->row + stage->count < up_to_row)
        NAMED(stage_row)(stage, 0);
}

// Spreads the sums of a tile with empty rows, which have just been put at the end of the stage.
static TARGET void NAMED(spread_rows)(RowBuffer *stage, const int32_t *empty_offset, int count,
                                      int32_t end_row) {
    const int32_t first_row = stage->row + stage->count;
    Scalar sums[MAX_TILE];
    memcpy(sums, stage->sum + stage->count, count * sizeof *sums);
    for (int i = 0; i < count; i++) {
        NAMED(stage_empty_rows)(stage, first_row + empty_offset[i]);
        NAMED(stage_row)(stage, sums[i]);
    }
    NAMED(stage_empty_rows)(stage, end_row);
}
