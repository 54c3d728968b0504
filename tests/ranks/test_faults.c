// A fault on one rank must give every rank the same error, and leave the solver fit for use.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "mpi/cgsolve_mpi.h"
#include "tests/allocations/ledger.h"
#include "tests/ranks/rank_trial.h"
#include "tests/unit/precond/amg/amg_systems.h"

// The last that has rows.
static bool is_last_rank(void) {
    const Share share = share_of(1000, 1, UNEVEN_SHARES);
    return share.count > 0 && share.first + share.count == 1000;
}

static RankTrial plane(int32_t size) {
    return rank_trial_open(solve_trial_open(amg_plane((AmgPlane){.size = size, .fixed_boundary = true})), 1,
                           UNEVEN_SHARES);
}

static cgsolve_options options_for(const Device *device, cgsolve_precond precond) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.precond = precond;
    options.tol = 1e-2;
    return options;
}

#define CHECK_REFUSED(call, words)                                                                           \
    CHECK_THAT((call) != CGSOLVE_OK && strstr(trial.error.message, words), "%s", trial.error.message)

TEST_ON_DEVICES(bad_input_on_one_rank_is_refused_on_all) {
    RankTrial trial = plane(6);
    cgsolve_options options = options_for(device, CGSOLVE_PRECOND_JACOBI), odd = options;
    double *last_value = trial.whole.a.value + trial.whole.a.nnz - 1;
    odd.tol = is_last_rank() ? -1 : odd.tol;
    CHECK_REFUSED(rank_trial_create(&trial, odd), "at least 0 (on rank");
    odd.tol = is_last_rank() ? 0.5 : odd.tol;
    CHECK_REFUSED(rank_trial_create(&trial, odd), "tol must be the same on all ranks");
    CHECK_REFUSED(rank_trial_create(&trial, options_for(device, CGSOLVE_PRECOND_SCHUR)),
                  "schur can't be shared out");
    trial.rows.columns += is_last_rank();
    CHECK_REFUSED(rank_trial_create(&trial, options), "36 rows in all, but the matrix has 37 columns");
    trial.rows.columns = 36;
    if (is_last_rank())
        trial.rows.column[0] += 36;
    CHECK_REFUSED(rank_trial_create(&trial, options), "column[0] is");
    if (is_last_rank())
        trial.rows.column[0] -= 36;
    last_value[-1] = -2;
    options.method = CGSOLVE_METHOD_CG;
    CHECK_REFUSED(rank_trial_create(&trial, options), "A(35,36) = -1 and A(36,35) = -2");
    last_value[-1] = -1;

    CHECK(!rank_trial_create(&trial, options));
    trial.whole.b[35] = NAN;
    CHECK_REFUSED(rank_trial_solve(&trial, NULL), "entry 36 of b is not finite");
    trial.whole.b[35] = 1;
    *last_value = INFINITY;
    CHECK_REFUSED(rank_trial_set_values(&trial), "is infinite (on rank");
    CHECK_REFUSED(rank_trial_solve(&trial, NULL), "were refused");
    *last_value = last_value[-1] = last_value[-2] = 0;
    options.method = CGSOLVE_METHOD_AUTO;
    CHECK(!rank_trial_create(&trial, options) && solve_trial_warns(&trial.whole, "zero in row 36"));
    CHECK_REFUSED(rank_trial_solve(&trial, NULL), "row 36 of the matrix is empty");
    *last_value = 4;
    CHECK(!rank_trial_set_values(&trial) && !rank_trial_solve(&trial, NULL) &&
          trial.whole.result.reason == CGSOLVE_CONVERGED);
    rank_trial_close(&trial);
}

static int cancel_solve(const cgsolve_progress *progress, void *data) {
    (void)data;
    return progress->iteration >= 3;
}

static int cancel_setup(const char *step, double done, void *data) {
    (void)step, (void)done, (void)data;
    return 1;
}

TEST_ON_DEVICES(one_ranks_monitor_interrupts_all) {
    RankTrial trial = plane(12);
    cgsolve_options options = options_for(device, CGSOLVE_PRECOND_JACOBI);
    options.monitor = is_last_rank() ? cancel_solve : NULL;
    options.monitor_x = 1;
    CHECK(rank_trial_run(&trial, options) == CGSOLVE_INTERRUPTED && trial.whole.result.iterations == 3);
    options = options_for(device, CGSOLVE_PRECOND_ILU);
    options.setup_monitor = is_last_rank() ? cancel_setup : NULL;
    CHECK(rank_trial_run(&trial, options) == CGSOLVE_INTERRUPTED && trial.whole.result.iterations == 0);
    rank_trial_close(&trial);
}

static bool ran_out(const RankTrial *trial, cgsolve_status status, int64_t skipped) {
    CHECK_THAT(status == CGSOLVE_OK ||
                   (status == CGSOLVE_NO_MEMORY && strstr(trial->error.message, "(on rank")),
               "allocation %" PRId64 ": %s", skipped, trial->error.message);
    return status != CGSOLVE_OK;
}

// Only one allocation fails, so a call that ran out of memory must work the second time.
#define INSIST(call) CHECK(!ran_out(trial, call, skipped) || !ran_out(trial, call, skipped))

static void fail_each_allocation(RankTrial *trial, cgsolve_options options, Place place) {
    const int live = ledger_live_blocks();
    int64_t skipped = 0;
    for (int struck = 1; struck; skipped++) {
        if (is_last_rank())
            ledger_plan_failure(place, skipped);
        if (!ran_out(trial, rank_trial_create(trial, options), skipped)) {
            INSIST(rank_trial_solve(trial, NULL));
            INSIST(rank_trial_set_values(trial));
            INSIST(rank_trial_solve(trial, NULL));
        }
        cgsolve_solver_destroy(trial->whole.solver);
        trial->whole.solver = NULL;
        struck = ledger_end_plan() && is_last_rank();
        MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        CHECK_THAT(ledger_live_blocks() == live, "allocation %" PRId64 ": %d blocks leaked", skipped,
                   ledger_live_blocks() - live);
    }
    CHECK(skipped > 1);
}

TEST_ON_DEVICES(each_failed_allocation_on_one_rank_reaches_all) {
    RankTrial trial = plane(5);
    cgsolve_options options = options_for(device, CGSOLVE_PRECOND_JACOBI);
    options.precision = CGSOLVE_PRECISION_MIXED;
    options.profile = 1;
    fail_each_allocation(&trial, options, device->is_gpu ? ON_GPU : ON_HOST);
    rank_trial_close(&trial);
}

// CG finds the matrix indefinite, so a second plan is built within the solve.
TEST_ON_CPU(each_failed_allocation_on_one_rank_leaves_auto_in_step) {
    RankTrial trial = rank_trial_open(
        solve_trial_open(amg_plane((AmgPlane){.size = 4, .fixed_boundary = true, .shift = -2.1})), 1,
        UNEVEN_SHARES);
    const cgsolve_options options = options_for(device, CGSOLVE_PRECOND_AUTO);
    rank_trial_run(&trial, options);
    CHECK(trial.whole.result.attempts > 1);
    cgsolve_solver_destroy(trial.whole.solver);
    trial.whole.solver = NULL;
    fail_each_allocation(&trial, options, ON_HOST);
    rank_trial_close(&trial);
}
