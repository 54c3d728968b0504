#include "spmv/operator.h"

#include "runtime/clock.h"
#include "spmv/cpu/csr5_cpu.h"
#include "spmv/distributed.h"
#include "spmv/gpu/csr5_gpu.h"
#include "spmv/nodes/node_tiles.h"
#include "spmv/operator_loops.h"

static Operator *convert(Device *device, Csr *a, bool adopt, const OperatorOptions *options) {
    if (options->halo)
        return distributed_create(device, a, adopt, options);
    const int size = node_size_for(device, a, options);
    Operator *nodes = size > 1 ? node_tiles_create(device, a, adopt, size, options) : NULL;
    if (nodes)
        return nodes;
#ifdef CGSOLVE_CUDA
    if (device->is_gpu)
        return csr5_gpu_create(device, a, adopt, options);
#endif
    return csr5_cpu_create(device, a, adopt, options);
}

Operator *csr5_create(Device *device, const Csr *a, const OperatorOptions *options) {
    Csr borrowed = *a;
    return convert(device, &borrowed, false, options);
}

Operator *csr5_adopt(Device *device, Csr *a, const OperatorOptions *options) {
    return convert(device, a, true, options);
}

Operator *operator_adopt(Device *device, Csr *a, const OperatorOptions *options) {
#ifdef CGSOLVE_CUDA
    if (options->cusparse && !options->halo)
        return cusparse_adopt(device, a, options);
#endif
    return csr5_adopt(device, a, options);
}

const int *csr5_sigmas(const Device *device, bool is_complex) {
    static const int real_sigmas[] = {REAL_SIGMAS, 0}, complex_sigmas[] = {COMPLEX_SIGMAS, 0};
    return !device->is_gpu ? csr5_cpu_sigmas() : is_complex ? complex_sigmas : real_sigmas;
}

StageClock start_stage_clock(Device *device, const OperatorOptions *options) {
    if (options->timed)
        device_wait(device);
    return (StageClock){device, options->timed, clock_seconds()};
}

void end_stage_in(StageClock *clock, double *stage) {
    if (!clock->timed)
        return;
    device_wait(clock->device);
    const double now = clock_seconds();
    *stage += now - clock->lap_start;
    clock->lap_start = now;
}

Operator operator_base(Device *device, const Csr *a, const OperatorOptions *options) {
    return (Operator){.device = device,
                      .rows = a->rows,
                      .columns = a->columns,
                      .nnz = a->nnz,
                      .precision = a->is_complex ? PRECISION_COMPLEX : options->precision,
                      .scale_exponent = options->scale_exponent,
                      .width_bits = options->width_bits};
}

bool operator_multiply(Operator *a, const Product *product) {
    const bool finish_here = a->unfinished_y && (product->scale || product->add);
    const Product plain = {product->alpha,
                           product->beta,
                           product->x,
                           product->z,
                           .y = finish_here ? a->unfinished_y : product->y,
                           .skip = a->calls_back ? product->skip : NULL};
    if (device_ok(a->device))
        a->apply(a, a->unfinished_y ? &plain : product);
    if (finish_here)
        add_scaled(a->device, a->rows,
                   (ScaledSum){a->precision, 1, plain.y, product->scale, product->add, product->y,
                               product->skip, 0});
    return product->sums &&
           (a->halo ? distributed_takes_sums(a, product) : !a->unfinished_y && !a->width_bits);
}

static bool has_entries(Operator *a) {
    return a->entries ? device_ok(a->device)
                      : fail(&a->device->error, STATUS_BAD_ARGUMENT,
                             "the matrix's entries are needed, but it gives only products");
}

void operator_residual(Operator *a, Residual residual) {
    if (!has_entries(a))
        return;
    residual.is_complex = a->precision == PRECISION_COMPLEX;
    for (residual.part = 0; residual.part < precision_parts(a->precision); residual.part++)
        a->entries->residual(a, residual);
}

double operator_set_values(Operator *a, const double *values, double *diagonal) {
    const double largest = has_entries(a) ? a->entries->set_values(a, values, diagonal) : 0;
    return isnan(largest) ? INFINITY : largest;
}

void operator_diagonal(Operator *a, double *diagonal) {
    if (has_entries(a))
        a->entries->diagonal(a, diagonal);
}

bool operator_export_csr(Operator *a, Csr *csr) {
    *csr = (Csr){0};
    const Csr shape = {a->rows, a->columns, a->nnz, .is_complex = a->precision == PRECISION_COMPLEX};
    if (has_entries(a) && csr_device_alloc_like(a->device, csr, shape))
        a->entries->export_csr(a, csr);
    if (!device_ok(a->device))
        csr_device_free(a->device, csr);
    return device_ok(a->device);
}

void operator_destroy(Operator *a) {
    if (a)
        a->destroy(a);
}
