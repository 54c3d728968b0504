#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/inspect.h"
#include "mpi/cgsolve_mpi.h"
#include "solver/methods/method.h"
#include "tests/ranks/rank_trial.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/boundary_systems.h"

static SolveTrial plane(int32_t size, double convection) {
    return solve_trial_open(
        amg_plane((AmgPlane){.size = size, .fixed_boundary = true, .convection = convection}));
}

static cgsolve_options options_for(const Device *device) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    return options;
}

static void check_same_facts(Device *device, Csr whole) {
    Csr on_device, part;
    CsrFacts alone, shared;
    CHECK(csr_upload(device, &whole, &on_device) && csr_inspect(device, &on_device, &alone));
    for (Sharing sharing = EVEN_SHARES; sharing < SHARINGS; sharing++) {
        const Share share = share_of(whole.rows, 1, sharing);
        Halo *halo = upload_share(device, &whole, share, share, &part);
        CHECK(csr_inspect_rows(device, &part, halo, &shared, NULL));
#define SAME(member)                                                                                         \
    CHECK_THAT(shared.member == alone.member, #member " is %g, not %g", (double)shared.member,               \
               (double)alone.member)
        SAME(rows), SAME(nnz), SAME(symmetric), SAME(nearly_symmetric), SAME(unequal_row),
            SAME(positive_diagonals);
        SAME(negative_diagonals), SAME(zero_diagonals), SAME(first_zero_diagonal), SAME(dominant_rows),
            SAME(empty_rows);
        SAME(first_empty_row), SAME(balanced_rows), SAME(zero_sum_rows), SAME(longest_row),
            SAME(largest_magnitude);
        SAME(unconjugated), SAME(has_imaginary_parts);
        SAME(smallest_row), SAME(boundary_rows), SAME(positive_isolated), SAME(isolated_rows_are_read);
        CHECK(shared.longest_column >= alone.longest_column);
        csr_device_free(device, &part);
        halo_destroy(halo);
    }
    csr_device_free(device, &on_device);
    csr_free(&whole);
}

TEST_ON_RANKS(ranks_find_the_facts_of_the_whole_matrix) {
    check_same_facts(device, hard_stokes(5));
    check_same_facts(device, hard_random(60, 3, 1));
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++)
        check_same_facts(device, hard_with_phases(hard_stokes(3), shape, 1));
    check_same_facts(device, amg_plane((AmgPlane){.size = 6, .hubs = 1}));
    check_same_facts(device, hard_from_rows(3, (const double[]){1, 0, 2, 0, 0, 0, 0, 0, -3}));
    for (Imposition how = BY_PENALTY; how <= BY_ROW_AND_COLUMN; how++) {
        SolveTrial trial = plane(12, 0);
        impose_boundary(&trial, 12, (Boundary){how, how <= BY_MASS_PENALTY ? 1e12 : 1, 1});
        check_same_facts(device, trial.a);
        trial.a = (Csr){0};
        solve_trial_close(&trial);
    }
}

// The ranks differ from one process only in the order of their sums.
TEST_ON_DEVICES(every_method_follows_the_course_of_one_process) {
    enum { ITERATIONS = 7 };
    cgsolve_options options;
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        const bool symmetric = method_of(method)->needs_symmetry;
        RankTrial trial = rank_trial_open(plane(9, !symmetric), 1, UNEVEN_SHARES);
        FOR_EACH_ENGINE (options) {
            options.method = method;
            options.restart = 4;
            options.max_iterations = ITERATIONS;
            for (options.precision = 0; cgsolve_precision_name(options.precision); options.precision++) {
                double alone[ITERATIONS + 1], x[81];
                solve_trial_run(&trial.whole, &options);
                memcpy(alone, trial.whole.history.residual, sizeof alone);
                CHECK(rank_trial_run(&trial, options) == CGSOLVE_MAX_ITERATIONS);
                for (int i = 0; i <= ITERATIONS; i++)
                    CHECK_THAT(fabs(trial.whole.history.residual[i] / alone[i] - 1) <
                                   (options.precision ? 1e-3 : 1e-10),
                               "%s, engine %d, precision %d, iteration %d", cgsolve_method_name(method),
                               engine_index, options.precision, i);
                memcpy(x, trial.whole.x, sizeof x);
                CHECK(!rank_trial_solve(&trial, NULL));
                for (int i = 0; i < 81; i++)
                    CHECK(x[i] == trial.whole.x[i]);
            }
        }
        rank_trial_close(&trial);
    }
}

TEST_ON_DEVICES(preconditioners_of_the_ranks_blocks_solve_and_follow_new_values) {
    const cgsolve_precond preconds[] = {CGSOLVE_PRECOND_NONE, CGSOLVE_PRECOND_JACOBI,
                                        CGSOLVE_PRECOND_BLOCK_JACOBI, CGSOLVE_PRECOND_ILU};
    for (int i = 0; i < 8; i++) {
        RankTrial trial = rank_trial_open(plane(8, i % 2), 1, UNEVEN_SHARES);
        cgsolve_options options = options_for(device);
        options.precond = preconds[i / 2];
        CHECK(rank_trial_run(&trial, options) == CGSOLVE_CONVERGED);
        CHECK(trial.whole.last.method == (i % 2 ? CGSOLVE_METHOD_BICGSTAB : CGSOLVE_METHOD_CG));
        for (int round = 0; round < 2; round++) { // the second only samples the values
            amg_times(3, trial.whole.a);
            CHECK(!rank_trial_set_values(&trial) && !rank_trial_solve(&trial, trial.whole.b));
            CHECK(trial.whole.result.reason == CGSOLVE_CONVERGED);
        }
        rank_trial_close(&trial);
    }
}

TEST_ON_CPU(auto_moves_on_alike_on_every_rank) {
    Csr hard[] = {hard_whirl(24, 50), hard_stokes(8)};
    for (int i = 0; i < 2; i++) {
        RankTrial trial = rank_trial_open(solve_trial_open(hard[i]), 1, UNEVEN_SHARES);
        cgsolve_options options = options_for(device);
        options.precond = CGSOLVE_PRECOND_AUTO;
        const cgsolve_reason reason = rank_trial_run(&trial, options);
        CHECK_THAT(reason == CGSOLVE_CONVERGED && (i > 0 || trial.whole.result.attempts > 1),
                   "%d: %s after %d", i, cgsolve_reason_name(reason), trial.whole.result.attempts);
        CHECK(trial.whole.last.precond != CGSOLVE_PRECOND_SCHUR);
        rank_trial_close(&trial);
    }
}

TEST_ON_DEVICES(boundary_rows_are_settled_across_ranks) {
    for (Imposition how = BY_PENALTY; how <= BY_ROW_AND_COLUMN; how++) {
        SolveTrial whole = plane(10, 0);
        impose_boundary(&whole, 10,
                        how <= BY_MASS_PENALTY ? (Boundary){how, 1e14, 1} : (Boundary){how, 1, 1e-12});
        RankTrial trial = rank_trial_open(whole, 1, UNEVEN_SHARES);
        const cgsolve_options options = options_for(device);
        solve_trial_run(&trial.whole, &options);
        const int64_t settled = trial.whole.result.settled_rows;
        CHECK(rank_trial_run(&trial, options) == CGSOLVE_CONVERGED &&
              trial.whole.result.settled_rows == settled);
        CHECK_THAT(settled > 0 && solve_trial_error(&trial.whole) < 1e-6, "imposition %d", how);
        rank_trial_close(&trial);
    }
}

// As triplets in reverse, from 1, with 64-bit columns, and with every entry in two halves.
TEST_ON_DEVICES(a_ranks_rows_may_come_in_any_order) {
    RankTrial trial = rank_trial_open(plane(7, 1), 1, UNEVEN_SHARES);
    int64_t row[500], column[500], count = 0;
    double value[500];
    for (int32_t i = trial.rows.rows - 1; i >= 0; i--) {
        for (int64_t k = 2 * trial.rows.row_start[i + 1] - 1; k >= 2 * trial.rows.row_start[i];
             k--, count++) {
            row[count] = i + 1;
            column[count] = trial.rows.column[k / 2] + 1;
            value[count] = trial.rows.value[k / 2] / 2;
        }
    }
    const cgsolve_sparse a = {sizeof a,       trial.rows.rows, 49,          count,         row,
                              column,         value,           CGSOLVE_COO, CGSOLVE_INT64, CGSOLVE_INT64,
                              .index_base = 1};
    const cgsolve_options options = options_for(device);
    trial.whole.tol = options.tol;
    CHECK_THAT(!cgsolve_mpi_solver_create(MPI_COMM_WORLD, &a, &options, &trial.whole.solver, &trial.error),
               "%s", trial.error.message);
    CHECK(!rank_trial_solve(&trial, NULL) && trial.whole.result.reason == CGSOLVE_CONVERGED);
    amg_times(3, trial.whole.a);
    for (int64_t k = 0; k < count; k++)
        value[k] *= 3;
    CHECK(!cgsolve_solver_set_values(trial.whole.solver, value, CGSOLVE_HOST, NULL));
    CHECK(!rank_trial_solve(&trial, NULL) && trial.whole.result.reason == CGSOLVE_CONVERGED);
    rank_trial_close(&trial);
}

TEST_ON_DEVICES(the_profile_and_the_layout_describe_the_ranks) {
    const int ranks = world()->count;
    RankTrial trial = rank_trial_open(plane(10, 0), 10, EVEN_SHARES);
    cgsolve_options options = options_for(device);
    options.profile = 1;
    rank_trial_run(&trial, options);
    cgsolve_layout layout = CGSOLVE_INIT(cgsolve_layout);
    cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
    CHECK(cgsolve_solver_layout(trial.whole.solver, &layout) &&
          cgsolve_solver_profile(trial.whole.solver, &profile));
    CHECK(layout.ranks == ranks && layout.transport != CGSOLVE_TRANSPORT_AUTO &&
          layout.halo_rows == INT64_C(20) * (ranks - 1));
    const int64_t iterations = trial.whole.result.iterations;
    CHECK(profile.calls[CGSOLVE_PART_HALO] == iterations &&
          profile.calls[CGSOLVE_PART_ALLREDUCE] >= 2 * iterations);
    CHECK(profile.bytes[CGSOLVE_PART_HALO] == (double)(8 * layout.halo_rows * iterations));
    for (int part = 0; part <= CGSOLVE_PART_ALLREDUCE; part++)
        CHECK(profile.least_seconds[part] <= 1.000001 * profile.seconds[part] &&
              profile.seconds[part] <= 1.000001 * profile.most_seconds[part]);
    CHECK(profile.least_seconds[CGSOLVE_PART_HALO] > 0);
    rank_trial_close(&trial);
}
