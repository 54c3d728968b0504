#include "solver/api/one_by_one.h"

#include "precond/preconditioner.h"
#include "solver/api/arguments.h"
#include "solver/api/one_by_one_loops.h"

static cgsolve_memory own_memory(const Device *device) {
    return device->is_gpu ? CGSOLVE_GPU : CGSOLVE_HOST;
}

static void *copy_hint(OneByOne *single, const char *name, const void *array, int64_t count, size_t size) {
    const cgsolve_memory memory = (cgsolve_memory)single->options.hint_memory;
    return array && device_ok(single->device)
               ? copy_callers_array(single->device, name, array, count, size, memory)
               : NULL;
}

// Only their sizes are checked here. The solver does the rest.
static void copy_hints(OneByOne *single) {
    cgsolve_options *options = &single->options;
    Error *error = &single->device->error;
    const int64_t rows = single->pattern->rows;
    const bool sized =
        check_range(error, "the option ", "nodes", options->nodes, rows) &&
        check_range(error, "the option ", "dimensions", options->dimensions, 3) &&
        check_range(error, "the option ", "near_null_count", options->near_null_count, MOST_NEAR_NULL);
    options->coordinates = copy_hint(single, "the coordinates", options->coordinates,
                                     sized ? options->nodes * options->dimensions : 0, sizeof(double));
    options->near_null = copy_hint(single, "the near-null vectors", options->near_null,
                                   sized ? rows * options->near_null_count : 0, sizeof(double));
    options->constraints = copy_hint(single, "constraints", options->constraints, rows, 1);
    options->hint_memory = own_memory(single->device);
}

void one_by_one_open(OneByOne *single, Device *device, const Csr *pattern, const cgsolve_options *options) {
    *single = (OneByOne){.device = device, .pattern = pattern, .options = *options};
    cgsolve_options *own = &single->options;
    read_callbacks(NULL, own, &single->callbacks, &device->error);
    own->preconditioner = single->callbacks.m.apply ? &single->callbacks.m : NULL;
    single->context.gpu = device->is_gpu ? device : NULL;
    own->context = &single->context;
    own->device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    own->ranks = NULL;
    copy_hints(single);
}

void one_by_one_forget(OneByOne *single) {
    if (!single->solver)
        return;
    const Error before = single->device->error; // a solver that shares the device clears it
    cgsolve_solver_destroy(single->solver);
    single->solver = NULL;
    if (before.status != STATUS_OK)
        single->device->error = before;
}

void one_by_one_close(OneByOne *single) {
    const cgsolve_options *options = &single->options;
    one_by_one_forget(single);
    device_free_each(single->device, (void *)options->coordinates, (void *)options->near_null,
                     (void *)options->constraints);
}

void start_from_guesses(Device *device, const double *x0, double *x, int64_t count) {
    take_first_guesses(device, count, (FirstGuesses){x0, x});
}

// Whether the values and the norm of b surely are.
static bool is_finite_system(const OneByOne *single, const double *values, const double *b) {
    Device *device = single->device;
    const Csr *a = single->pattern;
    int32_t any = 0, *found = device_zeroed(device, 1, sizeof *found);
    find_excess(device, a->nnz, (ExcessSearch){values, DBL_MAX, found});
    find_excess(device, a->rows, (ExcessSearch){b, DBL_MAX / sqrt(a->rows), found});
    device_download(device, &any, found, sizeof any);
    device_free(device, found);
    return !any;
}

// A solve that converges as it is cancelled doesn't tell, but the batch must stop all the same.
static int pass_progress_on(const cgsolve_progress *progress, void *data) {
    OneByOne *single = data;
    cgsolve_progress of_system = *progress;
    of_system.column = single->system;
    single->cancelled =
        single->cancelled || single->callers->monitor(&of_system, single->callers->monitor_data);
    return single->cancelled;
}

static int pass_setup_on(const char *step, double done, void *data) {
    OneByOne *single = data;
    single->cancelled =
        single->cancelled || single->callers->setup_monitor(step, done, single->callers->monitor_data);
    return single->cancelled;
}

static cgsolve_status take_values(OneByOne *single, const double *values, cgsolve_error *error) {
    const Csr *a = single->pattern;
    cgsolve_options *options = &single->options;
    take_changeable_options(options, single->callers);
    options->monitor = options->monitor ? pass_progress_on : NULL;
    options->setup_monitor = options->setup_monitor ? pass_setup_on : NULL;
    options->monitor_data = single;
    options->stream = single->device->stream;
    if (single->solver)
        return cgsolve_solver_configure(single->solver, options, error) == CGSOLVE_OK
                   ? cgsolve_solver_set_values(single->solver, values, own_memory(single->device), error)
                   : error->status;
    const cgsolve_sparse matrix = {.size = sizeof matrix,
                                   .rows = a->rows,
                                   .columns = a->rows,
                                   .nnz = a->nnz,
                                   .row = a->row_start,
                                   .column = a->column,
                                   .values = values,
                                   .row_type = CGSOLVE_INT64,
                                   .memory = own_memory(single->device)};
    return cgsolve_solver_create(&matrix, options, &single->solver, error);
}

static void note_result(const cgsolve_solver *solver, const cgsolve_result *result, BatchOutcome *outcome) {
    cgsolve_attempt last = CGSOLVE_INIT(cgsolve_attempt);
    cgsolve_solver_attempt(solver, result->attempts - 1, &last);
    outcome->reason = result->reason;
    outcome->method = last.method;
    outcome->iterations += result->iterations;
    outcome->residual = result->residual;
    outcome->b_norm = result->b_norm;
}

// Where no solver could be made, these may be at fault, and then no system would fare better.
static bool options_can_be_refused(const cgsolve_options *options) {
    return options->coordinates || options->nodes || options->near_null || options->near_null_count ||
           options->constraints || options->precond == CGSOLVE_PRECOND_SCHUR;
}

static void note_failure(OneByOne *single, SingleSystem system, const cgsolve_error *error,
                         BatchOutcome *outcome) {
    const bool refused = error->status == CGSOLVE_BAD_INPUT;
    const bool finite = !refused || is_finite_system(single, system.values, system.b);
    if (!refused || (finite && !single->solver && options_can_be_refused(&single->options)))
        fail(&single->device->error, (Status)error->status, "%s", error->message);
    else if (outcome->reason == CGSOLVE_INTERRUPTED)
        outcome->reason = finite ? CGSOLVE_BREAKDOWN : CGSOLVE_NOT_FINITE;
}

bool one_by_one_solve(OneByOne *single, const cgsolve_options *now, SingleSystem system,
                      BatchOutcome *outcome) {
    Device *device = single->device;
    if (!device_ok(device))
        return false;
    single->callers = now;
    single->system = system.index;
    single->cancelled = false;
    cgsolve_error error;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    const bool solved = take_values(single, system.values, &error) == CGSOLVE_OK &&
                        cgsolve_solve(single->solver, system.b, system.x, system.x, own_memory(device),
                                      &result, &error) == CGSOLVE_OK;
    device->error.status = STATUS_OK;
    if (solved)
        note_result(single->solver, &result, outcome);
    else
        note_failure(single, system, &error, outcome);
    if (!solved || result.reason != CGSOLVE_CONVERGED) // what it has learnt would mislead the next
        one_by_one_forget(single);
    return single->cancelled;
}
