#include "precond/amg/eigenvalue.h"

#include "precond/amg/eigenvalue_loops.h"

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

double largest_eigenvalue(Operator *a, const void *weight) {
    Device *device = a->device;
    const size_t size = precision_bytes(a->precision);
    double sums[2 * STEPS], *on_device = device_zeroed(device, 2 * STEPS, sizeof *sums);
    Lanczos job = {
        .precision = a->precision, .weight = weight, .sums = on_device, .first_entry = 1 / sqrt(a->rows)};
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
