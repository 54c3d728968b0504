#include "solver/driver/columns/group.h"

#include <stdlib.h>

#include "runtime/memory.h"
#include "solver/driver/columns/group_loops.h"

bool group_suits(const Workspace *workspace) {
    const Engine *engine = &workspace->engine;
    return workspace->method->resident_vectors && engine->precision == PRECISION_DOUBLE &&
           engine->kind != CGSOLVE_ENGINE_CUBLAS && engine->a->csr5 && !engine->device->ranks &&
           (!engine->m->apply || engine->m->for_columns);
}

static const ColumnSchedules *schedules_for(const Device *device) {
#ifdef CGSOLVE_CUDA
    if (device->is_gpu)
        return &fused_columns;
#endif
    (void)device;
    return &cpu_columns;
}

static bool any_runs(const ColumnGroup *group) {
    bool any = false;
    for (int slot = 0; slot < 1 << group->engine.a->width_bits; slot++)
        any |= !group->live->state[slot].status.halt;
    return any;
}

static void queue_batch(void *context) {
    ColumnGroup *group = context;
    profiler_idle(group->engine.profiler);
    for (int i = 0; i < group->batch && (group->engine.device->is_gpu || any_runs(group)); i++)
        engine_run(&group->engine, group->iteration);
}

static void build_engine(ColumnGroup *group, int width_bits) {
    const Engine *alone = &group->workspace->engine;
    Device *device = alone->device;
    const ColumnSchedules *schedules = schedules_for(device);
    Engine *engine = &group->engine;
    *engine = (Engine){device, alone->kind, &schedules->schedules, .rows = alone->rows,
                       .profiler = alone->profiler};
    group->iteration = schedules->iteration(group->workspace->method->id);
    engine->a = operator_for_columns(alone->a, width_bits);
    engine->m = alone->m->apply ? alone->m->for_columns(alone->m, engine->a) : alone->m;
    for (int v = 0; v <= group->workspace->method->last_vector; v++)
        engine->vector[v] = device_zeroed(device, engine->rows << width_bits, sizeof(double));
    engine->scratch = engine->schedules->create_scratch(device, engine->rows);
}

ColumnGroup *group_create(Workspace *workspace, int width_bits, int batch) {
    Device *device = workspace->engine.device;
    ColumnGroup *group = device_ok(device) ? host_zeroed(&device->error, 1, sizeof *group) : NULL;
    if (!group)
        return NULL;
    group->workspace = workspace;
    group->batch = batch;
    build_engine(group, width_bits);
    for (int slot = 0; slot < MOST_WIDTH; slot++)
        group->polled.state[slot] = workspace_halted_state(workspace);
    group->live = device_uploaded(device, &group->polled, 1, sizeof group->polled);
    group->engine.state = group->live ? group->live->state : NULL;
    if (device->is_gpu && device_ok(device))
        group->graph = graph_capture(device, queue_batch, group);
    if (device_ok(device))
        return group;
    group_destroy(group);
    return NULL;
}

void group_destroy(ColumnGroup *group) {
    if (!group)
        return;
    Engine *engine = &group->engine;
    graph_destroy(engine->device, group->graph);
    if (engine->m != group->workspace->engine.m)
        preconditioner_destroy(engine->m);
    operator_destroy(engine->a);
    for (int v = 0; v < MAX_VECTORS; v++)
        device_free(engine->device, engine->vector[v]);
    device_free_each(engine->device, engine->scratch, group->live);
    free(group);
}

static void move_vectors(ColumnGroup *group, int slot, void (*copy)(Device *, int64_t, SlotTransfer)) {
    Engine *engine = &group->engine;
    const unsigned lasting = group->workspace->method->resident_vectors | 1U << BEST;
    profiler_idle(engine->profiler);
    for (int v = 0; v < MAX_VECTORS; v++)
        if (lasting >> v & 1)
            copy(engine->device, engine->rows,
                 (SlotTransfer){group->workspace->engine.vector[v], engine->vector[v], engine->a->width_bits,
                                slot});
    engine_profile(&group->workspace->engine, PART_UPDATE, ALWAYS, 2 * __builtin_popcount(lasting));
}

void group_take_in(ColumnGroup *group, int slot, State state) {
    state.log = group->live->log[slot];
    state.log_mask = GROUP_BATCH - 1;
    device_upload(group->engine.device, &group->live->state[slot], &state, sizeof state);
    move_vectors(group, slot, copy_to_slot);
}

void group_hand_back(ColumnGroup *group, int slot) {
    close_gates(group->engine.device, &group->live->state[slot]);
    move_vectors(group, slot, copy_from_slot);
}

bool group_iterate(ColumnGroup *group) {
    Device *device = group->engine.device;
    if (group->graph)
        graph_launch(device, group->graph);
    else if (device_ok(device))
        queue_batch(group);
    return device_download(device, &group->polled, group->live, sizeof group->polled);
}
