#include "cli/output/html_report.h"

#include "cli/output/ranking.h"
#include "cli/output/subject.h"
#include "cli/output/summary.h"
#include "cli/system/console.h"

#include "cli/system/escape.h"

#include <stdlib.h>

/* The chart is drawn twice, because scaling one drawing down would make its text too small to read. */
enum { WIDE_CHART = 918, NARROW_CHART = 340 };

static sheet on_page(FILE *out) {
    return (sheet){.out = out, .html = true};
}

static void put_head(FILE *out, const findings *found) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>cgsolve: ",
          out);
    put_markup(out, found->plot->title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n", page_style);
}

static void put_tile(FILE *out, const char *label, const char *figure) {
    fprintf(out, "<div>%s<b>", label);
    put_typeset(out, figure);
    fputs("</b></div>\n", out);
}

static void put_verdict(FILE *out, const findings *found) {
    const solve_run *run = found->run;
    bool converged = run_converged(run);
    fputs("<p class=\"note\">", out);
    put_markup(out, found->input->name);
    fputs(" on ", out);
    put_markup(out, found->input->probe.info.name);
    fprintf(out, "</p>\n<h1 class=\"%s\">", converged ? "good" : "bad");
    if (!found->ranking)
        fprintf(out, "%s%s", converged ? "" : "Not converged: ", as_verdict(run).text);
    else if (converged)
        fprintf(out, "Fastest of %d: %s", found->ranking->count, found->ranking->entry[0].label);
    else
        fprintf(out, "None of %d converged", found->ranking->count);
    fputs("</h1>\n", out);
    if (!found->ranking && run->worst->result.advice[0]) {
        fputs("<p class=\"advice\">", out);
        put_typeset(out, run->worst->result.advice);
        fputs("</p>\n", out);
    }
}

static void put_tiles(FILE *out, const solve_run *run) {
    fputs("<div class=\"tiles\">\n", out);
    char residual[32];
    snprintf(residual, sizeof residual, "%.2e", run->largest_residual);
    put_tile(out, "True residual", residual);
    put_tile(out, "Iterations", as_count(run->most_iterations).text);
    put_tile(out, "Set-up", as_seconds(run->setup_seconds).text);
    put_tile(out, "Solve", as_seconds(run->solve_seconds).text);
    fputs("</div>\n", out);
}

static void open_section(FILE *out, const char *title) {
    fprintf(out, "<section>\n<h2>%s</h2>\n", title);
}

static void put_convergence(FILE *out, const findings *found) {
    open_section(out, "Convergence");
    fputs("<div class=\"chart wide\">\n", out);
    chart_embed_svg(out, found->plot, WIDE_CHART);
    fputs("</div>\n<div class=\"chart narrow\">\n", out);
    chart_embed_svg(out, found->plot, NARROW_CHART);
    fputs("</div>\n", out);
    if (!found->ranking && found->run->columns > 1)
        show_columns(on_page(out), found->run, true);
    if (!found->ranking && found->run->worst->result.attempts > 1)
        show_attempts(on_page(out), found->run->worst);
    fputs("</section>\n", out);
}

static void put_warnings(FILE *out) {
    for (int i = 0; console_warning(i); i++)
        sheet_line(on_page(out), i ? "" : "Warnings", "%s", console_warning(i));
}

static void put_summary(FILE *out, const findings *found) {
    open_section(out, "Result and settings");
    fputs("<dl>\n", out);
    show_outcome(on_page(out), found->run, true);
    show_shortcut(on_page(out), found->run);
    put_warnings(out);
    show_setting(on_page(out), found->input, found->run, true);
    show_times(on_page(out), found->input, found->run, 0);
    fputs("</dl>\n</section>\n", out);
}

static void put_time(FILE *out, const findings *found) {
    open_section(out, "Where the time went");
    page_put_time_split(out, found->input, found->run);
    if (found->run->has_profile) {
        fputs("<h3>Bandwidth</h3>\n", out);
        page_put_bandwidth(out, found->input, found->run);
        show_profile(on_page(out), found->run);
    }
    fputs("</section>\n", out);
}

static void put_ranking(FILE *out, const findings *found) {
    open_section(out, "Ranking");
    fputs("<div class=\"ranking\">\n", out);
    show_ranking(on_page(out), found->ranking);
    fputs("</div>\n<dl>\n", out);
    show_b(on_page(out), found->input);
    show_device(on_page(out), found->input, NULL);
    put_warnings(out);
    show_ranking_notes(on_page(out), found->ranking);
    fputs("</dl>\n", out);
    page_put_times_ranked(out, found->ranking);
    fputs("</section>\n", out);
}

static void put_matrix(FILE *out, const findings *found) {
    open_section(out, "The matrix");
    fputs("<div class=\"pair\">\n<div>\n", out);
    page_put_pattern(out, found->looks);
    fputs("</div>\n<div>\n<dl>\n", out);
    show_matrix(on_page(out), found->input, false);
    show_portrait(on_page(out), found->input, found->looks);
    fputs("</dl>\n<h3>Row lengths</h3>\n", out);
    page_put_row_lengths(out, found->looks);
    fputs("</div>\n</div>\n</section>\n", out);
}

static void put_command(FILE *out, const request *asked) {
    char *command = request_command_line(asked);
    open_section(out, "To run it again");
    fputs("<pre>", out);
    put_markup(out, command);
    fputs("</pre>\n</section>\n", out);
    free(command);
}

static void put_values(FILE *out, const char *key, const point_list *points) {
    fprintf(out, ", %s: [", key);
    for (int i = 0; i < points->count; i++) {
        const chart_point *point = &points->at[i];
        fprintf(out, "[%.0f,%.3g,%.3g],", point->x[AGAINST_ITERATIONS], 1e3 * point->x[AGAINST_SECONDS],
                point->y);
    }
    fputc(']', out);
}

/* The labels are the program's own words, so nothing in them can end the script. */
static void put_hover(FILE *out, const chart *plot) {
    fputs("<div id=\"tip\" hidden></div><div id=\"spot\" hidden></div>\n<script>\nconst curves = [\n", out);
    for (const chart_curve *drawn = plot->curve; drawn < plot->curve + plot->curves; drawn++) {
        fprintf(out, "{label: \"%s\"", drawn->label);
        put_values(out, "line", &drawn->line);
        put_values(out, "marks", &drawn->true_marks);
        fputs("},\n", out);
    }
    fprintf(out, "];\n%s</script>\n", page_script);
}

void page_write(FILE *out, const void *data) {
    const findings *found = data;
    put_head(out, found);
    fputs("<body>\n<main>\n", out);
    put_verdict(out, found);
    put_tiles(out, found->run);
    put_convergence(out, found);
    if (found->ranking) {
        put_ranking(out, found);
    } else {
        put_summary(out, found);
        put_time(out, found);
    }
    put_matrix(out, found);
    put_command(out, found->asked);
    fprintf(out, "<footer>cgsolve %s</footer>\n</main>\n", cgsolve_version());
    put_hover(out, found->plot);
    fputs("</body>\n</html>\n", out);
}
