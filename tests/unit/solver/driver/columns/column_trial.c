#include "tests/unit/solver/driver/columns/column_trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ColumnTrial column_trial_open(SolveTrial one, int count) {
    const size_t entries = (size_t)one.a.rows * (size_t)count;
    ColumnTrial trial = {one, count, .b = malloc(entries * sizeof(double)),
                         .x = malloc(entries * sizeof(double))};
    CHECK(trial.b && trial.x && count <= MOST_TRIAL_COLUMNS);
    uint64_t seed = 11;
    for (size_t i = 0; i < entries; i++)
        trial.b[i] = 2 * test_uniform(&seed) - 1;
    return trial;
}

void column_trial_close(ColumnTrial *trial) {
    solve_trial_close(&trial->one);
    free(trial->b);
    free(trial->x);
}

double *column_of(const ColumnTrial *trial, double *columns, int column) {
    return columns + (size_t)column * (size_t)trial->one.a.rows;
}

void scale_column(ColumnTrial *trial, int column, double factor) {
    for (int i = 0; i < trial->one.a.rows; i++)
        column_of(trial, trial->b, column)[i] *= factor;
}

void subtract_mean(ColumnTrial *trial, int column) {
    const int rows = trial->one.a.rows;
    double *b = column_of(trial, trial->b, column);
    double mean = 0;
    for (int i = 0; i < rows; i++)
        mean += b[i] / rows;
    for (int i = 0; i < rows; i++)
        b[i] -= mean;
}

void column_trial_configure(ColumnTrial *trial, const cgsolve_options *options) {
    const cgsolve_sparse view = public_view(&trial->one.a);
    cgsolve_error error;
    cgsolve_solver_destroy(trial->one.solver);
    CHECK_THAT(!cgsolve_solver_create(&view, options, &trial->one.solver, &error), "%s", error.message);
    trial->one.tol = options->tol;
    trial->one.atol = options->atol;
}

static void record_column(int64_t column, const cgsolve_result *result, void *data) {
    ColumnTrial *trial = data;
    const cgsolve_solver *solver = trial->one.solver;
    ColumnRecord *record = &trial->record[column];
    cgsolve_history history = CGSOLVE_INIT(cgsolve_history);
    cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
    record->reports++;
    record->order = trial->reported++;
    record->first.size = record->last.size = sizeof record->first;
    record->warns = cgsolve_solver_warning(solver, 0);
    CHECK(cgsolve_solver_attempt(solver, 0, &record->first));
    CHECK(cgsolve_solver_attempt(solver, result->attempts - 1, &record->last));
    CHECK(cgsolve_solver_history(solver, &history) && history.count == result->iterations + 1);
    memcpy(record->residual, history.residual, (size_t)min64(history.count, KEPT_RESIDUALS) * sizeof(double));
    for (int64_t i = 1; i < history.count; i++)
        CHECK(history.seconds[i] >= history.seconds[i - 1] && history.attempt[i] >= 1);
    for (int part = 0; part <= CGSOLVE_PART_WAIT && cgsolve_solver_profile(solver, &profile); part++)
        record->profile_seconds += profile.seconds[part];
}

void column_trial_solve(ColumnTrial *trial, int width, const double *x0) {
    const cgsolve_columns columns = {sizeof columns, trial->count,  trial->b,      x0,    trial->x,
                                     CGSOLVE_HOST,   trial->result, record_column, trial, width};
    cgsolve_error error;
    trial->reported = 0;
    trial->result->size = sizeof *trial->result;
    memset(trial->record, 0, sizeof trial->record);
    CHECK_THAT(!cgsolve_solve_columns(trial->one.solver, &columns, &error), "%s", error.message);
    for (int c = 0; c < trial->count; c++) {
        SolveTrial own = trial->one;
        own.b = column_of(trial, trial->b, c);
        own.x = column_of(trial, trial->x, c);
        own.result = trial->result[c];
        CHECK_THAT(trial->record[c].reports == 1, "column %d was reported %d times", c,
                   trial->record[c].reports);
        check_reported_residual(&own);
    }
}

cgsolve_reason column_trial_alone(ColumnTrial *trial, int column) {
    memcpy(trial->one.b, column_of(trial, trial->b, column), (size_t)trial->one.a.rows * sizeof(double));
    return solve_trial_again(&trial->one, NULL);
}

// Rounding may move the count a little, but not the first residuals.
void column_trial_check_like_alone(ColumnTrial *trial, int column, int width) {
    const ColumnRecord *record = &trial->record[column];
    const cgsolve_result *result = &trial->result[column];
    CHECK(column_trial_alone(trial, column) == CGSOLVE_CONVERGED && result->reason == CGSOLVE_CONVERGED);
    CHECK_THAT(record->last.width == width, "column %d had a width of %d", column, (int)record->last.width);
    const int64_t alone = trial->one.result.iterations;
    CHECK_THAT(llabs(result->iterations - alone) <= 1 + alone / 10,
               "column %d took %d iterations, and alone %d", column, (int)result->iterations, (int)alone);
    for (int i = 0; i < min64(KEPT_RESIDUALS, alone); i++)
        CHECK_THAT(fabs(record->residual[i] / trial->one.history.residual[i] - 1) < 1e-3,
                   "column %d, iteration %d", column, i);
}
