// The CPU engine for several columns. It goes as ../cpu.h does, but a pack holds one row of every column.
#include "runtime/isa.h"
#include "runtime/threads.h"
#include "solver/engines/columns/columns.h"

enum { WIDTH = 1 << LEAST_WIDTH_BITS, CHUNK_ROWS = 256, PARALLEL_ROWS = 16 * CHUNK_ROWS };

typedef double Pack __attribute__((vector_size(WIDTH * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef Pack PackSum, Coefficient;
typedef int64_t PackMask __attribute__((vector_size(sizeof(Pack))));
#define PACK_FMA(a, x, y) ((a) * (x) + (y))
#define PACK_MULTIPLY(a, x) ((a) * (x))
#define PACK_WIDEN(x) (x)
#define ROW_FUNCTION PORTABLE
#include "solver/engines/row.h"

#define WHERE(mask, new, old) (Pack)(((PackMask)(new) & (mask)) | ((PackMask)(old) & ~(mask)))

typedef struct ColumnSweep ColumnSweep;

// Runs a step on the rows from `begin` to `end`, writes the sums that it takes, and adds to `touched`'s
// masks.
typedef void ColumnStep(const ColumnSweep *sweep, int64_t begin, int64_t end, Pack *sums, Row *touched);

// A step, then z = M^-1 r for a diagonal M unless z is NO_VECTOR, then another step.
struct ColumnSweep {
    const Engine *engine;
    ColumnStep *step;
    VectorId z, r;
    ColumnStep *then;
    Pack scalar[MAX_SCALARS];
    PackMask runs, keeps;
};

PORTABLE void run_chunk(void (*step)(Row *), const ColumnSweep *sweep, int64_t begin, int64_t end, Pack *sums,
                        Row *touched) {
    Row blank = {0}, row = {0};
    step(&blank);
    if (touched) {
        touched->reads |= blank.reads & ~touched->writes;
        touched->writes |= blank.writes;
        touched->summed |= blank.summed;
    }
    const PackMask runs = sweep->runs, keeps = sweep->keeps;
    const bool any_keeps = keeps[0] | keeps[1] | keeps[2] | keeps[3];
    Pack *vector[MAX_VECTORS];
    UNROLLED
    for (int v = 0; v < MAX_VECTORS; v++)
        vector[v] = sweep->engine->vector[v];
    UNROLLED
    for (int c = 0; c < MAX_SCALARS; c++)
        row.scalar[c] = sweep->scalar[c];

    for (int64_t i = begin; i < end; i++) {
        UNROLLED
        for (int v = 0; v < MAX_VECTORS; v++)
            if (blank.reads >> v & 1)
                row.value[v] = vector[v][i];
        step(&row);
        UNROLLED
        for (int v = 0; v < MAX_VECTORS; v++)
            if (blank.writes >> v & 1 && (v != BEST || any_keeps))
                vector[v][i] = WHERE(v == BEST ? keeps : runs, row.value[v], vector[v][i]);
    }
    UNROLLED
    for (int s = 0; s < MAX_SUMS; s++)
        if (blank.summed >> s & 1)
            sums[s] = row.sum[s];
}

FOR_EACH_ISA static void run_diagonal(const ColumnSweep *sweep, int64_t begin, int64_t end) {
    const Engine *engine = sweep->engine;
    const double *inverse = engine->m->inverse_diagonal, uniform = engine->m->uniform;
    const Pack *from = engine->vector[sweep->r];
    const PackMask runs = sweep->runs;
    Pack *to = engine->vector[sweep->z];
    for (int64_t i = begin; i < end; i++)
        to[i] = WHERE(runs, (inverse ? inverse[i] : uniform) * from[i], to[i]);
}

static void run_pass(const ColumnSweep *sweep, int64_t chunk) {
    const int64_t begin = chunk * CHUNK_ROWS, end = min64(begin + CHUNK_ROWS, sweep->engine->rows);
    Pack *sums = (Pack *)sweep->engine->scratch + chunk * MAX_SUMS;
    sweep->step(sweep, begin, end, sums, NULL);
    if (sweep->z != NO_VECTOR)
        run_diagonal(sweep, begin, end);
    sweep->then(sweep, begin, end, sums, NULL);
}

static void find_touched(const ColumnSweep *sweep, Row *touched) {
    Pack unused[MAX_SUMS];
    sweep->step(sweep, 0, 0, unused, touched);
    if (sweep->z != NO_VECTOR)
        note_update(touched, sweep->z, sweep->r, sweep->r);
    sweep->then(sweep, 0, 0, unused, touched);
}

static void *create_scratch(Device *device, int64_t rows) {
    return device_alloc(device, divide_up(rows, CHUNK_ROWS) * MAX_SUMS, sizeof(Pack));
}

// Returns whether any column runs.
static bool open_gates(ColumnSweep *sweep, Gate gate, void (*before)(State *)) {
    bool any = false;
    for (int c = 0; c < WIDTH; c++) {
        State *s = &sweep->engine->state[c];
        if (gate_is_closed(s, gate))
            s->status.settled = 1;
        else
            before(s);
        const bool runs = gate == ALWAYS || !s->status.settled;
        sweep->runs[c] = runs ? -1 : 0;
        sweep->keeps[c] = runs && s->status.keep_now ? -1 : 0;
        for (int i = 0; i < MAX_SCALARS; i++)
            sweep->scalar[i][c] = s->scalar[i];
        any |= runs;
    }
    return any;
}

static void sum_chunks(const ColumnSweep *sweep, unsigned summed, int64_t chunks) {
    for (int i = 0; i < MAX_SUMS; i++) {
        Pack sum = {0};
        for (int64_t chunk = 0; chunk < chunks && summed >> i & 1; chunk++)
            sum += ((const Pack *)sweep->engine->scratch)[chunk * MAX_SUMS + i];
        for (int c = 0; c < WIDTH; c++)
            if (sweep->runs[c] && summed >> i & 1)
                sweep->engine->state[c].sum[i] = sum[c];
    }
}

static void run_sweep(Engine *engine, Gate gate, void (*before)(State *), ColumnSweep *sweep,
                      void (*after)(State *)) {
    if (!open_gates(sweep, gate, before))
        return;
    Row touched = {0};
    find_touched(sweep, &touched);
    const int64_t chunks = touched.reads | touched.writes ? divide_up(engine->rows, CHUNK_ROWS) : 0;
#pragma omp parallel for schedule(static) num_threads(                                                       \
    threads_granted(engine->rows < PARALLEL_ROWS ? 1 : engine->device->threads, 2 * WIDTH * engine->rows))
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        run_pass(sweep, chunk);
    sum_chunks(sweep, touched.summed, chunks);
    engine_profile_sweep(engine, gate, touched.reads, touched.writes, sweep->z != NO_VECTOR);
    for (int c = 0; c < WIDTH && after; c++)
        if (sweep->runs[c])
            after(&engine->state[c]);
}

#define STEP(name)                                                                                           \
    PORTABLE void name(Row *row);                                                                            \
    FOR_EACH_ISA __attribute__((unused)) static void name##_chunk(const ColumnSweep *sweep, int64_t begin,   \
                                                                  int64_t end, Pack *sums, Row *touched) {   \
        run_chunk(name, sweep, begin, end, sums, touched);                                                   \
    }                                                                                                        \
    PORTABLE void name(Row *row)

#define SUM(after) after
#define NO_SUM NULL
#define DIAGONAL_SWEEP(gate, direction, before, first, to, from, second, sum)                                \
    run_sweep(engine, gate, before, &(ColumnSweep){engine, first##_chunk, to, from, .then = second##_chunk}, \
              sum)
#define SCHEDULE(name) __attribute__((unused)) static void name(Engine *engine)
#include "solver/engines/host_words.h"
// After the words.
#include "solver/methods/all.h"

#define ITERATION_IF_WANTED(name) name##_method.resident_vectors &&id == name##_method.id ? name##_iteration:

static Schedule find_iteration(cgsolve_method id) {
    return METHODS(ITERATION_IF_WANTED) NULL;
}

const ColumnSchedules cpu_columns = {{create_scratch, .product_sums = {sum_product_dot, sum_product_dots}},
                                     find_iteration};
