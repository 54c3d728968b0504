// Vectors cross between the caller's numbering and ranks, and the solver's.
#include "runtime/memory.h"
#include "solver/driver/solver.h"

void take_renumbered(Solver *solver, const double *given, bool on_host, VectorId to) {
    Device *device = solver->device;
    void **vector = solver->outer.vector;
    if (rows_have_moved(&solver->redistribution)) {
        to_new_ranks(device, &solver->redistribution.rows, solver->a->precision, given, on_host, vector[to]);
        return;
    }
    const bool uploads = on_host && device->is_gpu;
    if (uploads)
        device_upload(device, vector[Q], given, vector_size(solver));
    vector_to_new_order(device, &solver->renumbering, uploads ? vector[Q] : given, vector[to]);
}

void give_in_callers_order(Solver *solver, double *x, bool on_host) {
    Device *device = solver->device;
    const bool downloads = on_host && device->is_gpu;
    const double *ordered = solver->outer.vector[OUTER_X];
    if (rows_have_moved(&solver->redistribution)) {
        to_callers_ranks(device, &solver->redistribution.rows, solver->a->precision, ordered, x, on_host);
        return;
    }
    if (solver->renumbering.old_row) {
        double *to = downloads ? solver->outer.vector[Q] : x;
        to_old_order(device, &solver->renumbering, ordered, to);
        ordered = to;
    }
    if (downloads) {
        device_download(device, x, ordered, vector_size(solver));
        return;
    }
    if (ordered != x)
        device_copy(device, x, ordered, vector_size(solver));
    device_wait(device);
}

bool fetch_monitor_x(Solver *solver) {
    Device *device = solver->device;
    const double *ordered = solver->outer.vector[OUTER_TRIAL];
    if (!solver->monitor_x)
        solver->monitor_x = host_alloc(&device->error, callers_rows(solver), entry_size(solver));
    if (rows_have_moved(&solver->redistribution))
        return to_callers_ranks(device, &solver->redistribution.rows, solver->a->precision, ordered,
                                solver->monitor_x, true);
    if (solver->renumbering.old_row) {
        if (!solver->reordered_x)
            solver->reordered_x = device_alloc(device, solver->a->rows, entry_size(solver));
        to_old_order(device, &solver->renumbering, ordered, solver->reordered_x);
        ordered = solver->reordered_x;
    }
    return device_download(device, solver->monitor_x, ordered, vector_size(solver));
}
