#include "solver/engines/engine.h"

const Schedules *engine_schedules(cgsolve_engine kind, Precision precision) {
    const bool single = precision == PRECISION_SINGLE;
#ifdef CGSOLVE_CUDA
    if (kind != CGSOLVE_ENGINE_CPU)
        return kind == CGSOLVE_ENGINE_CUBLAS ? &cublas_either : single ? &fused_single : &fused_double;
#endif
    (void)kind;
    return single ? &cpu_single : &cpu_double;
}

const Method *method_of(cgsolve_method id) {
    return cpu_double.method(id);
}

void engine_run(Engine *engine, Schedule schedule) {
    if (schedule && device_ok(engine->device))
        schedule(engine);
}

const int *engine_gate_flag(const Engine *engine, Gate gate) {
    if (gate == ALWAYS)
        return NULL;
    return gate == WHILE_RUNNING ? &engine->state->status.halt : &engine->state->status.settled;
}

// The sweep that sets `halt` did run, so `settled` tells which sweeps were skipped.
void engine_profile(Engine *engine, Part part, Gate gate, int vectors) {
    const double bytes = (double)vectors * (double)engine->rows * (double)precision_bytes(engine->precision);
    profiler_record(engine->profiler, part, bytes,
                    engine_gate_flag(engine, gate == ALWAYS ? ALWAYS : UNTIL_SETTLED));
}

void engine_profile_sweep(Engine *engine, Gate gate, unsigned reads, unsigned writes, bool with_diagonal) {
    if (!engine->profiler || !(reads | writes))
        return;
    const int vectors = __builtin_popcount(reads) + __builtin_popcount(writes & ~(1U << BEST)) +
                        (with_diagonal && engine->m->inverse_diagonal);
    engine_profile(engine, writes ? PART_UPDATE : PART_DOT, gate, vectors);
}

// The sums go with the product where the operator can take them, and otherwise in a sweep of their own.
void engine_product(Engine *engine, VectorId y, VectorId x, VectorId with, ProductDots dots) {
    const bool offers_sums = with != NO_VECTOR && engine->kind != CGSOLVE_ENGINE_CUBLAS;
    const Product product = {.alpha = 1,
                             .x = engine->vector[x],
                             .y = engine->vector[y],
                             .dot_with = offers_sums ? engine->vector[with] : NULL,
                             .sums = offers_sums ? engine->state->sum : NULL,
                             .skip = engine_gate_flag(engine, WHILE_RUNNING)};
    const bool summed = operator_multiply(engine->a, &product);
    profiler_record(engine->profiler, PART_SPMV,
                    operator_product_bytes(engine->a, summed && with != x ? 2 : 1), product.skip);
    if (summed || with == NO_VECTOR)
        return;
    Engine summing = *engine;
    summing.vector[Q] = engine->vector[y];
    summing.vector[R] = engine->vector[with];
    engine_run(&summing, engine->schedules->product_sums[dots]);
}

void engine_apply_preconditioner(Engine *engine, Gate gate, VectorId z, VectorId r) {
    const int *skip = engine_gate_flag(engine, gate);
    if (!device_ok(engine->device) || (engine->kind == CGSOLVE_ENGINE_CPU && skip && *skip))
        return;
    engine->m->apply(engine->m, engine->vector[r], engine->vector[z], skip);
    profiler_record(engine->profiler, PART_PRECOND, engine->m->bytes_moved, skip);
}
