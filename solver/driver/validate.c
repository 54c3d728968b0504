// Systems that can't be solved as given, each refused with its cause.
#include <inttypes.h>

#include "solver/driver/solver.h"
#include "solver/driver/validate_loops.h"

void refuse_unsuitable_method(Solver *solver) {
    const cgsolve_method method = solver->options.method;
    const CsrFacts *facts = &solver->facts;
    if (method == CGSOLVE_METHOD_CG && solver->options.precond == CGSOLVE_PRECOND_SCHUR)
        fail(&solver->device->error, STATUS_BAD_INPUT,
             "cg needs a definite matrix, but schur is for saddle points, which are indefinite; use gmres, "
             "bicgstab or minres");
    if (facts->nearly_symmetric || method == CGSOLVE_METHOD_AUTO || !method_of(method)->needs_symmetry)
        return;
    fail(&solver->device->error, STATUS_BAD_INPUT,
         "%s needs a symmetric matrix, but A(%" PRId64 ",%" PRId64 ") = %.17g and A(%" PRId64 ",%" PRId64
         ") = %.17g; use bicgstab or gmres",
         cgsolve_method_name(method), facts->unequal_row + 1, facts->unequal_column + 1,
         facts->unequal_value[0], facts->unequal_column + 1, facts->unequal_row + 1,
         facts->unequal_mirror[0]);
}

// Returns the caller's row from 1, or 0 for none. The log is idle outside an attempt, and lends its room.
static long long first_own_bad_entry(Solver *solver, VectorId vector, const uint8_t *traits, double *value) {
    Device *device = solver->device;
    const double *entries = solver->outer.vector[vector];
    int64_t first = solver->outer.rows, *on_device = (int64_t *)solver->live->log;
    device_upload(device, on_device, &first, sizeof first);
    find_bad_entry(device, solver->outer.rows,
                   (BadEntrySearch){entries, traits, solver->renumbering.old_row, on_device});
    const bool found = device_download(device, &first, on_device, sizeof first) && first < solver->outer.rows;
    int32_t place = (int32_t)first;
    if (found && solver->renumbering.new_row)
        device_download(device, &place, solver->renumbering.new_row + first, sizeof place);
    if (!found || !device_download(device, value, entries + place, sizeof *value))
        return 0;
    return 1 + (solver->halo ? halo_callers_number(solver->halo, place) : first);
}

// The same, of all ranks.
static long long first_bad_entry(Solver *solver, VectorId vector, const uint8_t *traits, double *value) {
    Ranks *ranks = solver->device->ranks;
    Error *error = &solver->device->error;
    const int64_t own = first_own_bad_entry(solver, vector, traits, value);
    const int64_t first = ranks_least(ranks, error, own ? own : INT64_MAX);
    if (first == INT64_MAX)
        return 0;
    const int64_t holder = ranks_most(ranks, error, own == first ? own_rank(ranks) : 0);
    return ranks_broadcast(ranks, error, (int)holder, value, sizeof *value) ? first : 0;
}

void refuse_empty_rows(Solver *solver) {
    double value = 0;
    const long long row =
        solver->facts.empty_rows ? first_bad_entry(solver, OUTER_B, solver->rows.traits, &value) : 0;
    if (row)
        fail(&solver->device->error, STATUS_BAD_INPUT,
             "row %lld of the matrix is empty but b is %g there, so there is no solution", row, value);
}

void refuse_non_finite(Solver *solver) {
    Error *error = &solver->device->error;
    double value = 0;
    long long row = first_bad_entry(solver, OUTER_B, NULL, &value);
    if (row)
        fail(error, STATUS_BAD_INPUT, "entry %lld of b is not finite (%g)", row, value);
    row = first_bad_entry(solver, OUTER_X, NULL, &value);
    if (row)
        fail(error, STATUS_BAD_INPUT, "entry %lld of x0 is not finite (%g)", row, value);
    if (device_agree(solver->device) && !is_finite(solver->seen.norm.b))
        fail(error, STATUS_BAD_INPUT, "the norm of b is too large for double precision; rescale the system");
}
