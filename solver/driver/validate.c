// Systems that can't be solved as given, each refused with its cause.
#include <inttypes.h>
#include <stdio.h>

#include "runtime/scalar_text.h"
#include "solver/driver/solver.h"
#include "solver/driver/validate_loops.h"

// A complex matrix may fail to be Hermitian in one place, and to be symmetric in another.
static void refuse_asymmetry(Solver *solver, const char *method) {
    const CsrFacts *facts = &solver->facts;
    const bool takes_either = facts->has_imaginary_parts && solver->options.method != CGSOLVE_METHOD_MINRES;
    const char *kind = takes_either                 ? "Hermitian or a complex symmetric"
                       : facts->has_imaginary_parts ? "Hermitian"
                                                    : "symmetric";
    const int64_t row = facts->unequal_row + 1, column = facts->unequal_column + 1;
    const int64_t plain_row = facts->plain_row + 1, plain_column = facts->plain_column + 1;
    const ScalarText value = scalar_text(complex_of(facts->unequal_value[0], facts->unequal_value[1]), 17);
    const ScalarText mirror = scalar_text(complex_of(facts->unequal_mirror[0], facts->unequal_mirror[1]), 17);
    char fault[160] = "isn't real", other_fault[128] = "";
    const bool elsewhere = takes_either && (plain_row != row || plain_column != column);
    if (row != column)
        snprintf(fault, sizeof fault, "and A(%" PRId64 ",%" PRId64 ") = %s%s", column, row, mirror.text,
                 facts->has_imaginary_parts && (elsewhere || !takes_either) ? " aren't conjugates" : "");
    if (elsewhere)
        snprintf(other_fault, sizeof other_fault,
                 ", and A(%" PRId64 ",%" PRId64 ") differs from A(%" PRId64 ",%" PRId64 ")", plain_row,
                 plain_column, plain_column, plain_row);
    fail(&solver->device->error, STATUS_BAD_INPUT,
         "%s needs a %s matrix, but A(%" PRId64 ",%" PRId64 ") = %s %s%s; use bicgstab or gmres", method,
         kind, row, column, value.text, fault, other_fault);
}

void refuse_unsuitable_method(Solver *solver) {
    const cgsolve_method method = solver->options.method;
    const cgsolve_precond precond = solver->options.precond;
    const CsrFacts *facts = &solver->facts;
    Error *error = &solver->device->error;
    if (facts->has_imaginary_parts && needs_real_values(precond))
        fail(error, STATUS_BAD_INPUT,
             "the preconditioner %s doesn't take a complex matrix yet; use ilu, block-jacobi or jacobi",
             cgsolve_precond_name(precond));
    if ((method == CGSOLVE_METHOD_CG || method == CGSOLVE_METHOD_COCG) && precond == CGSOLVE_PRECOND_SCHUR)
        fail(error, STATUS_BAD_INPUT,
             "cg needs a definite matrix, but schur is for saddle points, which are indefinite; use gmres, "
             "bicgstab or minres");
    if (method == CGSOLVE_METHOD_AUTO || !method_of(method)->needs_symmetry)
        return;
    if (!facts->nearly_symmetric)
        refuse_asymmetry(solver, cgsolve_method_name(method));
    else if (facts->unconjugated && method == CGSOLVE_METHOD_MINRES)
        fail(error, STATUS_BAD_INPUT,
             "minres needs a Hermitian matrix, but this one is complex symmetric; use cocg or gmres");
}

// Returns the caller's row from 1, or 0 for none. The log is idle outside an attempt, and lends its room.
static long long first_own_bad_entry(Solver *solver, VectorId vector, const uint8_t *traits, Complex *value) {
    Device *device = solver->device;
    const double *entries = solver->outer.vector[vector];
    int64_t first = solver->outer.rows, *on_device = (int64_t *)solver->live->log;
    device_upload(device, on_device, &first, sizeof first);
    find_bad_entry(
        device, doubles_in(solver, solver->outer.rows),
        (BadEntrySearch){entries, traits, solver->renumbering.old_row, on_device, solver->facts.is_complex});
    const bool found = device_download(device, &first, on_device, sizeof first) && first < solver->outer.rows;
    int32_t place = (int32_t)first;
    if (found && solver->renumbering.new_row)
        device_download(device, &place, solver->renumbering.new_row + first, sizeof place);
    if (!found || !device_download(device, value, entries + doubles_in(solver, place), entry_size(solver)))
        return 0;
    return 1 + (solver->halo ? halo_callers_number(solver->halo, place) : first);
}

// The same, of all ranks.
static long long first_bad_entry(Solver *solver, VectorId vector, const uint8_t *traits, Complex *value) {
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
    Complex value = 0;
    const long long row =
        solver->facts.empty_rows ? first_bad_entry(solver, OUTER_B, solver->rows.traits, &value) : 0;
    if (row)
        fail(&solver->device->error, STATUS_BAD_INPUT,
             "row %lld of the matrix is empty but b is %s there, so there is no solution", row,
             scalar_text(value, 6).text);
}

void refuse_non_finite(Solver *solver) {
    Error *error = &solver->device->error;
    Complex value = 0;
    long long row = first_bad_entry(solver, OUTER_B, NULL, &value);
    if (row)
        fail(error, STATUS_BAD_INPUT, "entry %lld of b is not finite (%s)", row, scalar_text(value, 6).text);
    row = first_bad_entry(solver, OUTER_X, NULL, &value);
    if (row)
        fail(error, STATUS_BAD_INPUT, "entry %lld of x0 is not finite (%s)", row, scalar_text(value, 6).text);
    if (device_agree(solver->device) && !is_finite(solver->seen.norm.b))
        fail(error, STATUS_BAD_INPUT, "the norm of b is too large for double precision; rescale the system");
}
