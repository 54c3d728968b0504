// A fault on one rank, anywhere in multigrid's set-up, must reach all and leak nothing.
#include "mpi/cgsolve_mpi.h"
#include "tests/allocations/ledger.h"
#include "tests/ranks/multigrid_trial.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/precond/amg/cantilever.h"

// Builds and updates. Returns the status that all ranks then have.
static Status set_up(MultigridTrial *trial) {
    Device *device = trial->device;
    Preconditioner *m = amg_create(&trial->setup);
    if (device_agree(device))
        m->update(m, &trial->setup);
    device_agree(device);
    preconditioner_destroy(m);
    const Status status = device->error.status;
    device->error = (Error){0};
    return status;
}

static bool is_struck_rank(void) {
    return own_rank(world()) == rank_count(world()) / 2;
}

// Two ranks try every place. More would take too long.
static int stride(void) {
    return rank_count(world()) <= 2 ? 1 : 11;
}

static int cancel_at_zero(const char *step, double done, void *countdown) {
    (void)step, (void)done;
    return (*(int *)countdown)-- == 0;
}

// On the CPU every loop is a chance.
static void cancel_at_each_chance(MultigridTrial *trial) {
    int countdown;
    Progress progress = {cancel_at_zero, &countdown, .due = -1};
    trial->setup.progress = &progress;
    Status status = STATUS_CANCELLED;
    for (int chance = 0; status == STATUS_CANCELLED; chance += stride()) {
        countdown = is_struck_rank() ? chance : -1;
        status = set_up(trial);
    }
    CHECK(status == STATUS_OK && (!is_struck_rank() || countdown >= 0));
    trial->setup.progress = NULL;
}

static void fail_each_allocation(MultigridTrial *trial) {
    const int live = ledger_live_blocks();
    for (int skipped = 0, struck = 1; struck; skipped += stride()) {
        if (is_struck_rank())
            ledger_plan_failure(ON_HOST, skipped);
        const Status status = set_up(trial);
        struck = ledger_end_plan() && is_struck_rank();
        MPI_Allreduce(MPI_IN_PLACE, &struck, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        CHECK_THAT(status == (struck ? STATUS_NO_MEMORY : STATUS_OK) && ledger_live_blocks() == live,
                   "allocation %d: status %d, and %d blocks leaked", skipped, status,
                   ledger_live_blocks() - live);
    }
}

// With near-null vectors on ragged nodes, without symmetry, and gathered from level 0 on.
static void on_each_system(Device *device, void (*strike)(MultigridTrial *trial)) {
    device_join(device, world(), TRANSPORT_AUTO);
    Cantilever bar = cantilever_make((CantileverShape){2, 24, 3, .jitter = 0.3, .rollers = 3});
    Csr flow = amg_plane((AmgPlane){.size = 13, .fixed_boundary = true, .convection = 1}),
        small = amg_generated("poisson2d:4");
    const MultigridProblem problems[] = {{&bar.a, SHAPE_DEFINITE, .block_size = 2,
                                          .near_null = bar.rigid_body_modes, .near_null_count = bar.modes},
                                         {&flow, .shape = SHAPE_ANY},
                                         {&small, .shape = SHAPE_DEFINITE}};
    for (int k = 0; k < 3; k++) {
        MultigridTrial trial;
        trial_prepare(&trial, device, problems[k], share_of(problems[k].a->rows, 1, EVEN_SHARES));
        strike(&trial);
        trial_close(&trial);
    }
    cantilever_free(&bar);
    csr_free(&flow);
    csr_free(&small);
}

TEST_ON_CPU(multigrid_ends_on_all_ranks_when_one_cancels) {
    on_each_system(device, cancel_at_each_chance);
}

TEST_ON_CPU(multigrid_ends_on_all_ranks_when_one_runs_out_of_memory) {
    on_each_system(device, fail_each_allocation);
}
