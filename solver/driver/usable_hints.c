// Which of the caller's hints a preconditioner can use.
#include "solver/driver/solver.h"

static ProblemHints hints_for(const Solver *solver, cgsolve_precond precond) {
    ProblemHints hints = solver->hints;
    if (precond == CGSOLVE_PRECOND_AUTO || precond == CGSOLVE_PRECOND_SCHUR)
        return hints;
    if (precond != CGSOLVE_PRECOND_AMG)
        return (ProblemHints){0};
    hints.constraints = NULL;
    if (hints.coordinates && hints.node_size == 0) {
        hints.coordinates = NULL;
        hints.nodes = hints.dimensions = 0;
    }
    return hints;
}

ProblemHints usable_hints(const Solver *solver) {
    return hints_for(solver, solver->plan.precond);
}

void warn_of_unused_hints(Solver *solver) {
    const ProblemHints given = solver->hints, used = hints_for(solver, solver->options.precond);
    if (solver->facts.has_imaginary_parts && (given.coordinates || given.near_null || given.constraints)) {
        add_warning(&solver->warnings, "coordinates, near-null vectors and constraints are for amg and "
                                       "schur, which don't take a complex matrix yet");
        return;
    }
    const char *name = cgsolve_precond_name(solver->options.precond);
    if (given.coordinates && !used.coordinates)
        add_warning(&solver->warnings, "the preconditioner %s doesn't use these coordinates; %s does", name,
                    given.node_size ? "amg" : "schur");
    if (given.near_null && !used.near_null)
        add_warning(&solver->warnings, "the preconditioner %s doesn't use near-null vectors; amg does", name);
    if (given.constraints && !used.constraints)
        add_warning(&solver->warnings, "the preconditioner %s doesn't use the constraints; schur does", name);
}
