/* The HTML report's bar charts and its spy plot. */
#include "cli/output/html_report.h"

#include "cli/output/problem_report.h"
#include "cli/output/summary.h"
#include "cli/system/escape.h"

#include <math.h>
#include <stdlib.h>

#define SHADES 5

/* One row of a <div class="bars">. A bar that is only there for scale is set `aside` in grey. */
static void put_bar(FILE *out, const char *label, double fraction, bool aside, const char *figure) {
    double percent = fraction > 0 ? 100 * fmin(1, fmax(fraction, 0.004)) : 0;
    fprintf(out, "<span>%s</span><div><i%s style=\"width:%.1f%%\"></i></div><span class=\"figure\">", label,
            aside ? " class=\"aside\"" : "", percent);
    put_typeset(out, figure);
    fputs("</span>\n", out);
}

typedef struct {
    const char *label;
    double seconds;
} phase;

void html_put_time_split(FILE *out, const problem *input, const solve_run *run) {
    phase phases[5 + PROFILE_PARTS] = {{"Read", input->read_seconds}};
    int count = 1;
    if (input->probe.info.device == CGSOLVE_DEVICE_GPU)
        phases[count++] = (phase){"GPU start", input->device_seconds};
    phases[count++] = (phase){"Convert", run->convert_seconds};
    phases[count++] = (phase){"Set-up", run->setup_seconds};
    phases[count++] = (phase){"Start-up", run->startup_seconds};
    int before_solve = count;
    for (int part = 0; part < PROFILE_PARTS; part++)
        if (run->profile.seconds[part] > 0)
            phases[count++] = (phase){part_title(part), run->profile.seconds[part]};
    if (!run->has_profile)
        phases[count++] = (phase){"Solve", run->solve_seconds};
    double longest = 0;
    for (int i = 0; i < count; i++)
        longest = fmax(longest, phases[i].seconds);
    fputs("<div class=\"bars\">\n", out);
    for (int i = 0; i < count; i++)
        put_bar(out, phases[i].label, phases[i].seconds / longest, i < before_solve,
                as_seconds(phases[i].seconds).text);
    fputs("</div>\n<p class=\"note\">Grey comes before the solve, and blue is the solve itself.</p>\n", out);
}

static void put_rate(FILE *out, const char *label, double rate, double scale, double peak) {
    char *figure = must_print("%s GB/s", as_figure(1e-9 * rate).text);
    if (peak > 0 && rate != peak)
        must_append(&figure, ", %.0f%%", 100 * rate / peak);
    put_bar(out, label, rate / scale, rate == peak, figure);
    free(figure);
}

void html_put_bandwidth(FILE *out, const problem *input, const solve_run *run) {
    double peak = input->probe.info.peak_bandwidth;
    double rates[PROFILE_PARTS];
    double scale = peak;
    for (int part = 0; part < PROFILE_PARTS; part++) {
        double seconds = run->profile.seconds[part];
        rates[part] = seconds > 0 ? run->profile.bytes[part] / seconds : 0;
        scale = fmax(scale, rates[part]);
    }
    fputs("<div class=\"bars\">\n", out);
    for (int part = 0; part < PROFILE_PARTS; part++)
        if (rates[part] > 0)
            put_rate(out, part_title(part), rates[part], scale, peak);
    if (peak > 0)
        put_rate(out, "The card's peak", peak, scale, peak);
    fprintf(
        out,
        "</div>\n<p class=\"note\">The least bytes that each part must move, with the matrix as it is held, "
        "over its time. %s</p>\n",
        peak > 0 ? "Data that stays on the chip can beat the peak." : "This device's peak isn't known.");
}

void html_put_times_ranked(FILE *out, const comparison *ranking) {
    int converged = 0;
    while (converged < ranking->count && ranking->entry[converged].ran &&
           run_converged(&ranking->entry[converged].run))
        converged++;
    if (converged < 2)
        return;
    double slowest = candidate_seconds(&ranking->entry[converged - 1]);
    fputs("<h3>Time to converge, with set-up</h3>\n<div class=\"bars\">\n", out);
    for (int i = 0; i < converged; i++) {
        double seconds = candidate_seconds(&ranking->entry[i]);
        put_bar(out, ranking->entry[i].label, seconds / slowest, i > 0, as_seconds(seconds).text);
    }
    fputs("</div>\n", out);
}

void html_put_row_lengths(FILE *out, const matrix_summary *summary) {
    double most = 0;
    for (int i = 0; i < summary->bins; i++)
        most = fmax(most, (double)summary->bin[i].rows);
    fputs("<div class=\"bars\">\n", out);
    for (const length_bin *bin = summary->bin; bin < summary->bin + summary->bins; bin++)
        put_bar(out, as_lengths(bin).text, (double)bin->rows / most, false,
                as_counted(bin->rows, "row").text);
    fputs("</div>\n", out);
}

/* From 0 for an empty cell to SHADES for the fullest, on a logarithmic scale. */
static int shade_of(int64_t nonzeros, int64_t most) {
    return (int)ceil(SHADES * (log1p((double)nonzeros) / log1p((double)most)));
}

static void put_cells_of_shade(FILE *out, const matrix_summary *summary, int shade, int64_t most) {
    fprintf(out, "<path opacity=\"%.2f\" d=\"", 0.1 + 0.9 * shade / SHADES);
    for (int row = 0; row < summary->side; row++) {
        const int64_t *cells = summary->cells + (ptrdiff_t)row * summary->side;
        for (int first = 0; first < summary->side; first++) {
            int length = 0;
            while (first + length < summary->side && shade_of(cells[first + length], most) == shade)
                length++;
            if (length)
                fprintf(out, "M%d %dh%dv1h-%dz", first, row, length, length);
            first += length;
        }
    }
    fputs("\"/>\n", out);
}

void html_put_spy_plot(FILE *out, const matrix_summary *summary) {
    int64_t most = 1;
    for (int i = 0; i < summary->side * summary->side; i++)
        most = summary->cells[i] > most ? summary->cells[i] : most;
    fprintf(out,
            "<svg class=\"pattern\" viewBox=\"0 0 %d %d\" shape-rendering=\"crispEdges\" role=\"img\" "
            "aria-label=\"Where the nonzeros are\">\n",
            summary->side, summary->side);
    for (int shade = 1; shade <= SHADES; shade++)
        put_cells_of_shade(out, summary, shade, most);
    fputs("</svg>\n<p class=\"note\">Stronger cells hold more nonzeros.</p>\n", out);
}
