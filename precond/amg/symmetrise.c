#include "precond/amg/symmetrise.h"

#include "precond/amg/ghost_rows.h"
#include "precond/amg/symmetrise_loops.h"

// They remove the part of the first guess's error that changes from row to row. The rest is harmless.
enum { AVERAGING_SWEEPS = 6 };

// Scales are taken where they leave fewer than one in so many of the skewed rows.
enum { LEAST_GAIN = 4 };

static int64_t count_skewed_rows(Device *device, const Halo *halo, RowScales job) {
    int32_t count = 0;
    job.skewed_rows = device_zeroed(device, 1, sizeof count);
    amg_count_unequal_rows(device, job.matrix.rows, job);
    device_download(device, &count, job.skewed_rows, sizeof count);
    device_free(device, job.skewed_rows);
    return sum_over_ranks(halo, count);
}

static double *find_scales(Device *device, const Halo *halo, RowScales job, bool *symmetric) {
    const Csr *a = &job.matrix;
    const int64_t before = count_skewed_rows(device, halo, job);
    if (before == 0)
        return NULL;
    double *turns[] = {device_alloc(device, a->columns, sizeof(double)),
                       device_alloc(device, a->columns, sizeof(double))};
    job.next = turns[0];
    amg_guess_scales(device, a->rows, job);
    for (int sweep = 1; sweep <= AVERAGING_SWEEPS; sweep++) {
        fill_ghosts(halo, job.next, sizeof(double));
        job.logarithm = job.next;
        job.next = turns[sweep % 2];
        amg_average_scales(device, a->rows, job);
    }
    job.logarithm = job.next;
    job.scale = turns[(AVERAGING_SWEEPS + 1) % 2];
    amg_form_scales(device, a->rows, job);
    device_free(device, job.next);
    fill_ghosts(halo, job.scale, sizeof(double));
    const int64_t after = count_skewed_rows(device, halo, job);
    *symmetric = after == 0;
    if (LEAST_GAIN * after < before)
        return job.scale;
    device_free(device, job.scale);
    return NULL;
}

double *symmetrising_scales(Device *device, const Csr *a, const Halo *halo, bool *symmetric) {
    RowScales job = {.matrix = *a, .mirrors = mirror_entries(halo, a)};
    double *scales = find_scales(device, halo, job, symmetric);
    mirror_entries_free(halo, &job.mirrors);
    return scales;
}

void scale_rows(Device *device, const Csr *a, const double *scales, double factor) {
    if (scales || factor != 1)
        amg_scale_rows(device, a->rows,
                       (RowScales){.matrix = *a, .scale = (double *)scales, .factor = factor});
}
