#include "spmv/matrix_free.h"

#include <stdlib.h>

#include "runtime/memory.h"
#include "spmv/matrix_free_loops.h"

typedef struct {
    Operator base;
    const Callback *callback;
} MatrixFree;

static void apply(Operator *a, const Product *product) {
    const bool is_plain = product->alpha == 1 && product->beta == 0;
    double *ax = is_plain ? product->y : a->unfinished_y;
    callback_run(a->device, ((MatrixFree *)a)->callback, product->x, ax, product->skip);
    if (!is_plain)
        finish_callers_product(
            a->device, (int64_t)a->rows * precision_parts(a->precision),
            (CallersProduct){product->alpha, product->beta, ax, product->z, product->y, product->skip});
}

static void destroy(Operator *a) {
    device_free(a->device, a->unfinished_y);
    free(a);
}

Operator *matrix_free_create(Device *device, const Callback *callback) {
    MatrixFree *m = device_ok(device) ? host_zeroed(&device->error, 1, sizeof *m) : NULL;
    if (!m)
        return NULL;
    m->callback = callback;
    m->base = (Operator){.device = device,
                         .rows = (int32_t)callback->rows,
                         .columns = (int32_t)callback->rows,
                         .precision = callback->precision,
                         .apply = apply,
                         .destroy = destroy,
                         .unfinished_y =
                             device_zeroed(device, callback->rows, precision_bytes(callback->precision)),
                         .calls_back = true};
    if (device_ok(device))
        return &m->base;
    destroy(&m->base);
    return NULL;
}
