#include "cli/output/html_report.h"

#include "cli/output/problem_report.h"
#include "cli/output/ranking.h"
#include "cli/output/summary.h"
#include "cli/system/console.h"

#include "cli/system/escape.h"

#include <stdlib.h>

/* The chart is drawn twice, because scaling one drawing down would make its text too small to read. */
enum { WIDE_CHART = 918, NARROW_CHART = 340 };

static printer as_html(FILE *out) {
    return (printer){.out = out, .html = true};
}

static void put_head(FILE *out, const solve_results *results) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>cgsolve: ",
          out);
    put_markup(out, results->plot->title);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n", html_style);
}

static void put_tile(FILE *out, const char *label, const char *figure) {
    fprintf(out, "<div>%s<b>", label);
    put_typeset(out, figure);
    fputs("</b></div>\n", out);
}

static void put_outcome(FILE *out, const solve_results *results) {
    const solve_run *run = results->run;
    bool converged = run_converged(run);
    fputs("<p class=\"note\">", out);
    put_markup(out, results->input->name);
    fputs(" on ", out);
    put_markup(out, results->input->probe.info.name);
    fprintf(out, "</p>\n<h1 class=\"%s\">", converged ? "good" : "bad");
    if (!results->ranking)
        fprintf(out, "%s%s", converged ? "" : "Not converged: ", as_outcome(run).text);
    else if (converged)
        fprintf(out, "Fastest of %d: %s", results->ranking->count, results->ranking->entry[0].label);
    else
        fprintf(out, "None of %d converged", results->ranking->count);
    fputs("</h1>\n", out);
    if (!results->ranking && run->worst->result.advice[0]) {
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

static void put_convergence(FILE *out, const solve_results *results) {
    open_section(out, "Convergence");
    fputs("<div class=\"chart wide\">\n", out);
    chart_embed_svg(out, results->plot, WIDE_CHART);
    fputs("</div>\n<div class=\"chart narrow\">\n", out);
    chart_embed_svg(out, results->plot, NARROW_CHART);
    fputs("</div>\n", out);
    if (!results->ranking && results->run->columns > 1)
        show_columns(as_html(out), results->run, true);
    if (!results->ranking && results->run->worst->result.attempts > 1)
        show_attempts(as_html(out), results->run->worst);
    fputs("</section>\n", out);
}

static void put_warnings(FILE *out) {
    for (int i = 0; console_warning(i); i++)
        print_line(as_html(out), i ? "" : "Warnings", "%s", console_warning(i));
}

static void put_summary(FILE *out, const solve_results *results) {
    open_section(out, "Result and settings");
    fputs("<dl>\n", out);
    show_outcome(as_html(out), results->run, true);
    show_shortcut(as_html(out), results->run);
    put_warnings(out);
    show_settings(as_html(out), results->input, results->run, true);
    show_times(as_html(out), results->input, results->run, 0);
    fputs("</dl>\n</section>\n", out);
}

static void put_time(FILE *out, const solve_results *results) {
    open_section(out, "Where the time went");
    html_put_time_split(out, results->input, results->run);
    if (results->run->has_profile) {
        fputs("<h3>Bandwidth</h3>\n", out);
        html_put_bandwidth(out, results->input, results->run);
        show_profile(as_html(out), results->run);
    }
    fputs("</section>\n", out);
}

static void put_ranking(FILE *out, const solve_results *results) {
    open_section(out, "Ranking");
    fputs("<div class=\"ranking\">\n", out);
    show_ranking(as_html(out), results->ranking);
    fputs("</div>\n<dl>\n", out);
    show_b(as_html(out), results->input);
    show_device(as_html(out), results->input, NULL);
    put_warnings(out);
    show_ranking_notes(as_html(out), results->ranking);
    fputs("</dl>\n", out);
    html_put_times_ranked(out, results->ranking);
    fputs("</section>\n", out);
}

static void put_matrix(FILE *out, const solve_results *results) {
    open_section(out, "The matrix");
    fputs("<div class=\"pair\">\n<div>\n", out);
    html_put_spy_plot(out, results->summary);
    fputs("</div>\n<div>\n<dl>\n", out);
    show_matrix(as_html(out), results->input, false);
    show_matrix_summary(as_html(out), results->input, results->summary);
    fputs("</dl>\n<h3>Row lengths</h3>\n", out);
    html_put_row_lengths(out, results->summary);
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
    fprintf(out, "];\n%s</script>\n", html_script);
}

void html_report_write(FILE *out, const void *data) {
    const solve_results *results = data;
    put_head(out, results);
    fputs("<body>\n<main>\n", out);
    put_outcome(out, results);
    put_tiles(out, results->run);
    put_convergence(out, results);
    if (results->ranking) {
        put_ranking(out, results);
    } else {
        put_summary(out, results);
        put_time(out, results);
    }
    put_matrix(out, results);
    put_command(out, results->asked);
    fprintf(out, "<footer>cgsolve %s</footer>\n</main>\n", cgsolve_version());
    put_hover(out, results->plot);
    fputs("</body>\n</html>\n", out);
}
