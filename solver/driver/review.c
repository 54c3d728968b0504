// Gathers what the automatic choice needs to know of a running attempt, and asks for its verdict.
#include "solver/auto/forecast.h"
#include "solver/driver/review_loops.h"
#include "solver/driver/solver.h"

// An attempt of so many iterations can afford a full inspection of new values.
enum { INSPECT_AFTER = 256 };

// Where no x fits b, a residual within so many times the least possible is as good as a method can promise.
static const double NEAR_LEAST_RESIDUAL = 10;

SolveContext context_of(const Solver *solver) {
    const HeldPreconditioner *held = solver->parked.built ? &solver->parked : &solver->m;
    const bool factored =
        held->built && held->plan.precond == CGSOLVE_PRECOND_ILU && held->plan.ilu_effort != COUNT_FILL_ONLY;
    const Device *device = solver->device;
    return (SolveContext){.options = &solver->options,
                          .facts = &solver->working_facts,
                          .rows = solver->facts.rows,
                          .nnz = solver->facts.nnz,
                          .attempts = solver->attempts,
                          .attempt_count = solver->attempt_count,
                          .factored = factored ? &held->plan : NULL,
                          .factorisation = factored ? &held->factorisation : NULL,
                          .factorisation_allowance = solver->factorisation_allowance,
                          .hardware = {device->is_gpu, solver->peak_bandwidth, solver->fits_resident,
                                       rank_count(device->ranks) - 1},
                          .matrix_free = solver->a && !solver->a->entries,
                          .has_near_null = solver->hints.coordinates || solver->hints.near_null,
                          .has_constraints = solver->hints.constraints != NULL,
                          .lacks_rotations = solver->m.built && solver->m.built->lacks_rotations,
                          .experience = solver->experience,
                          .columns_to_come = solver->columns_to_come,
                          .fresh_per_digit = solver->m.wear.fresh_per_digit,
                          .net_source = solver->net_source};
}

// The log is idle between batches, and lends its room.
static Complex sum_of_b(Solver *solver) {
    enum { SUMS = MAX_BATCH };
    const int64_t rows = solver->a->rows;
    Complex parts[SUMS], sum = 0;
    _Static_assert(sizeof parts <= sizeof solver->live->log, "the log has room");
    double *on_device = (double *)solver->live->log;
    sum_parts(solver->device, SUMS,
              (PartSums){solver->outer.vector[OUTER_B], rows, divide_up(rows, SUMS), solver->a->precision,
                         on_device});
    if (!device_download(solver->device, parts, on_device, sizeof parts))
        return 0;
    for (int i = 0; i < SUMS; i++)
        sum += parts[i];
    const double real = ranks_total(solver->device->ranks, &solver->device->error, real_part(sum));
    return complex_of(real, ranks_total(solver->device->ranks, &solver->device->error, imaginary_part(sum)));
}

// Where the columns sum to zero, so does Ax, and b - Ax keeps the sum of b.
static void find_net_source(Solver *solver) {
    const double rows = (double)solver->facts.rows;
    if (!solver->facts.nearly_symmetric || solver->facts.zero_sum_rows < solver->facts.rows)
        return;
    const Complex sum = sum_of_b(solver);
    const double least = magnitude_of(sum) / sqrt(rows);
    const double rounding = sqrt(rows) * DBL_EPSILON * solver->seen.norm.b;
    if (least > fmax(residual_goal(&solver->seen), rounding))
        solver->net_source = (NetSource){sum / rows, least};
}

bool gather_evidence(Solver *solver) {
    if (!solver->evidence_gathered && solver_refresh_facts(solver))
        find_net_source(solver);
    solver->evidence_gathered = true;
    return device_ok(solver->device);
}

void measure_attempt(Solver *solver, Attempt *attempt, int64_t first) {
    const double goal =
        fmax(residual_goal(&solver->seen), NEAR_LEAST_RESIDUAL * solver->net_source.least_residual);
    attempt->iterations = solver->seen.status.iteration - first;
    attempt->pace =
        goal > 0 && first + attempt->iterations < solver->history.count
            ? measure_pace(&attempt->plan, solver->history.residual + first, attempt->iterations, goal)
            : UNKNOWN_PACE;
}

static Review review_now(Solver *solver, int64_t first) {
    measure_attempt(solver, &solver->attempts[solver->attempt_count - 1], first);
    const SolveContext context = context_of(solver);
    return residual_goal(&solver->seen) > 0 ? review_attempt(&context) : (Review){.verdict = VERDICT_GO_ON};
}

Verdict review_running_attempt(Solver *solver, int64_t first, bool *cancelled) {
    Review review = review_now(solver, first);
    const bool matters = review.verdict != VERDICT_GO_ON || solver->seen.status.iteration >= INSPECT_AFTER;
    if (matters && !solver->evidence_gathered) {
        if (!gather_evidence(solver) ||
            (solver->workspace->method->needs_symmetry && !solver->facts.nearly_symmetric))
            return VERDICT_HOPELESS;
        review = review_now(solver, first);
    }
    if (review.verdict != VERDICT_COUNT_FILL)
        return review.verdict;
    profiler_idle(solver->outer.profiler);
    *cancelled |= !solver_count_fill(solver, review.plan);
    profiler_start(solver->outer.profiler, false);
    return *cancelled ? VERDICT_GO_ON : review_now(solver, first).verdict;
}
