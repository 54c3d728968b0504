// The batch engine's host side: the pattern, the memory of a run, and the way back of its results.
#include <stdlib.h>

#include "matrices/search.h"
#include "runtime/memory.h"
#include "solver/engines/batch/launch.h"
#include "solver/engines/batch/steps_loops.h"
#include "solver/engines/resident/partition.h"

// A thread could take any size, but beyond this a better preconditioner pays, and Ctrl-C would wait too long.
enum { CPU_MOST_ROWS = 1 << 12, CPU_MOST_ENTRIES = 1 << 16 };

// A slot's systems in a group. With fewer, waiting for the last of them would show.
enum { GPU_TURNS = 32, CPU_LEAST_TURNS = 4, CPU_TURN_ENTRIES = 1 << 17 };

enum { LINE_DOUBLES = 8 }; // slots share no cache line

// Memory that is kept from run to run, and only grows.
typedef struct {
    void *block;
    int64_t count;
} BatchBuffer;

struct BatchEngine {
    Device *device;
    BatchTiles *tiles; // on a GPU
    int64_t nnz;
    int slots;
    BatchLaunch launch; // the last one
    BatchBuffer work, logs, steps, outcomes;
    BatchBuffer fetched_outcomes, fetched_steps; // pinned
};

bool batch_may_fit(const Device *device, int64_t rows, int64_t nnz) {
    return rows <= (device->is_gpu ? RESIDENT_MOST_ROWS : CPU_MOST_ROWS) &&
           nnz <= (device->is_gpu ? RESIDENT_THREADS * RESIDENT_MOST_SIGMA : CPU_MOST_ENTRIES);
}

static int64_t in_whole_lines(int64_t doubles) {
    return divide_up(doubles, LINE_DOUBLES) * LINE_DOUBLES;
}

// The offsets, the columns and the mirrors share one array.
static void upload_pattern(BatchEngine *engine, const Csr *a) {
    const int64_t count = a->rows + 1 + 2 * a->nnz;
    int32_t *row_start = host_alloc(&engine->device->error, count, sizeof *row_start);
    if (!row_start)
        return;
    int32_t *column = row_start + a->rows + 1, *mirror = column + a->nnz;
    for (int32_t row = 0; row <= a->rows; row++)
        row_start[row] = (int32_t)a->row_start[row];
    for (int32_t row = 0; row < a->rows; row++) {
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            column[k] = a->column[k];
            mirror[k] = (int32_t)find_entry(a, a->column[k], row);
        }
    }
    BatchLaunch *launch = &engine->launch;
    launch->row_start = device_uploaded(engine->device, row_start, count, sizeof *row_start);
    if (launch->row_start) {
        launch->column = launch->row_start + a->rows + 1;
        launch->mirror = launch->column + a->nnz;
    }
    free(row_start);
}

// Returns whether it fits.
static bool take_pattern(BatchEngine *engine, const Csr *a) {
    Device *device = engine->device;
    if (device->is_gpu && !(engine->tiles = batch_tiles_create(device, a)))
        return false;
    const int64_t stride = in_whole_lines(a->rows);
    engine->nnz = a->nnz;
    engine->slots = device->is_gpu ? batch_gpu_slots(engine->tiles) : device->threads;
    engine->launch = (BatchLaunch){
        .rows = a->rows,
        .vector_stride = stride,
        .slot_stride = in_whole_lines((SLOT_METHOD + BEST + 1) * stride +
                                      (device->is_gpu ? 0 : batch_cpu_extra_work(stride, a->nnz)))};
    upload_pattern(engine, a);
    return device_ok(device);
}

BatchEngine *batch_engine_create(Device *device, const Csr *pattern) {
    if (!device_ok(device) || !batch_may_fit(device, pattern->rows, pattern->nnz))
        return NULL;
    BatchEngine *engine = host_zeroed(&device->error, 1, sizeof *engine);
    if (!engine)
        return NULL;
    engine->device = device;
    Csr a = {0};
    const bool fits = download_pattern(device, pattern, &a) && take_pattern(engine, &a);
    csr_free(&a);
    if (fits)
        return engine;
    batch_engine_destroy(engine);
    return NULL;
}

void batch_engine_destroy(BatchEngine *engine) {
    if (!engine)
        return;
    Device *device = engine->device;
    batch_tiles_destroy(device, engine->tiles);
    device_free_each(device, (void *)engine->launch.row_start, engine->work.block, engine->logs.block,
                     engine->steps.block, engine->outcomes.block);
    device_pinned_free(device, engine->fetched_outcomes.block);
    device_pinned_free(device, engine->fetched_steps.block);
    free(engine);
}

int64_t batch_engine_group(const BatchEngine *engine) {
    const int64_t cpu_turns = max64(CPU_LEAST_TURNS, CPU_TURN_ENTRIES / (engine->nnz + engine->launch.rows));
    return engine->slots * (engine->device->is_gpu ? GPU_TURNS : cpu_turns);
}

static void *reserve(Device *device, BatchBuffer *buffer, int64_t count, size_t size,
                     void *(*allocate)(Device *, int64_t, size_t)) {
    if (count > buffer->count) {
        device_free(device, buffer->block);
        buffer->block = allocate(device, count, size);
        buffer->count = buffer->block ? count : 0;
    }
    return buffer->block;
}

// Pinning is slow, so it takes more than it needs.
static void *reserve_pinned(Device *device, BatchBuffer *buffer, int64_t count, size_t size) {
    if (count > buffer->count || !buffer->block) {
        count += count / 4;
        device_pinned_free(device, buffer->block);
        buffer->block = device_pinned_alloc(device, (size_t)count * size);
        buffer->count = buffer->block ? count : 0;
    }
    return buffer->block;
}

const BatchOutcome *batch_engine_run(BatchEngine *engine, const BatchJob *job) {
    Device *device = engine->device;
    BatchLaunch *launch = &engine->launch;
    const int slots = (int)min64(engine->slots, job->count);
    launch->job = *job;
    if (job->log_room)
        launch->job.max_iterations = min64(job->max_iterations, job->log_room - 1);
    launch->work = reserve(device, &engine->work, slots * launch->slot_stride, sizeof(double), device_zeroed);
    launch->logs =
        reserve(device, &engine->logs, (int64_t)slots * job->log_room, sizeof(LogEntry), device_alloc);
    launch->steps =
        reserve(device, &engine->steps, job->count * job->log_room, sizeof(BatchStep), device_alloc);
    launch->outcomes = reserve(device, &engine->outcomes, job->count, sizeof(BatchOutcome), device_alloc);
    BatchOutcome *outcomes = reserve_pinned(device, &engine->fetched_outcomes, job->count, sizeof *outcomes);
    if (!device_ok(device))
        return NULL;
    if (device->is_gpu)
        batch_run_on_gpu(device, engine->tiles, launch, slots);
    else
        batch_run_on_cpu(launch, slots);
    device_copy(device, outcomes, launch->outcomes, (size_t)job->count * sizeof *outcomes);
    return device_wait(device) ? outcomes : NULL;
}

const BatchStep *batch_engine_steps(BatchEngine *engine) {
    Device *device = engine->device;
    const BatchJob *job = &engine->launch.job;
    const BatchOutcome *outcomes = engine->fetched_outcomes.block;
    int64_t *start = device_ok(device) ? host_zeroed(&device->error, job->count + 1, sizeof *start) : NULL;
    if (!start)
        return NULL;
    int64_t longest = 1;
    for (int64_t i = 0; i < job->count; i++) {
        start[i + 1] = start[i] + outcomes[i].iterations + 1;
        longest = max64(longest, outcomes[i].iterations + 1);
    }
    const int64_t total = start[job->count];
    BatchStep *steps = reserve_pinned(device, &engine->fetched_steps, total, sizeof *steps);
    BatchStep *packed = device_alloc(device, total, sizeof *packed);
    int64_t *uploaded = device_uploaded(device, start, job->count + 1, sizeof *start);
    pack_batch_steps(device, job->count * longest,
                     (StepPacking){engine->launch.steps, job->log_room, longest, uploaded, packed});
    device_copy(device, steps, packed, (size_t)total * sizeof *steps);
    device_free_each(device, packed, uploaded);
    free(start);
    return device_wait(device) ? steps : NULL;
}

cgsolve_progress batch_progress(const cgsolve_options *options, const BatchOutcome *outcome, int64_t system) {
    const bool measured = outcome->b_norm > 0;
    return (cgsolve_progress){.size = sizeof(cgsolve_progress),
                              .iteration = outcome->iterations,
                              .relative_residual = measured ? outcome->residual / outcome->b_norm : 0,
                              .relative_goal =
                                  fmax(options->tol, measured ? options->atol / outcome->b_norm : 0),
                              .attempt = 1,
                              .column = system};
}
