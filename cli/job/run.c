#include "cli/job/run.h"

#include "cli/job/progress.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int profile_parts_shown(void) {
    return peers_use_mpi() ? PROFILE_PARTS : CGSOLVE_PART_HALO;
}

static void pass_on_warnings(const cgsolve_solver *solver) {
    for (int i = 0; cgsolve_solver_warning(solver, i); i++)
        console_warn("%s", cgsolve_solver_warning(solver, i));
}

bool run_create_solver(solve_run *run, const problem *input) {
    progress_note("Setting up");
    run->options.monitor = progress_of_solve;
    run->options.setup_monitor = progress_of_setup;
    run->options.context = input->probe.context;
    run->options.complex_vectors = input->is_complex;
    hints_lend(&input->hints, &run->options);
    if (cgsolve_solver_create(&input->a, &run->options, &run->solver, &run->error) != CGSOLVE_OK)
        return false;
    pass_on_warnings(run->solver);
    return true;
}

static void record_attempts(const solve_run *run, column_result *column) {
    column->result.attempts = column->result.attempts > 1 ? column->result.attempts : 1;
    column->attempts = must_allocate((size_t)column->result.attempts, sizeof *column->attempts);
    for (int i = 0; i < column->result.attempts; i++) {
        cgsolve_attempt *attempt = &column->attempts[i];
        attempt->size = sizeof *attempt;
        cgsolve_solver_attempt(run->solver, i, attempt);
        attempt->precond_description =
            must_print("%s", attempt->precond_description ? attempt->precond_description : "");
    }
}

static void record_history(const solve_run *run, cgsolve_history *history) {
    history->size = sizeof *history;
    if (!cgsolve_solver_history(run->solver, history))
        *history = (cgsolve_history){0};
    size_t count = (size_t)history->count;
    history->residual = must_copy(history->residual, count, sizeof(double));
    history->true_residual = must_copy(history->true_residual, count, sizeof(double));
    history->seconds = must_copy(history->seconds, count, sizeof(double));
    history->attempt = must_copy(history->attempt, count, 1);
    history->restarted = must_copy(history->restarted, count, 1);
}

static void add_profile(solve_run *run) {
    cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
    if (!cgsolve_solver_profile(run->solver, &profile))
        return;
    for (int part = 0; part < PROFILE_PARTS; part++) {
        profile.seconds[part] += run->profile.seconds[part];
        profile.least_seconds[part] += run->profile.least_seconds[part];
        profile.most_seconds[part] += run->profile.most_seconds[part];
        profile.calls[part] += run->profile.calls[part];
        profile.bytes[part] += run->profile.bytes[part];
    }
    profile.overhead_seconds += run->profile.overhead_seconds;
    run->profile = profile;
    run->has_profile = true;
}

static int severity(const column_result *column) {
    return (column->result.reason != CGSOLVE_CONVERGED) + (column->result.reason == CGSOLVE_INTERRUPTED);
}

static bool is_worse(const column_result *a, const column_result *b) {
    if (severity(a) != severity(b))
        return severity(a) > severity(b);
    return a->result.relative_residual > b->result.relative_residual;
}

static void add_to_totals(solve_run *run, const column_result *column) {
    const cgsolve_result *result = &column->result;
    if (!run->worst || is_worse(column, run->worst))
        run->worst = column;
    if (result->iterations > run->most_iterations)
        run->most_iterations = result->iterations;
    if (result->device_bytes > run->device_bytes)
        run->device_bytes = result->device_bytes;
    if (!(result->relative_residual <= run->largest_residual))
        run->largest_residual = result->relative_residual;
    run->total_iterations += result->iterations;
    run->convert_seconds = result->convert_seconds;
    run->startup_seconds = result->startup_seconds;
    run->setup_seconds += result->new_setup_seconds;
    run->solve_seconds += result->solve_seconds;
}

static void record_column(int64_t index, const cgsolve_result *result, void *data) {
    solve_run *run = data;
    column_result *column = &run->column[index];
    column->result = *result;
    record_attempts(run, column);
    if (run->keeps_history)
        record_history(run, &column->history);
    column->spectrum.size = sizeof column->spectrum;
    if (!cgsolve_solver_spectrum(run->solver, &column->spectrum))
        column->spectrum.condition = 0;
    run->layout.size = sizeof run->layout;
    cgsolve_solver_layout(run->solver, &run->layout);
    add_profile(run);
    pass_on_warnings(run->solver);
}

/* After Ctrl-C a column gets no iterations, but still its first guess and an honest residual. */
static void mark_skipped(column_result *column) {
    if (column->result.reason == CGSOLVE_CONVERGED)
        return;
    column->result.reason = column->attempts[column->result.attempts - 1].reason = CGSOLVE_INTERRUPTED;
    column->result.advice[0] = '\0';
}

static double distance_from_ones(const problem *input, const double *x) {
    double largest = 0;
    for (int64_t i = 0; i < input->a.rows; i++) {
        const double distance = input->is_complex ? hypot(x[2 * i] - 1, x[2 * i + 1]) : fabs(x[i] - 1);
        largest = distance > largest ? distance : largest;
    }
    return largest;
}

bool run_solve(solve_run *run, const problem *input) {
    run->x = must_allocate((size_t)(problem_column_length(input) * input->columns), sizeof *run->x);
    run->column = must_allocate((size_t)input->columns, sizeof *run->column);
    run->columns = input->columns;
    solve_monitor monitor = {
        .label = run->label, .columns = input->columns, .max_iterations = run->options.max_iterations};
    cgsolve_options options = run->options;
    options.monitor_data = &monitor;
    bool skipped = peers_any(process_interrupted());
    if (skipped)
        options.max_iterations = 0;
    const cgsolve_columns columns = {sizeof columns, input->columns,          input->b,   input->x0,
                                     run->x,         .solved = record_column, .data = run};
    bool solved = cgsolve_solver_configure(run->solver, &options, &run->error) == CGSOLVE_OK &&
                  cgsolve_solve_columns(run->solver, &columns, &run->error) == CGSOLVE_OK;
    for (int64_t c = 0; solved && c < run->columns; c++) {
        if (skipped)
            mark_skipped(&run->column[c]);
        add_to_totals(run, &run->column[c]);
    }
    run->x_error = solved && input->x_is_ones ? peers_largest(distance_from_ones(input, run->x)) : NAN;
    return solved;
}

void run_drop_solver(solve_run *run) {
    cgsolve_solver_destroy(run->solver);
    run->solver = NULL;
}

static void release_column(const column_result *column) {
    for (int i = 0; i < column->result.attempts; i++)
        free((void *)column->attempts[i].precond_description);
    free(column->attempts);
    free((void *)column->history.residual);
    free((void *)column->history.true_residual);
    free((void *)column->history.seconds);
    free((void *)column->history.attempt);
    free((void *)column->history.restarted);
}

void run_release(solve_run *run) {
    run_drop_solver(run);
    for (int64_t c = 0; c < run->columns; c++)
        release_column(&run->column[c]);
    free(run->column);
    free(run->x);
}

bool run_converged(const solve_run *run) {
    return run->worst->result.reason == CGSOLVE_CONVERGED;
}

int run_exit_status(const solve_run *run) {
    if (run->worst->result.reason == CGSOLVE_INTERRUPTED)
        return EXIT_INTERRUPTED;
    return run_converged(run) ? EXIT_DONE : EXIT_UNSOLVED;
}

double run_profile_seconds(const solve_run *run) {
    double sum = 0;
    for (int part = 0; part < PROFILE_PARTS; part++)
        sum += run->profile.seconds[part];
    return sum;
}

int run_complain(const solve_run *run, const problem *input) {
    if (run->error.status != CGSOLVE_BAD_INPUT)
        return complain_of(&run->error, NULL);
    char *message = must_print("%s: %s", input->name, run->error.message);
    if (input->one_triangle && !run->solver)
        must_append(&message,
                    "%s Only one triangle is stored: should the header say 'symmetric', not 'general'?",
                    message[strlen(message) - 1] == '.' ? "" : ".");
    complain(EXIT_REFUSED, "%s", message);
    free(message);
    return EXIT_REFUSED;
}

const cgsolve_attempt *last_attempt(const column_result *column) {
    return &column->attempts[column->result.attempts - 1];
}

const cgsolve_attempt *best_attempt(const column_result *column) {
    if (column->result.reason == CGSOLVE_CONVERGED)
        return last_attempt(column);
    const cgsolve_attempt *best = column->attempts;
    for (int i = 1; i < column->result.attempts; i++)
        if (column->attempts[i].relative_residual < best->relative_residual)
            best = &column->attempts[i];
    return best;
}

double relative_to_b(const column_result *column, double norm) {
    return norm == 0 ? 0 : norm / column->result.rest_b_norm;
}
