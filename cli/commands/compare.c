#include "cli/commands/commands.h"

#include "cli/commands/outputs.h"
#include "cli/output/json_report.h"
#include "cli/output/problem_report.h"
#include "cli/output/ranking.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

static void json_candidate(json_writer *json, const candidate *entry) {
    const solve_run *run = &entry->run;
    json_object(json, NULL);
    json_text(json, "label", entry->label);
    json_text(json, "flags", entry->flags);
    json_text(json, "error", entry->ran ? NULL : run->error.message);
    json_settings(json, &run->options);
    if (entry->ran) {
        json_run(json, run);
        json_number(json, "spmv_share", entry->spmv_share);
        json_object(json, "seconds");
        json_run_seconds(json, run);
        json_close(json);
    } else {
        json_flag(json, "converged", false);
        json_text(json, "method", cgsolve_method_name(run->options.method));
        json_text(json, "precond", cgsolve_precond_name(run->options.precond));
    }
    json_close(json);
}

static void print_json(const problem *input, const comparison *ranking) {
    json_writer json = json_start(stdout);
    json_matrix(&json, input);
    json_text(&json, "b", input->b_origin);
    json_device(&json, input);
    json_list(&json, "runs");
    for (int i = 0; i < ranking->count; i++)
        json_candidate(&json, &ranking->entry[i]);
    json_close(&json);
    json_object(&json, "seconds");
    json_input_seconds(&json, input);
    json_number(&json, "total", process_seconds());
    json_close(&json);
    json_finish(&json);
}

static void print_table(const solve_results *results, bool files_written) {
    printer to = {.out = request_text_stream(results->asked)};
    show_matrix(to, results->input, results->asked->verbose);
    show_b(to, results->input);
    show_device(to, results->input, NULL);
    show_ranking(to, results->ranking);
    if (files_written)
        show_outputs(to, results->asked);
    show_ranking_notes(to, results->ranking);
}

static int report(const solve_results *results) {
    int status = write_outputs(results);
    if (results->asked->json)
        print_json(results->input, results->ranking);
    else if (!results->asked->quiet)
        print_table(results, status == EXIT_DONE);
    else if (!run_converged(results->run))
        complain(EXIT_UNSOLVED, "%s: no combination converged", results->input->name);
    if (status)
        return status;
    return process_interrupted() ? EXIT_INTERRUPTED : run_exit_status(results->run);
}

static int compare(const request *asked, problem *input, matrix_summary *summary, comparison *ranking) {
    int status = problem_read_system(input, asked);
    if (!status && (asked->report || asked->methods.count == 0 || asked->preconds.count == 0))
        status = matrix_summary_compute(summary, input, asked->options.threads, asked->report);
    if (status)
        return status;
    process_defer_interrupts();
    comparison_run(ranking, asked, input, summary);
    return ranking->entry[0].ran ? EXIT_DONE : run_complain(&ranking->entry[0].run, input);
}

int command_compare(const request *asked) {
    problem input = {0};
    matrix_summary summary = {0};
    comparison ranking = {0};
    chart plot = {0};
    int status = compare(asked, &input, &summary, &ranking);
    if (!status) {
        plot = chart_of_comparison(&input, &ranking);
        status = report(&(solve_results){asked, &input, &summary, &ranking.entry[0].run, &ranking, &plot});
    }
    status = process_finish(status);
    chart_release(&plot);
    comparison_release(&ranking);
    matrix_summary_release(&summary);
    problem_release(&input);
    return status;
}
