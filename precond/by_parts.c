#include "precond/by_parts.h"

#include <string.h>

#include "matrices/real_parts.h"
#include "precond/by_parts_loops.h"
#include "runtime/memory.h"

typedef struct {
    Preconditioner base;
    Operator *a;
    Preconditioner *real;
    double *r, *z; // one part of each
} ByParts;

static void apply(Preconditioner *m, const void *r, void *z, const int *skip) {
    const ByParts *own = (const ByParts *)m;
    for (int part = 0; part < 2; part++) {
        take_part(m->device, own->a->rows, (PartMove){r, own->r, part, skip});
        own->real->apply(own->real, own->r, own->z, skip);
        put_part(m->device, own->a->rows, (PartMove){own->z, z, part, skip});
    }
}

static void destroy(Preconditioner *m) {
    ByParts *own = (ByParts *)m;
    preconditioner_destroy(own->real);
    operator_destroy(own->a);
    device_free_each(m->device, own->r, own->z);
}

static void adopt_properties(ByParts *own) {
    const Preconditioner *real = own->real;
    Preconditioner *m = &own->base;
    const int64_t rows = padded_rows(own->a->rows);
    m->uniform = real->uniform;
    m->lacks_rotations = real->lacks_rotations;
    m->capturable = real->capturable;
    memcpy(m->description, real->description, sizeof m->description);
    if (real->apply) {
        m->apply = apply;
        m->bytes_moved = 2 * real->bytes_moved + 12.0 * (double)rows * sizeof(double);
        own->r = device_zeroed(m->device, rows, sizeof *own->r);
        own->z = device_zeroed(m->device, rows, sizeof *own->z);
    } else if (real->inverse_diagonal) {
        m->inverse_diagonal = device_zeroed(m->device, rows, sizeof(Complex));
        put_part(m->device, rows, (PartMove){real->inverse_diagonal, m->inverse_diagonal, 0, NULL});
    }
}

Preconditioner *by_parts_create(Preconditioner *(*create)(const PreconditionerSetup *),
                                const PreconditionerSetup *setup, const OperatorOptions *tiling) {
    Device *device = setup->a->device;
    ByParts *own = host_zeroed(&device->error, 1, sizeof *own);
    if (!own)
        return NULL;
    own->base = (Preconditioner){.device = device, .destroy = destroy};
    Csr copy;
    if (operator_export_csr(setup->a, &copy)) {
        keep_real_parts(device, &copy);
        own->a = operator_adopt(device, &copy, tiling);
    }
    CsrFacts facts = *setup->facts;
    facts.is_complex = false;
    PreconditionerSetup real = *setup;
    real.a = own->a;
    real.facts = &facts;
    real.diagonal = NULL;
    if (device_ok(device))
        own->real = create(&real);
    if (device_ok(device))
        adopt_properties(own);
    return &own->base;
}
