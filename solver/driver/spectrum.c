#include "solver/driver/history.h"

#include <math.h>

// The matrix is L D L' with D = 1 / |alpha| and L's subdiagonal sqrt(beta). Counting the negative pivots of
// L D L' - shift in that form (the stationary qd transform) keeps small eigenvalues accurate.
static int64_t eigenvalues_below(const float *alpha, const float *beta, int64_t count, double shift) {
    int64_t below = 0;
    double carried = -shift;
    for (int64_t i = 0; i < count; i++) {
        const double d = 1 / fabs((double)alpha[i]);
        const double pivot = d + carried == 0 ? -DBL_EPSILON * d : d + carried;
        below += pivot < 0;
        carried = carried / pivot * d * fabs((double)beta[i]) - shift;
    }
    return below;
}

// Bisects on the exponent, since the eigenvalue may have any size.
static double eigenvalue(const float *alpha, const float *beta, int64_t count, int64_t index) {
    double low = -200, high = 200;
    while (high - low > 1e-7) {
        const double middle = (low + high) / 2;
        if (eigenvalues_below(alpha, beta, count, exp2(middle)) > index)
            high = middle;
        else
            low = middle;
    }
    return exp2((low + high) / 2);
}

void lanczos_extremes(const float *alpha, const float *beta, int64_t count, double *smallest,
                      double *largest) {
    *smallest = eigenvalue(alpha, beta, count, 0);
    *largest = eigenvalue(alpha, beta, count, count - 1);
}
