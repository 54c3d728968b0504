#include "cli/output/history_csv.h"

#include <inttypes.h>
#include <math.h>

/* `label` is one more field for each line, or NULL. */
static void write_lines(FILE *out, const solve_run *run, const char *label) {
    for (int64_t c = 0; c < run->columns; c++) {
        const column_result *column = &run->column[c];
        const cgsolve_history *history = &column->history;
        for (int64_t i = 0; i < history->count; i++) {
            double residual = fabs(history->residual[i]); /* a NaN may carry a sign */
            fprintf(out, "%" PRId64 ",%.17g,%.17g,", i, residual, relative_to_b(column, residual));
            if (!isnan(history->true_residual[i]))
                fprintf(out, "%.17g", relative_to_b(column, history->true_residual[i]));
            fprintf(out, ",%d,%" PRId64, history->attempt[i], c + 1);
            if (label)
                fprintf(out, ",\"%s\"", label);
            fputc('\n', out);
        }
    }
}

void history_write_csv(FILE *out, const solve_run *run, const comparison *ranking) {
    fprintf(out, "iteration,residual,relative_residual,true_relative_residual,attempt,column%s\n",
            ranking ? ",run" : "");
    if (!ranking)
        write_lines(out, run, NULL);
    for (int i = 0; ranking && i < ranking->count && ranking->entry[i].ran; i++)
        write_lines(out, &ranking->entry[i].run, ranking->entry[i].label);
}
