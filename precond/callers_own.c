// M^-1 is a caller's function.
#include "precond/callers_own_loops.h"
#include "precond/preconditioner.h"
#include "runtime/memory.h"

typedef struct {
    Preconditioner base;
    const Callback *callback;
    uint8_t *isolated; // a copy of the setup's, or NULL
} CallersOwn;

static void apply(Preconditioner *m, const void *r, void *z, const int *skip) {
    const CallersOwn *own = (const CallersOwn *)m;
    callback_run(m->device, own->callback, r, z, skip);
    if (own->isolated)
        zero_isolated_rows(m->device, own->callback->rows,
                           (IsolatedRows){own->isolated, z, own->callback->precision, skip});
}

static void destroy(Preconditioner *m) {
    device_free(m->device, ((CallersOwn *)m)->isolated);
}

Preconditioner *callers_own_create(const PreconditionerSetup *setup) {
    const Operator *a = setup->a;
    CallersOwn *own = host_zeroed(&a->device->error, 1, sizeof *own);
    if (!own)
        return NULL;
    own->base = (Preconditioner){.device = a->device,
                                 .apply = apply,
                                 .destroy = destroy,
                                 .bytes_moved = 2.0 * a->rows * (double)precision_bytes(a->precision)};
    own->callback = setup->callback;
    if (setup->isolated) {
        own->isolated = device_alloc(a->device, a->rows, 1);
        device_copy(a->device, own->isolated, setup->isolated, (size_t)a->rows);
    }
    return &own->base;
}
