#include "solver/engines/engine.h"

#include "runtime/ranks/collectives.h"

const Schedules *engine_schedules(cgsolve_engine kind, Precision precision) {
    static const Schedules *const by_precision[][PRECISION_COMPLEX + 1] = {
        [CGSOLVE_ENGINE_CPU] = {&cpu_double, &cpu_single, &cpu_complex},
#ifdef CGSOLVE_CUDA
        [CGSOLVE_ENGINE_FUSED] = {&fused_double, &fused_single, &fused_complex},
        [CGSOLVE_ENGINE_CUBLAS] = {&cublas_real, &cublas_real, &cublas_complex},
#endif
    };
    return by_precision[kind][precision];
}

const Method *method_of(cgsolve_method id) {
    return cpu_double.method(id);
}

void engine_run(Engine *engine, Schedule schedule) {
    if (schedule && device_ok(engine->device))
        schedule(engine);
}

const int *engine_gate_flag(const Engine *engine, Gate gate) {
    if (gate == ALWAYS || engine->a->width_bits)
        return NULL;
    return gate == WHILE_RUNNING ? &engine->state->status.halt : &engine->state->status.settled;
}

// The sweep that sets `halt` did run, so `settled` tells which sweeps were skipped.
void engine_profile(Engine *engine, Part part, Gate gate, int vectors) {
    const double bytes = (double)vectors * (double)(engine->rows << engine->a->width_bits) *
                         (double)precision_bytes(engine->precision);
    profiler_record(engine->profiler, part, bytes,
                    engine_gate_flag(engine, gate == ALWAYS ? ALWAYS : UNTIL_SETTLED));
}

void engine_profile_sweep(Engine *engine, Gate gate, unsigned reads, unsigned writes, bool with_diagonal) {
    if (!engine->profiler || !(reads | writes))
        return;
    const int vectors = __builtin_popcount(reads) + __builtin_popcount(writes & ~(1U << BEST)) +
                        (with_diagonal && engine->m->inverse_diagonal && !engine->a->width_bits);
    engine_profile(engine, writes ? PART_UPDATE : PART_DOT, gate, vectors);
}

void engine_sum_over_ranks(Engine *engine, Gate gate, void *values, int count, Precision precision) {
    if (!engine->device->ranks || count == 0)
        return;
    device_sum_over_ranks(engine->device, values, count, precision);
    engine_profile(engine, PART_ALLREDUCE, gate, 0);
}

static void share_sums_from(Engine *engine, Gate gate, int first, int count) {
    const int64_t parts = precision_parts(engine->precision);
    engine_sum_over_ranks(engine, gate, engine->state->sum + first * parts, count,
                          full_precision(engine->precision));
}

void engine_share_sums(Engine *engine, Gate gate) {
    const unsigned sums = engine->unshared_sums;
    engine->unshared_sums = 0;
    if (sums) {
        const int first = __builtin_ctz(sums), end = 32 - __builtin_clz(sums);
        share_sums_from(engine, gate, first, end - first);
    }
}

typedef struct {
    ProductClock base;
    const Engine *engine;
    int halo_parts; // so far
} ProductProfile;

// The halo's two parts count as one call, and so do the product's.
static void profile_product_part(ProductClock *clock, bool of_halo) {
    ProductProfile *profile = (ProductProfile *)clock;
    const Engine *engine = profile->engine;
    const Operator *a = engine->a;
    const bool ends_call = of_halo && profile->halo_parts++ > 0;
    const double received = (double)(a->columns - a->rows) * (double)precision_bytes(a->precision);
    profiler_add(engine->profiler, &(Sample){.part = of_halo ? PART_HALO : PART_SPMV,
                                             .bytes = ends_call ? received : 0,
                                             .skipped = engine_gate_flag(engine, WHILE_RUNNING),
                                             .goes_on = !ends_call});
}

// The sums go with the product where the operator can take them, and otherwise in a sweep of their own.
void engine_product(Engine *engine, VectorId y, VectorId x, VectorId with, ProductDots dots) {
    const bool offers_sums = with != NO_VECTOR && engine->kind != CGSOLVE_ENGINE_CUBLAS;
    ProductProfile profile = {{profile_product_part}, engine, 0};
    const Product product = {.alpha = 1,
                             .x = engine->vector[x],
                             .y = engine->vector[y],
                             .dot_with = offers_sums ? engine->vector[with] : NULL,
                             .sums = offers_sums ? engine->state->sum : NULL,
                             .skip = engine_gate_flag(engine, WHILE_RUNNING),
                             .dot_only = dots == DOT_ONLY,
                             .unconjugated = dots == DOT_ONLY && engine->unconjugated,
                             .clock = engine->profiler ? &profile.base : NULL};
    const bool summed = operator_multiply(engine->a, &product);
    profiler_record(engine->profiler, PART_SPMV,
                    operator_product_bytes(engine->a, summed && with != x ? 2 : 1), product.skip);
    if (summed)
        share_sums_from(engine, WHILE_RUNNING, PRODUCT_DOT, dots == DOT_ONLY ? 1 : 2);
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
