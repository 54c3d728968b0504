// Ruiz, "A scaling algorithm to equilibrate both rows and columns norms in matrices", 2001.
#include <float.h>
#include <math.h>

#include "precond/ilu/scaling.h"
#include "precond/ilu/workspace.h"

// Each sweep halves the exponents that remain, and a double's span 11 bits.
enum { MOST_SWEEPS = 16 };

// Returns whether the scale was about right already.
static bool rescale(double *scale, double largest) {
    if (largest == 0)
        return true;
    *scale = fmin(*scale / sqrt(largest), DBL_MAX);
    return fabs(largest - 1) < 0.05;
}

bool equilibrate_scales(const Csr *a, double *row_scale, double *column_scale, Watch *watch) {
    watch_begin(watch, "scaling", MOST_SWEEPS);
    HostWorkspace space = {.error = watch->error};
    double *column_largest = workspace_array(&space, a->rows, sizeof(double));
    bool settled = false;
    for (int sweep = 0; sweep < MOST_SWEEPS && !settled && watch_ok(watch); sweep++) {
        settled = true;
        for (int32_t i = 0; watch_matrix(watch, a, i); i++) {
            double largest = 0;
            for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
                const int32_t j = a->column[at];
                const double size = fabs(a->value[at]) * row_scale[i] * column_scale[j];
                largest = size > largest ? size : largest;
                column_largest[j] = size > column_largest[j] ? size : column_largest[j];
            }
            settled &= rescale(&row_scale[i], largest);
        }
        for (int32_t j = 0; j < a->rows; j++) {
            settled &= rescale(&column_scale[j], column_largest[j]);
            column_largest[j] = 0;
        }
    }
    // A row or column whose scale is out of range has all but underflowed, and is treated as an empty one.
    for (int32_t i = 0; i < a->rows; i++) {
        row_scale[i] = row_scale[i] < DBL_MAX ? row_scale[i] : 1;
        column_scale[i] = column_scale[i] < DBL_MAX ? column_scale[i] : 1;
    }
    return workspace_release(&space);
}
