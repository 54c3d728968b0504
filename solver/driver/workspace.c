#include "solver/driver/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "matrices/halo.h"
#include "runtime/memory.h"

static int restart_of(const Engine *engine) {
    return engine->basis ? engine->basis->hessenberg.restart : 0;
}

static bool borrows(const Workspace *workspace, int vector) {
    return vector == Q && workspace->engine.precision != PRECISION_SINGLE;
}

static bool is_capturable(const Engine *engine) {
    return engine->m->capturable && !engine->a->calls_back;
}

// A batch moves a few milliseconds' worth of bytes. It is short where iterations past the end still cost.
static int batch_size(const Workspace *workspace) {
    const Engine *engine = &workspace->engine;
    if (workspace->resident)
        return MAX_BATCH;
    const double vector = (double)engine->rows * (double)precision_bytes(engine->precision);
    const double bytes =
        engine->a->bytes_read + engine->m->bytes_moved + (10 + 2 * restart_of(engine)) * vector;
    if (!engine->device->is_gpu && engine->a->calls_back) // whose cost is unknown
        return 1;
    if (!engine->device->is_gpu)
        return (int)max64(1, min64(MAX_BATCH, (int64_t)(3e7 / fmax(bytes, 1))));
    const int most = !is_capturable(engine)                    ? 1
                     : !collectives_are_queued(engine->device) ? 4
                     : engine->m->apply                        ? 4
                     : engine->kind == CGSOLVE_ENGINE_CUBLAS   ? 16
                                                               : 32;
    const int64_t short_solve =
        max64(2, (engine->a->halo ? halo_global_count(engine->a->halo) : engine->rows) /
                     8); // a tiny system needs fewer iterations than rows
    return (int)max64(1, min64(min64(most, short_solve), (int64_t)(6e9 / fmax(bytes, 1))));
}

static void queue_iterations(Workspace *workspace, int64_t count) {
    Engine *engine = &workspace->engine;
    Device *device = engine->device;
    profiler_idle(engine->profiler);
    ranks_set_steady(device->ranks, &device->error, true);
    for (int64_t i = 0; i < count; i++) {
        if (engine->kind == CGSOLVE_ENGINE_CPU && engine->state->status.halt)
            break;
        engine_run(engine, workspace->method->iteration);
        if (engine->basis && engine->basis->column + 1 < restart_of(engine))
            engine->basis->column++;
    }
    ranks_set_steady(device->ranks, &device->error, false);
}

// cuBLAS takes the size of GMRES's basis from the host, so those calls differ from one iteration to the next.
static bool wants_graph(const Workspace *workspace) {
    const Engine *engine = &workspace->engine;
    return engine->device->is_gpu && !workspace->resident && is_capturable(engine) &&
           collectives_are_queued(engine->device) &&
           !(engine->basis && engine->kind == CGSOLVE_ENGINE_CUBLAS);
}

static void queue_whole_batch(void *context) {
    Workspace *workspace = context;
    queue_iterations(workspace, workspace->batch);
}

State workspace_halted_state(const Workspace *workspace) {
    const Engine *engine = &workspace->engine;
    return (State){.status = {.halt = HALT_PAUSE, .settled = 1},
                   .precision = engine->precision,
                   .unconjugated = engine->unconjugated,
                   .uniform = engine->m->uniform,
                   .operator_scale = 1,
                   .hessenberg = engine->basis ? engine->basis->hessenberg : (Hessenberg){0}};
}

void close_gates(Device *device, State *state) {
    const IterationStatus halted = {.halt = HALT_PAUSE, .settled = 1};
    device_upload(device, &state->status, &halted, offsetof(IterationStatus, near_null));
}

// Makes the GPU load the method's kernels before an attempt's clock runs. A capture does so for its
// iteration.
static void run_halted(Workspace *workspace) {
    const Method *method = workspace->method;
    const State halted = workspace_halted_state(workspace);
    Engine unprofiled = workspace->engine;
    unprofiled.profiler = NULL;
    device_upload(unprofiled.device, unprofiled.state, &halted, sizeof halted);
    engine_run(&unprofiled, unprofiled.schedules->clear_correction);
    engine_run(&unprofiled, method->start);
    if (unprofiled.precision == PRECISION_SINGLE) {
        engine_run(&unprofiled, method->in_single.clear);
        engine_run(&unprofiled, method->in_single.resume);
    }
    if (workspace->resident)
        resident_iterate(workspace->resident, &unprofiled, 1);
    else if (!wants_graph(workspace))
        engine_run(&unprofiled, method->iteration);
}

static void capture(Workspace *workspace) {
    Engine *engine = &workspace->engine;
    Device *device = engine->device;
    graph_destroy(device, workspace->graph);
    // One halted iteration first: libraries may load and allocate on first use, which can't be captured.
    close_gates(device, engine->state);
    Engine unprofiled = *engine;
    unprofiled.profiler = NULL;
    engine_run(&unprofiled, workspace->method->iteration);
    workspace->graph = device_agree(device) ? graph_capture(device, queue_whole_batch, workspace) : NULL;
    if (ranks_any(device->ranks, &device->error, !workspace->graph)) { // ranks must queue alike
        graph_destroy(device, workspace->graph);
        workspace->graph = NULL;
    }
    workspace->graph_revision = engine->a->revision + engine->m->revision;
}

void workspace_refresh(Workspace *workspace) {
    const Engine *engine = &workspace->engine;
    const bool stale =
        !workspace->graph || workspace->graph_revision != engine->a->revision + engine->m->revision;
    if (wants_graph(workspace) && ranks_any(engine->device->ranks, &engine->device->error, stale))
        capture(workspace);
}

static void allocate_vectors(Workspace *workspace, const Engine *outer, int restart) {
    Engine *engine = &workspace->engine;
    const int extra = engine->precision == PRECISION_SINGLE ? workspace->method->in_single.extra_vectors : 0;
    for (int v = 0; v <= workspace->method->last_vector + extra; v++)
        engine->vector[v] = borrows(workspace, v) ? outer->vector[Q]
                                                  : device_zeroed(engine->device, padded_rows(engine->rows),
                                                                  precision_bytes(engine->precision));
    if (restart)
        engine->basis = basis_create(engine->device, engine->precision, engine->rows, restart,
                                     workspace->method->flexible);
}

Workspace *workspace_create(const Plan *plan, const Engine *outer, Operator *a, Preconditioner *m,
                            bool may_be_resident) {
    Device *device = outer->device;
    Workspace *workspace = device_ok(device) ? host_zeroed(&device->error, 1, sizeof *workspace) : NULL;
    if (!workspace)
        return NULL;
    Engine *engine = &workspace->engine;
    *engine = *outer;
    memset(engine->vector, 0, sizeof engine->vector);
    engine->precision = a->precision;
    engine->schedules = engine_schedules(outer->kind, a->precision);
    engine->a = a;
    engine->m = m;
    workspace->method = engine->schedules->method(plan->method);
    engine->unconjugated = is_unconjugated(workspace->method);
    allocate_vectors(workspace, outer, plan->restart);
    if (device_ok(device)) {
        if (may_be_resident && !device->ranks && !a->calls_back && outer->kind == CGSOLVE_ENGINE_FUSED)
            workspace->resident = resident_create(engine, workspace->method);
        workspace->batch = (int)ranks_least(device->ranks, &device->error, batch_size(workspace));
        for (workspace->log_size = 1; workspace->log_size < workspace->batch;)
            workspace->log_size *= 2;
        if (device->is_gpu)
            run_halted(workspace);
        workspace_refresh(workspace);
    }
    device_wait(device);
    if (device_agree(device))
        return workspace;
    workspace_destroy(workspace);
    return NULL;
}

void workspace_destroy(Workspace *workspace) {
    if (!workspace)
        return;
    Engine *engine = &workspace->engine;
    graph_destroy(engine->device, workspace->graph);
    resident_destroy(workspace->resident);
    basis_destroy(engine->device, engine->basis);
    for (int v = 0; v < MAX_VECTORS; v++)
        if (!borrows(workspace, v))
            device_free(engine->device, engine->vector[v]);
    free(workspace);
}

void workspace_iterate(Workspace *workspace, int64_t wanted) {
    if (!device_agree(workspace->engine.device))
        return;
    if (workspace->resident)
        resident_iterate(workspace->resident, &workspace->engine, workspace->batch);
    else if (workspace->graph && 4 * wanted >= workspace->batch)
        graph_launch(workspace->engine.device, workspace->graph);
    else
        queue_iterations(workspace, min64(wanted, workspace->batch));
}
