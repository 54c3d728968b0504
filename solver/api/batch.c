// The cgsolve_batch calls: systems go in groups through the batch engine, and one by one where that won't do.
#include <math.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "solver/api/arguments.h"
#include "solver/api/import.h"
#include "solver/api/one_by_one.h"
#include "solver/auto/context.h"

// A group's copies take at most so many bytes, and such a share of the device's memory.
enum { GROUP_BYTES = 1 << 30, GROUPS_IN_MEMORY = 16 };

struct cgsolve_batch {
    Device *device;
    cgsolve_options options;
    Import *import;
    Csr pattern;
    BatchEngine *engine; // NULL where the pattern or the options don't suit it
    OneByOne single;
};

// One call of cgsolve_batch_solve.
typedef struct {
    cgsolve_batch *batch;
    cgsolve_systems systems;
    bool cancelled;
    int64_t iterations; // of all systems so far
} BatchCall;

// Some systems' arrays, on the device.
typedef struct {
    int64_t first;
    BatchJob job;
    double *copies; // of b and x, where the device can't reach the caller's
} BatchGroup;

static bool options_suit_engine(const cgsolve_options *options) {
    const cgsolve_method method = options->method;
    const cgsolve_precond precond = options->precond;
    return (method == CGSOLVE_METHOD_AUTO || method == CGSOLVE_METHOD_CG ||
            method == CGSOLVE_METHOD_BICGSTAB) &&
           (precond == CGSOLVE_PRECOND_AUTO || precond == CGSOLVE_PRECOND_JACOBI ||
            precond == CGSOLVE_PRECOND_NONE) &&
           options->precision == CGSOLVE_PRECISION_DOUBLE && options->blas == CGSOLVE_BLAS_FUSED &&
           options->spmv == CGSOLVE_SPMV_CSR5 && options->resident == CGSOLVE_RESIDENT_AUTO;
}

static void build(cgsolve_batch *batch, const cgsolve_sparse *pattern) {
    Device *device = batch->device;
    Csr *a = &batch->pattern;
    batch->import = import_pattern(device, pattern, a);
    device_free(device, a->value);
    a->value = NULL;
    if (a->rows != a->columns)
        fail(&device->error, STATUS_BAD_INPUT, "the pattern is %d x %d, but a system needs a square one",
             a->rows, a->columns);
    else if (a->rows == 0)
        fail(&device->error, STATUS_BAD_INPUT, "the pattern is empty: it has no rows");
    if (batch->options.complex_vectors || a->is_complex)
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "a batch doesn't take complex values yet; give each system to a solver, with "
             "cgsolve_solver_set_values()");
    one_by_one_open(&batch->single, device, a, &batch->options);
    if (options_suit_engine(&batch->options))
        batch->engine = batch_engine_create(device, a);
    device_wait(device);
}

cgsolve_status cgsolve_batch_create(const cgsolve_sparse *pattern, const cgsolve_options *options,
                                    cgsolve_batch **batch, cgsolve_error *error) {
    if (!batch)
        return refuse_null("batch", error);
    *batch = NULL;
    Error failure = {0};
    cgsolve_options full;
    cgsolve_batch *made = read_options(options, &full, &failure) && refuse_ranks(&full, "a batch", &failure)
                              ? host_zeroed(&failure, 1, sizeof *made)
                              : NULL;
    if (!made || !(made->device = open_device(&full, NULL, &failure))) {
        free(made);
        return report_error(&failure, error);
    }
    made->options = full;
    if (full.method == CGSOLVE_METHOD_COCG) // which is CG for a real matrix
        made->options.method = CGSOLVE_METHOD_CG;
    const bool from_gpu = (pattern && pattern->size >= sizeof *pattern && pattern->memory == CGSOLVE_GPU) ||
                          full.hint_memory == CGSOLVE_GPU;
    device_enter(made->device, from_gpu, full.stream);
    build(made, pattern);
    device_leave(made->device);
    const cgsolve_status status = report_error(&made->device->error, error);
    if (status == CGSOLVE_OK)
        *batch = made;
    else
        cgsolve_batch_destroy(made);
    return status;
}

void cgsolve_batch_destroy(cgsolve_batch *batch) {
    if (!batch)
        return;
    Device *device = batch->device;
    device_enter(device, false, NULL);
    one_by_one_close(&batch->single);
    batch_engine_destroy(batch->engine);
    csr_device_free(device, &batch->pattern);
    import_destroy(batch->import);
    device_leave(device);
    close_device(device, &batch->options);
    free(batch);
}

cgsolve_status cgsolve_batch_configure(cgsolve_batch *batch, const cgsolve_options *options,
                                       cgsolve_error *error) {
    if (!batch)
        return refuse_null("batch", error);
    Error failure = {0};
    cgsolve_options given;
    if (read_options(options, &given, &failure))
        take_changeable_options(&batch->options, &given);
    return report_error(&failure, error);
}

static bool overlap(const double *first, const double *second, int64_t count) {
    const uintptr_t one = (uintptr_t)first, other = (uintptr_t)second;
    return (one < other ? other - one : one - other) < (uintptr_t)count * sizeof(double);
}

static bool check_systems(cgsolve_batch *batch, const cgsolve_systems *systems) {
    Device *device = batch->device;
    Error *error = &device->error;
    const GivenValues given = import_given_values(batch->import);
    const int64_t rows = batch->pattern.rows, count = systems->count;
    if (!check_range(error, "the systems' ", "count", count, INT64_MAX / 64 / max64(rows, given.count)) ||
        !check_range(error, "the systems' ", "memory", systems->memory, CGSOLVE_GPU))
        return false;
    const cgsolve_memory memory = (cgsolve_memory)systems->memory;
    const int64_t length = count * rows;
    return check_array(device, "the values array", systems->values, count * given.count, given.item_bytes,
                       memory) &&
           check_array(device, "b", systems->b, length, sizeof(double), memory) &&
           check_array(device, "x", systems->x, length, sizeof(double), memory) &&
           check_array(device, "x0", systems->x0, systems->x0 ? length : 0, sizeof(double), memory) &&
           check_array(device, "the reason array", systems->reason, count, sizeof *systems->reason,
                       CGSOLVE_HOST) &&
           check_array(device, "the method array", systems->method, systems->method ? count : 0,
                       sizeof *systems->method, CGSOLVE_HOST) &&
           check_array(device, "the iterations array", systems->iterations, systems->iterations ? count : 0,
                       sizeof(int64_t), CGSOLVE_HOST) &&
           check_array(device, "the residual array", systems->residual, systems->residual ? count : 0,
                       sizeof(double), CGSOLVE_HOST) &&
           check_array(device, "the b_norm array", systems->b_norm, systems->b_norm ? count : 0,
                       sizeof(double), CGSOLVE_HOST) &&
           (!overlap(systems->x, systems->b, length) ||
            fail(error, STATUS_BAD_ARGUMENT, "x overlaps b, which a batch reads until the end")) &&
           (!systems->x0 || systems->x0 == systems->x || !overlap(systems->x, systems->x0, length) ||
            fail(error, STATUS_BAD_ARGUMENT, "x0 overlaps x, but isn't x itself"));
}

// Whether an ordinary solver might do more than the engine did.
static bool has_more_to_try(const cgsolve_options *options) {
    return (options->method == CGSOLVE_METHOD_AUTO || options->precond == CGSOLVE_PRECOND_AUTO) &&
           (options->tol > 0 || options->atol > 0);
}

static int64_t engine_limit(const cgsolve_options *options, int64_t rows) {
    const int64_t limit =
        options->max_iterations >= 0 ? options->max_iterations : default_iteration_limit(rows);
    return has_more_to_try(options) ? min64(limit, batch_trial_iterations(rows)) : limit;
}

static int64_t group_size(const cgsolve_batch *batch) {
    const GivenValues given = import_given_values(batch->import);
    const int64_t each = given.count * (int64_t)given.item_bytes +
                         (batch->pattern.nnz + 2 * (int64_t)batch->pattern.rows) * (int64_t)sizeof(double);
    const int64_t room = min64(GROUP_BYTES, (int64_t)(device_memory_limit(batch->device) / GROUPS_IN_MEMORY));
    return batch->engine ? max64(1, min64(batch_engine_group(batch->engine), room / each)) : 1;
}

static BatchGroup stage_group(const BatchCall *call, int64_t first, int64_t count) {
    const cgsolve_batch *batch = call->batch;
    const cgsolve_systems *systems = &call->systems;
    const cgsolve_options *options = &batch->options;
    Device *device = batch->device;
    const GivenValues given = import_given_values(batch->import);
    const int64_t rows = batch->pattern.rows, length = count * rows;
    const char *values =
        given.count ? (const char *)systems->values + (size_t)(first * given.count) * given.item_bytes : NULL;
    BatchGroup group = {
        .first = first,
        .job = {.count = count,
                .values = import_batch_values(batch->import, values, count, (cgsolve_memory)systems->memory),
                .value_stride = batch->pattern.nnz,
                .b = systems->b + first * rows,
                .x0 = systems->x0 ? systems->x0 + first * rows : NULL,
                .x = systems->x + first * rows,
                .method = options->method,
                .jacobi = options->precond != CGSOLVE_PRECOND_NONE,
                .tol = options->tol,
                .atol = options->atol,
                .max_iterations = engine_limit(options, rows)}};
    BatchJob *job = &group.job;
    if (!device->is_gpu || systems->memory == CGSOLVE_GPU ||
        !(group.copies = device_alloc(device, 2 * length, sizeof(double))))
        return group;
    job->x = group.copies + length;
    device_upload(device, group.copies, job->b, (size_t)length * sizeof(double));
    job->b = group.copies;
    if (job->x0) {
        device_upload(device, job->x, job->x0, (size_t)length * sizeof(double));
        job->x0 = job->x;
    }
    return group;
}

static bool deserves_solver(const cgsolve_options *options, const BatchOutcome *outcome) {
    const bool has_iterations = options->max_iterations < 0 || outcome->iterations < options->max_iterations;
    return outcome->needs_settling ||
           (outcome->reason != CGSOLVE_CONVERGED && has_more_to_try(options) && has_iterations &&
            !isnan(outcome->residual) && !outcome->at_rounding_level);
}

static void solve_alone(BatchCall *call, const BatchGroup *group, int64_t i, BatchOutcome *outcome) {
    const BatchJob *job = &group->job;
    cgsolve_batch *batch = call->batch;
    const int64_t rows = batch->pattern.rows;
    cgsolve_options now = batch->options;
    if (now.max_iterations >= 0)
        now.max_iterations -= outcome->iterations;
    const SingleSystem system = {group->first + i, job->values ? job->values + i * job->value_stride : NULL,
                                 job->b + i * rows, job->x + i * rows};
    if (call->cancelled)
        outcome->reason = CGSOLVE_INTERRUPTED;
    else
        call->cancelled = one_by_one_solve(&batch->single, &now, system, outcome);
}

static void report_outcome(const cgsolve_systems *systems, int64_t i, const BatchOutcome *outcome) {
    systems->reason[i] = outcome->reason;
    if (systems->method)
        systems->method[i] = outcome->method;
    if (systems->iterations)
        systems->iterations[i] = outcome->iterations;
    if (systems->residual)
        systems->residual[i] = outcome->residual;
    if (systems->b_norm)
        systems->b_norm[i] = outcome->b_norm;
}

// It describes the last system that was solved.
static bool monitor_cancels(const BatchCall *call, int64_t system, const BatchOutcome *outcome) {
    const cgsolve_options *options = &call->batch->options;
    cgsolve_progress progress = batch_progress(options, outcome, system);
    progress.iteration = call->iterations;
    return options->monitor && options->monitor(&progress, options->monitor_data);
}

// `launched` has the engine's outcomes, or is NULL where it hasn't run.
static void finish_group(BatchCall *call, const BatchGroup *group, const BatchOutcome *launched) {
    const cgsolve_batch *batch = call->batch;
    Device *device = batch->device;
    const BatchJob *job = &group->job;
    const int64_t rows = batch->pattern.rows, end = group->first + job->count;
    const BatchOutcome unsolved = {
        .reason = CGSOLVE_INTERRUPTED, .method = job->method, .residual = NAN, .b_norm = NAN};
    if (!launched)
        start_from_guesses(device, job->x0, job->x, job->count * rows);
    for (int64_t i = 0; i < job->count && device_ok(device); i++) {
        BatchOutcome outcome = launched ? launched[i] : unsolved;
        if (!launched || deserves_solver(&batch->options, &outcome))
            solve_alone(call, group, i, &outcome);
        report_outcome(&call->systems, group->first + i, &outcome);
        call->iterations += outcome.iterations;
    }
    if (group->copies)
        device_download(device, call->systems.x + group->first * rows, job->x,
                        (size_t)(job->count * rows) * sizeof(double));
    if (launched && end < call->systems.count && !call->cancelled && device_ok(device))
        call->cancelled = monitor_cancels(call, end - 1, &launched[job->count - 1]);
}

// Others may hold most of the device's memory, so a group that finds no room is halved.
static void solve_in_groups(BatchCall *call) {
    cgsolve_batch *batch = call->batch;
    Device *device = batch->device;
    int64_t most = group_size(batch);
    for (int64_t first = 0; first < call->systems.count && device_ok(device);) {
        const int64_t count = min64(most, call->systems.count - first);
        const BatchGroup group = stage_group(call, first, count);
        const bool launches = batch->engine && !batch->options.monitor_x && !call->cancelled;
        const BatchOutcome *launched = launches ? batch_engine_run(batch->engine, &group.job) : NULL;
        if (device->error.status == STATUS_NO_MEMORY && count > 1) {
            device->error.status = STATUS_OK;
            most = count / 2;
        } else {
            finish_group(call, &group, launched);
            first += count;
        }
        device_free(device, group.copies);
        import_release_values(batch->import);
    }
    one_by_one_forget(&batch->single); // so that the same call gives the same bits again
    device_wait(device);
}

cgsolve_status cgsolve_batch_solve(cgsolve_batch *batch, const cgsolve_systems *systems,
                                   cgsolve_error *error) {
    if (!batch || !systems)
        return refuse_null(batch ? "systems" : "batch", error);
    Error failure = {0};
    BatchCall call = {.batch = batch};
    const size_t first_size = offsetof(cgsolve_systems, b_norm) + sizeof systems->b_norm;
    if (!read_sized(&call.systems, sizeof call.systems, systems, first_size, "cgsolve_systems", &failure))
        return report_error(&failure, error);
    Device *device = batch->device;
    device_enter(device, call.systems.memory == CGSOLVE_GPU, batch->options.stream);
    if (check_systems(batch, &call.systems))
        solve_in_groups(&call);
    device_leave(device);
    return report_error(&device->error, error);
}
