// The true residual, b - Ax in double, on which alone success rests.
#include "solver/driver/solver.h"
#include "solver/driver/true_residual_loops.h"

static void profile_product(Solver *solver) {
    profiler_record(solver->outer.profiler, PART_SPMV, operator_product_bytes(solver->a, 2), NULL);
}

static void multiply_trial(Solver *solver, double alpha, double beta) {
    Engine *outer = &solver->outer;
    const Product product = {.alpha = alpha,
                             .beta = beta,
                             .x = outer->vector[OUTER_TRIAL],
                             .z = outer->vector[OUTER_B],
                             .y = outer->vector[Q]};
    operator_multiply(solver->a, &product);
    profile_product(solver);
}

static void queue_trial(Solver *solver, VectorId correction) {
    Engine outer = solver->outer;
    Workspace *workspace = solver->workspace;
    const bool single_x = solver->plan.precision == CGSOLVE_PRECISION_SINGLE;
    if (correction == CORRECTION) {
        if (workspace->engine.basis)
            workspace->engine.basis->column = solver->seen.hessenberg.column;
        engine_run(&workspace->engine, workspace->method->finish);
    }
    if (correction == NO_VECTOR) {
        if (single_x) // or the residual of a guess would be that of another x than is returned
            round_to_single(solver->device, outer.rows, (InPlace){outer.vector[OUTER_X]});
        outer.vector[CORRECTION] = outer.vector[OUTER_X]; // UNSCALE is 0 until an attempt has begun
    } else if (workspace->engine.precision != PRECISION_SINGLE) {
        outer.vector[CORRECTION] = workspace->engine.vector[correction];
    } else {
        outer.vector[CORRECTION] = outer.vector[Q];
        change_precision(solver->device, outer.rows,
                         (PrecisionChange){outer.vector[Q], PRECISION_DOUBLE,
                                           workspace->engine.vector[correction], PRECISION_SINGLE});
    }
    engine_run(&outer, solver->outer.schedules->form_trial);
    if (single_x && correction != NO_VECTOR)
        round_to_single(solver->device, outer.rows, (InPlace){outer.vector[OUTER_TRIAL]});
}

void queue_true_residual(Solver *solver, VectorId correction) {
    profiler_idle(solver->outer.profiler);
    queue_trial(solver, correction);
    multiply_trial(solver, -1, 1);
    ignore_boundary_rows(solver, false);
    engine_run(&solver->outer, solver->outer.schedules->measure);
    solver->trial_staged = solver->staging && solver->x_wanted_on_host && correction != NO_VECTOR;
    if (solver->trial_staged) {
        solver->x_staged = false;
        device_copy(solver->device, staged_x(solver), solver->outer.vector[OUTER_TRIAL], vector_size(solver));
    }
}

double measure_q(Solver *solver) {
    const State before = solver->seen;
    solver->seen.norm.x = 0; // which may be of a trial that overflowed
    send_state(solver);
    engine_run(&solver->outer, solver->outer.schedules->measure);
    fetch_state(solver);
    const double norm = solver->seen.norm.residual;
    solver->seen = before;
    return norm;
}

// With random signs on x, few rows cancel, so |Ax| shows the size of the terms that a residual sums.
static double size_of_terms(Solver *solver) {
    const InPlace trial = {solver->outer.vector[OUTER_TRIAL]};
    const int64_t parts = doubles_in(solver, solver->outer.rows);
    profiler_idle(solver->outer.profiler);
    scramble_signs(solver->device, parts, trial);
    multiply_trial(solver, 1, 0);
    scramble_signs(solver->device, parts, trial);
    ignore_boundary_rows(solver, true);
    return measure_q(solver);
}

bool best_is_at_rounding_level(Solver *solver) {
    void **vector = solver->outer.vector, *trial = vector[OUTER_TRIAL];
    vector[OUTER_TRIAL] = vector[OUTER_X];
    const double terms = size_of_terms(solver);
    vector[OUTER_TRIAL] = trial;
    const bool single = solver->plan.precision == CGSOLVE_PRECISION_SINGLE;
    return solver->best_norm <= 4 * (single ? FLT_EPSILON : DBL_EPSILON) * terms;
}

// The most that rounding can change the plain residual's norm, in any order of summation. A term passes
// through at most `roundings`, and the 2-norm of |A| is at most the geometric mean of its 1- and
// infinity-norms. Each part of a complex row has twice the terms, and both parts' errors add up.
static double most_rounding(const Solver *solver) {
    const CsrFacts *facts = &solver->facts;
    const double row = (double)facts->longest_row, parts = precision_parts(solver->a->precision);
    const double roundings = parts * (parts * row + 2);
    const double terms =
        facts->largest_magnitude * solver->seen.norm.x * sqrt(row * (double)facts->longest_column);
    const double underflow = sqrt((double)facts->rows) * DBL_TRUE_MIN;
    return roundings * (DBL_EPSILON / 2 * (terms + solver->seen.norm.b) + underflow);
}

// The plain residual stands if it is surely on its side of the goal, and near enough to report. One from
// fixed point never does, since it is accurate only against the largest row. Without entries there is no
// other.
static bool is_in_doubt(const Solver *solver) {
    const double norm = solver->seen.norm.residual, goal = residual_goal(&solver->seen);
    const double rounding = most_rounding(solver);
    return is_finite(norm) && solver->a->entries &&
           (solver->settling.rows || solver->fixed_point_error > 0 ||
            !(rounding <= fmin(fabs(norm - goal), fmax(norm, goal) / 8)));
}

bool confirm_residual(Solver *solver) {
    if (!is_in_doubt(solver))
        return device_ok(solver->device);
    void **vector = solver->outer.vector;
    profiler_idle(solver->outer.profiler);
    operator_residual(solver->a, (Residual){vector[OUTER_B], vector[OUTER_TRIAL], .r = vector[Q]});
    profile_product(solver);
    ignore_boundary_rows(solver, false);
    engine_run(&solver->outer, solver->outer.schedules->measure);
    return fetch_state(solver);
}

bool take_true_residual(Solver *solver, VectorId correction) {
    queue_true_residual(solver, correction);
    return fetch_state(solver) && confirm_residual(solver);
}

void queue_reload(Solver *solver, bool rescale) {
    Engine outer = solver->outer;
    const Engine *inner = &solver->workspace->engine;
    const bool narrows = inner->precision == PRECISION_SINGLE;
    outer.vector[R] = narrows ? outer.vector[Q] : inner->vector[R];
    engine_run(&outer, rescale ? outer.schedules->rescale : outer.schedules->reload);
    if (narrows)
        change_precision(
            solver->device, outer.rows,
            (PrecisionChange){inner->vector[R], PRECISION_SINGLE, outer.vector[Q], PRECISION_DOUBLE});
}
