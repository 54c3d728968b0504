#include "runtime/progress.h"

#include "runtime/clock.h"

static const double SECONDS_BETWEEN_REPORTS = 0.01;

bool progress_goes_on(Progress *progress, const char *step, double done, Error *error) {
    if (progress) {
        progress->step = step;
        progress->done = done;
    }
    if (error->status != STATUS_OK || !progress || !progress->report || clock_seconds() < progress->due)
        return error->status == STATUS_OK;
    const bool cancels = progress->report(step, done, progress->data) != 0;
    if (progress->due >= 0)
        progress->due = cancels ? 0 : clock_seconds() + SECONDS_BETWEEN_REPORTS;
    return !cancels || fail(error, STATUS_CANCELLED, "cancelled while %s", step);
}
