// A batch on the CPU: a slot is one thread, which runs the CPU engine's own schedules by itself.
#include <omp.h>
#include <string.h>

#include "runtime/threads.h"
#include "solver/engines/engine.h"

// The course takes only the words of one row and the outer scalar functions from these, and no schedule.
typedef double Pack, Coefficient;
typedef double PackSum;
#define PACK_FMA(a, x, y) ((a) * (x) + (y))
#define PACK_MULTIPLY(a, x) ((a) * (x))
#define PACK_WIDEN(x) (x)
#define ROW_FUNCTION PORTABLE
#include "solver/engines/row.h"
#define STEP(name) PORTABLE void name(Row *row)
#define SCHEDULE(name) PORTABLE void name(void)
#define SWEEP(...) (void)0

#define SLOT_FUNCTION static inline
#define FOR_EACH_SHARED(i, count) for (int i = 0; i < (count); i++)
#include "solver/engines/batch/course.h"

// After the method's vectors come the engine's partial sums, for which one more has room, and the values.
enum { SLOT_SUMS = SLOT_METHOD + MAX_VECTORS, SLOT_VALUES };

int64_t batch_cpu_extra_work(int64_t vector_stride, int64_t nnz) {
    return (SLOT_VALUES - SLOT_METHOD - BEST - 1) * vector_stride + nnz;
}

SLOT_FUNCTION bool leads_slot(void) {
    return true;
}

SLOT_FUNCTION void slot_barrier(void) {}

SLOT_FUNCTION void slot_sums(double sum[MAX_SUMS]) {
    (void)sum;
}

SLOT_FUNCTION double slot_largest(double value) {
    return value;
}

SLOT_FUNCTION bool slot_any(bool holds) {
    return holds;
}

SLOT_FUNCTION void load_operator(const BatchSystem *system, double scale) {
    double *scaled = slot_vector(system, SLOT_VALUES);
    FOR_EACH_SHARED (k, system->launch->row_start[system->launch->rows])
        scaled[k] = scale * system->value[k];
}

// CSR5 shares entries out evenly, which a lone thread has no need of, and its tiles would cost a conversion.
typedef struct {
    Operator base;
    const BatchSystem *system;
} SlotOperator;

// The schedules ask only for y = A x, with its sums.
static void multiply_rows(Operator *a, const Product *product) {
    if (product->skip && *product->skip)
        return;
    const BatchSystem *system = ((const SlotOperator *)a)->system;
    const int32_t *column = system->launch->column;
    const double *value = slot_vector(system, SLOT_VALUES), *x = product->x, *with = product->dot_with;
    double *y = product->y, dot_sum = 0, square_sum = 0;
    FOR_EACH_OWN_ROW (i) {
        double sum = 0;
        FOR_EACH_ENTRY (k, i)
            sum += value[k] * x[column[k]];
        y[i] = sum;
        dot_sum += with[i] * sum;
        square_sum += sum * sum;
    }
    product->sums[PRODUCT_DOT] = dot_sum;
    product->sums[PRODUCT_SQUARE] = square_sum;
}

SLOT_FUNCTION void iterate_from_start(const BatchSystem *system, cgsolve_method id, bool anew, State *s) {
    const int32_t rows = system->launch->rows;
    Device alone = {.threads = 1};
    SlotOperator a = {{.device = &alone, .rows = rows, .columns = rows, .apply = multiply_rows}, system};
    Preconditioner m = {.device = &alone, .inverse_diagonal = slot_vector(system, SLOT_INVERSE)};
    Engine engine = {.device = &alone,
                     .kind = CGSOLVE_ENGINE_CPU,
                     .schedules = engine_schedules(CGSOLVE_ENGINE_CPU, PRECISION_DOUBLE),
                     .rows = rows,
                     .state = s,
                     .scratch = slot_vector(system, SLOT_SUMS),
                     .a = &a.base,
                     .m = &m};
    for (VectorId v = 0; v < MAX_VECTORS; v++) { // nothing of the last system may linger, even past the end
        const int64_t kept = v == R ? rows : 0;
        engine.vector[v] = method_vector(system, v);
        memset(method_vector(system, v) + kept, 0,
               (size_t)(system->launch->vector_stride - kept) * sizeof(double));
    }
    s->log = system->log;
    s->log_mask = -1;
    const Method *method = method_of(id);
    engine_run(&engine, anew && method->start_anew ? method->start_anew : method->start);
    while (!s->status.halt)
        engine_run(&engine, method->iteration);
}

static int64_t usual_work(const BatchLaunch *launch) {
    enum { PASSES = 100 }; // over a system's entries
    return PASSES * launch->job.count * launch->row_start[launch->rows];
}

void batch_run_on_cpu(const BatchLaunch *launch, int slots) {
#pragma omp parallel for schedule(dynamic) num_threads(threads_granted(slots, usual_work(launch)))
    for (int64_t i = 0; i < launch->job.count; i++)
        solve_in_slot(launch, NULL, omp_get_thread_num(), i);
}
