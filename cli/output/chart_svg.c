/* Draws a chart as SVG. Styles are attributes, which every converter reads; classes let HTML restyle it. */
#include "cli/output/axis.h"

#include "cli/system/escape.h"
#include "cli/system/memory.h"

#include <math.h>
#include <string.h>

#define INK "#222"
#define FAINT "#666"
#define GRID "#e6e6e6"
#define GOAL_STYLE "class=\"guide\" stroke=\"" FAINT "\" stroke-dasharray=\"5 4\""

enum { LEFT = 66, RIGHT = 14, TOP = 10, BELOW = 50, TITLE_HEIGHT = 26, LEGEND_ROW = 21, SWATCH = 24 };
enum { SINGLE_WIDTH = 720, COMPARISON_WIDTH = 960, LEAST_SIDE_BY_SIDE = 700 };

typedef struct {
    FILE *out;
    const chart *plot;
    double left, top, width, height;
    axis x, y;
} panel;

/* The first six are Okabe and Ito's, which stay distinct with colour blindness. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#7b52c9", "#8a8a8a"};

static const char *colour_of(int curve) {
    return colours[curve % COUNT_OF(colours)];
}

static void put_stroke(FILE *out, int curve) {
    static const char *const dashes[] = {"none", "7 3", "2 3"};
    fprintf(out, " fill=\"none\" stroke=\"%s\" stroke-dasharray=\"%s\"", colour_of(curve),
            dashes[curve / COUNT_OF(colours) % COUNT_OF(dashes)]);
}

static void put_line(FILE *out, double x, double y, double right, double down, const char *style) {
    fprintf(out, "<path d=\"M%.1f %.1fl%.1f %.1f\" %s/>\n", x, y, right, down, style);
}

static void put_text(FILE *out, double x, double y, const char *style, const char *text) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, style);
    put_typeset(out, text);
    fputs("</text>\n", out);
}

typedef enum { MARK_TRUE, MARK_ATTEMPT, MARK_RESTART } mark_kind;

static void put_mark(FILE *out, mark_kind kind, double x, double y, const char *colour) {
    if (kind == MARK_TRUE)
        fprintf(out,
                "<circle class=\"hollow\" cx=\"%.1f\" cy=\"%.1f\" r=\"3.2\" fill=\"#fff\" stroke=\"%s\" "
                "stroke-width=\"1.4\"/>\n",
                x, y, colour);
    else if (kind == MARK_ATTEMPT)
        fprintf(out, "<path d=\"M%.1f %.1fl5 5-5 5-5-5z\" fill=\"%s\"/>\n", x, y - 5, colour);
    else
        fprintf(out, "<path d=\"M%.1f %.1fv8\" stroke=\"%s\"/>\n", x, y - 4, colour);
}

static double x_of(const panel *frame, const chart_point *point) {
    return frame->left + frame->width * axis_place(&frame->x, point->x[frame->x.quantity]);
}

static double y_at(const panel *frame, double place) {
    return frame->top + frame->height * (1 - place);
}

static double y_of(const panel *frame, double residual) {
    return y_at(frame, axis_place(&frame->y, residual));
}

static void put_axes(const panel *frame) {
    static const char grid[] = "class=\"grid\" stroke=\"" GRID "\"";
    FILE *out = frame->out;
    double bottom = frame->top + frame->height;
    for (int i = 0; i < axis_ticks(&frame->y); i++) {
        double exponent = axis_tick(&frame->y, i);
        double y = y_at(frame, axis_place_tick(&frame->y, exponent));
        put_line(out, frame->left, y, frame->width, 0, grid);
        fprintf(out,
                "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">10<tspan dy=\"-5\" font-size=\"9.5\">%s%.0f"
                "</tspan></text>\n",
                frame->left - 6, y + 4.5, exponent < 0 ? "&#8722;" : "", fabs(exponent));
    }
    for (int i = 0; i < axis_ticks(&frame->x); i++) {
        double tick = axis_tick(&frame->x, i);
        double x = frame->left + frame->width * axis_place_tick(&frame->x, tick);
        put_line(out, x, frame->top, 0, frame->height, grid);
        put_text(out, x, bottom + 18, "text-anchor=\"middle\"", abscissa_label(&frame->x, tick).text);
    }
    fprintf(out,
            "<rect class=\"guide\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"none\" "
            "stroke=\"" FAINT "\"/>\n",
            frame->left, frame->top, frame->width, frame->height);
    put_text(out, frame->left + frame->width / 2, bottom + 38, "text-anchor=\"middle\"",
             abscissa_title(&frame->x));
    put_text(out, -(frame->top + frame->height / 2), frame->left - 50,
             "text-anchor=\"middle\" transform=\"rotate(-90)\"", "Relative residual");
}

static void put_curve(const panel *frame, int index) {
    const point_list *line = &frame->plot->curve[index].line;
    FILE *out = frame->out;
    bool is_dense = !frame->plot->is_comparison && line->count > frame->width;
    fprintf(out, "<polyline data-curve=\"%d\" stroke-linejoin=\"round\" stroke-width=\"%s\"", index,
            is_dense ? "1.3" : "1.6");
    put_stroke(out, index);
    fputs(" points=\"", out);
    for (int i = 0; i < line->count; i++)
        fprintf(out, "%s%.1f,%.1f", i ? " " : "", x_of(frame, &line->at[i]), y_of(frame, line->at[i].y));
    fputs("\"/>\n", out);
}

static void put_marks(const panel *frame, const point_list *marks, mark_kind kind, int curve) {
    for (const chart_point *mark = marks->at; mark && mark < marks->at + marks->count; mark++)
        put_mark(frame->out, kind, x_of(frame, mark),
                 kind == MARK_RESTART ? y_at(frame, 0) - 4 : y_of(frame, mark->y), colour_of(curve));
}

static void put_panel(panel *frame, abscissa quantity) {
    const chart *plot = frame->plot;
    frame->x = abscissa_axis(plot, quantity, (int)(frame->width / 60));
    frame->y = residual_axis(plot, (int)(frame->height / 30));
    put_axes(frame);
    if (plot->goal > 0)
        put_line(frame->out, frame->left, y_of(frame, plot->goal), frame->width, 0, GOAL_STYLE);
    for (int c = plot->curves - 1; c >= 0; c--) {
        if (plot->is_sequence && c > 0 && plot->curve[c].line.count)
            put_line(frame->out, x_of(frame, plot->curve[c].line.at), frame->top, 0, frame->height,
                     "class=\"guide\" stroke=\"" FAINT "\" stroke-dasharray=\"1 3\"");
        put_curve(frame, c);
    }
    for (int c = plot->curves - 1; c >= 0; c--) {
        put_marks(frame, &plot->curve[c].restarts, MARK_RESTART, c);
        put_marks(frame, &plot->curve[c].new_attempts, MARK_ATTEMPT, c);
        fprintf(frame->out, "<g data-curve=\"%d\">\n", c);
        put_marks(frame, &plot->curve[c].true_marks, MARK_TRUE, c);
        fputs("</g>\n", frame->out);
    }
}

/* Entries flow like words. With no stream it only measures. */
typedef struct {
    FILE *out;
    double left, right, least_entry;
    double x, y;
} legend;

static double entry_width(const char *label) {
    return SWATCH + 26 + 6.3 * (double)strlen(label);
}

/* Writes the label, and returns where the middle of its swatch goes. */
static double put_entry(legend *flow, const char *label) {
    double width = fmax(entry_width(label), flow->least_entry);
    if (flow->x > flow->left && flow->x + width - 20 > flow->right) {
        flow->x = flow->left;
        flow->y += LEGEND_ROW;
    }
    if (flow->out)
        put_text(flow->out, flow->x + SWATCH + 6, flow->y + 4.5, "", label);
    flow->x += width;
    return flow->x - width + SWATCH / 2.0;
}

static void put_mark_entry(legend *flow, mark_kind kind, const char *label) {
    double x = put_entry(flow, label);
    if (flow->out)
        put_mark(flow->out, kind, x, flow->y, FAINT);
}

static void put_curve_entries(legend *flow, const chart *plot) {
    for (int c = 0; c < plot->curves && plot->curves > 2; c++) /* many entries read better in columns */
        flow->least_entry = fmax(flow->least_entry, entry_width(plot->curve[c].label));
    for (int c = 0; c < plot->curves; c++) {
        double x = put_entry(flow, plot->curve[c].label);
        if (!flow->out)
            continue;
        fprintf(flow->out, "<path d=\"M%.1f %.1fh%d\" stroke-width=\"2.2\"", x - SWATCH / 2.0, flow->y,
                SWATCH);
        put_stroke(flow->out, c);
        fputs("/>\n", flow->out);
    }
    if (plot->curves > 1)
        flow->x = flow->right;
    flow->least_entry = 0;
}

/* Returns where the legend ends. */
static double put_legend(FILE *out, const chart *plot, int width, double top) {
    double left = width < LEAST_SIDE_BY_SIDE ? 8 : LEFT;
    legend flow = {.out = out, .left = left, .right = width - 4, .x = left, .y = top + LEGEND_ROW / 2.0};
    chart_marks marks = chart_marks_used(plot);
    put_curve_entries(&flow, plot);
    if (marks.true_marks)
        put_mark_entry(&flow, MARK_TRUE, "true residual");
    if (marks.new_attempts)
        put_mark_entry(&flow, MARK_ATTEMPT, "new attempt");
    if (marks.restarts)
        put_mark_entry(&flow, MARK_RESTART, "restart");
    if (plot->goal > 0) {
        char label[32];
        snprintf(label, sizeof label, "tolerance %.3g", plot->goal);
        double x = put_entry(&flow, label);
        if (out)
            put_line(out, x - SWATCH / 2.0, flow.y, SWATCH, 0, GOAL_STYLE);
    }
    return flow.y + LEGEND_ROW * 0.75;
}

static void put_svg(FILE *out, const chart *plot, int width, bool standalone) {
    int panels = plot->is_comparison ? 2 : 1;
    int across = width >= LEAST_SIDE_BY_SIDE ? panels : 1;
    int down = panels / across;
    double top = TOP + (standalone ? TITLE_HEIGHT : 0);
    panel frame = {.out = out, .plot = plot, .width = (double)width / across - LEFT - RIGHT};
    frame.height = width >= LEAST_SIDE_BY_SIDE ? 330 : 240;
    double legend_top = top + down * (frame.height + BELOW);
    double height = put_legend(NULL, plot, width, legend_top);
    fprintf(out,
            "<svg%s width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" role=\"img\" fill=\"" INK "\" "
            "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" aria-label=\"Convergence\">\n",
            standalone ? " xmlns=\"http://www.w3.org/2000/svg\"" : "", width, height, width, height);
    if (standalone) {
        fprintf(out, "<rect width=\"%d\" height=\"%.0f\" fill=\"#fff\"/>\n", width, height);
        fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"14\" font-weight=\"bold\">", LEFT,
                TITLE_HEIGHT - 2);
        put_markup(out, plot->title);
        fputs("</text>\n", out);
    }
    for (int i = 0; i < panels; i++) {
        frame.left = LEFT + (across > 1 ? i * width / 2.0 : 0);
        frame.top = top + (down > 1 ? i * (frame.height + BELOW) : 0);
        put_panel(&frame, (abscissa)i);
    }
    put_legend(out, plot, width, legend_top);
    fputs("</svg>\n", out);
}

void chart_write_svg(FILE *out, const void *data) {
    const chart *plot = data;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    put_svg(out, plot, plot->is_comparison ? COMPARISON_WIDTH : SINGLE_WIDTH, true);
}

void chart_embed_svg(FILE *out, const chart *plot, int width) {
    put_svg(out, plot, width, false);
}
