#include "cli/commands/commands.h"

#include "cli/commands/deliver.h"
#include "cli/output/json_report.h"
#include "cli/output/ranking.h"
#include "cli/output/subject.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

static void json_contestant(json_writer *json, const contestant *entry) {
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

static void print_json(const problem *input, const contest *ranking) {
    json_writer json = json_start(stdout);
    json_matrix(&json, input);
    json_text(&json, "b", input->b_origin);
    json_device(&json, input);
    json_list(&json, "runs");
    for (int i = 0; i < ranking->count; i++)
        json_contestant(&json, &ranking->entry[i]);
    json_close(&json);
    json_object(&json, "seconds");
    json_input_seconds(&json, input);
    json_number(&json, "total", process_seconds());
    json_close(&json);
    json_finish(&json);
}

static void print_table(const findings *found, bool files_written) {
    sheet to = {.out = request_text_stream(found->asked)};
    show_matrix(to, found->input, found->asked->verbose);
    show_b(to, found->input);
    show_device(to, found->input, NULL);
    show_ranking(to, found->ranking);
    if (files_written)
        show_outputs(to, found->asked);
    show_ranking_notes(to, found->ranking);
}

static int report(const findings *found) {
    int status = deliver(found);
    if (found->asked->json)
        print_json(found->input, found->ranking);
    else if (!found->asked->quiet)
        print_table(found, status == EXIT_DONE);
    else if (!run_converged(found->run))
        complain(EXIT_UNSOLVED, "%s: no combination converged", found->input->name);
    if (status)
        return status;
    return process_interrupted() ? EXIT_INTERRUPTED : run_exit_status(found->run);
}

static int compare(const request *asked, problem *input, portrait *looks, contest *ranking) {
    int status = problem_read_system(input, asked);
    if (!status && (asked->report || asked->methods.count == 0))
        status = portrait_take(looks, input, asked->options.threads, asked->report);
    if (status)
        return status;
    process_defer_interrupts();
    contest_run(ranking, asked, input, looks);
    return ranking->entry[0].ran ? EXIT_DONE : run_complain(&ranking->entry[0].run, input);
}

int command_compare(const request *asked) {
    problem input = {0};
    portrait looks = {0};
    contest ranking = {0};
    chart plot = {0};
    int status = compare(asked, &input, &looks, &ranking);
    if (!status) {
        plot = chart_of_contest(&input, &ranking);
        status = report(&(findings){asked, &input, &looks, &ranking.entry[0].run, &ranking, &plot});
    }
    status = process_finish(status);
    chart_release(&plot);
    contest_release(&ranking);
    portrait_release(&looks);
    problem_release(&input);
    return status;
}
