// What a solver on several ranks must make the same on all of them, since its decisions rest on it.
#include <string.h>

#include "solver/driver/solver.h"

void refuse_unlike_options(Ranks *ranks, const cgsolve_options *options, Error *error) {
#define OPTION(name)                                                                                         \
    { #name, (double)options->name }
    const struct {
        const char *name;
        double value;
    } shared[] = {OPTION(method),    OPTION(precond),      OPTION(blas),           OPTION(precision),
                  OPTION(restart),   OPTION(block_size),   OPTION(ilu_effort),     OPTION(profile),
                  OPTION(tol),       OPTION(atol),         OPTION(max_iterations), OPTION(true_every),
                  OPTION(monitor_x), OPTION(keep_precond), OPTION(reorder),        OPTION(transport)};
#undef OPTION
    enum { COUNT = sizeof shared / sizeof *shared };
    double bounds[COUNT][2];
    for (int i = 0; i < COUNT; i++) {
        bounds[i][0] = shared[i].value;
        bounds[i][1] = -shared[i].value;
    }
    ranks_reduce(ranks, error, bounds, 2 * COUNT, ITEM_DOUBLE, REDUCE_MAX);
    for (int i = 0; i < COUNT; i++)
        if (bounds[i][0] != -bounds[i][1])
            fail(error, STATUS_BAD_ARGUMENT,
                 "the option %s must be the same on all ranks, but ranges from %g to %g", shared[i].name,
                 -bounds[i][1], bounds[i][0]);
    ranks_agree(ranks, error);
}

void describe_sharing(Solver *solver) {
    Device *device = solver->device;
    const Halo *halo = solver->halo;
    int64_t neighbours = 0;
    for (int r = 0; halo && r < rank_count(device->ranks); r++)
        neighbours += halo->ghost_start[r + 1] > halo->ghost_start[r];
    const int64_t ghosts = halo ? halo->ghosts : 0;
    int64_t most[] = {-solver->a->rows, solver->a->rows, ghosts, neighbours};
    ranks_reduce(device->ranks, &device->error, most, 4, ITEM_INT64, REDUCE_MAX);
    cgsolve_layout *sharing = &solver->sharing;
    sharing->ranks = rank_count(device->ranks);
    sharing->transport = !halo          ? CGSOLVE_TRANSPORT_AUTO
                         : device->nccl ? CGSOLVE_TRANSPORT_NCCL
                                        : CGSOLVE_TRANSPORT_MPI;
    sharing->fewest_rows = -most[0];
    sharing->most_rows = most[1];
    sharing->halo_rows = ranks_sum(device->ranks, &device->error, ghosts);
    sharing->most_halo_rows = most[2];
    sharing->most_neighbours = most[3];
    solver->peak_bandwidth = -ranks_largest(device->ranks, &device->error, -device->gpu.peak_bandwidth);
}

void share_operator_facts(Solver *solver) {
    Device *device = solver->device;
    double most[] = {solver->a->fixed_point_error, (double)solver->ilu_budget};
    ranks_reduce(device->ranks, &device->error, most, 2, ITEM_DOUBLE, REDUCE_MAX);
    solver->fixed_point_error = most[0];
    solver->factorisation_allowance = factorisation_work_seconds(most[1]);
}

// The slowest rank sets the pace. Factors of the ranks' blocks are never those of the whole matrix.
static FactorisationReport report_of_all(Device *device, FactorisationReport own, bool has_rows) {
    const double uncounted = has_rows && own.complete_cost.setup_seconds == 0;
    double most[] = {has_rows ? -own.effort : -MOST_ILU_EFFORT,
                     has_rows && own.improvable,
                     uncounted,
                     own.cost.setup_seconds,
                     own.cost.apply_seconds,
                     own.complete_cost.setup_seconds,
                     own.complete_cost.apply_seconds};
    ranks_reduce(device->ranks, &device->error, most, sizeof most / sizeof *most, ITEM_DOUBLE, REDUCE_MAX);
    return (FactorisationReport){.effort = (int)-most[0],
                                 .improvable = most[1] != 0,
                                 .cost = {most[3], most[4]},
                                 .complete_cost = most[2] != 0 ? (FactorisationCost){0}
                                                               : (FactorisationCost){most[5], most[6]}};
}

static void share_description(Device *device, HeldPreconditioner *held) {
    char own[sizeof held->built->description], *text = held->built->description;
    const bool of_block =
        held->plan.precond == CGSOLVE_PRECOND_ILU || held->plan.precond == CGSOLVE_PRECOND_BLOCK_JACOBI;
    static const char PREFACE[] = "each rank has its own block; rank 0's:\n";
    if (of_block && strncmp(text, PREFACE, strlen(PREFACE)) != 0) {
        memcpy(own, text, sizeof own);
        (void)snprintf(text, sizeof own, "%s%.*s", PREFACE, (int)(sizeof own - sizeof PREFACE), own);
    }
    ranks_broadcast(device->ranks, &device->error, 0, text, sizeof own);
}

bool share_preconditioner(Solver *solver, HeldPreconditioner *held) {
    Device *device = solver->device;
    if (!device_agree(device))
        return false;
    held->factorisation = held->built->factorisation;
    if (device->ranks) {
        held->factorisation = report_of_all(device, held->factorisation, solver->a->rows > 0);
        share_description(device, held);
    }
    share_operator_facts(solver);
    return device_ok(device);
}

int report_setup_on_ranks(const char *step, double done, void *data) {
    const Solver *solver = data;
    const cgsolve_options *options = &solver->options;
    return ranks_alarmed(solver->device->ranks) ||
           (options->setup_monitor && options->setup_monitor(step, done, options->monitor_data));
}

void end_collective_call(Solver *solver) {
    Device *device = solver->device;
    ranks_share_warnings(device->ranks, &device->error, &solver->warnings);
    ranks_share_warnings(device->ranks, &device->error, &solver->solve_warnings);
    if (!device_agree(device) && device->ranks)
        solver_drop_plans(solver); // the ranks may have got unequally far with them
}
