/* Ranges and ticks that fit a chart. */
#ifndef CLI_OUTPUT_AXIS_H
#define CLI_OUTPUT_AXIS_H

#include "cli/output/chart.h"
#include "cli/output/units.h"

/* On a logarithmic axis the ends, the step and the ticks are exponents of ten. Ticks are at multiples of the
 * step. */
typedef struct {
    bool logarithmic;
    double low, high, step;
    abscissa quantity; /* of an x axis */
} axis;

axis residual_axis(const chart *plot, int most_ticks);
axis abscissa_axis(const chart *plot, abscissa quantity, int most_ticks);

int axis_ticks(const axis *scale);
double axis_tick(const axis *scale, int index);

/* From 0 to 1. What lies outside is put at the nearer end. */
double axis_place_tick(const axis *scale, double tick);
double axis_place(const axis *scale, double value);

short_text abscissa_label(const axis *scale, double tick);
const char *abscissa_title(const axis *scale);

#endif
