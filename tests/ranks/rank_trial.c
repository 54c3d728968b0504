#include "tests/ranks/rank_trial.h"

#include <stdlib.h>
#include <string.h>

#include "mpi/cgsolve_mpi.h"

RankTrial rank_trial_open(SolveTrial whole, int node_size, Sharing sharing) {
    const Share share = share_of(whole.a.rows, node_size, sharing);
    return (RankTrial){whole, share, .rows = rows_of(&whole.a, share)};
}

void rank_trial_close(RankTrial *trial) {
    solve_trial_close(&trial->whole);
    csr_free(&trial->rows);
}

// Through MPI itself, so that no planned failure of the library's allocations strikes here.
static void check_same_everywhere(const void *data, size_t bytes, const char *what) {
    void *first = memcpy(malloc(bytes + 1), data, bytes);
    MPI_Bcast(first, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK_THAT(memcmp(first, data, bytes) == 0, "the ranks differ in %s", what);
    free(first);
}

static cgsolve_status agreed(RankTrial *trial, cgsolve_status status) {
    check_same_everywhere(&status, sizeof status, "their status");
    const size_t length = strlen(trial->error.message);
    memset(trial->error.message + length, 0, sizeof trial->error.message - length);
    check_same_everywhere(trial->error.message, sizeof trial->error.message, trial->error.message);
    return status;
}

static void take_values(RankTrial *trial) {
    const Csr *a = &trial->whole.a;
    memcpy(trial->rows.value, a->value + (a->row_start[trial->share.first] << a->is_complex),
           (size_t)csr_value_count(&trial->rows) * sizeof *a->value);
}

cgsolve_status rank_trial_create(RankTrial *trial, cgsolve_options options) {
    const cgsolve_sparse view = public_view(&trial->rows);
    take_values(trial);
    cgsolve_solver_destroy(trial->whole.solver);
    options.ranks = world();
    trial->whole.tol = options.tol;
    trial->whole.atol = options.atol;
    return agreed(trial, cgsolve_solver_create(&view, &options, &trial->whole.solver, &trial->error));
}

cgsolve_status rank_trial_set_values(RankTrial *trial) {
    take_values(trial);
    return agreed(trial, cgsolve_solver_set_values(trial->whole.solver, trial->rows.value, CGSOLVE_HOST,
                                                   &trial->error));
}

cgsolve_status rank_trial_solve(RankTrial *trial, const double *x0) {
    SolveTrial *whole = &trial->whole;
    const int32_t first = trial->share.first << whole->a.is_complex,
                  doubles = whole->a.rows << whole->a.is_complex;
    whole->result.size = sizeof whole->result;
    whole->last.size = sizeof whole->last;
    whole->history.size = sizeof whole->history;
    memset(whole->x, 0, (size_t)doubles * sizeof *whole->x);
    if (agreed(trial, cgsolve_solve(whole->solver, whole->b + first, x0 ? x0 + first : NULL, whole->x + first,
                                    CGSOLVE_HOST, &whole->result, &trial->error)))
        return trial->error.status;
    MPI_Allreduce(MPI_IN_PLACE, whole->x, doubles, MPI_INT64_T, MPI_BOR, MPI_COMM_WORLD);
    CHECK(cgsolve_solver_attempt(whole->solver, whole->result.attempts - 1, &whole->last));
    CHECK(cgsolve_solver_history(whole->solver, &whole->history));
    check_same_everywhere(&whole->result, offsetof(cgsolve_result, convert_seconds), "their result");
    check_same_everywhere(whole->history.residual, (size_t)whole->history.count * sizeof(double),
                          "their history");
    check_reported_residual(whole);
    return CGSOLVE_OK;
}

cgsolve_reason rank_trial_run(RankTrial *trial, cgsolve_options options) {
    CHECK_THAT(!rank_trial_create(trial, options) && !rank_trial_solve(trial, NULL), "%s",
               trial->error.message);
    return trial->whole.result.reason;
}
