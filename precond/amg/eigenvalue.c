#include "precond/amg/eigenvalue.h"

#include <stdlib.h>

#include "matrices/halo.h"
#include "precond/amg/eigenvalue_loops.h"
#include "runtime/memory.h"

enum { STEPS = 10, BISECTIONS = 12 };

// Below this subdiagonal entry the Krylov space is exhausted, and later steps are noise.
static const double EXHAUSTED = 0.01;

// Whether an eigenvalue of the Lanczos matrix is beyond `bound` in magnitude, on the side of its diagonal.
static bool exceeds(const double *sums, double bound) {
    double pivot = 1, beta = 0;
    for (int k = 0; k < STEPS && pivot > 0 && (k == 0 || beta > EXHAUSTED); k++) {
        pivot = bound - copysign(1, sums[0]) * sums[2 * k] - beta * beta / pivot;
        beta = lanczos_beta(sums, k);
    }
    return !(pivot > 0);
}

// A product between ranks leaves its sums to the caller.
static bool sum_on_ranks(const Operator *a, Lanczos lanczos, double *sums) {
    Device *device = a->device;
    const int64_t stretches = divide_up(a->rows, ROWS_OF_A_PARTIAL_SUM);
    double total[2] = {0}, *partial = host_alloc(&device->error, stretches, sizeof total);
    const LanczosSums job = {lanczos, a->rows, device_alloc(device, stretches, sizeof total),
                             lanes_for(device, stretches, a->rows)};
    amg_sum_for_lanczos(device, stretches * job.lanes, job);
    if (partial && device_download(device, partial, job.partial, (size_t)stretches * sizeof total))
        for (int64_t k = 0; k < 2 * stretches; k++)
            total[k % 2] += partial[k];
    ranks_reduce(device->ranks, &device->error, total, 2, ITEM_DOUBLE, REDUCE_SUM);
    device_upload(device, sums, total, sizeof total);
    device_free(device, job.partial);
    free(partial);
    return device_ok(device);
}

double largest_eigenvalue(Operator *a, const void *weight) {
    Device *device = a->device;
    const size_t size = precision_bytes(a->precision);
    double sums[2 * STEPS], *on_device = device_zeroed(device, 2 * STEPS, sizeof *sums);
    Lanczos job = {
        .precision = a->precision,
        .weight = weight,
        .sums = on_device,
        .first_entry = 1 / sqrt((double)(a->halo ? halo_global_count(a->halo) : a->rows)),
        .first_row = a->halo ? a->halo->first[own_rank(device->ranks)] : 0,
    };
    void **vectors[] = {&job.root, &job.v, &job.earlier, &job.u, &job.y};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = device_alloc(device, a->rows, size);
    amg_start_lanczos(device, a->rows, job);
    bool summed = device_ok(device);
    for (job.step = 0; job.step < STEPS && summed; job.step++) {
        summed = operator_multiply(a, &(Product){.alpha = 1,
                                                 .x = job.u,
                                                 .y = job.y,
                                                 .scale = job.root,
                                                 .dot_with = job.v,
                                                 .sums = on_device + 2 * job.step});
        if (a->halo)
            summed = sum_on_ranks(a, job, on_device + 2 * job.step);
        if (job.step + 1 < STEPS)
            amg_advance_lanczos(device, a->rows, job);
    }
    double low = 0, high = 1;
    summed = summed && device_download(device, sums, on_device, sizeof sums);
    for (int k = 0; k < BISECTIONS && summed; k++)
        *(exceeds(sums, (low + high) / 2) ? &low : &high) = (low + high) / 2;
    device_free_each(device, on_device, job.root, job.v, job.earlier, job.u, job.y);
    return high;
}
