#include "cli/job/comparison.h"

#include "cli/system/memory.h"
#include "cli/system/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROFILED_ITERATIONS 200

enum { BY_METHOD, BY_PRECOND, BY_PRECISION, BY_BLAS, BY_SPMV, DIMENSIONS };

static choice_list default_methods(const matrix_summary *summary) {
    if (summary->suggestion.first_method == CGSOLVE_METHOD_COCG)
        return (choice_list){2, {CGSOLVE_METHOD_COCG, CGSOLVE_METHOD_BICGSTAB}};
    if (!summary->suggestion.symmetric)
        return (choice_list){2, {CGSOLVE_METHOD_BICGSTAB, CGSOLVE_METHOD_GMRES}};
    if (summary->suggestion.first_method == CGSOLVE_METHOD_CG)
        return (choice_list){2, {CGSOLVE_METHOD_CG, CGSOLVE_METHOD_BICGSTAB}};
    return (choice_list){2, {CGSOLVE_METHOD_MINRES, CGSOLVE_METHOD_GMRES}};
}

static choice_list default_preconds(const request *asked, const problem *input,
                                    const matrix_summary *summary) {
    if (problem_has_complex_matrix(input))
        return (choice_list){3, {CGSOLVE_PRECOND_NONE, CGSOLVE_PRECOND_JACOBI, CGSOLVE_PRECOND_ILU}};
    const bool saddle_point = asked->constraints || summary->suggestion.precond == CGSOLVE_PRECOND_SCHUR;
    return (choice_list){saddle_point ? 5 : 4,
                         {CGSOLVE_PRECOND_NONE, CGSOLVE_PRECOND_JACOBI, CGSOLVE_PRECOND_ILU,
                          CGSOLVE_PRECOND_AMG, CGSOLVE_PRECOND_SCHUR}};
}

static int combinations(choice_list lists[DIMENSIONS], const request *asked, const problem *input,
                        const matrix_summary *summary) {
    lists[BY_METHOD] = asked->methods.count ? asked->methods : default_methods(summary);
    lists[BY_PRECOND] = asked->preconds.count ? asked->preconds : default_preconds(asked, input, summary);
    lists[BY_PRECISION] = asked->precisions;
    lists[BY_BLAS] = asked->blas;
    lists[BY_SPMV] = asked->spmv;
    int count = 1;
    for (int d = 0; d < DIMENSIONS; d++)
        count *= lists[d].count ? lists[d].count : 1;
    return count;
}

static void configure_candidate(candidate *entry, const request *asked, const choice_list lists[DIMENSIONS],
                                int number) {
    static const char *const flags[DIMENSIONS] = {"method", "precond", "precision", "blas", "spmv"};
    int choice[DIMENSIONS] = {0};
    for (int d = DIMENSIONS - 1; d >= 0; d--) {
        if (lists[d].count) {
            choice[d] = lists[d].value[number % lists[d].count];
            number /= lists[d].count;
        }
    }
    cgsolve_options *options = &entry->run.options;
    *options = asked->options;
    options->profile = 0;
    options->method = (cgsolve_method)choice[BY_METHOD];
    options->precond = (cgsolve_precond)choice[BY_PRECOND];
    options->precision = (cgsolve_precision)choice[BY_PRECISION];
    options->blas = (cgsolve_blas)choice[BY_BLAS];
    options->spmv = (cgsolve_spmv)choice[BY_SPMV];
    const char *names[DIMENSIONS] = {cgsolve_method_name(options->method),
                                     cgsolve_precond_name(options->precond),
                                     cgsolve_precision_name(options->precision),
                                     cgsolve_blas_name(options->blas), cgsolve_spmv_name(options->spmv)};
    entry->label = must_print("%s + %s", names[BY_METHOD], names[BY_PRECOND]);
    for (int d = 0; d < DIMENSIONS; d++) {
        if (d > BY_PRECOND && lists[d].count > 1)
            must_append(&entry->label, ", %s", names[d]);
        if (lists[d].count)
            must_append(&entry->flags, "%s--%s %s", d ? " " : "", flags[d], names[d]);
    }
    entry->run.label = entry->label;
    entry->run.keeps_history = true;
}

/* Measuring slows a solve, so the share comes from a short run of its own. That also loads the kernels of
 * the set-up, which would otherwise count against the first combination that uses them. */
static double measure_spmv_share(const candidate *entry, const problem *input, double *startup_seconds) {
    solve_run trial = {.options = entry->run.options, .label = entry->label};
    cgsolve_options *options = &trial.options;
    options->profile = 1;
    bool may_move_on = options->method == CGSOLVE_METHOD_AUTO || options->precond == CGSOLVE_PRECOND_AUTO;
    if (!may_move_on && (options->max_iterations < 0 || options->max_iterations > PROFILED_ITERATIONS))
        options->max_iterations = PROFILED_ITERATIONS;
    problem first_column = {.a = input->a,
                            .is_complex = input->is_complex,
                            .columns = 1,
                            .b = input->b,
                            .x0 = input->x0,
                            .hints = input->hints,
                            .probe.context = input->probe.context};
    double share = NAN;
    if (run_create_solver(&trial, &first_column) && run_solve(&trial, &first_column) && trial.has_profile)
        share = trial.profile.seconds[CGSOLVE_PART_SPMV] / run_profile_seconds(&trial);
    *startup_seconds = trial.startup_seconds;
    run_release(&trial);
    return share;
}

double candidate_seconds(const candidate *entry) {
    return entry->run.setup_seconds + entry->run.solve_seconds;
}

static bool ranks_before(const candidate *a, const candidate *b) {
    if (!a->ran || !b->ran)
        return a->ran;
    if (run_converged(&a->run) != run_converged(&b->run))
        return run_converged(&a->run);
    /* With no tolerance to meet, the run is for timing. */
    if (run_converged(&a->run) || (a->run.options.tol == 0 && a->run.options.atol == 0 &&
                                   a->run.total_iterations == b->run.total_iterations))
        return candidate_seconds(a) < candidate_seconds(b);
    return a->run.largest_residual < b->run.largest_residual;
}

static void rank(comparison *ranking, const candidate *entry) {
    int place = ranking->count++;
    for (; place > 0 && ranks_before(entry, &ranking->entry[place - 1]); place--)
        ranking->entry[place] = ranking->entry[place - 1];
    ranking->entry[place] = *entry;
    for (int i = 1; i < ranking->count; i++) {
        free(ranking->entry[i].run.x);
        ranking->entry[i].run.x = NULL;
    }
}

static void release_entry(candidate *entry) {
    run_release(&entry->run);
    free(entry->label);
    free(entry->flags);
}

void comparison_run(comparison *ranking, const request *asked, const problem *input,
                    const matrix_summary *summary) {
    choice_list lists[DIMENSIONS];
    int count = combinations(lists, asked, input, summary);
    ranking->entry = must_allocate((size_t)count, sizeof *ranking->entry);
    for (int number = 0; number < count && (number == 0 || !process_interrupted()); number++) {
        candidate entry = {0};
        configure_candidate(&entry, asked, lists, number);
        double trial_startup = 0;
        entry.spmv_share = measure_spmv_share(&entry, input, &trial_startup);
        if (number > 0 && process_interrupted()) {
            release_entry(&entry);
            return;
        }
        entry.ran = run_create_solver(&entry.run, input) && run_solve(&entry.run, input);
        entry.run.startup_seconds += trial_startup;
        run_drop_solver(&entry.run);
        rank(ranking, &entry);
    }
}

void comparison_release(comparison *ranking) {
    for (int i = 0; i < ranking->count; i++)
        release_entry(&ranking->entry[i]);
    free(ranking->entry);
}
