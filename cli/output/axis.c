#include "cli/output/axis.h"

#include "cli/system/memory.h"

#include <math.h>

/* Past this ratio of the longest run to the shortest, a linear axis would hide the short ones. */
#define MOST_LINEAR_RATIO 25
#define SLACK 1e-9

/* The least of 1, 2 and 5 times a power of ten that is at least `step`. */
static double round_step(double step) {
    double decade = pow(10, floor(log10(step)));
    if (step <= decade * (1 + SLACK))
        return decade;
    if (step <= 2 * decade)
        return 2 * decade;
    return step <= 5 * decade ? 5 * decade : 10 * decade;
}

static void widen(double *least, double *most, const point_list *points) {
    for (int i = 0; i < points->count; i++) {
        if (points->at[i].y > 0) {
            *least = fmin(*least, points->at[i].y);
            *most = fmax(*most, points->at[i].y);
        }
    }
}

axis residual_axis(const chart *plot, int most_ticks) {
    double least = INFINITY;
    double most = 0;
    for (int i = 0; i < plot->curves; i++) {
        widen(&least, &most, &plot->curve[i].line);
        widen(&least, &most, &plot->curve[i].true_marks);
    }
    if (most == 0)
        least = most = 1;
    if (plot->goal > 0) {
        least = fmin(least, plot->goal);
        most = fmax(most, plot->goal);
    }
    /* A margin keeps the curve and the tolerance off the frame. */
    double margin = fmax(0.25, 0.04 * (log10(most) - log10(least)));
    axis scale = {.logarithmic = true, .low = log10(least) - margin, .high = log10(most) + margin};
    if (scale.high - scale.low < 2) { /* room for two ticks */
        scale.low = floor(scale.low + margin) - margin;
        scale.high = fmax(ceil(scale.high - margin), scale.low + margin + 1) + margin;
    }
    scale.step = round_step(fmax(1, (scale.high - scale.low) / most_ticks));
    return scale;
}

axis abscissa_axis(const chart *plot, abscissa quantity, int most_ticks) {
    double shortest = INFINITY;
    double longest = 0;
    for (int i = 0; i < plot->curves; i++) {
        const point_list *line = &plot->curve[i].line;
        double end = line->count ? line->at[line->count - 1].x[quantity] : 0;
        shortest = end > 0 ? fmin(shortest, end) : shortest;
        longest = fmax(longest, end);
    }
    axis scale = {.quantity = quantity};
    bool counts = quantity == AGAINST_ITERATIONS;
    if (plot->is_comparison && longest > MOST_LINEAR_RATIO * shortest) {
        scale.logarithmic = true;
        scale.low = counts ? 0 : floor(log10(shortest / 10));
        scale.high = log10(longest) + 0.03 * (log10(longest) - scale.low);
        scale.step = ceil((scale.high - scale.low) / most_ticks);
        return scale;
    }
    scale.high = 1.03 * (longest > 0 ? longest : 1);
    scale.step = round_step(fmax(counts ? 1 : 0, scale.high / most_ticks));
    return scale;
}

double axis_tick(const axis *scale, int index) {
    return (ceil(scale->low / scale->step - SLACK) + index) * scale->step + 0.0; /* never -0 */
}

int axis_ticks(const axis *scale) {
    return (int)floor((scale->high - axis_tick(scale, 0)) / scale->step + SLACK) + 1;
}

double axis_place_tick(const axis *scale, double tick) {
    return fmin(1, fmax(0, (tick - scale->low) / (scale->high - scale->low)));
}

double axis_place(const axis *scale, double value) {
    return axis_place_tick(scale, scale->logarithmic ? log10(value) : value);
}

short_text abscissa_label(const axis *scale, double tick) {
    static const char *const units[] = {"s", "ms", "us"};
    double value = scale->logarithmic ? pow(10, tick) : tick;
    if (scale->quantity == AGAINST_ITERATIONS || value == 0)
        return as_count(llround(value));
    int unit = 0;
    double size = scale->logarithmic ? value : scale->high; /* a linear axis keeps to one unit */
    while (size * pow(1000, unit) < 1 - SLACK && unit + 1 < COUNT_OF(units))
        unit++;
    short_text label;
    snprintf(label.text, sizeof label.text, "%g %s", value * pow(1000, unit), units[unit]);
    return label;
}

const char *abscissa_title(const axis *scale) {
    return scale->quantity == AGAINST_ITERATIONS ? "Iteration" : "Time, with set-up";
}
