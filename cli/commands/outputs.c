#include "cli/commands/outputs.h"

#include "cli/output/history_csv.h"
#include "cli/system/console.h"
#include "cli/system/output.h"
#include "cli/system/process.h"

bool wants_chart(const request *asked) {
    return asked->terminal_plot || asked->svg || asked->report;
}

static void write_history(FILE *out, const void *data) {
    const solve_results *results = data;
    history_write_csv(out, results->run, results->ranking);
}

int write_outputs(const solve_results *results) {
    const request *asked = results->asked;
    bool failed = false;
    console_clear_status();
    console_flush_warnings();
    if (asked->output)
        failed |= run_write_x(results->run, results->input, asked->output) != EXIT_DONE;
    console_clear_status();
    if (asked->history)
        failed |= output_write(asked->history, write_history, results) != EXIT_DONE;
    if (asked->svg)
        failed |= output_write(asked->svg, chart_write_svg, results->plot) != EXIT_DONE;
    if (asked->report)
        failed |= output_write(asked->report, html_report_write, results) != EXIT_DONE;
    if (asked->terminal_plot)
        chart_draw_in_terminal(request_text_stream(asked), results->plot);
    return failed ? EXIT_FAILED : EXIT_DONE;
}
