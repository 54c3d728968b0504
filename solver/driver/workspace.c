#include "solver/driver/workspace.h"

#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/memory.h"

static const Method METHODS[] = {
    [CGSOLVE_METHOD_CG] = {SHAPE_DEFINITE, CG_VECTORS, RUN_cg_start, RUN_cg_start, RUN_cg_resume,
                           RUN_cg_iteration, RUN_nothing, RUN_cg_clear_path},
    [CGSOLVE_METHOD_BICGSTAB] = {SHAPE_ANY, BICGSTAB_VECTORS, RUN_bicgstab_start, RUN_bicgstab_start_anew,
                                 RUN_bicgstab_resume, RUN_bicgstab_iteration, RUN_nothing, RUN_nothing},
    [CGSOLVE_METHOD_GMRES] = {SHAPE_ANY, GMRES_VECTORS, RUN_gmres_start, RUN_gmres_start, RUN_nothing,
                              RUN_gmres_iteration, RUN_gmres_finish, RUN_nothing},
    [CGSOLVE_METHOD_MINRES] = {SHAPE_POSITIVE, MINRES_VECTORS, RUN_minres_start, RUN_minres_start,
                               RUN_nothing, RUN_minres_iteration, RUN_nothing, RUN_nothing},
};

static Preconditioner *(*const PRECONDITIONERS[])(const PreconditionerSetup *) = {
    [CGSOLVE_PRECOND_JACOBI] = jacobi_create,
    [CGSOLVE_PRECOND_NONE] = identity_create,
    [CGSOLVE_PRECOND_BLOCK_JACOBI] = block_jacobi_create,
    [CGSOLVE_PRECOND_ILU] = ilu_create,
    [CGSOLVE_PRECOND_AMG] = amg_create,
};

static bool borrows(const Stage *stage, int vector) {
    return vector == Q && stage->engine.precision == PRECISION_DOUBLE;
}

// A batch moves a few milliseconds' worth of bytes. It is short where iterations past the end still cost.
static int batch_size(const Stage *stage) {
    const Engine *engine = &stage->engine;
    if (stage->resident)
        return MAX_BATCH;
    const double vector = (double)engine->rows * (double)precision_bytes(engine->precision);
    const double bytes =
        engine->a->bytes_read + engine->m->bytes_moved + (10 + 2 * stage->plan.restart) * vector;
    if (!engine->device->is_gpu)
        return (int)max64(1, min64(MAX_BATCH, (int64_t)(3e7 / bytes)));
    const int most = !engine->m->capturable          ? 1
                     : engine->m->apply              ? 4
                     : engine->kind == ENGINE_CUBLAS ? 16
                                                     : 32;
    const int64_t short_solve = max64(2, engine->rows / 8); // a tiny system needs fewer iterations than rows
    return (int)max64(1, min64(min64(most, short_solve), (int64_t)(6e9 / bytes)));
}

static void queue_iterations(Stage *stage, int64_t count) {
    Engine *engine = &stage->engine;
    meter_wait(engine->meter);
    for (int64_t i = 0; i < count; i++) {
        if (engine->kind == ENGINE_CPU && engine->state->k.halt)
            break;
        engine_run(engine, stage->method->iteration);
        if (engine->basis && engine->basis->column + 1 < stage->plan.restart)
            engine->basis->column++;
    }
}

// cuBLAS takes the size of GMRES's basis from the host, so those calls differ from one iteration to the next.
static bool wants_graph(const Stage *stage) {
    const Engine *engine = &stage->engine;
    return engine->device->is_gpu && !stage->resident && engine->m->capturable &&
           !(engine->basis && engine->kind == ENGINE_CUBLAS);
}

static void queue_whole_batch(void *context) {
    Stage *stage = context;
    queue_iterations(stage, stage->batch);
}

static void capture(Stage *stage) {
    Engine *engine = &stage->engine;
    Device *device = engine->device;
    graph_destroy(device, stage->graph);
    // One halted iteration first: libraries may load and allocate on first use, which can't be captured.
    const int halted[] = {HALT_PAUSE, 1};
    device_upload(device, &engine->state->k.halt, halted, sizeof halted);
    Engine unmetered = *engine;
    unmetered.meter = NULL;
    engine_run(&unmetered, stage->method->iteration);
    stage->graph = graph_capture(device, queue_whole_batch, stage);
    stage->graph_revision = engine->a->revision;
}

void stage_refresh(Stage *stage) {
    if (wants_graph(stage) && (!stage->graph || stage->graph_revision != stage->engine.a->revision))
        capture(stage);
}

static void allocate_vectors(Stage *stage, const Engine *outer) {
    Engine *engine = &stage->engine;
    const bool has_path = stage->method->clear_path && engine->precision == PRECISION_SINGLE;
    for (int v = 0; v < stage->method->vectors + has_path; v++)
        engine->vector[v] = borrows(stage, v) ? outer->vector[Q]
                                              : device_zeroed(engine->device, padded_rows(engine->rows),
                                                              precision_bytes(engine->precision));
    if (stage->plan.restart)
        engine->basis = basis_create(engine->device, engine->precision, engine->rows, stage->plan.restart);
}

Stage *stage_create(const Plan *plan, const Engine *outer, PreconditionerSetup setup, bool may_be_resident) {
    Device *device = outer->device;
    Stage *stage = device_ok(device) ? host_zeroed(&device->error, 1, sizeof *stage) : NULL;
    if (!stage)
        return NULL;
    stage->plan = *plan;
    stage->method = &METHODS[plan->method];
    stage->engine = (Engine){.device = device,
                             .kind = outer->kind,
                             .precision = setup.a->precision,
                             .rows = outer->rows,
                             .state = outer->state,
                             .scratch = outer->scratch,
                             .a = setup.a,
                             .meter = outer->meter};
    setup.shape = stage->method->shape;
    setup.effort = plan->ilu_effort;
    device_wait(device);
    const double start = clock_seconds();
    stage->engine.m = device_ok(device) ? PRECONDITIONERS[plan->precond](&setup) : NULL;
    device_wait(device);
    stage->setup_seconds = clock_seconds() - start;

    allocate_vectors(stage, outer);
    if (device_ok(device) && stage->engine.m) {
        if (may_be_resident && outer->kind == ENGINE_FUSED)
            stage->resident = resident_create(&stage->engine, stage->method->iteration);
        stage->batch = batch_size(stage);
        for (stage->log_size = 1; stage->log_size < stage->batch;)
            stage->log_size *= 2;
        stage_refresh(stage);
    }
    if (device_wait(device))
        return stage;
    stage_destroy(stage);
    return NULL;
}

void stage_destroy(Stage *stage) {
    if (!stage)
        return;
    Engine *engine = &stage->engine;
    graph_destroy(engine->device, stage->graph);
    resident_destroy(stage->resident);
    basis_destroy(engine->device, engine->basis);
    for (int v = 0; v < MAX_VECTORS; v++)
        if (!borrows(stage, v))
            device_free(engine->device, engine->vector[v]);
    preconditioner_destroy(engine->m);
    free(stage);
}

void stage_iterate(Stage *stage, int64_t wanted) {
    if (stage->resident)
        resident_iterate(stage->resident, &stage->engine, stage->batch);
    else if (stage->graph && 4 * wanted >= stage->batch)
        graph_launch(stage->engine.device, stage->graph);
    else
        queue_iterations(stage, min64(wanted, stage->batch));
}

cgsolve_engine stage_engine(const Stage *stage) {
    if (stage->resident)
        return CGSOLVE_ENGINE_RESIDENT;
    if (stage->engine.kind == ENGINE_CPU)
        return CGSOLVE_ENGINE_CPU;
    return stage->engine.kind == ENGINE_FUSED ? CGSOLVE_ENGINE_FUSED : CGSOLVE_ENGINE_CUBLAS;
}
