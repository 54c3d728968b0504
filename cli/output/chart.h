/* Convergence curves, thinned to what a picture can show. The terminal and the SVG draw the same chart. */
#ifndef CLI_OUTPUT_CHART_H
#define CLI_OUTPUT_CHART_H

#include "cli/job/comparison.h"

typedef enum { AGAINST_ITERATIONS, AGAINST_SECONDS } abscissa;

typedef struct {
    double x[2]; /* by abscissa */
    double y;    /* a relative residual: finite, but perhaps 0 */
} chart_point;

typedef struct {
    int count;
    chart_point *at;
} point_list;

typedef struct {
    char *label;
    point_list line, true_marks, restarts, new_attempts;
} chart_curve;

typedef struct {
    char *title;
    double goal;        /* 0 for none */
    bool is_comparison; /* drawn against time too, and perhaps on a logarithmic x axis */
    bool is_sequence;   /* each curve is an attempt that follows the one before */
    int curves;
    chart_curve *curve;
} chart;

/* Both need the runs' histories. */
chart chart_of_run(const problem *input, const solve_run *run);
chart chart_of_comparison(const problem *input, const comparison *ranking);
void chart_release(chart *plot);

/* Whether any curve has true residuals, restarts or new attempts to explain in a legend. */
typedef struct {
    bool true_marks, restarts, new_attempts;
} chart_marks;

chart_marks chart_marks_used(const chart *plot);

void chart_draw_in_terminal(FILE *out, const chart *plot);

/* A file by itself. `data` is the chart. */
void chart_write_svg(FILE *out, const void *data);

/* An element of the HTML report, `width` pixels wide. Lines and groups of true marks give their index in
 * data-curve.
 */
void chart_embed_svg(FILE *out, const chart *plot, int width);

#endif
