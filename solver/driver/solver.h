// What a cgsolve_solver holds, and the driver's calls on it.
#pragma once

#include "solver/auto/reuse.h"
#include "solver/auto/strategy.h"
#include "solver/driver/history.h"
#include "solver/driver/holding.h"
#include "solver/driver/workspace.h"
#include "solver/engines/batch/batch.h"

// What the host copies when it polls a running solve.
typedef struct {
    State state;
    LogEntry log[MAX_BATCH];
} Snapshot;

// Small vectors cross in one pinned copy, with no wait.
enum { STAGED_ROWS = 32768 };

// A preconditioner, with the plan that it was built for.
typedef struct {
    Preconditioner *built;
    Plan plan;
    FactorisationReport factorisation; // of all ranks
    double seconds;
    Wear wear;
    bool used;    // by an earlier solve
    bool counted; // by an attempt of this solve
} HeldPreconditioner;

// Of a solve whose boundary rows are settled first. solver->seen.norm.b is then that of the other rows.
typedef struct {
    int64_t rows;            // 0 for any other solve
    double b_norm, residual; // of the whole system
} Settling;

typedef struct cgsolve_solver {
    Device *device;
    cgsolve_options options;
    cgsolve_device_info device_info;
    Warnings warnings, solve_warnings; // of the present values, and of the last solve

    // The matrix.
    struct Import *import;
    Halo *halo;             // NULL unless the rows are shared out among ranks
    cgsolve_layout sharing; // its members on ranks
    Operator *a, *a_single;
    CsrFacts facts;
    CsrFacts working_facts;     // as the methods meet the matrix, which may be without its isolated rows
    RowFacts rows;              // either array is NULL where no solve needs it
    Complex *complex_diagonal;  // from the first solve with boundary rows on
    bool needs_settling;        // the isolated rows are all that keeps the method from the matrix
    struct ValueSample *sample; // from the first new values on
    bool facts_stale, values_refused;
    bool callers_m_is_unsymmetric;
    double convert_seconds, startup_seconds;
    Redistribution redistribution;
    Renumbering renumbering; // all but the row numbers in `facts` is in the new order
    ProblemHints hints;      // the solver's own copies
    Callback callers_a, callers_m;

    // The plan in use. Its preconditioner stays for as long as it suits the next one.
    Plan plan;
    Progress progress;
    int64_t ilu_budget;                                                // what is left for the present values
    double factorisation_allowance, fixed_point_error, peak_bandwidth; // the same on all ranks
    HeldPreconditioner m;
    HeldPreconditioner parked; // a factorisation waits here while the next solve tries cheaper plans
    double new_setup_seconds;  // since the last solve
    Workspace *workspace;
    BatchEngine *side_by_side; // for several columns of a small system, from their first call on
    bool setup_cancelled;      // so the plan is a stand-in, which only measures a first guess
    bool fits_resident;        // a plan has run on the resident engine
    Experience experience;

    // The outer steps' vectors: b, the best x, a trial x, and the trial's residual in Q.
    Engine outer;
    Snapshot *live; // on the device

    // Pinned.
    Snapshot *polled; // two, so that the device never waits for the host
    State *outgoing;
    double *staging; // b, then x0 or x; NULL above STAGED_ROWS
    Marker *markers[2];

    // The solve. A member that lasts through an attempt must be set aside in columns/lock_step.c too.
    int64_t column; // of b
    State seen;     // the host's latest copy
    double started, best_norm;
    double other_seconds; // outside the attempts: on the rows' scales, or in a group to no avail
    Settling settling;
    int64_t *largest_boundary_value; // the bits of its magnitude, on the device
    NetSource net_source;
    bool evidence_gathered; // the facts are fresh, and `net_source` is known
    bool opened;            // the norm of b is known, and OUTER_X holds an x
    bool x_wanted_on_host, trial_staged, x_staged;
    double *monitor_x;
    double *reordered_x; // on the device, on its way to monitor_x
    History history;
    Attempt attempts[MAX_ATTEMPTS];
    cgsolve_profile profile;
    int attempt_count;

    // The call.
    bool call_cancelled;     // by a monitor, so later columns get no iterations
    bool profile_is_open;    // the profiler holds times that no column has reported
    int64_t columns_to_come; // after the present one
} Solver;

// Of b and x, in bytes.
static inline size_t entry_size(const Solver *solver) {
    return precision_bytes(solver->a->precision);
}

static inline size_t vector_size(const Solver *solver) {
    return (size_t)solver->a->rows * entry_size(solver);
}

// The doubles in so many rows of them.
static inline int64_t doubles_in(const Solver *solver, int64_t rows) {
    return rows * precision_parts(solver->a->precision);
}

static inline double *staged_x(const Solver *solver) {
    return solver->staging + doubles_in(solver, solver->a->rows);
}

// Those of the caller's vectors, on this rank.
static inline int32_t callers_rows(const Solver *solver) {
    return rows_have_moved(&solver->redistribution) ? solver->redistribution.rows.before : solver->a->rows;
}

static inline bool is_in_callers_order(const Solver *solver) {
    return !solver->renumbering.old_row && !rows_have_moved(&solver->redistribution);
}

// Such a solve only measures its first guess.
static inline bool is_cancelled(const Solver *solver) {
    return solver->setup_cancelled || solver->call_cancelled;
}

static inline double over_b(const Solver *solver, double norm) {
    return norm == 0 ? 0 : norm / solver->seen.norm.b;
}

// setup.c. Here and below, a failure is left in the device's error.

void solver_take_matrix(Solver *solver, Csr *a);           // uses it up
void solver_take_operator(Solver *solver, bool symmetric); // of callers_a
void solver_inspect(Solver *solver, const Csr *a);         // first values and new ones alike
bool solver_refresh_facts(Solver *solver);
OperatorOptions solver_tiling(const Solver *solver, Precision precision);
void solver_prepare_single_precision(Solver *solver);
void solver_release_setup(Solver *solver);

// plan.c

bool solver_use_plan(Solver *solver, Plan plan);
void solver_prepare_plan(Solver *solver, Plan plan); // the same, but cancelling is no failure
bool solver_count_fill(Solver *solver, Plan plan);   // returns false if cancelled; any failure is forgotten
void solver_update_preconditioner(Solver *solver, const double *diagonal); // for new values
void drop_preconditioner(HeldPreconditioner *held);
void solver_drop_stale_preconditioner(Solver *solver);
void solver_drop_plans(Solver *solver);

// new_values.c: `values` are on the device, in the caller's CSR order. Returns false, with no error, if one
// of them isn't finite.
bool solver_take_values(Solver *solver, const double *values);

// columns/queue.c: the checked `columns` get their x, and `solved`, which is not NULL, is called for each.
// After a failure, solver->column is the one that it concerns, or -1.
void solver_run_columns(Solver *solver, const cgsolve_columns *columns);

// solve.c

// Runs attempts on OUTER_B until one converges or no plan is left. The first starts from x0, which
// is on the device or pinned, and may be NULL.
void solver_run(Solver *solver, const double *x0);

// Its steps, in order. The third returns the x0 for the first attempt.
bool solver_choose_first_plan(Solver *solver);
void solver_open_solve(Solver *solver);
const double *solver_prepare_attempts(Solver *solver, const double *x0);
bool solver_has_more_to_try(Solver *solver); // after the first attempt
void solver_close_solve(Solver *solver);

void solver_open_profile(Solver *solver);
bool last_attempt_failed(const Solver *solver);

// attempt.c: runs the plan in use from the best x, or from x0, and adds an attempt.
void run_attempt(Solver *solver, const double *x0);

// review.c

SolveContext context_of(const Solver *solver);

// Once in a solve, finds out what is too dear to check before every one.
bool gather_evidence(Solver *solver);

// These two are about an attempt that began at iteration `first`. One sets its iterations and its pace.
void measure_attempt(Solver *solver, Attempt *attempt, int64_t first);
Verdict review_running_attempt(Solver *solver, int64_t first, bool *cancelled);

// poll.c

void send_state(Solver *solver);  // queues the upload of solver->seen
bool fetch_state(Solver *solver); // waits, and brings solver->seen up to date

// Makes `state` the one seen, and adds its new iterations to the history. `log` is the host's copy of its
// log.
bool record_iterations(Solver *solver, const State *state, const LogEntry *log);

// These two return whether the monitor cancels. The first iterates until then or a halt, adding to the
// history.
bool iterate_until_halt(Solver *solver);
bool call_monitor(Solver *solver, const double *x);

// true_residual.c

// Queues trial = x + the method's vector `correction`, its residual, and their norms. NO_VECTOR takes x
// itself.
void queue_true_residual(Solver *solver, VectorId correction);

// Once that has been fetched: where rounding leaves the residual in doubt, computes and fetches it again,
// with compensated sums.
bool confirm_residual(Solver *solver);

// Does both, and waits.
bool take_true_residual(Solver *solver, VectorId correction);

// The norm of Q, which leaves solver->seen as it is. Waits.
double measure_q(Solver *solver);

// Whether the residual of the best x is no larger than rounding x would make it.
bool best_is_at_rounding_level(Solver *solver);

// Queues R from the trial's residual, at a new scale or at the present one.
void queue_reload(Solver *solver, bool rescale);

// near_miss.c

// Whether the attempt that began at iteration `first` came close to the goal some time ago.
bool is_near_miss(const Solver *solver, int64_t first);

// Returns whether the trial then meets the goal. Otherwise solver->seen is as it was, and has to be sent
// again.
bool finish_near_miss(Solver *solver);

// row_scales.c

// Where boundary rows call for it, opens the solve with them settled in x0, or in 0, and returns true.
bool settle_boundary_rows(Solver *solver, const double *x0);

// In such a solve, zeroes Q in the boundary rows: all of them, or where it is only their rounding.
void ignore_boundary_rows(Solver *solver, bool all);

// After the last attempt, takes the whole system's residual, and warns where the rows' scales hide a large
// one.
void review_row_scales(Solver *solver);

// usable_hints.c

ProblemHints usable_hints(const Solver *solver); // by the plan's preconditioner
void warn_of_unused_hints(Solver *solver);

// warm_up.c: runs the kernels of the plan in use once, to no effect, so that no solve's time holds their
// loading.
void solver_warm_up(Solver *solver);

// callers_order.c: vectors cross between the caller's numbering and the solver's.

// Of a solver whose rows are renumbered or have moved. `given` is on the host or on the device, and Q may be
// overwritten.
void take_renumbered(Solver *solver, const double *given, bool on_host, VectorId to);

// Of any solver. Q may be overwritten. Waits.
void give_in_callers_order(Solver *solver, double *x, bool on_host);

// Brings the trial x to solver->monitor_x, and leaves the device's vectors as they are.
bool fetch_monitor_x(Solver *solver);

// on_ranks.c: collective calls, which serve a solver in one process too.

void refuse_unlike_options(Ranks *ranks, const cgsolve_options *options, Error *error);
void describe_sharing(Solver *solver);
void share_operator_facts(Solver *solver);
bool share_preconditioner(Solver *solver, HeldPreconditioner *held); // once it is built or updated
void end_collective_call(Solver *solver);

// For a Progress, with the solver as its data. It also cancels when another rank has failed.
int report_setup_on_ranks(const char *step, double done, void *data);

// validate.c: each records an error where the input can't be solved.
void refuse_unsuitable_method(Solver *solver);
void refuse_empty_rows(Solver *solver);
void refuse_non_finite(Solver *solver);
