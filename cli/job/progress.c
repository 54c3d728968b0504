#include "cli/job/progress.h"

#include "cli/output/units.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

#include <math.h>

#define SILENT_SECONDS 0.3
#define SECONDS_BETWEEN_UPDATES 0.1

static bool update_is_due(void) {
    static double due = SILENT_SECONDS;
    double now = process_seconds();
    if (now < due)
        return false;
    due = now + SECONDS_BETWEEN_UPDATES;
    return true;
}

void progress_note(const char *activity) {
    if (process_seconds() >= SILENT_SECONDS)
        console_status("%s...", activity);
}

static short_text time_left(double seconds) {
    short_text left = {""};
    if (seconds >= 0 && seconds < 120)
        snprintf(left.text, sizeof left.text, ", about %.0f s left", ceil(seconds));
    else if (seconds >= 0 && seconds < 1e6)
        snprintf(left.text, sizeof left.text, ", about %.32s left",
                 as_seconds(60 * round(seconds / 60)).text);
    return left;
}

void progress_of_read(const char *name, int64_t bytes, int64_t total, double seconds) {
    if (!update_is_due())
        return;
    double done = (double)bytes;
    double whole = (double)total;
    if (total <= 0)
        console_status("Reading %s: %s", name, as_bytes(done).text);
    else
        console_status("Reading %s: %.0f%% of %s%s", name, 100 * done / whole, as_bytes(whole).text,
                       time_left(seconds * (whole - done) / done).text);
}

void progress_of_write(const char *name, int64_t done, int64_t total, double seconds) {
    if (!update_is_due())
        return;
    if (total <= 0)
        console_status("Writing %s: %s", name, as_bytes((double)done).text);
    else
        console_status("Writing %s: %.0f%%%s", name, 100 * (double)done / (double)total,
                       time_left(seconds * (double)(total - done) / (double)done).text);
}

/* Supposes that the residual goes on falling at its mean rate so far. NaN where nothing can be said. */
static double solve_seconds_left(const solve_monitor *monitor, const cgsolve_progress *progress) {
    double spent = process_seconds() - monitor->first_seconds;
    double iterations = (double)(progress->iteration - monitor->first_iteration);
    double gained = log(monitor->first_residual / monitor->best_residual);
    double to_goal =
        gained > 0 ? spent * log(monitor->best_residual / progress->relative_goal) / gained : NAN;
    if (monitor->max_iterations < 0)
        return to_goal;
    return fmin(to_goal,
                spent * ((double)monitor->max_iterations - (double)progress->iteration) / iterations);
}

int progress_of_setup(const char *step, double done, void *data) {
    (void)data;
    if (update_is_due()) {
        console_flush_warnings();
        console_status("Setting up: %s, %.0f%%", step, 100 * done);
    }
    return process_interrupted();
}

int progress_of_solve(const cgsolve_progress *progress, void *data) {
    solve_monitor *monitor = data;
    if (monitor->attempt != progress->attempt || monitor->column != progress->column) {
        monitor->column = progress->column;
        monitor->attempt = progress->attempt;
        monitor->first_iteration = progress->iteration;
        monitor->first_seconds = process_seconds();
        monitor->first_residual = monitor->best_residual = progress->relative_residual;
    }
    monitor->best_residual = fmin(monitor->best_residual, progress->relative_residual);
    if (update_is_due()) {
        char attempt[32] = "";
        if (progress->attempt > 1)
            snprintf(attempt, sizeof attempt, "attempt %d, ", progress->attempt);
        char column[96] = "";
        if (monitor->columns > 1)
            snprintf(column, sizeof column, ", column %.30s of %.30s", as_count(progress->column + 1).text,
                     as_count(monitor->columns).text);
        console_flush_warnings();
        console_status("%s%s: %siteration %s, residual %.1e%s", monitor->label, column, attempt,
                       as_count(progress->iteration).text, progress->relative_residual,
                       time_left(solve_seconds_left(monitor, progress)).text);
    }
    return process_interrupted();
}
