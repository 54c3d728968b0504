// Where L and S act on a vector as l and s times diag(L) do, the weights should give alpha + theta / l = 1 /
// s. A rough vector and a smooth one fix both.
#include <stdlib.h>

#include "precond/schur/schur.h"
#include "precond/schur/weights_loops.h"
#include "runtime/memory.h"

// Steps of inverse iteration with L's cycle, which make the rough vector smooth.
enum { SMOOTHING_STEPS = 3 };

// The second cycle has to raise the smooth vector's weight this many times to pay for itself.
static const double LEAST_GAIN = 4;

// The cycle solves rough vectors only in part, so the diagonal always keeps this share of them.
static const double LEAST_DIAGONAL_SHARE = 0.1;

typedef struct {
    const Schur *schur;
    Operator *a;
    SchurProbe probe;
    void *x, *ax; // of A's length
    double *chunk_sums;
} Gauge;

typedef struct {
    double l, s;
} RayleighQuotients;

static double energy(const Gauge *gauge, const void *image, const int32_t *row) {
    Device *device = gauge->a->device;
    const int64_t chunks = divide_up(gauge->probe.count, PROBE_CHUNK);
    SchurProbe probe = gauge->probe;
    probe.image = image;
    probe.row = row;
    schur_sum_energy(device, chunks, probe);
    double sum = 0;
    if (device_download(device, gauge->chunk_sums, probe.sums, (size_t)chunks * sizeof sum))
        for (int64_t i = 0; i < chunks; i++)
            sum += gauge->chunk_sums[i];
    return sum;
}

// A [-F^-1 G p; p] = [0; -S p]
static RayleighQuotients quotients(const Gauge *gauge) {
    const Schur *schur = gauge->schur;
    const SchurBlock *u = &schur->leading, *p = &schur->constraint;
    const bool cycle_negates = !schur->triangular && diagonal_is_mostly_negative(&u->facts);
    operator_multiply(schur->gradient, &(Product){.alpha = cycle_negates ? 1 : -1, .x = p->z, .y = u->r});
    schur_block_solve(u, NULL);
    schur_merge(schur, gauge->x, NULL);
    operator_multiply(gauge->a, &(Product){.alpha = -1, .x = gauge->x, .y = gauge->ax});
    const double norm = energy(gauge, NULL, NULL);
    RayleighQuotients found = {1, energy(gauge, gauge->ax, schur->split.row + schur->split.leading) / norm};
    if (p->a) {
        operator_multiply(p->a, &(Product){.alpha = 1, .x = p->z, .y = p->r});
        found.l = energy(gauge, p->r, NULL) / norm;
    }
    return found;
}

static void smooth_probe(Gauge *gauge) {
    for (int step = 0; step < SMOOTHING_STEPS; step++) {
        gauge->probe.factor = 1 / sqrt(energy(gauge, NULL, NULL));
        schur_weigh_probe(gauge->a->device, gauge->probe.count, gauge->probe);
        schur_block_solve(&gauge->schur->constraint, NULL);
    }
}

static bool are_positive(RayleighQuotients q) {
    return isnormal(q.l) && isnormal(q.s) && q.l > 0 && q.s > 0;
}

static SchurWeights fit(RayleighQuotients rough, RayleighQuotients smooth) {
    if (!are_positive(rough))
        return (SchurWeights){1, 0};
    if (!are_positive(smooth) || smooth.l >= rough.l || rough.s < LEAST_GAIN * smooth.s)
        return (SchurWeights){1 / rough.s, 0};
    const double theta = (1 / smooth.s - 1 / rough.s) / (1 / smooth.l - 1 / rough.l);
    return (SchurWeights){fmax(1 / rough.s - theta / rough.l, LEAST_DIAGONAL_SHARE / rough.s), theta};
}

SchurWeights schur_measure_weights(const Schur *schur, Operator *a) {
    Device *device = a->device;
    const int64_t count = schur->split.constraints, chunks = divide_up(count, PROBE_CHUNK);
    Gauge gauge = {
        schur, a,
        .probe = {a->precision, count, schur->diagonal, schur->constraint.r, .z = schur->constraint.z}};
    gauge.probe.sums = device_alloc(device, chunks, sizeof(double));
    gauge.x = device_zeroed(device, padded_rows(a->rows), precision_bytes(a->precision));
    gauge.ax = device_zeroed(device, padded_rows(a->rows), precision_bytes(a->precision));
    gauge.chunk_sums = host_alloc(&device->error, chunks, sizeof(double));
    RayleighQuotients rough = {0}, smooth = {0};
    if (device_ok(device)) {
        schur_draw_probe(device, count, gauge.probe);
        rough = quotients(&gauge);
    }
    if (device_ok(device) && schur->constraint.m) {
        smooth_probe(&gauge);
        smooth = quotients(&gauge);
    }
    device_free_each(device, gauge.probe.sums, gauge.x, gauge.ax);
    free(gauge.chunk_sums);
    const SchurWeights fitted = fit(rough, smooth);
    return (SchurWeights){SCHUR_DAMPING * fitted.alpha, SCHUR_DAMPING * fitted.theta};
}
