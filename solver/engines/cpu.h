// The CPU engine: a sweep is an OpenMP loop over chunks of rows. Included once for each precision.
//
// Chunks are small enough for the cache, so steps that follow one another share their memory traffic. Each
// chunk has its own sums, which makes the result the same for any number of threads.
#pragma once

#include <string.h>

#include "runtime/isa.h"
#include "runtime/threads.h"
#include "solver/engines/engine.h"

typedef Real Pack
    __attribute__((vector_size(VECTOR_PADDING * sizeof(Real)), aligned(sizeof(Real)), may_alias));
typedef double PackSum __attribute__((vector_size(VECTOR_PADDING * sizeof(double))));
#ifdef COMPLEX_ENGINE // a Pack is two rows
typedef Pack Coefficient;
#define COEFFICIENT_OF(z) ((Pack){real_part(z), imaginary_part(z), real_part(z), imaginary_part(z)})
#define PACK_MULTIPLY(a, x)                                                                                  \
    ((Pack){(a)[0], (a)[0], (a)[2], (a)[2]} * (x) +                                                          \
     (Pack){(a)[1], (a)[1], (a)[3], (a)[3]} * (Pack){-1, 1, -1, 1} * (Pack){(x)[1], (x)[0], (x)[3], (x)[2]})
#define PACK_DOT(x, y, sign) PACK_MULTIPLY(((Pack){1, sign, 1, sign} * (x)), y)
#define PACK_TOTAL(sum, part) ((sum)[part] + (sum)[(part) + 2])
#else
typedef Real Coefficient;
#define COEFFICIENT_OF(z) (Real)(z)
#define PACK_MULTIPLY(a, x) ((a) * (x))
#define PACK_TOTAL(sum, part) (((sum)[0] + (sum)[1]) + ((sum)[2] + (sum)[3]))
#endif
#define PACK_FMA(a, x, y) (PACK_MULTIPLY(a, x) + (y))
#define PACK_WIDEN(x) __builtin_convertvector(x, PackSum)
#define ROW_FUNCTION PORTABLE
#include "solver/engines/row.h"

enum { PACK_ROWS = VECTOR_PADDING / SCALAR_PARTS, CHUNK_PACKS = 256, CHUNK_ROWS = CHUNK_PACKS * PACK_ROWS };
enum { PARALLEL_ROWS = 16 * CHUNK_ROWS };

typedef struct {
    unsigned reads, writes, summed;
} Touched;

// Runs a step on the packs from `begin` to `end`, and writes the sums that it takes.
typedef Touched ChunkStep(const Engine *engine, int64_t begin, int64_t end, double *sums);

PORTABLE Touched run_chunk(void (*step)(Row *), const Engine *engine, int64_t begin, int64_t end,
                           double *sums) {
    Row blank = {0}, row = {.unconjugated = engine->unconjugated};
    step(&blank);
    const Touched touched = {blank.reads, blank.writes, blank.summed};
    const bool keep_now = engine->state->status.keep_now;
    Pack *vector[MAX_VECTORS];
#pragma GCC unroll 32
    for (int v = 0; v < MAX_VECTORS; v++)
        vector[v] = engine->vector[v];
#pragma GCC unroll 32
    for (int c = 0; c < MAX_SCALARS; c++)
        row.scalar[c] = COEFFICIENT_OF(get(engine->state, (ScalarId)c));

    for (int64_t i = begin; i < end; i++) {
#pragma GCC unroll 32
        for (int v = 0; v < MAX_VECTORS; v++)
            if (touched.reads >> v & 1)
                row.value[v] = vector[v][i];
        step(&row);
#pragma GCC unroll 32
        for (int v = 0; v < MAX_VECTORS; v++)
            if (touched.writes >> v & 1 && (v != BEST || keep_now))
                vector[v][i] = row.value[v];
    }
#pragma GCC unroll 32
    for (int s = 0; s < SUM_PARTS; s++)
        if (touched.summed >> s / SCALAR_PARTS & 1)
            sums[s] = PACK_TOTAL(row.sum[s / SCALAR_PARTS], s % SCALAR_PARTS);
    return touched;
}

FOR_EACH_ISA static void run_diagonal(const Engine *engine, VectorId z, VectorId r, int64_t begin,
                                      int64_t end) {
    const Pack *inverse = engine->m->inverse_diagonal, *from = engine->vector[r];
    const Real uniform = (Real)engine->state->uniform;
    Pack *to = engine->vector[z];
    for (int64_t i = begin; i < end; i++)
        to[i] = inverse ? PACK_MULTIPLY(inverse[i], from[i]) : uniform * from[i];
}

// A step, then z = M^-1 r for a diagonal M unless z is NO_VECTOR, then another step.
typedef struct {
    ChunkStep *step;
    VectorId z, r;
    ChunkStep *then;
} ChunkPass;

static void run_pass(const Engine *engine, const ChunkPass *pass, int64_t chunk) {
    const int64_t begin = chunk * CHUNK_PACKS;
    const int64_t end = min64(begin + CHUNK_PACKS, divide_up(engine->rows, PACK_ROWS));
    double *sums = (double *)engine->scratch + chunk * SUM_PARTS;
    pass->step(engine, begin, end, sums);
    if (pass->z != NO_VECTOR)
        run_diagonal(engine, pass->z, pass->r, begin, end);
    pass->then(engine, begin, end, sums);
}

static Touched touched_by(const Engine *engine, const ChunkPass *pass) {
    double unused[SUM_PARTS];
    Touched all = pass->step(engine, 0, 0, unused);
    if (pass->z != NO_VECTOR) {
        all.reads |= (1U << pass->r) & ~all.writes;
        all.writes |= 1U << pass->z;
    }
    const Touched then = pass->then(engine, 0, 0, unused);
    return (Touched){all.reads | (then.reads & ~all.writes), all.writes | then.writes,
                     all.summed | then.summed};
}

static void *create_scratch(Device *device, int64_t rows) {
    return device_alloc(device, divide_up(rows, CHUNK_ROWS) * SUM_PARTS, sizeof(double));
}

static void sum_chunks(const Engine *engine, unsigned summed, int64_t chunks) {
    for (int i = 0; i < SUM_PARTS; i++) {
        if (!(summed >> i / SCALAR_PARTS & 1))
            continue;
        double sum = 0;
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            sum += ((const double *)engine->scratch)[chunk * SUM_PARTS + i];
        engine->state->sum[i] = sum;
    }
}

static void sweep(Engine *engine, Gate gate, void (*before)(State *), ChunkPass pass,
                  void (*after)(State *)) {
    State *s = engine->state;
    const int *closed = engine_gate_flag(engine, gate);
    if (closed && *closed) {
        s->status.settled = 1;
        return;
    }
    before(s);
    if (gate != ALWAYS && s->status.settled)
        return;

    const Touched touched = touched_by(engine, &pass);
    const int64_t chunks = divide_up(engine->rows, CHUNK_ROWS);
    if (engine->rows < PARALLEL_ROWS || engine->device->threads == 1) {
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            run_pass(engine, &pass, chunk);
    } else if (touched.reads | touched.writes) {
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_granted(engine->device->threads, 2 * engine->rows * SCALAR_PARTS))
        for (int64_t chunk = 0; chunk < chunks; chunk++)
            run_pass(engine, &pass, chunk);
    }
    sum_chunks(engine, touched.summed, chunks);
    engine_profile_sweep(engine, gate, touched.reads, touched.writes, pass.z != NO_VECTOR);
    engine->unshared_sums |= touched.summed;
    if (!after)
        return;
    engine_share_sums(engine, gate);
    after(s);
}

#define STEP(name)                                                                                           \
    PORTABLE void name(Row *row);                                                                            \
    FOR_EACH_ISA __attribute__((unused)) static Touched name##_chunk(const Engine *engine, int64_t begin,    \
                                                                     int64_t end, double *sums) {            \
        return run_chunk(name, engine, begin, end, sums);                                                    \
    }                                                                                                        \
    PORTABLE void name(Row *row)

#define SUM(after) after
#define NO_SUM NULL
#define DIAGONAL_SWEEP(gate, direction, before, step, z, r, then, sum)                                       \
    sweep(engine, gate, before, (ChunkPass){step##_chunk, z, r, then##_chunk}, sum)

#include "solver/engines/host_schedules.h"
