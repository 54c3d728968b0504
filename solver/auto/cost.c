#include "solver/auto/cost.h"

#include "solver/auto/calibration.h"

// The products in one iteration, each with an application of M, and the vectors that it moves with Jacobi.
typedef struct {
    double products, vectors;
} Traffic;

static const Traffic CG_TRAFFIC = {1, 12};

static Traffic traffic_of(const Plan *plan) {
    switch (plan->method) {
    case CGSOLVE_METHOD_BICGSTAB:
        return (Traffic){2, 24};
    case CGSOLVE_METHOD_MINRES:
        return (Traffic){1, 17};
    case CGSOLVE_METHOD_FGMRES:
    case CGSOLVE_METHOD_GMRES: // the basis is half full on average, and is read twice
        return (Traffic){1, 8 + plan->restart};
    default:
        return CG_TRAFFIC;
    }
}

static const Timings *timings_of(const SolveContext *context) {
    return context->hardware.is_gpu ? &GPU_TIMINGS : &CPU_TIMINGS;
}

// Of one rank.
static int64_t share_of(const SolveContext *context, int64_t count) {
    return divide_up(count, context->hardware.other_ranks + 1);
}

static double exchange_seconds(const SolveContext *context) {
    return context->hardware.other_ranks ? timings_of(context)->exchange : 0;
}

static double moving_seconds(const SolveContext *context, Traffic traffic, cgsolve_precision precision) {
    const Hardware *hardware = &context->hardware;
    const double peak = hardware->peak_bandwidth > 0 ? hardware->peak_bandwidth : GPU_PEAK_IF_UNKNOWN;
    const double bandwidth = hardware->is_gpu ? GPU_SHARE_OF_PEAK * peak : CPU_BANDWIDTH;
    const double value = context->facts->is_complex              ? sizeof(Complex)
                         : precision == CGSOLVE_PRECISION_DOUBLE ? sizeof(double)
                                                                 : sizeof(float);
    const double entry =
        (hardware->is_gpu ? GPU_BYTES_PER_ENTRY : CPU_BYTES_PER_ENTRY) - sizeof(double) + value;
    return (traffic.products * entry * (double)context->nnz +
            traffic.vectors * value * (double)context->rows) /
           (bandwidth * (hardware->other_ranks + 1));
}

// With a diagonal M.
static double method_seconds(const SolveContext *context, const Plan *plan) {
    const Traffic traffic = traffic_of(plan);
    const bool may_be_resident = plan->method == CGSOLVE_METHOD_CG || plan->method == CGSOLVE_METHOD_BICGSTAB;
    if (context->hardware.resident && may_be_resident && !is_strong(plan->precond))
        return traffic.products * (RESIDENT_LATENCY + RESIDENT_PER_ENTRY * (double)context->nnz);
    const Timings *timings = timings_of(context);
    return traffic.products * (timings->latency + EXCHANGES_IN_AN_ITERATION * exchange_seconds(context)) +
           (plan->restart ? timings->gmres_latency : 0) + moving_seconds(context, traffic, plan->precision);
}

// Here an iteration is one application of M.
static Cost precond_cost(const SolveContext *context, const Plan *plan, FactorisationCost factors) {
    if (!is_strong(plan->precond))
        return (Cost){0, 0};
    if (plan->precond == CGSOLVE_PRECOND_ILU)
        return (Cost){factors.setup_seconds, factors.apply_seconds};
    const Timings *t = timings_of(context);
    const double sweep = moving_seconds(context, CG_TRAFFIC, plan->precision);
    const double scale = plan->precond == CGSOLVE_PRECOND_AMG ? 1 : SCHUR_OVER_MULTIGRID;
    return (Cost){scale * (t->setup_latency + t->setup_sweeps * sweep +
                           EXCHANGES_IN_A_SETUP * exchange_seconds(context)),
                  scale * (t->cycle_latency + (t->cycle_sweeps - 1) * sweep +
                           EXCHANGES_IN_A_CYCLE * exchange_seconds(context))};
}

Cost plan_cost(const SolveContext *context, const Plan *plan, FactorisationCost factors) {
    const Cost m = precond_cost(context, plan, factors);
    return (Cost){timings_of(context)->new_attempt + m.setup,
                  method_seconds(context, plan) + traffic_of(plan).products * m.iteration};
}

Cost attempt_cost(const SolveContext *context, const Attempt *attempt) {
    return plan_cost(context, &attempt->plan, attempt->factors);
}

// Each product's dots take a sweep of their own.
static Traffic traffic_of_group(const SolveContext *context, Traffic one, int width, int node_size) {
    const double gathered = (double)context->nnz / (double)context->rows / node_size / CACHE_OVER_MEMORY;
    const double reading = context->hardware.is_gpu && node_size > 1 ? GROUP_BLOCK_READING : 1;
    return (Traffic){reading * one.products, width * (one.vectors + one.products * (1 + gathered))};
}

double group_iteration_seconds(const SolveContext *context, const Plan *plan, int width, int node_size) {
    const Timings *t = timings_of(context);
    const Traffic traffic = traffic_of(plan);
    const double sweep =
        moving_seconds(context, traffic_of_group(context, CG_TRAFFIC, width, node_size), plan->precision);
    const double cycle =
        is_strong(plan->precond) ? GROUP_LATENCY * t->cycle_latency + (t->cycle_sweeps - 1) * sweep : 0;
    return traffic.products * (GROUP_LATENCY * t->latency + cycle) +
           moving_seconds(context, traffic_of_group(context, traffic, width, node_size), plan->precision);
}

double lone_iteration_seconds(const SolveContext *context, const Plan *plan, double matrix_bytes) {
    SolveContext as_held = *context;
    if (context->hardware.is_gpu)
        as_held.nnz = min64(context->nnz, (int64_t)(matrix_bytes / GPU_BYTES_PER_ENTRY));
    return plan_cost(&as_held, plan, (FactorisationCost){0}).iteration;
}

double grouping_seconds(const SolveContext *context, int64_t columns) {
    return timings_of(context)->new_attempt + (double)columns * review_seconds(context);
}

double jacobi_seconds(const SolveContext *context) {
    return method_seconds(context, &(Plan){.method = CGSOLVE_METHOD_CG, .precond = CGSOLVE_PRECOND_JACOBI});
}

double review_seconds(const SolveContext *context) {
    return timings_of(context)->review;
}

FactorisationCost incomplete_factors_cost(const SolveContext *context, int effort) {
    const Device device = {.is_gpu = context->hardware.is_gpu,
                           .gpu.peak_bandwidth = context->hardware.peak_bandwidth};
    const FactorisationCost least =
        factorisation_guess(&device, share_of(context, context->rows), share_of(context, context->nnz),
                            context->facts->is_complex);
    return (FactorisationCost){CPU_TIMINGS.setup_latency + least.setup_seconds * pow(EFFORT_SETUP, effort),
                               least.apply_seconds * pow(EFFORT_APPLY, effort)};
}

double counting_seconds(const SolveContext *context) {
    return factorisation_counting_seconds(share_of(context, context->rows), share_of(context, context->nnz));
}

Hardware typical_hardware(bool is_gpu, double peak_bandwidth, int64_t nnz) {
    return (Hardware){is_gpu, peak_bandwidth, .resident = is_gpu && (double)nnz <= RESIDENT_MOST_ENTRIES};
}
