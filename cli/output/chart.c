#include "cli/output/chart.h"

#include "cli/output/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LINE_BUCKETS 600
#define MARK_BUCKETS 40
#define MOST_COLUMN_CURVES 8

/* Iterations first to last - 1 of a column. */
typedef struct {
    const column_result *column;
    int64_t first, last;
    double start_seconds;
    const cgsolve_attempt *follows; /* whose best x it starts from; may be NULL */
} stretch;

static void add_value(point_list *list, const stretch *part, int64_t i, double y) {
    if (!isfinite(y) || (list->count && list->at[list->count - 1].x[AGAINST_ITERATIONS] == (double)i))
        return;
    list->at = must_resize(list->at, (size_t)list->count + 1, sizeof *list->at);
    list->at[list->count++] =
        (chart_point){{(double)i, part->start_seconds + part->column->history.seconds[i]}, y};
}

static void add_point(point_list *list, const stretch *part, const double *norms, int64_t i) {
    add_value(list, part, i, relative_to_b(part->column, norms[i]));
}

/* Keeping both extremes of a bucket keeps every spike. */
static void add_extremes(point_list *list, const stretch *part, const double *norms, int64_t first,
                         int64_t last) {
    int64_t lowest = -1;
    int64_t highest = -1;
    for (int64_t i = first; i < last; i++) {
        if (!isfinite(norms[i]))
            continue;
        lowest = lowest < 0 || norms[i] < norms[lowest] ? i : lowest;
        highest = highest < 0 || norms[i] > norms[highest] ? i : highest;
    }
    if (lowest >= 0) {
        add_point(list, part, norms, lowest < highest ? lowest : highest);
        add_point(list, part, norms, lowest < highest ? highest : lowest);
    }
}

/* With `fine_start` the first buckets are narrower, as a logarithmic x axis stretches them. */
static void add_thinned(point_list *list, const stretch *part, const double *norms, int buckets,
                        bool fine_start) {
    int64_t widest = part->column->history.count / buckets + 1;
    add_point(list, part, norms, part->first);
    for (int64_t first = part->first + 1, last; first < part->last; first = last) {
        int64_t width = fine_start && first / 50 + 1 < widest ? first / 50 + 1 : widest;
        last = first + width < part->last ? first + width : part->last;
        add_extremes(list, part, norms, first, last);
    }
    add_point(list, part, norms, part->last - 1);
}

static void add_events(chart_curve *drawn, const stretch *part) {
    const cgsolve_history *history = &part->column->history;
    int64_t next_restart = 0;
    for (int64_t i = part->first; i < part->last; i++) {
        if (history->restarted[i] && i >= next_restart) {
            add_point(&drawn->restarts, part, history->residual, i);
            next_restart = i + history->count / (4L * MARK_BUCKETS);
        }
        if (i > part->first && history->attempt[i] != history->attempt[i - 1])
            add_point(&drawn->new_attempts, part, history->residual, i);
    }
}

/* Takes over `label`. */
static void add_curve(chart *plot, char *label, stretch part) {
    const cgsolve_history *history = &part.column->history;
    plot->curve = must_resize(plot->curve, (size_t)plot->curves + 1, sizeof *plot->curve);
    chart_curve *drawn = &plot->curve[plot->curves++];
    *drawn = (chart_curve){0};
    drawn->label = label;
    if (part.first >= part.last)
        return;
    if (part.follows && part.first > 0)
        add_value(&drawn->line, &part, part.first - 1, part.follows->relative_residual);
    add_thinned(&drawn->line, &part, history->residual, LINE_BUCKETS, plot->is_comparison);
    if (plot->is_comparison) /* many curves leave room only for where each truly ended */
        add_point(&drawn->true_marks, &part, history->true_residual, part.last - 1);
    else
        add_thinned(&drawn->true_marks, &part, history->true_residual, MARK_BUCKETS, false);
    add_events(drawn, &part);
    if (plot->is_comparison)
        drawn->restarts.count = 0;
}

static stretch whole(const column_result *column, double start_seconds) {
    return (stretch){column, 0, column->history.count, start_seconds, NULL};
}

static char *with_failure(char *label, cgsolve_reason reason) {
    if (reason != CGSOLVE_CONVERGED)
        must_append(&label, " (%s)", cgsolve_reason_name(reason));
    return label;
}

static void add_attempts(chart *plot, const column_result *column) {
    stretch part = {.column = column};
    plot->is_sequence = true;
    for (int i = 0; i < column->result.attempts; i++) {
        part.first = part.last;
        while (part.last < column->history.count && column->history.attempt[part.last] <= i + 1)
            part.last++;
        const cgsolve_attempt *attempt = &column->attempts[i];
        add_curve(plot, with_failure(must_print("%s", as_attempt(attempt).text), attempt->reason), part);
        part.follows = attempt;
    }
}

static chart empty_chart(const problem *input, const solve_run *run) {
    const char *slash = strrchr(input->name, '/');
    chart plot = {.title = must_print("%s", slash ? slash + 1 : input->name)};
    plot.goal = fmax(run->options.tol, relative_to_b(run->worst, run->options.atol));
    plot.goal = isfinite(plot.goal) ? plot.goal : 0;
    return plot;
}

chart chart_of_run(const problem *input, const solve_run *run) {
    chart plot = empty_chart(input, run);
    if (run->columns > MOST_COLUMN_CURVES)
        must_append(&plot.title, ", column %s, the worst of %s", as_count(run->worst - run->column + 1).text,
                    as_count(run->columns).text);
    if (run->columns == 1 || run->columns > MOST_COLUMN_CURVES) {
        add_attempts(&plot, run->worst);
        return plot;
    }
    for (int c = 0; c < run->columns; c++)
        add_curve(&plot, with_failure(must_print("column %d", c + 1), run->column[c].result.reason),
                  whole(&run->column[c], 0));
    return plot;
}

chart chart_of_comparison(const problem *input, const comparison *ranking) {
    chart plot = empty_chart(input, &ranking->entry[0].run);
    plot.is_comparison = true;
    for (int i = 0; i < ranking->count && ranking->entry[i].ran; i++) {
        const column_result *column = ranking->entry[i].run.worst;
        add_curve(&plot, with_failure(must_print("%s", ranking->entry[i].label), column->result.reason),
                  whole(column, column->result.setup_seconds));
    }
    return plot;
}

chart_marks chart_marks_used(const chart *plot) {
    chart_marks used = {0};
    for (const chart_curve *drawn = plot->curve; drawn < plot->curve + plot->curves; drawn++) {
        used.true_marks |= drawn->true_marks.count > 0;
        used.restarts |= drawn->restarts.count > 0;
        used.new_attempts |= drawn->new_attempts.count > 0;
    }
    return used;
}

void chart_release(chart *plot) {
    for (chart_curve *drawn = plot->curve; drawn < plot->curve + plot->curves; drawn++) {
        free(drawn->label);
        free(drawn->line.at);
        free(drawn->true_marks.at);
        free(drawn->restarts.at);
        free(drawn->new_attempts.at);
    }
    free(plot->curve);
    free(plot->title);
}
