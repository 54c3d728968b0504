// How ranks wait for each other, and how one's failure becomes everyone's.
#include "runtime/ranks/agreement.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "runtime/clock.h"

// A wait spins, then yields its core, and then sleeps.
enum { SPINS = 64, NAP_NANOSECONDS = 100000 };
static const double NAP_AFTER = 0.02;

// A failed rank raises the alarm once it has waited so long. Others give up on its data so long after that.
static const double ALARM_AFTER = 0.05, GRACE_SECONDS = 3;

// In the order in which they prevail.
typedef enum { OUTCOME_FAILED, OUTCOME_CANCELLED, OUTCOME_FINE } Outcome;

// Returns how long the wait has lasted.
static double rest(Patience *patience) {
    if (patience->turns++ < SPINS)
        return 0;
    const double now = clock_seconds();
    patience->started = patience->started ? patience->started : now;
    if (now - patience->started < NAP_AFTER)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    return now - patience->started;
}

bool ranks_alarmed(Ranks *ranks) {
    return ranks && ranks->messenger->is_alarmed(ranks);
}

bool ranks_keep_waiting(Ranks *ranks, Error *error, Patience *patience) {
    const double waited = rest(patience);
    if (waited > NAP_AFTER && !patience->alarmed_at && (error->status != STATUS_OK || ranks_alarmed(ranks)))
        patience->alarmed_at = waited;
    if (!patience->alarmed_at || waited < patience->alarmed_at + GRACE_SECONDS)
        return true;
    ranks->broken = true;
    return fail(error, STATUS_CANCELLED, "another rank has failed");
}

bool wait_for_data(Ranks *ranks, Error *error) {
    Patience patience = {0};
    while (!ranks->messenger->is_done(ranks, CHANNEL_DATA)) {
        if (!ranks->steady) { // every rank has agreed to take part
            rest(&patience);
        } else if (!ranks_keep_waiting(ranks, error, &patience)) {
            ranks->messenger->abandon_data(ranks);
            break;
        }
    }
    return error->status == STATUS_OK;
}

// Returns whether it raised the alarm.
static bool reduce_control(Ranks *ranks, int64_t *values, int count, Combination how, bool may_alarm) {
    const Messenger *messenger = ranks->messenger;
    messenger->reduce(ranks, CHANNEL_CONTROL, values, count, ITEM_INT64, how);
    Patience patience = {0};
    bool raised = false;
    while (!messenger->is_done(ranks, CHANNEL_CONTROL)) {
        if (rest(&patience) > ALARM_AFTER && may_alarm && !raised && !messenger->is_alarmed(ranks)) {
            messenger->raise_alarm(ranks);
            raised = true;
        }
    }
    return raised;
}

// Summed over the ranks. Only the prevailing one fills in the last two members.
typedef struct {
    int64_t alarms, failures, broken, status;
    char message[sizeof((Error *)0)->message];
} FailureReport;

static void share_failure(Ranks *ranks, Error *error, int source, bool raised_alarm) {
    FailureReport report = {raised_alarm, error->status != STATUS_OK && error->status != STATUS_CANCELLED,
                            .broken = ranks->broken};
    if (ranks->rank == source) {
        report.status = error->status;
        memcpy(report.message, error->message, strlen(error->message));
    }
    reduce_control(ranks, (int64_t *)&report, sizeof report / sizeof(int64_t), REDUCE_SUM, false);
    ranks->messenger->clear_alarms(ranks, report.alarms - raised_alarm);
    ranks->broken = report.broken > 0;
    error->status = STATUS_OK;
    if (report.status == STATUS_CANCELLED || report.failures == ranks->count)
        fail(error, (Status)report.status, "%s", report.message);
    else
        fail(error, (Status)report.status, "%s (on rank %d)", report.message, source);
    error->shared = true;
}

bool ranks_agree(Ranks *ranks, Error *error) {
    if (!ranks || (error->status != STATUS_OK && error->shared))
        return error->status == STATUS_OK;
    const Outcome outcome = error->status == STATUS_OK          ? OUTCOME_FINE
                            : error->status == STATUS_CANCELLED ? OUTCOME_CANCELLED
                                                                : OUTCOME_FAILED;
    int64_t first = (int64_t)outcome * ranks->count + ranks->rank;
    const bool raised_alarm = reduce_control(ranks, &first, 1, REDUCE_MIN, outcome != OUTCOME_FINE);
    if (first / ranks->count != OUTCOME_FINE)
        share_failure(ranks, error, (int)(first % ranks->count), raised_alarm);
    else if (ranks->broken)
        error->shared =
            !fail(error, STATUS_DEVICE, "the ranks lost touch when one of them failed; create them again");
    return error->status == STATUS_OK;
}

bool ready_for_data(Ranks *ranks, Error *error) {
    return ranks && ranks->steady ? error->status == STATUS_OK : ranks_agree(ranks, error);
}

void ranks_set_steady(Ranks *ranks, const Error *error, bool steady) {
    if (!ranks)
        return;
    ranks->broken |= ranks->steady && error->status != STATUS_OK && !error->shared;
    ranks->steady = steady;
}

Ranks *ranks_of_caller(Ranks *given, Error *error) {
    if (given && given->revision != RANKS_REVISION)
        fail(error, STATUS_BAD_ARGUMENT, "libcgsolve_mpi and libcgsolve are of different versions");
    return given && given->revision == RANKS_REVISION && given->count > 1 ? given : NULL;
}
