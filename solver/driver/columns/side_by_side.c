// The columns of a small system, each solved whole by a block or a thread of the batch engine. What comes
// back is recorded as a solve of one attempt. Columns that fail there go on waiting.
#include "runtime/clock.h"
#include "solver/driver/attempt.h"
#include "solver/driver/columns/queue.h"
#include "solver/driver/validate_loops.h"

// The most iterations that a column gets here, and the steps that one launch may log.
enum { LONGEST_TRIAL = 20000, MOST_STEPS = 1 << 22 };

typedef struct {
    Solver *solver;
    ColumnQueue *queue;
    int64_t first; // column
    BatchJob job;
    double seconds; // each column's share of the launch
} Launch;

// The engine neither settles rows nor refuses empty ones, and can't be watched.
bool suits_side_by_side(const Solver *solver) {
    const Workspace *workspace = solver->workspace;
    const Engine *engine = &workspace->engine;
    const cgsolve_options *options = &solver->options;
    return (solver->device->is_gpu ? workspace->resident != NULL
                                   : workspace->method->resident_vectors && !engine->m->apply) &&
           engine->precision == PRECISION_DOUBLE && engine->a->entries &&
           options->resident == CGSOLVE_RESIDENT_AUTO && !solver->facts.boundary_rows &&
           !solver->facts.empty_rows && !options->true_every && !options->profile &&
           batch_may_fit(solver->device, solver->a->rows, solver->a->nnz);
}

static void copy_in(Device *device, double *to, const double *from, int64_t count, bool on_host) {
    (on_host ? device_upload : device_copy)(device, to, from, (size_t)count * sizeof *to);
}

// An ordinary solve names the entry.
static bool is_all_finite(Solver *solver, const double *entries, int64_t count) {
    int64_t first = count, *on_device = (int64_t *)solver->live->log;
    device_upload(solver->device, on_device, &first, sizeof first);
    find_bad_entry(solver->device, count, (BadEntrySearch){entries, NULL, NULL, on_device, false});
    return device_download(solver->device, &first, on_device, sizeof first) && first == count;
}

static bool is_final(const Solver *solver, const BatchOutcome *outcome) {
    return outcome->reason == CGSOLVE_CONVERGED || (outcome->reason == CGSOLVE_MAX_ITERATIONS &&
                                                    outcome->iterations == solver->options.max_iterations);
}

// In runs, since the other columns' x may still be their b or their x0.
static void give_final_x(const Launch *launch, const BatchOutcome *outcomes) {
    const cgsolve_columns *columns = launch->queue->given;
    Device *device = launch->solver->device;
    const int64_t rows = launch->solver->a->rows;
    for (int64_t begin = 0, end; begin < launch->job.count; begin = end + 1) {
        for (end = begin; end < launch->job.count && is_final(launch->solver, &outcomes[end]);)
            end++;
        double *to = columns->x + (launch->first + begin) * rows;
        const size_t bytes = (size_t)((end - begin) * rows) * sizeof *to;
        if (columns->memory == CGSOLVE_HOST)
            device_download(device, to, launch->job.x + begin * rows, bytes);
        else
            device_copy(device, to, launch->job.x + begin * rows, bytes);
    }
    device_wait(device);
}

static void record_steps(Solver *solver, const BatchStep *steps, int64_t iterations, double seconds) {
    History *history = &solver->history;
    if (!history_reserve(history, iterations + 1, &solver->device->error))
        return;
    const double pace = seconds / (double)max64(iterations, 1);
    for (int64_t i = 0; i <= iterations; i++) {
        history_append(history, steps[i].residual, steps[i].alpha, steps[i].beta, pace * (double)i, 1);
        history->true_residual[i] = steps[i].true_residual;
        history->restarted[i] = i > 0 && i < iterations && !isnan(steps[i].true_residual);
    }
}

// For the review of the rows' scales.
static void load_residual(const Launch *launch, int64_t i) {
    Solver *solver = launch->solver;
    void **vector = solver->outer.vector;
    const int64_t offset = i * solver->a->rows;
    device_copy(solver->device, vector[OUTER_B], launch->job.b + offset, vector_size(solver));
    operator_residual(solver->a, (Residual){vector[OUTER_B], launch->job.x + offset, .r = vector[Q]});
}

static void record_solve(const Launch *launch, int64_t i, const BatchOutcome *outcome,
                         const BatchStep *steps) {
    Solver *solver = launch->solver;
    solver->column = launch->first + i;
    solver_prepare_attempts(solver, NULL);
    solver->seen = (State){.status.iteration = outcome->iterations,
                           .stop = {.tol = launch->job.tol, .atol = launch->job.atol},
                           .norm = {.b = outcome->b_norm, .residual = outcome->residual},
                           .uniform = solver->m.built->uniform,
                           .operator_scale = 1};
    solver->best_norm = outcome->residual;
    solver->evidence_gathered = true; // it would be of another b
    record_steps(solver, steps, outcome->iterations, launch->seconds);
    if (device_ok(solver->device)) // the x returned may be an earlier iterate
        solver->history.true_residual[outcome->iterations] = outcome->residual;
    Attempt *attempt = attempt_add(solver, (int)launch->job.count);
    attempt->engine = solver->device->is_gpu ? CGSOLVE_ENGINE_RESIDENT : CGSOLVE_ENGINE_CPU;
    attempt->reason = outcome->reason;
    attempt->restarts = outcome->restarts;
    attempt->lanczos_steps = outcome->iterations;
    attempt->relative_residual = over_b(solver, outcome->residual);
    attempt->solve_seconds = launch->seconds;
    measure_attempt(solver, attempt, 0);
    if (rows_differ_widely(&solver->facts))
        load_residual(launch, i);
    solver_close_solve(solver);
}

static bool cancels_after_launch(const Launch *launch, const BatchOutcome *last) {
    Solver *solver = launch->solver;
    const cgsolve_progress progress =
        batch_progress(&solver->options, last, launch->first + launch->job.count - 1);
    solver->call_cancelled |=
        solver->options.monitor && solver->options.monitor(&progress, solver->options.monitor_data);
    return solver->call_cancelled;
}

// Returns whether another launch may follow.
static bool run_launch(Launch *launch, double *room, double start) {
    Solver *solver = launch->solver;
    const cgsolve_columns *columns = launch->queue->given;
    BatchJob *job = &launch->job;
    const int64_t length = job->count * solver->a->rows, offset = launch->first * solver->a->rows;
    job->b = room;
    job->x = room + length;
    job->x0 = columns->x0 ? job->x : NULL;
    copy_in(solver->device, room, columns->b + offset, length, columns->memory == CGSOLVE_HOST);
    if (job->x0)
        copy_in(solver->device, job->x, columns->x0 + offset, length, columns->memory == CGSOLVE_HOST);
    if (job->x0 && !is_all_finite(solver, job->x0, length))
        return false;
    const BatchOutcome *outcomes = batch_engine_run(solver->side_by_side, job);
    const BatchStep *steps = outcomes ? batch_engine_steps(solver->side_by_side) : NULL;
    if (!steps)
        return false;
    launch->seconds = (clock_seconds() - start) / (double)job->count;
    give_final_x(launch, outcomes);
    for (int64_t i = 0; i < job->count && device_ok(solver->device); steps += outcomes[i++].iterations + 1) {
        if (!is_final(solver, &outcomes[i])) {
            launch->queue->column[launch->first + i].seconds += launch->seconds;
            continue;
        }
        queue_take(launch->queue, launch->first + i);
        record_solve(launch, i, &outcomes[i], steps);
        report_column(solver, columns);
    }
    return device_ok(solver->device) && !cancels_after_launch(launch, &outcomes[job->count - 1]);
}

static BatchJob job_for(const Solver *solver, const double *values) {
    const cgsolve_options *options = &solver->options;
    const int64_t limit =
        min64(options->max_iterations < 0 ? batch_trial_iterations(solver->a->rows) : options->max_iterations,
              LONGEST_TRIAL);
    return (BatchJob){.values = values,
                      .method = solver->plan.method,
                      .inverse_diagonal = solver->m.built->inverse_diagonal,
                      .uniform = solver->m.built->uniform,
                      .tol = options->tol,
                      .atol = options->atol,
                      .max_iterations = limit,
                      .log_room = (int32_t)limit + 2};
}

static void run_launches(Launch *launch, double start) {
    Solver *solver = launch->solver;
    const int64_t end = launch->queue->given->count;
    const int64_t most =
        min64(min64(batch_engine_group(solver->side_by_side), MOST_STEPS / launch->job.log_room),
              end - launch->first);
    double *room = device_alloc(solver->device, 2 * most * solver->a->rows, sizeof *room);
    for (bool goes_on = room != NULL; goes_on && launch->first < end; launch->first += most) {
        launch->job.count = min64(most, end - launch->first);
        goes_on = run_launch(launch, room, start);
        start = clock_seconds();
    }
    device_free(solver->device, room);
}

// Without room for a first launch, the columns go on waiting.
void solve_side_by_side(Solver *solver, ColumnQueue *queue) {
    Device *device = solver->device;
    const double start = clock_seconds();
    const int64_t waiting = queue->waiting;
    Csr a;
    if (operator_export_csr(solver->a, &a) && !solver->side_by_side)
        solver->side_by_side = batch_engine_create(device, &a);
    Launch launch = {solver, queue, queue->given->count - waiting, .job = job_for(solver, a.value)};
    if (solver->side_by_side)
        run_launches(&launch, start);
    csr_device_free(device, &a);
    if (device->error.status == STATUS_NO_MEMORY && queue->waiting == waiting)
        device->error.status = STATUS_OK;
}
