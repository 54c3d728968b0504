#include "cli/output/ranking.h"

#include "cli/output/units.h"

void show_ranking(printer to, const comparison *ranking) {
    table grid = table_start(">#\tMethod\tResult\t>Iterations\t>Residual\t>Set-up\t>Solve\t>Time\t>SpMV");
    for (int i = 0; i < ranking->count; i++) {
        const candidate *entry = &ranking->entry[i];
        const solve_run *run = &entry->run;
        if (!entry->ran) {
            table_row(&grid, "\t%s\tnot run", entry->label);
            continue;
        }
        table_row(&grid, "%d\t%s\t%s\t%s\t%.1e\t%s\t%s\t%s\t%s", i + 1, entry->label,
                  cgsolve_reason_name(run->worst->result.reason), as_count(run->most_iterations).text,
                  run->largest_residual, as_seconds(run->setup_seconds).text,
                  as_seconds(run->solve_seconds).text, as_seconds(candidate_seconds(entry)).text,
                  as_percent(entry->spmv_share, 1).text);
    }
    table_finish(&grid, to);
}

void show_ranking_notes(printer to, const comparison *ranking) {
    const char *label = "Not run";
    for (const candidate *entry = ranking->entry; entry < ranking->entry + ranking->count; entry++) {
        if (!entry->ran) {
            print_line(to, label, "%s: %s", entry->label, entry->run.error.message);
            label = "";
        }
    }
    double startup_seconds = 0;
    for (int i = 0; i < ranking->count; i++)
        startup_seconds += ranking->entry[i].run.startup_seconds;
    print_line(to, "Start-up", "%s in all, which the times above leave out",
               as_seconds(startup_seconds).text);
    const candidate *best = ranking->entry;
    if (run_converged(&best->run))
        print_coloured_line(to, COLOUR_GOOD, "Fastest", best->flags);
    else
        print_coloured_line(to, COLOUR_BAD, "Result", "none converged");
}
