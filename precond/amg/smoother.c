#include "precond/amg/smoother.h"

#include "precond/amg/ghosts.h"
#include "precond/amg/smoother_loops.h"

// Up to this ratio of a row's sum to its diagonal, there is little to gain from scaling.
static const double FAIR_RATIO = 4;

// Row i gets the sum of |a_ij| scale[j] / scale[i]. Any positive scale gives a Gershgorin bound.
static double *scaled_magnitudes(Device *device, const Csr *a, const double *scale) {
    const int64_t stretches = a->nnz / STRETCH;
    MagnitudeSums sums = {.csr = *a, .column_scale = scale, .lanes = lanes_for(device, a->rows, a->nnz)};
    sums.row_sum = device_alloc(device, a->rows, sizeof(double));
    sums.stretch_sum = device_alloc(device, stretches, sizeof(double));
    amg_sum_stretches(device, stretches * sums.lanes, sums);
    amg_sum_rows(device, (int64_t)a->rows * sums.lanes, sums);
    device_free(device, sums.stretch_sum);
    return sums.row_sum;
}

double *row_magnitudes(Device *device, const Csr *a) {
    return scaled_magnitudes(device, a, NULL);
}

// The largest ratio of a row's sum to its diagonal, or 0 where all are fair.
static double unfair_ratio(Device *device, const LevelMatrix *a, const double *row_sum) {
    double ratio = 0;
    int64_t *largest = device_zeroed(device, 1, sizeof *largest);
    amg_find_largest_ratio(device, a->csr.rows, (DiagonalRatios){*a, row_sum, largest, FAIR_RATIO});
    device_download(device, &ratio, largest, sizeof ratio);
    device_free(device, largest);
    return a->halo ? ranks_largest(device->ranks, &device->error, ratio) : ratio;
}

// Where unknowns have different units, plain sums swamp the small ones and leave them unsmoothed. Returns the
// sums under a unit diagonal if those bound the spectrum more tightly, and otherwise NULL.
static double *tighter_magnitudes(Device *device, const LevelMatrix *a, const double *magnitudes) {
    const double plain_ratio = unfair_ratio(device, a, magnitudes);
    if (plain_ratio == 0)
        return NULL;
    double *scale = device_alloc(device, a->csr.columns, sizeof *scale);
    amg_scale_to_unit_diagonal(device, a->csr.rows, (UnitDiagonalScales){*a, scale});
    fill_ghosts(a->halo, scale, sizeof *scale);
    double *scaled = scaled_magnitudes(device, &a->csr, scale);
    device_free(device, scale);
    if (unfair_ratio(device, a, scaled) < plain_ratio)
        return scaled;
    device_free(device, scaled);
    return NULL;
}

void smoother_weights(Device *device, const LevelMatrix *a, const double *magnitudes, Precision precision,
                      void *weight) {
    double *tighter = tighter_magnitudes(device, a, magnitudes);
    amg_set_weights(device, a->csr.rows,
                    (SmootherWeights){*a, tighter ? tighter : magnitudes, precision, weight});
    device_free(device, tighter);
}

// A complex spectrum allows less damping, and no polynomial made for an interval. Otherwise the dampings are
// the reciprocal roots of Chebyshev's polynomial for the upper part of the spectrum.
Smoother smoother_of(int sweeps, bool symmetric, double largest) {
    const double lowest = (sweeps == 1 ? 0.15 : 0.1) * largest;
    Smoother smoother = {.sweeps = sweeps};
    for (int k = 0; k < sweeps; k++) {
        const double root = (largest + lowest) / 2 + (largest - lowest) / 2 * cos(M_PI * (k + 0.5) / sweeps);
        smoother.damping[k] = symmetric ? 1 / root : 1.3;
    }
    return smoother;
}
