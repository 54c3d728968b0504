#include "cli/commands/deliver.h"

#include "cli/output/json_report.h"
#include "cli/system/console.h"
#include "cli/system/output.h"
#include "cli/system/process.h"

bool wants_chart(const request *asked) {
    return asked->terminal_plot || asked->svg || asked->report;
}

static void write_history(FILE *out, const void *data) {
    const findings *found = data;
    const contest *ranking = found->ranking;
    fprintf(out, HISTORY_HEADER "%s\n", ranking ? ",run" : "");
    if (!ranking)
        write_history_lines(out, found->run, NULL);
    for (int i = 0; ranking && i < ranking->count && ranking->entry[i].ran; i++)
        write_history_lines(out, &ranking->entry[i].run, ranking->entry[i].label);
}

int deliver(const findings *found) {
    const request *asked = found->asked;
    bool failed = false;
    console_clear_status();
    console_flush_warnings();
    if (asked->output)
        failed |= run_write_x(found->run, found->input, asked->output) != EXIT_DONE;
    console_clear_status();
    if (asked->history)
        failed |= output_write(asked->history, write_history, found) != EXIT_DONE;
    if (asked->svg)
        failed |= output_write(asked->svg, chart_write_svg, found->plot) != EXIT_DONE;
    if (asked->report)
        failed |= output_write(asked->report, page_write, found) != EXIT_DONE;
    if (asked->terminal_plot)
        chart_draw_in_terminal(request_text_stream(asked), found->plot);
    return failed ? EXIT_FAILED : EXIT_DONE;
}
