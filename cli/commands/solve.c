#include "cli/commands/commands.h"

#include "cli/commands/outputs.h"
#include "cli/output/json_report.h"
#include "cli/output/problem_report.h"
#include "cli/output/summary.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

static void print_json(const problem *input, const solve_run *run, double write_seconds) {
    json_writer json = json_start(stdout);
    json_matrix(&json, input);
    json_text(&json, "b", input->b_origin);
    json_device(&json, input);
    json_ranks(&json, &run->layout);
    json_settings(&json, &run->options);
    json_run(&json, run);
    json_object(&json, "seconds");
    json_input_seconds(&json, input);
    json_run_seconds(&json, run);
    json_number(&json, "write", write_seconds);
    json_number(&json, "total", process_seconds());
    json_close(&json);
    json_finish(&json);
}

static void print_summary(const solve_results *results, bool files_written, double write_seconds) {
    const request *asked = results->asked;
    const solve_run *run = results->run;
    printer to = {.out = request_text_stream(asked)};
    show_settings(to, results->input, run, asked->verbose);
    if (run->columns > 1)
        show_columns(to, run, asked->verbose);
    if (run->worst->result.attempts > 1)
        show_attempts(to, run->worst);
    show_outcome(to, run, asked->verbose);
    show_times(to, results->input, run, asked->output || asked->history ? write_seconds : 0);
    if (run->has_profile && asked->profile)
        show_profile(to, run);
    if (files_written)
        show_outputs(to, asked);
    show_advice(to, run);
    show_shortcut(to, run);
}

static void print_results(const solve_results *results, bool files_written, double write_seconds) {
    const solve_run *run = results->run;
    if (results->asked->json)
        print_json(results->input, run, write_seconds);
    else if (!results->asked->quiet)
        print_summary(results, files_written, write_seconds);
    else if (!run_converged(run))
        complain(EXIT_UNSOLVED, "%s: not converged: %s, at a residual of %.2e%s%s", results->input->name,
                 as_outcome(run).text, run->largest_residual, run->worst->result.advice[0] ? "; " : "",
                 run->worst->result.advice);
}

static int report(const solve_results *results) {
    const solve_run *run = results->run;
    double solved_at = process_seconds();
    int status = write_outputs(results);
    double write_seconds = process_seconds() - solved_at;
    if (peers_rank() == 0)
        print_results(results, status == EXIT_DONE, write_seconds);
    if (status)
        return status;
    return process_interrupted() ? EXIT_INTERRUPTED : run_exit_status(run);
}

static int solve(const request *asked, problem *input, matrix_summary *summary, solve_run *run) {
    int status = problem_read_system(input, asked);
    if (!status && asked->report)
        status = matrix_summary_compute(summary, input, asked->options.threads, true);
    if (status)
        return status;
    process_defer_interrupts();
    if (peers_use_mpi() && peers_any(process_interrupted())) /* there is nothing to keep yet */
        return EXIT_INTERRUPTED;
    if (!run_create_solver(run, input))
        return run_complain(run, input);
    problem_drop_matrix(input);
    return run_solve(run, input) ? EXIT_DONE : run_complain(run, input);
}

int command_solve(const request *asked) {
    problem input = {0};
    matrix_summary summary = {0};
    chart plot = {0};
    solve_run run = {.options = asked->options,
                     .label = "Solving",
                     .keeps_history = peers_rank() == 0 && (asked->history || wants_chart(asked))};
    int status = solve(asked, &input, &summary, &run);
    if (!status) {
        if (wants_chart(asked) && peers_rank() == 0)
            plot = chart_of_run(&input, &run);
        status = report(&(solve_results){
            .asked = asked, .input = &input, .summary = &summary, .run = &run, .plot = &plot});
    }
    status = process_finish(status);
    chart_release(&plot);
    run_release(&run);
    matrix_summary_release(&summary);
    problem_release(&input);
    return status;
}
