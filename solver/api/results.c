// What the last solve did, in the public header's terms.
#include <stdio.h>
#include <string.h>

#include "solver/api/arguments.h"
#include "solver/api/conversion.h"
#include "solver/driver/solver.h"

static const char *describe_fusion(const Solver *solver) {
    const Attempt *last = &solver->attempts[solver->attempt_count - 1];
    if (last->engine == CGSOLVE_ENGINE_CUBLAS)
        return "nothing is fused; dot includes the scalar steps";
    if (last->engine == CGSOLVE_ENGINE_RESIDENT)
        return "one kernel runs every part, timed in its first block; dot is the sums across threads, and "
               "update includes the preconditioner";
    const bool diagonal = last->diagonal_precond;
    if (solver->options.spmv != CGSOLVE_SPMV_CSR5 || solver->a->calls_back ||
        (solver->halo && last->plan.method == CGSOLVE_METHOD_BICGSTAB))
        return diagonal ? "update includes the preconditioner and the dots of the updated vectors"
                        : "update includes the dots of the updated vectors";
    return diagonal
               ? "spmv includes the dots of its product; update includes the preconditioner and the "
                 "other dots"
               : "spmv includes the dots of its product; update includes the dots of the updated vectors";
}

int cgsolve_solver_attempt(const cgsolve_solver *solver, int index, cgsolve_attempt *attempt) {
    if (!solver || index < 0 || index >= solver->attempt_count)
        return 0;
    const Attempt *a = &solver->attempts[index];
    const cgsolve_attempt full = {.size = sizeof full,
                                  .method = a->plan.method,
                                  .precond = a->plan.precond,
                                  .precision = a->plan.precision,
                                  .engine = a->engine,
                                  .reason = a->reason,
                                  .restart = a->plan.restart,
                                  .ilu_effort = a->plan.ilu_effort,
                                  .restarts = a->restarts,
                                  .iterations = a->iterations,
                                  .relative_residual = a->relative_residual,
                                  .setup_seconds = a->setup_seconds,
                                  .solve_seconds = a->solve_seconds,
                                  .precond_description = a->description,
                                  .overtaken = a->overtaken,
                                  .width = a->width};
    write_sized(attempt, &full, sizeof full);
    return 1;
}

int cgsolve_solver_history(const cgsolve_solver *solver, cgsolve_history *history) {
    if (!solver || !solver->attempt_count)
        return 0;
    const History *h = &solver->history;
    const cgsolve_history full = {sizeof full, h->count,   h->residual, h->true_residual,
                                  h->seconds,  h->attempt, h->restarted};
    write_sized(history, &full, sizeof full);
    return 1;
}

int cgsolve_solver_profile(const cgsolve_solver *solver, cgsolve_profile *profile) {
    if (!solver || !solver->attempt_count || !solver->options.profile)
        return 0;
    cgsolve_profile full = solver->profile;
    snprintf(full.fusion, sizeof full.fusion, "%s", describe_fusion(solver));
    write_sized(profile, &full, sizeof full);
    return 1;
}

int cgsolve_solver_spectrum(const cgsolve_solver *solver, cgsolve_spectrum *spectrum) {
    if (!solver || !solver->attempt_count || !solver->workspace)
        return 0;
    const Attempt *last = &solver->attempts[solver->attempt_count - 1];
    if (!method_of(last->plan.method)->logs_lanczos || last->reason == CGSOLVE_INDEFINITE ||
        !last->iterations)
        return 0;
    const History *h = &solver->history;
    const int64_t first = h->count - last->iterations;
    cgsolve_spectrum full = {.size = sizeof full};
    lanczos_extremes(h->alpha + first, h->beta + first, last->lanczos_steps, &full.smallest, &full.largest);
    full.condition = full.largest / full.smallest;
    if (last->plan.precond == CGSOLVE_PRECOND_NONE) {
        full.smallest /= solver->seen.uniform * solver->seen.operator_scale;
        full.largest /= solver->seen.uniform * solver->seen.operator_scale;
    }
    write_sized(spectrum, &full, sizeof full);
    return 1;
}

int cgsolve_solver_device(const cgsolve_solver *solver, cgsolve_device_info *info) {
    if (solver)
        write_sized(info, &solver->device_info, sizeof solver->device_info);
    return solver != NULL;
}

int cgsolve_solver_layout(const cgsolve_solver *solver, cgsolve_layout *layout) {
    if (!solver)
        return 0;
    cgsolve_layout full = solver->sharing;
    const cgsolve_layout own =
        layout_of(solver->workspace ? solver->workspace->engine.a : solver->a, &solver->renumbering);
    memcpy(&full, &own, offsetof(cgsolve_layout, ranks));
    write_sized(layout, &full, sizeof full);
    return 1;
}

const char *cgsolve_solver_warning(const cgsolve_solver *solver, int index) {
    if (!solver || index < 0)
        return NULL;
    const int later = index - solver->warnings.count;
    return later < 0                              ? solver->warnings.text[index]
           : later < solver->solve_warnings.count ? solver->solve_warnings.text[later]
                                                  : NULL;
}
