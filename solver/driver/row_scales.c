// Rows that are far larger than the others make up |b|, so that the others would pass the tolerance unsolved.
#include "solver/driver/row_scales_loops.h"
#include "solver/driver/solver.h"

// So many roundings of the largest boundary value are as near as a boundary row's residual need come to 0.
enum { BOUNDARY_ROUNDINGS = 16 };

// Boundary rows are also settled first where their values would cost a product in fixed point this share of
// b.
static const double SWAMPING_SHARE = 1e-12;

// With every row scaled to 1, a relative residual above both this and so many tolerances earns a warning.
static const double LARGE_RESIDUAL = 1e-4, TOLERANCES = 1e3;

static BoundaryRows boundary_rows(const Solver *solver) {
    const bool single_x = solver->plan.precision == CGSOLVE_PRECISION_SINGLE;
    return (BoundaryRows){solver->rows,
                          solver->outer.vector[OUTER_X],
                          solver->outer.vector[Q],
                          solver->largest_boundary_value,
                          BOUNDARY_ROUNDINGS *
                              precision_epsilon(single_x ? PRECISION_SINGLE : PRECISION_DOUBLE),
                          solver->a->precision,
                          solver->complex_diagonal};
}

static void take_complex_diagonal(Solver *solver) {
    if (!solver->facts.is_complex || solver->complex_diagonal)
        return;
    solver->complex_diagonal = device_alloc(solver->device, solver->a->rows, sizeof(Complex));
    operator_diagonal(solver->a, (double *)solver->complex_diagonal);
}

void ignore_boundary_rows(Solver *solver, bool all) {
    BoundaryRows job = boundary_rows(solver);
    job.rounding = all ? -1 : job.rounding;
    if (solver->settling.rows)
        zero_boundary_rows(solver->device, solver->a->rows, job);
}

static void queue_residual_of_x(Solver *solver) {
    void **vector = solver->outer.vector;
    operator_residual(solver->a, (Residual){vector[OUTER_B], vector[OUTER_X], .r = vector[Q]});
    profiler_record(solver->outer.profiler, PART_SPMV, operator_product_bytes(solver->a, 2), NULL);
}

static void share_largest_boundary_value(Solver *solver) {
    Device *device = solver->device;
    int64_t bits = 0;
    if (!device->ranks || !device_download(device, &bits, solver->largest_boundary_value, sizeof bits))
        return;
    bits = ranks_most(device->ranks, &device->error, bits);
    device_upload(device, solver->largest_boundary_value, &bits, sizeof bits);
}

// Leaves the boundary values in X, with 0 in the other rows, and returns the norm of what those rows then
// lack.
static double rest_of_b(Solver *solver) {
    Device *device = solver->device;
    device_fill(device, solver->outer.vector[OUTER_X], 0, vector_size(solver));
    device_fill(device, solver->largest_boundary_value, 0, sizeof(int64_t));
    relax_boundary_rows(device, solver->a->rows, boundary_rows(solver));
    find_largest_boundary_value(device, solver->a->rows, boundary_rows(solver));
    share_largest_boundary_value(solver);
    queue_residual_of_x(solver);
    ignore_boundary_rows(solver, true);
    return measure_q(solver);
}

// The unit of a product in fixed point follows the largest entry of x, so identity rows far below the others
// would leave those few digits. Once they are settled, the iterations see zeros there.
static bool boundary_values_swamp(Solver *solver, double b_norm) {
    const double error = solver->fixed_point_error * sqrt((double)solver->facts.rows);
    double largest = 0;
    return error > 0 &&
           device_download(solver->device, &largest, solver->largest_boundary_value, sizeof largest) &&
           error * largest > SWAMPING_SHARE * b_norm;
}

bool settle_boundary_rows(Solver *solver, const double *x0) {
    Device *device = solver->device;
    const int64_t boundary = solver->facts.boundary_rows, others = solver->facts.rows - boundary;
    solver->settling = (Settling){0};
    if (!boundary || !(others || solver->needs_settling))
        return false;
    take_complex_diagonal(solver);
    device_copy(device, solver->outer.vector[Q], solver->outer.vector[OUTER_B], vector_size(solver));
    solver->settling = (Settling){.rows = boundary, .b_norm = measure_q(solver)};
    const double whole = solver->settling.b_norm, rest = rest_of_b(solver);
    // A few rows have a small share of any b.
    const bool hidden = rest < HIDDEN_SHARE * whole * fmin(1, sqrt((double)others / (double)boundary));
    if (!is_finite(whole) || !(hidden || solver->needs_settling || boundary_values_swamp(solver, whole))) {
        solver->settling.rows = 0;
        return false;
    }
    solver->seen.norm.b = hidden ? rest : whole;
    if (x0) {
        device_copy(device, solver->outer.vector[OUTER_X], x0, vector_size(solver));
        queue_residual_of_x(solver);
        relax_boundary_rows(device, solver->a->rows, boundary_rows(solver));
    }
    return true;
}

static double equilibrated_norm(Solver *solver, VectorId vector) {
    divide_by_row_scales(solver->device, solver->a->rows,
                         (RowScaling){solver->outer.vector[vector], solver->rows.largest,
                                      solver->outer.vector[Q], solver->a->precision});
    return measure_q(solver);
}

// Q is still the residual that converged.
static void warn_of_hidden_residual(Solver *solver) {
    const double residual = equilibrated_norm(solver, Q),
                 relative = residual / equilibrated_norm(solver, OUTER_B);
    const double asked = residual_goal(&solver->seen) / solver->seen.norm.b;
    if (relative > fmax(LARGE_RESIDUAL, TOLERANCES * asked))
        add_warning(
            &solver->solve_warnings,
            "the rows differ in size by %.0e, and the large ones hide a residual: with each row scaled to 1 "
            "it is %.1e of b, so x may be far off. Scale the rows, or lower the tolerance.",
            solver->facts.largest_magnitude / solver->facts.smallest_row, relative);
}

void review_row_scales(Solver *solver) {
    Attempt *last = &solver->attempts[solver->attempt_count - 1];
    Settling *settling = &solver->settling;
    if (last->reason == CGSOLVE_CONVERGED && rows_differ_widely(&solver->facts))
        warn_of_hidden_residual(solver);
    if (!settling->rows)
        return;
    queue_residual_of_x(solver);
    settling->residual = measure_q(solver);
    if (last->reason == CGSOLVE_CONVERGED &&
        !(settling->residual <= fmax(solver->options.tol * settling->b_norm, solver->options.atol))) {
        last->reason = CGSOLVE_STAGNATED;
        last->at_rounding_level = true;
    }
}
