// The true residual, b - Ax in double, on which alone success rests.
#include <float.h>

#include "solver/solver.h"
#include "solver/verify_loops.h"

static void queue_product(Solver *solver, const Product *product) {
    operator_multiply(solver->a, product);
    meter_book(solver->outer.meter, PART_SPMV, solver->a->bytes_read + 3.0 * (double)vector_size(solver),
               NULL);
}

static void multiply_trial(Solver *solver, double alpha, double beta) {
    Engine *outer = &solver->outer;
    const Product product = {.alpha = alpha,
                             .beta = beta,
                             .x = outer->vector[OUTER_TRIAL],
                             .z = outer->vector[OUTER_B],
                             .y = outer->vector[Q]};
    queue_product(solver, &product);
}

static void queue_residual(Solver *solver) {
    Engine *outer = &solver->outer;
    if (solver->plain.rows) {
        compensated_residual(solver->device, outer->rows,
                             (CompensatedResidual){solver->plain, outer->vector[OUTER_B],
                                                   outer->vector[OUTER_TRIAL], outer->vector[Q]});
        meter_book(outer->meter, PART_SPMV, 12.0 * (double)solver->plain.nnz, NULL);
    } else {
        multiply_trial(solver, -1, 1);
    }
    engine_run(outer, RUN_outer_measure);
}

static void queue_trial(Solver *solver, int correction) {
    Engine outer = solver->outer;
    Stage *stage = solver->stage;
    const bool single_x = stage->plan.precision == CGSOLVE_PRECISION_SINGLE;
    if (correction == D) {
        if (stage->engine.basis)
            stage->engine.basis->column = solver->seen.k.column;
        engine_run(&stage->engine, stage->method->finish);
    }
    if (correction == NO_CORRECTION) {
        if (single_x) // or the residual of a guess would be that of another x than is returned
            round_to_single(solver->device, outer.rows, (InPlace){outer.vector[OUTER_X]});
        outer.vector[D] = outer.vector[OUTER_X]; // UNSCALE is 0 until an attempt has begun
    } else if (stage->engine.precision == PRECISION_DOUBLE) {
        outer.vector[D] = stage->engine.vector[correction];
    } else {
        outer.vector[D] = outer.vector[Q];
        change_precision(solver->device, outer.rows,
                         (PrecisionChange){outer.vector[Q], PRECISION_DOUBLE,
                                           stage->engine.vector[correction], PRECISION_SINGLE});
    }
    engine_run(&outer, RUN_outer_form_trial);
    if (single_x && correction != NO_CORRECTION)
        round_to_single(solver->device, outer.rows, (InPlace){outer.vector[OUTER_TRIAL]});
}

void queue_check(Solver *solver, int correction) {
    meter_wait(solver->outer.meter);
    queue_trial(solver, correction);
    queue_residual(solver);
    solver->trial_staged = solver->staging && solver->x_wanted_on_host && correction != NO_CORRECTION;
    if (solver->trial_staged) {
        solver->x_staged = false;
        device_copy(solver->device, solver->staging + solver->outer.rows, solver->outer.vector[OUTER_TRIAL],
                    vector_size(solver));
    }
}

// Of what a product left in Q. The residual that was last seen stays.
static double norm_of_product(Solver *solver) {
    const State before = solver->seen;
    engine_run(&solver->outer, RUN_outer_measure);
    fetch_state(solver);
    const double norm = solver->seen.true_norm;
    solver->seen = before;
    return norm;
}

// With random signs on x, few rows cancel, so |Ax| shows the size of the terms that a residual sums. It can
// miss huge terms that are confined to a handful of rows.
static double size_of_terms(Solver *solver) {
    const InPlace trial = {solver->outer.vector[OUTER_TRIAL]};
    meter_wait(solver->outer.meter);
    scramble_signs(solver->device, solver->outer.rows, trial);
    multiply_trial(solver, 1, 0);
    scramble_signs(solver->device, solver->outer.rows, trial);
    return norm_of_product(solver);
}

bool best_is_at_rounding_level(Solver *solver) {
    void **vector = solver->outer.vector, *trial = vector[OUTER_TRIAL];
    vector[OUTER_TRIAL] = vector[OUTER_X];
    const double terms = size_of_terms(solver);
    vector[OUTER_TRIAL] = trial;
    const bool single = solver->stage->plan.precision == CGSOLVE_PRECISION_SINGLE;
    return solver->best_norm <= 4 * (single ? FLT_EPSILON : DBL_EPSILON) * terms;
}

// In a symmetric, dominant matrix no column outweighs its diagonal entry, so |Dx| bounds the terms. What
// they add up to within a row beyond that is a flow, which the sum of |b| bounds. That spares a graph with a
// few heavy rows the second copy. Any other matrix gets infinity.
static double bound_from_diagonal(Solver *solver) {
    const CsrFacts *facts = &solver->facts;
    if (solver->facts_stale || !facts->symmetric || facts->dominant_rows < solver->outer.rows ||
        !solver->a->fuses)
        return INFINITY;
    void *x = solver->outer.vector[OUTER_TRIAL], *diagonal = solver->outer.vector[Q];
    meter_wait(solver->outer.meter);
    operator_diagonal(solver->a, diagonal);
    queue_product(solver, &(Product){.beta = 1, .x = x, .z = diagonal, .y = diagonal, .scale = x});
    return 2 * norm_of_product(solver) + sqrt((double)solver->outer.rows) * solver->seen.b_norm;
}

// Where the copy doesn't fit, an x that only seems doubtful must not be lost.
static void settle_for_estimate(Solver *solver, double harmless) {
    Error *error = &solver->device->error;
    if (error->status != STATUS_NO_MEMORY)
        return;
    const Error shortage = *error;
    error->status = STATUS_OK;
    if (size_of_terms(solver) <= harmless)
        add_warning(&solver->warnings, "the rounding error of the residual could only be estimated: %s",
                    shortage.message);
    else if (device_ok(solver->device))
        *error = shortage;
}

void confirm_residual(Solver *solver) {
    const double harmless = residual_goal(&solver->seen) / 8 / DBL_EPSILON;
    const CsrFacts *facts = &solver->facts;
    const double most_terms = (double)max64(facts->longest_row, facts->longest_column);
    const double bound = facts->largest_magnitude * solver->seen.x_norm * sqrt(most_terms);
    if (solver->plain.rows || bound <= harmless || bound_from_diagonal(solver) <= harmless)
        return;
    if (!operator_export_csr(solver->a, &solver->plain)) {
        settle_for_estimate(solver, harmless);
        return;
    }
    meter_wait(solver->outer.meter);
    queue_residual(solver);
    fetch_state(solver);
}

void queue_reload(Solver *solver, Schedule schedule) {
    Engine outer = solver->outer;
    const Engine *inner = &solver->stage->engine;
    const bool narrows = inner->precision == PRECISION_SINGLE;
    outer.vector[R] = narrows ? outer.vector[Q] : inner->vector[R];
    engine_run(&outer, schedule);
    if (narrows)
        change_precision(
            solver->device, outer.rows,
            (PrecisionChange){inner->vector[R], PRECISION_SINGLE, outer.vector[Q], PRECISION_DOUBLE});
}
