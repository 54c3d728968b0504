#include "cli/commands/outputs.h"

#include "cli/commands/writing.h"
#include "cli/output/history_csv.h"
#include "cli/output/html_report.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

bool wants_chart(const request *asked) {
    return asked->terminal_plot || asked->svg || asked->report;
}

static void write_history(FILE *out, const void *data) {
    const solve_results *results = data;
    history_write_csv(out, results->run, results->ranking);
}

static int write_records(const solve_results *results) {
    const request *asked = results->asked;
    int status = asked->history ? write_printed_file(asked->history, write_history, results) : EXIT_DONE;
    if (asked->svg)
        status = graver_status(status, write_printed_file(asked->svg, chart_write_svg, results->plot));
    if (asked->report)
        status = graver_status(status, write_printed_file(asked->report, html_report_write, results));
    return status;
}

int write_outputs(const solve_results *results) {
    const request *asked = results->asked;
    const solve_run *run = results->run;
    int status = EXIT_DONE;
    console_clear_status();
    console_flush_warnings();
    writing_begin();
    if (asked->output)
        status = write_solution_file(
            asked->output,
            (vector_block){run->x, results->input->a.rows, run->columns, results->input->is_complex},
            run->options.threads);
    if (peers_rank() == 0)
        status = graver_status(status, write_records(results));
    writing_end();
    if (asked->terminal_plot && peers_rank() == 0)
        chart_draw_in_terminal(request_text_stream(asked), results->plot);
    return status;
}
